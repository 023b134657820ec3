//! The connection, and calling it from synchronous code.

use std::fmt::Display;
use std::sync::LazyLock;
use std::thread;
use std::time::{Duration, Instant};

use async_nats::jetstream::{self, Context};
use async_nats::{Client, ConnectOptions, ServerAddr};
use ebbtide_store::StoreError;
use tokio::runtime::{Builder, Runtime};

pub(crate) type Result<T> = std::result::Result<T, StoreError>;

/// How long to keep trying: longer than JetStream takes to elect a leader.
pub(crate) const PATIENCE: Duration = Duration::from_secs(20);
/// A request to a server that has just died is never answered, so ask again soon.
pub(crate) const ANSWER_TIME: Duration = Duration::from_millis(1500);

/// The connection has threads of its own, so that a server busy with pages still renews its leases.
pub(crate) static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let runtime = Builder::new_multi_thread().worker_threads(1).thread_name("cluster").enable_all().build();
    runtime.expect("the system can start threads")
});

/// Blocks until `work` is done.
pub(crate) fn wait<T>(work: impl IntoFuture<Output = T>) -> T {
    tokio::task::block_in_place(|| RUNTIME.block_on(work.into_future()))
}

pub(crate) fn failed(cause: impl Display) -> StoreError {
    StoreError::Cluster(format!("the cluster is unavailable ({cause}); check that most NATS servers are running"))
}

/// Repeats `attempt` while the cluster fails it, for as long as an election could be the cause.
pub(crate) fn patiently<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let start = Instant::now();
    loop {
        match attempt() {
            Err(StoreError::Cluster(_)) if start.elapsed() < PATIENCE => thread::sleep(Duration::from_millis(100)),
            outcome => return outcome,
        }
    }
}

pub(crate) fn random_name() -> String {
    format!("{:016x}", rand::random::<u64>())
}

pub(crate) struct Nats {
    pub client: Client,
    /// How many servers keep each stream.
    pub replicas: usize,
}

impl Nats {
    /// `address` is one URL, or several with commas between them.
    pub fn connect(address: &str) -> Result<Self> {
        let servers = servers(address)?;
        let options = match servers.first().map(|first| (first.username(), first.password())) {
            Some((Some(user), Some(password))) => ConnectOptions::with_user_and_password(user.into(), password.into()),
            Some((Some(token), None)) => ConnectOptions::with_token(token.into()),
            _ => ConnectOptions::new(),
        };
        let options = options
            .name("ebbtide")
            .connection_timeout(Duration::from_secs(2))
            .ping_interval(Duration::from_secs(1))
            .reconnect_delay_callback(|attempts| Duration::from_millis(50 * attempts.min(20) as u64));
        let client = wait(options.connect(&servers)).map_err(|cause| {
            let hosts: Vec<_> = servers.iter().map(|server| format!("{}:{}", server.host(), server.port())).collect();
            StoreError::Cluster(format!("cannot connect to NATS at {}: {cause}", hosts.join(", ")))
        })?;
        let info = client.server_info();
        if !info.jetstream {
            return Err(StoreError::Cluster("the NATS server has no JetStream; start it with --jetstream".into()));
        }
        Ok(Self { replicas: if info.cluster.is_some() { 3 } else { 1 }, client })
    }

    pub fn jetstream(&self, timeout: Duration) -> Context {
        let _inside = RUNTIME.enter();
        let mut context = jetstream::new(self.client.clone());
        context.set_timeout(timeout);
        context
    }
}

/// The address may hold a password, so an error does not quote it.
fn servers(address: &str) -> Result<Vec<ServerAddr>> {
    let parse =
        |url: &str| url.trim().parse().ok().filter(|server: &ServerAddr| url.contains("://") && !server.is_websocket());
    let form = "a cluster's address has the form nats://HOST:PORT or tls://HOST:PORT, with commas between servers";
    address.split(',').map(parse).collect::<Option<_>>().ok_or_else(|| StoreError::Cluster(form.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_lists_servers_and_is_never_quoted() {
        let listed = servers("nats://ana:secret@one:4222, tls://two").unwrap();
        assert_eq!(listed.iter().map(ServerAddr::host).collect::<Vec<_>>(), ["one", "two"]);
        for wrong in ["", "secret", "http://ana:secret@one", "nats://ana:secret@one,"] {
            assert!(!servers(wrong).unwrap_err().to_string().contains("secret"));
        }
    }
}
