//! What the mount, the sensor and the encoder do to a picture.

use super::canvas::{Brush, Canvas, Shape, Tint};
use super::moment::Moment;
use super::texture::{cell, mix, smooth};
use crate::frame::{MAX_SIDE, Size};

/// Gaussian noise, drawn once; each row takes a stretch from a new place.
pub struct Sensor {
    /// In 256ths of the deviation.
    samples: Vec<i32>,
}

impl Sensor {
    const PLACES: usize = 1 << 16;

    pub fn new(seed: u32) -> Self {
        let mut random = fastrand::Rng::with_seed(seed.into());
        let mut gaussian = || (-2.0 * (1.0 - random.f32()).ln()).sqrt() * (std::f32::consts::TAU * random.f32()).cos();
        Self { samples: (0..Self::PLACES + MAX_SIDE).map(|_| (gaussian() * 256.0) as i32).collect() }
    }

    pub fn add_noise(&self, canvas: &mut Canvas, deviation: f32, seed: u32) {
        let mut random = fastrand::Rng::with_seed(seed.into());
        for ((plane, size), share) in canvas.planes().into_iter().zip([1.0, 0.4, 0.4]) {
            let scale = (deviation * share * 256.0) as i32;
            for row in plane.chunks_exact_mut(size.width) {
                for (value, sample) in row.iter_mut().zip(&self.samples[random.u32(..) as usize % Self::PLACES..]) {
                    *value = (i32::from(*value) + ((sample * scale + (1 << 15)) >> 16)).clamp(0, 255) as u8;
                }
            }
        }
    }
}

pub fn infrared(canvas: &mut Canvas) {
    let [(luma, size), (u, chroma), (v, _)] = canvas.planes();
    for (y, row) in luma.chunks_exact_mut(size.width).enumerate() {
        for (x, luma) in row.iter_mut().enumerate() {
            // Leaves turn bright and the sky dark, so no tone curve undoes it exactly.
            let blue = i32::from(u[y / 2 * chroma.width + x / 2]) - 128;
            *luma = (40 + i32::from(*luma) * 5 / 8 - blue).clamp(16, 235) as u8;
        }
    }
    u.fill(128);
    v.fill(128);
    let beam = |centre: f32| move |at: f32| 1.0 - 2.0 * (at - centre) * (at - centre);
    canvas.relight(0.45, 0.55, beam(0.5), beam(0.65));
}

pub fn shake(canvas: &mut Canvas, reach: f32, Moment { seconds, seed, .. }: Moment) {
    let offset = [0.0, 30.0].map(|axis| reach * smooth(seed, seconds * 7.0, axis));
    let size = canvas.picture.size();
    for (plane, size) in canvas.planes() {
        shift(plane, size, offset.map(|offset| offset * size.height as f32));
    }
    shift(&mut canvas.truth, size, offset.map(|offset| (offset * size.height as f32).round()));
}

/// Moves a plane by fractions of a pixel. The border repeats outwards.
fn shift(plane: &mut [u8], size: Size, [dx, dy]: [f32; 2]) {
    let source = plane.to_vec();
    let taps = |at: usize, offset: f32, limit: usize| {
        [0, 1].map(|next| at.saturating_add_signed(offset.floor() as isize + next).min(limit - 1))
    };
    let [across, down] = [dx, dy].map(|offset| ((offset - offset.floor()) * 256.0) as u32);
    let columns: Vec<_> = (0..size.width).map(|x| taps(x, dx, size.width)).collect();
    for (y, row) in plane.chunks_exact_mut(size.width).enumerate() {
        let [above, below] = taps(y, dy, size.height).map(|y| &source[y * size.width..]);
        for (value, &[left, right]) in row.iter_mut().zip(&columns) {
            let between = |row: &[u8]| u32::from(row[left]) * (256 - across) + u32::from(row[right]) * across;
            *value = ((between(above) * (256 - down) + between(below) * down + (1 << 15)) >> 16) as u8;
        }
    }
}

/// Flattens each block and shifts its level, most just after a keyframe.
pub fn starve(canvas: &mut Canvas, period: f32, Moment { seconds, seed, .. }: Moment) {
    const BLOCK: usize = 8;
    let groups = (seconds + 1e-3) / period;
    let (seed, loss) = (mix(seed, groups as u32), 1.0 - 0.8 * groups.fract());
    for ((plane, size), error) in canvas.planes().into_iter().zip([5.0, 2.0, 2.0]) {
        for (y, rows) in plane.chunks_mut(size.width * BLOCK).enumerate() {
            for left in (0..size.width).step_by(BLOCK) {
                let columns = left..(left + BLOCK).min(size.width);
                let block = rows.chunks(size.width).flat_map(|row| &row[columns.clone()]);
                let (sum, count) = block.fold((0.0, 0.0), |(sum, count), &value| (sum + f32::from(value), count + 1.0));
                let (mean, shift) = (sum / count, error * cell(seed, left as i32, y as i32));
                for value in rows.chunks_mut(size.width).flat_map(|row| &mut row[columns.clone()]) {
                    let old = f32::from(*value);
                    *value = (old + loss * (((mean - old) * 0.5).clamp(-12.0, 12.0) + shift) + 0.5) as u8;
                }
            }
        }
    }
}

pub fn clock(canvas: &mut Canvas, milliseconds: bool, Moment { seconds, .. }: Moment) {
    /// Which of the seven bars each digit lights, and each bar's ends.
    const DIGITS: [u8; 10] = [0x3F, 0x06, 0x5B, 0x4F, 0x66, 0x6D, 0x7D, 0x07, 0x7F, 0x6F];
    const BARS: [[u8; 4]; 7] =
        [[0, 0, 1, 0], [1, 0, 1, 1], [1, 1, 1, 2], [0, 2, 1, 2], [0, 1, 0, 2], [0, 0, 0, 1], [0, 1, 1, 1]];
    const BAR: f32 = 0.02;
    // It starts just short of an hour, so that nearly every digit changes early on.
    let time = (seconds * 1000.0) as u32 + (10 * 3600 - 12) * 1000;
    let text = format!("{:02}:{:02}:{:02}:{:03}", time / 3_600_000, time / 60_000 % 60, time / 1000 % 60, time % 1000);
    for (radius, colour) in [(0.006, 0x101010), (0.0035, 0xFFFFFF)] {
        for (place, character) in text.chars().take(if milliseconds { 12 } else { 8 }).enumerate() {
            let point = |x: f32, y: f32| [0.03 + (place as f32 * 1.75 + x) * BAR, 0.03 + y * BAR];
            let mut draw = |shape| canvas.fill(shape, Brush::SCENERY, Tint::hex(colour));
            let Some(digit) = character.to_digit(10) else {
                [0.5, 1.5].into_iter().for_each(|y| draw(Shape::disc(point(0.5, y), radius)));
                continue;
            };
            for (_, bar) in BARS.iter().enumerate().filter(|(bit, _)| DIGITS[digit as usize] >> bit & 1 == 1) {
                let [x0, y0, x1, y1] = bar.map(f32::from);
                draw(Shape::Stroke(point(x0, y0), point(x1, y1), radius));
            }
        }
    }
}
