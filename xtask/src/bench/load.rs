//! Requests at a steady rate. Each is timed from when it was due, so a stall counts against all that it delays.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

pub const TOKEN: &str = "the-token-of-a-benchmark-on-loopback";

pub struct Connection {
    stream: BufReader<TcpStream>,
    /// At first the operator's.
    pub token: String,
}

impl Connection {
    pub fn open(address: SocketAddr) -> Result<Self> {
        let stream = TcpStream::connect(address)?;
        stream.set_nodelay(true)?;
        Ok(Self { stream: BufReader::new(stream), token: TOKEN.into() })
    }

    /// The body of a reply that must be a success. `request` is a method and a path.
    pub fn send(&mut self, request: &str, body: &str) -> Result<String> {
        let headers =
            format!("Host: localhost\r\nAuthorization: Bearer {}\r\nContent-Length: {}", self.token, body.len());
        self.stream.get_mut().write_all(format!("{request} HTTP/1.1\r\n{headers}\r\n\r\n{body}").as_bytes())?;
        let mut head = String::new();
        while self.stream.read_line(&mut head)? > "\r\n".len() {}
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let mut reply = String::new();
        self.stream.by_ref().take(length.unwrap_or(0)).read_to_string(&mut reply)?;
        ensure!(head.starts_with("HTTP/1.1 20"), "{request} failed: {head}{reply}");
        Ok(reply)
    }
}

pub struct Load {
    pub address: SocketAddr,
    pub connections: usize,
    pub per_second: u32,
    pub seconds: u32,
}

impl Load {
    /// Sends the requests that `send` makes from their numbers.
    pub fn run(&self, send: impl Fn(&mut Connection, u32) -> Result<()> + Sync) -> Result<Latencies> {
        let (start, next) = (Instant::now(), AtomicU32::new(0));
        let work = || {
            let (mut connection, mut taken) = (Connection::open(self.address)?, Vec::new());
            let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            for number in numbers.take_while(|&number| number < self.per_second * self.seconds) {
                let due = start + Duration::from_secs(number.into()) / self.per_second;
                thread::sleep(due.saturating_duration_since(Instant::now()));
                send(&mut connection, number)?;
                taken.push(due.elapsed());
            }
            Ok(taken)
        };
        let taken: Result<Vec<_>> = thread::scope(|scope| {
            let workers: Vec<_> = (0..self.connections).map(|_| scope.spawn(work)).collect();
            workers.into_iter().map(|worker| worker.join().expect("sending does not panic")).collect()
        });
        let mut taken = taken?.concat();
        taken.sort();
        Ok(Latencies(taken))
    }
}

/// Shortest first.
pub struct Latencies(Vec<Duration>);

impl std::fmt::Display for Latencies {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [median, p99, longest] = [50, 99, 100].map(|percent| self.0[(self.0.len() - 1) * percent / 100]);
        write!(formatter, "median {median:.1?}, p99 {p99:.1?}, longest {longest:.1?}")
    }
}
