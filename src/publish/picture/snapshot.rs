//! Pictures that are kept, and so have to follow the private areas that are drawn later.

use std::io;

use parking_lot::Mutex;

use super::jpeg::decode_jpeg;
use super::{io_error, picture_jpeg};
use crate::mask::Polygon;

/// An encoded picture that knows which areas are black in it.
#[derive(Clone, Debug, Default)]
pub struct Jpeg {
    pub bytes: Vec<u8>,
    pub blanked: Vec<Polygon>,
    /// The areas that are still to be blanked.
    owed: Vec<Polygon>,
}

impl Jpeg {
    pub fn new(bytes: Vec<u8>, blanked: Vec<Polygon>) -> Self {
        Self { bytes, blanked, owed: Vec::new() }
    }

    /// Notes areas for [`Self::settle`] to blank.
    pub fn hide(&mut self, privacy: &[Polygon]) {
        for polygon in privacy {
            if !self.blanked.contains(polygon) && !self.owed.contains(polygon) {
                self.owed.push(polygon.clone());
            }
        }
    }

    /// Blanks the areas that are owed, and tells whether there were any.
    pub fn settle(&mut self) -> io::Result<bool> {
        if self.owed.is_empty() {
            return Ok(false);
        }
        self.bytes = self.redrawn(usize::MAX)?;
        self.blanked.append(&mut self.owed);
        Ok(true)
    }

    /// The picture to show: with all its areas black, and no wider than `max_width`.
    pub fn into_shown(self, max_width: Option<usize>) -> io::Result<Vec<u8>> {
        match max_width {
            None if self.owed.is_empty() => Ok(self.bytes),
            _ => self.redrawn(max_width.unwrap_or(usize::MAX)),
        }
    }

    fn redrawn(&self, max_width: usize) -> io::Result<Vec<u8>> {
        picture_jpeg(&decode_jpeg(&self.bytes).map_err(io_error)?.view(), None, &self.owed, max_width)
    }
}

type Render = Box<dyn Fn(&[Polygon]) -> io::Result<Vec<u8>> + Send>;

/// The picture of an event or a visit. Whoever needs it first encodes it, which frees its frame.
pub struct Snapshot(Mutex<(Option<Render>, Jpeg)>);

impl Snapshot {
    /// `draw` gets the areas to blank: `privacy`, and those that have been added by then.
    pub fn new(privacy: &[Polygon], draw: impl Fn(&[Polygon]) -> io::Result<Vec<u8>> + Send + 'static) -> Self {
        Self(Mutex::new((Some(Box::new(draw)), Jpeg { owed: privacy.into(), ..Jpeg::default() })))
    }

    /// Makes areas private in it for good, without encoding anything yet.
    pub fn hide(&self, privacy: &[Polygon]) {
        self.0.lock().1.hide(privacy);
    }

    /// With `privacy` black, and all that was private before.
    pub fn jpeg(&self, privacy: &[Polygon]) -> io::Result<Jpeg> {
        let (drawing, jpeg) = &mut *self.0.lock();
        jpeg.hide(privacy);
        if let Some(draw) = drawing {
            *jpeg = Jpeg::new(draw(&jpeg.owed)?, jpeg.owed.clone());
            *drawing = None;
        }
        jpeg.settle()?;
        Ok(jpeg.clone())
    }
}

impl From<Jpeg> for Snapshot {
    fn from(jpeg: Jpeg) -> Self {
        Self(Mutex::new((None, jpeg)))
    }
}
