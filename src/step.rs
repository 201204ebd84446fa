//! What goes along with a frame through every stage.

use fearless_simd::Level;

use crate::frame::BitMask;
use crate::laps::Laps;
use crate::raster::Tones;
use crate::workers::Workers;

pub struct Step<'a> {
    /// Stream seconds since the frame before, from 1 ms to 2 s.
    pub seconds: f32,
    /// False while learning is frozen or the light is unsettled: nothing may then change the background.
    pub learn: bool,
    /// Multiplies thresholds; 1 at the default sensitivity.
    pub tolerance: f32,
    /// The ignored and private places of the working picture.
    pub excluded: Option<&'a BitMask>,
    /// Of the background.
    pub tones: Tones,
    pub workers: &'a Workers,
    pub laps: &'a mut Laps,
}

impl Step<'_> {
    pub fn level(&self) -> Level {
        self.workers.level()
    }

    pub fn is_excluded(&self, x: usize, y: usize) -> bool {
        self.excluded.is_some_and(|excluded| excluded.get(x, y))
    }
}
