//! The pictures of the empty scene, one for each light, and the choice among them.

use fearless_simd::Level;

use super::row::Row;
use crate::frame::{BitMask, Picture};
use crate::lighting::{Pair, Tone};
use crate::model::Background;
use crate::raster::{Colour, Shrinker};
use crate::signal::demix::Estimator;

/// References that were seen, beside the one that was worked out.
const MOST_SEEN: usize = 4;
const THUMBNAIL_CELLS: usize = 2400;
/// The row is estimated afresh this often, and whenever it stops fitting.
const ESTIMATE_SECONDS: f32 = 1.0;
/// A misfit under this many grey levels is as good as none.
const GOOD_FIT: f32 = 1.0;
const UNFAMILIAR_FIT: f32 = 1.5;
/// Another reference, or a tone curve, must leave under this share of the misfit.
const BETTER: f32 = 0.7;

struct Reference {
    background: Background,
    thumbnail: Colour,
    origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// The user's picture, which is never changed or dropped.
    Given,
    /// Filmed by the camera.
    Seen,
    /// Worked out from another for a new light. It stands in until the scene has been seen in that light.
    Derived,
}

/// Never empty. The one in use is first, and the rest follow by how recently they were used.
pub struct References {
    list: Vec<Reference>,
    estimator: Estimator,
    shrinker: Shrinker,
    frame: Colour,
    row: Row,
    /// Stream seconds since the row was estimated, and its misfit then.
    estimated: (f32, f32),
    scratch: Vec<f32>,
}

impl References {
    pub fn new(background: Background, given: bool, estimator: Estimator) -> Self {
        let size = background.picture.size();
        let shrinker = Shrinker::to_fit(size, THUMBNAIL_CELLS).sampling(4);
        let frame = shrinker.colour(size);
        let origin = if given { Origin::Given } else { Origin::Seen };
        let list = vec![Reference { background, thumbnail: frame.clone(), origin }];
        let row = Row { gain: 1.0, offset: 0.0, misfit: 0.0 };
        let mut references = Self { list, estimator, shrinker, frame, row, estimated: (0.0, 0.0), scratch: Vec::new() };
        references.edit(|_| ());
        references
    }

    pub fn current(&self) -> &Background {
        &self.list[0].background
    }

    /// Chooses the reference for a frame, and returns the row that cancels it.
    pub fn follow(&mut self, level: Level, picture: &Picture, seconds: f32) -> Row {
        self.shrinker.shrink(level, picture, &mut self.frame);
        self.row = Row::with_gain(self.row.gain, &self.list[0].thumbnail, &self.frame, &mut self.scratch);
        self.estimated.0 += seconds;
        if self.estimated.0 >= ESTIMATE_SECONDS || self.row.misfit > self.estimated.1 / BETTER + GOOD_FIT / 2.0 {
            self.choose();
            self.estimated = (0.0, self.row.misfit);
        }
        self.row
    }

    /// Whether the light is not that of any reference that was seen.
    pub fn is_unfamiliar(&self) -> bool {
        self.list[0].origin == Origin::Derived || self.row.misfit > UNFAMILIAR_FIT
    }

    fn is_given(&self) -> bool {
        self.list[0].origin == Origin::Given
    }

    /// Changes the reference in use, or a copy if it is the user's.
    pub fn repair(&mut self, change: impl FnOnce(&mut Background)) {
        if self.is_given() {
            self.branch(Origin::Seen);
        }
        self.edit(change);
    }

    /// Adds a reference: the one in use under `objects`, and `picture` elsewhere.
    pub fn add_seen(&mut self, picture: &Picture, objects: &BitMask) {
        let row = self.row;
        self.branch(Origin::Seen);
        self.edit(|background| {
            relight(background, |luma| row.gain * luma + row.offset, row.gain);
            background.picture.copy_outside(picture, objects, 0..picture.size().height);
        });
    }

    /// Uses `background` until a better reference turns up.
    pub fn adopt(&mut self, background: &Background) {
        match self.list.iter().position(|reference| reference.background == *background) {
            Some(known) => self.list[..=known].rotate_right(1),
            None => self.branch(Origin::Derived),
        }
        self.edit(|own| own.copy_from(background));
    }

