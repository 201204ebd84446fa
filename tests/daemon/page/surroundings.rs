//! The page behind a proxy, on a full disk, and without its daemon.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

use serde_json::json;
use tempfile::TempDir;

use super::{END_KEY, WHITE_PIXELS, camera_view};
use crate::stage::{CROSSING, GONE, LEARNED, Puppet, ROUND, street};
use crate::support::browser::Browser;
use crate::support::daemon::Daemon;
use crate::support::wait_for;

const DOCUMENTED_HOST: &str = "cameras.example.org";

/// nginx with the configuration in docs/api.md, on loopback.
struct Proxy {
    nginx: Child,
    port: u16,
    _folder: TempDir,
}

impl Proxy {
    fn start(daemon: &Daemon) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let arguments = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout cameras.key -out cameras.pem";
        assert!(
            Command::new("openssl").args(arguments.split(' ')).current_dir(&folder).output().unwrap().status.success()
        );
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let documented = include_str!("../../../docs/api.md").split("```").find_map(|part| part.strip_prefix("nginx"));
        let server = (documented.unwrap().replace("listen 443", &format!("listen 127.0.0.1:{port}")))
            .replace("127.0.0.1:8470", &daemon.address)
            .replace("/etc/ssl/certs/", "")
            .replace("/etc/ssl/private/", "");
        let scratch =
            ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path {kind};"));
        let scratch = scratch.concat();
        let text = format!(
            "daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {scratch} {server} }}"
        );
        fs::write(folder.path().join("nginx.conf"), text).unwrap();
        // Only root has its folder in PATH.
        let mut nginx = Command::new(if fs::exists("/usr/sbin/nginx").unwrap() { "/usr/sbin/nginx" } else { "nginx" });
        let nginx = nginx.args(["-e", "log", "-c", "nginx.conf", "-p"]).arg(folder.path()).spawn().unwrap();
        let proxy = Self { nginx, port, _folder: folder };
        wait_for("nginx", || TcpStream::connect(("127.0.0.1", port)).ok());
        proxy
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.nginx.kill().ok();
        self.nginx.wait().ok();
    }
}

#[test]
fn behind_the_documented_tls_proxy_everything_works_and_a_dead_daemon_is_not_called_watching() {
    let mut puppet = Puppet::new("porch", street());
    let mut daemon = Daemon::start(&puppet.table());
    let proxy = Proxy::start(&daemon);
    let only_loopback = format!("--host-resolver-rules=MAP {DOCUMENTED_HOST} 127.0.0.1, MAP * ~NOTFOUND");
    let browser = Browser::start_with(&["--ignore-certificate-errors", &only_loopback]);
    puppet.play_until(&daemon, LEARNED);
    browser.open(&format!("https://{DOCUMENTED_HOST}:{}/#token={}", proxy.port, daemon.token));
    browser.click("//a[contains(@class, 'tile')]");
    let cookie = &browser.devtools("Network.getCookies", json!({}))["cookies"][0];
    assert_eq!((&cookie["secure"], &cookie["httpOnly"]), (&json!(true), &json!(true)));
    browser.wait_until(&format!("{WHITE_PIXELS} > 0"));
    browser.type_in("//input[@type = 'range']", END_KEY);
    daemon.wait_until("porch", "the sensitivity", |status| status["sensitivity"] == 100.0);

    browser.evaluate(
        "window.streams = [new EventSource('api/events'), new WebSocket(`wss://${location.host}/api/cameras/porch/masks`)]
            .map(stream => (stream.onmessage = () => { stream.hasSpoken = true; }, stream)), null",
    );
    browser.wait_until("streams.every(stream => stream.readyState == 1)");
    puppet.play_until(&daemon, CROSSING);
    browser.wait_until("streams.every(stream => stream.hasSpoken)");

    puppet.play_until(&daemon, GONE);
    browser.press("Cameras");
    browser.wait_for_text("1 of 1 camera watching");
    daemon.stop("TERM");
    browser.wait_until("document.querySelector('.badge').textContent == 'Unknown'");
    assert!(!browser.text().to_lowercase().contains("watching"), "{}", browser.text());
    daemon.restart();
    puppet.play_until(&daemon, GONE + LEARNED);
    browser.wait_for_text("1 of 1 camera watching");
    browser.press("Sign out");
    browser.wait_for_text("Paste the token");
    browser.assert_no_errors();
}

#[test]
fn a_full_disk_is_shown_until_there_is_room_and_detection_goes_on() {
    let mut puppet = Puppet::new("porch", street());
    let daemon = Daemon::start_with(&(puppet.table() + "clips = true\nvisit_gap_seconds = 1\n"), |folder, command| {
        // The state is on a small disk that only this daemon sees.
        let script = "mount -t tmpfs -o size=4m none state && cp token state && exec \"$@\"";
        fs::create_dir(folder.join("state")).unwrap();
        ["token", "state/token"].iter().for_each(|name| fs::write(folder.join(name), "token").unwrap());
        let mut confined = Command::new("unshare");
        confined.args(["--map-root-user", "--mount", "sh", "-c", script, "sh"]).arg(command.get_program());
        confined.args(command.get_args()).current_dir(folder).stdin(Stdio::null());
        command.get_envs().for_each(|(name, _)| _ = confined.env_remove(name));
        confined.stderr(fs::File::options().append(true).open(folder.join("log")).unwrap());
        *command = confined;
    });
    puppet.play_until(&daemon, LEARNED);
    let filler = format!("/proc/{}/cwd/state/filler", daemon.pid());
    assert_eq!(fs::write(&filler, vec![1; 4 << 20]).unwrap_err().kind(), std::io::ErrorKind::StorageFull);

    let browser = Browser::signed_in(&daemon);
    puppet.play_until(&daemon, CROSSING);
    browser.wait_until("document.querySelector('.badge')?.textContent == 'Motion'");
    browser.wait_until("/visits and events are not being recorded: .*full/.test(document.body.innerText)");
    browser.wait_for_text("Clips of porch are not being recorded");
    puppet.play_until(&daemon, GONE);
    browser.press("History");
    browser.wait_for_text("Detection goes on");

    fs::remove_file(filler).unwrap();
    puppet.play_until(&daemon, ROUND + GONE);
    browser.wait_until("!document.body.innerText.includes('not being recorded')");
    browser.wait_until("document.querySelector('.visit .length .icon') != null");
    browser.assert_no_errors();
}

#[test]
fn a_copy_of_the_cookie_is_worthless_after_signing_out() {
    let (_puppet, daemon, browser) = camera_view("", "");
    let cookie = &browser.devtools("Network.getCookies", json!({}))["cookies"][0];
    let copy = format!("{}={}", cookie["name"].as_str().unwrap(), cookie["value"].as_str().unwrap());
    let status = || daemon.request("GET", "/api/cameras", &[("cookie", &copy)], b"").status;
    assert_eq!(status(), 200);
    browser.press("Sign out");
    browser.wait_for_text("Paste the token");
    assert_eq!(status(), 401);
    browser.assert_no_errors();
}
