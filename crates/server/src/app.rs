//! What every handler and background task shares.

use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use ebbtide_cluster::{Cluster, Node};
use ebbtide_connectors::mastodon::Mastodon;
use ebbtide_connectors::{Health, Sink};
use ebbtide_events::Event;
use ebbtide_service::{Service, ServiceError};

use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::sync::watch;
use tokio::task::block_in_place;

use crate::limits::Limits;
use crate::metrics::Metrics;
use crate::sink::ServiceSink;
use crate::{Caller, Config, Credentials, PageRequest, Problem, Timeline};

/// A running server's state. Clones share it.
#[derive(Clone)]
pub struct App(Arc<Shared>);

pub struct Shared {
    /// The engine and the store. Its methods block, so call them through [`App::blocking`] or [`App::reading`].
    pub service: Arc<Service>,
    /// The settings.
    pub config: Config,
    /// How the connected sources are doing.
    pub sources: Health,
    /// The connected Mastodon accounts.
    pub mastodon: Mastodon,
    pub(crate) operator: Caller,
    pub(crate) limits: Limits,
    pub(crate) metrics: Metrics,
    pub(crate) node: OnceLock<Arc<Node>>,
    stopping: watch::Sender<bool>,
}

impl Deref for App {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl App {
    /// The state of a server over `service`.
    pub fn new(service: Service, config: Config, operator_token: &str) -> Self {
        let (service, sources) = (Arc::new(service), Health::default());
        Self(Arc::new(Shared {
            mastodon: crate::mastodon::connector(&service, Arc::new(ServiceSink(service.clone())), &config, &sources),
            service,
            sources,
            operator: Caller::operator(operator_token),
            limits: Limits::new(&config.limits),
            metrics: Metrics::default(),
            node: OnceLock::new(),
            stopping: watch::Sender::new(false),
            config,
        }))
    }

    /// Makes the server a node of `cluster`, which its store has joined.
    pub fn in_cluster(self, cluster: Arc<Cluster>) -> Result<Self, ServiceError> {
        let node = Node::start(cluster, Arc::clone(&self.service))?;
        self.node.get_or_init(|| node);
        Ok(self)
    }

    /// Runs work that blocks, off the threads that serve connections. A panic becomes a 500.
    pub async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&App) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let app = self.clone();
        tokio::task::spawn_blocking(move || work(&app)).await.map_err(Problem::internal)?
    }

    /// Runs work that reads the engine, once that has every acknowledged event and a core is free.
    pub async fn reading<T: Send + 'static>(
        &self,
        work: impl FnOnce(&App) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let turn = self.limits.turn_to_read().await?;
        let refreshed = move |app: &App| {
            let _turn = turn;
            app.service.refresh_events()?;
            work(app)
        };
        if Handle::current().runtime_flavor() == RuntimeFlavor::CurrentThread {
            return self.blocking(refreshed).await;
        }
        // Waking another thread and being woken by it would take a tenth of a page's time.
        let outcome = block_in_place(|| catch_unwind(AssertUnwindSafe(|| refreshed(self))));
        outcome.map_err(|_| Problem::internal("reading the engine panicked"))?
    }

    /// A page. The caller has checked that whoever asks may read it.
    pub async fn page(&self, request: PageRequest) -> Result<Timeline, Problem> {
        let slow = Service::must_fit(&request.ranker_name());
        let turn = if slow { Some(self.limits.turn_to_fit().await?) } else { None };
        let answer = move |app: &App| {
            let _turn = turn;
            crate::page(&app.service, &app.config, request)
        };
        self.reading(answer).await
    }

    /// Adds events, all or nothing. On return they are durable, and the next page reflects them.
    pub async fn append(&self, events: Vec<Event>) -> Result<(), Problem> {
        self.blocking(|app| Ok(app.service.append(events, &[])?)).await
    }

    /// Where a connector puts its events.
    pub fn sink(&self) -> Arc<dyn Sink> {
        Arc::new(ServiceSink(Arc::clone(&self.service)))
    }

    /// Readers' tokens and sessions.
    pub fn credentials(&self) -> Credentials<'_> {
        Credentials::from(&*self.service)
    }

    /// Runs a task in the background, and drops it when the server stops.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let stopping = self.stopping();
        tokio::spawn(async move {
            tokio::select! {
                () = stopping => {}
                () = task => {}
            }
        });
    }

    /// [Spawns](Self::spawn) a task that only one server of a cluster may run. It starts whenever this one takes
    /// the lead, and is dropped when that is lost.
    pub fn spawn_on_leader<Task>(&self, start: impl Fn(App) -> Task + Send + 'static)
    where
        Task: Future<Output = ()> + Send + 'static,
    {
        let app = self.clone();
        match self.node.get().cloned() {
            Some(node) => self.spawn(async move { node.while_leading(move || start(app.clone())).await }),
            None => self.spawn(start(app)),
        }
    }

    /// Completes when the server begins to stop.
    pub fn stopping(&self) -> impl Future<Output = ()> + Send + use<> {
        let mut stopping = self.stopping.subscribe();
        async move { _ = stopping.wait_for(|&stopping| stopping).await }
    }

    /// Ends the background tasks, and closes each connection once its request is answered.
    pub fn stop(&self) {
        self.stopping.send_replace(true);
    }
}
