//! The buttons under a post, and the posts that a reader has seen.

use askama::filters::urlencode_strict;
use axum::Form;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use ebbtide_engine::history::ActKind;
use ebbtide_engine::{Engine, Query, Scope};
use ebbtide_events::{Event, Time, Verb};
use serde::Deserialize;

use super::card::standing;
use super::timeline::no_such_post;
use super::viewer::Reader;
use crate::{App, MAX_LIMIT, Problem};

/// A button's name says whether it acts or takes back, and its value is the verb.
#[derive(Deserialize)]
pub struct Press {
    post: String,
    #[serde(rename = "do")]
    act: Option<Verb>,
    undo: Option<Verb>,
}

pub async fn give(
    State(app): State<App>,
    reader: Reader,
    headers: HeaderMap,
    Form(press): Form<Press>,
) -> Result<Response, Problem> {
    reader.must_not_be_preview()?;
    let verb = press.act.xor(press.undo).filter(|verb| !matches!(verb, Verb::Seen | Verb::Deliver));
    let verb = verb.ok_or_else(|| Problem::bad_request("do or undo one of like, repost, bookmark, more and less"))?;
    let (id, post, undo) = (reader.id.clone(), press.post.clone(), press.undo.is_some());
    let events = app.reading(move |app| events(&app.service.engine(), &id, verb, &post, undo)).await?;
    app.mirror(&reader.id, &press.post, verb, undo).await?;
    app.append(events).await?;
    if headers.get("prefer").is_some_and(|preference| preference == "return=minimal") {
        return Ok(StatusCode::NO_CONTENT.into_response());
    }
    let post = urlencode_strict(press.post).map_err(Problem::internal)?;
    Ok(Redirect::to(&format!("/posts/{post}")).into_response())
}

/// What a press changes. Pressing twice changes nothing, and More and Less each take back the other.
fn events(engine: &Engine, reader: &str, verb: Verb, id: &str, undo: bool) -> Result<Vec<Event>, Problem> {
    let (history, now) = (engine.history(), Time::now());
    let scene = engine.scene(&Query { scope: Some(Scope::Given(Vec::new())), ..Query::new(reader, now.next()) });
    let post = history.find_post(id).filter(|&post| scene.may_show(post)).ok_or_else(no_such_post)?;
    if verb == Verb::Repost && !undo && !history.post(post).public {
        return Err(Problem::forbidden("only public posts can be reposted"));
    }
    let done = scene.reader.map_or_else(Vec::new, |reader| standing(history, reader, post));
    let opposite = match verb {
        Verb::More if !undo => Some(Verb::Less),
        Verb::Less if !undo => Some(Verb::More),
        _ => None,
    };
    let changes = [(verb, undo)].into_iter().chain(opposite.map(|verb| (verb, true)));
    let needed = changes.filter(|&(verb, undo)| done.contains(&ActKind::from(verb)) == undo);
    let event = |(verb, undo)| {
        let event = Event::action(verb, reader, id, now);
        if undo { event.undone() } else { event }
    };
    Ok(needed.map(event).collect())
}

pub async fn seen(
    State(app): State<App>,
    reader: Reader,
    Form(fields): Form<Vec<(String, String)>>,
) -> Result<StatusCode, Problem> {
    reader.must_not_be_preview()?;
    if fields.len() > MAX_LIMIT {
        return Err(Problem::bad_request(format!("send at most {MAX_LIMIT} posts at once")));
    }
    app.blocking(move |app| {
        let (engine, now) = (app.service.engine(), Time::now());
        let known = fields.into_iter().filter(|(name, id)| name == "post" && engine.history().find_post(id).is_some());
        let events = known.map(|(_, post)| Event::action(Verb::Seen, &reader.id, post, now)).collect();
        drop(engine);
        app.service.append(events, &[])?;
        Ok(StatusCode::NO_CONTENT)
    })
    .await
}
