//! Small cameras on loopback: an HTTP one that loops JPEG pictures, and any other that a test describes.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use bgsubd::internal::Stop;

use super::transcode;

pub const MULTIPART: &str = "HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=picture\r\n\r\n";
const CHALLENGE: &str = "HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"camera\"\r\n\r\n";

/// Each frame of a video, after `ffmpeg` has applied `options`.
pub fn jpegs(video: &Path, options: &str) -> Vec<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    transcode(video, options, folder.path().join("%d.jpg"));
    (1..).map_while(|number| std::fs::read(folder.path().join(format!("{number}.jpg"))).ok()).collect()
}

/// The lines of the next request's head.
pub fn request(client: &TcpStream) -> Vec<String> {
    BufReader::new(client).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect()
}

/// Serves until it is dropped.
pub struct MjpegServer {
    pub address: SocketAddr,
    off: Stop,
}

impl MjpegServer {
    /// `basic_login` is `user:password` in Base64.
    pub fn start(pictures: Vec<Vec<u8>>, fps: u32, basic_login: Option<&'static str>) -> Self {
        Self::serving(move |mut client, off| {
            let request = request(&client);
            if basic_login.is_some_and(|login| !request.contains(&format!("Authorization: Basic {login}"))) {
                return client.write_all(CHALLENGE.as_bytes());
            }
            client.write_all(MULTIPART.as_bytes())?;
            for picture in pictures.iter().cycle() {
                let part =
                    format!("--picture\r\nContent-Type: image/jpeg\r\nContent-Length: {}\r\n\r\n", picture.len());
                client.write_all(&[part.as_bytes(), picture, b"\r\n"].concat())?;
                if off.wait(Duration::from_secs(1) / fps) {
                    break;
                }
            }
            Ok(())
        })
    }

    /// Calls `serve` for each client, on a thread of its own, with the signal that the server is gone.
    pub fn serving(serve: impl Fn(TcpStream, &Stop) -> io::Result<()> + Send + Sync + 'static) -> Self {
        let (listener, off, serve) = (TcpListener::bind("127.0.0.1:0").unwrap(), Stop::default(), Arc::new(serve));
        let server = Self { address: listener.local_addr().unwrap(), off: off.clone() };
        thread::spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| !off.is_stopped()) {
                let (serve, off) = (serve.clone(), off.clone());
                thread::spawn(move || serve(client, &off));
            }
        });
        server
    }

    pub fn url(&self) -> String {
        format!("http://{}/video", self.address)
    }
}

impl Drop for MjpegServer {
    fn drop(&mut self) {
        self.off.stop();
        // Wakes the listener.
        TcpStream::connect(self.address).ok();
    }
}
