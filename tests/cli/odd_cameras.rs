//! Cameras that bend their protocols, and what is said of those that cannot be used.

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bgsubd::frame::PictureBuf;
use bgsubd::internal::{CaptureError, Options, Progress};
use native_tls::{Identity, TlsAcceptor};
use tempfile::TempDir;

use crate::cameras::{camera, frames, open, patient};
use crate::support::mjpeg::{MULTIPART, MjpegServer, jpegs, request};
use crate::support::rtsp::Codec;
use crate::support::{bgsubd, crossings, fixture, transcode, wait_for};

fn pictures() -> Vec<Vec<u8>> {
    jpegs(&fixture(), "-frames:v 4 -vf scale=320:-1")
}

fn first_pictures(url: &str, options: &Options) -> Vec<PictureBuf> {
    frames(&mut open(url, options).unwrap()).take(4).map(|frame| (&frame.picture()).into()).collect()
}

fn refusal(url: &str, options: &Options) -> String {
    open(url, options).and_then(|mut capture| capture.read()).err().expect("it fails").to_string()
}

/// Gives every request the same answer, whose first line is `status`.
fn answering(status: &'static str, header: String) -> MjpegServer {
    MjpegServer::serving(move |mut client, _| {
        while let request @ [_, ..] = &request(&client)[..] {
            let number = request.iter().find(|line| line.starts_with("CSeq")).map_or("CSeq: 0", |line| line);
            client.write_all(format!("{status}\r\n{number}\r\nContent-Length: 0\r\n{header}\r\n\r\n").as_bytes())?;
            if status.starts_with("HTTP") {
                break;
            }
        }
        Ok(())
    })
}

#[test]
fn mjpeg_is_read_however_its_parts_are_framed() {
    let expected = first_pictures(&MjpegServer::start(pictures(), 50, None).url(), &patient());
    for (head, before, after) in [
        (MULTIPART, "Content-Type: image/jpeg\r\n\r\n", "\r\n--picture\r\n"),
        (MULTIPART, "--picture\r\n\r\n", "\r\n"),
        (MULTIPART, "--other\nContent-Length: 7\n\n", ""),
        ("HTTP/1.0 200 OK\r\n\r\n", "", ""),
    ] {
        let parts = pictures().into_iter().map(|picture| [before.as_bytes(), &picture, after.as_bytes()].concat());
        let answer = [head.into(), parts.collect::<Vec<_>>().concat()].concat();
        let server = MjpegServer::serving(move |mut client, _| {
            request(&client);
            client.write_all(&answer)
        });
        assert!(first_pictures(&server.url(), &patient()) == expected, "{before:?}");
    }
}

#[test]
fn a_url_that_gives_one_picture_is_polled_at_the_rate_that_is_set() {
    let (sent, requests) = (pictures(), AtomicUsize::new(0));
    let expected = first_pictures(&MjpegServer::start(sent.clone(), 50, None).url(), &patient());
    let server = MjpegServer::serving(move |mut client, _| {
        request(&client);
        let picture = &sent[requests.fetch_add(1, Ordering::Relaxed) % sent.len()];
        let head = format!("HTTP/1.1 200 OK\r\nContent-Type: image/jpeg\r\nContent-Length: {}\r\n\r\n", picture.len());
        client.write_all(&[head.as_bytes(), picture].concat())
    });
    let started = Instant::now();
    assert!(first_pictures(&server.url(), &Options { fps: Some(10.0), ..patient() }) == expected);
    assert!(started.elapsed() >= Duration::from_millis(300));
}

#[test]
fn hls_is_played_once_and_at_its_own_pace_however_long_its_segments() {
    let folder = TempDir::new().unwrap();
    let options = "-g 60 -sc_threshold 0 -hls_time 6 -hls_flags omit_endlist";
    crossings(12, options, folder.path().join("live.m3u8"));
    let server = MjpegServer::serving(move |mut client, _| {
        let name = request(&client).concat().split([' ', '/']).nth(2).unwrap_or_default().to_owned();
        let file = fs::read(folder.path().join(name))?;
        client.write_all(format!("HTTP/1.0 200 OK\r\nContent-Length: {}\r\n\r\n", file.len()).as_bytes())?;
        client.write_all(&file)
    });
    let (started, url) = (Instant::now(), server.url().replace("video", "live.m3u8"));
    for (count, frame) in frames(&mut open(&url, &patient()).unwrap()).take(15).enumerate() {
        assert!((frame.stamp.time - count as f64 / 10.0).abs() < 1e-3, "{:?}", frame.stamp);
        assert!(started.elapsed().as_secs_f64() >= frame.stamp.time);
    }
}

