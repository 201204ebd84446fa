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

/// An empty street at 320x180 and 10 fps, which somebody crosses from 6 to 9.5 s and then every 12 s.
pub fn crossings(seconds: u32, options: &str, output: impl Into<PathBuf>) -> PathBuf {
    let street = "trim=end_frame=1,scale=320:180,loop=-1:1,setpts=N/10/TB,fps=10,noise=c0s=3:c0f=t";
    let graph = format!("[0]{street}[s];testsrc2=s=24x56:r=10[f];[s][f]overlay=x=mod(t\\,12)*100-624:y=100");
    transcode(
        &fixture(),
        &format!("-filter_complex {graph} -t {seconds} -preset veryfast -threads 1 -bf 0 {options}"),
        output,
    )
}

/// One line of `ffprobe` for each packet or stream, such as for `packet=pts_time`.
pub fn probe(video: &Path, entries: &str) -> Vec<String> {
    let mut ffprobe = Command::new("ffprobe");
    let output = ffprobe.args(["-v", "error", "-of", "csv=p=0", "-show_entries", entries]).arg(video).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().split_whitespace().map(|line| line.trim_end_matches(',').into()).collect()
}

pub fn duration(video: &Path) -> f64 {
    probe(video, "format=duration")[0].parse().unwrap()
}

/// A checksum of each picture that a player shows.
pub fn frame_hashes(video: &Path) -> Vec<String> {
    let list = tempfile::NamedTempFile::new().unwrap();
    let text = std::fs::read_to_string(transcode(video, "-fps_mode passthrough -f framemd5", list.path())).unwrap();
    text.lines().filter(|line| !line.starts_with('#')).map(|line| line.rsplit(' ').next().unwrap().into()).collect()
}

/// Overwrites 40 bytes in the middle of a frame's packet.
pub fn damage(video: &Path, frame: usize) {
    let packet = &probe(video, "packet=size,pos")[frame];
    let [size, start] = [0, 1].map(|field| packet.split(',').nth(field).unwrap().parse::<usize>().unwrap());
    let mut bytes = std::fs::read(video).unwrap();
    bytes[start + size / 2..][..40.min(size / 2)].fill(0);
    std::fs::write(video, bytes).unwrap();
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
