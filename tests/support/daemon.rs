//! The real daemon, in a folder of its own and on a free port, with a client for its API.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use tempfile::TempDir;
use ureq::http::{HeaderMap, Request};

use super::{PATIENCE, bgsubd, send_signal, wait_for};

const ANY_PORT: &str = "127.0.0.1:0";

/// A `[[camera]]` table, to which more keys can be appended.
pub fn camera(name: &str, source: impl AsRef<Path>) -> String {
    format!("[[camera]]\nname = {}\nsource = {}\n", Value::from(name), Value::from(source.as_ref().to_str()))
}

/// The API's path for a camera.
pub fn camera_path(name: &str) -> String {
    format!("/api/cameras/{}", utf8_percent_encode(name, NON_ALPHANUMERIC))
}

/// Runs until it is dropped. A test that fails prints its log.
pub struct Daemon {
    /// Such as `127.0.0.1:40123`.
    pub address: String,
    pub token: String,
    listen: String,
    command: Command,
    process: Child,
    folder: TempDir,
}

impl Daemon {
    /// `config` is a configuration without `state_dir` and `[http]`. It returns once the daemon listens.
    pub fn start(config: &str) -> Self {
        Self::start_with(config, |_, _| {})
    }

    /// `prepare` gets the daemon's folder, in which the state is `state/`, and the command that will start it.
    pub fn start_with(config: &str, prepare: impl FnOnce(&Path, &mut Command)) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (file, mut command) = (folder.path().join("bgsubd.toml"), bgsubd());
        fs::write(&file, whole_config(ANY_PORT, config)).unwrap();
        // The tests may themselves run as a service.
        for variable in ["NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID", "RUNTIME_DIRECTORY"] {
            command.env_remove(variable);
        }
        command.args(["run", "--config"]).arg(file);
        command.stderr(File::options().create(true).append(true).open(folder.path().join("log")).unwrap());
        prepare(folder.path(), &mut command);
        let process = command.spawn().unwrap();
        let (address, token, listen) = (String::new(), String::new(), ANY_PORT.into());
        let mut daemon = Self { address, token, listen, command, process, folder };
        daemon.wait_until_listening(0);
        daemon
    }

    fn wait_until_listening(&mut self, earlier_starts: usize) {
        self.address = wait_for("the daemon to listen", || {
            assert_eq!(self.process.try_wait().unwrap(), None, "the daemon ended");
            let log = self.log();
            Some(log.split("listening on http://").nth(earlier_starts + 1)?.split_once(',')?.0.into())
        });
        self.token = fs::read_to_string(self.path("state/token")).unwrap().trim().into();
    }

    /// Stops it with SIGTERM if it still runs, and starts it again on the same port, with the file as it is now.
    pub fn restart(&mut self) {
        if self.process.try_wait().unwrap().is_none() {
            assert!(self.stop("TERM").0.success());
        }
        self.listen = self.address.clone();
        let text = fs::read_to_string(self.config_path()).unwrap();
        fs::write(self.config_path(), text.replacen(ANY_PORT, &self.listen, 1)).unwrap();
        let earlier_starts = self.log().matches("listening on").count();
        self.process = self.command.spawn().unwrap();
        self.wait_until_listening(earlier_starts);
    }

    /// Sends a signal such as `TERM`, and tells how the daemon ended and how long that took.
    pub fn stop(&mut self, signal: &str) -> (ExitStatus, Duration) {
        send_signal(self.pid(), signal);
        let sent = Instant::now();
        (wait_for("the daemon to end", || self.process.try_wait().unwrap()), sent.elapsed())
    }

    pub fn kill(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }

    /// Replaces the file, which the daemon does not notice by itself.
    pub fn write_config(&self, config: &str) {
        fs::write(self.config_path(), whole_config(&self.listen, config)).unwrap();
    }

    /// Replaces the file, sends SIGHUP, and tells whether the daemon took the new configuration.
    pub fn reload(&self, config: &str) -> bool {
        self.write_config(config);
        let seen = self.log().len();
        send_signal(self.pid(), "HUP");
        let outcomes = [("reloaded the configuration", true), ("the old configuration stays", false)];
        wait_for("the reload", || outcomes.iter().find(|(line, _)| self.log()[seen..].contains(line))).1
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    /// A path in the daemon's folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn config_path(&self) -> PathBuf {
        self.path("bgsubd.toml")
    }

    /// Standard error so far, of all its starts.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.path("log")).unwrap()).into()
    }

    pub fn wait_for_log(&self, text: &str) {
        wait_for(&format!("{text:?} in the log"), || self.log().contains(text).then_some(()));
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// A request with these headers alone, so without the token.
    pub fn request(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &[u8]) -> Answer {
        let request = Request::builder().method(method).uri(self.url(path));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let (head, mut body) = agent(Some(PATIENCE)).run(request.body(body).unwrap()).unwrap().into_parts();
        let body = body.with_config().limit(u64::MAX).read_to_vec().unwrap();
        Answer { status: head.status.as_u16(), headers: head.headers, body }
    }

    /// A request with the token and a JSON body, which is left out if it is null.
    pub fn send(&self, method: &str, path: &str, body: Value) -> Answer {
        let (bearer, body) = (self.bearer(), if body.is_null() { String::new() } else { body.to_string() });
        let headers = [("authorization", bearer.as_str()), ("content-type", "application/json")];
        self.request(method, path, &headers, body.as_bytes())
    }

    pub fn get(&self, path: &str) -> Answer {
        self.send("GET", path, Value::Null)
    }

    pub fn post(&self, path: &str) -> Answer {
        self.send("POST", path, Value::Null)
    }

    pub fn bearer(&self) -> String {
        format!("Bearer {}", self.token)
    }

    /// What the API says about a camera.
    pub fn status(&self, camera: &str) -> Value {
        self.get(&camera_path(camera)).json()
    }

    /// Waits until a camera's status passes `check`, and returns it.
    pub fn wait_until(&self, camera: &str, what: &str, check: impl Fn(&Value) -> bool) -> Value {
        wait_for(&format!("{camera}: {what}"), || Some(self.status(camera)).filter(&check))
    }

    pub fn wait_for_state(&self, camera: &str, state: &str) -> Value {
        self.wait_until(camera, state, |status| status["state"] == state)
    }

    /// Waits until a camera has analysed `count` more frames.
    pub fn wait_for_frames(&self, camera: &str, count: u64) -> Value {
        let goal = self.status(camera)["frames"].as_u64().unwrap() + count;
        self.wait_until(camera, "more frames", |status| status["frames"].as_u64() >= Some(goal))
    }

    /// Collects the server-sent events from now on.
    pub fn events(&self) -> Events {
        let answer = agent(None).get(self.url("/api/events")).header("authorization", self.bearer()).call().unwrap();
        assert_eq!(answer.status(), 200);
        let (lines, events) = (BufReader::new(answer.into_body().into_reader()).lines(), Events::default());
        let collected = events.0.clone();
        std::thread::spawn(move || {
            for line in lines.map_while(Result::ok) {
                let event = line.strip_prefix("data: ").map(|json| serde_json::from_str::<Value>(json).unwrap());
                collected.lock().unwrap().extend(event);
            }
        });
        events
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!("The daemon's log:\n{}", self.log());
        }
    }
}

fn whole_config(listen: &str, config: &str) -> String {
    format!("state_dir = \"state\"\nhttp.listen = \"{listen}\"\n{config}")
}

pub(super) fn agent(timeout: Option<Duration>) -> ureq::Agent {
    ureq::Agent::config_builder().http_status_as_error(false).proxy(None).timeout_global(timeout).build().into()
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Answer {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_else(|_| panic!("{}: no JSON in {:?}", self.status, self.text()))
    }
}

#[derive(Default)]
pub struct Events(Arc<Mutex<Vec<Value>>>);

impl Events {
    pub fn all(&self) -> Vec<Value> {
        self.0.lock().unwrap().clone()
    }

    /// Waits for the first event that has all the fields of `pattern`.
    pub fn wait_for(&self, pattern: Value) -> Value {
        wait_for(&format!("the event {pattern}"), || self.matching(&pattern).into_iter().next())
    }

    pub fn matching(&self, pattern: &Value) -> Vec<Value> {
        let matches = |event: &Value| pattern.as_object().unwrap().iter().all(|(key, value)| event[key] == *value);
        self.all().into_iter().filter(matches).collect()
    }
}
