//! One account's posts and reposts within the plan's span.

use std::collections::BTreeMap;

use ebbtide_events::{Event, Post, Time, User, Verb};

use super::ledger::Fetch;
use super::network::{CollectError, Entry, Member, Network, Standing};
use super::{MAX_PAGES, Plan};

#[derive(Default)]
pub(super) struct History {
    pub events: Vec<Event>,
    /// Reposts count too.
    pub posts_before_cut: usize,
    /// Only those of other people's posts.
    pub reposts_after_cut: usize,
    entries: usize,
    handles: BTreeMap<String, String>,
    complete: bool,
}

impl History {
    pub async fn fetch(network: &impl Network, account: &Member, plan: &Plan) -> Result<Self, CollectError> {
        let (mut history, mut cursor) = (Self::default(), None);
        history.name(account);
        for _ in 0..MAX_PAGES {
            let page = network.timeline(account, cursor.as_deref()).await?;
            let passed_start = page.items.last().is_some_and(|oldest| oldest.time < plan.since);
            page.items.into_iter().for_each(|entry| history.add(entry, account, plan));
            history.complete = passed_start || page.next.is_none() || page.next == cursor;
            if history.complete || history.entries >= plan.max_posts {
                break;
            }
            cursor = page.next;
        }
        let profile = |(id, handle)| User { id, time: Time::UNDATED, handle: Some(handle), ..User::default() }.into();
        history.events.extend(std::mem::take(&mut history.handles).into_iter().map(profile));
        Ok(history)
    }

    pub fn outcome(&self) -> Fetch {
        if self.complete { Fetch::Whole } else { Fetch::Truncated }
    }

    fn add(&mut self, Entry { time, is_repost, author, post }: Entry, account: &Member, plan: &Plan) {
        let is_own = author.id == account.id;
        let is_public = author.standing != Standing::OptedOut && post.audience.is_none();
        if !(is_public && (is_own || is_repost) && (plan.since..plan.until).contains(&time)) {
            return;
        }
        self.entries += 1;
        self.posts_before_cut += usize::from(time < plan.cut);
        self.reposts_after_cut += usize::from(time >= plan.cut && !is_own);
        self.name(&author);
        if is_repost {
            self.events.push(Event::action(Verb::Repost, &account.id, &post.id, time));
        }
        // A post that is in the log only because of a repost would give that repost away if it were known sooner.
        let seen_at = if is_repost && time > post.time { Some(time) } else { post.seen_at };
        self.events.push(Post { seen_at, ..post }.into());
    }

    fn name(&mut self, account: &Member) {
        self.handles.extend(account.handle.clone().map(|handle| (account.id.clone(), handle)));
    }
}
