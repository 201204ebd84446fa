//! `fused`, the default model: one background for each cell of a grid, and a small network that judges what differs
//! from it. docs/models.md describes it.

mod change;
mod inputs;
mod layer;
mod network;
#[cfg(test)]
mod oracle;
mod tile;

use std::sync::Arc;

use fearless_simd::dispatch;

use self::change::Change;
use self::inputs::Conditions;
pub(crate) use self::inputs::{CHANNELS, Inputs};
use self::network::Network;
pub(crate) use self::network::Weights;
pub(crate) use self::tile::{Place, SIDE};
use self::tile::{Tile, gather};
use super::{Model, ModelError, Start};
use crate::frame::{Background, Picture, Size};
use crate::mask::{Manner, Rates, Raw, Scores};
use crate::raster::{Survey, vectorised};
use crate::step::Step;
use crate::workers::Workers;

/// Learning lasts this long, and at least this many frames.
const LEARNING_SECONDS: f32 = 1.5;
const LEARNING_FRAMES: u32 = 5;
/// It lasts longer when leaves or water, which stray this far beyond the noise, take up this share of the picture.
const RESTLESS_LEARNING_SECONDS: f32 = 4.0;
const RESTLESS_LEVELS: f32 = 6.0;
const RESTLESS_SHARE: f32 = 0.04;
const MEMORY_SECONDS: f32 = 6.0;
/// A young model learns faster, as if its memory were its age plus this.
const HEAD_START_SECONDS: f32 = 0.5;
/// A tile learns whenever this share of its memory is due to be replaced: where something changed, and elsewhere.
const LEAST_STEP: [f32; 2] = [0.04, 0.16];
const STAY_SECONDS: f32 = 60.0;
/// More than this is no noise, but something that fills the picture.
const MOST_NOISE: f32 = 10.0;

pub struct Fused {
    tiles: Vec<Tile>,
    /// The tiles' means and usual differences, in bytes.
    scene: Background,
    change: Change,
    /// The tiles that are judged on this frame.
    judged: Vec<Place>,
    network: Network,
    /// Stream seconds and frames learned, until the learning is over.
    youth: Option<(f32, u32)>,
    /// Stream seconds since the start or the last switch of light, up to the memory.
    in_this_light: f32,
    /// For training: if set, the inputs of the judged tiles.
    pub(crate) recording: Option<Vec<(Place, Inputs)>>,
}

impl Fused {
    pub fn new(Start { background, is_given }: Start, workers: &Workers) -> Self {
        let places = Place::all(background.picture.size());
        let tiles: Vec<_> = vectorised!(workers.level(), places.map(|place| Tile::new(place, &background)).collect());
        Self {
            change: Change::new(background.picture.size()),
            tiles,
            judged: Vec::new(),
            network: Network::new(background.picture.size(), Weights::built_in()),
            scene: background,
            youth: (!is_given).then_some((0.0, 0)),
            in_this_light: if is_given { MEMORY_SECONDS / 3.0 } else { 0.0 },
            recording: None,
        }
    }

    pub(crate) fn set_weights(&mut self, weights: Arc<Weights>) {
        self.network.weights = weights;
    }

    fn size(&self) -> Size {
        self.scene.picture.size()
    }

    fn grow_up(&mut self, step: &Step) {
        let Some((age, frames)) = &mut self.youth else { return };
        (*age, *frames) = (*age + step.seconds, *frames + 1);
        let spread = self.scene.spread_plane();
        let is_restless = || {
            let survey = Survey::of(spread.size(), |x, y| Some(spread.row(y)[x]));
            let excess = survey.quantile(1.0 - RESTLESS_SHARE) - 2.0 * survey.quantile(0.25);
            excess > RESTLESS_LEVELS * Background::SPREAD_PER_LEVEL * step.tones.contrast
        };
        if *frames >= LEARNING_FRAMES
            && *age >= LEARNING_SECONDS
            && (*age >= RESTLESS_LEARNING_SECONDS || !is_restless())
        {
            self.youth = None;
        }
    }
}

