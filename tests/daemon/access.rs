//! Who gets in, and where secrets never go.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::sync::mpsc;
use std::time::Duration;

use bgsubd::internal::Config;
use serde_json::json;
use tempfile::tempdir;
use walkdir::WalkDir;

use crate::stage::{CLIP_FPS, H264, Puppet, quiet_clip, street};
use crate::support::daemon::{Daemon, camera};
use crate::support::masks::MaskClient;
use crate::support::mosquitto::Broker;
use crate::support::rtsp::RtspServer;
use crate::support::{bgsubd, wait_for};

const GUARDED: [(&str, &str); 20] = [
    ("GET", "/metrics"),
    ("GET", "/api/cameras"),
    ("GET", "/api/events"),
    ("GET", "/api/history"),
    ("GET", "/api/cameras/porch/frame.jpg"),
    ("GET", "/api/cameras/porch/overlay.jpg"),
    ("GET", "/api/cameras/porch/background.jpg"),
    ("GET", "/api/cameras/porch/mask.png"),
    ("GET", "/api/cameras/nobody"),
    ("POST", "/api/cameras/porch/freeze"),
    ("POST", "/api/cameras/porch/relearn"),
    ("POST", "/api/reload"),
    ("GET", "/api/reload"),
    ("POST", "/api/disarm"),
    ("GET", "/api/hooks"),
    ("GET", "/api/visits/1/clip.mp4"),
    ("POST", "/api/cameras/porch/probe"),
    ("PATCH", "/api/cameras/porch"),
    ("POST", "/api/session"),
    ("DELETE", "/api/cameras/porch"),
];

