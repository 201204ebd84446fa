//! Who may use the API: whoever has the token or a session that it opened, and never another site's page.

use std::io;
use std::path::Path;
use std::sync::Arc;

use axum::Extension;
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, AsHeaderName, COOKIE, HOST, ORIGIN, SET_COOKIE, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use parking_lot::RwLock;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::Shared;
use super::error::{ApiError, ApiResult};
use super::sessions::{LIFETIME, SessionKey, Sessions};
use crate::disk;
use crate::publish::random_hex;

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

    fn is(&self, given: &str) -> bool {
        given.as_bytes().ct_eq(self.0.as_bytes()).into()
    }
}

/// The token, and the sessions that it has opened.
pub struct Access {
    token: RwLock<Token>,
    sessions: Arc<Sessions>,
}

/// How a request got in.
#[derive(Clone)]
pub(super) enum Pass {
    Token,
    Session(Arc<Sessions>, SessionKey),
}

impl Pass {
    /// For answers that go on: waits until they must stop.
    pub async fn ended(self) {
        match self {
            Self::Token => std::future::pending().await,
            Self::Session(sessions, key) => sessions.ended(&key).await,
        }
    }
}

impl Access {
    pub fn new(token: Token, state_dir: &Path) -> Self {
        Self { token: RwLock::new(token), sessions: Arc::new(Sessions::load(state_dir.join("sessions"))) }
    }

    /// Another token ends all sessions.
    pub fn set_token(&self, token: Token) {
        let old = std::mem::replace(&mut *self.token.write(), token);
        if !self.token.read().is(&old.0) {
            self.sessions.end_all();
            self.sessions.save();
        }
    }

    /// The token as it goes into a link.
    pub fn escaped_token(&self) -> String {
        utf8_percent_encode(&self.token.read().0, NON_ALPHANUMERIC).to_string()
    }

    /// The token is part of it, so that one which was changed while the daemon was stopped ends its sessions too.
    fn key_of(&self, cookie: &str) -> SessionKey {
        hex::encode(Sha256::new().chain_update(cookie).chain_update("\n").chain_update(&self.token.read().0).finalize())
    }

    fn admit(&self, headers: &HeaderMap) -> Option<Pass> {
        if let Some((scheme, given)) = header(headers, AUTHORIZATION).and_then(|value| value.split_once(' '))
            && scheme.eq_ignore_ascii_case("bearer")
        {
            return self.token.read().is(given.trim()).then_some(Pass::Token);
        }
        self.session_of(headers).map(|key| Pass::Session(self.sessions.clone(), key))
    }

    fn session_of(&self, headers: &HeaderMap) -> Option<SessionKey> {
        let start = format!("{}=", cookie_name(headers));
        let cookies = headers.get_all(COOKIE).into_iter().flat_map(|list| list.as_bytes().split(|&byte| byte == b';'));
        let ours = cookies.filter_map(|cookie| str::from_utf8(cookie).ok()?.trim().strip_prefix(&start));
        ours.map(|cookie| self.key_of(cookie)).find(|key| self.sessions.is_open(key, Timestamp::now()))
    }

    /// Ends the browser's session, and begins the one of `cookie` if that is given.
    async fn replace_session(&self, headers: &HeaderMap, cookie: Option<String>) -> Response {
        self.session_of(headers).inspect(|key| self.sessions.end(key));
        cookie.as_ref().inspect(|cookie| self.sessions.begin(self.key_of(cookie), Timestamp::now()));
        let sessions = self.sessions.clone();
        let _ = tokio::task::spawn_blocking(move || sessions.save()).await;

        let is_https = header(headers, ORIGIN).is_some_and(|origin| origin.starts_with("https:"));
        let (name, secure) = (cookie_name(headers), if is_https { "; Secure" } else { "" });
        let (value, seconds) = cookie.map(|cookie| (cookie, LIFETIME.as_secs())).unwrap_or_default();
        let cookie = format!("{name}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Strict{secure}");
        (StatusCode::NO_CONTENT, [(SET_COOKIE, cookie)]).into_response()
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

fn ask_for_token() -> Response {
    let error = ApiError::new(StatusCode::UNAUTHORIZED, "expected the header `Authorization: Bearer TOKEN`");
    ([(WWW_AUTHENTICATE, "Bearer")], error).into_response()
}

pub(super) async fn guard(State(api): Shared, mut request: Request, next: Next) -> Response {
    if is_from_another_site(request.headers()) {
        return ApiError::new(StatusCode::FORBIDDEN, "pages from other sites may not use this API").into_response();
    }
    let Some(pass) = api.access.admit(request.headers()) else { return ask_for_token() };
    request.extensions_mut().insert(pass);
    next.run(request).await
}

pub(super) async fn sign_in(State(api): Shared, pass: Extension<Pass>, headers: HeaderMap) -> ApiResult<Response> {
    // A session that could begin another would never have to end.
    let Pass::Token = *pass else { return Ok(ask_for_token()) };
    let cookie = random_hex::<32>().map_err(|error| ApiError::new(StatusCode::SERVICE_UNAVAILABLE, error))?;
    Ok(api.access.replace_session(&headers, Some(cookie)).await)
}

pub(super) async fn sign_out(State(api): Shared, headers: HeaderMap) -> Response {
    api.access.replace_session(&headers, None).await
}
