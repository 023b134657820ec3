//! Polls the home timeline, and what the reader did in other apps.

use ebbtide_events::{Event, Span, Time, Verb};
use ebbtide_formats::Digits;
use ebbtide_formats::mastodon_status::Status;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Chore, Session};
use crate::http::Priority;
use crate::mastodon::api::{Page, STATUSES_PER_PAGE};
use crate::mastodon::error::{Result, optional};
use crate::mastodon::ledger::{Boost, Entry, HORIZON, Route, Uri};
use crate::mastodon::records::Record;

/// A post from a slow server is filed under the time it was written, below newer ones. So every few beats, a poll
/// goes this much further down than it must.
const LATE_ARRIVALS: Span = Span::HOUR;
const BEATS_BETWEEN_SWEEPS: i64 = 15;
/// Mastodon's feed ends after 20 pages. One that goes on past this is left to the history chore.
const MAX_PAGES: usize = 25;
/// A feed that ends after fewer statuses than this was never trimmed, and so lost nothing.
const SMALLEST_TRIMMED_FEED: usize = 20;
/// The most pages of favourites or bookmarks that one poll reads.
const MAX_ENGAGEMENT_PAGES: usize = 10;

/// How far the home timeline is known to be whole.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Position {
    /// The time of the newest status of the last finished poll.
    newest: Time,
    /// When late arrivals were last looked for.
    swept: Time,
}

/// The id of the status at which another app last left the reader.
#[derive(PartialEq, Serialize, Deserialize)]
struct Marker(String);

impl Record for Position {
    const SPACE: &'static str = "mastodon-home";
}

impl Record for Marker {
    const SPACE: &'static str = "mastodon-marker";
}

impl Session {
    /// Reads from the top down to what is known. The top page takes no paging parameter, so a quiet poll spends none
    /// of the paging allowance that the reader's other apps share; and nothing depends on how a server orders its ids.
    pub(super) async fn poll_home(&self) -> Result<()> {
        let url = self.api.first_page(&["v1", "timelines", "home"], STATUSES_PER_PAGE);
        let top: Page<Status> = self.api.page(&url, Priority::Routine).await?;
        let asked = top.asked;
        match self.records.get::<Position>("")? {
            Some(position) => self.descend(top, position).await?,
            None => {
                let start = Position { newest: newest(&top).unwrap_or(asked), swept: asked };
                let mut changes = self.plan_history(top.next.clone());
                changes.push(self.records.put("", &start));
                self.ledger.take(&top, Route::Home, changes).await?;
                self.wake(Chore::History);
            }
        }
        self.report(|pulse| pulse.current_to = Some(asked));
        Ok(())
    }

    pub(super) fn has_polled_home(&self) -> Result<bool> {
        Ok(self.records.get::<Position>("")?.is_some())
    }

    async fn descend(&self, mut page: Page<Status>, from: Position) -> Result<()> {
        let sweep = page.asked - from.swept > self.beats(BEATS_BETWEEN_SWEEPS);
        let floor = (if sweep { from.newest - LATE_ARRIVALS } else { from.newest }).max(page.asked - HORIZON);
        let newest = newest(&page).map_or(from.newest, |newest| newest.max(from.newest));
        let to = Position { newest, swept: if sweep { page.asked } else { from.swept } };
        let (mut lowest, mut read) = (page.asked, 0);
        for pages in 1.. {
            let gains = self.ledger.take(&page, Route::Home, Vec::new()).await?;
            lowest = page.items.last().map_or(lowest, |last| last.created_at);
            read += page.items.len();
            // An old date alone proves nothing on snac, whose order is that of arrival.
            let joined = lowest <= floor && gains.last() == Some(&false);
            match page.next.filter(|_| !joined && pages < MAX_PAGES) {
                Some(next) => page = self.api.page(&next, Priority::Routine).await?,
                None => break,
            }
        }
        let gap = from.newest.max(to.newest - HORIZON)..lowest;
        let mut changes = if gap.is_empty() || read < SMALLEST_TRIMMED_FEED { Vec::new() } else { self.plan_gap(gap)? };
        let has_gap = !changes.is_empty();
        changes.extend((to != from).then(|| self.records.put("", &to)));
        self.records.commit(Vec::new(), changes).await?;
        if has_gap {
            self.wake(Chore::History);
        }
        Ok(())
    }

    /// Reads the newest favourites and bookmarks, for as long as they hold news. Own posts and boosts come with home.
    pub(super) async fn poll_engagements(&self) -> Result<()> {
        // Until history is loaded, every page is news, and that chore reads them.
        let pages = if self.has_loaded_history()? { MAX_ENGAGEMENT_PAGES } else { 1 };
        for list in ["favourites", "bookmarks"] {
            let mut next = Some(self.api.first_page(&["v1", list], STATUSES_PER_PAGE));
            for _ in 0..pages {
                let Some(url) = next else { break };
                let Some(page) = optional(self.api.page(&url, Priority::Routine).await)? else { break };
                let gains = self.ledger.take(&page, Route::Elsewhere, Vec::new()).await?;
                next = page.next.filter(|_| gains.contains(&true));
            }
        }
        Ok(())
    }

    /// Counts the status at the read marker as seen when it arrived, which is where catching up then starts. Those
    /// below it stay unseen: apps move the marker to the top at a glance.
    pub(super) async fn poll_marker(&self) -> Result<()> {
        let mut url = self.api.url(&["v1", "markers"]);
        url.query_pairs_mut().append_pair("timeline[]", "home");
        let markers: Value = optional(self.api.get(url, Priority::Routine).await)?.unwrap_or_default();
        let Ok(Digits(id)) = Digits::deserialize(&markers["home"]["last_read_id"]) else { return Ok(()) };
        let marker = Marker(id);
        if self.records.get("")?.as_ref() == Some(&marker) {
            return Ok(());
        }
        let Some((post, arrived)) = self.arrival(&marker.0)? else { return Ok(()) };
        let seen = Event::action(Verb::Seen, &self.records.reader, post, arrived.next());
        self.records.commit(vec![seen], vec![self.records.put("", &marker)]).await
    }

    /// The post that a status of the home timeline brought, and when.
    fn arrival(&self, id: &str) -> Result<Option<(String, Time)>> {
        if let Some(boost) = self.records.get::<Boost>(id)? {
            return Ok(Some((boost.post, boost.time)));
        }
        let Some(Uri(post)) = self.records.get(id)? else { return Ok(None) };
        Ok(self.records.get::<Entry>(&post)?.map(|entry| (post, entry.written)))
    }
}

/// A date in the future is a stranger's mistake, and must not move the position.
fn newest(page: &Page<Status>) -> Option<Time> {
    page.items.iter().map(|status| status.created_at).filter(|&time| time <= page.asked).max()
}
