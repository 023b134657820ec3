//! The one HTTP and WebSocket client. It follows no redirect and uses no proxy, so a request goes where it says.

mod backoff;
mod error;
mod guard;
mod pace;
mod reply;
mod request;
mod secret;
mod socket;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use reqwest::Method;
pub use reqwest::StatusCode;
use url::Origin;
pub use url::Url;

pub use self::backoff::Backoff;
pub use self::error::{Failure, HttpError};
pub use self::guard::Reach;
use self::pace::Pacer;
pub use self::pace::Priority;
pub use self::reply::Reply;
pub use self::request::Request;
pub use self::secret::Secret;
pub use self::socket::{Liveness, Socket};

const USER_AGENT: &str = concat!("Ebbtide/", env!("CARGO_PKG_VERSION"));

/// A client's limits.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Which addresses it may connect to.
    pub reach: Reach,
    /// The time for one attempt, body included.
    pub timeout: Duration,
    /// How often a repeatable request is tried.
    pub attempts: u32,
    /// The pause before the second attempt. Later ones double.
    pub backoff: Duration,
    /// The largest body or WebSocket message, after unpacking.
    pub max_body_bytes: usize,
}

impl Settings {
    /// Thirty seconds, four attempts and 16 MiB.
    pub fn new(reach: Reach) -> Self {
        let (timeout, backoff) = (Duration::from_secs(30), Duration::from_secs(1));
        Self { reach, timeout, attempts: 4, backoff, max_body_bytes: 16 << 20 }
    }
}

/// Built on first use: reading the system's certificates is slow, and can fail where no source is wanted.
type Transport = Arc<OnceLock<Result<reqwest::Client, String>>>;

/// Sends requests within each server's allowance. Clones share connections and pacing.
#[derive(Clone, Debug)]
pub struct Client {
    settings: Settings,
    for_gets: Transport,
    /// Reuses no connection. snac hangs up unannounced after each reply, and a POST lost that way cannot be sent again.
    for_posts: Transport,
    pacer: Arc<Pacer>,
    token: Option<(Origin, Secret)>,
}

impl Client {
    /// A client without a token.
    pub fn new(settings: Settings) -> Self {
        Self { settings, for_gets: Arc::default(), for_posts: Arc::default(), pacer: Arc::default(), token: None }
    }

    /// A client that sends `token` to the origin of `server`, and to no other. It has an allowance of its own.
    pub fn with_token(&self, server: &Url, token: Secret) -> Self {
        Self { token: Some((socket::as_http(server).origin(), token)), pacer: Arc::default(), ..self.clone() }
    }

    /// Starts a GET, which is repeated after passing failures.
    pub fn get(&self, url: Url) -> Request<'_> {
        Request::new(self, Method::GET, url).repeatable()
    }

    /// Starts a POST, which is sent once unless it is marked [repeatable](Request::repeatable).
    pub fn post(&self, url: Url) -> Request<'_> {
        Request::new(self, Method::POST, url)
    }

    /// The pauses for a caller's own retries, such as reconnecting.
    pub fn backoff(&self) -> Backoff {
        Backoff::new(self.settings.backoff)
    }

    fn prepare(&self, method: Method, url: &Url) -> Result<reqwest::RequestBuilder, Failure> {
        self.settings.reach.check(url)?;
        let (slot, idle_connections) =
            if method == Method::GET { (&self.for_gets, usize::MAX) } else { (&self.for_posts, 0) };
        let transport = slot.get_or_init(|| transport(self.settings.reach, idle_connections));
        let request = transport.as_ref().map_err(|cause| Failure::Network(cause.clone()))?.request(method, url.clone());
        Ok(match &self.token {
            Some((origin, token)) if *origin == url.origin() => request.bearer_auth(token.expose()),
            _ => request,
        })
    }
}

fn transport(reach: Reach, idle_connections: usize) -> Result<reqwest::Client, String> {
    // This fails only if a provider is installed already, which serves as well.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds with only a C compiler")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let builder = reqwest::Client::builder().user_agent(USER_AGENT).redirect(reqwest::redirect::Policy::none());
    let builder = match reach {
        Reach::Public => builder.dns_resolver(guard::PublicResolver),
        Reach::Any => builder,
    };
    builder
        .pool_max_idle_per_host(idle_connections)
        .no_proxy()
        .build()
        .map_err(|error| error::root_cause(&error).to_string())
}
