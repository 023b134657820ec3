//! Public data on Bluesky, as its AppView shows it to anyone.

use std::collections::HashMap;

use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::network::{CollectError, Entry, List, Member, Network, Page, Standing, Throttle, asks_to_be_left_out};
use crate::bluesky::identity::account_name;
use crate::bluesky::lookup::FeedItem;
use crate::bluesky::xrpc;
use crate::http::{Client, HttpError, Priority, Url};

const PER_PAGE: &str = "100";
/// The most that `getProfiles` takes.
const PROFILES_AT_ONCE: usize = 25;
/// The first is the account's own wish not to be shown to logged-out viewers; moderators set the others.
const HIDING_LABELS: [&str; 3] = ["!no-unauthenticated", "!hide", "!takedown"];

/// A server that answers `app.bsky` queries without a token.
pub struct AppView {
    client: Client,
    address: Url,
    throttle: Throttle,
    /// By DID. A post shows its author without the description, where an opt-out may stand.
    members: Mutex<HashMap<String, Member>>,
}

#[derive(Deserialize)]
struct Profile {
    did: String,
    handle: Option<String>,
    description: Option<String>,
    #[serde(default)]
    labels: Vec<Label>,
}

#[derive(Deserialize)]
struct Label {
    val: String,
}

/// Each item is read by itself, so that an odd one costs only itself.
#[derive(Deserialize)]
struct Items {
    #[serde(alias = "profiles", alias = "followers", alias = "follows", alias = "feed")]
    items: Vec<Box<RawValue>>,
    cursor: Option<String>,
}

impl Network for AppView {
    async fn find(&self, name: &str) -> Result<Member, CollectError> {
        let actor = account_name(name).map_err(|_| CollectError::Other("write a whole handle, or a DID".into()))?;
        Ok(self.meet(self.get("actor.getProfile", [("actor", &*actor)]).await?))
    }

    async fn accounts(&self, of: &Member, list: List, cursor: Option<&str>) -> Result<Page<Member>, CollectError> {
        let method = if matches!(list, List::Followers) { "graph.getFollowers" } else { "graph.getFollows" };
        let Page { items, next } = self.page(method, of, cursor).await?;
        Ok(Page { items: items.into_iter().map(|profile| self.meet(profile)).collect(), next })
    }

    async fn timeline(&self, of: &Member, cursor: Option<&str>) -> Result<Page<Entry>, CollectError> {
        let Page { items, next } = self.page::<FeedItem>("feed.getAuthorFeed", of, cursor).await?;
        let read = |FeedItem { post, reason }| {
            let post = post.into_found()?.post;
            let repost = reason.and_then(|reason| reason.into_repost(&of.id, &post.id));
            Some((post, repost.map(|(_, repost)| repost.time())))
        };
        let posts: Vec<_> = items.into_iter().filter_map(read).collect();
        self.look_up(posts.iter().map(|(post, _)| &*post.author)).await?;
        let members = self.members.lock();
        let entries = posts.into_iter().map(|(post, reposted)| Entry {
            time: reposted.unwrap_or(post.time),
            is_repost: reposted.is_some(),
            author: members[&post.author].clone(),
            post,
        });
        Ok(Page { items: entries.collect(), next })
    }
}

impl AppView {
    /// Nothing is asked yet.
    pub fn new(client: Client, address: Url, throttle: Throttle) -> Self {
        Self { client, address, throttle, members: Mutex::default() }
    }

    /// Makes sure that `members` has these accounts. One whose profile is not shown counts as opted out.
    async fn look_up(&self, dids: impl Iterator<Item = &str>) -> Result<(), CollectError> {
        let mut unknown: Vec<&str> = dids.filter(|did| !self.members.lock().contains_key(*did)).collect();
        unknown.sort_unstable();
        unknown.dedup();
        for dids in unknown.chunks(PROFILES_AT_ONCE) {
            let found: Items = self.get("actor.getProfiles", dids.iter().map(|did| ("actors", *did))).await?;
            found.into_page().items.into_iter().for_each(|profile| drop(self.meet(profile)));
            for &did in dids {
                let hidden = || Member { id: did.into(), key: did.into(), handle: None, standing: Standing::OptedOut };
                self.members.lock().entry(did.to_owned()).or_insert_with(hidden);
            }
        }
        Ok(())
    }

    fn meet(&self, Profile { did, handle, description, labels }: Profile) -> Member {
        let has = |wanted: &str| labels.iter().any(|label| label.val == wanted);
        let standing = if HIDING_LABELS.into_iter().any(has) || asks_to_be_left_out(&description.unwrap_or_default()) {
            Standing::OptedOut
        } else if has("bot") {
            Standing::NoTarget
        } else {
            Standing::Open
        };
        let handle = handle.filter(|handle| handle != "handle.invalid");
        let member = Member { id: did.clone(), key: did.clone(), handle, standing };
        self.members.lock().insert(did, member.clone());
        member
    }

    async fn page<T: DeserializeOwned>(
        &self,
        method: &str,
        of: &Member,
        cursor: Option<&str>,
    ) -> Result<Page<T>, CollectError> {
        let query = [("actor", &*of.key), ("limit", PER_PAGE)].into_iter().chain(cursor.map(|it| ("cursor", it)));
        Ok(self.get::<Items>(method, query).await?.into_page())
    }

    async fn get<'a, T: DeserializeOwned>(
        &self,
        method: &str,
        query: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<T, CollectError> {
        let mut url = xrpc(&self.address, &format!("app.bsky.{method}"));
        url.query_pairs_mut().extend_pairs(query);
        self.throttle.wait().await;
        let reply = self.client.get(url).priority(Priority::Background).send().await;
        reply.and_then(|reply| reply.json()).map_err(|error: HttpError| match error.status() {
            Some(status) if status == 400 => CollectError::Gone(error),
            _ => CollectError::Failed(error),
        })
    }
}

impl Items {
    fn into_page<T: DeserializeOwned>(self) -> Page<T> {
        Page { items: self.items.iter().flat_map(|item| serde_json::from_str(item.get())).collect(), next: self.cursor }
    }
}
