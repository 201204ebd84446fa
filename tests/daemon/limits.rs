//! Each stated limit holds up to its number, and what is past it is refused.

use std::io::{Read, Write};
use std::net::TcpStream;

use bgsubd::publish::live::MessageError;
use tempfile::tempdir;

use crate::config::check;
use crate::support::daemon::{Daemon, camera};
use crate::support::masks::MaskClient;
use crate::support::{PATIENCE, fixture, transcode, wait_for};

#[test]
fn the_limits_of_the_configuration() {
    let porch = camera("porch", "clip.mp4");
    let cameras = |count| (0..count).map(|index: usize| camera(&index.to_string(), "clip.mp4")).collect();
    let areas = |count| porch.clone() + &"[[camera.privacy]]\npolygon = [[0, 0], [1, 0], [1, 1]]\n".repeat(count);
    let corners =
        |count: usize| format!("{porch}[[camera.ignore]]\npolygon = [[0, 0], [1, 0]{}]", ", [1, 1]".repeat(count - 2));
    let limits = [
        (&cameras as &dyn Fn(usize) -> String, 128, "camera is given 129 times, expected at most 128"),
        (&areas, 32, "camera.privacy is given 33 times, expected at most 32"),
        (&corners, 256, "has 257 corners, expected 3 to 256"),
        (&|letters| camera(&"ü".repeat(letters), "clip.mp4"), 64, "expected 1 to 64 characters"),
        (&|bytes| "#".repeat(bytes), 4 << 20, "over the limit of 4 MiB"),
    ];
    for (config, limit, message) in limits {
        check(config(limit)).unwrap();
        let error = check(config(limit + 1)).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_picture_over_8192_on_a_side_takes_only_its_own_camera_offline() {
    let folder = tempdir().unwrap();
    let table = |width: &str| {
        let options = format!("-frames:v 2 -vf scale={width}:32");
        camera(width, transcode(&fixture(), &options, folder.path().join(format!("{width}.y4m"))))
    };
    let daemon = Daemon::start(&(table("8192") + &table("8194")));
    assert!(daemon.wait_for_state("8194", "offline")["problem"].as_str().unwrap().contains("over the limit of 8192"));
    assert_eq!(MaskClient::unix(&daemon, "8192").read().header.width, 8192);
}

#[test]
fn the_257th_client_is_refused_until_another_leaves() {
    let daemon = Daemon::start(&camera("porch", fixture()));
    let wait_for_clients = |count| {
        let line = format!("bgsubd_clients {count}\n");
        wait_for(&line, || daemon.get("/metrics").text().contains(&line).then_some(()));
    };
    let mut clients: Vec<_> = (0..128).flat_map(|_| MaskClient::both(&daemon, "porch")).collect();
    wait_for_clients(256);
    let refusal = MessageError::Refused("there are 256 clients already, which is the limit".into());
    assert_eq!(MaskClient::unix(&daemon, "porch").try_read(), Err(refusal));
    assert_eq!(MaskClient::web(&daemon, "porch", &[("authorization", &daemon.bearer())]).err(), Some(503));
    assert_eq!(daemon.get("/api/events").status, 503);
    clients.iter_mut().for_each(|client| drop(client.read()));
    clients.clear();
    wait_for_clients(0);
    MaskClient::both(&daemon, "porch").iter_mut().for_each(|client| drop(client.read()));
}

/// The first line of the answer, or nothing if the daemon hangs up.
fn status_line(mut connection: &TcpStream, request: &str) -> String {
    connection.set_read_timeout(Some(PATIENCE)).unwrap();
    connection.write_all(request.as_bytes()).ok();
    let mut answer = [0; 12];
    connection.read_exact(&mut answer).map_or(String::new(), |()| String::from_utf8_lossy(&answer).into())
}

#[test]
fn the_513th_connection_is_closed() {
    let daemon = Daemon::start("");
    let connect = || {
        let connection = TcpStream::connect(&daemon.address).unwrap();
        (status_line(&connection, "GET /healthz HTTP/1.1\r\nHost: test\r\n\r\n"), connection)
    };
    let held: Vec<_> = (0..512).map(|_| connect()).collect();
    assert!(held.iter().all(|(status, _)| status == "HTTP/1.1 200"));
    assert_eq!(connect().0, "");
    drop(held);
    wait_for("a free place", || (connect().0 == "HTTP/1.1 200").then_some(()));
}

#[test]
fn a_request_past_its_size_is_refused() {
    let daemon = Daemon::start(&camera("porch", fixture()));
    let patch = |header_bytes: usize, body_bytes: usize| {
        let (padding, body) = ("x".repeat(header_bytes), format!("{{{}}}", " ".repeat(body_bytes - 2)));
        let request = format!(
            "PATCH /api/cameras/porch HTTP/1.1\r\nHost: test\r\nAuthorization: {}\r\nX-Padding: {padding}\r\n\
             Content-Type: application/json\r\nContent-Length: {body_bytes}\r\n\r\n{body}",
            daemon.bearer()
        );
        status_line(&TcpStream::connect(&daemon.address).unwrap(), &request)
    };
    assert_eq!(patch(63 << 10, 1 << 20), "HTTP/1.1 200");
    assert_eq!(patch(0, (1 << 20) + 1), "HTTP/1.1 413");
    assert_eq!(patch(64 << 10, 2), "HTTP/1.1 431");
    let refusal = MessageError::Refused("expected a camera's name on a line of at most 512 bytes".into());
    assert_eq!(MaskClient::unix(&daemon, &"x".repeat(512)).try_read(), Err(refusal));
}
