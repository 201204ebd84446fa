//! An HTTP camera on loopback that loops JPEG pictures.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

const HEADER: &str = "HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=picture\r\n\r\n";
const CHALLENGE: &str = "HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"camera\"\r\n\r\n";

/// Serves until it is dropped.
pub struct MjpegServer {
    address: SocketAddr,
    camera: Arc<Camera>,
}

struct Camera {
    pictures: Vec<Vec<u8>>,
    interval: Duration,
    basic_login: Option<&'static str>,
    is_off: AtomicBool,
}

impl MjpegServer {
    /// `basic_login` is `user:password` in Base64.
    pub fn start(pictures: Vec<Vec<u8>>, fps: u32, basic_login: Option<&'static str>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let interval = Duration::from_secs(1) / fps;
        let camera = Arc::new(Camera { pictures, interval, basic_login, is_off: AtomicBool::new(false) });
        let server = Self { address: listener.local_addr().unwrap(), camera: camera.clone() };
        thread::spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| camera.is_on()) {
                let camera = camera.clone();
                thread::spawn(move || camera.serve(client));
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
        self.camera.is_off.store(true, Ordering::Relaxed);
        // Wakes the listener.
        TcpStream::connect(self.address).ok();
    }
}

impl Camera {
    fn is_on(&self) -> bool {
        !self.is_off.load(Ordering::Relaxed)
    }

    fn serve(&self, mut client: TcpStream) -> io::Result<()> {
        let request: Vec<_> =
            BufReader::new(&client).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        if self.basic_login.is_some_and(|login| !request.contains(&format!("Authorization: Basic {login}"))) {
            return client.write_all(CHALLENGE.as_bytes());
        }
        client.write_all(HEADER.as_bytes())?;
        for picture in self.pictures.iter().cycle().take_while(|_| self.is_on()) {
            let part = format!("--picture\r\nContent-Type: image/jpeg\r\nContent-Length: {}\r\n\r\n", picture.len());
            client.write_all(&[part.as_bytes(), picture, b"\r\n"].concat())?;
            thread::sleep(self.interval);
        }
        Ok(())
    }
}
