//! The browsers that are signed in. Their cookies are random, so that they can end while the token stays.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::disk;

pub const LIFETIME: SignedDuration = SignedDuration::from_hours(30 * 24);
/// The oldest ends when another begins.
const MAX_SESSIONS: usize = 100;

/// A hash of a cookie, from which the cookie cannot be made again.
pub type SessionKey = String;

pub struct Sessions {
    starts: watch::Sender<BTreeMap<SessionKey, Timestamp>>,
    /// Locked while it is written.
    file: Mutex<PathBuf>,
}

/// A session that began while the clock was far ahead does not last for that much longer.
fn has_expired(start: Timestamp, now: Timestamp) -> bool {
    now.duration_since(start).abs() >= LIFETIME
}

impl Sessions {
    /// Without a usable file, everybody signs in again.
    pub fn load(file: PathBuf) -> Self {
        let starts = std::fs::read(&file).ok().and_then(|json| serde_json::from_slice(&json).ok());
        Self { starts: watch::Sender::new(starts.unwrap_or_default()), file: Mutex::new(file) }
    }

    pub fn is_open(&self, key: &str, now: Timestamp) -> bool {
        self.starts.borrow().get(key).is_some_and(|&start| !has_expired(start, now))
    }

    pub fn begin(&self, key: SessionKey, now: Timestamp) {
        self.starts.send_modify(|starts| {
            starts.retain(|_, start| !has_expired(*start, now));
            let oldest = starts.values().min().copied().filter(|_| starts.len() >= MAX_SESSIONS);
            starts.retain(|_, start| Some(*start) != oldest);
            starts.insert(key, now);
        });
    }

    pub fn end(&self, key: &str) {
        self.starts.send_modify(|starts| _ = starts.remove(key));
    }

    pub fn end_all(&self) {
        self.starts.send_modify(BTreeMap::clear);
    }

    /// Waits until the session is over.
    pub async fn ended(&self, key: &str) {
        let mut starts = self.starts.subscribe();
        while self.is_open(key, Timestamp::now()) {
            // The wall clock may leap, so one long sleep would not do.
            let _ = tokio::time::timeout(std::time::Duration::from_secs(60), starts.changed()).await;
        }
    }

    /// On a full disk the file is deleted, since a session that has ended must not come back with a restart.
    pub fn save(&self) {
        let file = self.file.lock();
        let json = serde_json::to_vec(&*self.starts.borrow()).map_err(io::Error::from);
        if let Err(error) = json.and_then(|json| disk::replace(&file, &json, disk::PRIVATE)) {
            tracing::warn!("cannot write {}: {error}; browsers will sign in again after a restart", file.display());
            let _ = std::fs::remove_file(&*file);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_ends_with_age_and_when_too_many_follow_it() {
        let (sessions, second) = (Sessions::load(PathBuf::new()), SignedDuration::from_secs(1));
        let start: Timestamp = "2027-01-01T00:00:00Z".parse().unwrap();
        sessions.begin("first".into(), start);
        assert!(sessions.is_open("first", start + LIFETIME - second) && sessions.is_open("first", start - second));
        assert!(!sessions.is_open("first", start + LIFETIME) && !sessions.is_open("first", start - LIFETIME));
        for number in 1..=MAX_SESSIONS as i32 {
            assert!(sessions.is_open("first", start));
            sessions.begin(number.to_string(), start + number * second);
        }
        assert!(!sessions.is_open("first", start) && sessions.is_open("1", start));
    }
}
