//! The next picture of several cameras in one answer. A browser opens only six connections to a host, so the page
//! cannot have a stream for each camera.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::extract::rejection::JsonRejection;
use axum::response::IntoResponse;
use futures_util::future::select_all;
use serde::{Deserialize, Serialize};

use super::Shared;
use super::error::ApiResult;
use crate::publish::live::{Feed, MaskHeader, PictureKind, View};
use crate::publish::picture::Effort;

/// How long a request waits for any of its cameras to move on.
const LONG_POLL: Duration = Duration::from_secs(1);
/// The share of a core that encoding takes for a viewer who rests as told. A busy or slow box shows fewer pictures.
const CORE_SHARE: f64 = 0.125;
const LONGEST_REST: Duration = Duration::from_secs(3);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Wish {
    layer: LayerName,
    /// As shown. The pictures have the nearest width that is cheap to make.
    width: usize,
    /// Each camera, and the sequence number of the picture that the viewer has of it.
    cameras: std::collections::BTreeMap<String, Option<u64>>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum LayerName {
    Frame,
    Overlay,
    Mask,
    Background,
}

#[derive(Serialize)]
struct Contents {
    rest_ms: u128,
    pictures: Vec<Listed>,
}

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    header: MaskHeader,
    bytes: usize,
}

/// Answers with one line of JSON, and then the pictures that it lists.
pub(super) async fn next(State(api): Shared, wish: Result<Json<Wish>, JsonRejection>) -> ApiResult<impl IntoResponse> {
    let Json(wish) = wish?;
    let with_seen = |feed: Arc<Feed>| Some((wish.cameras.get(&feed.name)?.unwrap_or(u64::MAX), feed));
    let feeds: Vec<_> = api.hub.feeds().into_iter().filter_map(with_seen).collect();
    if !feeds.is_empty() {
        select_all(feeds.iter().map(|(seen, feed)| Box::pin(feed.wait_past(*seen, LONG_POLL)))).await;
    }
    let layer = match wish.layer {
        LayerName::Frame => PictureKind::Frame,
        LayerName::Overlay => PictureKind::Overlay { boxes: false },
        LayerName::Mask => PictureKind::Mask,
        LayerName::Background => PictureKind::Background,
    };
    let (before, mut pictures, mut data) = (Effort::so_far(), Vec::new(), Vec::new());
    for (seen, feed) in feeds {
        let Some(shot) = feed.newest().filter(|shot| shot.header.sequence != seen) else { continue };
        let view = View { layer, max_width: cheap_width(shot.header.width, wish.width) };
        // One camera in trouble must not blank the others, and its status says what is wrong.
        if let Ok((shot, bytes)) = feed.picture(view).await {
            pictures.push(Listed { header: shot.header.clone(), bytes: bytes.len() });
            data.extend_from_slice(&bytes);
        }
    }
    let rest = (Effort::so_far().time - before.time).mul_f64(1.0 / CORE_SHARE - 1.0).min(LONGEST_REST);
    let contents = serde_json::json!(Contents { rest_ms: rest.as_millis(), pictures });
    Ok([format!("{contents}\n").into_bytes(), data].concat())
}

/// `full` divided by a whole number, and at least three quarters of `shown` if `full` is.
fn cheap_width(full: usize, shown: usize) -> usize {
    full / (full / (shown - shown / 4).max(1)).max(1)
}
