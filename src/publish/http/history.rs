//! What is kept: events, visits, their snapshots and clips.

use std::sync::Arc;

use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, Request, State};
use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};
use tower_http::services::ServeFile;

use super::error::{ApiError, ApiResult};
use super::{Api, Shared};
use crate::archive::{EventEntry, Filter, KnownCamera, MAX_ENTRIES, SnapshotOf, VisitEntry};

type Id = Result<Path<i64>, PathRejection>;
type Parameters<T> = Result<Query<T>, QueryRejection>;

pub(super) fn routes() -> Router<Arc<Api>> {
    let picture = |owner: fn(i64) -> SnapshotOf| get(move |api, id, options| snapshot(api, owner, id, options));
    Router::new()
        .route("/api/history", get(events))
        .route("/api/history/status", get(status))
        .route("/api/history/cameras", get(cameras))
        .route("/api/history/{id}/snapshot.jpg", picture(SnapshotOf::Event))
        .route("/api/visits", get(visits))
        .route("/api/visits/{id}", get(visit))
        .route("/api/visits/{id}/snapshot.jpg", picture(SnapshotOf::Visit))
        .route("/api/visits/{id}/clip.mp4", get(clip))
}

async fn off_the_loop<T: Send + 'static>(work: impl FnOnce() -> anyhow::Result<T> + Send + 'static) -> ApiResult<T> {
    let outcome = tokio::task::spawn_blocking(work).await.map_err(anyhow::Error::from).flatten();
    outcome.map_err(|error| ApiError::new(StatusCode::SERVICE_UNAVAILABLE, format!("cannot read the history: {error}")))
}

fn missing(what: String) -> ApiError {
    ApiError::new(StatusCode::NOT_FOUND, what)
}

fn checked(filter: Parameters<Filter>) -> ApiResult<Filter> {
    let Query(filter) = filter?;
    match filter.limit.filter(|limit| !(1..=MAX_ENTRIES).contains(limit)) {
        Some(limit) => {
            Err(ApiError::new(StatusCode::BAD_REQUEST, format!("limit is {limit}, expected 1 to {MAX_ENTRIES}")))
        }
        None => Ok(filter),
    }
}

async fn events(State(api): Shared, filter: Parameters<Filter>) -> ApiResult<Json<Vec<EventEntry>>> {
    let filter = checked(filter)?;
    off_the_loop(move || api.archive.events(&filter)).await.map(Json)
}

async fn cameras(State(api): Shared) -> ApiResult<Json<Vec<KnownCamera>>> {
    off_the_loop(move || api.archive.cameras()).await.map(Json)
}

async fn status(State(api): Shared) -> Json<Value> {
    let status = api.archive.status();
    Json(json!({
        "enabled": status.history.enabled,
        "max_days": status.history.max_days,
        "max_megabytes": status.history.max_megabytes,
        "clips": { "max_days": status.clips.max_days, "max_megabytes": status.clips.max_megabytes },
        "problem": status.problem,
        "lost_events": status.lost_events,
    }))
}

async fn visits(State(api): Shared, filter: Parameters<Filter>) -> ApiResult<Json<Vec<VisitEntry>>> {
    let filter = checked(filter)?;
    if filter.types.is_some() {
        return Err(ApiError::new(StatusCode::BAD_REQUEST, "a visit has no type"));
    }
    // Whoever has just heard of a visit expects to find it.
    api.archive.caught_up().await;
    off_the_loop(move || api.archive.visits(&filter)).await.map(Json)
}

async fn visit(api: Shared, id: Id) -> ApiResult<Json<VisitEntry>> {
    let Path(id) = id?;
    let only = Filter { after: Some(id.saturating_sub(1)), before: Some(id.saturating_add(1)), ..Filter::default() };
    visits(api, Ok(Query(only))).await?.0.pop().map(Json).ok_or_else(|| missing(format!("there is no visit {id}")))
}

/// Other parameters are let through, since viewers add their own to get past caches.
#[derive(Deserialize)]
struct SnapshotOptions {
    width: Option<usize>,
}

async fn snapshot(
    State(api): Shared,
    owner: fn(i64) -> SnapshotOf,
    id: Id,
    options: Parameters<SnapshotOptions>,
) -> ApiResult<impl IntoResponse> {
    let (owner, width) = (owner(id?.0), options?.width);
    let find = move || {
        // A camera has its latest visit's best frame before the archive does, and even if that cannot be written.
        let latest = api.hub.feeds().into_iter().find_map(|feed| match owner {
            SnapshotOf::Visit(id) => Some(feed.best_frame(id as u64)?.jpeg(&feed.privacy())),
            SnapshotOf::Event(_) => None,
        });
        let jpeg = latest.transpose()?.map_or_else(|| api.archive.snapshot(owner), |jpeg| Ok(Some(jpeg)))?;
        Ok(jpeg.map(|jpeg| jpeg.into_shown(width)).transpose()?)
    };
    let jpeg = off_the_loop(find).await?.ok_or_else(|| match owner {
        SnapshotOf::Event(id) => missing(format!("event {id} has no snapshot")),
        SnapshotOf::Visit(id) => missing(format!("visit {id} has no snapshot")),
    })?;
    Ok(([("content-type", "image/jpeg")], jpeg))
}

async fn clip(State(api): Shared, id: Id, request: Request) -> ApiResult<impl IntoResponse> {
    let Path(id) = id?;
    let path = off_the_loop(move || api.archive.clip(id)).await?;
    let path = path.ok_or_else(|| missing(format!("visit {id} has no clip")))?;
    let answer = ServeFile::new(path).try_call(request).await;
    answer.map_err(|error| ApiError::new(StatusCode::SERVICE_UNAVAILABLE, format!("cannot read the clip: {error}")))
}
