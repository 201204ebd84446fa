//! The cap on a picture's size.

use crossbeam_channel::{Receiver, Sender};

use crate::frame::{Picture, PictureBuf, Shrinker, Size};
use crate::workers::Workers;

/// More buffers than this are not in use at once.
const SPARE_BUFFERS: usize = 8;

/// A small picture whose memory goes back to its [`SizeCap`].
pub(super) struct Shrunk {
    buffer: Option<PictureBuf>,
    home: Sender<PictureBuf>,
}

impl Shrunk {
    pub fn picture(&self) -> Picture<'_> {
        self.buffer.as_ref().expect("only `drop` takes it").view()
    }
}

impl Drop for Shrunk {
    fn drop(&mut self) {
        self.buffer.take().and_then(|buffer| self.home.try_send(buffer).ok());
    }
}

/// Shrinks by the smallest whole factor that leaves the shorter side at most so long.
pub(super) struct SizeCap {
    max_height: usize,
    shrinker: Shrinker,
    workers: Workers,
    spares: (Sender<PictureBuf>, Receiver<PictureBuf>),
}

impl SizeCap {
    pub fn new(max_height: usize) -> Self {
        let spares = crossbeam_channel::bounded(SPARE_BUFFERS);
        Self { max_height: max_height.max(1), shrinker: Shrinker::new(1), workers: Workers::default(), spares }
    }

    /// `None` when the picture is small enough as it is.
    pub fn shrink(&mut self, picture: &Picture) -> Option<Shrunk> {
        let Size { width, height } = picture.size();
        let factor = width.min(height).div_ceil(self.max_height);
        if factor == 1 {
            return None;
        }
        if factor != self.shrinker.factor() {
            self.shrinker = Shrinker::new(factor);
        }
        let (size, range) = (Size::new(width / factor, height / factor), picture.range());
        let spare = self.spares.1.try_iter().find(|spare| spare.size() == size && spare.view().range() == range);
        let mut buffer = spare.unwrap_or_else(|| PictureBuf::new(size, range));
        self.shrinker.shrink(self.workers.level(), picture, &mut buffer);
        Some(Shrunk { buffer: Some(buffer), home: self.spares.0.clone() })
    }
}
