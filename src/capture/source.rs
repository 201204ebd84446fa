//! Where video comes from, with the login kept apart from everything that is printed.

use std::ffi::OsStr;
use std::fmt;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

const SCHEMES: [&str; 4] = ["rtsp", "rtsps", "http", "https"];
/// FFmpeg cuts longer URLs short without a word.
const MAX_URL_BYTES: usize = 1000;
/// What would end or split the login of a URL.
const RESERVED: &AsciiSet =
    &CONTROLS.add(b' ').add(b'#').add(b'%').add(b'+').add(b'/').add(b':').add(b'?').add(b'@').add(b'[').add(b']');

/// A password. It cannot be displayed or serialised by accident.
#[derive(Clone, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(transparent)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

/// Why some text names no source. No message quotes the text, which may hold a password.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum SourceError {
    #[error("the source is empty, expected a URL, a device or a file")]
    Empty,
    #[error("unknown kind of URL, expected one that starts with rtsp://, rtsps://, http:// or https://")]
    Scheme,
    #[error("the URL has no valid host and port, expected the form rtsp://user:password@host:554/path")]
    Host,
    #[error("cannot tell where the URL's password ends: write / in a password as %2F, and @ in a path as %40")]
    Ambiguous,
    #[error("the URL holds a control character, or is over {MAX_URL_BYTES} bytes long")]
    Malformed,
}

/// A source of video. `Display` and `Debug` show no login.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Stdin,
    /// A video file, or a folder of numbered images.
    Path(PathBuf),
    /// A V4L2 device.
    Webcam(PathBuf),
    /// An RTSP or HTTP stream.
    Network(Address),
}

impl Source {
    /// Reads `-`, a URL as it is pasted, or a path.
    pub fn parse(text: impl AsRef<OsStr>) -> Result<Self, SourceError> {
        let path = Path::new(text.as_ref());
        let text = path.to_string_lossy();
        if text.is_empty() {
            Err(SourceError::Empty)
        } else if text == "-" {
            Ok(Self::Stdin)
        } else if path.exists() && !text.starts_with("/dev/") {
            Ok(Self::Path(path.into()))
        } else if let Some((scheme, rest)) = text.trim().split_once(":/") {
            match rest.strip_prefix('/') {
                Some(rest) => Address::parse(scheme, rest).map(Self::Network),
                None if rest.contains('@') => Err(SourceError::Scheme),
                None => Ok(Self::Path(path.into())),
            }
        } else if text.starts_with("/dev/video") || text.starts_with("/dev/v4l/") || links_to_webcam(path) {
            Ok(Self::Webcam(path.into()))
        } else if lacks_scheme(&text) {
            Err(SourceError::Scheme)
        } else {
            Ok(Self::Path(path.into()))
        }
    }

    /// Replaces the parts of a network source's login that are given. They are taken as typed.
    pub fn with_login(mut self, username: Option<String>, password: Option<Secret>) -> Self {
        if let Self::Network(address) = &mut self {
            address.username = username.or(address.username.take());
            address.password = password.or(address.password.take());
        }
        self
    }

    /// Whether it is a camera, which sets its own pace and never ends without a fault.
    pub fn is_live(&self) -> bool {
        matches!(self, Self::Webcam(_) | Self::Network(_))
    }
}

fn links_to_webcam(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.file_type().is_char_device())
        && path.canonicalize().is_ok_and(|target| target.to_string_lossy().starts_with("/dev/video"))
}

/// `user:password@host/path` would otherwise be quoted as the name of a missing file.
fn lacks_scheme(text: &str) -> bool {
    let is_path = ["/", "./", "../"].iter().any(|start| text.starts_with(start));
    text.rsplit_once('@').is_some_and(|(login, _)| login.contains(':') && (!is_path || login.contains("//")))
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdin => f.write_str("standard input"),
            Self::Path(path) | Self::Webcam(path) => path.display().fmt(f),
            Self::Network(address) => address.fmt(f),
        }
    }
}

/// A URL, split from its login.
#[derive(Clone, PartialEq, Eq)]
pub struct Address {
    scheme: &'static str,
    host: String,
    path: String,
    username: Option<String>,
    password: Option<Secret>,
}

