//! One convolution in 16-bit integers, on chosen places of a map. Integers give the same bits at every SIMD level.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i16x16, i16x32, i32x8, i32x16};

use super::tile::{Place, SIDE};
use crate::frame::Size;
use crate::model::lanes::Lanes;

/// Of an activation or a bias, and of a weight.
pub const FRACTION_BITS: u32 = 8;
pub const WEIGHT_BITS: u32 = 11;
/// Output channels are worked out this many at a time.
const GROUP: usize = 16;

/// The activations of one layer, two channels to a word. They are zero in the border and in tiles that are not judged.
pub struct Map<const PAIRS: usize> {
    /// Positions on the side of a tile.
    side: usize,
    stride: usize,
    words: Vec<[i32; PAIRS]>,
}

impl<const PAIRS: usize> Map<PAIRS> {
    /// With one position for each square of `zoom` cells of a grid of `size`.
    pub fn new(size: Size, zoom: usize) -> Self {
        let (tiles, side) = (size.in_cells(SIDE), SIDE / zoom);
        let stride = tiles.width * side + 2;
        Self { side, stride, words: vec![[0; PAIRS]; stride * (tiles.height * side + 2)] }
    }

    /// Row `y` of a tile.
    #[inline(always)]
    pub fn row(&self, place: Place, y: usize) -> &[[i32; PAIRS]] {
        &self.words[self.index(place, 0, y)..][..self.side]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, place: Place, y: usize) -> &mut [[i32; PAIRS]] {
        let start = self.index(place, 0, y);
        &mut self.words[start..][..self.side]
    }

    pub fn clear(&mut self, place: Place) {
        (0..self.side).for_each(|y| self.row_mut(place, y).fill([0; PAIRS]));
    }

    /// Adds to each position the one over it in `coarse`, which has half the size.
    pub fn add_coarse(&mut self, level: Level, coarse: &Self, places: &[Place]) {
        dispatch!(level, simd => for &place in places {
            for y in 0..self.side {
                for (two, over) in self.row_mut(place, y).as_chunks_mut::<2>().0.iter_mut().zip(coarse.row(place, y / 2)) {
                    for own in two {
                        for (own, over) in own.as_chunks_mut().0.iter_mut().zip(over.as_chunks().0) {
                            store(channels(simd, own).saturating_add(channels(simd, over)), own);
                        }
                    }
                }
            }
        });
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.words)
    }

    #[inline(always)]
    fn index(&self, place: Place, x: usize, y: usize) -> usize {
        (place.y * self.side + y + 1) * self.stride + place.x * self.side + x + 1
    }
}

/// A kernel of `K` by `K` positions, from `IN` pairs of channels to `OUT`.
pub struct Layer<const K: usize, const IN: usize, const OUT: usize> {
    groups: Vec<Group<K, IN>>,
}

/// The biases of some outputs, and their weights for each position and pair of inputs.
type Group<const K: usize, const IN: usize> = ([i32; GROUP], [[[Lanes; IN]; K]; K]);

impl<const K: usize, const IN: usize, const OUT: usize> Layer<K, IN, OUT> {
    /// Takes from `numbers`, for each output: its bias, then its weights by row, column and input.
    pub fn read(numbers: &mut impl Iterator<Item = i16>) -> Option<Self> {
        let mut groups = vec![([0; GROUP], [[[Lanes::default(); IN]; K]; K]); 2 * OUT / GROUP];
        for output in 0..2 * OUT {
            let ((biases, weights), lane) = (&mut groups[output / GROUP], output % GROUP);
            // The half makes the final shift round to nearest.
            biases[lane] = (i32::from(numbers.next()?) << WEIGHT_BITS) + (1 << (WEIGHT_BITS - 1));
            for pair in weights.as_flattened_mut().as_flattened_mut() {
                pair.0[2 * lane..][..2].copy_from_slice(&[numbers.next()?, numbers.next()?]);
            }
        }
        Some(Self { groups })
    }

    /// Fills the tiles of `out` at `places`. If `out` has half the size of `input`, the kernel strides by two.
    /// Outputs below `floor` are raised to it.
    pub fn run(&self, level: Level, input: &Map<IN>, places: &[Place], floor: i16, out: &mut Map<OUT>) {
        // As many positions at a time as leave their sums in registers.
        dispatch!(level, simd => match has_wide_registers(simd) {
            true => self.run_in::<_, 8>(simd, input, places, floor, out),
            false => self.run_in::<_, 4>(simd, input, places, floor, out),
        });
    }

