//! The HTTP API and the web page. docs/api.md lists the paths.

mod admin;
mod auth;
mod cameras;
mod error;
mod history;
mod metrics;
mod page;
mod pictures;
mod server;
mod sessions;
mod streams;

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{from_fn_with_state, map_response};
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router};
use parking_lot::RwLock;
use tokio::sync::mpsc;

pub use admin::Admin;
pub use auth::{Access, Token};
use error::ApiError;
pub use server::serve;

use super::hooks::Hooks;
use super::live::{Command, Hub, PictureKind};
use crate::archive::Archive;

pub const MAX_BODY_BYTES: usize = 1 << 20;

/// What the handlers work with.
pub struct Api {
    pub hub: Arc<Hub>,
    pub archive: Archive,
    pub hooks: Arc<Hooks>,
    pub access: Access,
    /// Requests that only the owner of the configuration can carry out.
    pub admin: mpsc::Sender<Admin>,
    /// Whether changes are written to a file.
    pub has_config_file: bool,
    /// The cameras whose analysis hangs.
    pub stuck: RwLock<Vec<String>>,
}

type Shared = State<Arc<Api>>;

fn router(api: Arc<Api>) -> Router {
    let picture = |layer| get(move |camera, options| cameras::picture(camera, options, layer));
    Router::new()
        .route("/metrics", get(metrics::render))
        .route("/api/session", get(page::about).post(auth::sign_in).delete(auth::sign_out))
        .route("/api/events", get(streams::events))
        .merge(history::routes())
        .route("/api/hooks", get(async |State(api): Shared| Json(api.hooks.status())))
        .route("/api/arm", cameras::command_for_all(Command::Arm))
        .route("/api/disarm", cameras::command_for_all(Command::Disarm))
        .route("/api/pictures", post(pictures::next))
        .route("/api/reload", get(admin::compare).post(admin::reload))
        .route("/api/probe", post(admin::probe_new))
        .route("/api/cameras", get(cameras::list).post(admin::add))
        .route("/api/cameras/{name}", get(cameras::one).patch(admin::change).delete(admin::remove))
        .route("/api/cameras/{name}/probe", post(admin::probe_changed))
        .route("/api/cameras/{name}/frame.jpg", picture(PictureKind::Frame))
        .route("/api/cameras/{name}/overlay.jpg", picture(PictureKind::Overlay { boxes: true }))
        .route("/api/cameras/{name}/background.jpg", picture(PictureKind::Background))
        .route("/api/cameras/{name}/mask.png", picture(PictureKind::Mask))
        .route("/api/cameras/{name}/masks", get(streams::masks))
        .route("/api/cameras/{name}/activity", get(cameras::activity))
        .route("/api/cameras/{name}/relearn", cameras::command(Command::Relearn))
        .route("/api/cameras/{name}/freeze", cameras::command(Command::Freeze))
        .route("/api/cameras/{name}/resume", cameras::command(Command::Resume))
        .route("/api/cameras/{name}/arm", cameras::command(Command::Arm))
        .route("/api/cameras/{name}/disarm", cameras::command(Command::Disarm))
        .route("/api/cameras/{name}/retry", cameras::command(Command::Retry))
        .fallback(async || ApiError::new(StatusCode::NOT_FOUND, "there is no such path"))
        .layer(from_fn_with_state(api.clone(), auth::guard))
        .route("/healthz", get(healthz))
        .merge(page::routes())
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(map_response(harden))
        .with_state(api)
}

async fn healthz(State(api): Shared) -> (StatusCode, &'static str) {
    if api.stuck.read().is_empty() { (StatusCode::OK, "ok\n") } else { (StatusCode::SERVICE_UNAVAILABLE, "stuck\n") }
}

/// Keeps answers out of caches, frames and other sites' pages.
async fn harden(mut response: Response) -> Response {
    for (name, value) in [
        ("cache-control", "no-store"),
        (
            "content-security-policy",
            "default-src 'self'; img-src 'self' blob:; base-uri 'none'; frame-ancestors 'none'",
        ),
        ("cross-origin-resource-policy", "same-origin"),
        ("x-content-type-options", "nosniff"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
