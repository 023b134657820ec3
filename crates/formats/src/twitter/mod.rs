//! Twitter and X: replies of the API, the archive of an account, and lists of follows.

pub(crate) mod archive;
pub(crate) mod follows;
mod tweet;

use std::collections::HashMap;
use std::io;

use ebbtide_events::{Delete, Event, Tie, Time};
use serde::Deserialize;
use serde_json::value::RawValue;

use self::tweet::{Account, Attachment, Page, Tweet, snowflake_time};
use crate::error::Stop;
use crate::json::{self, Digits};
use crate::output::{Batch, Output};
use crate::source::Block;

const CONTROL_KEYS: &[&str] =
    &["warning", "limit", "disconnect", "scrub_geo", "status_withheld", "user_withheld", "event", "errors", "meta"];
const NO_OWNER: &str = "lists of accounts that do not say who follows them; add --user ID";

/// What a line may hold besides a tweet, or around it.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a tweet or a page of tweets")]
struct Envelope<'a> {
    #[serde(borrow, alias = "statuses", alias = "users")]
    data: Option<&'a RawValue>,
    includes: Option<Includes>,
    #[serde(rename = "__twarc")]
    fetch: Fetch,
    timestamp_ms: Option<Digits>,
    delete: Option<Deletion>,
    action: Option<String>,
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    id_str: Option<&'a RawValue>,
    #[serde(alias = "ids")]
    friends: Option<Vec<Digits>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Includes {
    users: Vec<Account>,
    tweets: Vec<Tweet>,
    media: Vec<Attachment>,
}

/// What twarc notes of each request.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Fetch {
    url: String,
    retrieved_at: Option<Time>,
}

#[derive(Deserialize)]
struct Deletion {
    status: Option<Tweet>,
}

/// Reads replies of either version of the API.
pub(crate) fn read(blocks: impl Iterator<Item = io::Result<Block>>, output: &mut Output) -> Result<(), Stop> {
    let owner = output.options.user.as_deref();
    output.translate(blocks, |line, batch| translate(line, owner, batch))
}

fn translate(line: &str, owner: Option<&str>, batch: &mut Batch) -> Result<(), String> {
    let envelope: Envelope = json::parse(line)?;
    let streamed_at = envelope.timestamp_ms.as_ref().and_then(|millis| millis.0.parse::<i64>().ok());
    let observed_at = envelope.fetch.retrieved_at.or(streamed_at.map(|ms| Time::from_micros(ms.saturating_mul(1000))));
    let includes = envelope.includes.unwrap_or_default();
    let page = Page {
        users: includes.users.iter().filter_map(|user| Some((user.id()?, user))).collect(),
        handles: includes.users.iter().filter_map(|user| Some((user.handle()?.to_lowercase(), user))).collect(),
        tweets: includes.tweets.iter().filter_map(|tweet| Some((tweet.id()?, tweet))).collect(),
        media: includes.media.iter().filter_map(|it| Some((it.media_key.as_deref()?, it))).collect::<HashMap<_, _>>(),
        owner,
        observed_at,
    };
    if let Some(data) = envelope.data {
        let items = if data.get().starts_with('[') { json::parse(data.get())? } else { vec![data] };
        return items.into_iter().try_for_each(|it| item(it.get(), &envelope.fetch.url, &page, batch));
    }
    if let Some(friends) = envelope.friends {
        match owner {
            Some(owner) => friends.into_iter().for_each(|id| batch.push(follow(owner, &id.0))),
            None => batch.unused.push(NO_OWNER),
        }
    } else if let Some(Deletion { status: Some(tweet) }) = envelope.delete {
        delete(&tweet, batch)?;
    } else if envelope.action.as_deref() == Some("delete") {
        delete(&json::parse(line)?, batch)?;
    } else if envelope.action.is_none() && envelope.id.or(envelope.id_str).is_some() {
        item(line, &envelope.fetch.url, &page, batch)?;
    } else if envelope.action.is_some() || json::keys(line)?.iter().any(|key| CONTROL_KEYS.contains(&&**key)) {
        batch.unused.push("control messages and empty pages");
    } else {
        return Err("expected a tweet, but `id` and `data` are missing".into());
    }
    Ok(())
}

/// A tweet, or an account in a list of follows.
fn item(text: &str, request: &str, page: &Page, batch: &mut Batch) -> Result<(), String> {
    let tweet: Tweet = json::parse(text)?;
    if tweet.has_text() {
        return tweet.translate(page, batch);
    }
    let account: Account = json::parse(text)?;
    let (Some(id), Some(_)) = (account.id(), account.handle()) else { return Err("the tweet has no `text`".into()) };
    batch.profiles.extend(account.profile(page.observed_at.unwrap_or(Time::UNDATED)));
    let path = request.split('?').next().and_then(|url| url.split_once("/2/users/")?.1.split_once('/'));
    match (path, page.owner) {
        (Some((user, "followers")), _) => batch.push(follow(&id, user)),
        (Some((user, "following")), _) | (None, Some(user)) => batch.push(follow(user, &id)),
        _ => batch.unused.push(NO_OWNER),
    }
    Ok(())
}

fn follow(user: &str, target: &str) -> Event {
    Event::relation(Tie::Follow, user, target, Time::UNDATED)
}

/// A notice does not always say when the tweet was deleted, and a delete holds whatever its time.
fn delete(tweet: &Tweet, batch: &mut Batch) -> Result<(), String> {
    let post = tweet.id().ok_or("the deleted tweet has no id")?;
    batch.push(Event::Delete(Delete { time: snowflake_time(&post).unwrap_or(Time::UNDATED), post }));
    Ok(())
}
