//! Fetches stored posts again, since polling shows no edits, deletes or new counts below its top page.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::Ordering::Relaxed;

use ebbtide_events::{Span, Time};
use ebbtide_formats::mastodon_status::Status;

use super::Session;
use crate::http::Priority;
use crate::mastodon::Account;
use crate::mastodon::api::STATUSES_PER_LOOKUP;
use crate::mastodon::error::Result;
use crate::mastodon::ledger::{Boost, Entry, Route, Uri, Watched};

/// The most requests for due posts in one beat.
const REQUESTS: usize = 6;
/// Posts at the top of the reader's timeline are due after this many beats.
const TOP_BEATS: i64 = 3;
/// Others are due after half their age, but no sooner than this many beats.
const LEAST_BEATS: i64 = 10;

impl Session {
    pub(super) async fn recheck(&self) -> Result<()> {
        let doubted = self.doubted.lock().clone();
        for id in doubted {
            self.check_one(&id).await?;
            self.doubted.lock().remove(&id);
        }
        let top: HashSet<String> =
            self.ask(|interests, reader| interests.top_posts(reader)).await.into_iter().collect();
        let per_request = if self.lacks_lookup.load(Relaxed) { 1 } else { STATUSES_PER_LOOKUP };
        let due =
            self.ledger.watched(|watched| claim_due(watched, &top, self.beats(1), REQUESTS * per_request)).await?;
        let mut singles = Vec::new();
        for ids in due.chunks(per_request) {
            singles.extend(self.check_many(ids).await?);
        }
        for id in singles.into_iter().take(STATUSES_PER_LOOKUP) {
            self.check_one(id).await?;
        }
        Ok(())
    }

    /// Gives the ids that it learned nothing about. A lookup leaves out muted posts as well as deleted ones.
    async fn check_many<'a>(&self, ids: &'a [String]) -> Result<Vec<&'a str>> {
        let mut unanswered: Vec<&str> = ids.iter().map(String::as_str).collect();
        if self.lacks_lookup.load(Relaxed) {
            return Ok(unanswered);
        }
        let mut url = self.api.lookup(&["v1", "statuses"], unanswered.iter().copied());
        // Akkoma's spelling.
        url.query_pairs_mut().extend_pairs(ids.iter().map(|id| ("ids[]", id)));
        match self.api.page::<Status>(&url, Priority::Routine).await {
            Ok(page) => {
                self.ledger.take(&page, Route::Elsewhere, Vec::new()).await?;
                unanswered.retain(|id| page.items.iter().all(|status| status.id.0 != *id));
            }
            Err(error) if error.is_status(&[400, 404, 405, 422, 501]) => {
                self.api.whoami(Priority::Routine).await?;
                self.lacks_lookup.store(true, Relaxed);
            }
            Err(error) => return Err(error),
        }
        Ok(unanswered)
    }

    async fn check_one(&self, id: &str) -> Result<()> {
        match self.api.status(id).await {
            Ok(Some(page)) => self.ledger.take(&page, Route::Elsewhere, Vec::new()).await.map(drop),
            Ok(None) => self.drop_status(id).await,
            // One post that the server chokes on or withholds must not hold up the others.
            Err(error) if error.is_status(&[403, 500]) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// A delete is for good and for every reader, so it takes a 404 before and after a sign that the server works.
    async fn drop_status(&self, id: &str) -> Result<()> {
        self.api.whoami(Priority::Routine).await?;
        if self.api.status(id).await?.is_some() {
            Ok(())
        } else if let Some(Uri(post)) = self.records.get(id)? {
            self.ledger.drop_post(&post, !self.is_visible_to_others(&post).await?).await
        } else if let Some(boost) = self.records.get::<Boost>(id)? {
            self.ledger.drop_boost(id, boost).await
        } else {
            Ok(())
        }
    }

    /// Whether another connected account has the post and can still see it. One that cannot be asked has no say.
    async fn is_visible_to_others(&self, post: &str) -> Result<bool> {
        for other in Account::all(&self.context.sink)?.iter().filter(|other| other.address != self.account.address) {
            let Some(entry) = other.records(&self.context.sink).get::<Entry>(post)? else { continue };
            if matches!(other.api(&self.context.client).status(&entry.id).await, Ok(Some(_))) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The ids of the posts most in need of a look: those at the top, then the newest. They count as checked at once, so
/// that one which fails waits its turn again.
fn claim_due(watched: &mut HashMap<String, Watched>, top: &HashSet<String>, beat: Span, most: usize) -> Vec<String> {
    let now = Time::now();
    let is_due = |uri: &String, post: &Watched| match now - post.checked {
        since if top.contains(uri) => since > beat * TOP_BEATS,
        since => since > beat * LEAST_BEATS && since * 2 > now - post.surfaced,
    };
    let mut due: Vec<_> = watched.iter_mut().filter(|(uri, post)| is_due(uri, post)).collect();
    // Top posts take turns, for a server that answers about one at a time.
    due.sort_by_key(|(uri, post)| if top.contains(*uri) { (0, post.checked - now) } else { (1, now - post.surfaced) });
    let claim = |(_, post): (_, &mut Watched)| {
        post.checked = now;
        post.id.clone()
    };
    due.into_iter().take(most).map(claim).collect()
}
