//! What this module is told of a frame.

use super::rect::Ruler;
use crate::frame::{BitMask, Plane, Stamp};
use crate::lighting::Cause;
use crate::mask::Blobs;

/// All that is known of one frame. Of a damaged one, only the stamp and the seconds are read.
pub struct Observation<'a> {
    pub stamp: Stamp,
    /// Since the frame before, and above 0.
    pub seconds: f32,
    pub luma: Plane<'a>,
    pub foreground: &'a BitMask,
    /// The parts of `foreground`.
    pub blobs: &'a Blobs,
    /// How sure the model is of each blob, from 0 to 1, if it can tell.
    pub confidence: Option<&'a [f32]>,
    /// The ignored and private pixels, which are never read.
    pub excluded: Option<&'a BitMask>,
    /// How far a shaking camera has moved the scene, in pixels right and down.
    pub shake: [isize; 2],
    /// Multiplies the smallest size and the proof asked of a doubtful blob; 1 at the default sensitivity.
    pub tolerance: f32,
    /// The model has not seen enough yet.
    pub learning: bool,
    /// Every change, however often it comes. Not all are announced.
    pub scene_change: Option<Cause>,
    /// The light jumped, or the picture was patched up. A scene change and the end of damage need not say so.
    pub upset: bool,
}

impl Observation<'_> {
    pub(super) fn ruler(&self) -> Ruler {
        Ruler { size: self.foreground.size(), shake: self.shake }
    }

    pub(super) fn is_excluded(&self, x: usize, y: usize) -> bool {
        self.excluded.is_some_and(|excluded| excluded.get(x, y))
    }
}
