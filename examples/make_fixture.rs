//! Renders the demo scene as `input.mp4` and `truth.mkv`. Needs the `ffmpeg` program.
//!
//!     cargo run --release --example make_fixture -- fixtures/street [HEIGHT]

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use bgsubd::frame::Size;
use bgsubd::scene::Scene;
use clap::Parser;

#[derive(Parser)]
struct Options {
    folder: PathBuf,
    #[arg(default_value_t = 360)]
    height: usize,
}

fn main() -> Result<()> {
    let Options { folder, height } = Options::parse();
    std::fs::create_dir_all(&folder)?;
    let scene = Scene::demo(Size::new(height * 8 / 9 * 2, height), 15.0);
    let mut video = encoder(&scene, "yuv420p", "-c:v libx264 -preset slow -crf 23 -g 60", &folder.join("input.mp4"))?;
    let mut truth = encoder(&scene, "gray", "-c:v ffv1 -coder 1 -g 300", &folder.join("truth.mkv"))?;
    let mut film = scene.film();
    for index in 0..scene.frames(Scene::DEMO_SECONDS) {
        let shot = film.shot(index);
        for row in shot.picture.planes().into_iter().flat_map(|plane| plane.rows()) {
            video.stdin.as_ref().context("no pipe")?.write_all(row)?;
        }
        truth.stdin.as_ref().context("no pipe")?.write_all(shot.truth)?;
    }
    ensure!(video.wait()?.success() && truth.wait()?.success(), "ffmpeg failed");
    Ok(())
}

fn encoder(scene: &Scene, format: &str, codec: &str, path: &Path) -> Result<Child> {
    let (size, fps) = (scene.size(), scene.fps());
    let arguments = format!("-v error -y -f rawvideo -pix_fmt {format} -s {size} -r {fps} -i - {codec} -bitexact");
    Command::new("ffmpeg").args(arguments.split(' ')).arg(path).stdin(Stdio::piped()).spawn().context("starting ffmpeg")
}
