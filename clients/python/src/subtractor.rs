//! A pipeline that takes packed pixels, and keeps what it last found for whoever asks.

use anyhow::{Context, Result, ensure};
use bgsubd::events::{Event, TrackedObject};
use bgsubd::frame::{MAX_SIDE, PictureBuf, PictureError, Range, Size};
use bgsubd::model::ModelKind;
use bgsubd::pipeline::{Pipeline, Settings};
use bgsubd::saved::SavedState;
use bgsubd::workers::Workers;
use fearless_simd::Level;

use crate::colour::{self, Channels};
use crate::pace::Pace;

const SHADOW: u8 = 127;

pub struct Frame<'a> {
    pub pixels: &'a [u8],
    pub size: Size,
    pub channels: Channels,
    pub time: Option<f64>,
    /// Whether it may teach the model.
    pub learns: bool,
    /// Whether the background is forgotten first.
    pub relearns: bool,
}

pub struct Subtractor {
    pub pipeline: Pipeline,
    level: Level,
    pace: Pace,
    picture: PictureBuf,
    shows_shadows: bool,
    pub is_frozen: bool,
    pub is_learning: bool,
    pub objects: Vec<TrackedObject>,
    pub events: Vec<Event>,
}

impl Subtractor {
    pub fn new(model: &str, sensitivity: f32, fps: f64, shows_shadows: bool, threads: i64) -> Result<Self> {
        let kind = ModelKind::ALL.iter().find(|kind| kind.name() == model).with_context(|| {
            let names: Vec<_> = ModelKind::ALL.iter().map(|kind| kind.name()).collect();
            format!("model is {model:?}, expected one of {}", names.join(", "))
        })?;
        ensure!((0.0..=100.0).contains(&sensitivity), "sensitivity is {sensitivity}, expected a number from 0 to 100");
        ensure!((1..=256).contains(&threads), "threads is {threads}, expected 1 to 256");
        let settings = Settings { sensitivity, ..Settings::for_model(*kind) };
        let workers = Workers::new(threads as usize)?;
        Ok(Self {
            level: workers.level(),
            pace: Pace::new(fps)?,
            pipeline: Pipeline::new(settings, workers),
            picture: PictureBuf::new(Size::default(), Range::Full),
            shows_shadows,
            is_frozen: false,
            is_learning: true,
            objects: Vec::new(),
            events: Vec::new(),
        })
    }

    /// The mask, row by row.
    pub fn apply(&mut self, Frame { pixels, size, channels, time, learns, relearns }: Frame) -> Result<Vec<u8>> {
        ensure!([size.width, size.height].iter().all(|side| (1..=MAX_SIDE).contains(side)), PictureError::Size(size));
        let stamp = self.pace.stamp(time)?;
        if self.picture.size() != size {
            self.picture = PictureBuf::new(size, Range::Full);
        }
        colour::unpack(self.level, pixels, channels, &mut self.picture);
        if relearns {
            self.pipeline.relearn();
        }
        self.pipeline.set_learning(learns && !self.is_frozen);
        let detection = self.pipeline.process(&self.picture.view(), stamp)?;
        self.is_learning = detection.masks.learning;
        self.objects.clone_from(&detection.objects);
        self.events.clone_from(&detection.events);

        let mut mask = vec![0; size.area()];
        detection.masks.foreground.paint(&mut mask, size.width, u8::MAX);
        if self.shows_shadows {
            detection.masks.shadow.paint(&mut mask, size.width, SHADOW);
        }
        Ok(mask)
    }

    pub fn finish(&mut self) {
        self.events = self.pipeline.interrupt();
        self.objects.clear();
    }

    pub fn relearn(&mut self) {
        self.pipeline.relearn();
        self.is_learning = true;
    }

    /// `None` until the background is known.
    pub fn save(&self) -> Option<Vec<u8>> {
        let background = self.pipeline.background().filter(|_| !self.is_learning)?;
        Some(SavedState { background, learning_frozen: self.is_frozen }.encode())
    }

    pub fn restore(&mut self, saved: &[u8]) -> Result<()> {
        let SavedState { background, learning_frozen } = SavedState::decode(saved)?;
        self.pipeline.restore(background);
        // Only the next frame tells whether it fits.
        (self.is_frozen, self.is_learning) = (learning_frozen, true);
        Ok(())
    }
}
