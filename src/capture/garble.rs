//! Notices an H.265 keyframe that decoded to rubbish, which FFmpeg mostly does without a word.
//!
//! Rubbish has wild colours, or a texture that has nothing to do with the one before. A change of light has neither,
//! and what moves was moving a frame earlier too.

use ffmpeg_next::ffi;
use ffmpeg_next::format::Pixel;
use ffmpeg_next::frame::Video;
use ndarray::{Array2, ArrayView2, s};

use super::frame::picture_of;
use crate::frame::{Picture, Range};

/// The side of a block in pixels, and how far apart its samples are.
const BLOCK: usize = 16;
const SPACING: usize = 2;
/// In grey levels: the leap of mean colour that no light makes, and the deviation that counts as texture.
const WILD_COLOUR: f32 = 40.0;
const TEXTURE: f32 = 6.0;
const UNRELATED_CORRELATION: f32 = 0.3;
/// A keyframe is rubbish when this share of its blocks is strange, beyond this many times the share before.
const STRANGE_SHARE: f32 = 0.02;
const SURPRISE: f32 = 3.0;

#[derive(Default)]
pub(super) struct GarbleWatch {
    /// The latest frame first.
    recent: [Option<Video>; 2],
    /// The frame before the present damage, which a keyframe that ends it is like.
    last_whole: Option<Video>,
}

impl GarbleWatch {
    /// Call it with every frame. It judges only keyframes that follow another kind of frame.
    pub fn finds_garbled(&mut self, video: &Video, is_tainted: bool) -> bool {
        let is_garbled = video.is_key() && self.is_surprising(video).unwrap_or(false);
        if !is_garbled && !is_tainted {
            self.last_whole = Some(share(video));
        }
        self.recent = [Some(share(video)), self.recent[0].take()];
        is_garbled
    }

    fn is_surprising(&self, keyframe: &Video) -> Option<bool> {
        let [Some(last), Some(earlier)] = &self.recent else { return None };
        let strange = (!last.is_key()).then(|| strange_share(last, keyframe))??;
        Some(
            strange > STRANGE_SHARE
                && strange > STRANGE_SHARE + SURPRISE * strange_share(earlier, last)?
                && strange_share(self.last_whole.as_ref()?, keyframe)? > strange / 2.0,
        )
    }
}

/// Another reference to the same pixels.
fn share(video: &Video) -> Video {
    let mut other = Video::empty();
    // SAFETY: both frames are valid. On failure the new one stays empty.
    unsafe { ffi::av_frame_ref(other.as_mut_ptr(), video.as_ptr()) };
    other
}

/// `None` unless both are in 8-bit 4:2:0 and of one size.
fn strange_share(before: &Video, after: &Video) -> Option<f32> {
    let [before, after] = [before, after].map(|video| {
        let is_planar = matches!(video.format(), Pixel::YUV420P | Pixel::YUVJ420P);
        is_planar.then(|| picture_of(video, Range::Full).ok())?
    });
    let (before, after) = before.zip(after).filter(|(before, after)| before.size() == after.size())?;
    let blocks = (before.size().height / BLOCK, before.size().width / BLOCK);
    Array2::from_shape_fn(blocks, |place| f32::from(is_strange([before, after], place))).mean()
}

fn is_strange(pictures: [Picture; 2], (row, column): (usize, usize)) -> bool {
    let [luma, u, v] = [0, 1, 2].map(|channel| {
        let side = if channel == 0 { BLOCK } else { BLOCK / 2 };
        let block = s![row * side..(row + 1) * side; SPACING, column * side..(column + 1) * side; SPACING];
        pictures.map(|picture| picture.planes()[channel].array().slice_move(block))
    });
    let mean = |block: ArrayView2<u8>| block.fold(0.0, |sum, &value| sum + f32::from(value)) / block.len() as f32;
    if [u, v].into_iter().any(|[before, after]| (mean(before) - mean(after)).abs() > WILD_COLOUR) {
        return true;
    }
    let (means, mut sums) = (luma.map(mean), [0.0; 3]);
    for (&before, &after) in luma[0].iter().zip(luma[1]) {
        let (a, b) = (f32::from(before) - means[0], f32::from(after) - means[1]);
        sums = [sums[0] + a * a, sums[1] + b * b, sums[2] + a * b];
    }
    let [before, after, both] = sums.map(|sum| sum / luma[0].len() as f32);
    before.min(after) > TEXTURE * TEXTURE && both.abs() < UNRELATED_CORRELATION * (before * after).sqrt()
}
