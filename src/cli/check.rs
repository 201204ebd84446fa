//! `bgsubd check`: validates a configuration without starting anything.

use std::io::Write;
use std::path::PathBuf;

use super::UsageError;
use crate::config::Config;

#[derive(clap::Args)]
pub struct CheckArgs {
    /// The configuration file
    #[arg(long, value_name = "FILE")]
    config: PathBuf,
}

pub fn run(args: CheckArgs) -> anyhow::Result<()> {
    let config = Config::load(&args.config).map_err(|error| UsageError(error.to_string()))?;
    let mut out = std::io::stdout().lock();
    writeln!(
        out,
        "The configuration is valid{}.",
        if config.cameras.is_empty() { ", but has no cameras" } else { "" }
    )?;
    for camera in &config.cameras {
        let settings = &camera.settings;
        writeln!(
            out,
            "{}: {}, model {}, sensitivity {}, zones {}, lines {}, ignored areas {}, private areas {}{}",
            camera.name(),
            camera.source,
            settings.model.kind,
            settings.sensitivity,
            settings.zones.len(),
            settings.lines.len(),
            settings.ignore.len(),
            settings.privacy.len(),
            if camera.clips {
                format!(", clips from {}", camera.clip_source.as_ref().unwrap_or(&camera.source))
            } else {
                String::new()
            },
        )?;
    }
    for (number, hook) in (1..).zip(&config.hooks) {
        writeln!(out, "Hook {number}: {hook}, for {}", hook.events.join(", "))?;
    }
    Ok(())
}
