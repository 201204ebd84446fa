//! The event history.

use axum::Json;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::IntoResponse;

use super::Shared;
use super::error::{ApiError, ApiResult};
use crate::publish::history::{Entry, Filter, MAX_ENTRIES, Status};

async fn off_the_loop<T: Send + 'static>(work: impl FnOnce() -> anyhow::Result<T> + Send + 'static) -> ApiResult<T> {
    let outcome = tokio::task::spawn_blocking(work).await.map_err(anyhow::Error::from).flatten();
    outcome.map_err(|error| ApiError::new(StatusCode::SERVICE_UNAVAILABLE, format!("cannot read the history: {error}")))
}

pub(super) async fn search(
    State(api): Shared,
    filter: Result<Query<Filter>, QueryRejection>,
) -> ApiResult<Json<Vec<Entry>>> {
    let Query(filter) = filter?;
    if let Some(limit) = filter.limit.filter(|limit| !(1..=MAX_ENTRIES).contains(limit)) {
        return Err(ApiError::new(StatusCode::BAD_REQUEST, format!("limit is {limit}, expected 1 to {MAX_ENTRIES}")));
    }
    off_the_loop(move || api.history.search(&filter)).await.map(Json)
}

pub(super) async fn status(State(api): Shared) -> Json<Status> {
    Json(api.history.status())
}

pub(super) async fn snapshot(State(api): Shared, id: Result<Path<i64>, PathRejection>) -> ApiResult<impl IntoResponse> {
    let Path(id) = id?;
    let privacy_of = move |api: &super::Api, camera: &str| api.hub.feed(camera).map(|feed| feed.privacy());
    let jpeg = off_the_loop(move || api.history.snapshot(id, |camera| privacy_of(&api, camera))).await?;
    let jpeg = jpeg.ok_or_else(|| ApiError::new(StatusCode::NOT_FOUND, format!("event {id} has no snapshot")))?;
    Ok(([("content-type", "image/jpeg")], jpeg))
}
