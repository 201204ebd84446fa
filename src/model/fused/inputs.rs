//! What the network is told about each cell. Training reads the same numbers, from here.
//!
//! They are relative to the picture's contrast and to what is usual at the place, so they say little about which
//! scene it is.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u8x16, u8x32};

use super::layer::FRACTION_BITS;
use super::tile::{CELLS, Place, SIDE, Tile, gather};
use crate::frame::{BitMask, Picture};
use crate::mask::Rates;
use crate::model::lanes::padded;
use crate::raster::{max, min};
use crate::step::Step;

pub const CHANNELS: usize = 12;
/// A frame is also compared with the mean of about this long before it.
const RECENT_SECONDS: f32 = 0.2;
/// Where the background is searched for a cell's colour, in pairs of cells, and the same the other way.
const NEARBY: [[isize; 2]; 5] = [[2, 1], [-1, 3], [5, 2], [3, -5], [9, -1]];
const ONE: f32 = (1 << FRACTION_BITS) as f32;

/// At full contrast, the usual difference counts up to this much, or busy traffic would hide its own lane.
const MOST_USUAL: f32 = 45.0;

/// What holds for the whole frame.
#[derive(Clone, Copy)]
pub struct Conditions {
    /// The mean absolute difference that noise alone makes.
    pub noise: f32,
    pub most_usual: f32,
    pub contrast: f32,
    pub tolerance: f32,
    black: f32,
    follow: f32,
}

impl Conditions {
    pub fn new(deviation: f32, step: &Step) -> Self {
        let (contrast, black, follow) =
            (step.tones.contrast, step.tones.black, step.seconds / (step.seconds + RECENT_SECONDS));
        Self {
            noise: 0.6 * deviation,
            most_usual: MOST_USUAL * contrast,
            contrast,
            tolerance: step.tolerance,
            black,
            follow,
        }
    }
}

/// Those of one tile, between -4 and 4 in fixed point. Each word holds two channels of a cell.
#[derive(Clone)]
#[repr(align(64))]
pub struct Inputs(pub [[i32; CELLS]; CHANNELS / 2]);

impl Default for Inputs {
    fn default() -> Self {
        Self([[0; CELLS]; CHANNELS / 2])
    }
}

impl Inputs {
    pub fn get(&self, channel: usize, cell: usize) -> f32 {
        f32::from((self.0[channel / 2][cell] >> (channel % 2 * 16)) as i16) / ONE
    }

    /// `pictures` are the frame and the background. Also brings the tile's recent luma up to date.
    #[inline(always)]
    pub fn measure<S: Simd>(
        &mut self,
        simd: S,
        tile: &mut Tile,
        pictures: [&Picture; 2],
        rates: &Rates,
        conditions: &Conditions,
    ) {
        let (frame, novelty) = (gather(pictures[0], tile.place), novelty(simd, pictures, tile.place));
        let (trust, Conditions { noise, most_usual, contrast, tolerance, black, follow }) =
            (trust(rates, tile.place), *conditions);
        let lit = |luma: f32| max(luma - black, 0.0) + 12.0 * contrast;
        // Close to a logarithm, so that a change of light leaves its slopes as they are.
        let tone = |luma: f32| 8.0 * lit(luma) / (lit(luma) + 80.0 * contrast) - 4.0;
        let mut tones = [[0.0; CELLS]; 2];
        for cell in 0..CELLS {
            (tones[0][cell], tones[1][cell]) = (tone(frame[0][cell].into()), tone(tile.mean[0][cell]));
        }
        let (slopes_now, slopes_before) = (slopes(simd, &tones[0]), slopes(simd, &tones[1]));
        for cell in 0..CELLS {
            let (now, before, usual) =
                (f32::from(frame[0][cell]), tile.mean[0][cell], max(min(tile.usual[cell], most_usual), noise));
            let (lit_now, lit_before) = (lit(now), lit(before));
            let (mut edge_now, mut edge_before, mut edge_change) = (0.0, 0.0, 0.0);
            for axis in 0..2 {
                let (now, before) = (slopes_now[axis][cell], slopes_before[axis][cell]);
                edge_now += now.abs();
                edge_before += before.abs();
                edge_change += (now - before).abs();
            }
            let edge_unit = 0.1 + 3.0 * usual / (lit_before + 30.0 * contrast);
            // Less light takes colour with it.
            let gain = min(lit_now / lit_before, 1.3);
            let tint =
                |channel: usize| f32::from(frame[channel][cell]) - 128.0 - (tile.mean[channel][cell] - 128.0) * gain;
            let (difference, u, v, moved) = (now - before, tint(1), tint(2), now - tile.recent[cell]);
            let (unit, colour_unit) =
                ((3.0 * usual + 4.0 * contrast) * tolerance, (0.5 * usual + 4.0 * contrast) * tolerance);
            let channels = [
                squash(difference, unit),
                squash(8.0 * (lit_now - lit_before), (lit_now + lit_before) * tolerance),
                squash(u, colour_unit),
                squash(v, colour_unit),
                squash(difference.abs() + 2.0 * (u.abs() + v.abs()), 1.5 * unit),
                squash(moved, unit),
                squash(novelty[cell].into(), 8.0 * contrast + noise),
                squash(edge_now + edge_before - 2.0 * edge_change, 1.5 * edge_unit),
                squash(edge_now - edge_before, edge_unit),
                tones[1][cell],
                4.0 * usual / (usual + 3.0 * contrast) - 1.5,
                trust[cell],
            ];
            for (pair, plane) in self.0.iter_mut().enumerate() {
                plane[cell] = (fixed(channels[2 * pair]) & 0xFFFF | fixed(channels[2 * pair + 1]) << 16) as i32;
            }
            tile.recent[cell] += follow * (moved + 1e-6);
        }
    }

