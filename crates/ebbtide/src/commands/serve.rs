use std::net::{SocketAddr, ToSocketAddrs};
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, anyhow};
use ebbtide_cluster::Cluster;
use ebbtide_server::{App, Config, Server, feed, stop_signal};
use ebbtide_service::Service;
use ebbtide_store::Store;

use crate::global::Global;
use crate::settings::{self, SettingsFile};
use crate::terminal;

/// Serve the HTTP API and the web reader
///
/// The server trains as events accumulate, and sees what other commands import. `ebbtide token` prints the operator's
/// token, and `ebbtide config` the settings.
#[derive(clap::Args)]
pub struct Args {
    /// The address and port to listen on [default: 127.0.0.1:7447]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    listen: Option<SocketAddr>,
    /// Be a node of the cluster on these NATS servers, as in nats://a:4222,nats://b:4222; the data folder remembers it
    #[arg(long, env = "EBBTIDE_CLUSTER", hide_env_values = true, value_name = "URLS")]
    cluster: Option<String>,
    #[command(flatten)]
    settings: SettingsFile,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let folder = global.data_folder()?;
        let mut config = self.settings.load(&folder)?;
        config.server.listen = self.listen.unwrap_or(config.server.listen);
        serve(open(&folder, config, self.cluster.as_deref())?, |_, address| {
            terminal::note(format_args!("Listening on http://{address}"));
            terminal::note("`ebbtide token` prints the operator's token. Ctrl-C stops the server.");
            Ok(())
        })
    }
}

/// Loads a data folder, creating it if need be.
pub fn open(folder: &Path, mut config: Config, cluster: Option<&str>) -> Result<App> {
    let _spinner = terminal::spinner("Loading events");
    let store = Store::open(folder)?;
    let cluster = Cluster::join(&store, cluster)?;
    #[cfg(target_os = "linux")]
    choose_page_size(&store)?;
    feed::bound_retention(&mut config, &store)?;
    let service = Service::over(store, config.service())?;
    Ok(match cluster {
        Some(cluster) => App::new(service, config, &settings::cluster_token(&cluster, folder)?).in_cluster(cluster)?,
        None => App::new(service, config, &settings::operator_token(folder)?),
    })
}

/// With huge pages, each thread holds tens of megabytes that it barely uses. Only a large store is worth that: without
/// them, giving an old engine's memory back to the system holds up requests.
#[cfg(target_os = "linux")]
fn choose_page_size(store: &Store) -> Result<()> {
    const LARGE_BYTES: u64 = 1 << 30;
    if store.bytes_on_disk()? < LARGE_BYTES {
        // A system that refuses only costs memory.
        let _ = rustix::thread::disable_transparent_huge_pages(true);
    }
    Ok(())
}

/// Serves until told to stop. `ready` is called once the port is taken.
pub fn serve(app: App, ready: impl FnOnce(&App, SocketAddr) -> Result<()>) -> Result<()> {
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(async {
        let stop = stop_signal()?;
        let server = Server::bind(app.clone()).await.map_err(|error| anyhow!(error))?;
        ready(&app, server.address())?;
        server.run(stop).await;
        Ok(())
    });
    // Whatever upkeep is still running is safe to cut off.
    runtime.shutdown_timeout(Duration::from_secs(1));
    outcome
}

/// Reads `HOST:PORT`, or a bare port on loopback.
pub fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let full = if text.parse::<u16>().is_ok() { format!("127.0.0.1:{text}") } else { text.to_owned() };
    let found = full.to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    found.ok_or("write an address and port, like 127.0.0.1:7447")
}
