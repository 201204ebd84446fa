//! `bgsubd segment`, from the outside.

mod config;
mod errors;
mod inputs;
mod outputs;
mod streams;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use ndarray::{Array3, ArrayView3, Zip};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{bgsubd, fixture, probe, transcode};

const FRAMES: usize = 90;

/// A folder to work in, with `clean.y4m`: the start of the fixture at 320x180 and 15 fps.
struct Desk {
    folder: TempDir,
    clean: PathBuf,
}

impl Desk {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let clean =
            transcode(&fixture(), &format!("-frames:v {FRAMES} -vf scale=320:180"), folder.path().join("clean.y4m"));
        Self { folder, clean }
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The clean clip, put through `ffmpeg` with `options`.
    fn variant(&self, name: &str, options: &str) -> PathBuf {
        transcode(&self.clean, options, self.path(name))
    }

    /// The command, to run in this folder.
    fn segment(&self, input: impl AsRef<OsStr>, options: &str) -> Command {
        let mut command = bgsubd();
        command.current_dir(&self.folder).arg("segment").arg(input).args(options.split_whitespace());
        command
    }

    /// The events of one type, in the whole picture.
    fn events(&self, input: impl AsRef<OsStr>, options: &str, kind: &str) -> Vec<Value> {
        let output = self.segment(input, options).args(["--events", "-"]).output().unwrap();
        assert!(output.status.success(), "{}", stderr(&output));
        let events = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().map(Result::unwrap);
        events.filter(|event| event["type"] == kind && event["zone"].is_null()).collect()
    }

    /// The masks of an input that gives no cause for a message.
    fn masks(&self, input: impl AsRef<OsStr>) -> Array3<u8> {
        parse_y4m(&quietly(&mut self.segment(input, "--masks -")))
    }
}

/// Standard output of a command that succeeds and logs nothing.
fn quietly(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{command:?}: {}", stderr(&output));
    output.stdout
}

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}

fn y4m_header(bytes: &[u8]) -> &str {
    str::from_utf8(bytes.split(|&byte| byte == b'\n').next().unwrap()).unwrap()
}

/// Indexed by frame, row and column.
fn parse_y4m(bytes: &[u8]) -> Array3<u8> {
    let header = y4m_header(bytes);
    assert!(header.starts_with("YUV4MPEG2 ") && header.contains(" Cmono"), "{header}");
    let [width, height] =
        ['W', 'H'].map(|key| header.split(' ').find_map(|field| field.strip_prefix(key)?.parse().ok()).unwrap());
    let frames = bytes[header.len() + 1..].chunks("FRAME\n".len() + width * height);
    let pixels = frames.map(|frame| frame.strip_prefix(b"FRAME\n").unwrap()).collect::<Vec<_>>();
    Array3::from_shape_vec((pixels.len(), height, width), pixels.concat()).unwrap()
}

/// What FFmpeg reads from a video or image pattern, in grey.
fn decode(video: &Path) -> Array3<u8> {
    let folder = TempDir::new().unwrap();
    parse_y4m(
        &std::fs::read(transcode(video, "-fps_mode passthrough -pix_fmt gray", folder.path().join("grey.y4m")))
            .unwrap(),
    )
}

/// The time of each frame, by `ffprobe`.
fn times(video: &Path) -> Vec<f64> {
    let mut times: Vec<f64> = probe(video, "packet=pts_time").iter().map(|line| line.parse().unwrap()).collect();
    times.sort_by(f64::total_cmp);
    times
}

/// The F-measure between two runs of masks, of which the second may have another picture size.
fn agreement(expected: ArrayView3<u8>, found: ArrayView3<u8>) -> f64 {
    let ((frames, height, width), (found_frames, found_height, found_width)) = (expected.dim(), found.dim());
    assert_eq!(frames, found_frames);
    let (mut both, mut total) = (0, 0);
    Zip::indexed(expected).for_each(|(frame, y, x), &value| {
        let other = found[(frame, (2 * y + 1) * found_height / (2 * height), (2 * x + 1) * found_width / (2 * width))];
        both += u32::from(value == 255 && other == 255);
        total += u32::from(value == 255) + u32::from(other == 255);
    });
    2.0 * f64::from(both) / f64::from(total)
}
