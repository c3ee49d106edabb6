//! A headless Chromium, driven with real keys and clicks through its DevTools protocol.

use crate::machine::{is_installed, is_root};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;

/// One tab.
pub struct Browser {
    process: Child,
    answers: BufReader<ChildStdout>,
    session: Value,
    sent: u64,
    _profile: TempDir,
}

impl Browser {
    /// A window of this many pixels across, if Chromium is installed.
    pub fn start(width: u32) -> Option<Browser> {
        is_installed("chromium").then_some(())?;
        let (profile, mut command) = (tempfile::tempdir().unwrap(), Command::new("sh"));
        // It speaks the protocol on descriptors 3 and 4.
        command.args(["-c", r#"exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#, "sh"]);
        command.args([
            "--headless",
            "--remote-debugging-pipe",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
        ]);
        command.args([
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
        ]);
        command
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .args(is_root().then_some("--no-sandbox"));
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(process.stdout.take().unwrap());
        let mut browser =
            Browser { process, answers, session: Value::Null, sent: 0, _profile: profile };
        let tab =
            browser.send("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        browser.session = browser
            .send("Target.attachToTarget", json!({"targetId": tab, "flatten": true}))["sessionId"]
            .take();
        browser.send(
            "Emulation.setDeviceMetricsOverride",
            json!({"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false}),
        );
        browser.send("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
        Some(browser)
    }

    /// Sends a command, and returns its result. That is null where it failed, as it may while a page loads.
    pub fn send(&mut self, method: &str, parameters: Value) -> Value {
        self.sent += 1;
        let mut message = json!({"id": self.sent, "method": method, "params": parameters});
        if !self.session.is_null() {
            message["sessionId"] = self.session.clone();
        }
        self.process.stdin.as_ref().unwrap().write_all(format!("{message}\0").as_bytes()).unwrap();
        let answers = (&mut self.answers)
            .split(0)
            .map(|bytes| serde_json::from_slice::<Value>(&bytes.unwrap()).unwrap());
        answers.into_iter().find(|answer| answer["id"] == self.sent).expect("the browser answers")["result"].take()
    }

    /// The value of a JavaScript expression, or null where it throws.
    pub fn read(&mut self, expression: &str) -> Value {
        self.send("Runtime.evaluate", json!({"expression": expression, "returnByValue": true}))["result"]["value"].clone()
    }

    /// Waits until `expression` is `expected`.
    #[track_caller]
    pub fn expect(&mut self, expression: &str, expected: impl Into<Value>) {
        let (start, expected) = (Instant::now(), expected.into());
        while self.read(expression) != expected && start.elapsed() < Duration::from_secs(60) {
            std::thread::sleep(Duration::from_millis(10));
        }
        assert_eq!(self.read(expression), expected, "{expression}");
    }

    /// Loads a page, and waits until it has drawn its calls.
    pub fn open(&mut self, page: &Path) {
        self.load("Page.navigate", json!({"url": format!("file://{}", page.display())}));
    }

    /// Loads the same address again.
    pub fn reload(&mut self) {
        self.load("Page.reload", json!({}));
    }

    fn load(&mut self, method: &str, parameters: Value) {
        self.read("document.body.className = ''");
        self.send(method, parameters);
        self.expect("document.body.className", "ready");
    }

    /// Presses a key, which is a letter or has a name such as `Enter`.
    pub fn press(&mut self, key: &str) {
        let text = if key.chars().count() == 1 { key } else { "" };
        for kind in ["keyDown", "keyUp"] {
            self.send("Input.dispatchKeyEvent", json!({"type": kind, "key": key, "text": text}));
        }
    }

    /// Clicks the first element that matches a selector.
    #[track_caller]
    pub fn click(&mut self, selector: &str) {
        let target = format!("document.querySelector({})", Value::from(selector));
        self.expect(&format!("{target}.checkVisibility()"), true);
        let place = self.read(&format!(
            "{target}.scrollIntoView({{block: 'center'}}), {target}.getClientRects()[0].toJSON()"
        ));
        let [x, y] = ["x", "y"].map(|axis| place[axis].as_f64().unwrap() + 5.0);
        for kind in ["mousePressed", "mouseReleased"] {
            self.send(
                "Input.dispatchMouseEvent",
                json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1}),
            );
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // It quits, with its helpers, once the pipe is closed.
        self.process.stdin = None;
        _ = self.process.wait();
    }
}
