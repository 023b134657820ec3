//! A connected account, and how it is kept.

use std::sync::Arc;

use ebbtide_formats::mastodon_status::{self, Status, account_id};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::api::{Api, Instance};
use super::error::Result;
use super::oauth::App;
use super::records::{Record, Records};
use super::{MastodonError, Server};
use crate::Sink;
use crate::http::{Client, Priority, Secret};

/// WebFinger's name for the page on which an account's owner acts on something from elsewhere.
const INTERACTION_PAGE: &str = "http://ostatus.org/schema/1.0/subscribe";

/// What Ebbtide may do with an account.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    /// Only read.
    Read,
    /// Also favourite, boost and bookmark when the reader asks.
    Write,
}

/// An account whose token the server has accepted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Account {
    /// `user@domain`.
    pub address: String,
    /// Where it lives.
    pub server: Server,
    /// What the reader allowed.
    pub access: Access,
    pub(super) token: Secret,
    /// The registration that the token was issued to, unless it was pasted.
    pub(super) app: Option<App>,
    /// The account's id on its server.
    pub(super) id: String,
    /// The domain in the addresses of the server's own accounts.
    pub(super) domain: String,
    pub(super) stream: Option<Url>,
    /// The server's page for answering a post, with `{uri}` in the post's place.
    reply_template: Option<String>,
    /// The server calls direct messages `private`, as it does posts for followers. snac does.
    blurs_audiences: bool,
}

impl Record for Account {
    const SPACE: &'static str = "mastodon-account";
}

impl Account {
    /// Asks the server whose token this is.
    pub async fn verify(client: &Client, server: Server, token: Secret, access: Access) -> Result<Self> {
        if token.expose().is_empty() || !token.expose().bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(MastodonError::NotAToken);
        }
        let api = Api::new(client, server.clone(), Some(token.clone()));
        let instance = Instance::fetch(api.client(), &server).await?;
        let own = api.whoami(Priority::Interactive).await?;
        let domain = instance.domain().filter(|domain| server.speaks_for(domain));
        let domain = domain.unwrap_or_else(|| server.host().to_owned());
        let address = own_address(&own, &domain);
        let reply_template = if instance.is_snac() {
            own.url.as_ref().map(|profile| format!("{profile}/admin?q={{uri}}"))
        } else {
            interaction_page(api.client(), &server, &address).await
        };
        let stream = instance.stream().filter(|stream| server.shares_token_with(stream));
        let (id, blurs_audiences) = (own.id.0, instance.is_snac());
        Ok(Self { address, server, access, token, app: None, id, domain, stream, reply_template, blurs_audiences })
    }

    /// The account's id in events.
    pub fn reader(&self) -> String {
        account_id(&self.address)
    }

    /// The page of the reader's own server on which they can answer `post`, if it has one.
    pub fn reply_page(&self, post: &str) -> Option<Url> {
        let post: String = url::form_urlencoded::byte_serialize(post.as_bytes()).collect();
        let page: Url = self.reply_template.as_ref()?.replace("{uri}", &post).parse().ok()?;
        (page.origin() == self.server.root().origin()).then_some(page)
    }

    /// Every saved account.
    pub fn all(sink: &Arc<dyn Sink>) -> Result<Vec<Self>> {
        let keys = sink.list(Self::SPACE, "")?.into_iter().map(|(key, _)| key);
        Ok(keys.filter_map(|key| sink.load(Self::SPACE, &key).transpose()).collect::<Result<_, _>>()?)
    }

    /// The saved account of this reader.
    pub fn find(sink: &Arc<dyn Sink>, reader: &str) -> Result<Option<Self>> {
        Records { sink: sink.clone(), reader: reader.to_owned() }.get("")
    }

    /// Keeps the account, in place of an earlier sign-in, whose token is revoked.
    pub async fn save(&self, client: &Client, sink: &Arc<dyn Sink>) -> Result<()> {
        let records = self.records(sink);
        let earlier = records.get::<Self>("")?;
        if earlier.as_ref().is_some_and(|earlier| earlier.server != self.server) {
            return Err(MastodonError::Taken(self.address.clone()));
        }
        records.commit(Vec::new(), vec![records.put("", self)]).await?;
        // Under one registration, Mastodon gives out the same token again.
        if let Some(earlier) = earlier.filter(|earlier| earlier.app != self.app && earlier.token != self.token) {
            earlier.revoke(client, sink).await;
        }
        records.get::<Self>("")?.map(drop).ok_or_else(|| MastodonError::Forgotten(self.address.clone()))
    }

    /// Drops the token, and says whether the server revoked it too. Events stay.
    pub async fn disconnect(&self, client: &Client, sink: &Arc<dyn Sink>) -> Result<bool> {
        let records = self.records(sink);
        records.commit(Vec::new(), vec![records.remove::<Self>("")]).await?;
        Ok(self.revoke(client, sink).await)
    }

    /// Has the server revoke the token, and says whether it did. A pasted token is its owner's to revoke.
    pub async fn revoke(&self, client: &Client, sink: &Arc<dyn Sink>) -> bool {
        let Some(app) = &self.app else { return false };
        app.revoke(client, sink, &self.server, &self.token).await.is_ok()
    }

    pub(super) fn may_be_direct(&self, status: &Status) -> bool {
        status.is_direct() || (self.blurs_audiences && status.original().visibility.as_deref() == Some("private"))
    }

    pub(super) fn api(&self, client: &Client) -> Api {
        Api::new(client, self.server.clone(), Some(self.token.clone()))
    }

    pub(super) fn records(&self, sink: &Arc<dyn Sink>) -> Records {
        Records { sink: sink.clone(), reader: self.reader() }
    }
}

/// Any domain in the server's own answer is dropped, so that it cannot sign anyone in as an account elsewhere.
fn own_address(own: &mastodon_status::Account, domain: &str) -> String {
    let claimed = own.address(Some(domain));
    let user = claimed.split('@').next().unwrap_or_default();
    format!("{user}@{domain}")
}

async fn interaction_page(client: &Client, server: &Server, address: &str) -> Option<String> {
    let request = client.get(server.url([".well-known", "webfinger"])).query("resource", format!("acct:{address}"));
    let finger: Value = request.priority(Priority::Interactive).send().await.ok()?.json().ok()?;
    let link = finger["links"].as_array()?.iter().find(|link| link["rel"] == INTERACTION_PAGE)?;
    link["template"].as_str().map(str::to_owned)
}
