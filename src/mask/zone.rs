//! Named and unnamed areas of the picture.

/// Corners as fractions of the picture's width and height.
pub type Polygon = Vec<[f32; 2]>;

/// An area that has motion events of its own.
#[derive(Clone, Debug, PartialEq)]
pub struct Zone {
    pub name: String,
    pub polygon: Polygon,
}
