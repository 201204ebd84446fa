//! A folder of numbered images, read in the order of their numbers.

use std::path::{Path, PathBuf};

use ffmpeg_next::codec::Id;

use super::CaptureError;

/// The images of `folder` with their codecs. Hidden files and files without a number are passed over.
pub(super) fn list(folder: &Path) -> Result<Vec<(PathBuf, Id)>, CaptureError> {
    let mut images = Vec::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let numbers = numbers_in(&stem);
        if let Some(codec) = codec_of(&path).filter(|_| !numbers.is_empty() && !stem.starts_with('.')) {
            images.push((numbers, path, codec));
        }
    }
    images.sort_by(|a, b| (&a.0, &a.1).cmp(&(&b.0, &b.1)));
    if let Some(pair) = images.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        let (first, second) = (name_of(&pair[0].1), name_of(&pair[1].1));
        return Err(CaptureError::unusable(format!("{first} and {second} have the same number, expected one series")));
    }
    if images.is_empty() {
        return Err(CaptureError::unusable("the folder holds no numbered images, such as in000001.jpg"));
    }
    Ok(images.into_iter().map(|(_, path, codec)| (path, codec)).collect())
}

/// Whether the name is that of an image which a folder source reads.
pub fn is_image(path: &Path) -> bool {
    codec_of(path).is_some()
}

pub(super) fn name_of(path: &Path) -> std::ffi::os_str::Display<'_> {
    path.file_name().unwrap_or_default().display()
}

fn numbers_in(name: &str) -> Vec<u128> {
    name.split(|letter: char| !letter.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

fn codec_of(path: &Path) -> Option<Id> {
    Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "jpg" | "jpeg" => Id::MJPEG,
        "png" => Id::PNG,
        "bmp" => Id::BMP,
        "tif" | "tiff" => Id::TIFF,
        "pbm" | "pgm" | "ppm" | "pnm" => Id::PPM,
        "webp" => Id::WEBP,
        _ => return None,
    })
}