impl Address {
    fn parse(scheme: &str, rest: &str) -> Result<Self, SourceError> {
        let scheme = SCHEMES.into_iter().find(|known| known.eq_ignore_ascii_case(scheme)).ok_or(SourceError::Scheme)?;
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
            host: host.into(),
            path: path.replace(' ', "%20"),
            username: (!username.is_empty()).then(|| decode(username)),
            password: password.map(|word| Secret(decode(word))),
        })
    }

    pub fn username(&self) -> Option<&str> {
        self.username.as_deref()
    }

    pub fn password(&self) -> Option<&Secret> {
        self.password.as_ref()
    }

    /// Without the port.
    pub fn host_name(&self) -> &str {
        without_port(&self.host)
    }

    /// Still a secret, since some cameras take their login as parameters.
    pub fn without_login(&self) -> Secret {
        Self { username: None, password: None, ..self.clone() }.url()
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
        Secret(format!("{name}:{word}@"))
    }

    pub(super) fn url(&self) -> Secret {
        Secret(format!("{}://{}{}{}", self.scheme, self.encoded_login().0, self.host, self.path))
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

fn without_port(host: &str) -> &str {
    match host.rsplit_once(':') {
        Some((name, port)) if port.parse::<u16>().is_ok() => name,
        _ => host,
    }
}

/// A name or address, with or without a port.
fn is_host(text: &str) -> bool {
    let name = without_port(text);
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn address(url: &str) -> Address {
        match Source::parse(url) {
            Ok(Source::Network(address)) => address,
            other => panic!("{url} gives {other:?}"),
        }
    }

    #[test]
    fn a_pasted_url_is_split_from_its_login() {
        for (url, password, shown) in [
            (" RTSP://me:hunter2@cam:554/main\n", Some("hunter2"), "rtsp://cam:554/main"),
            ("rtsp://me:hun@ter#2?:@cam/main", Some("hun@ter#2?:"), "rtsp://cam/main"),
            ("rtsp://me:hun/ter%2F100%@[::1]:8554", Some("hun/ter/100%"), "rtsp://[::1]:8554"),
            ("http://cam/live@2", None, "http://cam/live@2"),
            ("http://cam/video.cgi?pwd=hunter2&user=me", None, "http://cam/video.cgi?pwd=..."),
            ("rtsp://cam/user=me_password=hunter2.sdp", None, "rtsp://cam/user=..."),
        ] {
            assert_eq!(address(url).password().map(Secret::expose), password, "{url}");
            assert_eq!(format!("{:?}", address(url)), shown);
        }
    }

    #[test]
    fn a_doubtful_url_is_refused() {
        for (url, error) in [
            ("", SourceError::Empty),
            ("rstp://me:hunter2@cam/", SourceError::Scheme),
            ("rtsp:/me:hunter2@cam/", SourceError::Scheme),
            ("me:hunter2@cam/main", SourceError::Scheme),
            ("rtsp://me:hunter2/main", SourceError::Host),
            ("rtsp://", SourceError::Host),
            ("rtsp://me:123/4@cam/main", SourceError::Ambiguous),
            ("rtsp://me:hunter2@cam/main?mail=me@home", SourceError::Ambiguous),
            ("rtsp://cam/a\r\nCSeq: 1", SourceError::Malformed),
        ] {
            assert_eq!(Source::parse(url), Err(error), "{url}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn any_login_survives_encoding(name in "\\PC{1,12}", word in "\\PC{0,24}") {
            let source = Source::parse("rtsp://cam:554/main").unwrap().with_login(Some(name), Some(Secret::new(word)));
            let Source::Network(typed) = source else { unreachable!() };
            prop_assert_eq!(address(typed.url().expose()), typed);
        }

        #[test]
        fn no_pasted_password_is_shown(before in "[ -~]{0,6}", after in "[ -~]{0,6}") {
            let parsed = Source::parse(format!("rtsp://me:{before}hunter2{after}@cam/main"));
            let shown = format!("{parsed:?}");
            prop_assert!(!shown.contains("hunter2"), "{}", shown);
        }

        #[test]
        fn any_text_is_parsed_or_refused(text in "(rtsp://|http:/)?[a1:@/%?#=\\[\\]é .\\x00]{0,24}") {
            if let Ok(Source::Network(parsed)) = Source::parse(text) {
                prop_assert!(is_host(&parsed.host) && !parsed.url().expose().contains(char::is_control));
            }
        }
    }
}
