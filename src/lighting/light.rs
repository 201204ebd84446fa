//! The light of a frame relative to a reference: one tone curve, then smooth fields of gain and colour cast.

use fearless_simd::Level;

use super::tone::{Pair, Tone};
use crate::frame::{Picture, PictureBuf, Range, Size};
use crate::raster::{BORDER, Colour, Raster, cells, map, max, min, quantile, to_byte, vectorised};

/// Added to both sides of a ratio of lumas, so that black stays calm.
const PEDESTAL: f32 = 10.0;
/// The gain field is refined from coarse to fine: the blur of each round, and the relative error that it still
/// half trusts. Smooth changes get followed step by step, while the sharp edge of an object does not.
const ROUNDS: [(&[isize], f32); 5] =
    [(&[1, 2, 4], 0.4), (&[1, 2], 0.25), (&[1, 2], 0.15), (&[1, 1], 0.1), (&[1, 1], 0.05)];

/// A map from the reference's colours to the frame's.
#[derive(Clone, Debug)]
pub struct Light {
    tone: Option<Tone>,
    saturation: f32,
    /// Pixels on the side of a thumbnail's cell.
    cell: usize,
    /// The luma above black at which the camera clips.
    white: f32,
    /// For each thumbnail cell: the gain, and the U and V added for each level of luma.
    fields: Colour,
    scratch: [Raster; 5],
    /// The fields along one row of a larger picture.
    lines: [Vec<f32>; 3],
}

impl Light {
    /// No change, on thumbnails of `size`.
    pub fn new(size: Size, cell: usize, range: Range) -> Self {
        let fields = [1.0, 0.0, 0.0].map(|value| Raster::filled(size, value));
        let scratch = std::array::from_fn(|_| Raster::new(size));
        Self {
            tone: None,
            saturation: 1.0,
            cell,
            white: 255.0 - f32::from(range.black()),
            fields,
            scratch,
            lines: Default::default(),
        }
    }

    pub fn reset(&mut self) {
        (self.tone, self.saturation) = (None, 1.0);
        self.fields.iter_mut().zip([1.0, 0.0, 0.0]).for_each(|(field, value)| field.fill(value));
    }

    /// Fits the change that the whole picture shares.
    pub fn fit_tone(&mut self, pairs: &[Pair], with_colour: bool) {
        self.tone = Tone::fit(pairs, with_colour);
        let mut ratios: Vec<f32> = (pairs.iter())
            .filter_map(|Pair { reference: [_, u, v], frame }| {
                let strength = u * u + v * v;
                (strength > 16.0).then(|| (u * frame[1] + v * frame[2]) / strength)
            })
            .collect();
        self.saturation = quantile(&mut ratios, 0.5).map_or(1.0, |ratio| ratio.clamp(0.0, 4.0));
    }

    /// Fits what differs from place to place, on the cells where `free` is 1. Leaves the lit reference in `lit`.
    pub fn fit_fields(&mut self, level: Level, [reference, frame]: [&Colour; 2], free: &Raster, lit: &mut Colour) {
        self.apply_to_thumbnail(level, reference, lit);
        let ([gain, casts @ ..], [ratio, trust, weight, sum, spare]) = (&mut self.fields, &mut self.scratch);
        cells!(level, [ratio], [lit[0], frame[0]], |_, [before, after]| {
            [(max(after, 0.0) + PEDESTAL) / (max(before, 0.0) + PEDESTAL)]
        });
        ratio.extend_border();
        let free_ratios = ratio.values().zip(free.values()).step_by(5).filter(|(_, free)| *free > 0.0);
        gain.fill(quantile(&mut free_ratios.map(|(ratio, _)| ratio).collect::<Vec<_>>(), 0.5).unwrap_or(1.0));
        let [left, right, up, down] = ratio.neighbours(1);
        cells! {
            level, [trust], [*ratio, left, right, up, down, free, frame[0]],
            |_, [here, left, right, up, down, free, luma]| {
                // Light bends the ratio slowly; an object makes it rough.
                let bend = ((left + right - 2.0 * here).abs() + (up + down - 2.0 * here).abs()) / here;
                [free * (max(luma, 0.0) + PEDESTAL) / (max(luma, 0.0) + 40.0) * falloff(bend / 0.15)]
            }
        }
        for (spacings, tolerance) in ROUNDS {
            cells!(level, [weight, sum], [*ratio, *trust, *gain], |_, [ratio, trust, gain]| {
                let error = (ratio - gain) / min(ratio, gain);
                let weight = trust * falloff(error / tolerance) * falloff(error / tolerance);
                [weight, weight * (ratio - gain)]
            });
            // Where little is trusted, as under an object, the coarser rounds stand.
            let doubt = 0.004 / tolerance;
            weight.blur(level, spare, spacings);
            sum.blur(level, spare, spacings);
            cells!(level, [gain], [*sum, *weight], |[gain], [sum, weight]| [max(gain + sum / (weight + doubt), 0.05)]);
        }
        cells!(
            level,
            [trust],
            [*ratio, *gain],
            |[trust], [ratio, gain]| [trust * falloff((ratio / gain - 1.0) / 0.05)]
        );
        for (channel, cast) in (1..).zip(casts) {
            let inputs = [&lit[channel], &frame[channel], &frame[0]];
            cells! {
                level, [weight, cast], [inputs[0], inputs[1], inputs[2], *gain, *trust],
                |_, [before, after, luma, gain, trust]| {
                    let cast = (after - before * gain) / (max(luma, 0.0) + PEDESTAL);
                    let weight = trust * falloff(cast / 0.04);
                    [weight, weight * cast]
                }
            }
            weight.blur(level, spare, &[1, 2]);
            cast.blur(level, spare, &[1, 2]);
            cells!(level, [cast], [*weight], |[sum], [weight]| [sum / (weight + 0.02)]);
        }
        self.fields.iter_mut().for_each(Raster::extend_border);
        self.apply_to_thumbnail(level, reference, lit);
    }

