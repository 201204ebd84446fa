//! What systemd is told. Outside a service, all of this does nothing.

use std::ffi::OsStr;
use std::io;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::time::Duration;

use sd_notify::NotifyState;

/// How long a camera's thread may hang before it counts as stuck, unless the watchdog is quicker.
const PATIENCE: Duration = Duration::from_secs(30);
const CHECK_INTERVAL: Duration = Duration::from_secs(2);
/// An idle camera's thread comes round twice in this time.
const LEAST_PATIENCE: Duration = Duration::from_secs(1);

pub struct Systemd {
    watchdog: Option<Duration>,
    status: String,
}

impl Systemd {
    pub fn from_environment() -> Self {
        Self { watchdog: sd_notify::watchdog_enabled().filter(|limit| !limit.is_zero()), status: String::new() }
    }

    /// At most half of the watchdog's time, as systemd asks.
    pub fn check_interval(&self) -> Duration {
        self.watchdog.map_or(CHECK_INTERVAL, |limit| (limit / 4).min(CHECK_INTERVAL))
    }

    pub fn patience(&self) -> Duration {
        self.watchdog.map_or(PATIENCE, |limit| limit.clamp(LEAST_PATIENCE, PATIENCE))
    }

    pub fn ready(&self) {
        tell(&[NotifyState::Ready]);
    }

    /// [`Self::ready`] must follow, whether or not the reload works.
    pub fn reloading(&self) {
        tell(&[NotifyState::Reloading].into_iter().chain(NotifyState::monotonic_usec_now()).collect::<Vec<_>>());
    }

    pub fn stopping(&self) {
        tell(&[NotifyState::Stopping]);
    }

    pub fn alive(&self) {
        if self.watchdog.is_some() {
            tell(&[NotifyState::Watchdog]);
        }
    }

    /// One line for `systemctl status`.
    pub fn status(&mut self, status: String) {
        if status != self.status {
            tell(&[NotifyState::Status(&status)]);
            self.status = status;
        }
    }
}

fn tell(states: &[NotifyState]) {
    if let Some(Err(error)) = std::env::var_os("NOTIFY_SOCKET").map(|socket| send(&socket, states)) {
        tracing::debug!("cannot notify systemd: {error}");
    }
}

/// `sd_notify::notify` would take the name of an abstract socket for a path.
fn send(socket: &OsStr, states: &[NotifyState]) -> io::Result<usize> {
    let abstract_name = socket.as_encoded_bytes().strip_prefix(b"@");
    let address = abstract_name.map_or_else(|| SocketAddr::from_pathname(socket), SocketAddr::from_abstract_name)?;
    let message: String = states.iter().map(|state| format!("{state}\n")).collect();
    UnixDatagram::unbound()?.send_to_addr(message.as_bytes(), &address)
}
