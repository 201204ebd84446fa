//! `bgsubd run`: the daemon, from a configuration file or for one source.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::Context;
use toml_edit::Value;

use super::UsageError;
use crate::capture::Source;
use crate::config::{ConfigFile, DEFAULT_LISTEN, MAX_NAME_LETTERS, NewCamera, camera_text};
use crate::daemon::{self, Launch};
use crate::model::ModelKind;
use crate::publish::files::Destinations;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("cameras").required(true).args(["source", "config"]))]
pub struct RunArgs {
    /// An RTSP or HTTP-MJPEG URL, /dev/videoN, or a file, which loops at its own speed
    source: Option<String>,
    /// The configuration file, which SIGHUP reloads
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    outputs: Destinations,
    /// The background model, for every camera
    #[arg(long, value_name = "NAME")]
    model: Option<ModelKind>,
    /// With SOURCE: where to serve the page and the API [default: 127.0.0.1:8470, or a free port]
    #[arg(long, value_name = "ADDRESS", conflicts_with = "config")]
    listen: Option<SocketAddr>,
    /// With SOURCE: where to keep the background, the token and the history [default: a temporary folder]
    #[arg(long, value_name = "DIR", conflicts_with = "config")]
    state_dir: Option<String>,
}

pub fn run(args: RunArgs) -> anyhow::Result<()> {
    let mut scratch = None;
    let (file, model) = match (&args.config, &args.state_dir) {
        (Some(path), _) => (ConfigFile::read(path).map_err(UsageError::new)?, args.model),
        (None, Some(state_dir)) => (args.describe_source(state_dir), None),
        (None, None) => {
            let mut builder = tempfile::Builder::new();
            builder.prefix("bgsubd-").permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
            (args.describe_source(&scratch.insert(builder.tempdir()?).path().to_string_lossy()), None)
        }
    };
    let config = daemon::parse(&file, model).map_err(|error| match error.path {
        Some(_) => UsageError::new(error),
        None => UsageError::new(error.error.problem.trim_start_matches("camera.")),
    })?;
    if config.cameras.len() != 1 && (args.outputs.masks.is_some() || args.outputs.overlay.is_some()) {
        return Err(UsageError::new("--masks and --overlay take one camera; for several, use the mask socket").into());
    }
    for camera in &config.cameras {
        args.outputs.check(&camera.source, file.path()).map_err(UsageError::new)?;
        // A camera may come up later, but a file that was just named on the command line will not.
        if args.source.is_some() && !camera.source.is_live() {
            daemon::probe(&camera.source, &camera.options, &Default::default())
                .with_context(|| format!("cannot read {}", camera.source))?;
        }
    }
    let or_any_port = args.source.is_some() && args.listen.is_none();
    daemon::run(Launch { file, config, model, outputs: args.outputs, or_any_port })
}

impl RunArgs {
    /// The configuration that the command line stands for. The page can change it like any other.
    fn describe_source(&self, state_dir: &str) -> ConfigFile {
        let source = self.source.clone().unwrap_or_default();
        let camera = camera_text(&NewCamera { name: camera_name(&source), source, ..NewCamera::default() });
        let (state_dir, listen) = (Value::from(state_dir), self.listen.unwrap_or(DEFAULT_LISTEN));
        let model = self.model.unwrap_or_default();
        ConfigFile::in_memory(format!("state_dir = {state_dir}\nhttp.listen = '{listen}'\n{camera}model = '{model}'\n"))
    }
}

/// A file gives its name, as it does in `segment`.
fn camera_name(source: &str) -> String {
    let stem = matches!(Source::parse(source), Ok(Source::Path(_))).then(|| Path::new(source).file_stem()).flatten();
    let name = stem.unwrap_or_default().to_string_lossy().replace(char::is_control, " ");
    match name.trim_matches(|letter: char| letter == '.' || letter.is_whitespace()) {
        "" => "camera".into(),
        name => name.chars().take(MAX_NAME_LETTERS).collect(),
    }
}