    pub fn apply_to_thumbnail(&mut self, level: Level, reference: &Colour, lit: &mut Colour) {
        for y in 0..reference[0].size().height {
            let mut row = lit.each_mut().map(|raster| raster.row_mut(y));
            row.iter_mut().zip(reference).for_each(|(row, source)| row.copy_from_slice(source.row(y)));
            self.apply_row(level, y, 1, row, true);
        }
    }

    pub fn apply_to_picture(&mut self, level: Level, picture: &Picture, lit: &mut PictureBuf) {
        let (width, black) = (picture.size().width, f32::from(picture.range().black()));
        let (half, [luma, u, v]) = (width.div_ceil(2), lit.planes_mut());
        let mut rows = [(); 3].map(|()| vec![[0.0; 2]; half]);
        vectorised!(level, {
            for (y, luma) in luma.chunks_exact_mut(width).enumerate() {
                let [from_luma, from_chroma @ ..] = picture.row(y);
                let values = rows[0].as_flattened_mut().iter_mut();
                values.zip(from_luma).for_each(|(value, &byte)| *value = f32::from(byte) - black);
                for (row, bytes) in rows[1..].iter_mut().zip(from_chroma).filter(|_| y % 2 == 0) {
                    row.iter_mut().zip(bytes).for_each(|(pair, &byte)| *pair = [f32::from(byte) - 128.0; 2]);
                }
                // Two rows share their chroma, so only the last of them lights it.
                let with_colour = y % 2 == 1 || y + 1 == picture.size().height;
                self.apply_row(level, y, self.cell, rows.each_mut().map(|row| row.as_flattened_mut()), with_colour);
                luma.iter_mut().zip(rows[0].as_flattened()).for_each(|(byte, value)| *byte = to_byte(value + black));
                for (plane, row) in [&mut *u, &mut *v].into_iter().zip(&rows[1..]).filter(|_| with_colour) {
                    plane[y / 2 * half..].iter_mut().zip(row).for_each(|(byte, pair)| *byte = to_byte(pair[0] + 128.0));
                }
            }
        });
    }

    /// Lights row `y` of a picture that has `zoom` x `zoom` cells for each of the thumbnail.
    fn apply_row(&mut self, level: Level, y: usize, zoom: usize, [luma, u, v]: [&mut [f32]; 3], with_colour: bool) {
        if let Some(tone) = &self.tone {
            vectorised!(
                level,
                for ((luma, u), v) in luma.iter_mut().zip(&*u).zip(&*v) {
                    *luma = tone.apply([*luma, *u, *v]);
                }
            );
        }
        for (line, field) in self.lines.iter_mut().zip(&self.fields).take(if with_colour { 3 } else { 1 }) {
            stretch(level, field, y, zoom, line);
        }
        let (saturation, white, line) =
            (self.saturation, self.white, |index: usize| &self.lines[index][zoom - zoom / 2..]);
        if with_colour {
            map(
                level,
                [u, v],
                [luma, line(0), line(1), line(2)],
                #[inline(always)]
                move |[u, v], [luma, gain, cast_u, cast_v]| {
                    let lit = (max(luma, -PEDESTAL) + PEDESTAL) * gain;
                    [u * saturation * gain + cast_u * lit, v * saturation * gain + cast_v * lit]
                },
            );
        }
        map(
            level,
            [luma],
            [line(0)],
            #[inline(always)]
            move |[luma], [gain]| [min((max(luma, -PEDESTAL) + PEDESTAL) * gain - PEDESTAL, white)],
        );
    }
}

/// 1 at zero, a half at one, and falling towards zero.
#[inline(always)]
fn falloff(x: f32) -> f32 {
    1.0 / (1.0 + x * x)
}

/// Interpolates `field` along row `y` of a picture `zoom` times its size, from the centre of the cell before the first.
fn stretch(level: Level, field: &Raster, y: usize, zoom: usize, line: &mut Vec<f32>) {
    let (width, step) = (field.size().width, 1.0 / zoom as f32);
    let (row, down) = ((y + zoom / 2) / zoom, ((y + zoom / 2) % zoom) as f32 * step);
    let [above, below] = [if zoom == 1 { 0 } else { -1 }, 0].map(|dy| field.bordered_row(row as isize + dy));
    let [above, below] = [above, below].map(|row| &row[BORDER - 1..][..width + 3]);
    line.resize((width + 2) * zoom, 0.0);
    vectorised!(level, {
        let at = |x: usize| above[x] + (below[x] - above[x]) * down;
        let ramp = |x: usize, out: &mut [f32]| {
            let (left, rise) = (at(x), (at(x + 1) - at(x)) * step);
            (0..).zip(out).for_each(|(offset, out): (i32, _)| *out = left + rise * offset as f32);
        };
        // A constant length lets the compiler vectorise the usual cases.
        match zoom {
            1 => line.iter_mut().enumerate().for_each(|(x, out)| *out = at(x)),
            8 => line.as_chunks_mut::<8>().0.iter_mut().enumerate().for_each(|(x, out)| ramp(x, out)),
            32 => line.as_chunks_mut::<32>().0.iter_mut().enumerate().for_each(|(x, out)| ramp(x, out)),
            _ => line.chunks_exact_mut(zoom).enumerate().for_each(|(x, out)| ramp(x, out)),
        }
    });
}
