//! Mirrors the reader's follows, mutes, blocks, filters and hashtags, by comparing each list with its last state.

use std::collections::{BTreeMap, BTreeSet};

use ebbtide_events::{Event, Tie, Time, WordUse};
use ebbtide_formats::mastodon_status::{Account, Filter};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Session;
use crate::http::Priority;
use crate::mastodon::error::{Result, optional};
use crate::mastodon::records::Record;
use crate::mastodon::server::is_within;

/// Users or words, each with its id on the reader's server if it has one.
type Members = BTreeMap<String, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum List {
    Follows,
    /// With the known authors on blocked domains.
    Mutes,
    Blocks,
    Filters,
    Tags,
}

/// One member of a list, under the list's name and its own. The bare name marks a list that has been read once.
#[derive(Serialize, Deserialize)]
struct Member(String);

#[derive(Deserialize)]
struct Tag {
    name: String,
}

impl Record for Member {
    const SPACE: &'static str = "mastodon-list";
}

impl List {
    pub const ALL: [Self; 5] = [Self::Follows, Self::Mutes, Self::Blocks, Self::Filters, Self::Tags];

    fn name(self) -> &'static str {
        match self {
            Self::Follows => "follows",
            Self::Mutes => "mutes",
            Self::Blocks => "blocks",
            Self::Filters => "filters",
            Self::Tags => "tags",
        }
    }

    fn key(self, member: &str) -> String {
        format!("{} {member}", self.name())
    }

    fn event(self, reader: &str, member: &str, time: Time) -> Event {
        match self {
            Self::Follows => Event::relation(Tie::Follow, reader, member, time),
            Self::Mutes => Event::relation(Tie::Mute, reader, member, time),
            Self::Blocks => Event::relation(Tie::Block, reader, member, time),
            Self::Filters => Event::word(WordUse::Mute, reader, member, time),
            Self::Tags => Event::word(WordUse::Tag, reader, member, time),
        }
    }
}

impl Session {
    /// A list as it was last read.
    pub(super) fn members(&self, list: List) -> Result<Members> {
        Ok(self.records.list(&list.key(""))?.into_iter().map(|(member, Member(id))| (member, id)).collect())
    }

    /// Brings a list up to date, and gives the number of requests it took.
    pub(super) async fn sync_list(&self, list: List) -> Result<u32> {
        let mut requests = 0;
        let current = match list {
            List::Follows => {
                self.ledger.take_profiles(&[self.api.whoami(Priority::Routine).await?]).await?;
                self.accounts(&["v1", "accounts", &self.account.id, "following"], &mut requests).await?
            }
            List::Mutes => self.mutes(&mut requests).await?,
            List::Blocks => self.accounts(&["v1", "blocks"], &mut requests).await?,
            List::Filters => self.filtered_phrases(&mut requests).await?,
            List::Tags => {
                let tags = self.fetch::<Tag>(&["v1", "followed_tags"], &mut requests).await?;
                tags.map(|tags| words(tags.iter().map(|tag| &*tag.name)))
            }
        };
        // A list that the server lacks is not an empty one: nothing is taken back for it.
        if let Some(current) = current {
            self.commit_difference(list, &current).await?;
        }
        Ok(requests)
    }

    async fn commit_difference(&self, list: List, current: &Members) -> Result<()> {
        let (known, reader, now) = (self.members(list)?, &self.records.reader, Time::now());
        let (mut events, mut changes, mut since) = (Vec::new(), Vec::new(), now);
        if list == List::Follows && self.records.get::<Member>(list.name())?.is_none() {
            // Mastodon does not date follows. Those found at first hold from before any post.
            since = Time::UNDATED;
            changes.push(self.records.put(list.name(), &Member(String::new())));
        }
        for (member, id) in current.iter().filter(|(member, _)| !known.contains_key(*member)) {
            events.push(list.event(reader, member, since));
            let change = self.records.put(&list.key(member), &Member(id.clone()));
            changes.push(if matches!(list, List::Filters | List::Tags) { change } else { change.about_user(member) });
        }
        for member in known.keys().filter(|member| !current.contains_key(*member)) {
            events.push(list.event(reader, member, now).undone());
            changes.push(self.records.remove::<Member>(&list.key(member)));
        }
        self.records.commit(events, changes).await
    }

    async fn accounts(&self, path: &[&str], requests: &mut u32) -> Result<Option<Members>> {
        let Some(mut accounts) = self.fetch::<Account>(path, requests).await? else { return Ok(None) };
        accounts.retain(|account| account.mute_expires_at.is_none_or(|end| end > Time::now()));
        self.ledger.take_profiles(&accounts).await?;
        Ok(Some(
            accounts.into_iter().map(|account| (account.user_id(Some(&self.account.domain)), account.id.0)).collect(),
        ))
    }

    /// The server sends nothing new from a blocked domain, so only the authors of stored posts need muting.
    async fn mutes(&self, requests: &mut u32) -> Result<Option<Members>> {
        let Some(mut mutes) = self.accounts(&["v1", "mutes"], requests).await? else { return Ok(None) };
        let domains = self.fetch::<String>(&["v1", "domain_blocks"], requests).await?.unwrap_or_default();
        let mut authors: BTreeSet<String> =
            self.ledger.watched(|watched| watched.values().map(|post| post.author.clone()).collect()).await?;
        authors.extend(self.members(List::Mutes)?.into_keys());
        let is_blocked = |user: &String| {
            user.rsplit_once('@').is_some_and(|(_, host)| domains.iter().any(|domain| is_within(host, domain)))
        };
        mutes.extend(authors.into_iter().filter(is_blocked).map(|user| (user, String::new())));
        Ok(Some(mutes))
    }

    async fn filtered_phrases(&self, requests: &mut u32) -> Result<Option<Members>> {
        let filters = match self.fetch::<Filter>(&["v2", "filters"], requests).await? {
            Some(filters) => Some(filters),
            None => self.fetch(&["v1", "filters"], requests).await?,
        };
        let hides_text = |filter: &&Filter| filter.home_action(Time::now()).is_some_and(|action| action != "blur");
        Ok(filters.map(|filters| words(filters.iter().filter(hides_text).flat_map(Filter::phrases))))
    }

    async fn fetch<T: DeserializeOwned>(&self, path: &[&str], requests: &mut u32) -> Result<Option<Vec<T>>> {
        let list = optional(self.api.all(path).await)?;
        *requests += list.as_ref().map_or(1, |(_, pages)| *pages);
        Ok(list.map(|(items, _)| items))
    }
}

fn words<'a>(words: impl Iterator<Item = &'a str>) -> Members {
    words.map(|word| (word.trim().to_lowercase(), String::new())).collect()
}
