//! The HTTP server behind `COUNTERS_LISTEN`.
//!
//! Each client has a thread, so a slow one holds up nobody. Past a cap, the oldest is cut off.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::thread;
use std::time::Duration;

use super::{CONTENT_TYPE, Exporter};
use crate::background::spawn;
use crate::snapshot::Snapshot;

const MAX_CLIENTS: usize = 16;
const MAX_REQUEST_BYTES: usize = 16 << 10;
const MAX_HEADERS: usize = 100;
const PATIENCE: Duration = Duration::from_secs(10);

/// Serves what `take` gives at `host:port`, or at a bare port on loopback, until the process ends.
pub(crate) fn listen(address: &str, take: fn() -> Snapshot) -> io::Result<SocketAddr> {
    let listener = match address.parse::<u16>() {
        Ok(port) => TcpListener::bind((Ipv4Addr::LOCALHOST, port))?,
        Err(_) => TcpListener::bind(address)?,
    };
    let bound = listener.local_addr()?;
    let server = Arc::new(Server {
        take,
        exporter: Mutex::default(),
    });
    spawn("counters-listen", move || server.accept(&listener))?;
    Ok(bound)
}

struct Server {
    take: fn() -> Snapshot,
    exporter: Mutex<Exporter>,
}

impl Server {
    fn accept(self: Arc<Self>, listener: &TcpListener) {
        let mut clients = VecDeque::<Weak<TcpStream>>::new();
        for stream in listener.incoming() {
            let Ok(stream) = stream.map(Arc::new) else {
                // Out of descriptors, most likely: trying again at once would only spin.
                thread::sleep(Duration::from_millis(100));
                continue;
            };
            clients.retain(|client| client.strong_count() > 0);
            if clients.len() >= MAX_CLIENTS
                && let Some(oldest) = clients.pop_front().and_then(|client| client.upgrade())
            {
                let _ = oldest.shutdown(Shutdown::Both);
            }
            clients.push_back(Arc::downgrade(&stream));
            let server = Arc::clone(&self);
            // A client that fails, or that gets no thread, sees its connection close.
            let _ = spawn("counters-scrape", move || drop(server.answer(&stream)));
        }
    }

    fn answer(&self, mut stream: &TcpStream) -> io::Result<()> {
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.set_write_timeout(Some(PATIENCE))?;
        let request = read_request(stream)?;
        let request = request
            .as_ref()
            .map(|(method, path)| (method.as_str(), path.as_str()));
        let (status, body) = match request {
            Some(("GET" | "HEAD", "/" | "/metrics")) => ("200 OK", self.scrape()),
            Some(("GET" | "HEAD", _)) => ("404 Not Found", "Try /metrics.\n".to_owned()),
            Some(_) => ("405 Method Not Allowed", String::new()),
            None => ("400 Bad Request", String::new()),
        };
        let mut response = format!(
            "HTTP/1.1 {status}\r\nContent-Type: {CONTENT_TYPE}\r\nContent-Length: {}\r\n\
             Allow: GET, HEAD\r\nX-Content-Type-Options: nosniff\r\nConnection: close\r\n\r\n",
            body.len()
        );
        if !matches!(request, Some(("HEAD", _))) {
            response.push_str(&body);
        }
        stream.write_all(response.as_bytes())
    }

    fn scrape(&self) -> String {
        let mut exporter = self.exporter.lock().unwrap_or_else(PoisonError::into_inner);
        exporter.exposition(&(self.take)())
    }
}

/// The method, and the path without its query. `None` if the request is malformed or too long.
fn read_request(mut stream: &TcpStream) -> io::Result<Option<(String, String)>> {
    let (mut buffer, mut filled) = (vec![0; MAX_REQUEST_BYTES], 0);
    loop {
        let read = stream.read(&mut buffer[filled..])?;
        filled += read;
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        match request.parse(&buffer[..filled]) {
            Ok(httparse::Status::Partial) if read > 0 && filled < buffer.len() => {}
            Ok(httparse::Status::Complete(_)) => {
                let path = request.path.and_then(|target| target.split('?').next());
                return Ok(request
                    .method
                    .map(str::to_owned)
                    .zip(path.map(str::to_owned)));
            }
            _ => return Ok(None),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn start() -> SocketAddr {
        let take = || {
            let mut snapshot = Snapshot::default();
            snapshot.add_counter("hits", 7);
            snapshot
        };
        listen("0", take).unwrap()
    }

    fn ask(address: SocketAddr, request: &str) -> String {
        let mut stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(PATIENCE / 2)).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        io::read_to_string(stream).unwrap()
    }

    #[test]
    fn a_bare_port_serves_metrics_on_loopback() {
        let address = start();
        assert!(address.ip().is_loopback());
        let response = ask(address, "GET /metrics?x=1 HTTP/1.1\r\nHost: a\r\n\r\n");
        assert!(
            response.ends_with("hits_total{name=\"hits\"} 7\n"),
            "{response}"
        );
        assert!(ask(address, "HEAD / HTTP/1.0\r\n\r\n").ends_with("\r\n\r\n"));
        for (request, status) in [
            ("GET /other HTTP/1.1\r\n\r\n", "HTTP/1.1 404"),
            ("PUT /metrics HTTP/1.1\r\n\r\n", "HTTP/1.1 405"),
            ("\u{1}\r\n\r\n", "HTTP/1.1 400"),
        ] {
            assert!(ask(address, request).starts_with(status), "{request:?}");
        }
    }

    #[test]
    fn silent_clients_do_not_hold_up_a_scrape() {
        let address = start();
        let _silent: Vec<_> = (0..3 * MAX_CLIENTS)
            .map(|_| TcpStream::connect(address).unwrap())
            .collect();
        assert!(ask(address, "GET /metrics HTTP/1.1\r\n\r\n").starts_with("HTTP/1.1 200"));
    }
}
