//! From TOML to each stage's checked parameters. docs/configuration.md lists the keys.

mod camera;
mod edit;
mod file;
mod services;
mod table;

use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

pub use camera::{CameraConfig, MAX_AREAS, MAX_CAMERAS, MAX_CORNERS, MAX_NAME_LETTERS};
pub use edit::camera_text;
pub use file::{ConfigFile, FileError, MAX_FILE_BYTES};
pub use table::ConfigError;
use table::{Result, Table};

use crate::publish::history::HistorySettings;
use crate::publish::mqtt::MqttSettings;

pub const DEFAULT_LISTEN: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 8470);
const KEYS: &[&str] = &["state_dir", "threads", "save_interval_minutes", "http", "masks", "mqtt", "history", "camera"];

/// A configuration that has passed every check.
#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    pub state_dir: PathBuf,
    /// How many frames are analysed at once.
    pub threads: usize,
    /// How often each background is saved.
    pub save_interval: std::time::Duration,
    pub listen: SocketAddr,
    pub token_file: PathBuf,
    /// `None` for the default place.
    pub mask_socket: Option<PathBuf>,
    pub mqtt: Option<MqttSettings>,
    pub history: HistorySettings,
    pub cameras: Vec<CameraConfig>,
}

impl Config {
    pub fn load(path: &Path) -> std::result::Result<Self, FileError> {
        ConfigFile::read(path)?.parse()
    }

    /// Relative paths start from `folder`. Password and certificate files are read, and nothing is written.
    pub fn parse(text: &str, folder: &Path) -> Result<Self> {
        let document = toml_edit::Document::parse(text).map_err(|error| ConfigError::syntax(text, &error))?;
        let root = Table::root(text, folder, document.as_table(), KEYS)?;
        let state_dir = root.path("state_dir")?.unwrap_or_else(default_state_dir);
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let minutes = root.number("save_interval_minutes", 0.001..=10_080.0)?.unwrap_or(60.0);
        let http = root.table("http", &["listen", "token_file"])?;
        Ok(Self {
            threads: root.whole("threads", 1..=256)?.unwrap_or(cores),
            save_interval: std::time::Duration::from_secs_f64(minutes * 60.0),
            listen: services::listen(&http)?.unwrap_or(DEFAULT_LISTEN),
            token_file: http.path("token_file")?.unwrap_or_else(|| state_dir.join("token")),
            mask_socket: root.table("masks", &["socket"])?.path("socket")?,
            mqtt: services::mqtt(&root)?,
            history: services::history(&root)?,
            cameras: camera::all(&root)?,
            state_dir,
        })
    }
}

/// What systemd made for the service, or else the user's own place for state.
fn default_state_dir() -> PathBuf {
    let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let users = || variable("XDG_STATE_HOME").or_else(|| Some(variable("HOME")?.join(".local/state")));
    variable("STATE_DIRECTORY").unwrap_or_else(|| users().unwrap_or("/var/lib".into()).join("bgsubd"))
}

fn is_key(word: &str) -> bool {
    [KEYS, camera::KEYS, services::MQTT_KEYS, &["listen", "token_file", "socket", "polygon"]].concat().contains(&word)
}
