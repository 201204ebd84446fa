//! The `[[hook]]` tables. They come from the file alone: no [`Edit`](super::Edit) can write one.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use ureq::http::Uri;

use super::error::Result;
use super::table::Table;
use crate::capture::Secret;
use crate::events::EventKind;

pub const MAX_HOOKS: usize = 16;
pub(super) const KEYS: &[&str] = &["url", "command", "events", "timeout_seconds", "retries", "attach_snapshot"];

/// Something to call when an event happens. `Display` shows no secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hook {
    pub target: HookTarget,
    /// The types of event that call it.
    pub events: Vec<String>,
    /// Of each attempt.
    pub timeout: Duration,
    /// Attempts after the first.
    pub retries: usize,
    /// Whether the body that a URL gets holds the picture.
    pub attach_snapshot: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HookTarget {
    /// Whoever knows a webhook's path can call it.
    Url(Secret),
    /// A program and its arguments.
    Command(Vec<String>),
}

impl fmt::Display for Hook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.target {
            HookTarget::Url(url) => f.write_str(&server_of(url.expose()).unwrap_or_default()),
            HookTarget::Command(words) => f.write_str(words.first().map_or("", String::as_str)),
        }
    }
}

/// The scheme, host and port, if it is a URL that can be called.
fn server_of(url: &str) -> Option<String> {
    let url: Uri = url.parse().ok()?;
    let scheme = url.scheme_str().filter(|scheme| matches!(*scheme, "http" | "https"))?;
    let (host, server) = (url.host()?, url.authority()?.as_str().rsplit('@').next()?);
    // What follows a colon and is no port is a password with a slash in it.
    (!host.is_empty() && (server == host || url.port().is_some())).then(|| format!("{scheme}://{server}"))
}

pub(super) fn all(root: &Table) -> Result<Vec<Hook>> {
    let hook = |table: &Table| {
        Ok(Hook {
            target: target(table)?,
            events: events(table)?,
            timeout: table.seconds("timeout_seconds", 0.1..=600.0)?.unwrap_or(Duration::from_secs(10)),
            retries: table.whole("retries", 0..=10)?.unwrap_or(3),
            attach_snapshot: table.flag("attach_snapshot")?.unwrap_or(false),
        })
    };
    root.tables("hook", KEYS, MAX_HOOKS)?.iter().map(hook).collect()
}

fn target(table: &Table) -> Result<HookTarget> {
    let secret = |text: &str| server_of(text.trim()).map(|_| Secret::new(text.trim()));
    let url = table.parsed("url", "a URL that starts with http:// or https://, with spaces written as %20", secret)?;
    let expected = "a list such as [\"program\", \"argument\"], since no shell reads it";
    match (url, table.texts("command", expected)?) {
        (Some(url), None) => Ok(HookTarget::Url(url)),
        (None, Some(words)) if words[0].is_empty() || words.iter().any(|word| word.contains('\0')) => {
            Err(table.error("command", format!("is not valid, expected {expected}")))
        }
        (None, Some(mut words)) => {
            // A bare name is looked up in PATH.
            if Path::new(&words[0]).components().count() > 1 {
                words[0] = table.folder.join(&words[0]).to_string_lossy().into();
            }
            Ok(HookTarget::Command(words))
        }
        (Some(_), Some(_)) => Err(table.error("command", "is given as well as url, expected one of the two")),
        (None, None) => Err(table.error("url", "is missing, and so is command")),
    }
}

fn events(table: &Table) -> Result<Vec<String>> {
    let words = table.texts("events", "a list such as [\"visit_start\", \"visit_end\"]")?;
    let known = |word: &String| table.one_of("events", word, &EventKind::NAMES).map(String::from);
    words.unwrap_or_else(|| vec!["visit_start".into()]).iter().map(known).collect()
}
