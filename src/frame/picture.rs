//! Planar 8-bit YUV 4:2:0 pictures, borrowed and owned.

use ndarray::{ArrayView2, ShapeBuilder};

use super::{BitMask, MAX_SIDE, Size};

/// Why some planes do not make a picture.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum PictureError {
    #[error("the picture is {0}, expected 1 to {MAX_SIDE} pixels on a side")]
    Size(Size),
    #[error("{bytes} bytes with a stride of {stride} do not hold a {size} plane")]
    Short { size: Size, stride: usize, bytes: usize },
    #[error("a chroma plane is {found}, expected {expected}")]
    Chroma { found: Size, expected: Size },
    #[error("the array is not contiguous in row-major order")]
    Layout,
}

/// The span of luma values between black and white.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Range {
    /// 16 to 235, as in most video.
    #[default]
    Limited,
    /// 0 to 255, as in JPEG.
    Full,
}

impl Range {
    pub const fn black(self) -> u8 {
        match self {
            Self::Limited => 16,
            Self::Full => 0,
        }
    }
}

/// One borrowed channel of a picture.
#[derive(Clone, Copy, Debug)]
pub struct Plane<'a> {
    data: &'a [u8],
    size: Size,
    stride: usize,
}

impl<'a> Plane<'a> {
    /// Rows of `size.width` bytes that start `stride` bytes apart.
    pub fn new(data: &'a [u8], size: Size, stride: usize) -> Result<Self, PictureError> {
        if ![size.width, size.height].iter().all(|side| (1..=MAX_SIDE).contains(side)) {
            return Err(PictureError::Size(size));
        }
        if stride < size.width || data.len() < stride.saturating_mul(size.height - 1).saturating_add(size.width) {
            return Err(PictureError::Short { size, stride, bytes: data.len() });
        }
        Ok(Self { data, size, stride })
    }

    /// Borrows an array indexed by row, then column.
    pub fn from_array(array: ArrayView2<'a, u8>) -> Result<Self, PictureError> {
        let size = Size::new(array.ncols(), array.nrows());
        Self::new(array.to_slice().ok_or(PictureError::Layout)?, size, size.width)
    }

    pub fn size(&self) -> Size {
        self.size
    }

    #[inline]
    pub fn row(&self, y: usize) -> &'a [u8] {
        &self.data[y * self.stride..][..self.size.width]
    }

    pub fn rows(self) -> impl Iterator<Item = &'a [u8]> {
        (0..self.size.height).map(move |y| self.row(y))
    }

    /// The plane as an array indexed by row, then column.
    pub fn array(&self) -> ArrayView2<'a, u8> {
        let shape = (self.size.height, self.size.width).strides((self.stride, 1));
        ArrayView2::from_shape(shape, self.data).expect("`new` checked the length")
    }
}

/// A borrowed picture.
#[derive(Clone, Copy, Debug)]
pub struct Picture<'a> {
    planes: [Plane<'a>; 3],
    range: Range,
}

impl<'a> Picture<'a> {
    /// Y at full size, then U and V at half size, rounded up.
    pub fn new(planes: [Plane<'a>; 3], range: Range) -> Result<Self, PictureError> {
        let expected = planes[0].size.chroma();
        match planes[1..].iter().find(|plane| plane.size != expected) {
            Some(plane) => Err(PictureError::Chroma { found: plane.size, expected }),
            None => Ok(Self { planes, range }),
        }
    }

    pub fn size(&self) -> Size {
        self.planes[0].size
    }

    pub fn range(&self) -> Range {
        self.range
    }

    /// Y, U and V.
    pub fn planes(&self) -> [Plane<'a>; 3] {
        self.planes
    }

    pub fn luma(&self) -> Plane<'a> {
        self.planes[0]
    }

    /// The Y, U and V rows that make picture row `y`.
    #[inline]
    pub fn row(&self, y: usize) -> [&'a [u8]; 3] {
        [self.planes[0].row(y), self.planes[1].row(y / 2), self.planes[2].row(y / 2)]
    }
}

/// An owned picture whose rows have no padding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PictureBuf {
    size: Size,
    range: Range,
    planes: [Vec<u8>; 3],
}

impl PictureBuf {
    /// A black picture.
    pub fn new(size: Size, range: Range) -> Self {
        let chroma = vec![128; size.chroma().area()];
        Self { size, range, planes: [vec![range.black(); size.area()], chroma.clone(), chroma] }
    }

    pub fn size(&self) -> Size {
        self.size
    }

    pub fn view(&self) -> Picture<'_> {
        let planes = std::array::from_fn(|channel| {
            let size = if channel == 0 { self.size } else { self.size.chroma() };
            Plane { data: &self.planes[channel], size, stride: size.width }
        });
        Picture { planes, range: self.range }
    }

    /// Y, U and V.
    pub fn planes_mut(&mut self) -> [&mut [u8]; 3] {
        self.planes.each_mut().map(Vec::as_mut_slice)
    }

    pub fn bytes(&self) -> usize {
        self.planes.iter().map(Vec::len).sum()
    }

    /// Copies some rows of `picture`, which is of the same size, except where `kept`, `zoom` times smaller, is set.
    pub(crate) fn copy_outside(
        &mut self,
        picture: &Picture,
        kept: &BitMask,
        zoom: usize,
        rows: impl Iterator<Item = usize>,
    ) {
        for y in rows {
            for gap in kept.gaps(y / zoom) {
                self.copy_stretch(picture, y, gap.start * zoom..(gap.end * zoom).min(self.size.width));
            }
        }
    }

    /// Copies `picture`, which is of the same size, where `chosen` is set.
    pub(crate) fn copy_inside(&mut self, picture: &Picture, chosen: &BitMask) {
        (0..self.size.height).for_each(|y| chosen.runs(y).for_each(|run| self.copy_stretch(picture, y, run)));
    }

    fn copy_stretch(&mut self, picture: &Picture, y: usize, columns: std::ops::Range<usize>) {
        let ([luma, u, v], [from_luma, from_u, from_v]) = (&mut self.planes, picture.row(y));
        let half = columns.start / 2..columns.end.div_ceil(2);
        luma[y * from_luma.len()..][columns.clone()].copy_from_slice(&from_luma[columns]);
        u[y / 2 * from_u.len()..][half.clone()].copy_from_slice(&from_u[half.clone()]);
        v[y / 2 * from_v.len()..][half.clone()].copy_from_slice(&from_v[half]);
    }

    /// Becomes a copy of `picture`, reusing the memory.
    pub fn copy_from(&mut self, picture: &Picture) {
        (self.size, self.range) = (picture.size(), picture.range);
        for (bytes, plane) in self.planes.iter_mut().zip(picture.planes) {
            bytes.clear();
            plane.rows().for_each(|row| bytes.extend_from_slice(row));
        }
    }
}

impl From<&Picture<'_>> for PictureBuf {
    fn from(picture: &Picture) -> Self {
        let mut copy = Self::new(picture.size(), picture.range);
        copy.copy_from(picture);
        copy
    }
}
