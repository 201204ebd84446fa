//! The stages for one view, as one model wants them.

use super::Settings;
use crate::frame::{Background, BitMask, Picture, PictureBuf, Size};
use crate::lighting::Lighting;
use crate::mask::{Masking, polygon_mask};
use crate::model::{self, Model, ModelError, ModelKind, Start};
use crate::prepare::Preparation;
use crate::workers::Workers;

pub struct Stages {
    pub prepare: Preparation,
    pub lighting: Option<Lighting>,
    pub model: Box<dyn Model>,
    pub masking: Masking,
    pub excluded: Option<Excluded>,
}

/// The ignored and private pixels, of the camera's picture and of the working one.
pub struct Excluded {
    pub full: BitMask,
    pub working: BitMask,
}

impl Stages {
    /// They start from the `known` background, or else learn one from `first` on.
    pub fn new(
        settings: &Settings,
        first: &Picture,
        known: Option<Background>,
        workers: &Workers,
    ) -> Result<Self, ModelError> {
        let (wanted, level, is_given) = (&settings.model, workers.level(), known.is_some());
        // `fused` has its own way with noise, and the peers run as they come.
        let is_fused = wanted.kind == ModelKind::Fused;
        let is_classic = matches!(wanted.kind, ModelKind::Gmm | ModelKind::W4 | ModelKind::Ica);
        let mut prepare = Preparation::new(first, is_fused, wanted.denoise.or((!is_classic).then_some(false)));
        let background = prepare.adopt(level, known.unwrap_or_else(|| PictureBuf::from(first).into()));
        let model = model::build(wanted, Start { background, is_given }, workers)?;
        let scene = model.background().picture.view();
        let lighting = (wanted.follow_light && (is_fused || is_classic)).then(|| Lighting::new(level, &scene));
        let masking = Masking::new(scene.size(), model.manner(), is_given);
        let mut stages = Self { prepare, lighting, model, masking, excluded: None };
        stages.exclude(settings, first.size());
        Ok(stages)
    }

    /// Draws the excluded areas for pictures of `size`.
    pub fn exclude(&mut self, settings: &Settings, size: Size) {
        let mut polygons = settings.ignore.iter().chain(&settings.privacy).peekable();
        self.excluded = polygons.peek().is_some().then(|| {
            let (full, mut working) = (polygon_mask(polygons, size), self.masking.raw.foreground.clone());
            working.resample_from(&full);
            Excluded { full, working }
        });
    }

    pub fn bytes(&self) -> usize {
        self.prepare.bytes()
            + self.lighting.as_ref().map_or(0, Lighting::bytes)
            + self.model.state_bytes()
            + self.masking.bytes()
    }
}
