//! The web page's files, built into the binary from `publish/page/`.

use axum::extract::State;
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};

use super::Shared;
use crate::model::ModelKind;

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../page/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = files![
    "camera-form.js",
    "camera/area-form.js",
    "camera/area-model.js",
    "camera/areas.js",
    "camera/connection.js",
    "camera/geometry.js",
    "camera/plot.js",
    "camera/sketch.js",
    "camera/stage.js",
    "camera/tuning.js",
    "camera/view.js",
    "camera/visit-settings.js",
    "grid.js",
    "history/filter.js",
    "history/list.js",
    "history/period.js",
    "history/timeline.js",
    "history/view.js",
    "history/visits.js",
    "index.html",
    "logo.svg",
    "main.js",
    "shared/api.js",
    "shared/arming.js",
    "shared/cameras.js",
    "shared/close-up.js",
    "shared/dom.js",
    "shared/events.js",
    "shared/live.js",
    "shared/notices.js",
    "shared/place.js",
    "shared/saving.js",
    "shared/screen.js",
    "shared/stored.js",
    "shared/timing.js",
    "shared/troubles.js",
    "shared/words.js",
    "sign-in.js",
    "style/base.css",
    "style/camera.css",
    "style/cards.css",
    "style/controls.css",
    "style/history.css",
    "style/pictures.css",
];

pub(super) fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    FILES.iter().fold(Router::new(), |router, &(name, text)| {
        let (path, kind) = match name.rsplit('.').next() {
            Some("html") => ("", "text/html; charset=utf-8"),
            Some("css") => (name, "text/css; charset=utf-8"),
            Some("svg") => (name, "image/svg+xml"),
            _ => (name, "text/javascript; charset=utf-8"),
        };
        router.route(&format!("/{path}"), get(async move || ([("content-type", kind)], text)))
    })
}

/// What the page needs to know about the daemon.
pub(super) async fn about(State(api): Shared) -> Json<Value> {
    let models = ModelKind::ALL.iter().map(|kind| json!({ "name": kind, "about": kind.about() })).collect::<Vec<_>>();
    Json(json!({ "version": env!("CARGO_PKG_VERSION"), "has_config_file": api.has_config_file, "models": models }))
}