    pub fn bytes(&self) -> usize {
        self.list.len() * self.current().bytes()
    }

    fn choose(&mut self) {
        self.row = self.estimate(0);
        for index in 1..self.list.len() {
            let (stand_in, origin) = (self.list[0].origin == Origin::Derived, self.list[index].origin);
            if origin == Origin::Derived || (self.row.misfit < GOOD_FIT && !stand_in) {
                continue;
            }
            let row = self.estimate(index);
            if row.misfit < if stand_in { self.row.misfit.max(GOOD_FIT) } else { BETTER * self.row.misfit } {
                self.list[..=index].rotate_right(1);
                self.row = row;
            }
        }
        if self.row.misfit > 2.0 * GOOD_FIT {
            self.try_tone_curve();
        }
    }

    fn estimate(&mut self, index: usize) -> Row {
        Row::estimate(self.estimator, &self.list[index].thumbnail, &self.frame, &mut self.scratch)
    }

    /// A row cancels a gain and an offset. A change of gamma or exposure takes a curve.
    fn try_tone_curve(&mut self) {
        let pairs: Vec<Pair> = crate::lighting::pairs(&self.list[0].thumbnail, &self.frame).collect();
        let Some(tone) = Tone::fit(&pairs, false) else { return };
        self.scratch.clear();
        self.scratch.extend(pairs.iter().map(|pair| (pair.frame[0] - tone.apply(pair.reference)).abs()));
        let misfit = crate::raster::quantile(&mut self.scratch, 0.5).unwrap_or(f32::MAX);
        // A curve can always flatten the reference into a large plain object, which is no change of light.
        let [dark, bright] = [40.0, 160.0].map(|luma| tone.apply([luma, 0.0, 0.0]));
        if misfit < BETTER * BETTER * self.row.misfit && bright - dark > 20.0 {
            let gain = self.row.gain;
            self.branch(Origin::Derived);
            self.edit(|background| relight(background, |luma| tone.apply([luma, 0.0, 0.0]), gain));
            self.row = Row::with_gain(1.0, &self.list[0].thumbnail, &self.frame, &mut self.scratch);
        }
    }

    /// Puts a copy of the reference in use first, in the place of the derived one or else of the stalest.
    fn branch(&mut self, origin: Origin) {
        let seen = self.list.iter().filter(|reference| reference.origin == Origin::Seen).count();
        let spare = if origin == Origin::Seen && seen == MOST_SEEN { Origin::Seen } else { Origin::Derived };
        match self.list.iter().rposition(|reference| reference.origin == spare) {
            Some(0) => {}
            Some(index) => {
                let (newer, older) = self.list.split_at_mut(index);
                older[0].background.copy_from(&newer[0].background);
                self.list[..=index].rotate_right(1);
            }
            None => self
                .list
                .insert(0, Reference { background: self.current().clone(), thumbnail: self.frame.clone(), origin }),
        }
        self.list[0].origin = origin;
    }

    /// Changes the first reference, and has its row estimated on the next frame.
    fn edit(&mut self, change: impl FnOnce(&mut Background)) {
        let Reference { background, thumbnail, .. } = &mut self.list[0];
        change(background);
        self.shrinker.shrink(Level::new(), &background.picture.view(), thumbnail);
        (self.row.gain, self.estimated.0) = (1.0, ESTIMATE_SECONDS);
    }
}

/// Maps luma above black through `curve`, and scales colour by `saturation`.
fn relight(background: &mut Background, curve: impl Fn(f32) -> f32, saturation: f32) {
    let black = f32::from(background.picture.view().range().black());
    let table =
        |map: &dyn Fn(f32) -> f32| -> [u8; 256] { std::array::from_fn(|level| map(level as f32).round() as u8) };
    let luma = table(&|level| curve(level - black) + black);
    let chroma = table(&|level| (level - 128.0) * saturation + 128.0);
    for (plane, table) in background.picture.planes_mut().into_iter().zip([&luma, &chroma, &chroma]) {
        plane.iter_mut().for_each(|value| *value = table[usize::from(*value)]);
    }
}
