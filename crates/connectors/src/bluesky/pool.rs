//! The pool of popular posts from the whole network, which fills the pages of viewers who have no history here.
//!
//! The stream nominates posts. They show only once the AppView, if there is one, has confirmed that no moderator has
//! labelled them or their author, and that check is repeated for as long as they stay.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Duration;

use ebbtide_events::{Post, Span, Time};
use serde::{Deserialize, Serialize};

use super::ledger::Ledger;
use super::lookup::POSTS_AT_ONCE;
use super::{Bluesky, BlueskyError};
use crate::{Change, SinkError};

/// Both hold a post's address and its [`Member`].
const NOMINEES: &str = "bluesky.nominee";
const POOL: &str = "bluesky.pool";
pub(super) const REVIEW: Duration = Duration::from_secs(600);
const STAY: Span = Span::DAY;
const MAX_MEMBERS: usize = 2_500;

#[derive(Clone, Serialize, Deserialize)]
struct Member {
    uri: String,
    author: String,
    language: String,
    written: Time,
}

impl Member {
    fn save(&self, space: &str) -> Change {
        let change = Change::put(space, &self.uri, serde_json::json!(self).to_string());
        change.owned_by(&self.author).about_post(&self.uri).dated(self.written)
    }
}

/// The language of a BCP 47 tag, without its region or script.
pub(super) fn language_of(tag: &str) -> String {
    tag.trim().split(['-', '_', ';']).next().unwrap_or_default().to_ascii_lowercase()
}

impl Bluesky {
    /// The pool's posts in the languages of an `Accept-Language` header, or all of them if it has none of those.
    pub fn pool(&self, accept_language: &str) -> Result<Vec<String>, SinkError> {
        let accepted: Vec<String> = accept_language.split(',').take(32).map(language_of).collect();
        let is_accepted = |member: &Member| !member.language.is_empty() && accepted.contains(&member.language);
        let (understood, others): (Vec<_>, _) = self.members(POOL)?.into_iter().partition(is_accepted);
        Ok(if understood.is_empty() { others } else { understood }.into_iter().map(|member| member.uri).collect())
    }

    pub(super) fn nominate(&self, post: &Post) -> Change {
        let language = language_of(post.lang.as_deref().unwrap_or_default());
        let member = Member { uri: post.id.clone(), author: post.author.clone(), language, written: post.time };
        member.save(if self.settings.appview.is_some() { NOMINEES } else { POOL })
    }

    /// How many posts each language has in the pool or on the way there.
    pub(super) fn pool_languages(&self) -> Result<HashMap<String, u64>, SinkError> {
        let mut counts = HashMap::new();
        for member in self.members(POOL)?.into_iter().chain(self.members(NOMINEES)?) {
            *counts.entry(member.language).or_default() += 1;
        }
        Ok(counts)
    }

    pub(super) async fn admit_nominees(&self) -> Result<(), BlueskyError> {
        self.vet(NOMINEES, &self.members(NOMINEES)?).await
    }

    /// Lets the oldest posts go, and checks the labels of the rest.
    pub(super) async fn review_pool(&self) -> Result<(), BlueskyError> {
        let (mut members, horizon) = (self.members(POOL)?, Time::now() - STAY);
        members.sort_by_key(|member| Reverse(member.written));
        let (staying, leaving) =
            members.split_at(members.partition_point(|member| member.written > horizon).min(MAX_MEMBERS));
        self.sink().commit(vec![], leaving.iter().map(|member| Change::remove(POOL, &member.uri)).collect()).await?;
        if self.settings.appview.is_some() { self.vet(POOL, staying).await } else { Ok(()) }
    }

    /// Takes posts out of `space`, and puts those without labels in the pool.
    async fn vet(&self, space: &str, members: &[Member]) -> Result<(), BlueskyError> {
        for members in members.chunks(POSTS_AT_ONCE) {
            let found = self.look_up(&members.iter().map(|member| &*member.uri).collect::<Vec<_>>()).await?;
            let mut ledger = Ledger::new(self.sink());
            for member in members {
                ledger.change(Change::remove(space, &member.uri));
                if let Some(clean) = found.iter().find(|found| found.post.id == member.uri && !found.labelled) {
                    ledger.change(member.save(POOL));
                    clean.handle.iter().for_each(|handle| ledger.name(&member.author, handle));
                }
            }
            ledger.commit().await?;
        }
        Ok(())
    }

    fn members(&self, space: &str) -> Result<Vec<Member>, SinkError> {
        Ok(self.store.list(space, "")?.iter().filter_map(|(_, member)| serde_json::from_str(member).ok()).collect())
    }
}
