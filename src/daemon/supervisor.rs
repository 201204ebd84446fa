//! The running configuration, and how a new one takes its place.

use std::sync::Arc;

use anyhow::Context;
use tokio::task::JoinSet;

use super::cameras::Cameras;
use super::systemd::Systemd;
use crate::config::{ChangeError, Config, ConfigFile, FileError};
use crate::events::{CameraState, Event};
use crate::model::ModelKind;
use crate::publish::http::{Api, Token};
use crate::publish::live::Notice;
use crate::publish::mqtt;

pub struct Supervisor {
    pub file: ConfigFile,
    pub config: Config,
    /// Overrules the model of every camera in the file.
    pub model: Option<ModelKind>,
    pub api: Arc<Api>,
    pub cameras: Cameras,
    pub systemd: Systemd,
    /// Holds the MQTT task, if there is one.
    pub mqtt: JoinSet<()>,
}

pub fn parse(file: &ConfigFile, model: Option<ModelKind>) -> Result<Config, FileError> {
    let mut config = file.parse()?;
    for camera in &mut config.cameras {
        camera.settings.model.kind = model.unwrap_or(camera.settings.model.kind);
    }
    Ok(config)
}

pub fn load_token(config: &Config) -> anyhow::Result<Token> {
    Token::load(&config.token_file).with_context(|| format!("cannot use {} as token_file", config.token_file.display()))
}

impl Supervisor {
    /// Starts MQTT and the hooks, and gives them the ends of what they heard begin before a daemon was killed.
    pub fn resume(&mut self, late_ends: Vec<Event>) -> anyhow::Result<()> {
        self.mqtt = self.start_mqtt(&self.config)?;
        self.api.hooks.configure(&self.config.hooks);
        for event in late_ends.into_iter().map(Arc::new) {
            if self.cameras.roster.lock().switches(&event.camera).armed {
                self.api.hooks.call(&event, None);
            }
            self.api.hub.tell(Notice::Event(event));
        }
        Ok(())
    }

    fn start_mqtt(&self, config: &Config) -> anyhow::Result<JoinSet<()>> {
        let mut task = JoinSet::new();
        if let Some(settings) = config.mqtt.clone() {
            let folder = &self.config.state_dir;
            let node = settings.node.clone().map_or_else(|| mqtt::default_node(folder), Ok);
            let node = node.with_context(|| format!("cannot use {}", folder.join("node").display()))?;
            task.spawn(mqtt::client(settings, &node, self.api.hub.clone()).context("cannot set up TLS for MQTT")?);
        }
        Ok(task)
    }

    /// Whatever is wrong with the file, the old configuration goes on running.
    pub async fn reload(&mut self) -> Result<(), ChangeError> {
        self.systemd.reloading();
        let outcome = self.try_reload().await.map_err(|error| ChangeError::Invalid(format!("{error:#}")));
        match &outcome {
            Ok(()) => tracing::info!("reloaded the configuration"),
            Err(error) => tracing::error!("{error}; the old configuration stays"),
        }
        self.systemd.ready();
        outcome
    }

    async fn try_reload(&mut self) -> anyhow::Result<()> {
        let file = self.file.reread()?;
        let mut config = parse(&file, self.model)?;
        // A token that lives in the state folder moves when that does, at the next start.
        if let Ok(name) = config.token_file.strip_prefix(&config.state_dir) {
            config.token_file = self.config.state_dir.join(name);
        }
        let token = load_token(&config)?;
        let fixed = [
            ("state_dir", config.state_dir == self.config.state_dir),
            ("threads", config.threads == self.config.threads),
            ("http.listen", config.listen == self.config.listen),
            ("masks.socket", config.mask_socket == self.config.mask_socket),
        ];
        self.adopt(file, config, None).await?;
        self.api.access.set_token(token);
        for (key, _) in fixed.into_iter().filter(|(_, is_same)| !is_same) {
            tracing::warn!("the change of {key} takes effect at the next start");
        }
        Ok(())
    }

    /// `renamed` is the old and the new name of a camera, if that is known to be what has changed.
    pub async fn adopt(
        &mut self,
        file: ConfigFile,
        config: Config,
        renamed: Option<(&str, &str)>,
    ) -> anyhow::Result<()> {
        if config.mqtt != self.config.mqtt {
            self.mqtt = self.start_mqtt(&config)?;
        }
        self.api.archive.configure(config.history, config.clips);
        self.api.hooks.configure(&config.hooks);
        self.cameras.apply(&config, renamed).await;
        let Config { state_dir, threads, listen, mask_socket, .. } = self.config.clone();
        (self.file, self.config) = (file, Config { state_dir, threads, listen, mask_socket, ..config });
        Ok(())
    }

    /// Feeds the watchdog only while every camera's thread makes progress.
    pub fn check_progress(&mut self) {
        self.cameras.roster.lock().save();
        let stuck = self.cameras.stuck(self.systemd.patience());
        if stuck.is_empty() {
            self.systemd.alive();
        } else if *self.api.stuck.read() != stuck {
            tracing::error!("the analysis of {} hangs", stuck.join(", "));
        }
        *self.api.stuck.write() = stuck;
        let feeds = self.api.hub.feeds();
        let ready = feeds.iter().filter(|feed| feed.health.lock().state == CameraState::Ready).count();
        self.systemd.status(format!("{ready} of {} cameras ready", feeds.len()));
    }
}
