//! Fetches posts that the stream did not bring: from the AppView, or if none is set, from their authors' servers.
//!
//! Only the AppView knows a post's totals and the labels that moderators gave it.

use ebbtide_events::{Counts, Event, Post, Time, Verb};
use ebbtide_formats::jetstream::{self, Collection, RecordKey};
use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::ledger::Ledger;
use super::{Bluesky, BlueskyError, xrpc};
use crate::Change;
use crate::http::Priority;

/// The addresses of the posts that are yet to be fetched.
const WANTED: &str = "bluesky.wanted";
/// The most that `getPosts` takes.
pub(super) const POSTS_AT_ONCE: usize = 25;
const POSTS_PER_FOLLOWEE: &str = "50";

/// A post as it stands on the network.
pub(crate) struct Found {
    pub post: Post,
    /// The post or its author carries a label.
    pub labelled: bool,
    pub handle: Option<String>,
    pub counts: Option<Counts>,
}

#[derive(Deserialize)]
struct Posts {
    posts: Vec<PostView>,
}

#[derive(Deserialize)]
struct AuthorFeed {
    feed: Vec<FeedItem>,
}

#[derive(Deserialize)]
pub(crate) struct FeedItem {
    pub post: PostView,
    pub reason: Option<Reason>,
}

/// A repost, or without these fields a pin.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Reason {
    uri: Option<String>,
    indexed_at: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PostView {
    uri: String,
    author: Author,
    record: Box<RawValue>,
    indexed_at: String,
    like_count: Option<u64>,
    repost_count: Option<u64>,
    reply_count: Option<u64>,
    #[serde(default)]
    labels: Vec<Label>,
}

#[derive(Deserialize)]
struct Author {
    handle: Option<String>,
    #[serde(default)]
    labels: Vec<Label>,
}

#[derive(Deserialize)]
struct Label {
    /// Takes back an earlier label.
    #[serde(default)]
    neg: bool,
}

/// Makes the fetching of a post due.
pub(super) fn want(uri: &str) -> Change {
    Change::put(WANTED, uri, "").about_post(uri).dated(Time::now())
}

impl Bluesky {
    /// Fetches the posts that stored likes and reposts are waiting for.
    pub async fn fetch_wanted(&self) -> Result<(), BlueskyError> {
        let wanted = self.store.list(WANTED, "")?.into_iter().map(|(uri, _)| uri).collect::<Vec<_>>();
        self.fetch_posts(&wanted).await
    }

    /// Stores those of these posts that are not held yet and still exist.
    pub(super) async fn fetch_posts(&self, uris: &[String]) -> Result<(), BlueskyError> {
        for uris in uris.chunks(POSTS_AT_ONCE) {
            let missing: Vec<&str> = uris.iter().map(String::as_str).filter(|uri| !self.holds(uri)).collect();
            let mut ledger = Ledger::new(self.sink());
            self.look_up(&missing).await?.into_iter().for_each(|found| self.enter_found(found, &mut ledger));
            uris.iter().for_each(|uri| ledger.change(Change::remove(WANTED, uri)));
            ledger.commit().await?;
        }
        Ok(())
    }

    /// Those of up to [`POSTS_AT_ONCE`] posts that can be had. It fails only if asking again may help.
    pub(super) async fn look_up(&self, uris: &[&str]) -> Result<Vec<Found>, BlueskyError> {
        let Some(appview) = self.settings.appview.as_ref().filter(|_| !uris.is_empty()) else {
            // One server that is gone must not hold up the posts of all the others.
            return Ok(join_all(uris.iter().map(|uri| self.post_from_repository(uri)))
                .await
                .into_iter()
                .flatten()
                .collect());
        };
        let request = self.client.get(xrpc(appview, "app.bsky.feed.getPosts"));
        match uris
            .iter()
            .fold(request, |request, uri| request.query("uris", uri))
            .send()
            .await
            .and_then(|reply| reply.json())
        {
            Ok(Posts { posts }) => Ok(posts.into_iter().filter_map(PostView::into_found).collect()),
            Err(error) if error.is_transient() => Err(error.into()),
            Err(error) => {
                tracing::warn!(%error, "gave up on {} posts", uris.len());
                Ok(vec![])
            }
        }
    }

