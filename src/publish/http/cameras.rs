//! The cameras: their status, their pictures and the commands that they obey.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{FromRequestParts, Path, Query, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, post};
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};

use super::error::{ApiError, ApiResult};
use super::{Api, Shared};
use crate::events::Line;
use crate::mask::{Polygon, Zone};
use crate::model::ModelKind;
use crate::publish::live::{Activity, Command, Counters, Feed, Health, PictureKind, View};

/// How long a request for a newer picture waits before it gets the old one.
const LONG_POLL: Duration = Duration::from_secs(2);
/// More would outgrow the header buffers of common proxies.
const BOXES_IN_HEADER: usize = 64;

/// The camera that the path names.
pub(super) struct Camera(pub Arc<Feed>);

impl FromRequestParts<Arc<Api>> for Camera {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, api: &Arc<Api>) -> ApiResult<Self> {
        let Path(name) = Path::<String>::from_request_parts(parts, api).await?;
        Self::named(api, &name)
    }
}

impl Camera {
    pub fn named(api: &Api, name: &str) -> ApiResult<Self> {
        let missing = || ApiError::new(StatusCode::NOT_FOUND, format!("there is no camera {name:?}"));
        api.hub.feed(name).map(Self).ok_or_else(missing)
    }
}

#[derive(Serialize)]
pub(super) struct Status {
    name: String,
    #[serde(flatten)]
    health: Health,
    width: usize,
    height: usize,
    fps: f32,
    #[serde(flatten)]
    counters: Counters,
    source: String,
    has_login: bool,
    model: ModelKind,
    sensitivity: f32,
    visit_gap_seconds: f32,
    clips: bool,
    zones: Vec<Zone>,
    lines: Vec<Line>,
    ignore: Vec<Polygon>,
    privacy: Vec<Polygon>,
    revision: u32,
}

impl From<&Arc<Feed>> for Status {
    fn from(feed: &Arc<Feed>) -> Self {
        let (setup, size) = (feed.setup(), feed.newest().map(|shot| shot.mask.size()).unwrap_or_default());
        let (health, counters) = (feed.health.lock().clone(), *feed.counters.lock());
        let settings = setup.settings.clone();
        Self {
            name: settings.camera,
            health,
            width: size.width,
            height: size.height,
            fps: (feed.fps() * 10.0).round() / 10.0,
            counters,
            source: setup.source.clone(),
            has_login: setup.has_login,
            model: settings.model.kind,
            sensitivity: settings.sensitivity,
            visit_gap_seconds: settings.visit_gap_seconds,
            clips: setup.clips,
            zones: settings.zones,
            lines: settings.lines,
            ignore: settings.ignore,
            privacy: settings.privacy,
            revision: setup.revision(),
        }
    }
}

pub(super) async fn list(State(api): Shared) -> Json<Vec<Status>> {
    Json(api.hub.feeds().iter().map(Status::from).collect())
}

pub(super) async fn one(Camera(feed): Camera) -> Json<Status> {
    Json(Status::from(&feed))
}

pub(super) async fn activity(Camera(feed): Camera) -> Json<Activity> {
    Json(feed.activity())
}

pub(super) fn command(command: Command) -> MethodRouter<Arc<Api>> {
    post(move |Camera(feed): Camera| async move {
        feed.obey(command).await?;
        ApiResult::Ok(Json(Status::from(&feed)))
    })
}

pub(super) fn command_for_all(command: Command) -> MethodRouter<Arc<Api>> {
    post(move |State(api): Shared| async move {
        // One camera that is too busy must not keep the command from the others.
        let outcomes = join_all(api.hub.feeds().iter().map(|feed| feed.obey(command))).await;
        outcomes.into_iter().collect::<Result<(), _>>()?;
        ApiResult::Ok(StatusCode::NO_CONTENT)
    })
}

/// Other parameters are let through, since viewers add their own to get past caches.
#[derive(Deserialize)]
pub(super) struct PictureOptions {
    width: Option<usize>,
    after: Option<u64>,
    boxes: Option<bool>,
}

pub(super) async fn picture(
    Camera(feed): Camera,
    options: Result<Query<PictureOptions>, QueryRejection>,
    mut layer: PictureKind,
) -> ApiResult<Response> {
    let Query(options) = options?;
    if let PictureKind::Overlay { boxes } = &mut layer {
        *boxes = options.boxes.unwrap_or(*boxes);
    }
    if let Some(sequence) = options.after {
        feed.wait_past(sequence, LONG_POLL).await;
    }
    let (shot, bytes) = feed.picture(View { layer, max_width: options.width.unwrap_or(usize::MAX) }).await?;
    let mut blobs = shot.header.boxes.clone();
    blobs.sort_unstable_by_key(|blob| std::cmp::Reverse(blob.area));
    let boxes: Vec<_> =
        blobs.iter().take(BOXES_IN_HEADER).map(|blob| [blob.x, blob.y, blob.width, blob.height]).collect();
    let headers = [
        ("content-type", if layer == PictureKind::Mask { "image/png" } else { "image/jpeg" }.into()),
        ("x-sequence", shot.header.sequence.to_string()),
        ("x-state", shot.header.state.to_string()),
        ("x-boxes", serde_json::json!(boxes).to_string()),
    ];
    Ok((headers, bytes).into_response())
}
