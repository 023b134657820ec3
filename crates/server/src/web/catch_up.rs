//! Catch up: the best of a span, grouped by subject, with an end.

use askama::Template;
use axum::extract::{Query, State};
use axum::response::Response;
use ebbtide_engine::{History, TextModel};
use ebbtide_events::{Span, Time};
use serde::Deserialize;

use super::card::Card;
use super::frame::Tab;
use super::listing::{Place, address};
use super::viewer::Reader;
use super::wording;
use crate::{App, PageRequest, Problem};

/// A pause this long ends a visit.
const PAUSE: Span = Span::MINUTE.times(30);
const USUAL_SPAN: Span = Span::DAY;
const SPANS: [(&str, Option<&str>); 5] =
    [("Last visit", None), ("6 h", Some("6")), ("24 h", Some("24")), ("3 days", Some("72")), ("Week", Some("168"))];

#[derive(Deserialize)]
pub struct Parameters {
    hours: Option<String>,
    #[serde(flatten)]
    place: Place,
}

#[derive(Template)]
#[template(path = "catch_up.html")]
struct CatchUp {
    period: String,
    spans: [Tab; SPANS.len()],
    subjects: Vec<Subject>,
    personal: bool,
    next: Option<String>,
    trail: String,
}

struct Subject {
    label: String,
    cards: Vec<Card>,
}

pub async fn show(
    State(app): State<App>,
    reader: Reader,
    Query(asked): Query<Parameters>,
) -> Result<Response, Problem> {
    app.reading(move |app| {
        let (hours, now) = (asked.hours.as_deref(), asked.place.moment());
        let visit = hours.is_none().then(|| last_visit(app.service.engine().history(), &reader.id, now)).flatten();
        let (since, period) = match (visit, span(hours)?) {
            (Some(visit), _) => (visit, format!("since your last visit, {} ago", wording::duration(now - visit))),
            (None, span) => (now - span, format!("in the last {}", wording::duration(span).trim_start_matches("1 "))),
        };
        let listing = asked.place.list(app, PageRequest { since: Some(since), ..PageRequest::new(&reader.id) })?;
        let link = |hours, cursor| address("/catch-up", &[("hours", hours), ("cursor", cursor)]);
        let catch_up = CatchUp {
            period,
            spans: SPANS.map(|(label, offered)| Tab { label, href: link(offered, None), current: offered == hours }),
            subjects: by_subject(listing.cards, &app.service.engine().model().text),
            personal: listing.personal,
            next: listing.next.as_deref().map(|cursor| link(hours, Some(cursor))),
            trail: listing.trail,
        };
        reader.viewer.page(app, "Catch up", catch_up)
    })
    .await
}

/// Reads the `hours` parameter.
pub fn span(hours: Option<&str>) -> Result<Span, Problem> {
    let Some(hours) = hours else { return Ok(USUAL_SPAN) };
    let most = ebbtide_engine::Query::LONGEST_CATCH_UP.hours();
    let hours = hours.trim().parse().ok().filter(|hours| (1.0..=most).contains(hours));
    hours.map(Span::from_hours).ok_or_else(|| Problem::bad_request(format!("hours must be a number from 1 to {most}")))
}

/// When the reader last saw or did anything before this visit, at most as far back as a catch-up reaches.
fn last_visit(history: &History, reader: &str, now: Time) -> Option<Time> {
    let facts = history.user(history.find_user(reader)?);
    let latest_before = |cutoff| {
        let lists = [facts.seen(), &facts.responses, facts.feedback()];
        let latest = lists.into_iter().filter_map(|acts| acts.before(cutoff).iter().rfind(|act| !act.estimated));
        latest.map(|act| act.time).max()
    };
    let mut visit_start = now;
    loop {
        let earlier = latest_before(visit_start)?;
        if visit_start - earlier >= PAUSE {
            return Some(earlier.max(now - ebbtide_engine::Query::LONGEST_CATCH_UP));
        }
        visit_start = earlier;
    }
}

/// Subjects come in the order of their best posts. Posts that are alone in theirs go together at the end.
fn by_subject(cards: Vec<Card>, text: &TextModel) -> Vec<Subject> {
    let topics: Vec<Option<u32>> = cards.iter().map(|card| card.topic).collect();
    // The model may have changed since the cards were made.
    let is_shared = |&topic: &u32| {
        (topic as usize) < text.topics.topic_count() && topics.iter().filter(|&&other| other == Some(topic)).count() > 1
    };
    let (mut subjects, mut rest) = (Vec::<Subject>::new(), Vec::new());
    for card in cards {
        let Some(label) = card.topic.filter(is_shared).map(|topic| text.label(topic)) else {
            rest.push(card);
            continue;
        };
        match subjects.iter_mut().find(|subject| subject.label == label) {
            Some(subject) => subject.cards.push(card),
            None => subjects.push(Subject { label, cards: vec![card] }),
        }
    }
    let label = if subjects.is_empty() { "Worth a look" } else { "Also worth a look" };
    subjects.extend((!rest.is_empty()).then(|| Subject { label: label.into(), cards: rest }));
    subjects
}

#[cfg(test)]
mod tests {
    use ebbtide_events::{Event, Verb};

    use super::*;

    #[test]
    fn the_last_visit_is_the_one_before_this() {
        let now = Time::from_micros(0) + Span::DAY * 100;
        let minutes_away = |seen: &[i64]| {
            let see = |&ago: &i64| Event::action(Verb::Seen, "ana", format!("p{ago}"), now - Span::MINUTE * ago);
            last_visit(&seen.iter().map(see).collect(), "ana", now).map(|visit| (now - visit).hours() * 60.0)
        };
        assert_eq!(minutes_away(&[600, 610]), Some(600.0));
        assert_eq!(minutes_away(&[1, 20, 45, 600, 610]), Some(600.0));
        assert_eq!(minutes_away(&[1, 20]), None);
        assert_eq!(minutes_away(&[90_000]), Some(14.0 * 1440.0));
    }
}
