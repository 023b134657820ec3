//! Fetches the past: a new account's history, and what fell off the home timeline while Ebbtide was away.
//!
//! Both are walks down lists. Each walk is a record, committed with every page, so it resumes where it stopped.

use std::collections::HashSet;
use std::ops::Range;

use ebbtide_events::{Span, Time};
use ebbtide_formats::Digits;
use ebbtide_formats::mastodon_status::{Account, Status};
use serde::{Deserialize, Serialize};
use url::Url;

use super::Session;
use super::lists::List;
use crate::Change;
use crate::http::Priority;
use crate::mastodon::MastodonError;
use crate::mastodon::api::{ACCOUNTS_PER_PAGE, Page, STATUSES_PER_PAGE};
use crate::mastodon::error::{Result, optional};
use crate::mastodon::ledger::{HORIZON, Route};
use crate::mastodon::records::Record;

/// The most pages of one walk: 10,000 statuses.
const MAX_PAGES: u32 = 250;
/// A page that fails this often, on a server that otherwise answers, ends its walk.
const MAX_FAILURES: u32 = 3;
/// A gap that could not be filled is shown for this long.
const GAP_SHOWN: Span = Span::DAY.times(2);
const GAP: &str = "gap ";
const HISTORY: &str = "history ";

/// How complete an account's timeline is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// Older posts, favourites and bookmarks are still arriving.
    pub loading_history: bool,
    /// The time that the home timeline no longer covered and that is not yet made up for.
    pub gap: Option<Range<Time>>,
    /// How many lists are still to be read to fill it.
    pub pending: usize,
    /// The accounts and hashtags whose posts from that time could not be fetched.
    pub missed: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Walk {
    /// What is walked, for people.
    name: String,
    kind: Kind,
    next: Url,
    /// The times of interest. The walk ends when it gets below them.
    span: Range<Time>,
    pages: u32,
    failures: u32,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    /// Statuses that belong in the home timeline.
    Home,
    /// The reader's own posts, favourites or bookmarks.
    Own,
    /// The followed accounts, each of which gets a walk.
    Following,
    /// One of those, less the replies that home leaves out.
    Followee,
}

#[derive(Deserialize)]
struct Relationship {
    id: Digits,
    showing_reblogs: Option<bool>,
}

impl Record for Walk {
    const SPACE: &'static str = "mastodon-walk";
}

impl Walk {
    fn new(name: impl Into<String>, kind: Kind, next: Url, span: Range<Time>) -> Self {
        Self { name: name.into(), kind, next, span, pages: 0, failures: 0 }
    }

    fn has_failed(&self) -> bool {
        self.failures >= MAX_FAILURES
    }
}

impl Session {
    /// The walks of a new account. `home` is the page below the top one.
    pub(super) fn plan_history(&self, home: Option<Url>) -> Vec<Change> {
        let own = |name, path: &[&str]| {
            Walk::new(name, Kind::Own, self.api.first_page(path, STATUSES_PER_PAGE), Time::MIN..Time::MAX)
        };
        let walks = [
            own("own posts", &["v1", "accounts", &self.account.id, "statuses"]),
            own("favourites", &["v1", "favourites"]),
            own("bookmarks", &["v1", "bookmarks"]),
        ];
        let home = home.map(|next| Walk::new("home", Kind::Home, next, Time::now() - HORIZON..Time::MAX));
        walks.iter().chain(&home).map(|walk| self.records.put(&format!("{HISTORY}{}", walk.name), walk)).collect()
    }

    /// The walks that rebuild the home timeline during `gap`, from where its posts came.
    pub(super) fn plan_gap(&self, gap: Range<Time>) -> Result<Vec<Change>> {
        // Statuses can share the instant of the last one read.
        let span = gap.start..gap.end.next();
        let following = self.api.first_page(&["v1", "accounts", &self.account.id, "following"], ACCOUNTS_PER_PAGE);
        let mut walks = vec![Walk::new("the accounts you follow", Kind::Following, following, span.clone())];
        for tag in self.members(List::Tags)?.into_keys() {
            let timeline = self.api.first_page(&["v1", "timelines", "tag", &tag], STATUSES_PER_PAGE);
            walks.push(Walk::new(format!("#{tag}"), Kind::Home, timeline, span.clone()));
        }
        Ok(walks.iter().map(|walk| self.put_gap_walk(walk)).collect())
    }

    pub(super) fn has_loaded_history(&self) -> Result<bool> {
        Ok(self.has_polled_home()? && self.open_walks(HISTORY)?.is_empty())
    }

    /// How far history and gaps have got.
    pub fn progress(&self) -> Result<Progress> {
        let mut progress = Progress { loading_history: !self.has_loaded_history()?, ..Progress::default() };
        for (_, walk) in self.records.list::<Walk>(GAP)? {
            let Range { start, end } = progress.gap.unwrap_or(walk.span.clone());
            progress.gap = Some(start.min(walk.span.start)..end.max(walk.span.end));
            if walk.has_failed() { progress.missed.push(walk.name) } else { progress.pending += 1 }
        }
        Ok(progress)
    }

