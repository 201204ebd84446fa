//! Where video comes from, with the login kept apart from everything that is printed.

use std::ffi::OsStr;
use std::fmt;
use std::net::Ipv4Addr;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use super::address::{Address, MAX_URL_BYTES, is_host, split_port};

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
    #[error("unknown kind of URL, expected one that starts with rtsp://, http:// or rtmp://, or the same with an s")]
    Scheme,
    #[error("the address lacks its start: put rtsp:// in front of it, or http:// for an MJPEG camera")]
    NoScheme,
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
    /// An RTSP, HTTP or RTMP stream.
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
        } else if lacks_scheme(text.trim()) {
            Err(SourceError::NoScheme)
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

    /// The path, or the whole URL but for its login. Its parameters may still hold a password.
    pub fn location(&self) -> String {
        if let Self::Network(address) = self { address.without_login().0 } else { self.to_string() }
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

/// `host/path` would otherwise be called a missing file, and quoted with the password that it may hold.
fn lacks_scheme(text: &str) -> bool {
    let is_path = ["/", "./", "../"].iter().any(|start| text.starts_with(start));
    let has_login =
        text.rsplit_once('@').is_some_and(|(login, _)| login.contains(':') && (!is_path || login.contains("//")));
    let host = text.split(['/', '?']).next().unwrap_or(text);
    let (name, port) = split_port(host);
    let is_local = [".local", ".lan", ".home", ".internal"].iter().any(|domain| name.ends_with(domain));
    let is_camera = port.is_some() || is_local || name.parse::<Ipv4Addr>().is_ok();
    has_login || is_host(host) && is_camera && !Path::new(host).exists()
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
            ("me:hunter2@cam/main", SourceError::NoScheme),
            ("192.0.2.7/stream1", SourceError::NoScheme),
            ("cam:554/main", SourceError::NoScheme),
            (" porch.local", SourceError::NoScheme),
            ("rtsp://me:hunter2/main", SourceError::Host),
            ("rtsp://", SourceError::Host),
            ("rtsp://me:123/4@cam/main", SourceError::Ambiguous),
            ("rtsp://me:hunter2@cam/main?mail=me@home", SourceError::Ambiguous),
            ("rtsp://cam/a\r\nCSeq: 1", SourceError::Malformed),
        ] {
            assert_eq!(Source::parse(url), Err(error), "{url}");
        }
    }

    #[test]
    fn a_login_follows_a_redirection_only_where_it_is_as_safe() {
        let follow = |from, to| address(from).redirected(to).ok().map(|next| next.unwrap().url().expose().to_owned());
        assert_eq!(follow("http://me:pw@cam/a", "https://CAM:8443/b").unwrap(), "https://me:pw@CAM:8443/b");
        assert_eq!(follow("rtsp://cam/a", "rtsp://other/b").unwrap(), "rtsp://other/b");
        assert_eq!(follow("rtsp://me:pw@cam/a", "rtsp://other/b"), None);
        assert_eq!(follow("https://me:pw@cam/a", "http://cam/b"), None);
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
                prop_assert!(is_host(parsed.host()) && !parsed.url().expose().contains(char::is_control));
            }
        }
    }
}
