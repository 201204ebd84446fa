//! `opencv-mog2` and `opencv-knn`: OpenCV's subtractors as they are usually run, for comparison.
//!
//! Both have OpenCV's default parameters, count shadows as background, and end with a 5x5 median.

use opencv::core::{self, CV_8UC3, Mat, Ptr, Scalar};
use opencv::prelude::*;
use opencv::{imgproc, video};

use super::{Model, ModelError, Start};
use crate::frame::{Background, BitMask, Picture, Range, Size};
use crate::mask::{Manner, Rates, Raw};
use crate::step::Step;

/// The lap that holds OpenCV's `apply` and nothing else.
pub const APPLY_LAP: &str = "apply";

const HISTORY: i32 = 500;
/// Squared distances.
const MOG2_THRESHOLD: f64 = 16.0;
const KNN_THRESHOLD: f64 = 400.0;
const SHADOW: u8 = 127;
/// KNN calls everything foreground until it holds this many frames.
const LEARNING_FRAMES: u32 = 5;
/// Fetching the background costs more than a frame does, so it is done only this often.
const FETCH_SECONDS: f32 = 5.0;

impl From<opencv::Error> for ModelError {
    fn from(error: opencv::Error) -> Self {
        Self(format!("OpenCV: {}", error.message.trim()))
    }
}

enum PeerModel {
    Mog2(Ptr<video::BackgroundSubtractorMOG2>),
    Knn(Ptr<video::BackgroundSubtractorKNN>),
}

pub struct Peer {
    subtractor: PeerModel,
    size: Size,
    frames: u32,
    scene: Background,
    since_fetch: f32,
    ycrcb: Mat,
    bgr: Mat,
    labels: Mat,
    objects: Mat,
    cleaned: Mat,
}

impl Peer {
    pub fn mog2(start: Start) -> Result<Self, ModelError> {
        Self::new(PeerModel::Mog2(video::create_background_subtractor_mog2(HISTORY, MOG2_THRESHOLD, true)?), start)
    }

    pub fn knn(start: Start) -> Result<Self, ModelError> {
        // KNN draws on the thread's generator, so a replay would depend on what ran before it.
        core::set_rng_seed(0)?;
        Self::new(PeerModel::Knn(video::create_background_subtractor_knn(HISTORY, KNN_THRESHOLD, true)?), start)
    }

    fn new(subtractor: PeerModel, Start { background, is_given }: Start) -> Result<Self, ModelError> {
        let (size, scene) = (background.picture.size(), background.clone());
        let ycrcb = Mat::new_rows_cols_with_default(size.height as i32, size.width as i32, CV_8UC3, Scalar::all(0.0))?;
        let [bgr, labels, objects, cleaned] = Default::default();
        let mut peer =
            Self { subtractor, size, frames: 0, scene, since_fetch: 0.0, ycrcb, bgr, labels, objects, cleaned };
        if is_given {
            peer.convert(&background.picture.view())?;
            (0..2 * LEARNING_FRAMES).try_for_each(|_| peer.apply(-1.0, 1.0))?;
        }
        Ok(peer)
    }

    /// OpenCV's own 4:2:0 conversion takes neither odd sizes nor full range.
    fn convert(&mut self, picture: &Picture) -> opencv::Result<()> {
        let [luma_table, chroma_table] = range_tables(picture.range(), |gain| gain);
        for (y, pixels) in self.ycrcb.data_bytes_mut()?.chunks_exact_mut(3 * self.size.width).enumerate() {
            let [luma, u, v] = picture.row(y);
            for (x, (pixel, &luma)) in pixels.as_chunks_mut().0.iter_mut().zip(luma).enumerate() {
                let chroma = |row: &[u8]| chroma_table[usize::from(row[x / 2])];
                *pixel = [luma_table[usize::from(luma)], chroma(v), chroma(u)];
            }
        }
        imgproc::cvt_color_def(&self.ycrcb, &mut self.bgr, imgproc::COLOR_YCrCb2BGR)
    }

    /// A negative `rate` leaves the choice to OpenCV.
    fn apply(&mut self, rate: f64, tolerance: f32) -> opencv::Result<()> {
        let scale = f64::from(tolerance * tolerance);
        self.frames = self.frames.saturating_add(1);
        match &mut self.subtractor {
            PeerModel::Mog2(mog2) => {
                mog2.set_var_threshold(MOG2_THRESHOLD * scale)?;
                BackgroundSubtractorTrait::apply(mog2, &self.bgr, &mut self.labels, rate)
            }
            PeerModel::Knn(knn) => {
                knn.set_dist2_threshold(KNN_THRESHOLD * scale)?;
                BackgroundSubtractorTrait::apply(knn, &self.bgr, &mut self.labels, rate)
            }
        }
    }

