//! A page of cards, and the way back to the very same page.

use std::fmt::Write;
use std::sync::Arc;

use ebbtide_engine::{PostIx, Question, Scene};
use ebbtide_events::{Span, Time};
use serde::Deserialize;

use super::card::Card;
use crate::{App, MAX_LIMIT, PageRequest, Problem};

/// Whoever comes back later than this gets a new page.
const TRAIL_LIFETIME: Span = Span::DAY;

/// Which page of a timeline an address asks for.
#[derive(Default, Deserialize)]
pub struct Place {
    pub cursor: Option<String>,
    /// A [`Trail`]. The script adds it to the address when the reader leaves, and takes it off on their return.
    back: Option<String>,
}

/// A page as it was shown. Ranking again would drop the posts seen since, and a new model would reorder the rest.
#[derive(Debug, PartialEq)]
struct Trail {
    at: Time,
    next: Option<String>,
    keys: Vec<u64>,
}

pub struct Listing {
    pub cards: Vec<Card>,
    /// The cursor of the next page.
    pub next: Option<String>,
    /// The `back` parameter that gives this page again.
    pub trail: String,
    pub question: Question,
    pub personal: bool,
}

impl Place {
    /// The moment that the page is for.
    pub fn moment(&self) -> Time {
        self.trail().map_or_else(Time::now, |trail| trail.at)
    }

    /// Ranks the page. This blocks, and reads the engine.
    pub fn list(&self, app: &App, mut request: PageRequest) -> Result<Listing, Problem> {
        let (reader, trail, now) = (request.reader.clone(), self.trail(), Time::now().next());
        match &trail {
            Some(Trail { at, keys, .. }) => {
                let (keys, oldest) = (keys.clone(), app.config.age_limit().map_or(Time::MIN, |limit| now - limit));
                (request.at, request.limit) = (Some(*at), keys.len());
                request.keep = Some(Arc::new(move |scene: &Scene<'_>, post: PostIx| {
                    scene.post(post).written >= oldest && keys.contains(&scene.post(post).key)
                }));
            }
            None => request.cursor = self.cursor.clone(),
        }
        let crate::Timeline { page, cursor, .. } = crate::page(&app.service, &app.config, request)?;
        let (account, engine) = (app.mastodon.account(&reader), app.service.engine());
        let reader = engine.history().find_user(&reader);
        let mut cards: Vec<Card> =
            page.items.into_iter().filter_map(|item| Card::new(&engine, reader, item, now)).collect();
        for card in &mut cards {
            card.answerable = account.as_ref().is_some_and(|own| own.reply_page(&card.item.post.post).is_some());
        }
        let keys = || cards.iter().map(|card| card.key).collect();
        let trail = trail.unwrap_or_else(|| Trail { at: page.at, next: cursor, keys: keys() });
        cards.sort_by_key(|card| trail.keys.iter().position(|&key| key == card.key));
        Ok(Listing { cards, trail: trail.write(), next: trail.next, question: page.question, personal: page.personal })
    }

    fn trail(&self) -> Option<Trail> {
        let now = Time::now();
        Trail::read(self.back.as_deref()?).filter(|trail| (now - TRAIL_LIFETIME..=now).contains(&trail.at))
    }
}

impl Trail {
    fn write(&self) -> String {
        let mut text = format!("{}.{}", self.at.micros(), self.next.as_deref().unwrap_or_default());
        self.keys.iter().for_each(|key| _ = write!(text, ".{key:x}"));
        text
    }

    fn read(text: &str) -> Option<Self> {
        let mut parts = text.split('.');
        let at = Time::from_micros(parts.next()?.parse().ok()?);
        let next = parts.next().filter(|cursor| !cursor.is_empty()).map(str::to_owned);
        let keys: Vec<u64> = parts.map(|key| u64::from_str_radix(key, 16).ok()).collect::<Option<_>>()?;
        (1..=MAX_LIMIT).contains(&keys.len()).then_some(Self { at, next, keys })
    }
}

/// A path with those of the parameters that have a value.
pub fn address(path: &str, parameters: &[(&str, Option<&str>)]) -> String {
    let pairs = parameters.iter().filter_map(|&(name, value)| Some((name, value?)));
    match url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish() {
        query if query.is_empty() => path.to_owned(),
        query => format!("{path}?{query}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trail_reads_back_and_nonsense_is_no_trail() {
        for next in [None, Some("a-_b".to_owned())] {
            let trail = Trail { at: Time::from_micros(7), next, keys: vec![u64::MAX, 0] };
            assert_eq!(Trail::read(&trail.write()), Some(trail));
        }
        for text in ["", "7", "7.", "7..g", "now..1", &format!("7.{}", ".1".repeat(MAX_LIMIT + 1))] {
            assert_eq!(Trail::read(text), None, "{text}");
        }
    }
}
