//! Text files of a bounded size.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub const MAX_FILE_BYTES: u64 = 4 << 20;

pub(super) fn check_size(bytes: usize) -> io::Result<()> {
    match bytes as u64 > MAX_FILE_BYTES {
        true => Err(io::Error::other(format!("the file is over the limit of {} MiB", MAX_FILE_BYTES >> 20))),
        false => Ok(()),
    }
}

pub(super) fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    check_size(File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?)?;
    String::from_utf8(bytes).map_err(|error| {
        let line = line_at(error.as_bytes(), error.utf8_error().valid_up_to());
        io::Error::other(format!("line {line}: the text is not UTF-8; save the file in that encoding"))
    })
}

/// The number of the line that holds the byte at `offset`, from 1.
pub(super) fn line_at(text: &[u8], offset: usize) -> usize {
    text.iter().take(offset).filter(|&&byte| byte == b'\n').count() + 1
}
