//! Catch up as an Atom feed, and the page that hands out its address.

use askama::Template;
use axum::Form;
use axum::extract::{Query, State};
use axum::http::HeaderMap;
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE, HOST};
use axum::response::{IntoResponse, Response};
use ebbtide_engine::{Item, Person, PostView};
use ebbtide_events::Time;
use serde::Deserialize;

use super::card::warning;
use super::frame::person;
use super::viewer::Reader;
use super::{catch_up, markup, wording};
use crate::{App, Credential, Kind, PageRequest, Problem};

const TITLE_CHARS: usize = 80;

#[derive(Deserialize)]
pub struct Parameters {
    key: String,
    hours: Option<String>,
}

#[derive(Deserialize)]
pub struct Change {
    #[serde(default)]
    issue: bool,
}

#[derive(Template)]
#[template(path = "feed.xml")]
struct Feed {
    origin: String,
    reader: Person,
    updated: Time,
    items: Vec<Item>,
}

#[derive(Template)]
#[template(path = "feed.html")]
struct Subscription {
    /// Known only at the moment it is made.
    address: Option<String>,
    made: Option<Time>,
}

pub async fn atom(
    State(app): State<App>,
    headers: HeaderMap,
    Query(asked): Query<Parameters>,
) -> Result<Response, Problem> {
    let reader = app.identify(&asked.key, Kind::Feed)?.reader.unwrap_or_default();
    let since = Some(Time::now() - catch_up::span(asked.hours.as_deref())?);
    app.reading(move |app| {
        let page = crate::page(&app.service, &app.config, PageRequest { since, ..PageRequest::new(&reader) })?.page;
        let feed = Feed {
            origin: origin(app, &headers),
            reader: person(app.service.engine().history(), &reader),
            updated: page.items.iter().map(|item| item.post.time).max().unwrap_or(page.at),
            items: page.items,
        };
        let mut xml = feed.render().map_err(Problem::internal)?;
        xml.retain(is_xml_character);
        let headers =
            [(CONTENT_TYPE, "application/atom+xml; charset=utf-8"), (CONTENT_SECURITY_POLICY, "default-src 'none'")];
        Ok((headers, xml).into_response())
    })
    .await
}

pub async fn show(State(app): State<App>, reader: Reader) -> Result<Response, Problem> {
    app.blocking(move |app| subscription(app, &reader, None)).await
}

/// Revokes the reader's address, and makes another if asked to.
pub async fn change(
    State(app): State<App>,
    reader: Reader,
    headers: HeaderMap,
    Form(change): Form<Change>,
) -> Result<Response, Problem> {
    reader.must_not_be_preview()?;
    app.blocking(move |app| {
        for old in keys(app, &reader)? {
            app.credentials().revoke(&old.id)?;
        }
        let issue = || app.credentials().issue_for(&reader.viewer.caller, Some(&reader.id), Kind::Feed);
        let key = change.issue.then(issue).transpose()?;
        subscription(app, &reader, key.map(|(key, _)| format!("{}/catch-up.atom?key={key}", origin(app, &headers))))
    })
    .await
}

fn subscription(app: &App, reader: &Reader, address: Option<String>) -> Result<Response, Problem> {
    let made = keys(app, reader)?.last().map(|key| key.created);
    reader.viewer.page(app, "Feed", Subscription { address, made })
}

fn keys(app: &App, reader: &Reader) -> Result<Vec<Credential>, Problem> {
    let mut keys = app.credentials().list()?;
    keys.retain(|key| key.kind == Kind::Feed && key.reader.as_ref() == Some(&reader.id));
    Ok(keys)
}

/// The host has been checked by then.
fn origin(app: &App, headers: &HeaderMap) -> String {
    let server = &app.config.server;
    match (&server.public_url, headers.get(HOST).and_then(|host| host.to_str().ok())) {
        (Some(url), _) => url.origin().ascii_serialization(),
        (None, Some(host)) => format!("http://{host}"),
        (None, None) => format!("http://{}", server.listen),
    }
}

/// A warning takes the place of the words that it warns of.
fn title(post: &PostView) -> String {
    let gist = warning(post).map_or_else(|| post.text.clone(), |warning| format!("Content warning: {warning}"));
    let gist = gist.split_whitespace().collect::<Vec<_>>().join(" ");
    format!("{}: {}", post.author.short_name(), ebbtide_text::shortened(&gist, TITLE_CHARS))
}

/// XML cannot hold the others even as references, and one of them would spoil the whole feed.
fn is_xml_character(character: char) -> bool {
    matches!(character, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..)
}
