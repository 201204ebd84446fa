//! Turns the real-time denoiser on while a camera is noisy.

use crate::frame::{Picture, PictureBuf};
use crate::raster::Survey;
use crate::signal::denoise::Denoiser;
use crate::step::Step;

const MEASURE_SECONDS: f32 = 0.5;
/// The deviations of noise, in grey levels, under which denoising stops and over which it starts.
const QUIET: f32 = 2.5;
const NOISY: f32 = 3.5;
/// The noise is a mean over about this many measurements, so that one change of light starts nothing.
const MEMORY: u8 = 4;

pub struct Denoising {
    always: bool,
    /// While it is on: the denoiser and its output.
    stage: Option<(Denoiser, PictureBuf)>,
    /// The frame of the last measurement, and the stream seconds until the next.
    earlier: Option<PictureBuf>,
    wait: f32,
    noise: f32,
    measurements: u8,
}

impl Denoising {
    /// Unless `always` is set, frames are denoised only while the camera is noisy.
    pub fn new(always: bool) -> Self {
        Self { always, stage: None, earlier: None, wait: 0.0, noise: 0.0, measurements: 0 }
    }

    pub fn apply<'a>(&'a mut self, picture: Picture<'a>, step: &Step) -> Picture<'a> {
        self.wait -= step.seconds;
        if self.wait <= 0.0 {
            self.measure(&picture, step);
        }
        let Some((denoiser, clean)) = &mut self.stage else { return picture };
        denoiser.apply(step.workers, &picture, clean);
        clean.view()
    }

    pub fn bytes(&self) -> usize {
        let stage = self.stage.as_ref().map_or(0, |(denoiser, clean)| denoiser.bytes() + clean.bytes());
        self.earlier.as_ref().map_or(0, PictureBuf::bytes) + stage
    }

    fn measure(&mut self, picture: &Picture, step: &Step) {
        let Some(earlier) = &mut self.earlier else {
            self.earlier = Some(picture.into());
            return;
        };
        self.measurements = (self.measurements + 1).min(MEMORY);
        let noise = noise_between(picture, &earlier.view()).min(2.0 * NOISY);
        self.noise += (noise - self.noise) / f32::from(self.measurements);
        if self.always || self.noise > if self.stage.is_some() { QUIET } else { NOISY } {
            let (denoiser, _) = self.stage.get_or_insert_with(|| (Denoiser::new(picture.size()), picture.into()));
            denoiser.measure(step.workers, picture, &earlier.view());
        } else {
            self.stage = None;
        }
        earlier.copy_from(picture);
        self.wait = MEASURE_SECONDS;
    }
}

/// The deviation of the noise, from how much the slope of luma changed at most places. Light changes slopes little.
fn noise_between(now: &Picture, then: &Picture) -> f32 {
    let size = now.size();
    let slope = |picture: &Picture, x: usize, y| {
        let row = picture.luma().row(y);
        i16::from(row[(x + 2).min(size.width - 1)]) - i16::from(row[x])
    };
    let change = |x, y| Some(slope(now, x, y).abs_diff(slope(then, x, y)).min(255) as u8);
    // Four samples make a deviation of two.
    Survey::of(size, change).noise() / 2.0
}
