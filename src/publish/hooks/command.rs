//! One attempt to run a command for an event.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;
use tempfile::NamedTempFile;

use super::Setback;
use crate::capture::Stop;

const POLL: Duration = Duration::from_millis(20);
/// What systemd meant for the daemon alone.
const OWN_VARIABLES: [&str; 3] = ["NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID"];

pub(super) fn run(
    words: &[String],
    message: &Value,
    jpeg: Option<Vec<u8>>,
    timeout: Duration,
    stop: &Stop,
) -> Result<(), Setback> {
    let (program, arguments) = words.split_first().ok_or(Setback::passing("the command is empty"))?;
    let mut command = Command::new(program);
    // The daemon's standard output may be carrying masks. In a group of its own, it can be killed with its children.
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::null()).process_group(0);
    OWN_VARIABLES.iter().for_each(|name| _ = command.env_remove(name));
    // On a full disk, the event still goes out.
    let snapshot = jpeg.and_then(|jpeg| temporary_file(&jpeg).ok());
    command.envs(snapshot.as_ref().map(|file| ("BGSUBD_SNAPSHOT", file.path())));
    let mut child = command.spawn().map_err(|error| Setback::passing(format!("cannot start it: {error}")))?;
    // A command that does not read could block the write.
    let (input, line) = (child.stdin.take(), format!("{message}\n"));
    let _ = std::thread::Builder::new().spawn(move || input.map(|mut input| input.write_all(line.as_bytes())));
    match wait(&mut child, timeout, stop).map_err(Setback::passing)? {
        Some(status) if status.success() => Ok(()),
        Some(status) => Err(Setback::passing(format!("it ended with {status}"))),
        None if stop.is_stopped() => Err(Setback::passing("it was killed, since the hook is stopping")),
        None => Err(Setback::passing(format!("it was killed after {} s", timeout.as_secs_f64()))),
    }
}

fn temporary_file(jpeg: &[u8]) -> io::Result<NamedTempFile> {
    let mut file = tempfile::Builder::new().prefix("bgsubd-").suffix(".jpg").tempfile()?;
    file.write_all(jpeg).map(|()| file)
}

/// `None` if it had to be killed.
fn wait(child: &mut Child, timeout: Duration, stop: &Stop) -> io::Result<Option<ExitStatus>> {
    let deadline = Instant::now() + timeout;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        if Instant::now() >= deadline || stop.wait(POLL) {
            // It may have left its group.
            let _ = (kill_process_group(Pid::from_child(child), Signal::KILL), child.kill());
            return child.wait().map(|_| None);
        }
    }
}