#[test]
fn by_default_it_listens_on_loopback_and_only_its_owner_has_the_token() {
    assert!(Config::parse("", "".as_ref()).unwrap().listen.ip().is_loopback());
    let puppet = Puppet::new("porch", street());
    let daemon = Daemon::start(&puppet.table());
    let mode = |name| fs::metadata(daemon.path(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!(["state", "state/token", "state/masks.sock"].map(mode), [0o700, 0o600, 0o660]);
    assert_eq!(daemon.token.len(), 64);

    assert_eq!(daemon.request("GET", "/healthz", &[], b"").status, 200);
    let shortened = format!("Bearer {}", &daemon.token[1..]);
    for headers in [&[][..], &[("authorization", "Bearer ")], &[("authorization", &shortened)], &[("cookie", "a=")]] {
        for (method, path) in GUARDED {
            assert_eq!(daemon.request(method, path, headers, b"").status, 401, "{method} {path} with {headers:?}");
        }
        assert_eq!(MaskClient::web(&daemon, "porch", headers).err(), Some(401));
    }
}

#[test]
fn another_sites_page_is_refused_even_with_the_cookie() {
    let puppet = Puppet::new("porch", street());
    let daemon = Daemon::start(&puppet.table());
    let answer = daemon.post("/api/session");
    let (cookie, attributes) = answer.headers["set-cookie"].to_str().unwrap().split_once(';').unwrap();
    assert!(attributes.contains("HttpOnly") && attributes.contains("SameSite=Strict"));

    let own = daemon.url("");
    for page in [("origin", own.as_str()), ("sec-fetch-site", "same-origin"), ("sec-fetch-site", "none")] {
        let answer = daemon.request("GET", "/api/cameras", &[("cookie", cookie), page], b"");
        assert_eq!(answer.status, 200);
        assert!(!answer.headers.contains_key("access-control-allow-origin"));
        assert!(answer.headers["content-security-policy"].to_str().unwrap().contains("frame-ancestors 'none'"));
        assert!(MaskClient::web(&daemon, "porch", &[("cookie", cookie), page]).is_ok());
    }
    for page in [
        ("origin", "https://other.example"),
        ("origin", "http://127.0.0.1:1"),
        ("origin", "null"),
        ("sec-fetch-site", "cross-site"),
        ("sec-fetch-site", "same-site"),
    ] {
        let headers = [("cookie", cookie), page];
        for (method, path) in GUARDED {
            assert_eq!(daemon.request(method, path, &headers, b"").status, 403, "{method} {path} from {page:?}");
        }
        assert_eq!(MaskClient::web(&daemon, "porch", &headers).err(), Some(403));
    }
}

fn sign_in(daemon: &Daemon) -> String {
    daemon.post("/api/session").headers["set-cookie"].to_str().unwrap().split(';').next().unwrap().into()
}

#[test]
fn a_cookie_is_a_session_that_ends_with_its_streams() {
    let puppet = Puppet::new("porch", street());
    let mut daemon = Daemon::start(&puppet.table());
    let [first, second] = [(); 2].map(|()| sign_in(&daemon));
    let status = |daemon: &Daemon, method, cookie: &str| {
        daemon.request(method, "/api/session", &[("cookie", cookie)], b"").status
    };
    let (name, value) = first.split_once('=').unwrap();
    assert!(first != second && !first.contains(&daemon.token));
    assert!(!fs::read_to_string(daemon.path("state/sessions")).unwrap().contains(value));
    assert_eq!(status(&daemon, "GET", &format!("{name}={}", daemon.token)), 401);
    assert_eq!(
        daemon.request("GET", "/api/session", &[("authorization", &format!("Bearer {value}"))], b"").status,
        401
    );
    assert_eq!(status(&daemon, "POST", &first), 401, "a session begins no other");

    let _masks = MaskClient::web(&daemon, "porch", &[("cookie", &first)]).unwrap();
    let wait_for_clients = |count: u8| {
        let line = format!("bgsubd_clients {count}\n");
        wait_for(&line, || daemon.get("/metrics").text().contains(&line).then_some(()));
    };
    std::thread::scope(|scope| {
        scope.spawn(|| assert_eq!(daemon.request("GET", "/api/events", &[("cookie", &first)], b"").status, 200));
        wait_for_clients(2);
        assert_eq!(status(&daemon, "DELETE", &first), 204);
        wait_for_clients(0);
    });
    for _ in ["before a restart", "after it"] {
        assert_eq!([&first, &second].map(|cookie| status(&daemon, "GET", cookie)), [401, 200]);
        daemon.restart();
    }
    fs::write(daemon.path("state/token"), "another").unwrap();
    daemon.restart();
    assert_eq!(status(&daemon, "GET", &second), 401);
}

#[test]
fn passwords_work_as_typed_and_are_never_shown() {
    const PASSWORD: &str = "hunter2@#%41/:ü";
    let folder = tempdir().unwrap();
    let clip = quiet_clip(folder.path().join("quiet"), H264);
    let server = RtspServer::start(&[("main", &clip)], CLIP_FPS, Some(("viewer", PASSWORD)));
    let (url, broker) = (server.url("main"), Broker::start());
    let subscriber = broker.subscribe();
    let login = |name, password: &str| camera(name, &url) + &format!("username = 'viewer'\n{password}\n");
    let config = [
        broker.table() + "username = 'box'\npassword = 'hunter2-broker'\n",
        login("typed", &format!("password = '{PASSWORD}'")),
        login("filed", "password_file = 'password'"),
        camera("pasted", url.replace("//", "//viewer:hunter2@#%2541%2F:ü@")),
        camera("parameter", format!("{url}?password=hunter2")),
        login("wrong", "password = 'hunter2-wrong'"),
    ]
    .concat();
    let mut daemon = Daemon::start_with(&config, |folder, command| {
        fs::write(folder.join("password"), format!("{PASSWORD}\r\n")).unwrap();
        command.args(["--log", "trace"]);
    });
    let events = daemon.events();
    ["typed", "filed", "pasted"].iter().for_each(|name| drop(daemon.wait_for_frames(name, 2)));
    assert!(daemon.wait_for_state("wrong", "offline")["problem"].as_str().unwrap().starts_with("login refused"));
    daemon.wait_for_state("parameter", "offline");

    let mut shown = Vec::new();
    let check = || bgsubd().arg("check").arg("--config").arg(daemon.config_path()).output().unwrap();
    for mistake in ["password = hunter2", "password = 'hunter2", "pasword = 'hunter2'", "model = 'rtsp://a:hunter2@b'"]
    {
        shown.extend([check().stdout, check().stderr]);
        assert!(!daemon.reload(&(camera("porch", &url) + mistake)));
        shown.extend([check().stderr, daemon.post("/api/reload").body]);
    }
    let tested = json!({ "source": url, "username": "viewer", "password": "hunter2-wrong" });
    shown.push(daemon.send("POST", "/api/probe", tested).body);
    shown.push(daemon.send("PATCH", "/api/cameras/typed", json!({ "password": ["hunter2"] })).body);
    shown.extend(["/api/cameras", "/metrics", "/api/history", "/api/session"].map(|path| daemon.get(path).body));

    // A corrected password is tried at once.
    assert!(daemon.reload(&config.replace("hunter2-wrong", PASSWORD)));
    daemon.wait_for_frames("wrong", 2);
    assert!(daemon.stop("TERM").0.success());
    shown.extend([daemon.log().into(), json!(events.all()).to_string().into()]);
    shown.extend(subscriber.all().into_iter().flat_map(|message| [message.topic.into(), message.payload]));
    let kept = WalkDir::new(daemon.path("state")).into_iter().map(|file| file.unwrap().into_path());
    shown.extend(kept.filter(|path| path.is_file() && !path.ends_with("token")).map(|path| fs::read(path).unwrap()));
    for text in shown.iter().map(|bytes| String::from_utf8_lossy(bytes)) {
        assert!(!text.contains("hunter2") && !text.contains(&daemon.token), "{text}");
    }
}

#[test]
fn a_refused_login_is_not_tried_again_soon() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let source = format!("http://viewer:wrong@{}/video", listener.local_addr().unwrap());
    let (tried, attempts) = mpsc::channel();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let request: Vec<_> =
                BufReader::new(&client).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            tried.send(request.iter().any(|line| line.starts_with("Authorization"))).ok();
            client.write_all(b"HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"camera\"\r\n\r\n").ok();
        }
    });
    let config = camera("porch", source);
    let daemon = Daemon::start(&config);
    daemon.wait_for_state("porch", "offline");
    assert_eq!(attempts.try_iter().filter(|&has_login| has_login).count(), 1);
    assert!(daemon.reload(&format!("{config}sensitivity = 70\n")));
    // Any other fault is retried within 2 s.
    assert!(attempts.recv_timeout(Duration::from_millis(2500)).is_err());
}

#[test]
fn a_reload_takes_a_new_token() {
    let daemon = Daemon::start("");
    let cookie = sign_in(&daemon);
    let with_cookie = || daemon.request("GET", "/api/cameras", &[("cookie", &cookie)], b"").status;
    assert!(daemon.reload("") && with_cookie() == 200);
    fs::write(daemon.path("state/token"), "another token\r\n").unwrap();
    assert!(daemon.reload(""));
    assert_eq!((daemon.get("/api/cameras").status, with_cookie()), (401, 401));
    assert_eq!(daemon.request("GET", "/api/cameras", &[("authorization", "Bearer another token")], b"").status, 200);
}