    fn fetch_background(&mut self) -> opencv::Result<()> {
        let [mut bgr, mut ycrcb]: [Mat; 2] = Default::default();
        match &self.subtractor {
            PeerModel::Mog2(mog2) => mog2.get_background_image(&mut bgr)?,
            PeerModel::Knn(knn) => knn.get_background_image(&mut bgr)?,
        }
        imgproc::cvt_color_def(&bgr, &mut ycrcb, imgproc::COLOR_BGR2YCrCb)?;
        let [luma_table, chroma_table] = range_tables(self.scene.picture.view().range(), f32::recip);
        let [luma, u, v] = self.scene.picture.planes_mut();
        for (index, pixel) in ycrcb.data_bytes()?.as_chunks::<3>().0.iter().enumerate() {
            let chroma = index / self.size.width / 2 * self.size.chroma().width + index % self.size.width / 2;
            let [y, cr, cb] = pixel.map(usize::from);
            (luma[index], u[chroma], v[chroma]) = (luma_table[y], chroma_table[cb], chroma_table[cr]);
        }
        Ok(())
    }
}

/// Luma and chroma tables from `range` to full range, or back when `direction` inverts the gain.
fn range_tables(range: Range, direction: fn(f32) -> f32) -> [[u8; 256]; 2] {
    // Each stretch turns about the one value that it leaves in place.
    let stretches = [(255.0 / 219.0, 16.0 * 255.0 / 36.0), (255.0 / 224.0, 128.0)];
    stretches.map(|(gain, pivot): (f32, f32)| {
        let gain = if range == Range::Limited { direction(gain) } else { 1.0 };
        std::array::from_fn(|value| ((value as f32 - pivot) * gain + pivot).round() as u8)
    })
}

fn pack(grey: &Mat, value: u8, mask: &mut BitMask) -> opencv::Result<()> {
    for (y, row) in grey.data_bytes()?.chunks_exact(mask.size().width).enumerate() {
        mask.pack_row(y, row, |pixel| pixel == value);
    }
    Ok(())
}

impl Model for Peer {
    fn classify(&mut self, picture: &Picture, _: &Rates, step: &mut Step, out: &mut Raw) -> Result<(), ModelError> {
        let threads = step.workers.threads() as i32;
        if core::get_num_threads()? != threads {
            core::set_num_threads(threads)?;
        }
        self.convert(picture)?;
        step.laps.lap("to BGR");
        self.apply(if step.learn { -1.0 } else { 0.0 }, step.tolerance)?;
        step.laps.lap(APPLY_LAP);
        imgproc::threshold(&self.labels, &mut self.objects, SHADOW.into(), 255.0, imgproc::THRESH_BINARY)?;
        imgproc::median_blur(&self.objects, &mut self.cleaned, 5)?;
        step.laps.lap("median");
        pack(&self.cleaned, 255, &mut out.foreground)?;
        pack(&self.labels, SHADOW, &mut out.shadow)?;
        Ok(())
    }

    /// OpenCV has learned already, as it classified.
    fn learn(&mut self, _: &Picture, _: &Rates, step: &Step) {
        self.since_fetch += step.seconds;
        if self.since_fetch >= FETCH_SECONDS || self.frames == LEARNING_FRAMES {
            self.since_fetch = 0.0;
            if let Err(error) = self.fetch_background() {
                tracing::warn!("no background picture: {}", ModelError::from(error));
            }
        }
    }

    /// The peers run as they come, with nothing that follows the light.
    fn relight(&mut self, _: &Picture, _: bool, _: &Step) {}

    fn background(&self) -> &Background {
        &self.scene
    }

    fn is_learning(&self) -> bool {
        self.frames < LEARNING_FRAMES
    }

    fn manner(&self) -> Manner {
        Manner::Untouched
    }

    /// OpenCV does not tell, so this follows its layout.
    fn state_bytes(&self) -> usize {
        self.size.area()
            * match self.subtractor {
                // Five modes of weight, variance and three means as floats, and a count.
                PeerModel::Mog2(_) => 5 * 5 * 4 + 1,
                // Three sets of seven samples with a flag, and six counters.
                PeerModel::Knn(_) => 3 * 7 * 4 + 6,
            }
    }
}
