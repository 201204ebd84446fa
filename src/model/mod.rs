//! Background models: the trait they share, and each model with its kernel.

mod bytes;
pub(crate) mod fused;
mod gmm;
mod ica;
mod lanes;
#[cfg(feature = "full")]
mod peers;
mod settings;
mod spans;
mod training;
mod w4;

pub use ica::ReferencePicture;
#[cfg(feature = "full")]
pub(crate) use peers::APPLY_LAP;
pub use settings::{ModelKind, ModelSettings};

pub use crate::frame::Background;
use crate::frame::Picture;
pub use crate::mask::Segmentation;
use crate::mask::{Manner, Rates, Raw};
pub use crate::signal::demix::Estimator;
use crate::step::Step;
use crate::workers::Workers;

/// A model could not work on a frame.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ModelError(pub String);

/// A background model for working pictures of one size and range.
pub(crate) trait Model: Send + std::any::Any {
    /// Marks what differs from the background. `rates` are still those of the frame before.
    fn classify(&mut self, picture: &Picture, rates: &Rates, step: &mut Step, raw: &mut Raw) -> Result<(), ModelError>;

    fn learn(&mut self, picture: &Picture, rates: &Rates, step: &Step);

    /// Moves what it knows into the light in which the background looks like `lit`.
    fn relight(&mut self, lit: &Picture, at_once: bool, step: &Step);

    /// The empty scene as the model now knows it.
    fn background(&self) -> &Background;

    /// It has not seen enough yet.
    fn is_learning(&self) -> bool;

    fn manner(&self) -> Manner;

    /// The memory held between frames.
    fn state_bytes(&self) -> usize;
}

/// What a model starts from.
pub(crate) struct Start {
    pub background: Background,
    /// It is the empty scene, so there is no learning period. Otherwise it is only the first frame.
    pub is_given: bool,
}

pub(crate) fn build(settings: &ModelSettings, start: Start, workers: &Workers) -> Result<Box<dyn Model>, ModelError> {
    Ok(match settings.kind {
        ModelKind::Fused => Box::new(fused::Fused::new(start, workers)),
        ModelKind::Gmm => {
            Box::new(gmm::Gmm::new(start, settings.components.clamp(1, ModelSettings::MAX_COMPONENTS), workers))
        }
        ModelKind::W4 => Box::new(w4::W4::new(start, workers)),
        ModelKind::Ica => Box::new(ica::Ica::new(start, settings, workers)?),
        #[cfg(feature = "full")]
        ModelKind::OpencvMog2 => Box::new(peers::Peer::mog2(start)?),
        #[cfg(feature = "full")]
        ModelKind::OpencvKnn => Box::new(peers::Peer::knn(start)?),
    })
}
