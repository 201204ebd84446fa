//! Which model to build, and how.

use serde::{Deserialize, Serialize};

use super::ReferencePicture;
use crate::signal::demix::Estimator;

/// The models, by the names that users give them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum ModelKind {
    /// A mixture with light, shake, shadow and ghost handling: the most accurate
    #[default]
    Fused,
    /// The Stauffer-Grimson mixture of Gaussians: simple and fast, in colour
    Gmm,
    /// Minimum, maximum and largest difference, in grey
    W4,
    /// A fixed reference picture, demixed from each frame
    Ica,
    /// OpenCV's MOG2, for comparison
    #[cfg(feature = "full")]
    OpencvMog2,
    /// OpenCV's KNN, for comparison
    #[cfg(feature = "full")]
    OpencvKnn,
}

impl std::fmt::Display for ModelKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(clap::ValueEnum::to_possible_value(self).ok_or(std::fmt::Error)?.get_name())
    }
}

/// The settings that take a new model to change.
#[derive(Clone, Debug, PartialEq)]
pub struct ModelSettings {
    pub kind: ModelKind,
    /// Gaussians for each pixel in `gmm`, from 1 to [`Self::MAX_COMPONENTS`].
    pub components: usize,
    /// Whether sudden changes of light are taken out.
    pub follow_light: bool,
    /// Whether frames are denoised first. With `None` they are while the camera is noisy, for the models that gain by it.
    pub denoise: Option<bool>,
    /// The empty scene for `ica`, which otherwise learns one.
    pub reference: Option<ReferencePicture>,
    /// How `ica` finds its demixing row.
    pub estimator: Estimator,
}

impl ModelSettings {
    pub const MAX_COMPONENTS: usize = 5;
}

impl Default for ModelSettings {
    fn default() -> Self {
        Self {
            kind: ModelKind::default(),
            components: 3,
            follow_light: true,
            denoise: None,
            reference: None,
            estimator: Estimator::default(),
        }
    }
}
