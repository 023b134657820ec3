//! From a request to a page, for the API, the web reader, the feeds and the command line alike.

use std::sync::Arc;

use ebbtide_engine::{Layout, Page, PostIx, Query, Scene, Scope};
use ebbtide_events::{Span, Time};
use ebbtide_service::Service;
use serde::Serialize;
use utoipa::ToSchema;

use crate::cursor::Cursor;
use crate::{Config, Problem};

/// The largest page.
pub const MAX_LIMIT: usize = 200;

type Keep = dyn Fn(&Scene<'_>, PostIx) -> bool + Send + Sync;

/// What is asked for. Start from [`PageRequest::new`].
#[derive(Clone)]
pub struct PageRequest {
    /// Whom it is for. An unknown or empty id gets a general page.
    pub reader: String,
    /// The size of the page, from 1 to [`MAX_LIMIT`].
    pub limit: usize,
    /// From the page before. It stands in for `at`, `since`, `ranker`, `plain` and any scope but given posts.
    pub cursor: Option<String>,
    /// The clock, if not the present.
    pub at: Option<Time>,
    /// Asks for a catch-up.
    pub since: Option<Time>,
    /// Where candidates come from.
    pub scope: Option<Scope>,
    /// The ranker's name.
    pub ranker: String,
    /// Score order, with no page shaping.
    pub plain: bool,
    /// Whether to work out what raised each score.
    pub explain: bool,
    /// A further filter. Other posts take the place of those that it refuses.
    pub keep: Option<Arc<Keep>>,
}

impl PageRequest {
    /// The first 20 posts that `reader` should read now.
    pub fn new(reader: impl Into<String>) -> Self {
        Self {
            reader: reader.into(),
            limit: 20,
            cursor: None,
            at: None,
            since: None,
            scope: None,
            ranker: "default".into(),
            plain: false,
            explain: true,
            keep: None,
        }
    }

    /// The ranker that will answer, if the request is valid.
    pub(crate) fn ranker_name(&self) -> String {
        self.cursor.as_deref().and_then(Cursor::claimed_ranker).unwrap_or_else(|| self.ranker.clone())
    }
}

/// A page, and the way to the next.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Timeline {
    /// The page.
    #[serde(flatten)]
    pub page: Page,
    /// Send this as `cursor` for the next page. The last page has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
}

/// Answers a request. It blocks, and records nothing about the reader.
pub fn page(service: &Service, config: &Config, request: PageRequest) -> Result<Timeline, Problem> {
    let PageRequest { reader, limit, cursor, at, since, scope, ranker, plain, explain, keep } = request;
    if !(1..=MAX_LIMIT).contains(&limit) {
        return Err(Problem::bad_request(format!("`limit` must be from 1 to {MAX_LIMIT}")));
    }
    let (ranker_name, fixed_clock, after) = match cursor.filter(|text| !text.is_empty()) {
        Some(text) => Cursor::open(&text, service, &reader).map(|it| (it.ranker, it.fixed_clock, Some(it.position)))?,
        None => (ranker, at.is_some(), None),
    };
    // An event of this very microsecond counts.
    let now = Time::now().next();
    let window = Span::from_hours(config.timeline.window_hours);
    let query = Query { since, window, scope, limit, plain, ..Query::new(reader, at.unwrap_or(now)) };
    let present = if fixed_clock { after.as_ref().map_or(query.at, |position| position.at()) } else { now };
    let oldest = config.age_limit().map_or(Time::MIN, |limit| present - limit);
    let keep = |scene: &Scene<'_>, post: PostIx| {
        scene.post(post).written >= oldest && keep.as_ref().is_none_or(|keep| keep(scene, post))
    };
    let layout = Layout { account_share: config.timeline.account_share, explain, keep: &keep, after: after.as_ref() };

    let (page, next) = {
        let (engine, ranker) = service.engine_and_ranker(&ranker_name)?;
        engine.lay_out(&query, &*ranker, &layout)
    };
    let cursor = next.map(|position| Cursor { ranker: ranker_name, fixed_clock, position });
    Ok(Timeline { page, cursor: cursor.map(|cursor| cursor.seal(service, &query.reader)).transpose()? })
}
