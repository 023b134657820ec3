//! Ranked pages out.

use axum::Json;
use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use ebbtide_engine::Scope;
use ebbtide_events::Time;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use crate::{App, Caller, MAX_LIMIT, PageRequest, Problem, Timeline};

const MOST_GIVEN: usize = 10_000;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Paging {
    /// The size of the page: by default 20, or as many as were given to rank.
    #[param(minimum = 1, maximum = 200)]
    limit: Option<usize>,
    /// From the page before. It stands in for every other parameter but `limit`.
    cursor: Option<String>,
    /// The clock for this request, as RFC 3339 or a date. Only the operator may set it before the newest event.
    at: Option<String>,
    /// Asks for a catch-up on what was delivered from this time on, at most 14 days back.
    since: Option<String>,
    /// The ranker's name, such as `default`, `newest` or `lda+personal-lifespan`.
    ranker: Option<String>,
    /// Score order, with no page shaping.
    plain: Option<bool>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Scoping {
    /// Where posts come from. The default is `following` for a reader who has deliveries.
    #[param(inline)]
    scope: Option<ScopeName>,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum ScopeName {
    Following,
    Discover,
}

#[derive(Deserialize, ToSchema)]
pub(super) struct Candidates {
    /// The ids of the posts to rank.
    #[schema(max_items = 10_000, example = json!(["p1", "p2"]))]
    posts: Vec<PostId>,
}

/// As in events, an integer is read as its digits.
#[derive(Deserialize, ToSchema)]
#[serde(untagged)]
enum PostId {
    Text(String),
    Integer(u64),
}

impl From<PostId> for String {
    fn from(id: PostId) -> Self {
        match id {
            PostId::Text(text) => text,
            PostId::Integer(number) => number.to_string(),
        }
    }
}

/// Get a page of a reader's timeline
///
/// This records nothing. An unknown reader gets a general page.
#[utoipa::path(
    get, path = "/v1/readers/{id}/timeline", tag = "readers",
    params(("id" = String, Path, description = "The reader", example = "ana"), Paging, Scoping),
    responses((status = 200, description = "The page.", body = Timeline))
)]
pub(super) async fn timeline(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<String>,
    Query(paging): Query<Paging>,
    Query(Scoping { scope }): Query<Scoping>,
) -> Result<Json<Timeline>, Problem> {
    let scope = scope.map(|name| match name {
        ScopeName::Following => Scope::Following,
        ScopeName::Discover => Scope::Discover,
    });
    answer(&app, &caller, paging, PageRequest { scope, ..PageRequest::new(id) }).await
}

/// Rank your own candidates for a reader
///
/// Posts that are unknown, or that the reader may not see, are left out. Send the same posts with each cursor.
#[utoipa::path(
    post, path = "/v1/readers/{id}/rank", tag = "readers",
    params(("id" = String, Path, description = "The reader", example = "ana"), Paging),
    request_body = Candidates,
    responses((status = 200, description = "The page.", body = Timeline))
)]
pub(super) async fn rank(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<String>,
    Query(paging): Query<Paging>,
    body: Bytes,
) -> Result<Json<Timeline>, Problem> {
    let Candidates { posts } = super::json(&body)?;
    if posts.len() > MOST_GIVEN {
        return Err(Problem::bad_request(format!("`posts` may hold {MOST_GIVEN} ids")));
    }
    let (limit, scope) =
        (posts.len().clamp(1, MAX_LIMIT), Some(Scope::Given(posts.into_iter().map(String::from).collect())));
    answer(&app, &caller, paging, PageRequest { limit, scope, ..PageRequest::new(id) }).await
}

async fn answer(app: &App, caller: &Caller, paging: Paging, base: PageRequest) -> Result<Json<Timeline>, Problem> {
    caller.may_reach(&base.reader)?;
    let request = PageRequest {
        limit: paging.limit.unwrap_or(base.limit),
        cursor: paging.cursor.filter(|cursor| !cursor.is_empty()),
        at: time("at", paging.at)?,
        since: time("since", paging.since)?,
        ranker: paging.ranker.unwrap_or(base.ranker),
        plain: paging.plain.unwrap_or(base.plain),
        ..base
    };
    if let Some(at) = request.at.filter(|_| caller.reader.is_some() && request.cursor.is_none()) {
        let newest = app.reading(|app| Ok(app.service.engine().history().last_activity(Time::now()))).await?;
        if newest.is_some_and(|newest| at < newest) {
            return Err(Problem::forbidden("an `at` before the newest event needs the operator's token"));
        }
    }
    app.page(request).await.map(Json)
}

/// The `+` of an offset arrives as a space unless the caller escaped it.
fn time(name: &str, text: Option<String>) -> Result<Option<Time>, Problem> {
    let read = |text: String| {
        let with_offset = text.rsplit_once(' ').map(|(local, offset)| format!("{local}+{offset}"));
        Time::from_time_or_date(&text).or_else(|error| with_offset.and_then(|text| text.parse().ok()).ok_or(error))
    };
    text.map(read).transpose().map_err(|error| Problem::bad_request(format!("`{name}`: {error}")))
}
