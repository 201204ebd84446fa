//! Masks with one byte for each pixel.

use crate::frame::{BitMask, Size};

/// The grey level of a shadow, when shadows are asked for.
pub const SHADOW: u8 = 127;

/// A grey picture of one size, to draw masks of any size into.
pub struct GreyMask {
    size: Size,
    pixels: Vec<u8>,
}

impl GreyMask {
    pub fn new(size: Size) -> Self {
        Self { size, pixels: vec![0; size.area()] }
    }

    pub fn size(&self) -> Size {
        self.size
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

    /// Each pixel takes the value of the mask under its centre.
    fn paint(&mut self, mask: &BitMask, value: u8) {
        let (from, to) = (mask.size(), self.size);
        if from == to {
            return mask.paint(&mut self.pixels, to.width, value);
        }
        let column = |x: usize| (2 * x * to.width + from.width - 1) / (2 * from.width);
        for (y, row) in self.pixels.chunks_exact_mut(to.width).enumerate().filter(|_| from.area() > 0) {
            for run in mask.runs((2 * y + 1) * from.height / (2 * to.height)) {
                row[column(run.start)..column(run.end)].fill(value);
            }
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_of_another_size_is_sampled_at_pixel_centres() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let [from, to] = [(); 2].map(|()| Size::new(random.usize(1..150), random.usize(1..20)));
            let [foreground, shadow] = [(); 2].map(|()| BitMask::from_fn(from, |_, _| random.bool()));
            for (index, &value) in GreyMask::new(to).draw(&foreground, Some(&shadow)).iter().enumerate() {
                let x = (2 * (index % to.width) + 1) * from.width / (2 * to.width);
                let y = (2 * (index / to.width) + 1) * from.height / (2 * to.height);
                assert_eq!(value, if foreground.get(x, y) { 255 } else { SHADOW * u8::from(shadow.get(x, y)) });
            }
        }
    }
}
