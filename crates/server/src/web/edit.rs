//! A reader's changes to their interests, and the change that takes each back.

use axum::Form;
use axum::extract::State;
use axum::response::Redirect;
use ebbtide_engine::History;
use ebbtide_events::{Event, Lifespan, Tie, Time, Verb, WordUse};
use serde::{Deserialize, Serialize};

use super::frame::person;
use super::viewer::Reader;
use super::wording;
use crate::{App, Problem};

const LIFESPAN_HOURS: std::ops::RangeInclusive<f64> = 0.1..=8760.0;

/// Sets or removes one thing.
#[derive(Clone, Serialize, Deserialize)]
pub struct Edit {
    kind: Kind,
    /// A word, or the id of an account or post.
    subject: String,
    hours: Option<f64>,
    #[serde(default)]
    remove: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    Tag,
    Lifespan,
    MutedWord,
    MutedAccount,
    More,
    Less,
}

/// Goes back to My interests, whose address then holds the edit that undoes this one.
pub async fn apply(State(app): State<App>, reader: Reader, Form(edit): Form<Edit>) -> Result<Redirect, Problem> {
    reader.must_not_be_preview()?;
    app.blocking(move |app| {
        let edit = edit.tidied()?;
        let undo = edit.reverse(app.service.engine().history(), &reader.id);
        app.service.append(vec![edit.event(&reader.id)], &[])?;
        let query = serde_urlencoded::to_string(undo).map_err(Problem::internal)?;
        Ok(Redirect::to(&format!("/interests?{query}#{}", edit.section())))
    })
    .await
}

impl Edit {
    /// The form fields that make this edit.
    pub fn fields(&self) -> Vec<(String, String)> {
        let query = serde_urlencoded::to_string(self).unwrap_or_default();
        url::form_urlencoded::parse(query.as_bytes()).into_owned().collect()
    }

    /// What was done, given that this edit would undo it.
    pub fn describe_undone(&self, history: &History, reader: &str) -> String {
        let Self { kind, subject, remove, .. } = self;
        match (kind, remove) {
            (Kind::Tag, true) => format!("Added the tag “{subject}”."),
            (Kind::Tag, false) => format!("Removed the tag “{subject}”."),
            (Kind::Lifespan, _) => match lifespan(history, reader, subject) {
                Some(hours) => format!("Posts on “{subject}” now last {}.", wording::hours(hours)),
                None => format!("Posts on “{subject}” fade as Ebbtide has learned."),
            },
            (Kind::MutedWord, true) => format!("Muted “{subject}”."),
            (Kind::MutedWord, false) => format!("Unmuted “{subject}”."),
            (Kind::MutedAccount, true) => format!("Muted {}.", person(history, subject).short_name()),
            (Kind::MutedAccount, false) => format!("Unmuted {}.", person(history, subject).short_name()),
            (Kind::More | Kind::Less, true) => "That request stands again.".into(),
            (Kind::More | Kind::Less, false) => "Took that request back.".into(),
        }
    }

    fn tidied(mut self) -> Result<Self, Problem> {
        if matches!(self.kind, Kind::Tag | Kind::Lifespan | Kind::MutedWord) {
            self.subject = self.subject.trim().to_lowercase();
        }
        if self.subject.is_empty() {
            return Err(Problem::bad_request("type a word or phrase first"));
        }
        if self.kind == Kind::Lifespan && !self.remove && !self.hours.is_some_and(|it| LIFESPAN_HOURS.contains(&it)) {
            let (least, most) = LIFESPAN_HOURS.into_inner();
            return Err(Problem::bad_request(format!("a lifespan is from {least} to {most} hours")));
        }
        Ok(self)
    }

    fn reverse(&self, history: &History, reader: &str) -> Self {
        if self.kind == Kind::Lifespan {
            let hours = lifespan(history, reader, &self.subject);
            return Self { hours, remove: hours.is_none(), ..self.clone() };
        }
        Self { remove: !self.remove, ..self.clone() }
    }

    fn event(&self, reader: &str) -> Event {
        let (subject, time) = (self.subject.clone(), Time::now());
        let event = match self.kind {
            Kind::Tag => Event::word(WordUse::Tag, reader, subject, time),
            Kind::MutedWord => Event::word(WordUse::Mute, reader, subject, time),
            Kind::MutedAccount => Event::relation(Tie::Mute, reader, subject, time),
            Kind::More => Event::action(Verb::More, reader, subject, time),
            Kind::Less => Event::action(Verb::Less, reader, subject, time),
            Kind::Lifespan => {
                let hours = self.hours.unwrap_or_default();
                Event::Lifespan(Lifespan { user: reader.into(), word: subject, hours, time, undo: false })
            }
        };
        if self.remove { event.undone() } else { event }
    }

    fn section(&self) -> &'static str {
        match self.kind {
            Kind::Tag => "tags",
            Kind::Lifespan => "lifespans",
            Kind::MutedWord | Kind::MutedAccount => "mutes",
            Kind::More | Kind::Less => "requests",
        }
    }
}

fn lifespan(history: &History, reader: &str, word: &str) -> Option<f64> {
    let mut chosen = history.user(history.find_user(reader)?).lifespans(Time::MAX);
    chosen.find(|set| set.word == word).map(|set| set.span.hours())
}
