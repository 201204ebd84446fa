//! The format of a saved background.
//!
//! The file holds, with numbers as little-endian `u32`: the magic, the version, the width, the height, the flags, the
//! Y, U and V planes, the spread, and a CRC-32 of all that.

use crate::frame::{Background, MAX_SIDE, Range, Size};

const MAGIC: &[u8; 4] = b"BGSB";
const VERSION: u32 = 1;
const FULL_RANGE: u32 = 1;
const LEARNING_FROZEN: u32 = 2;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SavedState {
    pub background: Background,
    pub learning_frozen: bool,
}

/// Why some bytes are not a saved state.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum StateError {
    #[error("it is damaged")]
    Damaged,
    #[error("its version is {0}, expected {VERSION}")]
    Version(u32),
}

impl SavedState {
    pub fn encode(&self) -> Vec<u8> {
        let picture = self.background.picture.view();
        let flags =
            FULL_RANGE * u32::from(picture.range() == Range::Full) + LEARNING_FROZEN * u32::from(self.learning_frozen);
        let numbers = [VERSION, picture.size().width as u32, picture.size().height as u32, flags].map(u32::to_le_bytes);
        let mut parts = vec![&MAGIC[..], numbers.as_flattened()];
        parts.extend(picture.planes().into_iter().flat_map(|plane| plane.rows()));
        parts.extend([&self.background.spread[..], &[0; 4]]);
        let mut bytes = parts.concat();
        let (content, checksum) = bytes.split_last_chunk_mut().expect("it ends with room for the checksum");
        *checksum = crc32fast::hash(content).to_le_bytes();
        bytes
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, StateError> {
        let (content, checksum) = bytes.split_last_chunk().ok_or(StateError::Damaged)?;
        let parts = content.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk::<16>);
        let (numbers, mut pixels) = parts.ok_or(StateError::Damaged)?;
        let [version, width, height, flags] =
            std::array::from_fn(|index| u32::from_le_bytes(numbers.as_chunks().0[index]));
        if version != VERSION {
            return Err(StateError::Version(version));
        }
        let size = Size::new(width as usize, height as usize);
        if crc32fast::hash(content).to_le_bytes() != *checksum
            || ![size.width, size.height].iter().all(|side| (1..=MAX_SIDE).contains(side))
            || flags & !(FULL_RANGE | LEARNING_FROZEN) != 0
            || pixels.len() != 2 * (size.area() + size.chroma().area())
        {
            return Err(StateError::Damaged);
        }
        let mut background = Background::new(size, if flags & FULL_RANGE == 0 { Range::Limited } else { Range::Full });
        for plane in background.picture.planes_mut().into_iter().chain([&mut background.spread[..]]) {
            let (own, rest) = pixels.split_at(plane.len());
            plane.copy_from_slice(own);
            pixels = rest;
        }
        Ok(Self { background, learning_frozen: flags & LEARNING_FROZEN != 0 })
    }
}