    #[inline(always)]
    fn run_in<S: Simd, const N: usize>(
        &self,
        simd: S,
        input: &Map<IN>,
        places: &[Place],
        floor: i16,
        out: &mut Map<OUT>,
    ) {
        let (stride, shift, last) = (input.side / out.side, out.side.ilog2(), out.side - 1);
        let (count, corner) = (places.len() << (2 * shift), (K - stride) / 2 * (input.stride + 1));
        for first in (0..count).step_by(N) {
            let (mut from, mut to) = ([0; N], [0; N]);
            for at in 0..N {
                if at > 0 && N <= out.side {
                    (from[at], to[at]) = (from[0] + at * stride, to[0] + at);
                    continue;
                }
                let position = (first + at).min(count - 1);
                let (place, x, y) = (places[position >> (2 * shift)], position & last, position >> shift & last);
                (from[at], to[at]) = (input.index(place, x * stride, y * stride) - corner, out.index(place, x, y));
            }
            for (group, (biases, weights)) in self.groups.iter().enumerate() {
                let mut sums = [i32x16::load_array_ref(simd, biases); N];
                for (y, weights) in weights.iter().enumerate() {
                    let mut rows = [&[[0; IN]; K]; N];
                    for (row, from) in rows.iter_mut().zip(from) {
                        *row = input.words[from + y * input.stride..]
                            .first_chunk()
                            .expect("the border is as wide as a kernel reaches");
                    }
                    accumulate(
                        &mut sums,
                        weights.as_flattened(),
                        #[inline(always)]
                        |at, pair| rows[at].as_flattened()[pair],
                    );
                }
                for (sum, to) in sums.into_iter().zip(to) {
                    store(finish(sum, floor), &mut out.words[to].as_chunks_mut().0[group]);
                }
            }
        }
    }
}

impl<const IN: usize> Layer<2, IN, { GROUP / 2 }> {
    /// As [`Self::run`] with a floor of zero, from one tile of cells that has a plane for each pair of channels.
    #[inline(always)]
    pub fn run_on_cells<S: Simd>(
        &self,
        simd: S,
        planes: &[[i32; SIDE * SIDE]; IN],
        place: Place,
        out: &mut Map<{ GROUP / 2 }>,
    ) {
        match has_wide_registers(simd) {
            true => self.run_on_cells_in::<_, 8>(simd, planes, place, out),
            false => self.run_on_cells_in::<_, 4>(simd, planes, place, out),
        }
    }

    #[inline(always)]
    fn run_on_cells_in<S: Simd, const N: usize>(
        &self,
        simd: S,
        planes: &[[i32; SIDE * SIDE]; IN],
        place: Place,
        out: &mut Map<{ GROUP / 2 }>,
    ) {
        let (biases, weights) = &self.groups[0];
        for y in 0..SIDE / 2 {
            for (part, out) in out.row_mut(place, y)[..SIDE / 2].as_chunks_mut::<N>().0.iter_mut().enumerate() {
                let mut sums = [i32x16::load_array_ref(simd, biases); N];
                for (corner, weights) in weights.as_flattened().iter().enumerate() {
                    let start = (2 * y + corner / 2) * SIDE + 2 * N * part + corner % 2;
                    accumulate(
                        &mut sums,
                        weights,
                        #[inline(always)]
                        |x, pair| planes[pair][start + 2 * x],
                    );
                }
                for (sum, out) in sums.into_iter().zip(out) {
                    store(finish(sum, 0), out);
                }
            }
        }
    }
}

#[inline(always)]
fn has_wide_registers<S: Simd>(_: S) -> bool {
    size_of::<S::i32s>() >= size_of::<[i32; GROUP]>()
}

/// Adds to each of `sums` the products of `weights` with the pairs that `input` gives for that sum.
#[inline(always)]
fn accumulate<S: Simd, const N: usize>(
    sums: &mut [i32x16<S>; N],
    weights: &[Lanes],
    input: impl Fn(usize, usize) -> i32,
) {
    let simd = sums[0].simd;
    for (pair, weights) in weights.iter().enumerate() {
        let weights = weights.get(simd);
        for (at, sum) in sums.iter_mut().enumerate() {
            *sum += i32x16::splat(simd, input(at, pair)).bitcast::<i16x32<S>>().pairwise_dot_product(weights);
        }
    }
}

#[inline(always)]
fn finish<S: Simd>(sum: i32x16<S>, floor: i16) -> i16x16<S> {
    let (low, high) = (sum >> WEIGHT_BITS).split();
    low.saturating_narrow(high).max(floor)
}

#[inline(always)]
pub fn channels<S: Simd>(simd: S, words: &[i32; GROUP / 2]) -> i16x16<S> {
    i32x8::load_array_ref(simd, words).bitcast()
}

#[inline(always)]
fn store<S: Simd>(channels: i16x16<S>, words: &mut [i32; GROUP / 2]) {
    channels.bitcast::<i32x8<S>>().store_array(words);
}
