//! What every model knows about the empty scene, in a form that any other can start from.

use super::{PictureBuf, Plane, Range, Size};

/// The empty scene. It carries a model across a change of light, a change of model and a restart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Background {
    pub picture: PictureBuf,
    /// For each pixel, how far its luma usually strays: the mean absolute deviation, in quarters of a grey level.
    pub spread: Vec<u8>,
}

pub(crate) struct BackgroundRow<'a> {
    pub luma: &'a mut [u8],
    pub spread: &'a mut [u8],
    pub chroma: Option<[&'a mut [u8]; 2]>,
}

impl Background {
    /// The spread of a pixel about which nothing is known.
    pub const USUAL_SPREAD: u8 = 12;

    pub const SPREAD_PER_LEVEL: f32 = 4.0;

    pub fn spread_plane(&self) -> Plane<'_> {
        let size = self.picture.size();
        Plane::new(&self.spread, size, size.width).expect("there is a spread for each pixel")
    }

    /// Each row's luma and spread. The chroma that two rows share comes with the first.
    pub(crate) fn rows_mut(&mut self) -> impl Iterator<Item = BackgroundRow<'_>> + Send {
        let (width, [luma, u, v]) = (self.picture.size().width, self.picture.planes_mut());
        let chroma = u.chunks_mut(width.div_ceil(2)).zip(v.chunks_mut(width.div_ceil(2)));
        let rows = luma
            .chunks_mut(width)
            .zip(self.spread.chunks_mut(width))
            .zip(chroma.flat_map(|pair| [Some(pair.into()), None]));
        rows.map(|((luma, spread), chroma)| BackgroundRow { luma, spread, chroma })
    }

    pub fn new(size: Size, range: Range) -> Self {
        Self::from(PictureBuf::new(size, range))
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
