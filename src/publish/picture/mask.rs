//! Masks with one byte for each pixel.

use crate::frame::{BitMask, Size};

/// The grey level of a shadow, when shadows are asked for.
pub const SHADOW: u8 = 127;

/// A grey picture of one size, to draw masks of any size into.
pub struct GreyMask {
    fitted: BitMask,
    pixels: Vec<u8>,
}

impl GreyMask {
    pub fn new(size: Size) -> Self {
        Self { fitted: BitMask::new(size), pixels: vec![0; size.area()] }
    }

    pub fn size(&self) -> Size {
        self.fitted.size()
    }

    /// Returns the pixels: 255 for foreground, [`SHADOW`] for shadow and 0 for background.
    pub fn draw(&mut self, foreground: &BitMask, shadow: Option<&BitMask>) -> &[u8] {
        self.pixels.fill(0);
        if let Some(shadow) = shadow {
            self.paint(shadow, SHADOW);
        }
        self.paint(foreground, 255);
        &self.pixels
    }

    fn paint(&mut self, mask: &BitMask, value: u8) {
        self.fitted.resample_from(mask);
        self.fitted.paint(&mut self.pixels, self.fitted.size().width, value);
    }
}

/// An 8-bit grey PNG. The settings are those that are fastest on masks.
pub fn grey_png(pixels: &[u8], size: Size) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, size.width as u32, size.height as u32);
    encoder.set_color(png::ColorType::Grayscale);
    encoder.set_compression(png::Compression::Fastest);
    encoder.set_filter(png::Filter::Up);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels)?;
    writer.finish()?;
    Ok(bytes)
}
