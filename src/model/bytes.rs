//! The vector of the grey kernels: 64 pixels in 8-bit lanes, which is one word of a bit mask.

use fearless_simd::prelude::*;
use fearless_simd::{mask8x64, u8x32, u8x64};

use super::lanes::padded;
use crate::frame::Size;

pub const BYTES: usize = 64;

pub type Bytes<S> = u8x64<S>;

/// One vector in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, align(64))]
pub struct Block(pub [u8; BYTES]);

impl Block {
    #[inline(always)]
    pub fn get<S: Simd>(&self, simd: S) -> Bytes<S> {
        Bytes::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, value: Bytes<S>) {
        value.store_array(&mut self.0);
    }
}

/// A byte for each pixel, in rows of whole vectors.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ByteMap {
    per_row: usize,
    blocks: Vec<Block>,
}

impl ByteMap {
    pub fn new(size: Size) -> Self {
        let per_row = size.width.div_ceil(BYTES);
        Self { per_row, blocks: vec![Block([0; BYTES]); per_row * size.height] }
    }

    pub fn fill(&mut self, value: u8) {
        self.blocks.fill(Block([value; BYTES]));
    }

    #[inline(always)]
    pub fn row(&self, y: usize) -> &[Block] {
        &self.blocks[y * self.per_row..][..self.per_row]
    }

    pub fn rows_mut(&mut self) -> std::slice::ChunksExactMut<'_, Block> {
        self.blocks.chunks_exact_mut(self.per_row)
    }

    #[inline(always)]
    pub fn get(&self, x: usize, y: usize) -> u8 {
        self.blocks[y * self.per_row + x / BYTES].0[x % BYTES]
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.blocks)
    }
}

/// Block `block` of a row of bytes, with zeros past its end.
#[inline(always)]
pub fn load<S: Simd>(simd: S, row: &[u8], block: usize) -> Bytes<S> {
    Bytes::load_array(simd, padded(row, block * BYTES))
}

/// The U and then the V under block `block`.
#[inline(always)]
pub fn load_chroma<S: Simd>(simd: S, [_, u, v]: [&[u8]; 3], block: usize) -> Bytes<S> {
    u8x32::load_array(simd, padded(u, block * BYTES / 2)).combine(u8x32::load_array(simd, padded(v, block * BYTES / 2)))
}

/// Writes block `block` of a row of bytes, cut at the row's end.
#[inline(always)]
pub fn store<S: Simd>(value: Bytes<S>, row: &mut [u8], block: usize) {
    super::lanes::write(row, block * BYTES, value.to_array());
}

/// The lanes that a word of a bit mask has set.
#[inline(always)]
pub fn lanes_of<S: Simd>(simd: S, word: u64) -> mask8x64<S> {
    mask8x64::from_bitmask(simd, word)
}

#[inline(always)]
pub fn distance<S: Simd>(a: Bytes<S>, b: Bytes<S>) -> Bytes<S> {
    a.max(b) - a.min(b)
}