    /// Enters an account's latest posts and reposts, as far back as they would be kept.
    pub(super) async fn fetch_author(&self, did: &str, ledger: &mut Ledger) -> Result<(), BlueskyError> {
        let Some(appview) = &self.settings.appview else { return self.fetch_author_from_repository(did, ledger).await };
        let request = self.client.get(xrpc(appview, "app.bsky.feed.getAuthorFeed")).priority(Priority::Background);
        let request = request.query("actor", did).query("filter", "posts_and_author_threads");
        let AuthorFeed { feed } = request.query("limit", POSTS_PER_FOLLOWEE).send().await?.json()?;
        for FeedItem { post, reason } in feed {
            let Some(found) = post.into_found() else { continue };
            match reason.and_then(|reason| reason.into_repost(did, &found.post.id)) {
                Some((_, repost)) if !self.is_recent(repost.time()) => continue,
                Some((Some(key), repost)) => ledger.enter_fetched(did, jetstream::Change::Written(key, repost)),
                Some((None, repost)) => ledger.push(repost),
                None if !self.is_recent(found.post.known_at()) => continue,
                None => found.handle.iter().for_each(|handle| ledger.name(&found.post.author, handle)),
            }
            self.enter_found(found, ledger);
        }
        Ok(())
    }

    async fn fetch_author_from_repository(&self, did: &str, ledger: &mut Ledger) -> Result<(), BlueskyError> {
        self.directory.resolve(did).await?.handle.iter().for_each(|handle| ledger.name(did, handle));
        for collection in [Collection::Post, Collection::Repost] {
            for record in self.list_records(did, collection, 1).await?.records {
                match &record {
                    jetstream::Change::Written(_, event) if !self.is_recent(event.time()) => continue,
                    jetstream::Change::Written(_, Event::Action(repost)) => ledger.change(want(&repost.post)),
                    _ => {}
                }
                ledger.enter_fetched(did, record);
            }
        }
        Ok(())
    }

    async fn post_from_repository(&self, uri: &str) -> Option<Found> {
        let (did, key) = RecordKey::from_uri(uri)?;
        let record = self.get_record(did, &key).await.inspect_err(|error| tracing::debug!(%error, "skipped a post"));
        Found::new(record.ok()??)
    }

    fn enter_found(&self, found: Found, ledger: &mut Ledger) {
        if !self.holds(&found.post.id) {
            ledger.push(found.post.into());
        }
        found.counts.into_iter().for_each(|counts| ledger.push(Event::Counts(counts)));
    }

    fn is_recent(&self, time: Time) -> bool {
        Time::now() - time < self.settings.reach_back()
    }
}

impl Found {
    fn new(record: jetstream::Change) -> Option<Self> {
        let jetstream::Change::Written(_, Event::Post(post)) = record else { return None };
        Some(Self { labelled: !post.labels.is_empty(), post: *post, handle: None, counts: None })
    }
}

impl PostView {
    pub fn into_found(self) -> Option<Found> {
        let (now, (did, key)) = (Time::now(), RecordKey::from_uri(&self.uri)?);
        let arrived = self.indexed_at.parse().map_or(now, |indexed: Time| indexed.min(now));
        let found = Found::new(jetstream::Change::from_record(did, key, self.record.get(), Some(arrived)))?;
        let (likes, reposts, replies) = (self.like_count, self.repost_count, self.reply_count);
        Some(Found {
            labelled: found.labelled || self.labels.iter().chain(&self.author.labels).any(|label| !label.neg),
            handle: self.author.handle.filter(|handle| handle != "handle.invalid"),
            counts: Some(Counts { post: self.uri, time: now, likes, reposts, replies }),
            ..found
        })
    }
}

impl Reason {
    /// The repost, with its key if the AppView gave one.
    pub fn into_repost(self, did: &str, post: &str) -> Option<(Option<RecordKey>, Event)> {
        let time = self.indexed_at?.parse::<Time>().ok()?.min(Time::now());
        let key = self.uri.as_deref().and_then(RecordKey::from_uri).map(|(_, key)| key);
        Some((key, Event::action(Verb::Repost, did, post, time)))
    }
}
