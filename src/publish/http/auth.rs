//! Who may use the API: whoever has the token, and never another site's page.

use std::io;
use std::path::Path;

use axum::Json;
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, AsHeaderName, COOKIE, HOST, ORIGIN, SET_COOKIE, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use clap::ValueEnum;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use subtle::ConstantTimeEq;

use super::{ApiError, Shared};
use crate::model::ModelKind;
use crate::publish::{disk, random_hex};

const COOKIE_SECONDS: u32 = 365 * 24 * 3600;

/// The secret that opens the API.
pub struct Token(String);

impl Token {
    /// Reads the file, or creates it with a random token that only its owner can read.
    pub fn load(path: &Path) -> io::Result<Self> {
        let text = disk::read_or_create(path, random_hex::<32>)?;
        if text.is_empty() || !text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
            return Err(io::Error::other("expected one line of ASCII text; delete the file to get a new token"));
        }
        Ok(Self(text))
    }

    /// The token as it goes into a link or a cookie.
    pub fn escaped(&self) -> String {
        utf8_percent_encode(&self.0, NON_ALPHANUMERIC).to_string()
    }

    fn admits(&self, headers: &HeaderMap) -> bool {
        let equal = |given: &str, own: &str| bool::from(given.as_bytes().ct_eq(own.as_bytes()));
        if let Some((scheme, given)) = header(headers, AUTHORIZATION).and_then(|value| value.split_once(' '))
            && scheme.eq_ignore_ascii_case("bearer")
        {
            return equal(given.trim(), &self.0);
        }
        let own = format!("{}={}", cookie_name(headers), self.escaped());
        let lists = headers.get_all(COOKIE).into_iter().map(|list| String::from_utf8_lossy(list.as_bytes()));
        lists.into_iter().any(|list| list.split(';').any(|cookie| equal(cookie.trim(), &own)))
    }
}

fn header(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

/// Cookies do not tell ports apart, so two daemons on one host need two names.
fn cookie_name(headers: &HeaderMap) -> String {
    format!("bgsubd-{:08x}", crc32fast::hash(header(headers, HOST).unwrap_or_default().as_bytes()))
}

/// Whether a browser sent this for a page that is not ours. Other programs send neither header.
fn is_from_another_site(headers: &HeaderMap) -> bool {
    match (header(headers, "sec-fetch-site"), headers.contains_key(ORIGIN)) {
        (Some(site), _) => !matches!(site, "same-origin" | "none"),
        (None, true) => {
            let origin = header(headers, ORIGIN).and_then(|origin| origin.split_once("://"));
            origin.is_none_or(|(_, authority)| Some(authority) != header(headers, HOST))
        }
        (None, false) => false,
    }
}

pub(super) async fn guard(State(api): Shared, request: Request, next: Next) -> Response {
    if is_from_another_site(request.headers()) {
        return ApiError::new(StatusCode::FORBIDDEN, "pages from other sites may not use this API").into_response();
    }
    if !api.token.read().admits(request.headers()) {
        let error = ApiError::new(StatusCode::UNAUTHORIZED, "expected the header `Authorization: Bearer TOKEN`");
        return ([(WWW_AUTHENTICATE, "Bearer")], error).into_response();
    }
    next.run(request).await
}

/// What the page needs to know about the daemon.
pub(super) async fn session(State(api): Shared) -> Json<Value> {
    let describe = |kind: &ModelKind| {
        let about = kind.to_possible_value().and_then(|value| Some(value.get_help()?.to_string()));
        json!({ "name": kind, "about": about })
    };
    let models: Vec<_> = ModelKind::value_variants().iter().map(describe).collect();
    Json(json!({ "version": env!("CARGO_PKG_VERSION"), "has_config_file": api.has_config_file, "models": models }))
}

pub(super) async fn sign_in(State(api): Shared, headers: HeaderMap) -> impl IntoResponse {
    set_cookie(&headers, &api.token.read().escaped(), COOKIE_SECONDS)
}

pub(super) async fn sign_out(headers: HeaderMap) -> impl IntoResponse {
    set_cookie(&headers, "", 0)
}

fn set_cookie(headers: &HeaderMap, value: &str, seconds: u32) -> impl IntoResponse + use<> {
    let is_https = header(headers, ORIGIN).is_some_and(|origin| origin.starts_with("https:"));
    let (name, secure) = (cookie_name(headers), if is_https { "; Secure" } else { "" });
    let cookie = format!("{name}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Strict{secure}");
    (StatusCode::NO_CONTENT, [(SET_COOKIE, cookie)])
}
