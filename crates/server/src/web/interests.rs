//! My interests: what the reader has set, and what has been learned of them.

use askama::Template;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::response::Response;
use ebbtide_engine::history::{Act, ActKind};
use ebbtide_engine::{Engine, Interest, Person, Profile, Scope, Tag};
use ebbtide_events::Time;

use super::curve::Curve;
use super::edit::Edit;
use super::viewer::Reader;
use super::wording;
use crate::{App, Problem};

const MOST_REQUESTS: usize = 20;
const EXCERPT_CHARS: usize = 90;

#[derive(Template)]
#[template(path = "interests.html")]
struct Interests {
    profile: Profile,
    given: Vec<Tag>,
    learned: Vec<Tag>,
    muted_accounts: Vec<Person>,
    requests: Vec<Request>,
    /// What was just done, and the edit that takes it back.
    undo: Option<(String, Edit)>,
}

/// A More or Less that stands.
struct Request {
    more: bool,
    post: String,
    /// Missing if the reader may no longer see the post.
    excerpt: Option<String>,
}

pub async fn show(
    State(app): State<App>,
    reader: Reader,
    undo: Result<Query<Edit>, QueryRejection>,
) -> Result<Response, Problem> {
    app.reading(move |app| {
        let interests = Interests::new(&app.service.engine(), &reader.id, undo.ok().map(|undo| undo.0));
        reader.viewer.page(app, "My interests", interests)
    })
    .await
}

impl Interests {
    fn new(engine: &Engine, reader: &str, undo: Option<Edit>) -> Self {
        let (history, now) = (engine.history(), Time::now().next());
        let user = history.find_user(reader);
        let tags = user.into_iter().flat_map(|user| engine.view().tags(user, now));
        let (given, learned) = tags.partition(|tag| tag.given);
        let muted = user.into_iter().flat_map(|user| history.user(user).mutes().targets(Time::MAX));
        Self {
            profile: engine.profile(reader, now),
            given,
            learned,
            muted_accounts: muted.map(|user| Person::of(history, user)).collect(),
            requests: requests(engine, reader, now),
            undo: undo.map(|undo| (undo.describe_undone(history, reader), undo)),
        }
    }
}

fn curve(topic: &Interest) -> Curve<'_> {
    Curve { points: &topic.curve, half_life_hours: topic.half_life_hours }
}

/// Latest first.
fn requests(engine: &Engine, reader: &str, now: Time) -> Vec<Request> {
    let query = ebbtide_engine::Query::new(reader, now);
    let (history, scene) =
        (engine.history(), engine.scene(&ebbtide_engine::Query { scope: Some(Scope::Given(Vec::new())), ..query }));
    let excerpt = |post| {
        let content = history.content(post, now);
        let gist = ebbtide_text::shortened(content.warning.unwrap_or(content.text), EXCERPT_CHARS);
        format!("{}: {gist}", Person::of(history, content.author).short_name())
    };
    let request = |act: &Act| Request {
        more: act.kind == ActKind::More,
        post: history.post_id(act.post).to_owned(),
        excerpt: scene.may_show(act.post).then(|| excerpt(act.post)),
    };
    let acts = scene.reader_facts().into_iter().flat_map(|facts| facts.feedback().iter().rev());
    acts.filter(|act| history.stands(act, now)).take(MOST_REQUESTS).map(request).collect()
}
