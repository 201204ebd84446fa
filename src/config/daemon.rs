//! The configuration as a whole.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

use toml_edit::{Document, TomlError};

use super::areas;
use super::camera::{self, CameraConfig};
use super::error::{ConfigError, Result};
use super::hook::{self, Hook};
use super::mqtt::{self, MqttSettings};
use super::storage::{self, ClipLimits, HistorySettings};
use super::table::Table;
use super::text::line_at;
use crate::capture::Source;

pub const DEFAULT_LISTEN: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 8470);

const KEYS: &[&str] =
    &["state_dir", "threads", "save_interval_minutes", "http", "masks", "mqtt", "history", "clips", "hook", "camera"];
const HTTP_KEYS: &[&str] = &["listen", "token_file"];
const MASKS_KEYS: &[&str] = &["socket"];

/// A configuration that has passed every check.
#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    pub state_dir: PathBuf,
    /// How many frames are analysed at once.
    pub threads: usize,
    /// How often each background is saved.
    pub save_interval: Duration,
    pub listen: SocketAddr,
    pub token_file: PathBuf,
    /// `None` for the default place.
    pub mask_socket: Option<PathBuf>,
    pub mqtt: Option<MqttSettings>,
    pub history: HistorySettings,
    pub clips: ClipLimits,
    pub hooks: Vec<Hook>,
    pub cameras: Vec<CameraConfig>,
}

impl Config {
    /// Relative paths start from `folder`. Password and certificate files are read, and nothing is written.
    pub fn parse(text: &str, folder: &Path) -> Result<Self> {
        Self::parse_with(text, folder, None)
    }

    /// A camera that names no source gets `usual_source`, if there is one.
    pub(super) fn parse_with(text: &str, folder: &Path, usual_source: Option<Source>) -> Result<Self> {
        let document = Document::parse(text).map_err(|error| syntax_error(text, &error))?;
        let root = Table::root(text, folder, document.as_table(), KEYS)?;
        let state_dir = root.path("state_dir")?.unwrap_or_else(default_state_dir);
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let minutes = root.number("save_interval_minutes", 0.001..=10_080.0)?.unwrap_or(60.0);
        let http = root.table("http", HTTP_KEYS)?;
        let address = |text: &str| text.trim().replace("localhost:", "127.0.0.1:").parse().ok();
        let listen = http.parsed("listen", "an address and a port, such as \"127.0.0.1:8470\"", address)?;
        let history = storage::history(&root)?;
        Ok(Self {
            threads: root.whole("threads", 1..=256)?.unwrap_or(cores),
            save_interval: Duration::from_secs_f64(minutes * 60.0),
            listen: listen.unwrap_or(DEFAULT_LISTEN),
            token_file: http.path("token_file")?.unwrap_or_else(|| state_dir.join("token")),
            mask_socket: root.table("masks", MASKS_KEYS)?.path("socket")?,
            mqtt: mqtt::read(&root)?,
            history,
            clips: storage::clips(&root)?,
            hooks: hook::all(&root)?,
            cameras: camera::all(&root, history.enabled, usual_source, &state_dir)?,
            state_dir,
        })
    }

    pub fn camera(&self, name: &str) -> Option<&CameraConfig> {
        self.cameras.iter().find(|camera| camera.name() == name)
    }
}

/// What systemd made for the service, or else the user's own place for state.
fn default_state_dir() -> PathBuf {
    let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let users = || variable("XDG_STATE_HOME").or_else(|| Some(variable("HOME")?.join(".local/state")));
    variable("STATE_DIRECTORY").unwrap_or_else(|| users().unwrap_or("/var/lib".into()).join("bgsubd"))
}

/// Names the line's key only if it is one of ours: anything else may be part of a password.
fn syntax_error(text: &str, error: &TomlError) -> ConfigError {
    let tables = [KEYS, HTTP_KEYS, MASKS_KEYS, mqtt::KEYS, hook::KEYS, camera::KEYS];
    let known = [&tables[..], &areas::KEYS, &storage::KEYS].concat().concat();
    let line = error.span().map(|span| line_at(text.as_bytes(), span.start));
    let key = line.and_then(|line| text.lines().nth(line - 1)?.split_once('=')).map(|(key, _)| key.trim());
    let subject = key.filter(|key| known.contains(key)).map(|key| format!("{key}: ")).unwrap_or_default();
    ConfigError { line, problem: subject + error.message() }
}
