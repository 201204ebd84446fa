//! A folder of numbered images, read in the order of their numbers.

use std::path::{Path, PathBuf};

use ffmpeg_next::codec::Id;
use image::ImageFormat;

use super::CaptureError;

pub(super) const UNDECODABLE: &str = "the image cannot be decoded";

/// The images of `folder`. Hidden files and files without a number are passed over.
pub(crate) fn list(folder: &Path) -> Result<Vec<PathBuf>, CaptureError> {
    let mut images = Vec::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let numbers = numbers_in(&stem);
        if is_image(&path) && !numbers.is_empty() && !stem.starts_with('.') {
            images.push((numbers, path));
        }
    }
    images.sort();
    if let Some(pair) = images.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        let (first, second) = (name_of(&pair[0].1), name_of(&pair[1].1));
        return Err(CaptureError::unusable(format!("{first} and {second} have the same number, expected one series")));
    }
    if images.is_empty() {
        return Err(CaptureError::unusable("the folder holds no numbered images, such as in000001.jpg"));
    }
    Ok(images.into_iter().map(|(_, path)| path).collect())
}

/// Whether the name is that of an image which a folder source reads.
pub fn is_image(path: &Path) -> bool {
    ImageFormat::from_path(path).ok().and_then(codec_for).is_some()
}

fn name_of(path: &Path) -> std::ffi::os_str::Display<'_> {
    path.file_name().unwrap_or_default().display()
}

fn numbers_in(name: &str) -> Vec<u128> {
    name.split(|letter: char| !letter.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

/// The codec goes by the content, since a PNG is often saved under the name of a JPEG.
pub(super) fn read(path: &Path) -> Result<(Id, Vec<u8>), CaptureError> {
    let bytes = std::fs::read(path).map_err(|error| fault(path, CaptureError::from(error)))?;
    match image::guess_format(&bytes).ok().and_then(codec_for) {
        Some(codec) => Ok((codec, bytes)),
        None if bytes.is_empty() => Err(fault(path, CaptureError::Empty)),
        None => Err(fault(path, UNDECODABLE)),
    }
}

pub(super) fn fault(path: &Path, reason: impl std::fmt::Display) -> CaptureError {
    CaptureError::unusable(format!("{}: {reason}", name_of(path)))
}

fn codec_for(format: ImageFormat) -> Option<Id> {
    Some(match format {
        ImageFormat::Jpeg => Id::MJPEG,
        ImageFormat::Png => Id::PNG,
        ImageFormat::Bmp => Id::BMP,
        ImageFormat::Tiff => Id::TIFF,
        ImageFormat::Pnm => Id::PPM,
        ImageFormat::WebP => Id::WEBP,
        _ => return None,
    })
}
