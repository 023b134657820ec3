//! The calls of Mastodon's REST API that Ebbtide makes.

use ebbtide_events::{Time, Verb};
use ebbtide_formats::mastodon_status::{Account, Status};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use url::Url;

use super::error::{Result, optional};
use super::{MastodonError, Server};
use crate::http::{Client, HttpError, Priority, Reply, Request, Secret, StatusCode};

/// The largest page of statuses that Mastodon gives.
pub const STATUSES_PER_PAGE: usize = 40;
/// The largest page of accounts.
pub const ACCOUNTS_PER_PAGE: usize = 80;
/// The most statuses that one request may name.
pub(super) const STATUSES_PER_LOOKUP: usize = 20;
/// Enough for 80,000 accounts.
const MAX_LIST_PAGES: u32 = 1000;

/// One server, as one account or the public sees it.
pub struct Api {
    client: Client,
    server: Server,
}

/// One page of a list. It may be short, or even have no readable item, without being the last.
pub struct Page<T> {
    /// Newest first.
    pub items: Vec<T>,
    /// The older page after it.
    pub next: Option<Url>,
    /// When it was asked for. It shows the server as it was no earlier than this.
    pub asked: Time,
}

/// What a server says about itself.
#[derive(Deserialize)]
pub(super) struct Instance {
    version: String,
    uri: Option<String>,
    /// GoToSocial's name for the domain in its accounts' addresses.
    account_domain: Option<String>,
    #[serde(default)]
    urls: Value,
}

impl Api {
    /// Without a token, it sees what the server shows to anyone.
    pub fn new(client: &Client, server: Server, token: Option<Secret>) -> Self {
        Self { client: token.map_or_else(|| client.clone(), |token| client.with_token(server.root(), token)), server }
    }

    pub(super) fn client(&self) -> &Client {
        &self.client
    }

    /// An address under `/api/`.
    pub fn url(&self, path: &[&str]) -> Url {
        self.server.url(["api"].into_iter().chain(path.iter().copied()))
    }

    /// The first page of a list under `/api/`.
    pub fn first_page(&self, path: &[&str], limit: usize) -> Url {
        let mut url = self.url(path);
        url.query_pairs_mut().append_pair("limit", &limit.to_string());
        url
    }

