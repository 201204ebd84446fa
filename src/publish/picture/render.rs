//! The pictures that leave the daemon: shrunk, marked, blanked and encoded.

use std::io;
use std::time::{Duration, Instant};

use ffmpeg_next::format::Pixel;
use parking_lot::Mutex;

use super::jpeg::JpegEncoder;
use super::{GreyMask, Resizer, draw_overlay, grey_png, io_error};
use crate::frame::{BitMask, Picture, PictureBuf, Range, Shrinker, Size};
use crate::mask::{Blob, Polygon, blank_polygons, polygon_mask};
use crate::workers::Workers;

const MIN_WIDTH: usize = 32;
/// Setting a renderer up costs more than a small picture, so cameras of one size share a few.
const RENDERERS_KEPT: usize = 8;

static IDLE: Mutex<Vec<Renderer>> = Mutex::new(Vec::new());
static EFFORT: Mutex<Effort> = Mutex::new(Effort { pictures: 0, time: Duration::ZERO });

/// What has gone into pictures since the process began.
#[derive(Clone, Copy)]
pub struct Effort {
    pub pictures: u64,
    pub time: Duration,
}

impl Effort {
    pub fn so_far() -> Self {
        *EFFORT.lock()
    }

    fn count<T>(work: impl FnOnce() -> T) -> T {
        let (started, result) = (Instant::now(), work());
        let mut effort = EFFORT.lock();
        *effort = Self { pictures: effort.pictures + 1, time: effort.time + started.elapsed() };
        result
    }
}

/// `mask` with nothing set in the private areas.
pub fn mask_png(mask: &BitMask, privacy: &[Polygon]) -> io::Result<Vec<u8>> {
    Effort::count(|| {
        let mut public = polygon_mask(privacy, mask.size());
        public.combine(mask, |private, set| set & !private);
        grey_png(GreyMask::new(mask.size()).draw(&public, None), mask.size())
    })
}

/// `picture` with what was `found` drawn over it and the private areas black. It is cheapest when `max_width` is the
/// width divided by a whole number.
pub fn picture_jpeg(
    picture: &Picture,
    found: Option<(&BitMask, &[Blob])>,
    privacy: &[Polygon],
    max_width: usize,
) -> io::Result<Vec<u8>> {
    with_renderer(picture, max_width, |renderer| {
        renderer.draw(picture, found, privacy);
        let (size, _, width) = renderer.job;
        renderer.encoder.encode(&renderer.canvas.view(), Size::new(width, (size.height * width / size.width).max(1)))
    })
}

/// `picture` with the private areas black, as rows of blue, green and red bytes.
pub fn picture_bgr(picture: &Picture, privacy: &[Polygon]) -> io::Result<Vec<u8>> {
    with_renderer(picture, usize::MAX, |renderer| {
        renderer.draw(picture, None, privacy);
        let size = picture.size();
        let video = renderer.converter.convert(&renderer.canvas.view(), size, Pixel::BGR24)?;
        let rows = video.data(0).chunks(video.stride(0)).take(size.height).map(|row| &row[..3 * size.width]);
        Ok(rows.collect::<Vec<_>>().concat())
    })
}

fn with_renderer(
    picture: &Picture,
    max_width: usize,
    work: impl FnOnce(&mut Renderer) -> Result<Vec<u8>, ffmpeg_next::Error>,
) -> io::Result<Vec<u8>> {
    let job = (picture.size(), picture.range(), max_width.max(MIN_WIDTH).min(picture.size().width));
    Effort::count(|| {
        let idle = IDLE.lock().extract_if(.., |idle| idle.job == job).next();
        let mut renderer = idle.unwrap_or_else(|| Renderer::new(job));
        let bytes = work(&mut renderer).map_err(io_error)?;
        let mut idle = IDLE.lock();
        idle.truncate(RENDERERS_KEPT - 1);
        idle.insert(0, renderer);
        Ok(bytes)
    })
}

struct Renderer {
    /// The size and range that come in, and the width that goes out.
    job: (Size, Range, usize),
    /// Takes the picture to the canvas. The encoder scales the rest of the way.
    shrinker: Shrinker,
    canvas: PictureBuf,
    blanked: Option<PictureBuf>,
    encoder: JpegEncoder,
    converter: Resizer,
}