impl Model for Fused {
    fn classify(&mut self, picture: &Picture, rates: &Rates, step: &mut Step, raw: &mut Raw) -> Result<(), ModelError> {
        let (size, level, scene) = (self.size(), step.level(), self.scene.picture.view());
        let difference = |x: usize, y| picture.luma().row(y)[x].abs_diff(scene.luma().row(y)[x]);
        // It answers at once to a keyframe or a jump in gain, which the usual differences do not.
        let noise =
            Survey::of(size, |x, y| (!rates.held.get(x, y) && !step.is_excluded(x, y)).then(|| difference(x, y)))
                .noise()
                .min(MOST_NOISE);
        let conditions = Conditions::new(noise, step);
        dispatch!(level, simd => self.change.look(simd, picture, &self.scene, &rates.held, &conditions));
        raw.foreground.clear();
        raw.shadow.clear();
        let scores = raw.scores.get_or_insert_with(|| Scores::new(size, SIDE));
        self.judged.clear();
        for tile in &mut self.tiles {
            let is_changed = self.change.is_worth_judging(tile.place);
            if is_changed {
                self.judged.push(tile.place);
            }
            if tile.set_judged(is_changed) {
                self.network.forget(tile.place, scores);
            }
        }
        step.laps.lap("change");
        let mut inputs = Inputs::default();
        for tile in self.tiles.iter_mut().filter(|tile| tile.is_judged) {
            dispatch!(level, simd => {
                inputs.measure(simd, tile, [picture, &scene], rates, &conditions);
                inputs.mark_dimmed(simd, tile.place, &mut raw.shadow);
                self.network.take(simd, tile.place, &inputs);
            });
            self.recording.iter_mut().for_each(|recording| recording.push((tile.place, inputs.clone())));
        }
        step.laps.lap("inputs");
        self.network.judge(level, &self.judged, step.tolerance.log2(), scores, &mut raw.foreground);
        raw.foreground.clear_padding();
        raw.shadow.clear_padding();
        Ok(())
    }

    fn learn(&mut self, picture: &Picture, rates: &Rates, step: &Step) {
        let rate = step.seconds / (self.in_this_light + step.seconds + HEAD_START_SECONDS).min(MEMORY_SECONDS);
        self.in_this_light = (self.in_this_light + step.seconds).min(MEMORY_SECONDS);
        let is_mature = self.in_this_light == MEMORY_SECONDS;
        for tile in &mut self.tiles {
            let absorbed = rates.absorbed().map(|mask| tile.place.bits(mask)).unwrap_or_default();
            tile.due += rate;
            if tile.due >= LEAST_STEP[usize::from(!tile.is_judged)] || absorbed != [0; SIDE] {
                vectorised!(step.level(), {
                    tile.learn(&gather(picture, tile.place), tile.place.bits(&rates.held), absorbed, is_mature);
                    tile.describe(&mut self.scene);
                });
            }
        }
        self.grow_up(step);
    }

    fn relight(&mut self, lit: &Picture, at_once: bool, step: &Step) {
        vectorised!(
            step.level(),
            for tile in &mut self.tiles {
                tile.relight(&gather(lit, tile.place));
            }
        );
        self.scene.picture.copy_from(lit);
        if at_once {
            self.in_this_light = 0.0;
        }
    }

    fn background(&self) -> &Background {
        &self.scene
    }

    fn is_learning(&self) -> bool {
        self.youth.is_some()
    }

    fn manner(&self) -> Manner {
        Manner::Cleaned { stay_seconds: Some(STAY_SECONDS) }
    }

    fn state_bytes(&self) -> usize {
        size_of_val(&*self.tiles) + self.scene.bytes() + self.network.bytes()
    }
}
