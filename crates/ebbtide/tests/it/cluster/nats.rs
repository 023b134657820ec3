//! Three NATS servers on loopback.

use std::net::{Ipv4Addr, TcpListener};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU16, Ordering};

use serde_json::Value;
use tempfile::TempDir;

use crate::running::{Client, Process, eventually};

pub struct Nats {
    servers: [Option<Process>; 3],
    /// Each server's ports: for clients, for the other servers, and for monitoring.
    ports: [[u16; 3]; 3],
    folder: TempDir,
}

impl Nats {
    pub fn start() -> Self {
        let ports = [(); 3].map(|()| [(); 3].map(|()| free_port()));
        let mut nats = Self { servers: [None, None, None], ports, folder: TempDir::new().unwrap() };
        (0..3).for_each(|server| nats.launch(server));
        (0..3).for_each(|server| nats.wait_until_well(server));
        nats
    }

    pub fn address(&self) -> String {
        self.urls(0)
    }

    pub fn kill(&mut self, server: usize) {
        self.servers[server] = None;
    }

    pub fn restart(&mut self, server: usize) {
        self.launch(server);
        self.wait_until_well(server);
    }

    /// The server that leads the stream of events, and the stream's state.
    pub fn log(&self) -> (usize, Value) {
        let report = |server: usize| {
            let report: Value = serde_json::from_str(&self.monitor(server, "/jsz?streams=true")?).ok()?;
            let log = report["account_details"][0]["stream_detail"]
                .as_array()?
                .iter()
                .find(|it| it["name"] == "ebbtide-log")?;
            (log["cluster"]["leader"] == format!("nats{server}")).then(|| (server, log["state"].clone()))
        };
        eventually("the stream has a leader", || (0..3).find_map(report))
    }

    fn launch(&mut self, server: usize) {
        let ([client, route, monitor], name) = (self.ports[server], format!("nats{server}"));
        let options = format!(
            "--jetstream --store_dir {name} --name {name} --addr 127.0.0.1 --port {client} --http_port {monitor} \
             --cluster_name test --cluster nats://127.0.0.1:{route} --routes {}",
            self.urls(1)
        );
        let mut command = Command::new("nats-server");
        command.args(options.split(' ')).current_dir(&self.folder).stderr(Stdio::null());
        self.servers[server] = Some(Process(command.spawn().expect("nats-server is on the PATH")));
    }

    fn wait_until_well(&self, server: usize) {
        eventually("a NATS server has caught up", || self.monitor(server, "/healthz"));
    }

    fn monitor(&self, server: usize, path: &str) -> Option<String> {
        self.servers[server].as_ref()?;
        let client = Client { address: (Ipv4Addr::LOCALHOST, self.ports[server][2]).into(), token: String::new() };
        client.send("GET", path, "").ok().filter(|reply| reply.status == 200).map(|reply| reply.body)
    }

    fn urls(&self, kind: usize) -> String {
        self.ports.map(|ports| format!("nats://127.0.0.1:{}", ports[kind])).join(",")
    }
}

/// From below the range that the system hands out, so that no connection takes it while its server is down.
fn free_port() -> u16 {
    static NEXT: AtomicU16 = AtomicU16::new(0);
    let first = 20_000 + (std::process::id() % 100) as u16 * 100;
    let mut ports = std::iter::repeat_with(|| first + NEXT.fetch_add(1, Ordering::Relaxed));
    ports.find(|&port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok()).unwrap()
}
