//! Signing in to the web reader with a Mastodon account.
//!
//! Every account's server writes into the one log that all readers share. So where others can reach Ebbtide, only
//! accounts and servers that the operator chose are let in.

use std::collections::VecDeque;
use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::HeaderMap;
use axum::http::header::{HOST, SET_COOKIE};
use axum::response::{IntoResponse, Redirect};
use axum::routing::{get, post};
use axum::{Extension, Form, Router};
use ebbtide_connectors::http::Secret;
use ebbtide_connectors::mastodon::{Access, Account, Server, SignIn};
use ebbtide_events::{Span, Time};
use parking_lot::Mutex;
use serde::Deserialize;
use url::Url;

use crate::{App, Config, Kind, Problem};

const CALLBACK: &str = "/connect/mastodon/callback";
/// Ties a sign-in to the browser that began it, so that nobody can be handed another's.
const COOKIE: &str = "mastodon";
/// How long a reader has to approve.
const PATIENCE: Span = Span::MINUTE.times(15);
/// The oldest sign-in makes way past this.
const MOST_PENDING: usize = 1000;

/// The sign-ins that wait for approval, each with its start, oldest first.
type Pending = Arc<Mutex<VecDeque<(Time, SignIn)>>>;

#[derive(Deserialize)]
struct Wish {
    server: String,
    write: Option<String>,
}

#[derive(Deserialize)]
struct Answer {
    #[serde(default)]
    state: String,
    code: Option<Secret>,
}

pub(super) fn routes(app: &App) -> Router {
    Router::new()
        .route("/connect/mastodon", post(begin))
        .route(CALLBACK, get(finish))
        .layer(Extension(Pending::default()))
        .with_state(app.clone())
}

impl App {
    /// Whether whoever sent these headers could sign in with some Mastodon account.
    pub fn offers_mastodon(&self, headers: &HeaderMap) -> bool {
        is_local(&self.config, headers) || self.chosen_servers().next().is_some()
    }

    fn chosen_servers(&self) -> impl Iterator<Item = Server> {
        let connected = Account::all(&self.sink()).into_iter().flatten().map(|account| account.server);
        self.config.mastodon.servers.iter().cloned().chain(connected)
    }
}

async fn begin(
    State(app): State<App>,
    Extension(pending): Extension<Pending>,
    headers: HeaderMap,
    Form(wish): Form<Wish>,
) -> Result<impl IntoResponse, Problem> {
    let server: Server = wish.server.parse()?;
    if !is_local(&app.config, &headers) && !app.chosen_servers().any(|chosen| chosen == server) {
        return Err(not_chosen(server.host()));
    }
    app.throttle(CALLBACK)?;
    let access = if wish.write.is_some() { Access::Write } else { Access::Read };
    let callback = callback(&app.config, &headers)?;
    let sign_in = SignIn::begin(app.mastodon.client(), &app.sink(), server, access, Some(&callback)).await?;
    let cookie = app.cookie(COOKIE, sign_in.state(), PATIENCE.seconds());
    let redirect = Redirect::to(sign_in.page().as_str());
    let mut pending = pending.lock();
    if pending.len() == MOST_PENDING {
        pending.pop_front();
    }
    pending.push_back((Time::now(), sign_in));
    Ok(([(SET_COOKIE, cookie)], redirect))
}

async fn finish(
    State(app): State<App>,
    Extension(pending): Extension<Pending>,
    headers: HeaderMap,
    Query(answer): Query<Answer>,
) -> Result<impl IntoResponse, Problem> {
    let state = app.read_cookie(&headers, COOKIE).filter(|&state| state == answer.state);
    let sign_in = state.and_then(|state| claim(&pending, state));
    let sign_in = sign_in
        .ok_or_else(|| Problem::bad_request("this sign-in has expired or was begun in another browser; start again"))?;
    let code = answer.code.ok_or_else(|| Problem::forbidden("the sign-in was not approved on your server"))?;
    let (client, sink) = (app.mastodon.client(), app.sink());
    let account = sign_in.finish(client, &sink, &code).await?;
    let reader = account.reader();
    let is_chosen = app.config.mastodon.servers.contains(&account.server) || app.mastodon.account(&reader).is_some();
    if !is_chosen && !is_local(&app.config, &headers) {
        account.revoke(client, &sink).await;
        return Err(not_chosen(&account.address));
    }
    app.mastodon.connect(&account).await?;
    let link = app.blocking(move |app| Ok(app.credentials().issue(Some(&reader), Kind::Link, "")?.0)).await?;
    Ok(([(SET_COOKIE, app.sign_in(link).await?)], Redirect::to("/")))
}

fn claim(pending: &Pending, state: &str) -> Option<SignIn> {
    let mut pending = pending.lock();
    pending.retain(|(begun, _)| Time::now() - *begun < PATIENCE);
    let place = pending.iter().position(|(_, sign_in)| sign_in.state() == state)?;
    pending.remove(place).map(|(_, sign_in)| sign_in)
}

/// Whether the request can only have come from this machine.
fn is_local(config: &Config, headers: &HeaderMap) -> bool {
    let proxied = ["forwarded", "x-forwarded-for", "x-real-ip", "via"].iter().any(|&name| headers.contains_key(name));
    let server = &config.server;
    server.listen.ip().is_loopback() && server.public_url.is_none() && server.hosts.is_empty() && !proxied
}

/// Where the browser comes back to with the code. Any address passes as a `Host`, so few are believed.
fn callback(config: &Config, headers: &HeaderMap) -> Result<Url, Problem> {
    let is_own = |name: &str| {
        name == "localhost"
            || name.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
            || config.server.hosts.iter().any(|host| host.eq_ignore_ascii_case(name))
    };
    let asked = || {
        let root = Url::parse(&format!("http://{}", headers.get(HOST)?.to_str().ok()?)).ok()?;
        is_own(root.host_str()?).then_some(root)
    };
    let callback = config.server.public_url.clone().or_else(asked).and_then(|root| root.join(CALLBACK).ok());
    callback.ok_or_else(|| Problem::forbidden("to sign in with Mastodon here, the operator must set public_url"))
}

fn not_chosen(name: &str) -> Problem {
    Problem::forbidden(format!("{name} may not sign in here; the operator can list its server under [mastodon]"))
}
