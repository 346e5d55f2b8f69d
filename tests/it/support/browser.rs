//! Headless Chromium, driven over the DevTools protocol on a pipe.

use super::until;
use super::world::Process;
use base64::prelude::*;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::process::{ChildStdout, Command, Stdio};

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --hide-scrollbars --remote-debugging-pipe";

pub struct Browser {
    process: Process,
    answers: BufReader<ChildStdout>,
    session: Option<Value>,
    /// What the console said, such as a breach of the content policy or a load that failed.
    pub complaints: Vec<String>,
    _profile: tempfile::TempDir,
}

impl Browser {
    /// `None` if no `chromium` is on PATH.
    pub fn start() -> Option<Self> {
        Command::new("chromium").arg("--version").output().ok()?;
        let profile = tempfile::tempdir().unwrap();
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        // Chromium reads descriptor 3, and writes to 4.
        let mut child = Command::new("sh")
            .args([
                "-c",
                "exec chromium \"$@\" 3<&0 4>&1 </dev/null >/dev/null 2>&1",
                "sh",
            ])
            .args(FLAGS.split_whitespace())
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .args(is_root.then_some("--no-sandbox"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut browser = Self {
            answers: BufReader::new(child.stdout.take().unwrap()),
            process: Process(child),
            session: None,
            complaints: Vec::new(),
            _profile: profile,
        };
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": tab["targetId"], "flatten": true});
        browser.session = Some(browser.call("Target.attachToTarget", attach)["sessionId"].take());
        browser.call("Log.enable", json!({}));
        Some(browser)
    }

    /// Null if the call failed, as one does while a page is being replaced.
    fn call(&mut self, method: &str, parameters: Value) -> Value {
        let mut call = json!({"id": 1, "method": method, "params": parameters});
        if let Some(session) = &self.session {
            call["sessionId"] = session.clone();
        }
        write!(self.process.0.stdin.as_mut().unwrap(), "{call}\0").unwrap();
        for message in (&mut self.answers).split(0) {
            let mut message: Value = serde_json::from_slice(&message.unwrap()).unwrap();
            if message["id"] == 1 {
                return message["result"].take();
            } else if message["method"] == "Log.entryAdded" {
                self.complaints.push(message["params"]["entry"].to_string());
            }
        }
        panic!("chromium ended during {method}");
    }

    pub fn evaluate(&mut self, script: &str) -> Value {
        self.call("Runtime.evaluate", json!({"expression": script}))["result"]["value"].take()
    }

    /// Runs a script that leads to another page, and waits for that page.
    pub fn go(&mut self, script: &str) {
        self.evaluate(&format!("window.isLeft = true; {script}"));
        until("the next page", || {
            self.evaluate("!window.isLeft && document.readyState") == "complete"
        });
    }

    pub fn text(&mut self) -> String {
        self.evaluate("document.body.innerText")
            .as_str()
            .unwrap()
            .into()
    }

    pub fn emulate(&mut self, width: u32, scheme: &str) {
        let screen =
            json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 600});
        self.call("Emulation.setDeviceMetricsOverride", screen);
        let media = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
        self.call("Emulation.setEmulatedMedia", media);
    }

    /// The whole page, as a PNG.
    pub fn screenshot(&mut self) -> Vec<u8> {
        let shot = self.call(
            "Page.captureScreenshot",
            json!({"captureBeyondViewport": true}),
        );
        BASE64_STANDARD
            .decode(shot["data"].as_str().unwrap())
            .unwrap()
    }
}

impl Drop for Browser {
    /// A closed pipe ends Chromium and its children, so that the profile can be removed.
    fn drop(&mut self) {
        let _ = self.process.0.wait();
    }
}
