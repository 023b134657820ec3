//! Which page a viewer gets: their own, or else the general one.

use std::sync::Arc;

use ebbtide_connectors::bluesky::publish::Feed;
use ebbtide_connectors::bluesky::syntax::{AtUri, is_post_uri};
use ebbtide_engine::{PostIx, Scene, Scope};
use ebbtide_events::{Span, Time};
use serde::Serialize;

use super::Generator;
use crate::{PageRequest, Problem, Timeline};

/// A catch-up covers at least this, however short the absence.
const SHORTEST_CATCH_UP: Span = Span::DAY;
/// A cursor begins with one of these, so a walk stays on its kind of page when a backfill ends halfway.
const OWN: char = 'p';
const GENERAL: char = 'g';

/// What a viewer asks of a feed.
#[derive(Clone, Debug)]
pub struct FeedRequest {
    /// Which feed.
    pub feed: Feed,
    /// Their DID, unless they are logged out.
    pub viewer: Option<String>,
    /// Their `Accept-Language`, which narrows the general page.
    pub languages: String,
    /// The size of the page.
    pub limit: usize,
    /// From the page before.
    pub cursor: Option<String>,
    /// Shows the page they will get once their history is in, and says what raised each score.
    pub preview: bool,
}

/// A page of a feed.
#[derive(Debug, Serialize)]
pub struct FeedPage {
    /// The posts, and the way to the next page.
    #[serde(flatten)]
    pub timeline: Timeline,
    /// The posts come from the network-wide pool, and not from the accounts that the viewer follows.
    pub general: bool,
}

impl Generator {
    /// Makes a page. It blocks, and records nothing about the viewer.
    pub fn page(&self, request: &FeedRequest) -> Result<FeedPage, Problem> {
        let now = Time::now();
        let reader = request.viewer.as_ref().map(|did| self.bluesky.reader(did, now));
        let reader = reader.transpose().map_err(Problem::internal)?.flatten();
        let since = reader.map_or(now, |reader| reader.away_since).min(now - SHORTEST_CATCH_UP);
        let page = |general, cursor| self.page_of_kind(request, general, since, cursor);
        match request.cursor.as_deref().filter(|cursor| !cursor.is_empty()) {
            Some(cursor) => {
                let rest = cursor.strip_prefix([OWN, GENERAL]).filter(|rest| !rest.is_empty());
                page(cursor.starts_with(GENERAL), rest.or(Some(cursor)))
            }
            None => {
                let general = !request.preview && reader.is_none_or(|reader| !reader.personal);
                let first = page(general, None)?;
                if first.timeline.page.items.is_empty() { page(!general, None) } else { Ok(first) }
            }
        }
    }

    fn page_of_kind(
        &self,
        request: &FeedRequest,
        general: bool,
        since: Time,
        cursor: Option<&str>,
    ) -> Result<FeedPage, Problem> {
        let (scope, suits): (_, fn(&Scene<'_>, PostIx) -> bool) = match general {
            true => (Scope::Given(self.bluesky.pool(&request.languages).map_err(Problem::internal)?), is_new_to_viewer),
            false => (Scope::Following, is_for_followers),
        };
        let request = PageRequest {
            limit: request.limit,
            cursor: cursor.map(str::to_owned),
            since: (request.feed == Feed::CatchUp).then_some(since),
            scope: Some(scope),
            explain: request.preview,
            // One address of another kind would make Bluesky refuse the whole page.
            keep: Some(Arc::new(move |scene, post| is_post_uri(scene.history().post_id(post)) && suits(scene, post))),
            ..PageRequest::new(request.viewer.clone().unwrap_or_default())
        };
        let mut timeline = crate::page(&self.app.service, &self.app.config, request)?;
        timeline.cursor.iter_mut().for_each(|cursor| cursor.insert(0, if general { GENERAL } else { OWN }));
        Ok(FeedPage { timeline, general })
    }
}

fn is_new_to_viewer(scene: &Scene<'_>, post: PostIx) -> bool {
    let responded = |viewer| scene.history().responses_by(viewer, post).next().is_some();
    scene.reader.is_none_or(|viewer| scene.post(post).author != viewer && !responded(viewer))
}

/// Leaves out a followee's replies to strangers, unless another followee has reposted them.
fn is_for_followers(scene: &Scene<'_>, post: PostIx) -> bool {
    let history = scene.history();
    let (Some(reader), Some(parent)) = (scene.reader, history.content(post, scene.at).reply_to) else { return true };
    let addressee = AtUri::parse(history.post_id(parent)).and_then(|uri| history.find_user(uri.account));
    addressee.is_some_and(|user| user == reader || history.follows(reader, user, scene.at))
        || history.reposts_followed(reader, post, scene.at).next().is_some()
}
