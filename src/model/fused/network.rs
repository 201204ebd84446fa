//! The judge: a U-Net of four levels, from a tile's inputs to the odds that each cell is an object.
//!
//! scripts/training/network.py has the same layers, and writes `weights.bin`: little-endian 16-bit numbers, layer by
//! layer, as [`Layer::read`] takes them.

use std::sync::{Arc, LazyLock};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::inputs::{CHANNELS, Inputs};
use super::layer::{self, FRACTION_BITS, Layer, Map};
use super::tile::{Place, SIDE};
use crate::frame::{BitMask, Size};
use crate::mask::Scores;

pub const BUILT_IN: &[u8] = include_bytes!("weights.bin");
/// The last layer gives the scores of a square of this many cells on a side.
const SQUARE: usize = 4;

/// Each is named for the side, in cells, of the squares that it writes.
pub struct Weights {
    down_2: Layer<2, { CHANNELS / 2 }, 8>,
    down_4: Layer<2, 8, 8>,
    mix_4: Layer<3, 8, 8>,
    down_8: Layer<2, 8, 16>,
    mix_8: Layer<3, 16, 16>,
    down_16: Layer<2, 16, 16>,
    mix_16: Layer<3, 16, 16>,
    up_16: Layer<3, 16, 16>,
    up_8: Layer<3, 16, 8>,
    up_4: Layer<3, 8, 8>,
    up_2: Layer<1, 8, 8>,
    scores: Layer<4, 8, 8>,
}

impl Weights {
    pub fn built_in() -> Arc<Self> {
        static WEIGHTS: LazyLock<Arc<Weights>> =
            LazyLock::new(|| Weights::read(BUILT_IN).expect("the weights fit the layers").into());
        WEIGHTS.clone()
    }

    /// `None` if there are too few or too many.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let numbers = &mut bytes.as_chunks().0.iter().map(|&pair| i16::from_le_bytes(pair));
        let weights = Self {
            down_2: Layer::read(numbers)?,
            down_4: Layer::read(numbers)?,
            mix_4: Layer::read(numbers)?,
            down_8: Layer::read(numbers)?,
            mix_8: Layer::read(numbers)?,
            down_16: Layer::read(numbers)?,
            mix_16: Layer::read(numbers)?,
            up_16: Layer::read(numbers)?,
            up_8: Layer::read(numbers)?,
            up_4: Layer::read(numbers)?,
            up_2: Layer::read(numbers)?,
            scores: Layer::read(numbers)?,
        };
        numbers.next().is_none().then_some(weights)
    }
}

/// The activations for one grid.
pub struct Network {
    pub weights: Arc<Weights>,
    at_2: [Map<8>; 2],
    at_4: [Map<8>; 2],
    at_8: [Map<16>; 2],
    narrow_8: Map<8>,
    at_16: [Map<16>; 2],
}

impl Network {
    pub fn new(size: Size, weights: Arc<Weights>) -> Self {
        let ([at_2, at_4], [at_8, at_16]) = ([2, 4].map(|zoom| [zoom; 2]), [8, 16].map(|zoom| [zoom; 2]));
        let (narrow, wide) = (|zoom| Map::new(size, zoom), |zoom| Map::new(size, zoom));
        Self {
            weights,
            at_2: at_2.map(narrow),
            at_4: at_4.map(narrow),
            at_8: at_8.map(wide),
            narrow_8: narrow(8),
            at_16: at_16.map(wide),
        }
    }

    /// For a tile that is no longer judged. Its neighbours must see zeros there, as they did in training.
    pub fn forget(&mut self, place: Place, scores: &mut Scores) {
        self.at_2.iter_mut().chain(&mut self.at_4).chain([&mut self.narrow_8]).for_each(|map| map.clear(place));
        self.at_8.iter_mut().chain(&mut self.at_16).for_each(|map| map.clear(place));
        (0..SIDE).for_each(|y| scores.row_mut(place.y * SIDE + y)[place.x * SIDE..][..SIDE].fill(i8::MIN));
    }

    /// Runs the first layer, while a tile's inputs are in the cache.
    #[inline(always)]
    pub fn take<S: Simd>(&mut self, simd: S, place: Place, inputs: &Inputs) {
        self.weights.down_2.run_on_cells(simd, &inputs.0, place, &mut self.at_2[0]);
    }

    /// Scores the tiles that were taken, less `bar` logits, and adds the cells above zero to `foreground`.
    pub fn judge(&mut self, level: Level, places: &[Place], bar: f32, scores: &mut Scores, foreground: &mut BitMask) {
        let Self { weights, at_2: [a2, b2], at_4: [a4, b4], at_8: [a8, b8], narrow_8, at_16: [a16, b16] } = self;
        weights.down_4.run(level, a2, places, 0, b4);
        weights.mix_4.run(level, b4, places, 0, a4);
        weights.down_8.run(level, a4, places, 0, b8);
        weights.mix_8.run(level, b8, places, 0, a8);
        weights.down_16.run(level, a8, places, 0, a16);
        weights.mix_16.run(level, a16, places, 0, b16);
        weights.up_16.run(level, b16, places, 0, a16);
        a8.add_coarse(level, a16, places);
        weights.up_8.run(level, a8, places, 0, narrow_8);
        a4.add_coarse(level, narrow_8, places);
        weights.up_4.run(level, a4, places, 0, b4);
        a2.add_coarse(level, b4, places);
        weights.up_2.run(level, a2, places, 0, b2);
        weights.scores.run(level, b2, places, i16::MIN, a4);

        let (bar, shift) = ((bar * (1 << FRACTION_BITS) as f32) as i16, FRACTION_BITS - Scores::PER_LOGIT.ilog2());
        dispatch!(level, simd => for &place in places {
            let mut bits = [0; SIDE];
            for (y, bits) in bits.as_chunks_mut::<SQUARE>().0.iter_mut().enumerate() {
                let mut rows = [[[0; SQUARE]; SIDE / SQUARE]; SQUARE];
                for (x, square) in a4.row(place, y).iter().enumerate().take(SIDE / SQUARE) {
                    let (low, high) = (layer::channels(simd, square).saturating_sub(bar).saturating_add(1 << (shift - 1)) >> shift).split();
                    let square = low.saturating_narrow(high).to_array();
                    rows.iter_mut().zip(square.as_chunks().0).for_each(|(row, four)| row[x] = *four);
                }
                for (down, (row, bits)) in rows.iter().zip(bits).enumerate() {
                    let row = fearless_simd::i8x16::from_slice(simd, row.as_flattened());
                    row.store_slice(&mut scores.row_mut(place.y * SIDE + y * SQUARE + down)[place.x * SIDE..][..SIDE]);
                    *bits = row.simd_gt(0).to_bitmask() as u16;
                }
            }
            place.mark(foreground, bits);
        });
    }

    pub fn bytes(&self) -> usize {
        2 * (self.at_2[0].bytes() + self.at_4[0].bytes() + self.at_8[0].bytes() + self.at_16[0].bytes())
            + self.narrow_8.bytes()
    }
}
