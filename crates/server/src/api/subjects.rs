//! What readers and posts are about.

use axum::Json;
use axum::extract::{Path, State};
use ebbtide_engine::history::Ties;
use ebbtide_engine::{Engine, Person, PostIx, PostSubjects, Profile, Query, Scene, Scope, Topic};
use ebbtide_events::{Span, Time};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{App, Caller, Problem};

/// A reader's interests and choices.
#[derive(Serialize, ToSchema)]
pub(super) struct ReaderProfile {
    #[serde(flatten)]
    profile: Profile,
    /// The accounts that they mute.
    muted: Vec<Person>,
    /// The accounts that they block.
    blocked: Vec<Person>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Topics {
    /// Every topic, largest first. There are none before training.
    topics: Vec<Topic>,
}

/// Get a reader's topics, tags, lifespans and mutes
#[utoipa::path(
    get, path = "/v1/readers/{id}/profile", tag = "readers",
    params(("id" = String, Path, description = "The reader", example = "ana")),
    responses((status = 200, description = "The profile, which is empty for an unknown reader.", body = ReaderProfile))
)]
pub(super) async fn profile(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<String>,
) -> Result<Json<ReaderProfile>, Problem> {
    caller.may_reach(&id)?;
    let described = app.reading(move |app| {
        let engine = app.service.engine();
        let history = engine.history();
        let facts = history.find_user(&id).map(|user| history.user(user));
        let people = |ties: &Ties| ties.targets(Time::MAX).map(|user| Person::of(history, user)).collect();
        let (muted, blocked) = facts.map(|facts| (people(facts.mutes()), people(facts.blocks()))).unwrap_or_default();
        Ok(Json(ReaderProfile { profile: engine.profile(&id, Time::now().next()), muted, blocked }))
    });
    described.await
}

/// List the topics
///
/// They are learned from public posts only.
#[utoipa::path(
    get, path = "/v1/topics", tag = "subjects",
    responses((status = 200, description = "The topics with their lifespans.", body = Topics))
)]
pub(super) async fn topics(State(app): State<App>, _: Caller) -> Result<Json<Topics>, Problem> {
    app.reading(|app| Ok(Json(Topics { topics: app.service.engine().topics() }))).await
}

/// Get a post with its topics and tags
///
/// A reader's token reaches only the posts that the reader's pages could show.
#[utoipa::path(
    get, path = "/v1/posts/{id}", tag = "subjects",
    params(("id" = String, Path, description = "The post", example = "p1")),
    responses((status = 200, description = "The post.", body = PostSubjects))
)]
pub(super) async fn post(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<String>,
) -> Result<Json<PostSubjects>, Problem> {
    let described = app.reading(move |app| {
        let engine = app.service.engine();
        let scene = viewpoint(&engine, caller.reader.as_deref().unwrap_or_default());
        let post = if caller.reader.is_some() { visible(&scene, &id) } else { engine.history().find_post(&id) };
        Ok(Json(scene.subjects(post.ok_or_else(no_such_post)?)))
    });
    described.await
}

/// A scene with no candidates, for its filters.
pub(super) fn viewpoint<'a>(engine: &'a Engine, reader: &str) -> Scene<'a> {
    let now = Query::new(reader, Time::now().next());
    engine.scene(&Query { scope: Some(Scope::Given(Vec::new())), window: Span::ZERO, ..now })
}

pub(super) fn visible(scene: &Scene<'_>, id: &str) -> Option<PostIx> {
    scene.history().find_post(id).filter(|&post| scene.may_show(post))
}

/// The same for a hidden post as for one that never was.
pub(super) fn no_such_post() -> Problem {
    Problem::not_found("there is no such post, or it is not for this reader")
}
