//! Changing a camera's address, login, name and lines through the API.

use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::{fs, io};

use bgsubd::internal::Options;
use serde_json::json;

use crate::stage::{H264, ZONE, quiet_clip};
use crate::support::daemon::{Daemon, camera};
use crate::support::mjpeg::MjpegServer;
use crate::support::{transcode, wait_for};

/// A camera for the user `viewer` with the password `a/b#c`.
pub fn locked_camera() -> MjpegServer {
    let folder = tempfile::tempdir().unwrap();
    let jpeg = transcode(&quiet_clip(folder.path().join("clip"), H264), "-frames:v 1", folder.path().join("a.jpg"));
    MjpegServer::start(vec![fs::read(jpeg).unwrap()], 10, Some("dmlld2VyOmEvYiNj"))
}

/// Takes a connection, and never answers.
pub struct SilentCamera(TcpListener);

impl SilentCamera {
    pub fn start() -> Self {
        Self(TcpListener::bind("127.0.0.1:0").unwrap())
    }

    pub fn url(&self) -> String {
        format!("http://{}/video", self.0.local_addr().unwrap())
    }

    /// Waits for the daemon to connect, calls `cancel`, and checks that it hangs up long before it would give up.
    pub fn see_it_hang_up(&self, cancel: &dyn Fn()) {
        self.0.set_nonblocking(true).unwrap();
        let (mut connection, _) = wait_for("the daemon to connect", || self.0.accept().ok());
        cancel();
        connection.set_read_timeout(Some(Options::default().open_timeout / 2)).unwrap();
        io::copy(&mut connection, &mut io::sink()).expect("the test of the connection is called off");
    }
}

#[test]
fn a_wrong_password_is_corrected_and_the_areas_stay() {
    let server = locked_camera();
    let daemon = Daemon::start(&(camera("porch", server.url().replace("//", "//viewer:wrong@")) + ZONE));
    let before = daemon.wait_for_state("porch", "offline");
    let text = || fs::read_to_string(daemon.config_path()).unwrap();
    let (unchanged, right) = (text(), json!({ "password": "a/b#c" }));
    assert_eq!(daemon.send("POST", "/api/cameras/porch/probe", json!({})).status, 422);
    assert_eq!(daemon.send("POST", "/api/cameras/porch/probe", right.clone()).json()["width"], 320);
    for refused in [json!({ "name": "" }), json!({ "source": "127.0.0.1/video" }), json!({ "source": "/etc/hostname" })]
    {
        assert_eq!(daemon.send("PATCH", "/api/cameras/porch", refused).status, 422);
    }
    assert_eq!(text(), unchanged);

    assert_eq!(daemon.send("PATCH", "/api/cameras/porch", right).status, 200);
    daemon.wait_for_frames("porch", 2);
    let after = daemon.send("PATCH", "/api/cameras/porch", json!({ "name": "door" })).json();
    assert_eq!((&after["name"], &after["zones"]), (&json!("door"), &before["zones"]));
    daemon.wait_for_frames("door", 2);
    assert_eq!(daemon.get("/api/cameras/porch").status, 404);
    assert!(!text().contains("wrong"));
    assert_eq!(fs::metadata(daemon.config_path()).unwrap().permissions().mode() & 0o007, 0);
}

#[test]
fn lines_are_saved_and_neither_hooks_nor_a_clip_source_can_be() {
    let silent = SilentCamera::start();
    let mut daemon = Daemon::start(&camera("porch", silent.url()));
    let lines = json!([{ "name": "gate \"1\"", "from": [0.5, 0.25], "to": [0.5, 1.0] }]);
    let changes = json!({ "lines": lines, "clips": true, "visit_gap_seconds": 2.5 });
    assert_eq!(daemon.send("PATCH", "/api/cameras/porch", changes.clone()).status, 200);
    daemon.restart();
    let status = daemon.status("porch");
    changes.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&status[key], value, "{key}"));
    for refused in [
        json!({ "lines": [lines[0], lines[0]] }),
        json!({ "lines": [{ "name": "a", "from": [0, 0], "to": [0, 1e39] }] }),
        json!({ "name": "a\"\n[[hook]]\ncommand = [\"true\"]\n#" }),
        json!({ "hook": [{ "command": ["true"] }] }),
        json!({ "clip_source": "/etc/hostname" }),
    ] {
        assert_eq!(daemon.send("PATCH", "/api/cameras/porch", refused.clone()).status, 422, "{refused}");
    }
}
