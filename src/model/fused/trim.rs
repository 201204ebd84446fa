//! Takes the halo off objects. Blur and half-size colour make an object's evidence wider than the object.

use fearless_simd::Level;

use super::evidence::Evidence;
use super::views::{Scratch, Views};
use crate::frame::BitMask;
use crate::raster::{cells, max, min};

/// A cell is halo if its difference is under this share of the largest within two cells.
const HALO_SHARE: f32 = 0.3;
/// A difference in colour counts this many times one in luma.
const COLOUR_WEIGHT: f32 = 2.0;
/// A hard shadow leaves this share of the light or more, and changes the colour by at most this much.
const SHADOW_DARKEST: f32 = 0.3;
const SHADOW_TINT: f32 = 4.0;
/// Noise adds this many times its level in the colour cue.
const NOISE_TINT: f32 = 4.0;

/// Marks the cells that are no halo in `solid`, and those that have a shadow's colour in `dimmed`.
pub fn classify(
    level: Level,
    views: &Views,
    evidence: &Evidence,
    scratch: &mut Scratch,
    [solid, dimmed]: [&mut BitMask; 2],
) {
    let ([difference, widest, out], [half, ..]) = (&mut scratch.full, &mut scratch.half);
    let (tint, most_tint) = (&evidence.tint, SHADOW_TINT + NOISE_TINT * evidence.colour.floor);
    cells!(level, [half], [tint[0], tint[1]], |_, [u, v]| [(u * u + v * v).sqrt()]);
    difference.double(level, half);
    cells!(level, [difference, out], [views.frame[0], views.background[0]], |[tint, _], [now, before]| {
        let dimmed = min(now - SHADOW_DARKEST * before, 1.05 * before + 4.0 - now);
        [(now - before).abs() + COLOUR_WEIGHT * tint, min(dimmed, most_tint - tint)]
    });
    out.threshold(level, 0.0, dimmed);

    let largest = |[a, b, c, d, e]: [f32; 5]| max(max(max(a, b), max(c, d)), e);
    difference.extend_border();
    let [a, b, c, d, e] = [-2, -1, 0, 1, 2].map(|dx| difference.shifted(dx, 0));
    cells!(level, [widest], [a, b, c, d, e], |_, row| [largest(row)]);
    widest.extend_border();
    let [a, b, c, d, e] = [-2, -1, 0, 1, 2].map(|dy| widest.shifted(0, dy));
    cells!(level, [out], [*difference, a, b, c, d, e], |_, [own, a, b, c, d, e]| {
        [own - HALO_SHARE * largest([a, b, c, d, e])]
    });
    out.threshold(level, 0.0, solid);
}
