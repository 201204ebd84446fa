//! Picture files for `demix` and `denoise`, as channels of grey levels.

use std::io::Cursor;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context, Result, bail};
use image::codecs::jpeg::JpegEncoder;
use image::codecs::pnm::{PnmEncoder, PnmSubtype, SampleEncoding::Binary};
use image::{ColorType, DynamicImage, ImageBuffer, ImageFormat, Luma, LumaA, Rgb, Rgba};
use ndarray::{Array2, Zip};

use super::UsageError;
use crate::frame::read_image;

/// A 16-bit value over this is a grey level.
const PER_LEVEL: f32 = 257.0;
const JPEG_QUALITY: u8 = 95;

/// A picture as a viewer shows it.
pub struct Still {
    /// Grey, or red, green and blue.
    pub channels: Vec<Array2<f32>>,
    pub alpha: Option<Array2<f32>>,
    /// The file has 16 bits a channel.
    pub deep: bool,
}

impl Still {
    pub fn read(path: &Path) -> Result<Self> {
        let image = read_image(path)?;
        let colour = image.color();
        let shape = (image.height() as usize, image.width() as usize);
        let pixels = image.into_rgba16();
        let channel = |index: usize| {
            Array2::from_shape_fn(shape, |(y, x)| f32::from(pixels[(x as u32, y as u32)][index]) / PER_LEVEL)
        };
        // A grey picture is often saved as colour, and its noise is then not independent between the channels.
        let grey = pixels.pixels().all(|&Rgba([red, green, blue, _])| red == green && green == blue);
        Ok(Self {
            channels: (0..if grey { 1 } else { 3 }).map(channel).collect(),
            alpha: colour.has_alpha().then(|| channel(3)),
            deep: colour.bytes_per_pixel() > colour.channel_count(),
        })
    }

    /// The mean of the channels.
    pub fn grey(&self) -> Array2<f32> {
        self.channels[1..].iter().fold(self.channels[0].clone(), |sum, channel| sum + channel)
            / self.channels.len() as f32
    }

    /// Swaps red, green and blue for brightness and two colour differences, or back. Noise keeps its deviation.
    pub fn swap_colour_basis(&mut self) {
        // An orthogonal, symmetric matrix, and so its own inverse.
        let third = 3_f32.sqrt().recip();
        let (near, far) = ((1.0 - third) / 2.0, -(1.0 + third) / 2.0);
        if let [a, b, c] = &mut self.channels[..] {
            Zip::from(a).and(b).and(c).for_each(|a, b, c| {
                (*a, *b, *c) =
                    (third * (*a + *b + *c), third * *a + near * *b + far * *c, third * *a + far * *b + near * *c);
            });
        }
    }

    /// Only PNG keeps transparency and 16 bits.
    pub fn write(&self, path: &Path, format: ImageFormat) -> Result<()> {
        let png = format == ImageFormat::Png;
        let planes: Vec<_> = self.channels.iter().chain(self.alpha.iter().filter(|_| png)).collect();
        let (height, width) = planes[0].dim();
        let mut values = vec![0; height * width * planes.len()];
        for (index, plane) in planes.iter().enumerate() {
            let slots = values[index..].iter_mut().step_by(planes.len());
            slots.zip(*plane).for_each(|(slot, level)| *slot = (level * PER_LEVEL + 0.5) as u16);
        }
        let (width, height) = (width as u32, height as u32);
        let (image, shallow) = match planes.len() {
            1 => (ImageBuffer::<Luma<u16>, _>::from_raw(width, height, values).map(DynamicImage::from), ColorType::L8),
            2 => {
                (ImageBuffer::<LumaA<u16>, _>::from_raw(width, height, values).map(DynamicImage::from), ColorType::La8)
            }
            3 => (ImageBuffer::<Rgb<u16>, _>::from_raw(width, height, values).map(DynamicImage::from), ColorType::Rgb8),
            _ => {
                (ImageBuffer::<Rgba<u16>, _>::from_raw(width, height, values).map(DynamicImage::from), ColorType::Rgba8)
            }
        };
        let image = image.expect("the length is the area times the channels");
        let image = match shallow {
            _ if self.deep && png => image,
            ColorType::L8 => image.into_luma8().into(),
            ColorType::La8 => image.into_luma_alpha8().into(),
            ColorType::Rgb8 => image.into_rgb8().into(),
            _ => image.into_rgba8().into(),
        };
        let mut bytes = Cursor::new(Vec::new());
        match format {
            ImageFormat::Jpeg => image.write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY)),
            ImageFormat::Pnm if planes.len() == 1 => {
                image.write_with_encoder(PnmEncoder::new(&mut bytes).with_subtype(PnmSubtype::Graymap(Binary)))
            }
            ImageFormat::Pnm => {
                image.write_with_encoder(PnmEncoder::new(&mut bytes).with_subtype(PnmSubtype::Pixmap(Binary)))
            }
            _ => image.write_to(&mut bytes, format),
        }?;
        std::fs::write(path, bytes.into_inner()).with_context(|| format!("cannot write {}", path.display()))
    }
}

/// The format that the name of an output asks for, unless writing there would destroy an input.
pub fn output_format(output: &Path, inputs: &[&Path]) -> Result<ImageFormat> {
    let identity = |path: &Path| path.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()));
    if identity(output).is_some_and(|output| inputs.iter().any(|input| identity(input) == Some(output))) {
        bail!("{} is an input and would be overwritten; name another output", output.display());
    }
    let format = ImageFormat::from_path(output).ok().filter(ImageFormat::writing_enabled);
    let expected = "expected a name that ends in .png, .jpg, .bmp, .pgm or .ppm";
    Ok(format.ok_or_else(|| UsageError(format!("the output is {}, {expected}", output.display())))?)
}
