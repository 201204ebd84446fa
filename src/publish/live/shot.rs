//! A frame with its mask, and the pictures that are made of the two.

use std::sync::Arc;
use std::time::UNIX_EPOCH;

use axum::body::Bytes;
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::MaskHeader;
use crate::capture::Frame;
use crate::frame::{Background, BitMask};
use crate::mask::{Blob, Polygon};
use crate::pipeline::Detection;
use crate::publish::picture::{Snapshot, mask_png, picture_bgr, picture_jpeg};

/// The pictures of one shot that are kept.
const KEPT: usize = 6;
const EVENT_WIDTH: usize = 960;
const BEST_FRAME_WIDTH: usize = 1920;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PictureKind {
    Frame,
    /// The frame as plain BGR bytes, at its full size.
    Pixels,
    Overlay {
        boxes: bool,
    },
    Background,
    Mask,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct View {
    pub layer: PictureKind,
    /// A mask keeps its size whatever this is.
    pub max_width: usize,
}

type Slot = Arc<OnceCell<Bytes>>;

pub struct LiveShot {
    pub header: MaskHeader,
    pub frame: Frame,
    pub mask: BitMask,
    share: f32,
    pictures: Mutex<Vec<(View, Vec<Polygon>, Slot)>>,
}

impl LiveShot {
    /// Copies the mask into `spare`, whose memory comes from an earlier shot.
    pub fn new(camera: &str, sequence: u64, frame: Frame, detection: &Detection, mut spare: BitMask) -> Self {
        spare.copy_from(&detection.masks.foreground);
        let (size, stamp) = (spare.size(), detection.stamp);
        let header = MaskHeader {
            camera: camera.into(),
            sequence,
            frame: stamp.index,
            time: stamp.time,
            capture_time: frame.wall_time.duration_since(UNIX_EPOCH).unwrap_or_default().as_micros() as f64 / 1e6,
            state: detection.state,
            damaged: stamp.damaged,
            width: size.width,
            height: size.height,
            boxes: detection.blobs.clone(),
        };
        let share = detection.blobs.iter().map(|blob| blob.area).sum::<u32>() as f32 / size.area() as f32;
        Self { header, frame, mask: spare, share, pictures: Mutex::default() }
    }

    /// The share of the picture that is foreground.
    pub fn share(&self) -> f32 {
        self.share
    }

    /// What goes with an event: the foreground tinted, and a frame around each of `boxes`.
    pub fn marked(self: &Arc<Self>, boxes: &[Blob], privacy: &[Polygon]) -> Arc<Snapshot> {
        let (shot, boxes) = (self.clone(), boxes.to_vec());
        Arc::new(Snapshot::new(privacy, move |privacy| {
            picture_jpeg(&shot.frame.picture(), Some((&shot.mask, &boxes)), privacy, EVENT_WIDTH)
        }))
    }

    /// What goes with a visit.
    pub fn clean(self: &Arc<Self>, privacy: &[Polygon]) -> Arc<Snapshot> {
        let shot = self.clone();
        Arc::new(Snapshot::new(privacy, move |privacy| {
            picture_jpeg(&shot.frame.picture(), None, privacy, BEST_FRAME_WIDTH)
        }))
    }

    /// Where the encoded picture is kept.
    pub(super) fn slot(&self, view: View, privacy: &[Polygon]) -> Slot {
        let mut pictures = self.pictures.lock();
        if let Some((.., slot)) = pictures.iter().find(|kept| kept.0 == view && kept.1 == privacy) {
            return slot.clone();
        }
        pictures.truncate(KEPT - 1);
        pictures.insert(0, (view, privacy.into(), Slot::default()));
        pictures[0].2.clone()
    }

    /// Every live picture leaves through here, with `privacy` blanked. `background` takes the place of the frame.
    pub fn encode(&self, view: View, background: Option<&Background>, privacy: &[Polygon]) -> anyhow::Result<Vec<u8>> {
        let picture = background.map_or_else(|| self.frame.picture(), |background| background.picture.view());
        let found = match view.layer {
            PictureKind::Mask => return Ok(mask_png(&self.mask, privacy)?),
            PictureKind::Pixels => return Ok(picture_bgr(&picture, privacy)?),
            PictureKind::Overlay { boxes } => Some((&self.mask, if boxes { &self.header.boxes[..] } else { &[] })),
            PictureKind::Frame | PictureKind::Background => None,
        };
        Ok(picture_jpeg(&picture, found, privacy, view.max_width)?)
    }
}