#[test]
fn rtmp_and_http_give_the_exact_pictures_on_their_first_connection() {
    ["rtmp", "http"].into_iter().for_each(read_from_a_server_for_one_client);
}

fn read_from_a_server_for_one_client(scheme: &str) {
    let folder = TempDir::new().unwrap();
    let clip = crossings(10, "", folder.path().join("a.flv"));
    let url = format!("{scheme}://{}/live/porch", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap());
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args(["-nostdin", "-v", "quiet", "-re", "-i"]).arg(&clip).args("-c copy -f flv -listen 1".split(' '));
    let mut server = ffmpeg.arg(&url).spawn().unwrap();
    let first = wait_for("the server", || open(&url, &patient()).ok()).read();
    server.kill().unwrap();
    server.wait().unwrap();
    let expected = first_pictures(clip.to_str().unwrap(), &patient());
    assert!(PictureBuf::from(&first.unwrap().unwrap().picture()) == expected[0]);
}

#[test]
fn each_refusal_says_what_to_do() {
    let digest = r#"WWW-Authenticate: Digest realm="camera", nonce="1", algorithm="SHA-256""#;
    for (scheme, status, header, words) in [
        ("rtsp", "RTSP/1.0 401 Unauthorized", digest, "set its digest algorithm to MD5"),
        ("http", "HTTP/1.1 401 Unauthorized", digest, "set its digest algorithm to MD5"),
        ("rtsp", "RTSP/1.0 400 Bad Request", "Server: camera", "check the path of the URL"),
        ("http", "HTTP/1.1 400 Bad Request", "Server: camera", "check the path of the URL"),
        ("rtsp", "HTTP/1.1 400 Bad Request", "Server: camera", "start the address with http://"),
        ("rtsp", "RTSP/1.0 453 Not Enough Bandwidth", "Server: camera", "too many viewers"),
    ] {
        let server = answering(status, header.into());
        let said = refusal(&format!("{scheme}://viewer:secret@{}/porch", server.address), &patient());
        assert!(said.contains(words), "{scheme} {status}: {said}");
    }
    let server = MjpegServer::serving(|_, _| Ok(()));
    for scheme in ["rtsp", "http"] {
        let said = refusal(&format!("{scheme}://{}/porch", server.address), &patient());
        assert!(said.contains("hung up"), "{scheme}: {said}");
    }
    let denied = CaptureError::from(io::Error::from_raw_os_error(13)).to_string();
    assert!(denied.contains("must be allowed to read it"), "{denied}");
}

#[test]
fn a_redirection_is_followed_with_the_login() {
    let (rtsp, _, _folder) = camera(Codec::H264, Some(("viewer", "secret")));
    let http = MjpegServer::start(pictures(), 50, Some("dmlld2VyOnNlY3JldA=="));
    for (scheme, status, target) in
        [("rtsp", "RTSP/1.0 302 Moved", rtsp.url("porch")), ("http", "HTTP/1.1 302 Found", http.url())]
    {
        let server = answering(status, format!("Location: {target}"));
        assert_eq!(first_pictures(&format!("{scheme}://viewer:secret@{}/old", server.address), &patient()).len(), 4);
    }
}

fn self_signed(folder: &Path) -> TlsAcceptor {
    let arguments = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=camera -keyout k -out c";
    assert!(Command::new("openssl").current_dir(folder).args(arguments.split(' ')).output().unwrap().status.success());
    let [certificate, key] = ["c", "k"].map(|name| fs::read(folder.join(name)).unwrap());
    TlsAcceptor::new(Identity::from_pkcs8(&certificate, &key).unwrap()).unwrap()
}

