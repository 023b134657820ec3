//! The two feeds, and the records in a publisher's account that make them appear in Bluesky's apps.

use ebbtide_events::Time;
use serde::Deserialize;
use serde_json::{Value, json};
use unicode_segmentation::UnicodeSegmentation;

use super::identity::account_name;
use super::syntax::{AtUri, is_did};
use super::{BlueskyError, Directory, Settings, xrpc};
use crate::http::{Client, Priority, Secret, StatusCode, Url};
use crate::{Change, Sink, SinkError};

/// The addresses of the feeds that were published from this store.
const PUBLISHED: &str = "bluesky.feed";
const GENERATORS: &str = "app.bsky.feed.generator";
/// The protocol's limits, in graphemes.
const MAX_NAME: usize = 24;
const MAX_DESCRIPTION: usize = 300;

/// One of the generator's feeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Feed {
    /// What should I read now?
    Now,
    /// What did I miss?
    CatchUp,
}

impl Feed {
    /// Both feeds.
    pub const ALL: [Self; 2] = [Self::Now, Self::CatchUp];

    /// The key of its record. The prefix keeps it from overwriting another feed of the same publisher.
    pub fn rkey(self) -> &'static str {
        match self {
            Self::Now => "ebbtide-now",
            Self::CatchUp => "ebbtide-missed",
        }
    }

    /// Its address when this account publishes it.
    pub fn uri(self, publisher: &str) -> String {
        format!("at://{publisher}/{GENERATORS}/{}", self.rkey())
    }

    /// Its page in Bluesky's web app.
    pub fn link(self, publisher: &str) -> String {
        format!("https://bsky.app/profile/{publisher}/feed/{}", self.rkey())
    }

    /// The feed at an address, whoever published it.
    pub fn at(uri: &str) -> Option<Self> {
        let uri = AtUri::parse(uri).filter(|uri| uri.collection == Some(GENERATORS))?;
        Self::ALL.into_iter().find(|feed| uri.rkey == Some(feed.rkey()))
    }
}

/// The addresses of the feeds that are published.
pub fn published(sink: &dyn Sink) -> Result<Vec<String>, SinkError> {
    Ok(sink.list(PUBLISHED, "")?.into_iter().map(|(uri, _)| uri).collect())
}

/// How a feed presents itself in the apps.
#[derive(Clone, Debug)]
pub struct Listing {
    feed: Feed,
    name: String,
    description: String,
}

impl Listing {
    /// Checks a name and description against the protocol's limits. Each has a default.
    pub fn new(feed: Feed, name: Option<&str>, description: Option<&str>) -> Result<Self, BlueskyError> {
        let (usual_name, usual_description) = match feed {
            Feed::Now => {
                ("Ebbtide Now", "Posts from the accounts you follow, ranked by what you like and how soon it fades.")
            }
            Feed::CatchUp => {
                ("Ebbtide Catch-up", "The best of what the accounts you follow posted while you were away.")
            }
        };
        let name = within("name", name.unwrap_or(usual_name), MAX_NAME)?;
        Ok(Self {
            feed,
            name,
            description: within("description", description.unwrap_or(usual_description), MAX_DESCRIPTION)?,
        })
    }
}

/// An account that is signed in on its own server.
pub struct Publisher {
    /// The account.
    pub did: String,
    pds: Url,
    client: Client,
}

impl Directory {
    /// Checks that the feed generator answers at its public address, where Bluesky will look for it.
    pub async fn check_generator(&self, settings: &Settings) -> Result<(), BlueskyError> {
        let address = format!("{}/.well-known/did.json", settings.endpoint());
        let url = address.parse().map_err(|cause| BlueskyError::Other(format!("{address}: {cause}")))?;
        let document: Value = self.trusted.get(url).priority(Priority::Interactive).send().await?.json()?;
        let is_ours = document["id"] == settings.service_did();
        is_ours.then_some(()).ok_or_else(|| BlueskyError::Other(format!("{address} is another service's document")))
    }
}

impl Publisher {
    /// Signs in with an app password, on `pds` or else on the server that the account's DID document names.
    pub async fn sign_in(
        directory: &Directory,
        account: &str,
        password: &Secret,
        pds: Option<Url>,
    ) -> Result<Self, BlueskyError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Session {
            did: String,
            access_jwt: Secret,
        }
        let (client, pds) = match pds {
            Some(pds) => (&directory.trusted, pds),
            None => (&directory.guarded, directory.pds(&directory.find(account).await?).await?),
        };
        if pds.scheme() != "https" && !matches!(pds.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            return Err(BlueskyError::Other(format!("{pds} has no HTTPS, so the password was not sent")));
        }
        let credentials = json!({"identifier": account_name(account)?, "password": password.expose()});
        let request = client.post(xrpc(&pds, "com.atproto.server.createSession")).priority(Priority::Interactive);
        let session: Session = match request.json(&credentials).send().await {
            Err(error) if error.status() == Some(StatusCode::UNAUTHORIZED) => {
                return Err(BlueskyError::Other(format!("{error}; check the handle, and use an app password")));
            }
            reply => reply?.json()?,
        };
        if !is_did(&session.did) {
            return Err(BlueskyError::Other(format!("{pds} did not say which account signed in")));
        }
        Ok(Self { did: session.did, client: client.with_token(&pds, session.access_jwt), pds })
    }

    /// Publishes a feed of the generator `service`, or updates its listing.
    pub async fn publish(&self, listing: &Listing, service: &str, sink: &dyn Sink) -> Result<(), BlueskyError> {
        let record = json!({
            "$type": GENERATORS,
            "did": service,
            "displayName": listing.name,
            "description": listing.description,
            "acceptsInteractions": true,
            "createdAt": Time::now(),
        });
        self.write("com.atproto.repo.putRecord", listing.feed, json!({"record": record})).await?;
        Ok(sink.append(vec![], &[Change::put(PUBLISHED, listing.feed.uri(&self.did), "")])?)
    }

    /// Takes a feed out of the apps.
    pub async fn unpublish(&self, feed: Feed, sink: &dyn Sink) -> Result<(), BlueskyError> {
        self.write("com.atproto.repo.deleteRecord", feed, json!({})).await?;
        Ok(sink.append(vec![], &[Change::remove(PUBLISHED, feed.uri(&self.did))])?)
    }

    async fn write(&self, method: &str, feed: Feed, mut body: Value) -> Result<(), BlueskyError> {
        for (field, value) in [("repo", &*self.did), ("collection", GENERATORS), ("rkey", feed.rkey())] {
            body[field] = value.into();
        }
        self.client
            .post(xrpc(&self.pds, method))
            .json(&body)
            .repeatable()
            .priority(Priority::Interactive)
            .send()
            .await?;
        Ok(())
    }
}

fn within(what: &str, text: &str, limit: usize) -> Result<String, BlueskyError> {
    match text.trim().graphemes(true).count() {
        length if (1..=limit).contains(&length) => Ok(text.trim().to_owned()),
        length => Err(BlueskyError::Other(format!(
            "a feed's {what} takes 1 to {limit} characters, and this one has {length}"
        ))),
    }
}