    /// The address that asks `path` about several ids.
    pub fn lookup<'a>(&self, path: &[&str], ids: impl IntoIterator<Item = &'a str>) -> Url {
        let mut url = self.url(path);
        url.query_pairs_mut().extend_pairs(ids.into_iter().map(|id| ("id[]", id)));
        url
    }

    /// One entity.
    pub async fn get<T: DeserializeOwned>(&self, url: Url, priority: Priority) -> Result<T> {
        Ok(send(self.client.get(url).priority(priority)).await?.json()?)
    }

    /// Items that cannot be read are left out, so that one odd post does not hold up a timeline.
    pub async fn page<T: DeserializeOwned>(&self, url: &Url, priority: Priority) -> Result<Page<T>> {
        let reply = send(self.client.get(url.clone()).priority(priority)).await?;
        if reply.status == StatusCode::PARTIAL_CONTENT {
            return Err(MastodonError::Rebuilding);
        }
        let raw: Vec<Box<RawValue>> = reply.json()?;
        let next = reply.link("next").filter(|next| !raw.is_empty() && next != url);
        let items = raw.iter().filter_map(|item| parse(item.get())).collect();
        Ok(Page { items, next, asked: reply.asked })
    }

    /// A whole list, and the number of requests it took.
    pub(super) async fn all<T: DeserializeOwned>(&self, path: &[&str]) -> Result<(Vec<T>, u32)> {
        let (mut items, mut url) = (Vec::new(), self.first_page(path, ACCOUNTS_PER_PAGE));
        for pages in 1..=MAX_LIST_PAGES {
            let page = self.page(&url, Priority::Routine).await?;
            items.extend(page.items);
            match page.next {
                Some(next) => url = next,
                None => return Ok((items, pages)),
            }
        }
        Err(MastodonError::Endless(url.path().to_owned(), MAX_LIST_PAGES))
    }

    /// The token's own account. It also shows that the server is up, and not a front that refuses everything.
    pub(super) async fn whoami(&self, priority: Priority) -> Result<Account> {
        match self.get(self.url(&["v1", "accounts", "verify_credentials"]), priority).await {
            // snac's way of refusing a token.
            Err(MastodonError::Http(error)) if error.status() == Some(StatusCode::UNPROCESSABLE_ENTITY) => {
                Err(MastodonError::Refused(error))
            }
            other => other,
        }
    }

    /// A status as a page of one, or `None` if it is deleted or hidden from this account.
    pub(super) async fn status(&self, id: &str) -> Result<Option<Page<Status>>> {
        let Some(reply) = optional(send(self.client.get(self.url(&["v1", "statuses", id]))).await)? else {
            return Ok(None);
        };
        Ok(Some(Page { items: vec![reply.json()?], next: None, asked: reply.asked }))
    }

    /// Has the server fetch the post with this `uri`, and gives its id there.
    pub(super) async fn resolve(&self, uri: &str) -> Result<String> {
        let search = self.client.get(self.url(&["v2", "search"])).query("q", uri).query("type", "statuses");
        let found: Value = send(search.query("resolve", "true").priority(Priority::Interactive)).await?.json()?;
        let statuses = found["statuses"].as_array().into_iter().flatten();
        // A search may also give posts that merely mention the address.
        let mut ids = statuses.filter(|status| status["uri"] == uri).filter_map(|status| status["id"].as_str());
        ids.next().map(str::to_owned).ok_or(MastodonError::UnknownPost)
    }

    /// Favourites, boosts or bookmarks a status, or takes that back.
    pub(super) async fn engage(&self, id: &str, verb: Verb, undo: bool) -> Result<()> {
        let action = match verb {
            Verb::Like => "favourite",
            Verb::Repost => "reblog",
            Verb::Bookmark => "bookmark",
            Verb::Seen | Verb::More | Verb::Less | Verb::Deliver => return Ok(()),
        };
        let action = if undo { format!("un{action}") } else { action.to_owned() };
        let request = self.client.post(self.url(&["v1", "statuses", id, &action])).json(&json!({}));
        match optional(send(request.repeatable().priority(Priority::Interactive)).await) {
            Ok(None) if !undo => Err(MastodonError::UnknownPost),
            Err(MastodonError::Refused(error)) if error.status() == Some(StatusCode::FORBIDDEN) => {
                Err(MastodonError::NotAllowed(error))
            }
            // There is nothing to take back from a post that is gone.
            outcome => outcome.map(drop),
        }
    }
}

impl Instance {
    pub async fn fetch(client: &Client, server: &Server) -> Result<Self> {
        let reply = client.get(server.url(["api", "v1", "instance"])).priority(Priority::Interactive).send().await;
        match reply.and_then(|reply| reply.json()) {
            Ok(instance) => Ok(instance),
            Err(error) if error.is_transient() => Err(error.into()),
            // A server that federates only with an allowlist describes itself only to its own accounts.
            Err(error) if is_refusal(&error) => {
                Ok(Self { version: String::new(), uri: None, account_domain: None, urls: Value::Null })
            }
            Err(error) => Err(MastodonError::NotMastodon(error)),
        }
    }

    /// The domain that it claims for its accounts' addresses. Akkoma writes a whole URL.
    pub fn domain(&self) -> Option<String> {
        let claimed = [&self.account_domain, &self.uri].into_iter().flatten().find(|claimed| !claimed.is_empty())?;
        Some(claimed.parse::<Server>().ok()?.host().to_owned())
    }

    /// The address of the account's own stream.
    pub fn stream(&self) -> Option<Url> {
        self.urls["streaming_api"].as_str()?.parse::<Url>().ok()?.join("/api/v1/streaming?stream=user").ok()
    }

    pub fn is_snac(&self) -> bool {
        self.version.contains("snac")
    }
}

/// Reads one entity, or notes why not.
pub(super) fn parse<T: DeserializeOwned>(json: &str) -> Option<T> {
    // Serde's own message may quote a private post.
    let note = |error: &serde_json::Error| tracing::debug!(kind = ?error.classify(), "skipped an unreadable item");
    serde_json::from_str(json).inspect_err(note).ok()
}

async fn send(request: Request<'_>) -> Result<Reply> {
    request.send().await.map_err(|error| if is_refusal(&error) { MastodonError::Refused(error) } else { error.into() })
}

fn is_refusal(error: &HttpError) -> bool {
    matches!(error.status(), Some(StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN))
}
