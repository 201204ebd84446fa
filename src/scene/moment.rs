//! The time as effects see it.

/// Where an effect stands when a frame is taken.
#[derive(Clone, Copy)]
pub struct Moment {
    /// Since the effect began.
    pub seconds: f32,
    /// Between frames.
    pub interval: f32,
    pub seed: u32,
    /// A seed that is new with each frame.
    pub frame_seed: u32,
}