impl Renderer {
    fn new(job @ (size, range, width): (Size, Range, usize)) -> Self {
        let factor = (size.width / width).min(size.height);
        let canvas = PictureBuf::new(Size::new(size.width / factor, size.height / factor), range);
        let (encoder, converter) = Default::default();
        Self { job, shrinker: Shrinker::new(factor), canvas, blanked: None, encoder, converter }
    }

    fn draw(&mut self, picture: &Picture, found: Option<(&BitMask, &[Blob])>, privacy: &[Polygon]) {
        let Self { job: (size, range, _), shrinker, canvas, blanked, .. } = self;
        let (factor, level) = (shrinker.factor(), Workers::default().level());
        if factor == 1 {
            canvas.copy_from(picture);
        } else if privacy.is_empty() {
            shrinker.shrink(level, picture, canvas);
        } else {
            // Shrinking would mix private pixels into those along the outline.
            let blanked = blanked.get_or_insert_with(|| PictureBuf::new(*size, *range));
            blanked.copy_from(picture);
            blank_polygons(blanked, privacy);
            shrinker.shrink(level, &blanked.view(), canvas);
        }
        match found.filter(|(mask, _)| mask.size() == *size) {
            Some((mask, blobs)) if factor == 1 => draw_overlay(canvas, mask, blobs),
            Some((mask, blobs)) => {
                let blobs: Vec<_> = blobs.iter().map(|blob| shrunk_blob(blob, factor as u32)).collect();
                let mut small = BitMask::new(canvas.size());
                small.resample_from(mask);
                draw_overlay(canvas, &small, &blobs);
            }
            None => {}
        }
        blank_polygons(canvas, privacy);
    }
}

fn shrunk_blob(blob: &Blob, factor: u32) -> Blob {
    let [width, height] = [blob.width, blob.height].map(|length| length.div_ceil(factor));
    Blob { x: blob.x / factor, y: blob.y / factor, width, height, area: blob.area / (factor * factor), ..*blob }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mask::Blobs;

    fn noise(size: Size, random: &mut fastrand::Rng) -> PictureBuf {
        let mut picture = PictureBuf::new(size, Range::Limited);
        picture.planes_mut().into_iter().for_each(|plane| random.fill(plane));
        picture
    }

    #[test]
    fn nothing_of_a_private_area_reaches_the_jpeg_at_any_width() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..60 {
            let size = Size::new(random.usize(1..400), random.usize(1..200));
            let privacy = [(0..4).map(|_| [random.f32(), random.f32()]).collect()];
            let picture = noise(size, &mut random);
            let mut without_secret = picture.clone();
            blank_polygons(&mut without_secret, &privacy);
            let (mask, mut blobs) = (BitMask::from_fn(size, |_, _| random.u8(..) == 0), Blobs::default());
            blobs.label(&mask);
            let (found, width) = (Some((&mask, blobs.blobs())), random.usize(0..size.width / 2 + 1));
            let [one, other] = [picture, without_secret].map(|each| picture_jpeg(&each.view(), found, &privacy, width));
            let one = one.unwrap();
            assert!(one == other.unwrap(), "{size} at {width}");
            assert_eq!(image::load_from_memory(&one).unwrap().width() as usize, width.max(32).min(size.width));
        }
    }

    #[test]
    fn the_tint_stays_on_the_foreground_and_grey_stays_grey_when_shrunk() {
        let mut picture = PictureBuf::new(Size::new(640, 360), Range::Limited);
        picture.planes_mut()[0].fill(200);
        let mask = BitMask::from_fn(picture.size(), |x, y| (320..480).contains(&x) && y < 180);
        for width in [640, 320, 200, 160] {
            let jpeg = picture_jpeg(&picture.view(), Some((&mask, &[])), &[], width).unwrap();
            let decoded = image::load_from_memory(&jpeg).unwrap().into_rgb8();
            let at = |x: u32, y: u32| decoded.get_pixel(x * decoded.width() / 640, y * decoded.width() / 640).0;
            assert!(at(400, 90)[0] > at(400, 90)[1] + 80, "{:?} at {width}", at(400, 90));
            for colour in [at(240, 90), at(560, 90), at(400, 270)] {
                assert!(colour.iter().all(|level| level.abs_diff(214) <= 3), "{colour:?} at {width}");
            }
        }
    }
}
