//! Neighbourhood operations on bit masks, 64 pixels at a time. The border repeats outwards.

use crate::frame::BitMask;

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
pub fn dilate(mask: &mut BitMask, scratch: &mut BitMask, radius: usize) {
    for _ in 0..radius {
        filter(mask, scratch, |rows| rows.as_flattened().iter().fold(0, |all, word| all | word));
        std::mem::swap(mask, scratch);
    }
}

/// Shrinks `mask` by `radius` pixels each way.
pub fn erode(mask: &mut BitMask, scratch: &mut BitMask, radius: usize) {
    for _ in 0..radius {
        filter(mask, scratch, |rows| rows.as_flattened().iter().fold(!0, |all, word| all & word));
        std::mem::swap(mask, scratch);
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
