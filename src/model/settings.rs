//! Which model to build, and how.

use serde::{Deserialize, Serialize};

use super::ReferencePicture;
use crate::signal::demix::Estimator;

/// The models, by the names that users give them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ModelKind {
    #[default]
    Fused,
    Gmm,
    W4,
    Ica,
    #[cfg(feature = "full")]
    OpencvMog2,
    #[cfg(feature = "full")]
    OpencvKnn,
}

impl ModelKind {
    pub const ALL: &[Self] = &[
        Self::Fused,
        Self::Gmm,
        Self::W4,
        Self::Ica,
        #[cfg(feature = "full")]
        Self::OpencvMog2,
        #[cfg(feature = "full")]
        Self::OpencvKnn,
    ];

    pub const fn name(self) -> &'static str {
        self.words()[0]
    }

    /// One line for somebody who chooses.
    pub const fn about(self) -> &'static str {
        self.words()[1]
    }

    const fn words(self) -> [&'static str; 2] {
        match self {
            Self::Fused => ["fused", "A background judged by a small network: the most accurate"],
            Self::Gmm => ["gmm", "The Stauffer-Grimson mixture of Gaussians: simple and fast, in colour"],
            Self::W4 => ["w4", "Minimum, maximum and largest difference, in grey"],
            Self::Ica => ["ica", "A fixed reference picture, demixed from each frame"],
            #[cfg(feature = "full")]
            Self::OpencvMog2 => ["opencv-mog2", "OpenCV's MOG2, for comparison"],
            #[cfg(feature = "full")]
            Self::OpencvKnn => ["opencv-knn", "OpenCV's KNN, for comparison"],
        }
    }
}

impl std::fmt::Display for ModelKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.name())
    }
}

#[cfg(feature = "full")]
impl clap::ValueEnum for ModelKind {
    fn value_variants<'a>() -> &'a [Self] {
        Self::ALL
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        Some(clap::builder::PossibleValue::new(self.name()).help(self.about()))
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
