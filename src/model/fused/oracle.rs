//! The network in floating point, on whole pictures, to check the integer one against.

use fearless_simd::dispatch;
use ndarray::{Array3, s};

use super::inputs::{CHANNELS, Inputs};
use super::layer::{FRACTION_BITS, WEIGHT_BITS};
use super::network::{BUILT_IN, Network, Weights};
use super::tile::{Place, SIDE};
use crate::frame::{BitMask, Size};
use crate::mask::Scores;
use crate::workers::simd_levels;

/// By row, column and channel.
type Values = Array3<f32>;

struct Oracle<'a, I> {
    numbers: I,
    size: Size,
    places: &'a [Place],
}

impl<I: Iterator<Item = f32>> Oracle<'_, I> {
    fn convolve(&mut self, input: &Values, side: usize, stride: usize, outputs: usize) -> Values {
        let (height, width, inputs) = input.dim();
        let (mut out, pad) = (Values::zeros((height / stride, width / stride, outputs)), (side - stride) / 2);
        let mut padded = Values::zeros((height + 2 * pad, width + 2 * pad, inputs));
        padded.slice_mut(s![pad..pad + height, pad..pad + width, ..]).assign(input);
        let per_tile = SIDE * out.dim().0 / self.size.height;
        for output in 0..outputs {
            let bias = self.numbers.next().unwrap() / (1 << FRACTION_BITS) as f32;
            let kernel = Values::from_shape_simple_fn((side, side, inputs), || {
                self.numbers.next().unwrap() / (1 << WEIGHT_BITS) as f32
            });
            for ((y, x), value) in out.slice_mut(s![.., .., output]).indexed_iter_mut() {
                if self.places.contains(&Place { x: x / per_tile, y: y / per_tile }) {
                    *value = bias
                        + (&padded.slice(s![y * stride..y * stride + side, x * stride..x * stride + side, ..])
                            * &kernel)
                            .sum();
                }
            }
        }
        out
    }

    fn layers(&mut self, input: Values, layers: &[[usize; 3]]) -> Values {
        layers.iter().fold(input, |input, &[side, stride, outputs]| {
            self.convolve(&input, side, stride, outputs).mapv(|value| value.max(0.0))
        })
    }

    fn logits(&mut self, input: Values) -> Values {
        let joined = |fine: Values, coarse: Values| {
            Values::from_shape_fn(fine.dim(), |(y, x, c)| fine[(y, x, c)] + coarse[(y / 2, x / 2, c)])
        };
        let at_2 = self.layers(input, &[[2, 2, 16]]);
        let at_4 = self.layers(at_2.clone(), &[[2, 2, 16], [3, 1, 16]]);
        let at_8 = self.layers(at_4.clone(), &[[2, 2, 32], [3, 1, 32]]);
        let at_16 = self.layers(at_8.clone(), &[[2, 2, 32], [3, 1, 32], [3, 1, 32]]);
        let at_8 = self.layers(joined(at_8, at_16), &[[3, 1, 16]]);
        let at_4 = self.layers(joined(at_4, at_8), &[[3, 1, 16]]);
        let at_2 = self.layers(joined(at_2, at_4), &[[1, 1, 16]]);
        self.convolve(&at_2, 4, 2, 16)
    }
}

/// The inputs of a dark, coloured thing that has just come, in fixed point.
const OBJECT: [[i32; 2]; CHANNELS / 2] = [[-550, -450], [400, -400], [600, -400], [500, -300], [150, 0], [0, 0]];

/// Noise, with a disc of an object.
fn inputs_at(place: Place, random: &mut fastrand::Rng) -> Inputs {
    let mut inputs = Inputs::default();
    for (cell, pair) in (0..SIDE * SIDE).flat_map(|cell| (0..CHANNELS / 2).map(move |pair| (cell, pair))) {
        let (x, y) = (place.x * SIDE + cell % SIDE, place.y * SIDE + cell / SIDE);
        let is_inside = (x as f32 - 30.0).hypot(y as f32 - 24.0) < 15.0;
        let [low, high] = OBJECT[pair].map(|level| level * i32::from(is_inside) + random.i32(-100..100));
        inputs.0[pair][cell] = low & 0xFFFF | high << 16;
    }
    inputs
}

#[test]
fn the_integer_network_agrees_with_floating_point_at_every_level() {
    let (size, mut random) = (Size::new(5 * SIDE, 3 * SIDE), fastrand::Rng::with_seed(5));
    let mut runs: Vec<_> = simd_levels()
        .into_iter()
        .map(|level| (level, Network::new(size, Weights::built_in()), Scores::new(size, SIDE)))
        .collect();
    // Fewer tiles each time, so that what is left of the others would show.
    for share in [1.0, 0.8, 0.6] {
        let places: Vec<_> = Place::all(size).filter(|_| random.f32() < share).collect();
        let tiles: Vec<_> = places.iter().map(|&place| inputs_at(place, &mut random)).collect();
        let input = Values::from_shape_fn((size.height, size.width, CHANNELS), |(y, x, channel)| {
            let tile = places.iter().position(|&place| place == Place { x: x / SIDE, y: y / SIDE });
            tile.map_or(0.0, |tile| tiles[tile].get(channel, y % SIDE * SIDE + x % SIDE))
        });
        let numbers = BUILT_IN.as_chunks().0.iter().map(|&pair| f32::from(i16::from_le_bytes(pair)));
        let (logits, mut first) = (Oracle { numbers, size, places: &places }.logits(input), None);
        for ((name, level), network, scores) in &mut runs {
            let mut foreground = BitMask::new(size);
            Place::all(size).filter(|place| !places.contains(place)).for_each(|place| network.forget(place, scores));
            places
                .iter()
                .zip(&tiles)
                .for_each(|(&place, inputs)| dispatch!(*level, simd => network.take(simd, place, inputs)));
            network.judge(*level, &places, 0.0, scores, &mut foreground);
            assert!((100..size.area() / 2).contains(&foreground.count()), "{name} found {} cells", foreground.count());
            let all: Vec<_> = (0..size.height).flat_map(|y| scores.row_mut(y).to_vec()).collect();
            for (x, y) in places.iter().flat_map(|place| {
                (0..SIDE * SIDE).map(|cell| (place.x * SIDE + cell % SIDE, place.y * SIDE + cell / SIDE))
            }) {
                let (score, exact) = (all[y * size.width + x], logits[(y / 4, x / 4, y % 4 * 4 + x % 4)]);
                let error = f32::from(score) / Scores::PER_LOGIT as f32 - exact.clamp(-16.0, 15.875);
                assert!(
                    error.abs() < 0.2 && foreground.get(x, y) == (score > 0),
                    "{name}: {score} for {exact} at {x}, {y}"
                );
            }
            assert!(*first.get_or_insert(all.clone()) == all, "{name} differs from the lowest level");
        }
    }
}
