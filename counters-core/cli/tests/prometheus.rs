//! Real consumers of the metrics: a Prometheus server on loopback, and `promtool`.

use std::fs;
use std::io::{self, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use counters_core::{Snapshot, prometheus};
use serde_json::{Value, json};
use tempfile::TempDir;

const HOSTILE: &str = "say \"hi\" \\ ;\n</script> é名";

/// Reads a captured variable 1,000 times, then prints until its unread pipe puts it to sleep.
const PROGRAM: &str = r#"
fun outer() {
  var captured = 1;
  fun inner() { return captured; }
  return inner;
}
var read = outer();
for (var i = 0; i < 1000; i = i + 1) read();
while (true) print "waiting";
"#;

/// A process that ends with the test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A Prometheus server that scrapes one target.
struct Server {
    address: SocketAddr,
    _process: Running,
    _folder: TempDir,
}

impl Server {
    fn scraping(target: SocketAddr) -> Self {
        let (folder, address) = (TempDir::new().unwrap(), free_address());
        let job = json!({"job_name": "vm", "scrape_interval": "1s", "static_configs": [{"targets": [target]}]});
        fs::write(
            folder.path().join("prometheus.yml"),
            json!({"scrape_configs": [job]}).to_string(),
        )
        .unwrap();
        let process = Command::new("prometheus")
            .args([
                "--config.file=prometheus.yml",
                "--storage.tsdb.path=data",
                "--log.level=error",
            ])
            .arg(format!("--web.listen-address={address}"))
            .current_dir(&folder)
            .spawn()
            .expect("prometheus is not installed: run .ci/install");
        Self {
            address,
            _process: Running(process),
            _folder: folder,
        }
    }

    /// The series of a metric, as soon as there are any.
    fn query(&self, metric: &str) -> Vec<Value> {
        eventually(metric, || {
            let body = get(self.address, &format!("/api/v1/query?query={metric}")).ok()?;
            let answer: Value = serde_json::from_str(&body).ok()?;
            answer["data"]["result"]
                .as_array()
                .filter(|series| !series.is_empty())
                .cloned()
        })
    }

    /// The value of the series of `metric` that has this `name` label.
    fn value(&self, metric: &str, name: &str) -> f64 {
        let all = self.query(metric);
        let series = all.iter().find(|series| series["metric"]["name"] == name);
        let series = series.unwrap_or_else(|| panic!("no {name:?} in {all:?}"));
        series["value"][1].as_str().unwrap().parse().unwrap()
    }
}

fn free_address() -> SocketAddr {
    TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
}

fn get(address: SocketAddr, path: &str) -> io::Result<String> {
    let mut stream = TcpStream::connect(address)?;
    stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes())?;
    let response = io::read_to_string(stream)?;
    Ok(response
        .split_once("\r\n\r\n")
        .unwrap_or_default()
        .1
        .to_owned())
}

fn eventually<T>(what: &str, attempt: impl Fn() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(90);
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(200));
    }
}

/// What `promtool check metrics` objects to.
fn complaints(metrics: &str) -> Vec<String> {
    let mut input = tempfile::NamedTempFile::new().unwrap();
    input.write_all(metrics.as_bytes()).unwrap();
    let output = Command::new("promtool")
        .args(["check", "metrics"])
        .stdin(input.reopen().unwrap())
        .output();
    let output = output.expect("promtool is not installed: run .ci/install");
    let complaints = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.success(), complaints.is_empty());
    complaints.lines().map(String::from).collect()
}

fn build_vm() -> PathBuf {
    let output = Command::new(env!("CARGO"))
        .args([
            "build",
            "--message-format=json-render-diagnostics",
            "--package=counters-demo-vm",
        ])
        .arg("--features=counters-core/prometheus")
        .stderr(Stdio::inherit())
        .output()
        .unwrap();
    assert!(output.status.success());
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    messages
        .flatten()
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .unwrap()
}

/// Every kind of row, with hostile text in a name, a key and a help text.
fn hostile_snapshot() -> Snapshot {
    let hostile = json!(HOSTILE).to_string();
    let json = include_str!("../../tests/stored/v1.json")
        .replace("\"sqrt\"", &hostile)
        .replace("\"Reads of a local in an enclosing frame.\"", &hostile);
    let mut snapshot = Snapshot::from_json(&json).unwrap();
    for (name, amount) in [("x.y", 1), ("x_y", 2), ("gc.total", 3), (HOSTILE, 4)] {
        snapshot.add_counter(name, amount);
    }
    snapshot.set_gauge("gc.count", 5);
    snapshot
}

#[test]
fn prometheus_scrapes_the_running_vm() {
    let (vm, folder, address) = (build_vm(), TempDir::new().unwrap(), free_address());
    let program = folder.path().join("wait.lox");
    fs::write(&program, PROGRAM).unwrap();
    let mut command = Command::new(vm);
    command
        .arg(program)
        .env("COUNTERS_LISTEN", address.port().to_string())
        .stdout(Stdio::piped());
    let mut vm = Running(command.spawn().unwrap());
    // The first byte of output comes after the last read.
    io::Read::read_exact(vm.0.stdout.as_mut().unwrap(), &mut [0]).unwrap();

    let _silent = TcpStream::connect(address).unwrap();
    assert_eq!(complaints(&get(address, "/metrics").unwrap()), [""; 0]);
    let server = Server::scraping(address);
    assert_eq!(
        server.value("vm_read_parent_local_total", "vm.read_parent_local"),
        1000.0
    );
    let open = server.query("sum(counters_timer_open_scopes)");
    assert_ne!(open[0]["value"][1], "0");
}

#[test]
fn promtool_accepts_every_kind_of_row_and_hostile_text() {
    let snapshot = hostile_snapshot();
    assert_eq!(complaints(&prometheus::exposition(&snapshot)), [""; 0]);

    // It reads only the older format, in which a counter's help is filed under `_total`.
    let mut of_openmetrics = complaints(&prometheus::openmetrics(&snapshot));
    of_openmetrics.retain(|line| !line.ends_with("_total no help text"));
    assert_eq!(of_openmetrics, [""; 0]);
}

#[test]
fn prometheus_reads_openmetrics_back_as_it_was() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = Server::scraping(listener.local_addr().unwrap());
    let body = prometheus::openmetrics(&hostile_snapshot());
    let response = format!(
        "HTTP/1.1 200 OK\r\nContent-Type: application/openmetrics-text; version=1.0.0\r\n\
         Content-Length: {}\r\nConnection: close\r\n\r\n{body}",
        body.len()
    );
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let request = io::BufRead::lines(io::BufReader::new(&stream)).map_while(Result::ok);
            request.take_while(|line| !line.is_empty()).for_each(drop);
            let _ = stream.write_all(response.as_bytes());
        }
    });

    for (metric, name, value) in [
        ("x_y_total", "x.y", 1.0),
        ("x_y_total", "x_y", 2.0),
        ("gc_total", "gc.total", 3.0),
        ("say_hi_script_total", HOSTILE, 4.0),
        ("queue_depth", "queue.depth", -3.0),
        ("alloc_size_bytes_count", "alloc.size", 100.0),
        ("counters_timer_self_seconds_total", "phase.run", 0.9),
    ] {
        assert_eq!(server.value(metric, name), value, "{metric}");
    }
    let keys = server.query("native_call_by_key_total");
    assert!(
        keys.iter().any(|series| series["metric"]["key"] == HOSTILE),
        "{keys:?}"
    );
}
