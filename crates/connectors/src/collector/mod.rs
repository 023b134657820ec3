//! Builds a research log from a network's public data, as Casimiro (2015) built his from Twitter.
//!
//! It lists the followers of the seed accounts, draws from them at random until enough are active *targets*, and then
//! fetches the posts of everyone the targets follow, so that their timelines can be rebuilt.
//!
//! - Only targets have follows in the log, so only they are readers.
//! - Each step is committed with its events, and the same call resumes.
//! - Nothing is kept of an account that has opted out: no post, no repost of one, and no follow.

mod bluesky;
mod history;
mod ledger;
mod mastodon;
#[cfg(feature = "mock")]
pub mod mock;
mod network;
mod plan;

use std::collections::HashSet;
use std::sync::Arc;

use ebbtide_events::{Event, Tie, Time};
use futures_util::{StreamExt, stream};

pub use self::bluesky::AppView;
use self::history::History;
use self::ledger::{Draw, Fetch, Ledger, Listing};
pub use self::ledger::{Summary, Verdict};
pub use self::mastodon::Instance;
pub use self::network::{CollectError, Network, Throttle};
use self::network::{List, Member, Standing};
pub use self::plan::Plan;
use crate::Sink;

/// Accounts in hand at once. The throttle, not this, sets the rate.
const AT_ONCE: usize = 4;
/// After this many accounts in a row have failed, it is the server that is at fault.
const FAILURES_IN_A_ROW: u32 = 8;
/// Ends a list whose server never does.
const MAX_PAGES: usize = 2000;

/// The steps of a collection, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Listing a seed's followers.
    Followers,
    /// Drawing targets from them.
    Targets,
    /// Fetching the posts of the accounts that the targets follow.
    Followees,
}

/// Collects until the plan is fulfilled or the followers are used up. `progress` gets what is done and the total.
///
/// An account whose requests keep failing is left for the next call, and counted in the summary.
pub async fn collect(
    network: &impl Network,
    plan: &Plan,
    sink: Arc<dyn Sink>,
    progress: impl Fn(Stage, usize, usize),
) -> Result<Summary, CollectError> {
    plan.check(&*sink)?;
    let collector = Collector { network, plan, ledger: Ledger::new(sink, plan.sample), progress: &progress };
    // Every seed is found before anything is saved, so that a mistyped one does not bind the folder to its plan.
    let mut seeds = Vec::new();
    for name in &plan.seeds {
        let missing = |cause: CollectError| CollectError::Other(format!("cannot find the account {name:?}: {cause}"));
        seeds.push(network.find(name).await.map_err(missing)?);
    }
    collector.ledger.commit(vec![], vec![plan.record()]).await?;
    for seed in &seeds {
        collector.list_followers(seed).await?;
    }
    collector.draw_targets().await?;
    collector.fetch_followees().await?;
    collector.ledger.summary()
}

struct Collector<'a, N> {
    network: &'a N,
    plan: &'a Plan,
    ledger: Ledger,
    progress: &'a dyn Fn(Stage, usize, usize),
}

/// A follower's verdict, and for a target their history and followees.
type Trial = (Verdict, Option<(History, Vec<Member>)>);

