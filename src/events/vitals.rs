//! Notices a covered lens and a frozen picture, from about five thousand samples of each frame.
//!
//! Both are losses: of the detail that the view had, and of the noise that the picture had. A scene that was always
//! flat or always free of noise has lost nothing, and is neither.

use crate::frame::Plane;

const COLUMNS: usize = 16;
/// Tiles lie between the top and bottom margins, where a burnt-in clock outlives both faults.
const ROWS: usize = 7;
const MARGIN_ROWS: usize = 1;
const TILES: usize = COLUMNS * ROWS;
/// Close enough that a person a tenth of the picture high cannot stand between samples.
const SAMPLES_ACROSS: usize = 12;
const SAMPLES_DOWN: usize = 4;

/// The spans of grey levels in a tile up to which it is flat, and from which it has detail. Noise counts as detail,
/// so a pitch-dark picture is still analysed.
const FLAT_SPAN: u16 = 10;
const DETAIL_SPAN: u16 = 14;
/// A fair part of the tiles. A view can only be covered if so many had detail, and a frame stirs when so many changed.
const FAIR_SHARE: f32 = 0.3;
/// For how long the view's detail and the picture's liveliness are remembered.
const MEMORY_SECONDS: f32 = 2.0;
const COVERED_SECONDS: f32 = 1.0;
/// A picture is lively when this share of its recent frames stirred. Keyframes alone stay far below.
const LIVELY_SHARE: f32 = 0.7;
const FROZEN_SECONDS: f32 = 3.0;

/// What one frame's samples show.
struct Checkup {
    widest_span: u16,
    detailed_share: f32,
    changed_share: f32,
}

pub struct Vitals {
    checksums: [u32; TILES],
    /// Of the last frame, and as remembered from frames that were mostly background.
    detailed_share: f32,
    usual_detail: Option<f32>,
    blank_seconds: Option<f32>,
    liveliness: f32,
    /// Since a lively picture stopped, with frames that changed counted against it.
    still_seconds: f32,
}

impl Default for Vitals {
    fn default() -> Self {
        Self {
            checksums: [0; TILES],
            detailed_share: 0.0,
            usual_detail: None,
            blank_seconds: None,
            liveliness: 0.0,
            still_seconds: 0.0,
        }
    }
}

impl Vitals {
    pub fn look(&mut self, luma: Plane, seconds: f32) {
        let survey = self.survey(luma);
        self.detailed_share = survey.detailed_share;
        let had_detail = *self.usual_detail.get_or_insert(survey.detailed_share) > FAIR_SHARE;
        self.blank_seconds = match self.blank_seconds {
            Some(blank) if survey.widest_span < DETAIL_SPAN => Some((blank + seconds).min(COVERED_SECONDS)),
            None if had_detail && survey.widest_span <= FLAT_SPAN => Some(0.0),
            _ => None,
        };
        if self.is_blank() {
            return self.forget_noise();
        }
        let is_still = survey.changed_share == 0.0;
        if is_still && (self.still_seconds > 0.0 || self.liveliness > LIVELY_SHARE) {
            self.still_seconds = (self.still_seconds + seconds).min(FROZEN_SECONDS + 1.0);
        } else if self.still_seconds > 0.0 {
            // An encoder refreshes even a frozen picture now and then, so one changed frame does not end it.
            self.still_seconds -= 3.0 * seconds.min(0.3);
        } else {
            let stirs = f32::from(survey.changed_share > FAIR_SHARE);
            self.liveliness += (stirs - self.liveliness) * forgotten(seconds);
        }
    }

    /// Takes the last frame's detail for the view's own. Not for frames that an object fills.
    pub fn learn_detail(&mut self, seconds: f32) {
        if let Some(usual) = &mut self.usual_detail {
            *usual += (self.detailed_share - *usual) * forgotten(seconds);
        }
    }

    /// The picture is alive, or has reason to be less noisy than it was.
    pub fn forget_noise(&mut self) {
        (self.liveliness, self.still_seconds) = (0.0, 0.0);
    }

    /// The last frame shows nothing, so there is nothing to find in it or to learn from it.
    pub fn is_blank(&self) -> bool {
        self.blank_seconds.is_some()
    }

    pub fn is_covered(&self) -> bool {
        self.blank_seconds == Some(COVERED_SECONDS)
    }

    pub fn is_frozen(&self) -> bool {
        self.still_seconds >= FROZEN_SECONDS
    }

    fn survey(&mut self, luma: Plane) -> Checkup {
        let size = luma.size();
        let columns: [usize; COLUMNS * SAMPLES_ACROSS] =
            std::array::from_fn(|index| index * (size.width - 1) / (COLUMNS * SAMPLES_ACROSS));
        let (mut widest_span, mut detailed, mut changed) = (0, 0, 0);
        for (band, checksums) in (MARGIN_ROWS..).zip(self.checksums.as_chunks_mut::<COLUMNS>().0) {
            let rows: [_; SAMPLES_DOWN] = std::array::from_fn(|down| {
                let line = band * SAMPLES_DOWN + down;
                luma.row((2 * line + 1) * size.height / (2 * (ROWS + 2 * MARGIN_ROWS) * SAMPLES_DOWN))
            });
            for (known, columns) in checksums.iter_mut().zip(columns.as_chunks::<SAMPLES_ACROSS>().0) {
                let (mut darkest, mut brightest, mut checksum) = (u32::MAX, 0, 0_u32);
                for row in rows {
                    for &x in columns {
                        let Some(&[left, right]) = row[x..].first_chunk() else { continue };
                        let pair = u32::from(left) + u32::from(right);
                        (darkest, brightest) = (darkest.min(pair), brightest.max(pair));
                        checksum = checksum.rotate_left(1) ^ pair;
                    }
                }
                let span = (brightest.saturating_sub(darkest) / 2) as u16;
                widest_span = widest_span.max(span);
                detailed += usize::from(span >= DETAIL_SPAN);
                changed += usize::from(std::mem::replace(known, checksum) != checksum);
            }
        }
        Checkup {
            widest_span,
            detailed_share: detailed as f32 / TILES as f32,
            changed_share: changed as f32 / TILES as f32,
        }
    }
}

/// The share of a memory that a frame replaces. No one frame decides, however slow the camera.
fn forgotten(seconds: f32) -> f32 {
    (seconds / MEMORY_SECONDS).min(0.25)
}
