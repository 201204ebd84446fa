//! A real RTSP server on loopback, with the faults of a real camera.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use super::{fixture, send_signal, transcode};

#[derive(Clone, Copy, Debug)]
pub enum Codec {
    H264,
    H265,
}

/// The fixture as a camera would send it: 320x180, no B-frames, and a keyframe every 10 frames.
pub fn camera_clip(folder: &Path, codec: Codec) -> PathBuf {
    let (encoder, name) = match codec {
        Codec::H264 => ("libx264", "camera.h264"),
        Codec::H265 => ("libx265 -x265-params log-level=none:open-gop=0", "camera.h265"),
    };
    let options = format!("-vf scale=320:180 -c:v {encoder} -preset ultrafast -bf 0 -g 10 -crf 20");
    transcode(&fixture(), &options, folder.join(name))
}

/// Loops files as cameras, over TCP and UDP, until it is dropped.
pub struct RtspServer {
    arguments: Vec<String>,
    port: u16,
    process: Child,
}

impl RtspServer {
    /// Serves each H.264 or H.265 file at `/NAME`, at `fps` whatever its own rate, behind a Digest login if one is given.
    pub fn start(streams: &[(&str, &Path)], fps: u32, login: Option<(&str, &str)>) -> Self {
        let mut arguments: Vec<_> = streams.iter().map(|(name, file)| format!("{name}={}", file.display())).collect();
        arguments.push(format!("--fps={fps}"));
        arguments.extend(login.into_iter().flat_map(|(name, password)| ["--login", name, password]).map(String::from));
        let (process, port) = spawn(&arguments, 0);
        Self { arguments, port, process }
    }

    /// The address of a stream, without the login.
    pub fn url(&self, name: &str) -> String {
        format!("rtsp://127.0.0.1:{}/{name}", self.port)
    }

    /// Connections stay open, but nothing answers.
    pub fn freeze(&self) {
        send_signal(self.process.id(), "STOP");
    }

    pub fn thaw(&self) {
        send_signal(self.process.id(), "CONT");
    }

    pub fn kill(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }

    /// Kills it if it still runs, and returns once it listens on the same port again.
    pub fn restart(&mut self) {
        self.kill();
        (self.process, _) = spawn(&self.arguments, self.port);
    }

    /// Drops this share of the RTP packets from now on.
    pub fn lose_packets(&mut self, share: f64) {
        self.process.stdin.as_mut().unwrap().write_all(format!("lose {share}\n").as_bytes()).unwrap();
    }
}

impl Drop for RtspServer {
    fn drop(&mut self) {
        self.kill();
    }
}

fn spawn(arguments: &[String], port: u16) -> (Child, u16) {
    let mut process = Command::new("/usr/bin/python3")
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/rtsp_server.py"))
        .arg(format!("--port={port}"))
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("Debian's Python runs");
    let mut line = String::new();
    BufReader::new(process.stdout.take().unwrap()).read_line(&mut line).unwrap();
    (process, line.trim().parse().expect("the RTSP server starts; scripts/test installs what it needs"))
}
