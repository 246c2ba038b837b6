//! Headless Chromium, driven by the DevTools protocol over a pipe.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run \
    --disable-background-networking --disable-component-update --disable-sync --window-size=1280,900";

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// A browser with one tab.
pub struct Tab {
    browser: Child,
    messages: Receiver<Value>,
    session: Option<Value>,
    calls: u64,
    events: Vec<Value>,
    profile: TempDir,
}

impl Tab {
    pub fn open(page: &Path) -> Self {
        let mut tab = Self::launch();
        let target = tab.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": target["targetId"], "flatten": true});
        tab.session = Some(tab.call("Target.attachToTarget", attach)["sessionId"].take());
        for domain in ["Page", "Runtime", "Log", "Network"] {
            tab.call(&format!("{domain}.enable"), json!({}));
        }
        let url = format!("file://{}", page.display());
        tab.call("Page.navigate", json!({"url": url}));
        let has_loaded = "location.protocol == 'file:' && document.readyState == 'complete'";
        while tab.eval(has_loaded) != true {
            tab.receive();
        }
        tab.settle();
        tab
    }

    fn launch() -> Self {
        let profile = TempDir::new().unwrap();
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        // Chromium takes commands on descriptor 3, and answers on 4.
        let mut browser = Command::new("sh")
            .args([
                "-c",
                r#"exec chromium "$@" 3<&0 4>&1 0</dev/null 1>&2"#,
                "sh",
            ])
            .args(FLAGS.split(' '))
            .args(is_root.then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(fs::File::create(profile.path().join("log")).unwrap())
            .spawn()
            .unwrap();
        let answers = BufReader::new(browser.stdout.take().unwrap()).split(0);
        let (sender, messages) = mpsc::channel();
        thread::spawn(move || {
            let mut answers = answers.map_while(|bytes| serde_json::from_slice(&bytes.ok()?).ok());
            answers.all(|message| sender.send(message).is_ok())
        });
        Self {
            browser,
            messages,
            session: None,
            calls: 0,
            events: Vec::new(),
            profile,
        }
    }

    fn receive(&mut self) -> Value {
        let message = self
            .messages
            .recv_timeout(PATIENCE)
            .unwrap_or_else(|error| {
                let log = fs::read_to_string(self.profile.path().join("log")).unwrap();
                panic!("chromium, which `.ci/install` installs, gave no answer ({error}):\n{log}")
            });
        if message["method"].is_string() {
            self.events.push(message.clone());
        }
        message
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut call = json!({"id": self.calls, "method": method, "params": params});
        if let Some(session) = &self.session {
            call["sessionId"] = session.clone();
        }
        // If the browser is gone, `receive` says why.
        let _ = write!(self.browser.stdin.as_ref().unwrap(), "{call}\0");
        loop {
            let mut message = self.receive();
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
        }
    }

    pub fn eval(&mut self, expression: &str) -> Value {
        let params = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let mut answer = self.call("Runtime.evaluate", params);
        assert!(
            answer["exceptionDetails"].is_null(),
            "{expression}: {answer}"
        );
        answer["result"]["value"].take()
    }

    /// Waits until what has happened is drawn.
    pub fn settle(&mut self) {
        self.eval("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))");
    }

    /// The texts, with runs of white space as one space, of the visible elements that match.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        let texts =
            r".filter(e => e.checkVisibility()).map(e => e.innerText.replace(/\s+/g, ' ').trim())";
        serde_json::from_value(self.eval(&(all + texts))).unwrap()
    }

    /// Clicks the first element that matches, at these shares of its width and height.
    pub fn click_at(&mut self, selector: &str, across: f64, down: f64) {
        let point = self.eval(&format!(
            "{{ const e = document.querySelector({}); e.scrollIntoView({{block: 'center'}}); \
             const r = e.getBoundingClientRect(); [r.x + r.width * {across}, r.y + r.height * {down}] }}",
            json!(selector)
        ));
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": kind, "x": point[0], "y": point[1], "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
        self.settle();
    }

    pub fn click(&mut self, selector: &str) {
        self.click_at(selector, 0.5, 0.5);
    }

    /// Presses keys, given by name with spaces between them.
    pub fn press(&mut self, keys: &str) {
        for key in keys.split(' ') {
            let (code, text) = match key {
                "Backspace" => (8, ""),
                "Tab" => (9, ""),
                "Enter" => (13, "\r"),
                "Escape" => (27, ""),
                "ArrowRight" => (39, ""),
                "ArrowDown" => (40, ""),
                letter => (0, letter),
            };
            for kind in ["keyDown", "keyUp"] {
                let event =
                    json!({"type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text});
                self.call("Input.dispatchKeyEvent", event);
            }
        }
        self.settle();
    }

    /// Replaces what is in the search box.
    pub fn search(&mut self, query: &str) {
        self.eval("document.activeElement.blur()");
        self.press("/ Backspace");
        self.call("Input.insertText", json!({"text": query}));
        self.settle();
    }

    /// All console output, exceptions, dialogs, and requests after that for the page itself.
    pub fn complaints(&mut self) -> Vec<&Value> {
        self.settle();
        let of = |method: &'static str| self.events.iter().filter(move |e| e["method"] == method);
        let requests = of("Network.requestWillBeSent").skip(1);
        let methods = [
            "Runtime.consoleAPICalled",
            "Runtime.exceptionThrown",
            "Log.entryAdded",
            "Page.javascriptDialogOpening",
        ];
        methods.into_iter().flat_map(of).chain(requests).collect()
    }
}

impl Drop for Tab {
    fn drop(&mut self) {
        // It ends, and its helpers with it, when its pipe closes.
        drop(self.browser.stdin.take());
        let _ = self.browser.wait();
    }
}
