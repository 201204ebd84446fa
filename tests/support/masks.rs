//! Clients of the daemon's two mask sockets.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::net::UnixStream;

use bgsubd::publish::live::{MaskMessage, MessageError, PREFIX_BYTES};
use tungstenite::client::IntoClientRequest;
use tungstenite::{HandshakeError, Message, WebSocket};

use super::PATIENCE;
use super::daemon::{Daemon, camera_path};

pub enum MaskClient {
    Unix(UnixStream, String),
    Web(Box<WebSocket<TcpStream>>),
}

impl MaskClient {
    /// One on each socket, the Unix one first.
    pub fn both(daemon: &Daemon, camera: &str) -> [Self; 2] {
        [Self::unix(daemon, camera), Self::web(daemon, camera, &[("authorization", &daemon.bearer())]).unwrap()]
    }

    pub fn unix(daemon: &Daemon, camera: &str) -> Self {
        let stream = UnixStream::connect(daemon.path("state/masks.sock")).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Self::Unix(stream, format!("{camera}\n"))
    }

    /// A refusal gives its HTTP status.
    pub fn web(daemon: &Daemon, camera: &str, headers: &[(&'static str, &str)]) -> Result<Self, u16> {
        Self::web_at(daemon, &format!("{}/masks", camera_path(camera)), headers)
    }

    /// As [`Self::both`], and each message is followed by its [`Self::frame`].
    pub fn with_frames(daemon: &Daemon, camera: &str, format: &str) -> [Self; 2] {
        let path = format!("{}/masks?frame={format}", camera_path(camera));
        let web = Self::web_at(daemon, &path, &[("authorization", &daemon.bearer())]).unwrap();
        [Self::unix(daemon, &format!("{camera}\t{format}")), web]
    }

    fn web_at(daemon: &Daemon, path: &str, headers: &[(&'static str, &str)]) -> Result<Self, u16> {
        let mut request = format!("ws://{}{path}", daemon.address).into_client_request().unwrap();
        for (name, value) in headers {
            request.headers_mut().insert(*name, value.parse().unwrap());
        }
        let stream = TcpStream::connect(&daemon.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        match tungstenite::client(request, stream) {
            Ok((socket, _)) => Ok(Self::Web(socket.into())),
            Err(HandshakeError::Failure(tungstenite::Error::Http(answer))) => Err(answer.status().as_u16()),
            Err(error) => panic!("{error}"),
        }
    }

    /// The next message as it was sent, or nothing once the daemon has closed a WebSocket.
    pub fn bytes(&mut self) -> Vec<u8> {
        match self {
            Self::Unix(stream, request) => {
                // If the daemon has hung up, its reason waits to be read.
                stream.write_all(request.as_bytes()).ok();
                let mut prefix = [0; PREFIX_BYTES];
                stream.read_exact(&mut prefix).unwrap();
                let mut body = vec![0; MaskMessage::body_bytes(&prefix).unwrap()];
                stream.read_exact(&mut body).unwrap();
                [&prefix[..], &body].concat()
            }
            Self::Web(socket) => loop {
                match socket.read().unwrap() {
                    Message::Binary(bytes) => return bytes.into(),
                    Message::Close(_) => return Vec::new(),
                    _ => {}
                }
            },
        }
    }

    pub fn frame(&mut self) -> Vec<u8> {
        let Self::Unix(stream, _) = self else { return self.bytes() };
        let mut length = [0; 4];
        stream.read_exact(&mut length).unwrap();
        let mut frame = vec![0; u32::from_le_bytes(length) as usize];
        stream.read_exact(&mut frame).unwrap();
        frame
    }

    pub fn try_read(&mut self) -> Result<MaskMessage, MessageError> {
        MaskMessage::decode(&self.bytes())
    }

    pub fn read(&mut self) -> MaskMessage {
        self.try_read().unwrap()
    }
}
