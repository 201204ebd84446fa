//! What every model knows about the empty scene, in a form that any other can start from.

use crate::frame::{PictureBuf, Range, Size};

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

    pub fn new(size: Size, range: Range) -> Self {
        Self::from(PictureBuf::new(size, range))
    }
}

impl From<PictureBuf> for Background {
    fn from(picture: PictureBuf) -> Self {
        Self { spread: vec![Self::USUAL_SPREAD; picture.size().area()], picture }
    }
}
