//! Between the packed pixels of numpy and the planes of the library. The planes are BT.601 with the full range, as in
//! JPEG, so that grey levels come through unchanged.
//!
//! The crate `yuv` could do this, but would add minutes of compiling to every `pip install`.

use bgsubd::frame::{Picture, PictureBuf, Range};
use fearless_simd::{Level, dispatch};

/// What blue, green and red add to luma, in 256ths.
const LUMA_WEIGHTS: [u16; 3] = [29, 150, 77];
/// Blue and red lie this many times U and V from luma.
const CHROMA_REACH: [f32; 2] = [1.772, 1.402];

/// The bytes of one pixel.
#[derive(Clone, Copy)]
pub enum Channels {
    Grey,
    Bgr,
    Rgb,
}

/// Fills `picture` from as many pixels, which have no gaps between their rows.
pub fn unpack(level: Level, pixels: &[u8], channels: Channels, picture: &mut PictureBuf) {
    let (width, [y, u, v]) = (picture.size().width, picture.planes_mut());
    let ([blue, green, red], [u_reach, v_reach]) = (LUMA_WEIGHTS, CHROMA_REACH);
    let (weights, chroma) = match channels {
        Channels::Bgr => ([blue, green, red], [(u, u_reach), (v, v_reach)]),
        Channels::Rgb => ([red, green, blue], [(v, v_reach), (u, u_reach)]),
        Channels::Grey => {
            y.copy_from_slice(pixels);
            u.fill(128);
            v.fill(128);
            return;
        }
    };
    dispatch!(level, _ => separate(pixels, width, weights, y, chroma));
}

/// `chroma` has the planes that go with the first and the last byte of a pixel, each with its reach.
#[inline(always)]
fn separate(pixels: &[u8], width: usize, weights: [u16; 3], luma: &mut [u8], mut chroma: [(&mut [u8], f32); 2]) {
    let half = width.div_ceil(2);
    let mut tints = [vec![0_i16; 2 * half], vec![0; 2 * half]];
    for (index, (pixels, luma)) in pixels.chunks(6 * width).zip(luma.chunks_mut(2 * width)).enumerate() {
        let [first, last] = &mut tints;
        // An odd last row or column counts twice.
        for start in [0, luma.len() - width] {
            add_row(pixels[3 * start..].as_chunks::<3>().0, weights, &mut luma[start..][..width], first, last);
        }
        for ((plane, reach), tints) in chroma.iter_mut().zip(&mut tints) {
            tints[2 * half - 1] = tints[width - 1];
            let gain = (16_384.0 / *reach) as i32;
            for (sample, &[left, right]) in plane[index * half..].iter_mut().zip(tints.as_chunks::<2>().0) {
                *sample = (128 + ((i32::from(left + right) * gain + 32_768) >> 16)).clamp(0, 255) as u8;
            }
            tints.fill(0);
        }
    }
}

/// Writes a row of luma, and adds up how far each pixel's first and last byte lie above it.
#[inline(always)]
fn add_row(pixels: &[[u8; 3]], weights: [u16; 3], luma: &mut [u8], first: &mut [i16], last: &mut [i16]) {
    for (((pixel, luma), first), last) in pixels.iter().zip(luma).zip(first).zip(last) {
        let bytes = [u16::from(pixel[0]), u16::from(pixel[1]), u16::from(pixel[2])];
        let grey = (weights[0] * bytes[0] + weights[1] * bytes[1] + weights[2] * bytes[2] + 128) >> 8;
        *luma = grey as u8;
        *first += bytes[0] as i16 - grey as i16;
        *last += bytes[2] as i16 - grey as i16;
    }
}

/// A background that the daemon saved may have the limited range.
pub fn to_bgr(picture: &Picture) -> Vec<u8> {
    let black = f32::from(picture.range().black());
    let (luma_gain, chroma_gain) = match picture.range() {
        Range::Full => (1.0, 1.0),
        Range::Limited => (255.0 / 219.0, 255.0 / 224.0),
    };
    let [blue_weight, green_weight, red_weight] = LUMA_WEIGHTS.map(f32::from);
    let mut pixels = Vec::with_capacity(3 * picture.size().area());
    for [y, u, v] in (0..picture.size().height).map(|row| picture.row(row)) {
        pixels.extend(y.iter().enumerate().flat_map(|(x, &y)| {
            let tint = |plane: &[u8], reach: f32| (f32::from(plane[x / 2]) - 128.0) * chroma_gain * reach;
            let (blue, red) = (tint(u, CHROMA_REACH[0]), tint(v, CHROMA_REACH[1]));
            let green = -(blue_weight * blue + red_weight * red) / green_weight;
            [blue, green, red].map(|tint| ((f32::from(y) - black) * luma_gain + tint + 0.5) as u8)
        }));
    }
    pixels
}

pub fn to_grey(picture: &Picture) -> Vec<u8> {
    picture.luma().rows().collect::<Vec<_>>().concat()
}