    /// Takes each open walk one page further, gaps before history, and says whether there were any.
    pub(super) async fn walk_history(&self) -> Result<bool> {
        self.drop_old_gaps().await?;
        let gaps = self.open_walks(GAP)?;
        self.report(|pulse| pulse.filling_gap = !gaps.is_empty());
        let walks = if gaps.is_empty() { self.open_walks(HISTORY)? } else { gaps };
        let followees = self.members(List::Follows)?.into_values().chain([self.account.id.clone()]).collect();
        for (key, walk) in &walks {
            let step = match walk.kind {
                Kind::Following => self.step_through_followees(key, walk).await,
                _ => self.step_through_statuses(key, walk, &followees).await,
            };
            if let Err(error) = step {
                self.count_failure(key, walk, error).await?;
            }
        }
        Ok(!walks.is_empty())
    }

    async fn step_through_statuses(&self, key: &str, walk: &Walk, followees: &HashSet<String>) -> Result<()> {
        let mut page: Page<Status> = self.api.page(&walk.next, Priority::Background).await?;
        let below = page.items.last().is_some_and(|last| last.created_at < walk.span.start);
        let onward = self.advance(key, walk, page.next.take().filter(|_| !below));
        let is_side_conversation = |status: &Status| {
            let parent = status.in_reply_to_account_id.as_ref();
            parent.is_some_and(|parent| *parent != status.account.id && !followees.contains(&parent.0))
        };
        page.items.retain(|status| {
            walk.span.contains(&status.created_at) && !(walk.kind == Kind::Followee && is_side_conversation(status))
        });
        let route = if walk.kind == Kind::Own { Route::Elsewhere } else { Route::Home };
        self.ledger.take(&page, route, vec![onward]).await.map(drop)
    }

    async fn step_through_followees(&self, key: &str, walk: &Walk) -> Result<()> {
        let mut page: Page<Account> = self.api.page(&walk.next, Priority::Background).await?;
        page.items.retain(|account| may_have_posted_since(account, walk.span.start));
        let without_boosts = self.without_boosts(&page.items).await?;
        let mut changes = vec![self.advance(key, walk, page.next)];
        for account in &page.items {
            let mut statuses = self.api.first_page(&["v1", "accounts", &account.id.0, "statuses"], STATUSES_PER_PAGE);
            if without_boosts.contains(&account.id) {
                statuses.query_pairs_mut().append_pair("exclude_reblogs", "true");
            }
            let name = format!("@{}", account.address(Some(&self.account.domain)));
            changes.push(self.put_gap_walk(&Walk::new(name, Kind::Followee, statuses, walk.span.clone())));
        }
        self.records.commit(Vec::new(), changes).await
    }

    /// The ids of those accounts whose boosts the reader hides.
    async fn without_boosts(&self, accounts: &[Account]) -> Result<HashSet<Digits>> {
        if accounts.is_empty() {
            return Ok(HashSet::new());
        }
        let url = self.api.lookup(&["v1", "accounts", "relationships"], accounts.iter().map(|account| &*account.id.0));
        let page = optional(self.api.page::<Relationship>(&url, Priority::Background).await)?;
        let relationships = page.into_iter().flat_map(|page| page.items);
        Ok(relationships.filter(|tie| tie.showing_reblogs == Some(false)).map(|tie| tie.id).collect())
    }

    /// The change that moves a walk on to `next`, or ends it. One that is cut short counts as failed.
    fn advance(&self, key: &str, walk: &Walk, next: Option<Url>) -> Change {
        let Some(next) = next else { return self.records.remove::<Walk>(key) };
        let pages = walk.pages + 1;
        let failures = if pages < MAX_PAGES { 0 } else { MAX_FAILURES };
        self.records.put(key, &Walk { next, pages, failures, ..walk.clone() })
    }

    /// Blames the walk only for an answer of its own: an outage, a rate limit or a revoked token is passed on.
    async fn count_failure(&self, key: &str, walk: &Walk, error: MastodonError) -> Result<()> {
        let answered = matches!(&error, MastodonError::Http(cause) if cause.status().is_some());
        if error.is_status(&[429]) || (error.is_transient() && !answered) {
            return Err(error);
        }
        self.api.whoami(Priority::Background).await?;
        tracing::info!(account = self.account.address, walk = walk.name, %error, "could not fetch older posts");
        let failures = if error.is_transient() { walk.failures + 1 } else { MAX_FAILURES };
        self.records.commit(Vec::new(), vec![self.records.put(key, &Walk { failures, ..walk.clone() })]).await
    }

    async fn drop_old_gaps(&self) -> Result<()> {
        let is_old = |walk: &Walk| walk.span.end < Time::now() - if walk.has_failed() { GAP_SHOWN } else { HORIZON };
        let old = self.records.list::<Walk>(GAP)?.into_iter().filter(|(_, walk)| is_old(walk));
        let removals = old.map(|(key, _)| self.records.remove::<Walk>(&format!("{GAP}{key}"))).collect();
        self.records.commit(Vec::new(), removals).await
    }

    fn open_walks(&self, prefix: &str) -> Result<Vec<(String, Walk)>> {
        let open = self.records.list::<Walk>(prefix)?.into_iter().filter(|(_, walk)| !walk.has_failed());
        Ok(open.map(|(key, walk)| (format!("{prefix}{key}"), walk)).collect())
    }

    fn put_gap_walk(&self, walk: &Walk) -> Change {
        self.records.put(&format!("{GAP}{} {}", walk.span.start, walk.name), walk)
    }
}

/// Mastodon gives only the day of the latest status.
fn may_have_posted_since(account: &Account, start: Time) -> bool {
    let latest = account.last_status_at.as_deref().and_then(|day| Time::from_time_or_date(day).ok());
    latest.is_none_or(|latest| latest + Span::DAY > start)
}
