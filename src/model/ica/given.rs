//! A reference picture from the user.

use std::path::Path;
use std::sync::Arc;

use image::RgbImage;
use image::imageops::{FilterType, resize};

use crate::frame::{ImageFileError, Picture, PictureBuf, Range, Size, read_image};
use crate::model::ModelError;

/// A picture may be scaled to the frames if the two shapes differ by less than this share.
const SHAPE_TOLERANCE: f32 = 0.02;

/// A picture of the empty scene, for `ica`.
#[derive(Clone, PartialEq)]
pub struct ReferencePicture(Arc<RgbImage>);

impl std::fmt::Debug for ReferencePicture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "ReferencePicture({})", self.size())
    }
}

impl ReferencePicture {
    /// Reads a PNG, JPEG, BMP or PNM file.
    pub fn read(path: &Path) -> Result<Self, ImageFileError> {
        Ok(Self(Arc::new(read_image(path)?.into_rgb8())))
    }

    fn size(&self) -> Size {
        Size::new(self.0.width() as usize, self.0.height() as usize)
    }

    /// In the size and range of `frame`, by BT.601.
    pub(super) fn like(&self, frame: &Picture) -> Result<PictureBuf, ModelError> {
        let (own, size) = (self.size(), frame.size());
        if ((own.width * size.height) as f32 / (own.height * size.width) as f32 - 1.0).abs() > SHAPE_TOLERANCE {
            return Err(ModelError(format!("the reference picture is {own}, expected the shape of the {size} frames")));
        }
        let scaled = |to: Size| resize(&*self.0, to.width as u32, to.height as u32, FilterType::Triangle);
        let luma_of = |[red, green, blue]: [f32; 3]| 0.299 * red + 0.587 * green + 0.114 * blue;
        let [luma_scale, chroma_scale] =
            if frame.range() == Range::Full { [1.0; 2] } else { [219.0 / 255.0, 224.0 / 255.0] };
        let mut picture = PictureBuf::new(size, frame.range());
        let [luma, u, v] = picture.planes_mut();
        for (luma, pixel) in luma.iter_mut().zip(scaled(size).pixels()) {
            *luma = frame.range().black() + (luma_scale * luma_of(pixel.0.map(f32::from))).round() as u8;
        }
        for ((u, v), pixel) in u.iter_mut().zip(v).zip(scaled(size.chroma()).pixels()) {
            let rgb = pixel.0.map(f32::from);
            [*u, *v] = [(rgb[2], 1.772), (rgb[0], 1.402)]
                .map(|(primary, span)| (128.5 + chroma_scale * (primary - luma_of(rgb)) / span) as u8);
        }
        Ok(picture)
    }
}