impl<N: Network> Collector<'_, N> {
    async fn list_followers(&self, seed: &Member) -> Result<(), CollectError> {
        let mut listing = self.ledger.listing(seed)?;
        while !listing.ended && listing.listed < self.plan.followers {
            (self.progress)(Stage::Followers, listing.listed, self.plan.followers);
            let page = self.network.accounts(seed, List::Followers, listing.cursor.as_deref()).await?;
            let ended = page.next.is_none() || page.next == listing.cursor;
            listing = Listing { listed: listing.listed + page.items.len().max(1), cursor: page.next, ended };
            let mut changes = vec![self.ledger.set_listing(seed, &listing)];
            for follower in page.items {
                let draw = match follower.standing {
                    Standing::Open => Draw::Pending(follower.clone()),
                    Standing::NoTarget => Draw::Judged(Verdict::BotOrRemote),
                    Standing::OptedOut => Draw::Judged(Verdict::OptedOut),
                };
                changes.push(self.ledger.set_draw(&follower, &draw));
            }
            self.ledger.commit(vec![], changes).await?;
        }
        Ok(())
    }

    async fn draw_targets(&self) -> Result<(), CollectError> {
        let (mut found, mut patience) = (self.ledger.summary()?.targets(), Patience::default());
        let mut known: HashSet<String> = self.ledger.fetches()?.into_iter().map(|(id, _)| id).collect();
        let pending = self.ledger.draws()?.into_iter().filter_map(Draw::into_pending);
        let mut trials = stream::iter(pending).map(|it| async move { (self.try_out(&it).await, it) }).buffered(AT_ONCE);
        while found < self.plan.targets {
            (self.progress)(Stage::Targets, found, self.plan.targets);
            let Some((trial, follower)) = trials.next().await else { break };
            let Some((verdict, target)) = patience.bear(trial, (Verdict::Unavailable, None))? else { continue };
            let (mut events, mut changes) = (vec![], vec![self.ledger.set_draw(&follower, &Draw::Judged(verdict))]);
            if let Some((history, followees)) = target {
                found += 1;
                known.insert(follower.id.clone());
                changes.push(self.ledger.set_fetch(&follower, &history.outcome()));
                events = history.events;
                for followee in followees {
                    events.push(Event::relation(Tie::Follow, &follower.id, &followee.id, Time::UNDATED));
                    if known.insert(followee.id.clone()) {
                        changes.push(self.ledger.set_fetch(&followee, &Fetch::Pending(followee.clone())));
                    }
                }
            }
            self.ledger.commit(events, changes).await?;
        }
        Ok(())
    }

    async fn try_out(&self, follower: &Member) -> Result<Trial, CollectError> {
        let history = History::fetch(self.network, follower, self.plan).await?;
        if history.posts_before_cut < self.plan.min_posts {
            return Ok((Verdict::FewPosts, None));
        } else if history.reposts_after_cut < self.plan.min_reposts {
            return Ok((Verdict::FewReposts, None));
        }
        let (mut followees, mut cursor) = (Vec::new(), None);
        for _ in 0..MAX_PAGES {
            let page = self.network.accounts(follower, List::Followees, cursor.as_deref()).await?;
            followees.extend(page.items);
            if followees.len() > self.plan.max_followees {
                break;
            } else if page.next.is_none() || page.next == cursor {
                followees.retain(|followee| followee.standing != Standing::OptedOut);
                let verdict = if followees.is_empty() { Verdict::NoFollowees } else { Verdict::Target };
                return Ok((verdict, (verdict == Verdict::Target).then_some((history, followees))));
            }
            cursor = page.next;
        }
        Ok((Verdict::ManyFollowees, None))
    }

    async fn fetch_followees(&self) -> Result<(), CollectError> {
        let (all, mut patience) = (self.ledger.fetches()?, Patience::default());
        let total = all.len();
        let pending: Vec<Member> = all.into_iter().filter_map(|(_, fetch)| fetch.into_pending()).collect();
        let fetch = |followee| async move { (History::fetch(self.network, followee, self.plan).await, followee) };
        let mut histories = stream::iter(&pending).map(fetch).buffer_unordered(AT_ONCE).enumerate();
        while let Some((done, (history, followee))) = histories.next().await {
            (self.progress)(Stage::Followees, total - pending.len() + done + 1, total);
            let fetched = history.map(|history| (history.outcome(), history.events));
            if let Some((outcome, events)) = patience.bear(fetched, (Fetch::Unavailable, vec![]))? {
                self.ledger.commit(events, vec![self.ledger.set_fetch(followee, &outcome)]).await?;
            }
        }
        Ok(())
    }
}

/// Tells an account that fails from a server that is down.
#[derive(Default)]
struct Patience {
    failures: u32,
}

impl Patience {
    /// The result, or `if_gone` for an account that is gone, or `None` for one to try again in the next run.
    fn bear<T>(&mut self, result: Result<T, CollectError>, if_gone: T) -> Result<Option<T>, CollectError> {
        let value = match result {
            Ok(value) => value,
            Err(CollectError::Gone(_)) => if_gone,
            Err(CollectError::Failed(cause)) if self.failures + 1 < FAILURES_IN_A_ROW => {
                tracing::warn!(%cause, "left an account for the next run");
                self.failures += 1;
                return Ok(None);
            }
            Err(error) => return Err(error),
        };
        self.failures = 0;
        Ok(Some(value))
    }
}
