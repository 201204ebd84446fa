//! The cheap test of which tiles are worth judging.

use fearless_simd::prelude::*;

use super::inputs::Conditions;
use super::tile::{Place, SIDE};
use crate::frame::{Background, BitMask, Picture, Size};
use crate::model::lanes::{self, LANES, Vector};

/// A block of two cells by this many has changed when its mean difference passes twice its usual one, plus a least one.
const ROWS: usize = 4;
/// In grey levels at full contrast. Colour counts double.
const LEAST: f32 = 6.0;

/// What a tile shows, as flags: half a change, a whole one, and an object on the frame before.
const FAINT: u8 = 1;
const CLEAR: u8 = 2;
const HELD: u8 = 4;

/// The signs of change in each tile.
pub struct Change {
    tiles: Size,
    signs: Vec<u8>,
}

impl Change {
    pub fn new(size: Size) -> Self {
        let tiles = size.in_cells(SIDE);
        Self { tiles, signs: vec![0; tiles.area()] }
    }

    /// At an object a faint change will do, and within one none, since parts of it may look like the background.
    pub fn is_worth_judging(&self, Place { x, y }: Place) -> bool {
        let Size { width, height } = self.tiles;
        let held = |x: usize, y: usize| x < width && y < height && self.signs[y * width + x] & HELD != 0;
        let beside = || [held(x.wrapping_sub(1), y), held(x + 1, y), held(x, y.wrapping_sub(1)), held(x, y + 1)];
        match self.signs[y * width + x] {
            0 => false,
            FAINT => beside().contains(&true),
            HELD => matches!(beside(), [true, true, _, _] | [_, _, true, true]),
            _ => true,
        }
    }

    #[inline(always)]
    pub fn look<S: Simd>(&mut self, simd: S, frame: &Picture, scene: &Background, held: &BitMask, given: &Conditions) {
        let (size, behind, spread) = (frame.size(), scene.picture.view(), scene.spread_plane());
        let least = (LEAST * given.contrast * ROWS as f32) as i16;
        let (floor, tolerance) =
            ((given.noise * Background::SPREAD_PER_LEVEL) as i16, (given.tolerance * 4096.0) as i16);
        let ceiling = (given.most_usual * Background::SPREAD_PER_LEVEL) as i16;
        self.signs.fill(0);
        for top in (0..size.height).step_by(ROWS) {
            let (mut now, mut before, mut spreads) =
                ([frame.row(top); ROWS], [behind.row(top); ROWS], [spread.row(top); ROWS]);
            for down in 1..ROWS.min(size.height - top) {
                (now[down], before[down], spreads[down]) =
                    (frame.row(top + down), behind.row(top + down), spread.row(top + down));
            }
            let (signs, held) = (&mut self.signs[top / SIDE * self.tiles.width..][..self.tiles.width], held.row(top));
            for (block, signs) in signs.chunks_mut(LANES / SIDE).enumerate() {
                let [mut luma, mut u, mut v, mut usual] = [Vector::splat(simd, 0); 4];
                for y in 0..ROWS {
                    luma += lanes::load(simd, now[y][0], block) - lanes::load(simd, before[y][0], block);
                    usual += lanes::load(simd, spreads[y], block).min(ceiling).max(floor);
                }
                for y in [0, 2] {
                    u += lanes::load_chroma(simd, now[y][1], block) - lanes::load_chroma(simd, before[y][1], block);
                    v += lanes::load_chroma(simd, now[y][2], block) - lanes::load_chroma(simd, before[y][2], block);
                }
                let limit = lanes::multiply_high(((usual >> 1) + least) << 4, Vector::splat(simd, tolerance));
                let (limit, colour) = (limit.pairwise_widening_add(), u.abs().max(v.abs()) << 2);
                let change = luma.pairwise_widening_add().abs().max(colour.pairwise_widening_add());
                let (faint, clear) = (change.simd_gt(limit >> 1).to_bitmask(), change.simd_gt(limit).to_bitmask());
                for (tile, signs) in signs.iter_mut().enumerate() {
                    let [faint, clear] =
                        [faint, clear].map(|blocks| u8::from((blocks >> (tile * SIDE / 2)) as u8 != 0));
                    let held = u8::from((held[block / 2] >> (block % 2 * LANES + tile * SIDE)) as u16 != 0);
                    *signs |= (faint * FAINT) | (clear * CLEAR) | (held * HELD);
                }
            }
        }
    }
}
