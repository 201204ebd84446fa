//! Requests that change the configuration. The daemon carries them out, one at a time.

use axum::Json;
use axum::extract::State;
use axum::extract::rejection::JsonRejection;
use axum::http::StatusCode;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::cameras::{Camera, Status};
use super::error::{ApiError, ApiResult};
use super::{Api, Shared};
use crate::config::{CameraChanges, ChangeError, Difference, Edit, NewCamera};
use crate::frame::Size;

type Reply<T> = oneshot::Sender<Result<T, ChangeError>>;

pub enum Admin {
    Reload(Reply<()>),
    /// Tells what a reload would change.
    Compare(Reply<Vec<Difference>>),
    Edit(Edit, Reply<()>),
    /// Connects once to the camera as it would be after the edit, and tells the size of its picture. It is called off
    /// when nobody waits for the reply any more.
    Probe(Edit, Reply<Size>),
}

type Body<T> = Result<Json<T>, JsonRejection>;

async fn ask<T>(api: &Api, request: impl FnOnce(Reply<T>) -> Admin) -> ApiResult<T> {
    let (reply, answer) = oneshot::channel();
    // If the daemon is gone, the reply goes with the request, and the answer says so.
    let _ = api.admin.send(request(reply)).await;
    let answer = answer.await.map_err(|_| ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "the daemon is stopping"))?;
    answer.map_err(|error| match error {
        ChangeError::Invalid(_) => ApiError::new(StatusCode::UNPROCESSABLE_ENTITY, error),
        ChangeError::Conflict(_) => ApiError::new(StatusCode::CONFLICT, error),
        ChangeError::Failed(_) => ApiError::new(StatusCode::SERVICE_UNAVAILABLE, error),
    })
}

/// The parser's own message would quote a password of the wrong type.
fn read<T>(body: Body<T>) -> ApiResult<T> {
    body.map(|Json(value)| value).map_err(|rejection| match rejection.body_text().contains("password: ") {
        true => ApiError::new(rejection.status(), "the password is not valid JSON text, expected one in quotes"),
        false => rejection.into(),
    })
}

pub(super) async fn reload(State(api): Shared) -> ApiResult<StatusCode> {
    ask(&api, Admin::Reload).await.map(|()| StatusCode::NO_CONTENT)
}

pub(super) async fn compare(State(api): Shared) -> ApiResult<Json<Vec<Difference>>> {
    ask(&api, Admin::Compare).await.map(Json)
}

async fn probe(api: &Api, edit: Edit) -> ApiResult<Json<Value>> {
    let size = ask(api, |reply| Admin::Probe(edit, reply)).await?;
    Ok(Json(json!({ "width": size.width, "height": size.height })))
}

pub(super) async fn probe_new(State(api): Shared, body: Body<NewCamera>) -> ApiResult<Json<Value>> {
    probe(&api, Edit::Add(NewCamera { name: format!("test {}", fastrand::u64(..)), ..read(body)? })).await
}

pub(super) async fn probe_changed(
    State(api): Shared,
    Camera(feed): Camera,
    body: Body<CameraChanges>,
) -> ApiResult<Json<Value>> {
    probe(&api, Edit::Change(feed.name.clone(), read(body)?.into())).await
}

pub(super) async fn add(State(api): Shared, body: Body<NewCamera>) -> ApiResult<StatusCode> {
    let camera = read(body)?;
    ask(&api, |reply| Admin::Edit(Edit::Add(camera), reply)).await.map(|()| StatusCode::CREATED)
}

pub(super) async fn change(
    State(api): Shared,
    Camera(feed): Camera,
    body: Body<CameraChanges>,
) -> ApiResult<Json<Status>> {
    let edit = Edit::Change(feed.name.clone(), read(body)?.into());
    let name = edit.camera().to_owned();
    ask(&api, |reply| Admin::Edit(edit, reply)).await?;
    Ok(Json(Status::from(&Camera::named(&api, &name)?.0)))
}

pub(super) async fn remove(State(api): Shared, Camera(feed): Camera) -> ApiResult<StatusCode> {
    ask(&api, |reply| Admin::Edit(Edit::Remove(feed.name.clone()), reply)).await.map(|()| StatusCode::NO_CONTENT)
}
