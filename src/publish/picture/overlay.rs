//! What was found, drawn over the picture.

use std::ops::Range;

use crate::frame::{BitMask, PictureBuf};
use crate::mask::Blob;

/// Y, U and V of a magenta, which few scenes have, and of a yellow.
const TINT: [u8; 3] = [120, 170, 225];
const BOX: [u8; 3] = [210, 30, 146];

/// Tints the foreground and frames the blobs. A mask of another size than the picture is not drawn.
pub fn draw_overlay(picture: &mut PictureBuf, foreground: &BitMask, blobs: &[Blob]) {
    let size = picture.size();
    if foreground.size() != size {
        return;
    }
    for y in 0..size.height {
        for run in foreground.runs(y) {
            paint(picture, y, run, |channel, old| old.midpoint(TINT[channel]));
        }
    }
    // Whole chroma samples, so that the lines keep their colour.
    let line = 2 * (1 + size.height / 1000);
    for blob in blobs {
        let around = |start: u32, length: u32, limit: usize| {
            (start as usize & !1).saturating_sub(line)
                ..(((start + length) as usize).next_multiple_of(2) + line).min(limit)
        };
        let (columns, rows) = (around(blob.x, blob.width, size.width), around(blob.y, blob.height, size.height));
        for y in rows.clone() {
            let is_edge = y < rows.start + line || y + line >= rows.end;
            let width = if is_edge { columns.len() } else { line.min(columns.len()) };
            for span in [columns.start..columns.start + width, columns.end - width..columns.end] {
                paint(picture, y, span, |channel, _| BOX[channel]);
            }
        }
    }
}

/// Changes a stretch of one row. Chroma follows the even rows.
fn paint(picture: &mut PictureBuf, y: usize, columns: Range<usize>, change: impl Fn(usize, u8) -> u8) {
    let size = picture.size();
    for (channel, plane) in picture.planes_mut().into_iter().enumerate().take(if y.is_multiple_of(2) { 3 } else { 1 }) {
        let samples = match channel {
            0 => &mut plane[y * size.width..][columns.clone()],
            _ => &mut plane[y / 2 * size.chroma().width..][columns.start / 2..columns.end.div_ceil(2)],
        };
        samples.iter_mut().for_each(|sample| *sample = change(channel, *sample));
    }
}
