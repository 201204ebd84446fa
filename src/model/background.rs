//! What every model knows about the empty scene, in a form that any other can start from.

use crate::frame::{PictureBuf, Plane, Range, Size};

/// The empty scene. It carries a model across a change of light, a change of model and a restart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Background {
    pub picture: PictureBuf,
    /// For each pixel, how far its luma usually strays: the mean absolute deviation, in quarters of a grey level.
    pub spread: Vec<u8>,
}

impl Background {
    /// The spread of a pixel about which nothing is known.
    pub const USUAL_SPREAD: u8 = 12;

    pub const SPREAD_PER_LEVEL: f32 = 4.0;

    pub fn spread_plane(&self) -> Plane<'_> {
        let size = self.picture.size();
        Plane::new(&self.spread, size, size.width).expect("there is a spread for each pixel")
    }

    pub fn new(size: Size, range: Range) -> Self {
        Self::from(PictureBuf::new(size, range))
    }

    /// Becomes a copy of `other`, reusing the memory.
    pub fn copy_from(&mut self, other: &Self) {
        self.picture.copy_from(&other.picture.view());
        self.spread.clone_from(&other.spread);
    }

    pub fn bytes(&self) -> usize {
        self.picture.bytes() + self.spread.len()
    }
}

impl From<PictureBuf> for Background {
    fn from(picture: PictureBuf) -> Self {
        Self { spread: vec![Self::USUAL_SPREAD; picture.size().area()], picture }
    }
}
