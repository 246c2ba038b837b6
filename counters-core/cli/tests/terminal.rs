//! `counters top` in a real terminal: a tmux server of the test's own.
#![cfg(unix)]

use std::fs;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::json;
use tempfile::TempDir;

/// Runs `counters top`, and then says how that ended and whether the terminal's modes are as before.
const SCRIPT: &str = r#"
echo earlier output
before=$(stty -g)
sh -c 'echo $$ >pid; exec "$0" top live.json' "$COUNTERS"
status=$?
[ "$(stty -g)" = "$before" ] && echo "restored, status $status"
read -r _
"#;

struct Terminal(TempDir);

impl Terminal {
    fn start(no_color: &str) -> Self {
        let terminal = Self(TempDir::new().unwrap());
        let counters = concat!("COUNTERS=", env!("CARGO_BIN_EXE_counters"));
        let no_color = format!("NO_COLOR={no_color}");
        let session = ["new-session", "-d", "-x", "120", "-y", "24"];
        terminal.tmux(
            &[
                &session[..],
                &["env", counters, &no_color, "sh", "-c", SCRIPT],
            ]
            .concat(),
        );
        terminal.expect(&["Waiting for live.json", "COUNTERS_INTERVAL"]);
        terminal
    }

    fn command(&self) -> Command {
        let mut tmux = Command::new("tmux");
        tmux.current_dir(&self.0)
            .args(["-u", "-f", "/dev/null", "-S"])
            .arg(self.0.path().join("socket"));
        tmux
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        let output = self.command().args(arguments).output();
        let output = output.expect("tmux, which `.ci/install` installs");
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn press(&self, keys: &[&str]) {
        self.tmux(&[&["send-keys"], keys].concat());
    }

    /// Waits until the screen, with runs of white space as one space, has all of `texts`.
    #[track_caller]
    fn expect(&self, texts: &[&str]) -> String {
        let started = Instant::now();
        loop {
            let screen = self.tmux(&["capture-pane", "-p"]);
            let words = Vec::from_iter(screen.split_whitespace()).join(" ");
            if texts.iter().all(|text| words.contains(text)) {
                return words;
            }
            assert!(
                started.elapsed().as_secs() < 60,
                "no {texts:?} in\n{screen}"
            );
            sleep(Duration::from_millis(50));
        }
    }

    /// Replaces the file as a running program does.
    fn write(&self, content: &str) {
        let [draft, file] = ["draft", "live.json"].map(|name| self.0.path().join(name));
        fs::write(&draft, content).unwrap();
        fs::rename(draft, file).unwrap();
    }

    fn publish(&self, pid: u32, second: u64, hits: u64) {
        let ns = second * 1_000_000_000;
        let process = json!({"pid": pid, "name": "vm"});
        let snapshot = json!({
            "version": 1,
            "conditions": {"timing": "exact", "taken_at_ns": ns, "elapsed_ns": ns, "process": process},
            "counters": [{"name": "hits", "value": hits}, {"name": "a\x1b[2J\nb", "value": 9_000}],
            "timers": [{"name": "gc", "calls": second * 3, "self_ns": ns / 4, "total_ns": ns / 4}],
        });
        self.write(&snapshot.to_string());
    }

    #[track_caller]
    fn assert_restored(&self, status: u8) {
        self.expect(&["earlier output", &format!("restored, status {status}")]);
        let modes = self.tmux(&["display-message", "-p", "#{alternate_on} #{cursor_flag}"]);
        assert_eq!(modes.trim(), "0 1");
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.command().arg("kill-server").output();
    }
}

#[test]
fn it_follows_a_file_through_damage_absence_and_a_restart() {
    let terminal = Terminal::start("");
    terminal.publish(1, 10, 50);
    terminal.expect(&[
        "Rates since the start",
        "hits 50 5/s",
        r"a\u{1b}[2J\nb 9,000",
    ]);
    terminal.publish(1, 12, 250);
    terminal.expect(&[
        "Rates over 2.00 s",
        "hits 250 100/s ▁█",
        "gc 3.00 s 250 ms/s 3 calls/s",
    ]);
    terminal.write("{\"version\": 1, \"coun");
    terminal.expect(&["live.json: ", "hits 250 100/s"]);
    fs::remove_file(terminal.0.path().join("live.json")).unwrap();
    terminal.expect(&["Waiting for live.json", "hits 250 100/s"]);
    terminal.publish(2, 1, 7);
    terminal.expect(&["1 restart", "hits 7 7/s"]);
    terminal.press(&["q"]);
    terminal.assert_restored(0);
}

#[test]
fn it_sorts_filters_pauses_and_follows_the_size_of_the_window() {
    let terminal = Terminal::start("");
    terminal.publish(1, 10, 50);
    terminal.expect(&["hits 50"]);
    terminal.publish(1, 12, 250);
    terminal.expect(&["trend hits 250"]);
    terminal.press(&["s"]);
    terminal.expect(&["sort: value", r"trend a\u"]);
    terminal.press(&["/", "hit", "Enter", "p"]);
    assert!(
        !terminal
            .expect(&["Paused", "filter: hit", "trend hits 250"])
            .contains("gc")
    );
    terminal.publish(1, 13, 300);

    terminal.tmux(&["resize-window", "-x", "2", "-y", "2"]);
    terminal.tmux(&["resize-window", "-x", "60", "-y", "10"]);
    terminal.expect(&["Paused", "total rate hits 250 100/s q quit"]);
    terminal.press(&["p"]);
    terminal.expect(&["hits 300 50/s"]);
    terminal.press(&["C-c"]);
    terminal.assert_restored(0);
}

#[test]
fn a_signal_leaves_the_terminal_as_it_was() {
    let terminal = Terminal::start("");
    let mut kill = Command::new("sh");
    kill.args(["-c", "kill -TERM $(cat pid)"])
        .current_dir(&terminal.0);
    assert!(kill.status().unwrap().success());
    terminal.assert_restored(143);
}

#[test]
fn no_color_takes_out_the_colours_but_not_the_mark_of_the_tab() {
    for (no_color, has_color) in [("", true), ("1", false)] {
        let terminal = Terminal::start(no_color);
        terminal.publish(1, 10, 50);
        terminal.expect(&["hits 50"]);
        let screen = terminal.tmux(&["capture-pane", "-p", "-e"]);
        assert_eq!(screen.contains("38;5;"), has_color, "{screen:?}");
        assert!(screen.contains("\x1b[7mAll"), "{screen:?}");
    }
}
