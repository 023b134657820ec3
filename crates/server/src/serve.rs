//! Listening, upkeep and graceful shutdown.

use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use ebbtide_events::Time;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};

use crate::{App, cursor, placement, router};

/// A connection that sends no whole request head for this long is closed.
const IDLE_TIMEOUT: Duration = Duration::from_secs(75);
const LARGEST_HEAD: usize = 128 << 10;
/// How long requests under way get to finish when the server stops.
const GRACE: Duration = Duration::from_secs(10);
const UPKEEP_INTERVAL: Duration = Duration::from_secs(1);

/// Why a server could not start.
pub type StartError = Box<dyn std::error::Error + Send + Sync>;

/// A server that has its port. Connections wait until it is [run](Self::run).
pub struct Server {
    app: App,
    router: Router,
    listener: TcpListener,
    address: SocketAddr,
}

impl Server {
    /// Takes the configured address, and starts the background tasks.
    pub async fn bind(app: App) -> Result<Self, StartError> {
        let wanted = app.config.server.listen;
        let refused = |cause| format!("cannot listen on {wanted}: {cause}; choose another address with --listen");
        let listener = TcpListener::bind(wanted).await.map_err(refused)?;
        let (address, mut router) = (listener.local_addr()?, router(&app)?);
        if let Some(node) = app.node.get() {
            // Nodes that each made a key for their first cursors would refuse one another's.
            app.blocking(|app| cursor::key(&app.service)).await?;
            let app = app.clone();
            router = node.serve(router, move |request| placement::reader_of(&app, request)).await?;
        }
        app.spawn(keep_up(app.clone()));
        Ok(Self { app, router, listener, address })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `stop` completes or [`App::stop`] is called, then lets the requests under way finish.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        let Self { app, router, listener, .. } = self;
        let most = app.config.limits.connections.get();
        let places = Arc::new(Semaphore::new(most.into()));
        tokio::select! {
            () = stop => app.stop(),
            () = app.stopping() => {}
            () = accept(listener, &places, &app, router) => {}
        }
        tracing::info!("stopping");
        if timeout(GRACE, places.acquire_many(most.into())).await.is_err() {
            tracing::warn!("some requests had not finished, and were cut off");
        }
        // A failure has been logged, and the next start does the same work.
        _ = app.blocking(|app| Ok(app.service.close()?)).await;
    }
}

async fn accept(listener: TcpListener, places: &Arc<Semaphore>, app: &App, router: Router) {
    while let Ok(place) = Arc::clone(places).acquire_owned().await {
        match listener.accept().await {
            Ok((stream, _)) => _ = tokio::spawn(converse(stream, place, app.clone(), router.clone())),
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
            Err(error) => {
                tracing::warn!("cannot accept a connection: {error}");
                sleep(UPKEEP_INTERVAL).await;
            }
        }
    }
}

async fn converse(stream: TcpStream, _place: OwnedSemaphorePermit, app: App, router: Router) {
    _ = stream.set_nodelay(true);
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(IDLE_TIMEOUT).max_buf_size(LARGEST_HEAD);
    let mut connection =
        pin!(http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)).with_upgrades());
    // A connection that fails is the client's to retry.
    tokio::select! {
        _ = connection.as_mut() => {}
        () = app.stopping() => {
            connection.as_mut().graceful_shutdown();
            _ = connection.await;
        }
    }
}

async fn keep_up(app: App) {
    loop {
        // A failure has been logged. The longer pause keeps a full disk from flooding the log.
        let failed = app.blocking(|app| Ok(app.service.maintain(Time::now())?)).await.is_err();
        sleep(UPKEEP_INTERVAL * if failed { 30 } else { 1 }).await;
    }
}

/// Completes on Ctrl-C or SIGTERM. It listens from the call on, which must be within a runtime.
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let (mut interrupt, mut terminate) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    #[cfg(windows)]
    let (mut interrupt, mut terminate) = (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_close()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
