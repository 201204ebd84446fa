//! Requests that change the configuration. The daemon carries them out, one at a time.

use axum::Json;
use axum::extract::State;
use axum::extract::rejection::JsonRejection;
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::cameras::{Camera, Status};
use super::error::{ApiError, ApiResult};
use super::{Api, Shared};
use crate::frame::Size;
use crate::mask::{Polygon, Zone};
use crate::model::ModelKind;

type Reply<T> = oneshot::Sender<Result<T, AdminError>>;

pub enum Admin {
    Reload(Reply<()>),
    Edit(Edit, Reply<()>),
    /// Connects to a camera once, and tells the size of its picture.
    Probe(NewCamera, Reply<Size>),
}

pub enum Edit {
    Add(NewCamera),
    Retune(String, Retune),
    Remove(String),
}

/// It has no `Debug`, because of the password.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NewCamera {
    pub name: String,
    pub source: String,
    pub username: String,
    pub password: String,
}

/// The settings to change. The others stay.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Retune {
    /// If given, the camera's settings must still be at this revision.
    pub revision: Option<u32>,
    pub model: Option<ModelKind>,
    pub sensitivity: Option<f32>,
    pub zones: Option<Vec<Zone>>,
    pub ignore: Option<Vec<Polygon>>,
    pub privacy: Option<Vec<Polygon>>,
}

#[derive(Debug, thiserror::Error)]
pub enum AdminError {
    #[error("{0}")]
    Invalid(String),
    /// Somebody else changed the same thing first.
    #[error("{0}")]
    Conflict(String),
    #[error("{0}")]
    Failed(String),
}

type Body<T> = Result<Json<T>, JsonRejection>;

async fn ask<T>(api: &Api, request: impl FnOnce(Reply<T>) -> Admin) -> ApiResult<T> {
    let (reply, answer) = oneshot::channel();
    // If the daemon is gone, the reply goes with the request, and the answer says so.
    let _ = api.admin.send(request(reply)).await;
    let answer = answer.await.map_err(|_| ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "the daemon is stopping"))?;
    answer.map_err(|error| match error {
        AdminError::Invalid(_) => ApiError::new(StatusCode::UNPROCESSABLE_ENTITY, error),
        AdminError::Conflict(_) => ApiError::new(StatusCode::CONFLICT, error),
        AdminError::Failed(_) => ApiError::new(StatusCode::SERVICE_UNAVAILABLE, error),
    })
}

/// The parser's own message would quote a password of the wrong type.
fn new_camera(body: Body<NewCamera>) -> ApiResult<NewCamera> {
    body.map(|Json(camera)| camera).map_err(|rejection| match rejection {
        JsonRejection::JsonDataError(_) => ApiError::new(
            rejection.status(),
            "expected the texts name, source, username and password, and no other keys",
        ),
        _ => rejection.into(),
    })
}

pub(super) async fn reload(State(api): Shared) -> ApiResult<StatusCode> {
    ask(&api, Admin::Reload).await.map(|()| StatusCode::NO_CONTENT)
}

pub(super) async fn probe(State(api): Shared, body: Body<NewCamera>) -> ApiResult<Json<Value>> {
    let camera = new_camera(body)?;
    let size = ask(&api, |reply| Admin::Probe(camera, reply)).await?;
    Ok(Json(json!({ "width": size.width, "height": size.height })))
}

pub(super) async fn add(State(api): Shared, body: Body<NewCamera>) -> ApiResult<StatusCode> {
    let camera = new_camera(body)?;
    ask(&api, |reply| Admin::Edit(Edit::Add(camera), reply)).await.map(|()| StatusCode::CREATED)
}

pub(super) async fn retune(State(api): Shared, Camera(feed): Camera, body: Body<Retune>) -> ApiResult<Json<Status>> {
    let edit = Edit::Retune(feed.name.clone(), body?.0);
    ask(&api, |reply| Admin::Edit(edit, reply)).await.map(|()| Json(Status::from(&feed)))
}

pub(super) async fn remove(State(api): Shared, Camera(feed): Camera) -> ApiResult<StatusCode> {
    ask(&api, |reply| Admin::Edit(Edit::Remove(feed.name.clone()), reply)).await.map(|()| StatusCode::NO_CONTENT)
}
