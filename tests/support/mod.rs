//! What the test binaries share. Each takes it in with `#[path = "../support/mod.rs"] mod support;`.

// No binary uses all of it.
#![allow(dead_code)]

pub mod browser;
pub mod daemon;
pub mod masks;
pub mod mjpeg;
pub mod mosquitto;
pub mod rtsp;
pub mod webhook;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// Far longer than anything takes, even on a loaded machine.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub fn bgsubd() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_bgsubd"));
    command.stdin(Stdio::null());
    command
}

/// A generated street with people and cars, in H.264.
pub fn fixture() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/street/input.mp4")
}

/// Runs `ffmpeg -i INPUT OPTIONS OUTPUT`, with the options split at spaces, and returns `output`.
pub fn transcode(input: &Path, options: &str, output: impl Into<PathBuf>) -> PathBuf {
    let output = output.into();
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args(["-nostdin", "-v", "error", "-y", "-i"]).arg(input).args(options.split_whitespace()).arg(&output);
    let result = ffmpeg.output().expect("ffmpeg runs");
    assert!(result.status.success(), "ffmpeg {options}: {}", String::from_utf8_lossy(&result.stderr));
    output
}

/// Sends a signal such as `STOP` to a process that the test started.
pub fn send_signal(pid: u32, name: &str) {
    assert!(Command::new("sh").arg("-c").arg(format!("kill -{name} {pid}")).status().unwrap().success());
}

/// Polls until `check` gives a value, and panics with `what` if it never does.
pub fn wait_for<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(value) = check() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
