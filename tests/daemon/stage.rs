//! Generated scenes, as clips for the RTSP server and as a camera that sends each frame when the test says so.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use bgsubd::frame::Size;
use bgsubd::scene::{Actor, Film, Scene};

use crate::support::daemon::{Daemon, camera};
use crate::support::{PATIENCE, wait_for};

pub const SIZE: Size = Size::new(320, 180);
/// The paved square, on which everybody walks.
pub const ZONE: &str = "[[camera.zone]]\nname = 'path'\npolygon = [[0, 0.6], [1, 0.6], [1, 1], [0, 1]]\n";
pub const H264: &str = "-c:v libx264 -f h264";
pub const H265: &str = "-c:v libx265 -x265-params log-level=none:open-gop=0 -f hevc";
pub const CLIP_FPS: u32 = 10;

/// The times in [`street`] at which the background has been learned, a person is half-way, and all is quiet again.
pub const LEARNED: f32 = 9.0;
pub const CROSSING: f32 = 13.0;
pub const GONE: f32 = 21.0;
/// With [`SHORT_GAP`], the visit has ended by then.
pub const OVER: f32 = 24.0;
pub const SHORT_GAP: &str = "visit_gap_seconds = 2\n";
/// After this long, somebody else crosses.
pub const ROUND: f32 = 15.0;

pub fn empty_street() -> Scene {
    Scene::new(SIZE, 5.0)
}

pub fn street() -> Scene {
    let walker = |start: f32| Actor::person(0.35).at(start, [-0.1, 0.92]).at(start + 6.0, [1.1, 0.92]);
    (0..50).fold(empty_street(), |scene, round| scene.actor(walker(10.0 + ROUND * round as f32)))
}

/// Two seconds of an empty street, to be looped.
pub fn quiet_clip(file: PathBuf, options: &str) -> PathBuf {
    encode(&Scene::new(SIZE, CLIP_FPS.into()), 2.0, options, file)
}

/// Somebody comes after 3 s, and paces for the rest of a minute.
pub fn pacing_clip(file: PathBuf, options: &str) -> PathBuf {
    let turn = |actor: Actor, turn: u8| actor.at(4.0 + 3.0 * f32::from(turn), [0.15 + 0.7 * f32::from(turn % 2), 0.92]);
    let actor = (0..20).fold(Actor::person(0.35).at(3.0, [-0.1, 0.92]), turn);
    encode(&Scene::new(SIZE, CLIP_FPS.into()).actor(actor), 60.0, options, file)
}

fn encode(scene: &Scene, seconds: f32, options: &str, file: PathBuf) -> PathBuf {
    let arguments = format!("-v error -i - -preset ultrafast -bf 0 -g 10 -crf 20 {options}");
    let mut ffmpeg =
        Command::new("ffmpeg").args(arguments.split(' ')).arg(&file).stdin(Stdio::piped()).spawn().unwrap();
    let (mut pipe, mut film) = (ffmpeg.stdin.take().unwrap(), scene.film());
    pipe.write_all(y4m_header(scene).as_bytes()).unwrap();
    (0..scene.frames(seconds)).for_each(|index| pipe.write_all(&y4m_frame(&mut film, index)).unwrap());
    drop(pipe);
    assert!(ffmpeg.wait().unwrap().success());
    file
}

fn y4m_header(scene: &Scene) -> String {
    format!("YUV4MPEG2 W{} H{} F{}:1 C420mpeg2\n", scene.size().width, scene.size().height, scene.fps())
}

fn y4m_frame(film: &mut Film, index: u64) -> Vec<u8> {
    let picture = film.shot(index).picture;
    let rows = picture.planes().into_iter().flat_map(|plane| plane.rows());
    [&b"FRAME\n"[..]].into_iter().chain(rows).collect::<Vec<_>>().concat()
}

/// An HTTP camera of raw video. Its stream time runs as fast as the daemon works, and stands still in between.
pub struct Puppet {
    pub name: String,
    scene: Scene,
    film: Film,
    next_frame: u64,
    listener: TcpListener,
    connection: Option<TcpStream>,
}

impl Puppet {
    pub fn new(name: &str, scene: Scene) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self { name: name.into(), film: scene.film(), scene, next_frame: 0, listener, connection: None }
    }

    /// Its `[[camera]]` table, to which more keys can be appended.
    pub fn table(&self) -> String {
        let url = format!("http://{}/video", self.listener.local_addr().unwrap());
        camera(&self.name, Path::new(&url)) + "timeout_seconds = 600\n"
    }

    /// Sends the frames before `seconds`, each when the one before has been analysed.
    pub fn play_until(&mut self, daemon: &Daemon, seconds: f32) {
        while self.next_frame < self.scene.frames(seconds) {
            self.step(daemon);
        }
    }

    pub fn step(&mut self, daemon: &Daemon) {
        let mut connection = self.connection.take().filter(is_open).unwrap_or_else(|| self.accept());
        let (before, sent) = (daemon.status(&self.name)["frames"].clone(), Instant::now());
        connection.write_all(&y4m_frame(&mut self.film, self.next_frame)).unwrap();
        while daemon.status(&self.name)["frames"] == before {
            assert!(sent.elapsed() < PATIENCE, "frame {} is not analysed", self.next_frame);
            std::thread::sleep(Duration::from_millis(1));
        }
        (self.connection, self.next_frame) = (Some(connection), self.next_frame + 1);
    }

    /// Goes on with another scene, at the same time.
    pub fn turn_to(&mut self, scene: Scene) {
        (self.film, self.scene) = (scene.film(), scene);
    }

    pub fn hang_up(&mut self) {
        self.connection = None;
    }

    fn accept(&self) -> TcpStream {
        let mut connection = wait_for("the daemon to connect", || {
            let (connection, _) = self.listener.accept().ok()?;
            BufReader::new(&connection).lines().map_while(Result::ok).find(String::is_empty);
            Some(connection).filter(is_open)
        });
        connection.set_nodelay(true).unwrap();
        connection.write_all(format!("HTTP/1.0 200 OK\r\n\r\n{}", y4m_header(&self.scene)).as_bytes()).unwrap();
        connection
    }
}

/// A daemon that has been stopped leaves closed connections behind.
fn is_open(connection: &TcpStream) -> bool {
    connection.set_nonblocking(true).unwrap();
    let is_waiting = connection.peek(&mut [0]).is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock);
    connection.set_nonblocking(false).unwrap();
    is_waiting
}
