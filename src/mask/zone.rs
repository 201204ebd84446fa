//! Named and unnamed areas of the picture.

use std::ops::Range;

use crate::frame::{BitMask, PictureBuf, Size};

/// Corners as fractions of the picture's width and height.
pub type Polygon = Vec<[f32; 2]>;

/// An area that has motion events of its own.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Zone {
    pub name: String,
    pub polygon: Polygon,
}

/// The pixels whose centres lie in any of `polygons`.
pub fn polygon_mask<'a>(polygons: impl IntoIterator<Item = &'a Polygon>, size: Size) -> BitMask {
    let mut mask = BitMask::new(size);
    for polygon in polygons {
        for_each_span(polygon, size, |y, columns| mask.fill(y, columns, true));
    }
    mask
}

/// Paints `polygons` black, with every chroma sample that they touch.
pub fn blank_polygons(picture: &mut PictureBuf, polygons: &[Polygon]) {
    paint_polygons(picture, polygons, [picture.view().range().black(), 128, 128]);
}

/// As [`blank_polygons`], in a colour given as Y, U and V.
pub fn paint_polygons(picture: &mut PictureBuf, polygons: &[Polygon], colour: [u8; 3]) {
    let size = picture.size();
    let [luma, u, v] = picture.planes_mut();
    for polygon in polygons {
        for_each_span(polygon, size, |y, columns| {
            for (chroma, value) in [(&mut *u, colour[1]), (&mut *v, colour[2])] {
                chroma[y / 2 * size.chroma().width..][columns.start / 2..columns.end.div_ceil(2)].fill(value);
            }
            luma[y * size.width..][columns].fill(colour[0]);
        });
    }
}

/// By the non-zero winding rule, so that an outline which loops over itself leaves no hole.
fn for_each_span(polygon: &Polygon, size: Size, mut visit: impl FnMut(usize, Range<usize>)) {
    let mut crossings: Vec<(usize, i32)> = Vec::new();
    for y in 0..size.height {
        let level = (y as f32 + 0.5) / size.height as f32;
        let edges = polygon.iter().zip(polygon.iter().cycle().skip(1));
        crossings.clear();
        crossings.extend(edges.filter(|(from, to)| (from[1] <= level) != (to[1] <= level)).map(|(from, to)| {
            let x = from[0] + (to[0] - from[0]) * (level - from[1]) / (to[1] - from[1]);
            (((x * size.width as f32).round() as usize).min(size.width), if to[1] > from[1] { 1 } else { -1 })
        }));
        crossings.sort_unstable();
        let mut winding = 0;
        for pair in crossings.windows(2) {
            winding += pair[0].1;
            if winding != 0 && pair[0].0 < pair[1].0 {
                visit(y, pair[0].0..pair[1].0);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::Scene;

    const SIZE: Size = Size::new(101, 61);

    #[test]
    fn polygons_cover_the_pixels_inside_them() {
        let whole = vec![[-1.0, 0.0], [1.0, 0.0], [1.0, 3.0], [0.0, 1.0]];
        assert_eq!(polygon_mask([&whole], SIZE).count(), SIZE.area());
        let triangle = vec![[0.0, 0.0], [0.0, 1.0], [1.0, 1.0]];
        let square = Size::new(70, 35);
        assert_eq!(polygon_mask([&triangle], square), BitMask::from_fn(square, |x, y| x <= 2 * y));
        assert_eq!(polygon_mask([&vec![], &vec![[0.1, 0.1], [0.9, 0.9]]], SIZE).count(), 0);
    }

    #[test]
    fn an_outline_that_loops_leaves_no_hole() {
        let star = vec![[0.5, 0.0], [0.8, 1.0], [0.0, 0.35], [1.0, 0.35], [0.2, 1.0]];
        assert!(polygon_mask([&star], SIZE).get(50, 32));
    }

    #[test]
    fn blanking_leaves_no_luma_or_colour_inside_and_all_luma_outside() {
        let polygons = [vec![[0.13, 0.21], [1.0, 0.4], [1.0, 1.0], [0.31, 1.0]]];
        let original = PictureBuf::from(&Scene::new(SIZE, 1.0).film().shot(0).picture);
        let mut blanked = original.clone();
        blank_polygons(&mut blanked, &polygons);
        let inside = polygon_mask(&polygons, SIZE);
        for (x, y) in (0..SIZE.height).flat_map(|y| (0..SIZE.width).map(move |x| (x, y))) {
            let [luma, u, v] = blanked.view().row(y);
            match inside.get(x, y) {
                true => assert_eq!([luma[x], u[x / 2], v[x / 2]], [16, 128, 128]),
                false => assert_eq!(luma[x], original.view().luma().row(y)[x]),
            }
        }
    }
}