    /// Marks the cells that are clearly darker than the background. Those that are no object are its shadow.
    #[inline(always)]
    pub fn mark_dimmed<S: Simd>(&self, simd: S, place: Place, mask: &mut BitMask) {
        let mut bits = [0; SIDE];
        for (bits, row) in bits.iter_mut().zip(self.0[0].as_chunks().0) {
            let pairs = i32x16::load_array_ref(simd, row);
            *bits = ((pairs << 16) >> 16).max(pairs >> 15).simd_lt(-(0.8 * ONE) as i32).to_bitmask() as u16;
        }
        place.mark(mask, bits);
    }
}

/// The steps across and down from each cell to the one two away in its square of four by four.
#[inline(always)]
fn slopes<S: Simd>(simd: S, values: &[f32; CELLS]) -> [[f32; CELLS]; 2] {
    let (rows, mut slopes) = (values.as_chunks::<SIDE>().0, [[0.0; CELLS]; 2]);
    for y in 0..SIDE {
        let row = f32x16::load_array_ref(simd, &rows[y]);
        (row - row.slide_within_blocks::<2>(row)).store_slice(&mut slopes[0][y * SIDE..][..SIDE]);
        (row - f32x16::load_array_ref(simd, &rows[y ^ 2])).store_slice(&mut slopes[1][y * SIDE..][..SIDE]);
    }
    slopes
}

/// About `value / unit` while that is small, and never beyond 3.
#[inline(always)]
fn squash(value: f32, unit: f32) -> f32 {
    value / (unit + 0.35 * value.abs())
}

/// Rounds in a way that vectorises: the sum leaves the integer in the low bits.
#[inline(always)]
fn fixed(value: f32) -> u32 {
    (value * ONE + 12_582_912.0).to_bits()
}

/// How well the background is known, from -1 for a glimpse towards 1.
#[inline(always)]
fn trust(rates: &Rates, place: Place) -> [f32; CELLS] {
    let (size, mut trust) = (rates.held.size(), [0.0; CELLS]);
    for (down, rows) in trust.as_chunks_mut::<{ 4 * SIDE }>().0.iter_mut().enumerate() {
        let mut row = [[0.0; 4]; 4];
        for (across, cells) in row.iter_mut().enumerate() {
            let (x, y) = (place.x * SIDE + 4 * across + 2, place.y * SIDE + 4 * down + 2);
            *cells = [min(rates.support(x.min(size.width - 1), y.min(size.height - 1)), 2.0) - 1.0; 4];
        }
        rows.as_chunks_mut::<SIDE>().0.iter_mut().for_each(|out| out.copy_from_slice(row.as_flattened()));
    }
    trust
}

/// How far each cell's colour is from the nearest that the background has around it. A bough brings no new colour.
#[inline(always)]
fn novelty<S: Simd>(simd: S, [frame, scene]: [&Picture; 2], place: Place) -> [u8; CELLS] {
    let (half, mut novelty) = (frame.size().chroma(), [0; CELLS]);
    let (left, top) = (place.x * SIDE / 2, place.y * SIDE / 2);
    for (y, rows) in novelty.as_chunks_mut::<{ 2 * SIDE }>().0.iter_mut().enumerate() {
        let (own, mut nearest) = (load(simd, frame, left, top + y), u8x16::splat(simd, u8::MAX));
        for [dx, dy] in NEARBY {
            for sign in [1, -1] {
                let x = left.saturating_add_signed(sign * dx).min(half.width.saturating_sub(SIDE / 2).max(left));
                let other: u8x32<S> = load(simd, scene, x, (top + y).saturating_add_signed(sign * dy));
                let (luma, chroma) = (own.max(other) - own.min(other)).split();
                let colour = chroma.zip_low(chroma).saturating_add(chroma.zip_high(chroma));
                nearest = nearest.min(colour.saturating_add(luma >> 1));
            }
        }
        nearest.combine(nearest).store_array(rows);
    }
    novelty
}

/// Sixteen cells of luma, then their U and V, from a place in the chroma.
#[inline(always)]
fn load<S: Simd>(simd: S, picture: &Picture, x: usize, y: usize) -> u8x32<S> {
    let [luma, u, v] = picture.row(2 * y.min(picture.size().chroma().height - 1));
    let chroma = [padded::<{ SIDE / 2 }>(u, x), padded(v, x)];
    u8x16::load_array(simd, padded(luma, 2 * x)).combine(u8x16::from_slice(simd, chroma.as_flattened()))
}
