//! For `scripts/train`: plays frames through the real pipeline with trial weights, and shows what the judge was told.

use std::any::Any;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use ndarray::{Array2, Array3};

use super::{Pipeline, Settings};
use crate::frame::{Picture, Stamp};
use crate::model::fused::{CHANNELS, Fused, SIDE, Weights};
use crate::workers::Workers;

/// Inputs are kept as bytes, in this many parts of 1.
const PARTS: f32 = 32.0;

/// The judge's inputs for one frame.
pub struct Lesson {
    /// By row, column and channel, padded to whole tiles.
    pub inputs: Array3<i8>,
    /// 1 for each tile that was judged.
    pub judged: Array2<u8>,
    /// 1 for each cell that the pipeline took for an object, padded likewise.
    pub found: Array2<u8>,
    /// How far the scene was moved left and up to steady it.
    pub shake: [isize; 2],
}

pub struct Classroom {
    weights: Arc<Weights>,
    pipeline: Pipeline,
}

impl Classroom {
    pub fn new(weights: &[u8]) -> Result<Self> {
        let weights = Weights::read(weights).context("the weights do not fit the layers")?.into();
        Ok(Self { weights, pipeline: Pipeline::new(Settings::default(), Workers::default()) })
    }

    /// Takes the next frame, which must be small enough to be its own grid. Frame 0 starts a new scene.
    pub fn play(&mut self, picture: &Picture, stamp: Stamp, wants_lesson: bool) -> Result<Option<Lesson>> {
        if stamp.index == 0 {
            self.pipeline = Pipeline::new(Settings::default(), Workers::default());
        }
        let weights = self.weights.clone();
        if let Some(model) = self.model() {
            model.set_weights(weights);
            model.recording = wants_lesson.then(Vec::new);
        }
        self.pipeline.process(picture, stamp)?;
        if !wants_lesson {
            return Ok(None);
        }
        let (tiles, placement) =
            (picture.size().in_cells(SIDE), self.pipeline.stages.as_ref().map(|stages| stages.masking.placement));
        ensure!(placement.is_none_or(|placement| placement.cell == 1), "{} is larger than a grid", picture.size());
        let mut lesson = Lesson {
            inputs: Array3::zeros((tiles.height * SIDE, tiles.width * SIDE, CHANNELS)),
            found: Array2::zeros((tiles.height * SIDE, tiles.width * SIDE)),
            judged: Array2::zeros((tiles.height, tiles.width)),
            shake: placement.map_or([0; 2], |placement| placement.shake),
        };
        for (place, inputs) in self.model().and_then(|model| model.recording.take()).unwrap_or_default() {
            lesson.judged[(place.y, place.x)] = 1;
            for (channel, cell) in (0..CHANNELS).flat_map(|channel| (0..SIDE * SIDE).map(move |cell| (channel, cell))) {
                let (x, y) = (place.x * SIDE + cell % SIDE, place.y * SIDE + cell / SIDE);
                lesson.inputs[(y, x, channel)] =
                    ((inputs.get(channel, cell) * PARTS + 256.5) as i16 - 256).clamp(-128, 127) as i8;
            }
        }
        if let Some(stages) = &self.pipeline.stages {
            let found = &stages.masking.raw.foreground;
            (0..found.size().height).for_each(|y| found.runs(y).flatten().for_each(|x| lesson.found[(y, x)] = 1));
        }
        Ok(Some(lesson))
    }

    fn model(&mut self) -> Option<&mut Fused> {
        (&mut *self.pipeline.stages.as_mut()?.model as &mut dyn Any).downcast_mut()
    }
}
