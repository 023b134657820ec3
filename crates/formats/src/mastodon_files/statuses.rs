//! Saved replies of Mastodon's API: statuses, lists of them, streaming frames and filters.

use std::collections::HashMap;
use std::io;

use ebbtide_events::{Delete, Event, Time, WordUse};
use serde::Deserialize;

use crate::error::Stop;
use crate::json;
use crate::mastodon_status::{Filter, Observer, Status, Withheld};
use crate::output::{Batch, Output};
use crate::source::Block;

/// What a record may be, if it is no status.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Other {
    event: Option<String>,
    payload: String,
    error: Option<String>,
    filter_action: Option<String>,
}

/// A stream deletes by the server's own id, which only an earlier status can explain.
enum Local {
    Named(String, Delete),
    Deleted(String),
}

/// With `--user`, the statuses are that account's home timeline.
pub(crate) fn read(blocks: impl Iterator<Item = io::Result<Block>>, output: &mut Output) -> Result<(), Stop> {
    let viewer = output.options.user.as_deref().map(super::export::owner_id);
    let observer = Observer { viewer: viewer.as_deref(), home: true, ..Observer::default() };
    let mut deletes = HashMap::new();
    output.translate_then(
        blocks,
        |text, batch, locals| translate(text, &observer, batch, locals),
        |local, batch| match local {
            Local::Named(id, delete) => drop(deletes.insert(id, delete)),
            Local::Deleted(id) => match deletes.remove(&id) {
                Some(delete) => batch.push(Event::Delete(delete)),
                None => batch.unused.push("deletes of statuses that are not in the file"),
            },
        },
    )
}

fn translate(text: &str, observer: &Observer, batch: &mut Batch, locals: &mut Vec<Local>) -> Result<(), String> {
    let cause = match json::parse(text) {
        Ok(status) => return add_status(&status, observer, batch, locals),
        Err(cause) => cause,
    };
    let other: Other = json::parse(text).unwrap_or_default();
    match other.event.as_deref() {
        Some("update" | "status.update") => return add_status(&json::parse(&other.payload)?, observer, batch, locals),
        Some("delete") => locals.push(Local::Deleted(other.payload)),
        None if other.filter_action.is_some() => add_filter(&json::parse(text)?, observer.viewer, batch),
        None if other.error.is_none() => return Err(cause),
        _ => batch.unused.push("notices from the server"),
    }
    Ok(())
}

fn add_status(status: &Status, observer: &Observer, batch: &mut Batch, locals: &mut Vec<Local>) -> Result<(), String> {
    let events = match status.events(observer) {
        Ok(events) => events,
        Err(withheld) => {
            batch.unused.push(if withheld == Withheld::Direct {
                "direct messages"
            } else {
                "statuses hidden by a filter"
            });
            return Ok(());
        }
    };
    for event in events {
        event.validate().map_err(|error| error.to_string())?;
        match event {
            Event::User(profile) => batch.profiles.push(*profile),
            event => batch.push(event),
        }
    }
    batch.undated_counts.extend(status.counts(Time::UNDATED));
    let post = status.original();
    locals.push(Local::Named(post.id.0.clone(), Delete { post: post.uri.clone(), time: post.created_at }));
    Ok(())
}

fn add_filter(filter: &Filter, viewer: Option<&str>, batch: &mut Batch) {
    match viewer {
        _ if filter.home_action(Time::MAX) != Some("hide") => {
            batch.unused.push("filters that expire, or do not hide from the home timeline");
        }
        Some(viewer) => {
            batch.events.extend(filter.phrases().map(|it| Event::word(WordUse::Mute, viewer, it, Time::UNDATED)))
        }
        None => batch.unused.push("filters that do not say whose they are; add --user NAME@SERVER"),
    }
}
