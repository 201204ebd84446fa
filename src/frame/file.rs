//! Still pictures from files.

use std::path::{Path, PathBuf};

use image::{DynamicImage, ImageDecoder, ImageReader};

use super::{MAX_SIDE, PictureError, Size};

/// A picture file could not be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot read the picture {}: {reason}", path.display())]
pub struct ImageFileError {
    path: PathBuf,
    reason: Box<dyn std::error::Error + Send + Sync>,
}

/// Reads a PNG, JPEG, BMP or PNM file and turns it upright. One that is too large is refused before it is decoded.
pub fn read_image(path: &Path) -> Result<DynamicImage, ImageFileError> {
    decode(path).map_err(|reason| ImageFileError { path: path.into(), reason })
}

fn decode(path: &Path) -> Result<DynamicImage, Box<dyn std::error::Error + Send + Sync>> {
    let mut decoder = ImageReader::open(path)?.with_guessed_format()?.into_decoder()?;
    let (width, height) = decoder.dimensions();
    if ![width, height].iter().all(|&side| (1..=MAX_SIDE).contains(&(side as usize))) {
        return Err(PictureError::Size(Size::new(width as usize, height as usize)).into());
    }
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok(image)
}
