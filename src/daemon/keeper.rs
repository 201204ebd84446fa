//! When a camera's background is saved and restored.

use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::state_file::{StateFile, completed};
use crate::frame::{Background, Picture};
use crate::mask::Polygon;
use crate::saved::SavedState;

/// A background that has just been learned is saved after this long, so that a power cut does not lose it.
const FIRST_SAVE: Duration = Duration::from_secs(30);

pub struct Keeper {
    file: StateFile,
    privacy: Vec<Polygon>,
    interval: Duration,
    /// What was loaded, until there is a frame to complete it with.
    loaded: Option<SavedState>,
    /// Whether the background is a good one to keep. That of a covered lens, say, is not.
    is_worth_saving: bool,
    next_save: Option<Instant>,
    saver: Option<JoinHandle<bool>>,
}

impl Keeper {
    pub fn new(file: StateFile) -> Self {
        let (privacy, interval) = Default::default();
        Self { file, privacy, interval, loaded: None, is_worth_saving: false, next_save: None, saver: None }
    }

    pub fn load(&mut self) {
        self.loaded = self.file.load();
    }

    pub fn configure(&mut self, privacy: &[Polygon], interval: Duration) {
        self.interval = interval;
        self.next_save = self.next_save.map(|due| due.min(Instant::now() + interval));
        if self.privacy != privacy {
            self.privacy = privacy.into();
            self.wait_for_saver();
            self.file.blank(privacy);
        }
    }

    /// The background that was loaded, the first time that it is asked for.
    pub fn restore(&mut self, first: &Picture) -> Option<Background> {
        self.loaded.take().map(|state| completed(state.background, first))
    }

    pub fn is_worth_saving(&self) -> bool {
        self.is_worth_saving
    }

    /// Only a frame sets the time of the next save, so a camera that is offline writes nothing.
    pub fn judge(&mut self, is_worth_saving: bool) {
        self.is_worth_saving = is_worth_saving;
        if is_worth_saving {
            self.next_save.get_or_insert_with(|| Instant::now() + FIRST_SAVE.min(self.interval));
        }
    }

    /// Saves on another thread, if it is time. `is_ready` tells whether more frames are to be expected.
    pub fn save_if_due(&mut self, is_ready: bool, state: impl FnOnce() -> Option<SavedState>) {
        let is_busy = self.saver.as_ref().is_some_and(|saver| !saver.is_finished());
        if is_busy || self.next_save.is_none_or(|due| Instant::now() < due) {
            return;
        }
        self.next_save = is_ready.then(|| Instant::now() + self.interval);
        if let Some(state) = self.is_worth_saving.then(state).flatten() {
            let (file, privacy) = (self.file.clone(), self.privacy.clone());
            self.saver = std::thread::Builder::new().name("save".into()).spawn(move || file.save(state, &privacy)).ok();
        }
    }

    pub fn save_now(&mut self, state: impl FnOnce() -> Option<SavedState>) {
        self.wait_for_saver();
        self.is_worth_saving.then(state).flatten().map(|state| self.file.save(state, &self.privacy));
    }

    pub fn forget(&mut self) {
        (self.loaded, self.is_worth_saving, self.next_save) = (None, false, None);
        self.wait_for_saver();
        self.file.remove();
    }

    fn wait_for_saver(&mut self) {
        self.saver.take().map(JoinHandle::join);
    }
}