/// Offers the server of `url` over TLS, and gives the URL for that.
fn behind_tls(url: &str, acceptor: Arc<Mutex<TlsAcceptor>>) -> (MjpegServer, String) {
    let [scheme, _, host, path] = url.split('/').map(String::from).collect::<Vec<_>>().try_into().unwrap();
    let front = MjpegServer::serving(move |client, _| {
        let acceptor = acceptor.lock().unwrap().clone();
        let (mut client, mut server) = (acceptor.accept(client).map_err(io::Error::other)?, TcpStream::connect(&host)?);
        for socket in [client.get_ref(), &server] {
            socket.set_read_timeout(Some(Duration::from_millis(5)))?;
        }
        let pass_on = |from: &mut dyn Read, to: &mut dyn Write| {
            let mut bytes = [0; 1 << 16];
            from.read(&mut bytes).ok().is_none_or(|length| length > 0 && to.write_all(&bytes[..length]).is_ok())
        };
        while pass_on(&mut client, &mut server) && pass_on(&mut server, &mut client) {}
        Ok(())
    });
    let url = format!("{}//viewer:secret@{}/{path}", scheme.replace(':', "s:"), front.address);
    (front, url)
}

#[test]
fn the_first_certificate_is_trusted_and_another_is_refused_until_that_is_forgotten() {
    let (rtsp, _, folder) = camera(Codec::H264, Some(("viewer", "secret")));
    let (http, known) = (MjpegServer::start(pictures(), 50, None), folder.path().join("certificates"));
    let options = Options { certificates: Some(known.clone()), ..patient() };
    for plain in [rtsp.url("porch"), http.url()] {
        let acceptor = Arc::new(Mutex::new(self_signed(folder.path())));
        let (_front, url) = behind_tls(&plain, acceptor.clone());
        assert_eq!([(); 2].map(|()| first_pictures(&url, &options).len()), [4, 4]);
        *acceptor.lock().unwrap() = self_signed(folder.path());
        let said = refusal(&url, &options);
        assert!(said.contains("certificate has changed"), "{said}");
        fs::remove_file(said.split("delete ").nth(1).unwrap()).unwrap();
        assert_eq!(first_pictures(&url, &options).len(), 4);
    }
}

/// The header of the masks that `run` makes of a camera, with a proxy in its environment that serves nothing.
fn y4m_header_of(url: &str, state: &Path) -> String {
    let (proxy, mut command) = (answering("HTTP/1.1 502 Bad Gateway", "Server: proxy".into()), bgsubd());
    command.args(["run", url, "--masks", "-", "--listen", "127.0.0.1:0", "--state-dir"]).arg(state);
    command.env("http_proxy", format!("http://{}", proxy.address)).env_remove("no_proxy");
    let mut daemon = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (masks, (sender, header)) = (BufReader::new(daemon.stdout.take().unwrap()), std::sync::mpsc::channel());
    std::thread::spawn(move || sender.send(masks.lines().next()));
    let header = header.recv_timeout(crate::support::PATIENCE);
    daemon.kill().unwrap();
    daemon.wait().unwrap();
    header.unwrap().unwrap().unwrap()
}

#[test]
fn the_daemon_reaches_rtsps_past_a_proxy_keeps_its_certificate_and_writes_its_true_rate() {
    let (rtsp, _, folder) = camera(Codec::H264, None);
    let (_front, url) = behind_tls(&rtsp.url("porch"), Arc::new(Mutex::new(self_signed(folder.path()))));
    let header = y4m_header_of(&url, &folder.path().join("state"));
    assert!(header.contains(" F50:1 "), "{header}");
    assert_eq!(fs::read_dir(folder.path().join("state/certificates")).unwrap().count(), 1);
}

#[test]
fn a_camera_that_is_joined_between_keyframes_says_that_it_waits_for_one() {
    let folder = TempDir::new().unwrap();
    let whole = crossings(6, "-g 40 -sc_threshold 0", folder.path().join("whole.mp4"));
    let options = "-ss 0.5 -c copy -copyinkf -muxdelay 0";
    let video = fs::read(transcode(&whole, options, folder.path().join("late.flv"))).unwrap();
    let server = MjpegServer::serving(move |mut client, off| {
        request(&client);
        client.write_all(b"HTTP/1.0 200 OK\r\n\r\n")?;
        let mut pieces = video.chunks(video.len() / 200).take_while(|_| !off.wait(Duration::from_millis(60)));
        pieces.try_for_each(|piece| client.write_all(piece))
    });
    let mut capture = open(&server.url(), &patient()).unwrap();
    assert!(matches!(capture.advance(), Ok(Progress::AwaitingKeyframe)));
    assert!(CaptureError::NoKeyframe.to_string().contains("waiting for a keyframe"));
}
