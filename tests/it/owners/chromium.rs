//! Headless Chromium with a phone's screen, driven over its debugging pipe.

use crate::support::until;
use crate::support::world::Process;
use base64::Engine;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{ChildStdout, Command, Stdio};

pub const WIDTH: u32 = 360;

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --no-proxy-server --remote-debugging-pipe";

pub struct Chromium {
    process: Process,
    replies: BufReader<ChildStdout>,
    session: Option<Value>,
    calls: u64,
    _profile: tempfile::TempDir,
}

impl Chromium {
    /// `None` if neither `$CHROMIUM` nor `chromium` runs.
    pub fn start() -> Option<Self> {
        let program = std::env::var("CHROMIUM").unwrap_or("chromium".into());
        Command::new(&program).arg("--version").output().ok()?;
        let profile = tempfile::tempdir().unwrap();
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        let mut child = Command::new("sh")
            .args([
                "-c",
                "exec \"$0\" \"$@\" 3<&0 4>&1 0</dev/null 1>/dev/null 2>&1",
                &program,
            ])
            .args(FLAGS.split_whitespace())
            .arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*")
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .args(is_root.then_some("--no-sandbox"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        let mut browser = Self {
            process: Process(child),
            replies,
            session: None,
            calls: 0,
            _profile: profile,
        };
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attached = browser.call(
            "Target.attachToTarget",
            json!({"targetId": tab["targetId"], "flatten": true}),
        );
        browser.session = Some(attached["sessionId"].clone());
        let screen = json!({"width": WIDTH, "height": 740, "deviceScaleFactor": 1, "mobile": true});
        browser.call("Emulation.setDeviceMetricsOverride", screen);
        Some(browser)
    }

    /// Null for a call that failed, as one may while a page loads.
    fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut call = json!({"id": self.calls, "method": method, "params": params});
        if let Some(session) = &self.session {
            call["sessionId"] = session.clone();
        }
        self.process
            .0
            .stdin
            .as_mut()
            .unwrap()
            .write_all(format!("{call}\0").as_bytes())
            .unwrap();
        loop {
            let mut message = Vec::new();
            self.replies.read_until(0, &mut message).unwrap();
            assert_eq!(message.pop(), Some(0), "Chromium has gone");
            let mut message: Value = serde_json::from_slice(&message).unwrap();
            if message["id"] == self.calls {
                return message["result"].take();
            }
        }
    }

    pub fn eval(&mut self, script: &str) -> Value {
        self.call(
            "Runtime.evaluate",
            json!({"expression": script, "returnByValue": true}),
        )["result"]["value"]
            .take()
    }

    /// Runs a script that leaves the page, and waits for the next one.
    fn leave(&mut self, script: &str) {
        let thrown = self.eval(&format!(
            "window.isOld = true; try {{ {script}; null }} catch (error) {{ `${{error}}` }}"
        ));
        assert_eq!(thrown, Value::Null, "{script}");
        until("a page to load", || {
            self.eval("!window.isOld && document.readyState == 'complete'") == true
        });
    }

    pub fn open(&mut self, url: &str) {
        self.leave(&format!("location = {}", json!(url)));
    }

    pub fn click(&mut self, selector: &str) {
        self.leave(&format!(
            "document.querySelector({}).click()",
            json!(selector)
        ));
    }

    /// Replaces what a field holds.
    pub fn fill(&mut self, id: &str, text: &str) {
        self.eval(&format!(
            "{{ const field = document.getElementById('{id}'); field.focus(); field.select() }}"
        ));
        self.call("Input.insertText", json!({ "text": text }));
    }

    /// Saves the whole page in `$HOUSEGUEST_SCREENSHOTS`, if that is set, for a person to look at.
    pub fn photograph(&mut self, name: &str) {
        let Some(folder) = std::env::var_os("HOUSEGUEST_SCREENSHOTS") else {
            return;
        };
        let height = self.eval("document.documentElement.scrollHeight");
        let clip = json!({"x": 0, "y": 0, "width": WIDTH, "height": height, "scale": 1});
        let shot = self.call(
            "Page.captureScreenshot",
            json!({"captureBeyondViewport": true, "clip": clip}),
        );
        let png = base64::engine::general_purpose::STANDARD
            .decode(shot["data"].as_str().unwrap())
            .unwrap();
        std::fs::write(Path::new(&folder).join(format!("{name}.png")), png).unwrap();
    }
}

impl Drop for Chromium {
    /// Closing the pipe lets it end its own child processes.
    fn drop(&mut self) {
        drop(self.process.0.stdin.take());
        let _ = self.process.0.wait();
    }
}
