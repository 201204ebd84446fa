//! Background models: the trait they share, and each model with its kernel.

mod background;
mod bytes;
mod denoised;
mod fit;
mod fused;
mod gmm;
mod ica;
mod lanes;
mod laps;
mod mixture;
#[cfg(feature = "full")]
mod peers;
mod relit;
mod settings;
mod spans;
mod support;
mod survey;
mod training;
mod w4;

pub use background::Background;
pub use ica::ReferencePicture;
pub use laps::Laps;
#[cfg(feature = "full")]
pub use peers::APPLY_LAP;
pub use settings::{ModelKind, ModelSettings};

use crate::frame::{BitMask, Picture, Size};
use crate::lighting::Cause;
use crate::workers::Workers;

/// A model could not work on a frame.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ModelError(pub String);

/// What a model is told with each frame.
pub struct Step<'a> {
    /// Stream seconds since the frame before, from 1 ms to 2 s.
    pub seconds: f32,
    /// False while learning is frozen: no object may join the background.
    pub learn: bool,
    /// Multiplies the model's thresholds; 1 at the default sensitivity.
    pub tolerance: f32,
    pub workers: &'a Workers,
    pub laps: &'a mut Laps,
}

/// What a model makes of a frame.
#[derive(Clone, Debug, Default)]
pub struct Segmentation {
    /// The cleaned mask. When [`Model::segment`] is called, it still holds that of the frame before.
    pub foreground: BitMask,
    /// Cast shadows, which are never also foreground.
    pub shadow: BitMask,
    /// The model has not seen enough yet, so an empty mask does not mean that all is clear.
    pub learning: bool,
    /// Set on the one frame where the whole scene changed.
    pub scene_change: Option<Cause>,
    /// How far a shaking camera has moved the scene in this frame, in pixels right and down.
    pub shake: [isize; 2],
}

impl Segmentation {
    pub fn new(size: Size) -> Self {
        Self { foreground: BitMask::new(size), shadow: BitMask::new(size), learning: true, ..Self::default() }
    }
}

/// A background model for pictures of one size and range. It learns from the first frame that it is given.
pub trait Model: Send {
    /// Classifies a picture, cleans the mask up and learns.
    fn segment(&mut self, picture: &Picture, step: &mut Step, out: &mut Segmentation) -> Result<(), ModelError>;

    /// Writes the empty scene as the model now knows it.
    fn background(&self, out: &mut Background);

    /// Takes `background` for the empty scene, at once and without a learning period.
    fn adopt(&mut self, background: &Background);

    /// The memory held between frames.
    fn state_bytes(&self) -> usize;
}

/// A new model for pictures like `first`.
pub fn build(settings: &ModelSettings, first: &Picture) -> Result<Box<dyn Model>, ModelError> {
    // `fused` has its own ways with noise and light, and the peers run as they come.
    let is_classic = matches!(settings.kind, ModelKind::Gmm | ModelKind::W4 | ModelKind::Ica);
    if settings.denoise.unwrap_or(is_classic) {
        let model = build(&ModelSettings { denoise: Some(false), ..settings.clone() }, first)?;
        return Ok(Box::new(denoised::Denoised::new(model, settings.denoise.is_some())));
    }
    if settings.follow_light && is_classic {
        let settings = ModelSettings { follow_light: false, ..settings.clone() };
        return Ok(Box::new(relit::Relit::new(first, Box::new(move |first| build(&settings, first)))?));
    }
    match settings.kind {
        ModelKind::Fused => fused::build(first, settings.follow_light),
        ModelKind::Gmm => {
            Ok(Box::new(gmm::Gmm::new(first, settings.components.clamp(1, ModelSettings::MAX_COMPONENTS))))
        }
        ModelKind::W4 => Ok(Box::new(w4::W4::new(first))),
        ModelKind::Ica => Ok(Box::new(ica::Ica::new(first, settings)?)),
        #[cfg(feature = "full")]
        ModelKind::OpencvMog2 => Ok(Box::new(peers::Peer::mog2(first.size())?)),
        #[cfg(feature = "full")]
        ModelKind::OpencvKnn => Ok(Box::new(peers::Peer::knn(first.size())?)),
    }
}
