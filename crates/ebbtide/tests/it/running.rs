//! A server process, and just enough HTTP to talk to it.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::harness::Scratch;

/// Waits until `found` gives something.
#[track_caller]
pub fn eventually<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    while start.elapsed() < Duration::from_secs(120) {
        if let Some(value) = found() {
            return value;
        }
        thread::sleep(Duration::from_millis(20));
    }
    panic!("waited in vain until {what}");
}

/// Killed without warning when dropped.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Running {
    pub client: Client,
    pub process: Process,
}

impl Running {
    /// `ebbtide serve ARGS`. Its messages go to `serve.log`.
    pub fn serve(scratch: &Scratch, args: &[&str]) -> Self {
        Self::start(scratch, scratch.command(&[&["serve", "--listen", "0"], args].concat()))
    }

    pub fn start(scratch: &Scratch, mut command: Command) -> Self {
        let log = scratch.path("serve.log");
        let mut process = Process(command.stdout(Stdio::null()).stderr(File::create(&log).unwrap()).spawn().unwrap());
        let address = eventually("the server listens", || {
            let (ended, log) = (process.0.try_wait().unwrap(), fs::read_to_string(&log).unwrap());
            assert!(ended.is_none(), "the server ended: {log}");
            log.split_once("Listening on http://")?.1.split_once('\n')?.0.trim().parse().ok()
        });
        let token = fs::read_to_string(scratch.path("data/token")).unwrap().trim().to_owned();
        Self { client: Client { address, token }, process }
    }
}

#[derive(Clone)]
pub struct Client {
    pub address: SocketAddr,
    pub token: String,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    head: String,
    pub body: String,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }
}

impl Client {
    pub fn send(&self, method: &str, path: &str, body: &str) -> io::Result<Reply> {
        let mut stream = TcpStream::connect(self.address)?;
        stream.set_read_timeout(Some(Duration::from_secs(120)))?;
        let headers = format!("Authorization: Bearer {}\r\nContent-Length: {}", self.token, body.len());
        // A server may refuse a body before it has all been sent.
        let _ = stream.write_all(format!("{method} {path} HTTP/1.0\r\n{headers}\r\n\r\n{body}").as_bytes());
        let mut text = Vec::new();
        let ended = stream.read_to_end(&mut text);
        let parse = |text: &str| {
            let (head, body) = text.split_once("\r\n\r\n")?;
            Some(Reply { status: head.split(' ').nth(1)?.parse().ok()?, head: head.into(), body: body.into() })
        };
        parse(&String::from_utf8_lossy(&text)).ok_or_else(|| ended.err().unwrap_or(io::ErrorKind::UnexpectedEof.into()))
    }

    /// The reply to a request that is repeated while the server is unavailable.
    #[track_caller]
    pub fn insist(&self, method: &str, path: &str, body: &str) -> Reply {
        eventually("the server is available", || {
            Some(self.send(method, path, body).unwrap()).filter(|it| it.status != 503)
        })
    }

    #[track_caller]
    pub fn ok(&self, method: &str, path: &str, body: &str) -> Value {
        let reply = self.insist(method, path, body);
        assert_eq!(reply.status, 200, "{path}: {}", reply.body);
        serde_json::from_str(&reply.body).unwrap()
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.ok("GET", path, "")
    }

    #[track_caller]
    pub fn add(&self, events: &str) {
        self.ok("POST", "/v1/events", events);
    }

    /// Those of these posts that the server has.
    #[track_caller]
    pub fn known(&self, ids: &[String]) -> Vec<String> {
        let ask = |ids| self.ok("POST", "/v1/readers/ana/rank", &serde_json::json!({ "posts": ids }).to_string());
        let found: Vec<String> = ids.chunks(20).flat_map(|ids| post_ids(&ask(ids))).collect();
        ids.iter().filter(|id| found.contains(id)).cloned().collect()
    }

    /// Adds posts one by one until told to stop, and reports each that is acknowledged.
    pub fn keep_posting(&self, prefix: &str, stop: &AtomicBool, acknowledged: impl Fn(String)) {
        for id in (0..).map(|n| format!("{prefix}-{n}")).take_while(|_| !stop.load(Ordering::Relaxed)) {
            if self.send("POST", "/v1/events", &post(&id, "bo", "tide")).is_ok_and(|reply| reply.status == 200) {
                acknowledged(id);
            }
            thread::sleep(Duration::from_millis(10));
        }
    }
}

/// Sets its flag when dropped, so that a failed assertion also ends a test's other threads.
pub struct StopOnDrop<'a>(pub &'a AtomicBool);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

pub fn post(id: &str, author: &str, text: &str) -> String {
    let post =
        serde_json::json!({ "type": "post", "id": id, "author": author, "text": text, "time": "2026-03-10T09:00:00Z" });
    format!("{post}\n")
}

pub fn post_ids(page: &Value) -> Vec<String> {
    page["items"].as_array().unwrap().iter().map(|item| item["post"].as_str().unwrap().to_owned()).collect()
}

/// Whether any file in or under `folder` holds `text`.
pub fn is_on_disk(folder: &std::path::Path, text: &str) -> bool {
    fs::read_dir(folder).into_iter().flatten().flatten().any(|entry| match fs::read(entry.path()) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).contains(text),
        Err(_) => is_on_disk(&entry.path(), text),
    })
}
