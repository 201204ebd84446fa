//! Pictures of a few thousand cells, on which light is measured.

use fearless_simd::Level;

use super::Raster;
use crate::frame::{Picture, Shrinker, Size};

const CELLS: usize = 2400;
/// Of each cell. Light is smooth, and the rest would only cost time.
const ROWS_READ: usize = 4;

/// Luma above black, then U and V about zero, all at one size.
pub type Colour = [Raster; 3];

/// Makes the thumbnails of pictures of one size.
#[derive(Clone, Debug)]
pub struct Thumbnailer {
    size: Size,
    luma: Shrinker,
    chroma: Shrinker,
}

impl Thumbnailer {
    pub fn new(size: Size) -> Self {
        // A cell holds at least one sample of chroma.
        let chroma = Shrinker::to_fit(size.chroma(), CELLS).sampling(ROWS_READ);
        let luma = Shrinker::new(2 * chroma.factor()).sampling(ROWS_READ);
        Self { size: size.in_cells(luma.factor()), luma, chroma }
    }

    /// Pixels on the side of a cell.
    pub fn cell(&self) -> usize {
        self.luma.factor()
    }

    pub fn blank(&self) -> Colour {
        [self.size; 3].map(Raster::new)
    }

    pub fn make(&mut self, level: Level, picture: &Picture, [luma, colour @ ..]: &mut Colour) {
        let black = f32::from(picture.range().black());
        self.luma.shrink_plane(level, picture.luma(), luma.rows_mut(), move |mean| f32::from(mean) - black);
        for (plane, out) in picture.planes()[1..].iter().zip(colour) {
            self.chroma.shrink_plane(level, *plane, out.rows_mut(), |mean| f32::from(mean) - 128.0);
        }
    }
}
