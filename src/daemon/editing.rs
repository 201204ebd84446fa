//! What the API asks of the configuration: edits, connection tests, and a look at the file.

use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;

use super::link;
use super::supervisor::{Supervisor, parse};
use crate::capture::Stop;
use crate::config::{CameraConfig, ChangeError, Difference, Edit};
use crate::frame::Size;
use crate::publish::http::Admin;
use crate::publish::live::Command;

/// Each connection test holds a thread for as long as its camera stays silent, so further ones wait their turn.
static PROBES: Semaphore = Semaphore::const_new(2);

impl Supervisor {
    pub async fn handle(&mut self, request: Admin) {
        match request {
            Admin::Reload(reply) => drop(reply.send(self.reload().await)),
            Admin::Compare(reply) => drop(reply.send(self.compare())),
            Admin::Edit(edit, reply) => drop(reply.send(self.edit(edit).await)),
            Admin::Probe(edit, mut reply) => {
                let camera = self.camera_after(&edit);
                tokio::spawn(async move {
                    tokio::select! {
                        outcome = async { probe(camera?).await } => drop(reply.send(outcome)),
                        () = reply.closed() => {}
                    }
                });
            }
        }
    }

    /// What a reload would change.
    fn compare(&self) -> Result<Vec<Difference>, ChangeError> {
        let in_file = self.file.reread().and_then(|file| parse(&file, self.model));
        Ok(self.config.differences(&in_file.map_err(|error| ChangeError::Invalid(error.to_string()))?))
    }

    /// Nothing is applied unless it is valid and has been saved.
    async fn edit(&mut self, edit: Edit) -> Result<(), ChangeError> {
        if let Edit::Change(name, changes) = &edit {
            let revision = self.api.hub.feed(name).map(|feed| feed.setup().revision());
            if changes.revision.is_some() && changes.revision != revision {
                return Err(ChangeError::Conflict(format!("the settings of {name:?} were changed meanwhile")));
            }
            if changes.model.is_some() && self.model.is_some() {
                return Err(ChangeError::Invalid("the model is fixed by --model".into()));
            }
        }
        let file = self.file.edited(&edit)?;
        let config = parse(&file, self.model)?;
        let (new, old, gains_secret) = (file.clone(), self.file.clone(), edit.may_add_secret());
        spawn_blocking(move || new.save_over(&old, gains_secret)).await.map_err(ChangeError::failed)??;
        self.adopt(file, config, edit.renaming()).await.map_err(ChangeError::failed)?;
        if let Some(feed) = edit.reconnects().and_then(|name| self.api.hub.feed(name)) {
            let _ = feed.obey(Command::Retry).await;
        }
        Ok(())
    }

    /// Goes through the same checks as the edit would, and saves nothing.
    fn camera_after(&self, edit: &Edit) -> Result<CameraConfig, ChangeError> {
        let camera = self.file.edited(edit)?.parse()?.camera(edit.camera()).cloned();
        camera.ok_or_else(|| ChangeError::Invalid("there is no such camera".into()))
    }
}

async fn probe(camera: CameraConfig) -> Result<Size, ChangeError> {
    let place = PROBES.acquire().await.map_err(ChangeError::failed)?;
    let stop = Stop::default();
    let _cancelled = stop.on_drop();
    let size = spawn_blocking(move || {
        let _place = place;
        link::probe(&camera.source, &camera.options, &stop).map(|frame| frame.picture().size())
    });
    size.await.map_err(ChangeError::failed)?.map_err(|error| ChangeError::Invalid(error.to_string()))
}
