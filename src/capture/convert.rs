//! Any decoded frame to upright 8-bit YUV 4:2:0.

use ffmpeg_next::format::Pixel;
use ffmpeg_next::frame::{Video, side_data};
use ffmpeg_next::{Error, color, ffi, filter};

use super::frame::{Planar, size_of};
use super::{CaptureError, VideoTrack};
use crate::frame::{Range, Size};

/// How a stored picture is turned and mirrored for display: first transposed, then flipped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Orientation {
    transpose: bool,
    flip_x: bool,
    flip_y: bool,
}

impl Orientation {
    /// Reads a display matrix, to the nearest quarter turn. It maps (x, y) to (ax + cy, bx + dy).
    pub fn from_matrix(bytes: &[u8]) -> Option<Self> {
        let [a, b, _, c, d] = bytes.as_chunks().0.first_chunk()?.map(i32::from_ne_bytes);
        Some(match b.unsigned_abs() > a.unsigned_abs() {
            true => Self { transpose: true, flip_x: c < 0, flip_y: b < 0 },
            false => Self { transpose: false, flip_x: a < 0, flip_y: d < 0 },
        })
    }

    fn filters(self) -> &'static str {
        match (self.transpose, self.flip_x, self.flip_y) {
            (false, false, false) => "null",
            (false, true, false) => "hflip",
            // `vflip` alone only negates the stride.
            (false, false, true) => "vflip,copy",
            (false, true, true) => "vflip,hflip",
            (true, false, false) => "transpose=cclock_flip",
            (true, true, false) => "transpose=clock",
            (true, false, true) => "transpose=cclock",
            (true, true, true) => "transpose=clock_flip",
        }
    }
}

/// Everything that a filter graph is built for. Any of it can change on any frame.
#[derive(Clone, Copy, PartialEq)]
struct Layout {
    size: Size,
    format: Pixel,
    range: Range,
    orientation: Orientation,
}

#[derive(Default)]
pub(super) struct Converter {
    graph: Option<(Layout, filter::Graph)>,
}

impl Converter {
    /// Also gives the shape of a pixel. A frame that is right as it is passes without a copy.
    pub fn convert(&mut self, mut video: Video, track: &VideoTrack) -> Result<(Planar, (u32, u32)), CaptureError> {
        let aspect = [track.pixel_aspect, video.aspect_ratio()].into_iter().find(|aspect| aspect.0 > 0 && aspect.1 > 0);
        let (wide, high) = aspect.map_or((1, 1), |aspect| (aspect.0 as u32, aspect.1 as u32));
        let own = video.side_data(side_data::Type::DisplayMatrix).and_then(|own| Orientation::from_matrix(own.data()));
        let (format, orientation) = (video.format(), own.unwrap_or(track.orientation));
        let layout = Layout { size: size_of(&video), format, range: range_of(&video), orientation };
        let is_planar = matches!(format, Pixel::YUV420P | Pixel::YUVJ420P) && is_top_down(&video);
        if !is_planar || orientation != Orientation::default() {
            video = self
                .filter(video, layout)
                .map_err(|error| CaptureError::unusable(format!("cannot convert {format:?} pixels: {error}")))?;
        }
        if !is_top_down(&video) {
            video = copied(&video);
        }
        let planar = Planar::new(video, layout.range).map_err(CaptureError::unusable)?;
        Ok((planar, if orientation.transpose { (high, wide) } else { (wide, high) }))
    }

    fn filter(&mut self, mut video: Video, layout: Layout) -> Result<Video, Error> {
        let (_, graph) = match &mut self.graph {
            Some(built) if built.0 == layout => built,
            slot => slot.insert((layout, build_graph(layout)?)),
        };
        // The source takes the frame's buffers, which leaves it ready for the result.
        graph.get("in").ok_or(Error::Bug)?.source().add(&video)?;
        graph.get("out").ok_or(Error::Bug)?.sink().frame(&mut video)?;
        Ok(video)
    }
}

fn build_graph(Layout { size, format, range, orientation }: Layout) -> Result<filter::Graph, Error> {
    let mut graph = filter::Graph::new();
    // SAFETY: the graph is valid and has no filters yet. Otherwise each camera starts a thread for every core.
    unsafe { (*graph.as_mut_ptr()).nb_threads = 1 };
    let source = format!("video_size={size}:pix_fmt={}:time_base=1/1000", ffi::AVPixelFormat::from(format) as i32);
    graph.add(&filter::find("buffer").ok_or(Error::FilterNotFound)?, "in", &source)?;
    graph.add(&filter::find("buffersink").ok_or(Error::FilterNotFound)?, "out", "")?;
    let range = if range == Range::Full { "pc" } else { "tv" };
    let chain = format!("scale=flags=bilinear:in_range={range}:out_range={range},format=yuv420p");
    graph.output("in", 0)?.input("out", 0)?.parse(&format!("{chain},{}", orientation.filters()))?;
    graph.validate()?;
    Ok(graph)
}

/// RGB and grey count as full range, so that their grey levels come through unchanged.
fn range_of(video: &Video) -> Range {
    let is_yuv = video.format().descriptor().is_some_and(|format| {
        // SAFETY: descriptors are static.
        let flags = unsafe { (*format.as_ptr()).flags };
        flags & ffi::AV_PIX_FMT_FLAG_RGB as u64 == 0
            && format.nb_components() >= 3
            && !format.name().starts_with("yuvj")
    });
    if is_yuv && video.color_range() != color::Range::JPEG { Range::Limited } else { Range::Full }
}

fn is_top_down(video: &Video) -> bool {
    (0..video.planes()).all(|plane| video.stride(plane).cast_signed() > 0)
}

fn copied(video: &Video) -> Video {
    let mut copy = Video::new(video.format(), video.width(), video.height());
    // SAFETY: both frames are valid, and the call checks that their buffers match.
    unsafe { ffi::av_frame_copy(copy.as_mut_ptr(), video.as_ptr()) };
    copy
}
