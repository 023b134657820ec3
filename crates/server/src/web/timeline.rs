//! Now, Discover, and one post with its replies.

use askama::Template;
use axum::extract::{Path, Query, State};
use axum::response::Response;
use ebbtide_engine::history::ActKind;
use ebbtide_engine::{History, Question, Rule, Scope};
use ebbtide_events::Time;
use serde::Deserialize;

use super::card::Card;
use super::frame::Tab;
use super::listing::{Listing, Place, address};
use super::viewer::Reader;
use super::wording;
use crate::{App, PageRequest, Problem};

const MOST_REPLIES: usize = 50;

struct Section {
    path: &'static str,
    title: &'static str,
    tagline: &'static str,
    scope: Option<Scope>,
    /// Where to go at the end, and the button's label.
    elsewhere: (&'static str, &'static str),
}

static NOW: Section = Section {
    path: "/",
    title: "Now",
    tagline: "What is worth reading at this moment.",
    scope: None,
    elsewhere: ("/discover", "Discover more"),
};

static DISCOVER: Section = Section {
    path: "/discover",
    title: "Discover",
    tagline: "Posts from beyond your timeline.",
    scope: Some(Scope::Discover),
    elsewhere: ("/", "Go to Now"),
};

#[derive(Deserialize)]
pub struct Parameters {
    order: Option<Order>,
    #[serde(flatten)]
    place: Place,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Order {
    Time,
}

#[derive(Template)]
#[template(path = "timeline.html")]
struct Timeline {
    section: &'static Section,
    orders: [Tab; 2],
    notice: Option<&'static str>,
    listing: Listing,
    next: Option<String>,
    empty_store: bool,
}

#[derive(Template)]
#[template(path = "single.html")]
struct Single {
    card: Card,
    replies: Vec<Card>,
}

pub async fn now(State(app): State<App>, reader: Reader, Query(asked): Query<Parameters>) -> Result<Response, Problem> {
    app.reading(move |app| show(app, &reader, &NOW, &asked)).await
}

pub async fn discover(
    State(app): State<App>,
    reader: Reader,
    Query(asked): Query<Parameters>,
) -> Result<Response, Problem> {
    app.reading(move |app| show(app, &reader, &DISCOVER, &asked)).await
}

fn show(app: &App, reader: &Reader, section: &'static Section, asked: &Parameters) -> Result<Response, Problem> {
    let by_time = asked.order.is_some();
    let mut request = PageRequest { scope: section.scope.clone(), ..PageRequest::new(&reader.id) };
    if by_time {
        (request.ranker, request.plain) = (Rule::Newest.name().into(), true);
    }
    let listing = asked.place.list(app, request)?;
    let link =
        |by_time: bool, cursor| address(section.path, &[("order", by_time.then_some("time")), ("cursor", cursor)]);
    let tab = |(label, time)| Tab { label, href: link(time, None), current: time == by_time };
    let notice = match (listing.personal || by_time, listing.question == Question::Discover && section.scope.is_none())
    {
        _ if listing.cards.is_empty() => None,
        (false, _) => Some(wording::NOT_PERSONAL),
        (true, true) => Some("You follow nobody yet, so these posts come from everyone."),
        (true, false) => None,
    };
    let timeline = Timeline {
        section,
        orders: [("Ranked", false), ("Time order", true)].map(tab),
        notice,
        next: listing.next.as_deref().map(|cursor| link(by_time, Some(cursor))),
        listing,
        empty_store: app.service.engine().history().posts_during(Time::MIN..Time::MAX).next().is_none(),
    };
    reader.viewer.page(app, section.title, timeline)
}

pub async fn single(State(app): State<App>, reader: Reader, Path(id): Path<String>) -> Result<Response, Problem> {
    app.reading(move |app| {
        let ids = with_replies(app.service.engine().history(), &id);
        let (limit, scope) = (ids.len(), Some(Scope::Given(ids)));
        let request = PageRequest { limit, scope, plain: true, ..PageRequest::new(&reader.id) };
        let mut replies = Place::default().list(app, request)?.cards;
        let place = replies.iter().position(|card| card.item.post.post == id);
        let card = replies.remove(place.ok_or_else(no_such_post)?);
        replies.sort_by_key(|reply| reply.item.post.time);
        replies.iter_mut().for_each(|reply| reply.item.replies_to = None);
        reader.viewer.page(app, "Post", Single { card, replies })
    })
    .await
}

/// The same whether the post is missing or withheld.
pub fn no_such_post() -> Problem {
    Problem::not_found("this post was deleted, is muted, or is not for you to see")
}

/// The id, then those of the first replies to it.
fn with_replies(history: &History, id: &str) -> Vec<String> {
    let responses = history.find_post(id).into_iter().flat_map(|post| history.post(post).responses.iter());
    let answers = responses.filter(|act| act.kind == ActKind::Reply).take(MOST_REPLIES).filter_map(|act| {
        let mut written = history.user(act.user).posts.during(act.time..act.time.next()).iter();
        written.find(|own| history.content(own.post, Time::MAX).reply_to == Some(act.post))
    });
    [id].into_iter().chain(answers.map(|act| history.post_id(act.post))).map(str::to_owned).collect()
}
