//! TLS to a camera, for an FFmpeg that speaks in the clear to a port on loopback.
//!
//! FFmpeg's own TLS verifies nothing in some versions and refuses every self-signed camera in others, cannot be held
//! to one certificate, and follows `http_proxy`.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::sync::{Arc, LazyLock};
use std::thread::Builder;
use std::time::Duration;

use native_tls::{TlsConnector, TlsStream};
use parking_lot::Mutex;

use super::certificates::KnownCertificate;
use crate::capture::{Address, CaptureError, Options, Stop};

/// A TLS stream cannot be split between two threads, so one waits this long for the camera and then looks at FFmpeg.
const TURN: Duration = Duration::from_millis(20);

/// Made once: that reads the system's certificates, and a camera that is polled connects for every picture.
static ANY_CERTIFICATE: LazyLock<native_tls::Result<TlsConnector>> =
    LazyLock::new(|| TlsConnector::builder().danger_accept_invalid_certs(true).disable_built_in_roots(true).build());

/// Closes when it is dropped.
pub(super) struct Tunnel {
    entrance: SocketAddr,
    exit: Arc<Exit>,
}

struct Exit {
    host_name: String,
    port: u16,
    timeout: Duration,
    known: Option<KnownCertificate>,
    failure: Mutex<Option<CaptureError>>,
    closed: Stop,
}

impl Tunnel {
    pub fn open(address: &Address, options: &Options) -> Result<Self, CaptureError> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let (host_name, port) = (address.host_name().trim_matches(['[', ']']).to_owned(), address.port());
        let known = options.certificates.as_ref().map(|folder| KnownCertificate::new(folder, &host_name, port));
        let (timeout, failure, closed) = (options.open_timeout, Mutex::default(), Stop::default());
        let exit = Arc::new(Exit { host_name, port, timeout, known, failure, closed });
        let tunnel = Self { entrance: listener.local_addr()?, exit: exit.clone() };
        Builder::new().name("tls".into()).spawn(move || {
            for client in listener.incoming().map_while(Result::ok).take_while(|_| !exit.closed.is_stopped()) {
                let exit = exit.clone();
                Builder::new().name("tls".into()).spawn(move || exit.serve(client)).ok();
            }
        })?;
        Ok(tunnel)
    }

    pub fn entrance(&self) -> SocketAddr {
        self.entrance
    }

    /// Why the last connection could not be made.
    pub fn take_failure(&self) -> Option<CaptureError> {
        self.exit.failure.lock().take()
    }
}

impl Drop for Tunnel {
    fn drop(&mut self) {
        self.exit.closed.stop();
        // Wakes the listener.
        TcpStream::connect(self.entrance).ok();
    }
}

impl Exit {
    fn serve(&self, mut client: TcpStream) {
        match self.connect() {
            Ok(mut camera) => drop(relay(&mut client, &mut camera)),
            Err(error) => *self.failure.lock() = Some(error),
        }
    }

    /// Nothing is sent before the certificate is trusted. A new one is, if it is the first or an authority signed it.
    fn connect(&self) -> Result<TlsStream<TcpStream>, CaptureError> {
        let camera = self.shake_hands(false)?;
        let Some(known) = &self.known else { return Ok(camera) };
        let camera = match known.matches(&certificate(&camera)?)? {
            Some(true) => return Ok(camera),
            Some(false) => {
                drop(camera);
                self.shake_hands(true).map_err(|_| known.refusal())?
            }
            None => camera,
        };
        known.remember(&certificate(&camera)?)?;
        Ok(camera)
    }

    fn shake_hands(&self, needs_authority: bool) -> Result<TlsStream<TcpStream>, CaptureError> {
        let mut socket = Err(CaptureError::Unreachable);
        for place in (&*self.host_name, self.port).to_socket_addrs().into_iter().flatten() {
            socket = socket.or_else(|_| Ok(TcpStream::connect_timeout(&place, self.timeout)?));
        }
        let socket = socket?;
        socket.set_read_timeout(Some(self.timeout))?;
        socket.set_write_timeout(Some(self.timeout))?;
        let connector = if needs_authority { &TlsConnector::new() } else { &*ANY_CERTIFICATE };
        connector.as_ref().map_err(CaptureError::unusable)?.connect(&self.host_name, socket).map_err(|error| {
            tracing::debug!("TLS: {error}");
            CaptureError::unusable("no TLS connection can be made: check the port, and that the camera has TLS on")
        })
    }
}

fn certificate(camera: &TlsStream<TcpStream>) -> Result<Vec<u8>, CaptureError> {
    let certificate = camera.peer_certificate().ok().flatten().and_then(|certificate| certificate.to_der().ok());
    certificate.ok_or_else(|| CaptureError::unusable("the camera shows no certificate"))
}

/// Until either side closes.
fn relay(client: &mut TcpStream, camera: &mut TlsStream<TcpStream>) -> io::Result<()> {
    camera.get_ref().set_read_timeout(Some(TURN))?;
    client.set_nodelay(true)?;
    let mut buffer = [0; 16 << 10];
    loop {
        client.set_nonblocking(true)?;
        pass_on(client, camera, &mut buffer)?;
        client.set_nonblocking(false)?;
        pass_on(camera, client, &mut buffer)?;
    }
}

fn pass_on(from: &mut impl Read, to: &mut impl Write, buffer: &mut [u8]) -> io::Result<()> {
    match from.read(buffer) {
        Ok(0) => Err(ErrorKind::UnexpectedEof.into()),
        Ok(length) => to.write_all(&buffer[..length]),
        Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => Ok(()),
        Err(error) => Err(error),
    }
}
