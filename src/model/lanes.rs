//! The vector that every kernel works on: 32 pixels in 16-bit lanes, at any SIMD level.
//!
//! The width is fixed so that state has one layout, and a kernel branches alike on every CPU.

use fearless_simd::prelude::*;
use fearless_simd::{i16x32, mask16x32, u8x16, u8x32, u8x64, u16x32};

pub const LANES: usize = 32;

pub type Vector<S> = i16x32<S>;
pub type Mask<S> = mask16x32<S>;

/// One vector in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, align(64))]
pub struct Lanes(pub [i16; LANES]);

impl Lanes {
    #[inline(always)]
    pub fn get<S: Simd>(&self, simd: S) -> Vector<S> {
        Vector::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, value: Vector<S>) {
        value.store_array(&mut self.0);
    }
}

/// A learning rate from 0 to 1/4, in the form that [`scale`] takes.
pub fn rate(share: f32) -> i16 {
    (share * 131_072.0).round().clamp(0.0, i16::MAX.into()) as i16
}

/// `value` times a [`rate`], rounded to nearest so that repeated updates do not drift.
#[inline(always)]
pub fn scale<S: Simd>(value: Vector<S>, rate: Vector<S>) -> Vector<S> {
    (multiply_high(value, rate) + 1) >> 1
}

/// The upper half of each product. The compiler turns this into one instruction.
#[inline(always)]
pub fn multiply_high<S: Simd>(a: Vector<S>, b: Vector<S>) -> Vector<S> {
    let mut product = [0; LANES];
    for lane in 0..LANES {
        product[lane] = ((i32::from(a[lane]) * i32::from(b[lane])) >> 16) as i16;
    }
    Vector::load_array(a.simd, product)
}

/// Block `block` of a row of bytes, with zeros past its end.
#[inline(always)]
pub fn load<S: Simd>(simd: S, row: &[u8], block: usize) -> Vector<S> {
    widen(u8x32::load_array(simd, padded(row, block * LANES)))
}

/// The chroma under block `block`, each sample twice.
#[inline(always)]
pub fn load_chroma<S: Simd>(simd: S, row: &[u8], block: usize) -> Vector<S> {
    let samples = u8x16::load_array(simd, padded(row, block * LANES / 2));
    widen(samples.zip_low(samples).combine(samples.zip_high(samples)))
}

/// Y, U and V of one block.
#[inline(always)]
pub fn load_colour<S: Simd>(simd: S, [y, u, v]: [&[u8]; 3], block: usize) -> [Vector<S>; 3] {
    [load(simd, y, block), load_chroma(simd, u, block), load_chroma(simd, v, block)]
}

/// Writes block `block` of a row of bytes, clamped to 0 to 255 and cut at the row's end.
#[inline(always)]
pub fn store<S: Simd>(value: Vector<S>, row: &mut [u8], block: usize) {
    write(row, block * LANES, narrow(value).to_array());
}

/// Writes the even lanes as the chroma under block `block`.
#[inline(always)]
pub fn store_chroma<S: Simd>(value: Vector<S>, row: &mut [u8], block: usize) {
    let (low, high) = narrow(value).split();
    write(row, block * LANES / 2, low.unzip_low(high).to_array());
}

/// The lanes that block `block` in a row of a bit mask has set.
#[inline(always)]
pub fn of<S: Simd>(simd: S, row: &[u64], block: usize) -> Mask<S> {
    Mask::from_bitmask(simd, row[block / 2] >> (block % 2 * LANES))
}

/// Adds `mask` to block `block` in a row of a bit mask.
#[inline(always)]
pub fn mark<S: Simd>(row: &mut [u64], block: usize, mask: Mask<S>) {
    row[block / 2] |= mask.to_bitmask() << (block % 2 * LANES);
}

#[inline(always)]
fn widen<S: Simd>(bytes: u8x32<S>) -> Vector<S> {
    bytes.combine(bytes).widen().0.bitcast()
}

#[inline(always)]
fn narrow<S: Simd>(value: Vector<S>) -> u8x32<S> {
    let clamped: u16x32<S> = value.max(0).bitcast();
    let twice: u8x64<S> = clamped.saturating_narrow(clamped);
    twice.split().0
}

#[inline(always)]
pub fn padded<const N: usize>(row: &[u8], start: usize) -> [u8; N] {
    let rest = &row[start..];
    match rest.first_chunk() {
        Some(whole) => *whole,
        None => pad(rest),
    }
}

#[cold]
fn pad<const N: usize>(rest: &[u8]) -> [u8; N] {
    let mut whole = [0; N];
    whole[..rest.len()].copy_from_slice(rest);
    whole
}

#[inline(always)]
pub fn write<const N: usize>(row: &mut [u8], start: usize, bytes: [u8; N]) {
    let rest = &mut row[start..];
    match rest.first_chunk_mut() {
        Some(whole) => *whole = bytes,
        None => rest.copy_from_slice(&bytes[..rest.len()]),
    }
}
