//! The cheap test of which tiles are worth judging.

use fearless_simd::prelude::*;

use super::inputs::Conditions;
use super::tile::SIDE;
use crate::frame::{Background, BitMask, Picture};
use crate::model::lanes::{self, LANES, Vector};

/// A block of two cells by this many has changed when its mean difference passes twice its usual one, plus a least one.
const ROWS: usize = 4;
/// In grey levels at full contrast. Colour counts double.
const LEAST: f32 = 6.0;

/// Flags each tile in which a block has changed, or which has `held` cells.
#[inline(always)]
pub fn find<S: Simd>(
    simd: S,
    frame: &Picture,
    scene: &Background,
    held: &BitMask,
    conditions: &Conditions,
    changed: &mut [bool],
) {
    let (size, behind, spread) = (frame.size(), scene.picture.view(), scene.spread_plane());
    let least = (LEAST * conditions.contrast * ROWS as f32) as i16;
    let (floor, tolerance) =
        ((conditions.noise * Background::SPREAD_PER_LEVEL) as i16, (conditions.tolerance * 4096.0) as i16);
    changed.fill(false);
    for top in (0..size.height).step_by(ROWS) {
        let changed = &mut changed[top / SIDE * size.width.div_ceil(SIDE)..][..size.width.div_ceil(SIDE)];
        let rows: [_; ROWS] = std::array::from_fn(|y| (top + y).min(size.height - 1));
        let (now, before, spreads) =
            (rows.map(|y| frame.row(y)), rows.map(|y| behind.row(y)), rows.map(|y| spread.row(y)));
        for (block, changed) in changed.chunks_mut(LANES / SIDE).enumerate() {
            let [mut luma, mut u, mut v, mut usual] = [Vector::splat(simd, 0); 4];
            for y in 0..ROWS {
                luma += lanes::load(simd, now[y][0], block) - lanes::load(simd, before[y][0], block);
                usual += lanes::load(simd, spreads[y], block).max(floor);
                if y % 2 == 0 {
                    u += lanes::load_chroma(simd, now[y][1], block) - lanes::load_chroma(simd, before[y][1], block);
                    v += lanes::load_chroma(simd, now[y][2], block) - lanes::load_chroma(simd, before[y][2], block);
                }
            }
            let limit = lanes::multiply_high(((usual >> 1) + least) << 4, Vector::splat(simd, tolerance));
            let colour = u.abs().max(v.abs()) << 2;
            let excess =
                luma.pairwise_widening_add().abs().max(colour.pairwise_widening_add()) - limit.pairwise_widening_add();
            let (blocks, held) = (excess.simd_gt(0).to_bitmask(), held.row(top)[block / 2] >> (block % 2 * LANES));
            for (tile, changed) in changed.iter_mut().enumerate() {
                *changed |= (blocks >> (tile * SIDE / 2)) as u8 != 0 || (held >> (tile * SIDE)) as u16 != 0;
            }
        }
    }
}
