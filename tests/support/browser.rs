//! Headless Chromium, driven over WebDriver.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::daemon::{Daemon, agent};
use super::{PATIENCE, wait_for};

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --disable-dev-shm-usage --no-proxy-server --lang=en-US --window-size=1400,1100";
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";

/// Runs until it is dropped.
pub struct Browser {
    driver: Child,
    session: String,
}

impl Browser {
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    pub fn start_with(more_flags: &[&str]) -> Self {
        let mut driver = Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(driver.stdout.as_mut().unwrap()).lines().map_while(Result::ok);
        let port = lines.find_map(|line| Some(line.split_once("successfully on port ")?.1.replace('.', "")));
        let mut browser = Self { session: format!("http://127.0.0.1:{}/session", port.unwrap()), driver };
        // Chromium does not start as root with its sandbox on.
        let is_root = std::fs::metadata("/proc/self").unwrap().uid() == 0;
        let flags: Vec<_> = FLAGS
            .split_whitespace()
            .chain(more_flags.iter().copied())
            .chain(is_root.then_some("--no-sandbox"))
            .collect();
        let wishes = json!({ "goog:chromeOptions": { "args": flags }, "goog:loggingPrefs": { "browser": "SEVERE" } });
        let opened = browser.send("", json!({ "capabilities": { "alwaysMatch": wishes } })).unwrap();
        browser.session += &format!("/{}", opened["sessionId"].as_str().unwrap());
        browser
    }

    /// Follows a link like the one that `bgsubd run` prints.
    pub fn signed_in(daemon: &Daemon) -> Self {
        let browser = Self::start();
        browser.open(&daemon.url(&format!("/#token={}", daemon.token)));
        browser.wait_for_text("Sign out");
        browser
    }

    fn send(&self, path: &str, body: Value) -> Result<Value, Value> {
        let mut answer = agent(Some(PATIENCE)).post(format!("{}{path}", self.session)).send_json(body).unwrap();
        let value = answer.body_mut().read_json::<Value>().unwrap()["value"].take();
        if answer.status() == 200 { Ok(value) } else { Err(value) }
    }

    pub fn open(&self, url: &str) {
        self.send("/url", json!({ "url": url })).unwrap();
    }

    pub fn reload(&self) {
        self.send("/refresh", json!({})).unwrap();
    }

    pub fn back(&self) {
        self.send("/back", json!({})).unwrap();
    }

    /// A command of Chromium's own protocol, such as `Emulation.setTimezoneOverride`.
    pub fn devtools(&self, command: &str, parameters: Value) -> Value {
        self.send("/goog/cdp/execute", json!({ "cmd": command, "params": parameters })).unwrap()
    }

    /// The value of a JavaScript expression.
    pub fn evaluate(&self, expression: &str) -> Value {
        self.send("/execute/sync", json!({ "script": format!("return {expression}"), "args": [] })).unwrap()
    }

    pub fn wait_until(&self, expression: &str) {
        wait_for(expression, || (self.evaluate(expression) == true).then_some(()));
    }

    /// Waits until exactly `count` elements match.
    pub fn wait_for_count(&self, selector: &str, count: usize) {
        self.wait_until(&format!("document.querySelectorAll({}).length == {count}", Value::from(selector)));
    }

    pub fn text(&self) -> String {
        self.evaluate("document.body.innerText").as_str().unwrap().into()
    }

    pub fn wait_for_text(&self, text: &str) {
        self.wait_until(&format!("document.body.innerText.includes({})", Value::from(text)));
    }

    /// Tries until an element at `xpath` is there and takes the command.
    fn command(&self, xpath: &str, command: &str, body: Value) {
        wait_for(&format!("{command} on {xpath}"), || {
            let found = self.send("/element", json!({ "using": "xpath", "value": xpath })).ok()?;
            self.send(&format!("/element/{}/{command}", found[ELEMENT].as_str()?), body.clone()).ok()
        });
    }

    pub fn click(&self, xpath: &str) {
        self.command(xpath, "click", json!({}));
    }

    /// Clicks the button, link, label or option with this text. One in a dialog goes first.
    pub fn press(&self, text: &str) {
        let any = "self::button or self::a or self::label or self::option";
        self.click(&format!("(//*[{any}][normalize-space() = '{text}'])[last()]"));
    }

    /// Replaces the text in the input with this label.
    pub fn fill(&self, label: &str, text: &str) {
        let xpath = format!("//input[@aria-label = '{label}' or normalize-space(parent::label) = '{label}']");
        self.command(&xpath, "clear", json!({}));
        self.type_in(&xpath, text);
    }

    pub fn type_in(&self, xpath: &str, keys: &str) {
        self.command(xpath, "value", json!({ "text": keys }));
    }

    /// Presses a `mouse` or a `touch` at the first place, and lifts it at the last. They are fractions of an element.
    pub fn stroke(&self, pointer: &str, selector: &str, places: &[[f64; 2]]) {
        let bounds = self.evaluate(&format!("document.querySelector('{selector}').getBoundingClientRect()"));
        let [left, top, width, height] = ["left", "top", "width", "height"].map(|key| bounds[key].as_f64().unwrap());
        let move_to = |[x, y]: &[f64; 2]| json!({ "type": "pointerMove", "x": (left + x * width) as i64, "y": (top + y * height) as i64 });
        let mut actions: Vec<_> = places.iter().map(move_to).collect();
        actions.insert(1, json!({ "type": "pointerDown", "button": 0 }));
        actions.push(json!({ "type": "pointerUp", "button": 0 }));
        let device =
            json!({ "type": "pointer", "id": pointer, "parameters": { "pointerType": pointer }, "actions": actions });
        self.send("/actions", json!({ "actions": [device] })).unwrap();
    }

    /// Exceptions and breaches of the content security policy. Failed requests are part of some tests.
    pub fn assert_no_errors(&self) {
        let log = self.send("/se/log", json!({ "type": "browser" })).unwrap();
        assert!(log.as_array().unwrap().iter().all(|entry| entry["source"] == "network"), "{log}");
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let text = self.send("/execute/sync", json!({ "script": "return document.body.innerText", "args": [] }));
            eprintln!("The page: {text:?}\nIts log: {:?}", self.send("/se/log", json!({ "type": "browser" })));
        }
        agent(Some(PATIENCE)).delete(&self.session).call().ok();
        self.driver.kill().ok();
        self.driver.wait().ok();
    }
}
