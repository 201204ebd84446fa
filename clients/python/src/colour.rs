//! Between the packed pixels of numpy and the planes of the library. The planes have the full range, as in JPEG, so
//! that grey levels come through unchanged.

use bgsubd::frame::{Picture, PictureBuf, Range};
use yuv::{
    BufferStoreMut, YuvConversionMode, YuvError, YuvPlanarImage, YuvPlanarImageMut, YuvRange, YuvStandardMatrix,
};

const MATRIX: YuvStandardMatrix = YuvStandardMatrix::Bt601;

/// The bytes of one pixel.
#[derive(Clone, Copy)]
pub enum Channels {
    Grey,
    Bgr,
    Rgb,
}

/// Fills `picture` from as many pixels, which have no gaps between their rows.
pub fn unpack(pixels: &[u8], channels: Channels, picture: &mut PictureBuf) -> Result<(), YuvError> {
    let (size, [y, u, v]) = (picture.size(), picture.planes_mut());
    let convert = match channels {
        Channels::Bgr => yuv::bgr_to_yuv420,
        Channels::Rgb => yuv::rgb_to_yuv420,
        Channels::Grey => {
            y.copy_from_slice(pixels);
            u.fill(128);
            v.fill(128);
            return Ok(());
        }
    };
    let [width, height, half] = [size.width, size.height, size.chroma().width].map(|side| side as u32);
    let [y_plane, u_plane, v_plane] = [y, u, v].map(BufferStoreMut::Borrowed);
    let mut planes =
        YuvPlanarImageMut { y_plane, y_stride: width, u_plane, u_stride: half, v_plane, v_stride: half, width, height };
    convert(&mut planes, pixels, 3 * width, YuvRange::Full, MATRIX, YuvConversionMode::Balanced)
}

pub fn to_bgr(mut picture: PictureBuf) -> Result<Vec<u8>, YuvError> {
    let (size, range) = (picture.size(), picture.view().range());
    let range = if range == Range::Full { YuvRange::Full } else { YuvRange::Limited };
    let [width, height, half] = [size.width, size.height, size.chroma().width].map(|side| side as u32);
    let [y_plane, u_plane, v_plane] = picture.planes_mut().map(|plane| &*plane);
    let planes =
        YuvPlanarImage { y_plane, y_stride: width, u_plane, u_stride: half, v_plane, v_stride: half, width, height };
    let mut pixels = vec![0; 3 * size.area()];
    yuv::yuv420_to_bgr(&planes, &mut pixels, 3 * width, range, MATRIX).map(|()| pixels)
}

pub fn to_grey(picture: &Picture) -> Vec<u8> {
    picture.luma().rows().collect::<Vec<_>>().concat()
}
