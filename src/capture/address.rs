//! The URL of a network camera, with the login kept apart from everything that is printed.

use std::fmt;
use std::net::SocketAddr;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::{CaptureError, Secret, SourceError};

/// With their usual ports. Those that end in `s` are the same over TLS.
const SCHEMES: [(&str, u16); 6] =
    [("rtsp", 554), ("rtsps", 322), ("http", 80), ("https", 443), ("rtmp", 1935), ("rtmps", 443)];
/// FFmpeg cuts longer URLs short without a word.
pub(super) const MAX_URL_BYTES: usize = 1000;
/// What would end or split the login of a URL.
const RESERVED: &AsciiSet =
    &CONTROLS.add(b' ').add(b'#').add(b'%').add(b'+').add(b'/').add(b':').add(b'?').add(b'@').add(b'[').add(b']');

/// A URL, split from its login.
#[derive(Clone, PartialEq, Eq)]
pub struct Address {
    scheme: &'static str,
    usual_port: u16,
    host: String,
    path: String,
    pub(super) username: Option<String>,
    pub(super) password: Option<Secret>,
}

impl Address {
    pub(super) fn parse(scheme: &str, rest: &str) -> Result<Self, SourceError> {
        let known = SCHEMES.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(scheme));
        let (scheme, usual_port) = known.ok_or(SourceError::Scheme)?;
        if rest.len() > MAX_URL_BYTES || rest.contains(char::is_control) {
            return Err(SourceError::Malformed);
        }
        let (login, location) = split_login(rest)?;
        let (host, path) = location.split_at(location.find(['/', '?']).unwrap_or(location.len()));
        if !is_host(host) {
            return Err(SourceError::Host);
        }
        let decode = |text| percent_decode_str(text).decode_utf8().map_or_else(|_| text.to_owned(), String::from);
        let (username, password) = login.split_once(':').map_or((login, None), |(name, word)| (name, Some(word)));
        Ok(Self {
            scheme,
            usual_port,
            host: host.into(),
            path: path.replace(' ', "%20"),
            username: (!username.is_empty()).then(|| decode(username)),
            password: password.map(|word| Secret::new(decode(word))),
        })
    }

    pub fn username(&self) -> Option<&str> {
        self.username.as_deref()
    }

    pub fn password(&self) -> Option<&Secret> {
        self.password.as_ref()
    }

    /// The name or IP address, without the port.
    pub fn host_name(&self) -> &str {
        split_port(&self.host).0
    }

    /// The whole URL but for its login. Its parameters may still hold a password.
    pub fn without_login(&self) -> Secret {
        Secret::new(format!("{}://{}{}", self.scheme, self.host, self.path))
    }

    pub(super) fn host(&self) -> &str {
        &self.host
    }

    pub(super) fn port(&self) -> u16 {
        split_port(&self.host).1.unwrap_or(self.usual_port)
    }

    pub(super) fn is_encrypted(&self) -> bool {
        self.scheme.ends_with('s')
    }

    pub(super) fn is_http(&self) -> bool {
        self.scheme.starts_with("http")
    }

    pub(super) fn is_rtsp(&self) -> bool {
        self.scheme.starts_with("rtsp")
    }

    /// `user:password@` as FFmpeg reads it, or nothing.
    pub(super) fn encoded_login(&self) -> Secret {
        if self.username.is_none() && self.password.is_none() {
            return Secret::default();
        }
        let [name, word] = [self.username(), self.password().map(Secret::expose)]
            .map(|text| utf8_percent_encode(text.unwrap_or_default(), RESERVED));
        Secret::new(format!("{name}:{word}@"))
    }

    pub(super) fn url(&self) -> Secret {
        Secret::new(format!("{}://{}{}{}", self.scheme, self.encoded_login().expose(), self.host, self.path))
    }

    /// The URL through a tunnel that does the TLS.
    pub(super) fn url_via(&self, entrance: SocketAddr) -> Secret {
        Self { scheme: self.scheme.trim_end_matches('s'), host: entrance.to_string(), ..self.clone() }.url()
    }

    /// Where a redirection leads, or `None` if it names no host. The login goes along to the same host alone, and
    /// never out of TLS.
    pub(super) fn redirected(&self, location: &str) -> Result<Option<Self>, CaptureError> {
        let Some(Ok(mut next)) = location.split_once("://").map(|(scheme, rest)| Self::parse(scheme, rest)) else {
            return Ok(None);
        };
        if next.username.is_none() && !self.encoded_login().expose().is_empty() {
            if !next.host_name().eq_ignore_ascii_case(self.host_name()) || self.is_encrypted() && !next.is_encrypted() {
                return Err(CaptureError::unusable(format!(
                    "the camera redirects to {next}, where its login is not sent: if you trust that address, use it"
                )));
            }
            (next.username, next.password) = (self.username.clone(), self.password.clone());
        }
        Ok(Some(next))
    }
}

/// Splits at the last `@`, so that a password may hold any character, unless that `@` could as well be in the path.
fn split_login(rest: &str) -> Result<(&str, &str), SourceError> {
    let Some((login, location)) = rest.rsplit_once('@') else { return Ok(("", rest)) };
    let Some((authority, _)) = login.split_once('/') else { return Ok((login, location)) };
    if !authority.contains([':', '@']) {
        Ok(("", rest))
    } else if is_host(authority.rsplit('@').next().unwrap_or(authority)) {
        Err(SourceError::Ambiguous)
    } else {
        Ok((login, location))
    }
}

pub(super) fn split_port(host: &str) -> (&str, Option<u16>) {
    host.rsplit_once(':').and_then(|(name, port)| Some((name, Some(port.parse().ok()?)))).unwrap_or((host, None))
}

/// A name or address, with or without a port.
pub(super) fn is_host(text: &str) -> bool {
    let (name, _) = split_port(text);
    let made_of = |name: &str, marks: &str| {
        !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || marks.contains(letter))
    };
    match name.strip_prefix('[').and_then(|name| name.strip_suffix(']')) {
        Some(ipv6) => made_of(ipv6, ":.%"),
        None => made_of(name, ".-_"),
    }
}

impl fmt::Display for Address {
    /// Stops at the first `=`, since some cameras take their login as parameters.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (path, hidden) = self.path.split_once('=').map_or((&*self.path, ""), |(path, _)| (path, "=..."));
        write!(f, "{}://{}{path}{hidden}", self.scheme, self.host)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
