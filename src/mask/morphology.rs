//! Neighbourhood operations on bit masks, 64 pixels at a time. The border repeats outwards.

use fearless_simd::Level;

use crate::frame::{BitMask, Size};
use crate::raster::vectorised;

/// Sets each pixel of `target` when most of its 3x3 neighbourhood in `source` is set.
pub fn majority(source: &BitMask, target: &mut BitMask) {
    // The count of each column of three, as a low and a high bit; then three such counts are added.
    filter(source, target, |[a, b, c]| {
        let [(a1, a2), (b1, b2), (c1, c2)] = [0, 1, 2].map(|column| add(a[column], b[column], c[column]));
        let (ones, carry) = add(a1, b1, c1);
        let (twos, fours) = add(a2, b2, c2);
        fours & (ones | twos | carry) | ones & twos & carry
    });
}

/// Grows `mask` by `radius` pixels each way.
pub fn dilate(level: Level, mask: &mut BitMask, scratch: &mut BitMask, radius: usize) {
    gather(level, mask, scratch, radius, |a, b| a | b);
}

/// Shrinks `mask` by `radius` pixels each way.
pub fn erode(level: Level, mask: &mut BitMask, scratch: &mut BitMask, radius: usize) {
    gather(level, mask, scratch, radius, |a, b| a & b);
}

/// Joins the pixels of each square, down and then across.
#[inline(always)]
fn gather(level: Level, mask: &mut BitMask, scratch: &mut BitMask, radius: usize, join: impl Fn(u64, u64) -> u64) {
    let (Size { width, height }, words) = (mask.size(), mask.words_per_row());
    let (used, last_bit) = (!0 >> (64 * words - width), (width - 1) % 64);
    let (mut reached, mut joined) = (0, vec![0_u64; words + 2]);
    while reached < radius {
        // Each round joins three of the squares so far, side by side.
        let step = (radius - reached).min(2 * reached + 1).min(63);
        reached += step;
        let across = |before: u64, here: u64, after: u64| {
            join(join(here << step | before >> (64 - step), here), here >> step | after << (64 - step))
        };
        vectorised!(level, {
            for y in 0..height {
                let (above, below) = (mask.row(y.saturating_sub(step)), mask.row((y + step).min(height - 1)));
                let mut any = 0;
                for (((joined, &above), &here), &below) in
                    joined[1..=words].iter_mut().zip(above).zip(mask.row(y)).zip(below)
                {
                    *joined = join(join(above, here), below);
                    any |= *joined;
                }
                if any == 0 {
                    scratch.row_mut(y).fill(0);
                    continue;
                }
                joined[0] = (joined[1] & 1).wrapping_neg();
                joined[words + 1] = (joined[words] >> last_bit & 1).wrapping_neg();
                joined[words] = joined[words] & used | joined[words + 1] & !used;
                for (out, three) in scratch.row_mut(y).iter_mut().zip(joined.windows(3)) {
                    *out = across(three[0], three[1], three[2]);
                }
            }
        });
        std::mem::swap(mask, scratch);
        mask.clear_padding();
    }
}

#[inline(always)]
fn add(a: u64, b: u64, c: u64) -> (u64, u64) {
    (a ^ b ^ c, a & b | c & (a ^ b))
}

/// Applies `rule` to the nine shifted copies of each word. An empty neighbourhood must give an empty word.
#[inline(always)]
fn filter(source: &BitMask, target: &mut BitMask, rule: impl Fn([[u64; 3]; 3]) -> u64) {
    let (size, words) = (source.size(), source.words_per_row());
    let last_bit = 1 << ((size.width + 63) % 64);
    for y in 0..size.height {
        let rows = [source.row(y.saturating_sub(1)), source.row(y), source.row((y + 1).min(size.height - 1))];
        let out = target.row_mut(y);
        let any = |index: usize| rows[0][index] | rows[1][index] | rows[2][index];
        let (mut before, mut here) = (0, any(0));
        for (index, word) in out.iter_mut().enumerate() {
            let is_last = index + 1 == words;
            let after = if is_last { 0 } else { any(index + 1) };
            *word = if here | before >> 63 | after << 63 == 0 {
                0
            } else {
                let shifted = |row: &[u64]| {
                    let centre = row[index];
                    let from_left = if index == 0 { centre & 1 } else { row[index - 1] >> 63 };
                    let from_right = if is_last { centre & last_bit } else { row[index + 1] << 63 };
                    [centre << 1 | from_left, centre, centre >> 1 | from_right]
                };
                rule([shifted(rows[0]), shifted(rows[1]), shifted(rows[2])])
            };
            (before, here) = (here, after);
        }
    }
    target.clear_padding();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_operation_agrees_with_its_definition() {
        let mut random = fastrand::Rng::with_seed(3);
        for (width, height, radius, share) in [
            (1, 1, 1, 0.5),
            (64, 9, 1, 0.5),
            (65, 20, 3, 0.01),
            (130, 7, 4, 0.99),
            (200, 40, 12, 0.002),
            (70, 30, 7, 0.998),
        ] {
            let size = Size::new(width, height);
            let source = BitMask::from_fn(size, |_, _| random.f32() < share);
            let by_count = |radius: usize, rule: fn(usize, usize) -> bool| {
                let around = move |at: usize, side: usize| {
                    (at..=at + 2 * radius).map(move |to| to.saturating_sub(radius).min(side - 1))
                };
                BitMask::from_fn(size, |x, y| {
                    let set = around(y, height).map(|y| around(x, width).filter(|&x| source.get(x, y)).count()).sum();
                    rule(set, (2 * radius + 1).pow(2))
                })
            };
            let mut scratch = source.clone();
            for (name, level) in crate::workers::simd_levels() {
                let [mut grown, mut shrunk] = [(); 2].map(|()| source.clone());
                dilate(level, &mut grown, &mut scratch, radius);
                erode(level, &mut shrunk, &mut scratch, radius);
                assert_eq!(grown, by_count(radius, |set, _| set > 0), "{size}, {name}");
                assert_eq!(shrunk, by_count(radius, |set, all| set == all), "{size}, {name}");
            }
            majority(&source, &mut scratch);
            assert_eq!(scratch, by_count(1, |set, all| 2 * set > all), "{size}");
        }
    }
}
