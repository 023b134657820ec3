//! The archive and the lists that Mastodon gives its users.

use std::path::Path;

use ebbtide_events::{Event, MAX_LINE_BYTES, Tie, Time, User, Verb};
use memchr::memmem;
use serde::Deserialize;

use super::outbox;
use crate::error::Stop;
use crate::html::html_to_text;
use crate::json::{self, filled};
use crate::mastodon_status::{account_id, estimated, host};
use crate::output::{Batch, Output};
use crate::source::{Archive, Elements, Lines, Text, base_name, utf8};
use crate::table::normalise;

const ITEMS: &str = "\"orderedItems\"";
const LIST_HEADER: &str = "accountaddress";
const MAX_TITLE_LINES: usize = 10;

#[derive(Clone, Copy)]
enum Part {
    Actor,
    Outbox,
    /// A JSON collection of posts' URIs.
    Collection(Verb),
    /// A CSV file of accounts.
    Accounts(Tie),
    Bookmarks,
    Domains,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Actor {
    id: String,
    preferred_username: String,
    webfinger: Option<String>,
    name: Option<String>,
    summary: Option<String>,
}

impl Part {
    /// By the file's name, which a browser may have numbered, as in `likes (1).json`.
    fn named(name: &str) -> Option<Self> {
        let (stem, extension) = name.split_once('.')?;
        Some(match (stem.split([' ', '(']).next()?, extension.split('.').next()?) {
            ("actor", "json") => Self::Actor,
            ("outbox", "json") => Self::Outbox,
            ("likes", "json") => Self::Collection(Verb::Like),
            ("bookmarks", "json") => Self::Collection(Verb::Bookmark),
            ("following_accounts", "csv") => Self::Accounts(Tie::Follow),
            ("muted_accounts", "csv") => Self::Accounts(Tie::Mute),
            ("blocked_accounts", "csv") => Self::Accounts(Tie::Block),
            ("bookmarks", "csv") => Self::Bookmarks,
            ("blocked_domains", "csv") => Self::Domains,
            _ => return None,
        })
    }

    /// By name and content together, since an app's own `bookmarks.csv` or `likes.json` is no part of an export.
    fn of(name: &str, text: &Text) -> Option<Self> {
        let holds = |sign: &str| memmem::find(&text.head, sign.as_bytes()).is_some();
        let first = String::from_utf8_lossy(text.first_lines().next().unwrap_or_default()).to_lowercase();
        let is_collection = first.starts_with('{') && holds(ITEMS);
        let has_column = |column: &str| {
            let mut lines = text.first_lines().take(MAX_TITLE_LINES).flat_map(utf8).map(normalise);
            lines.any(|line| line.starts_with(LIST_HEADER) && line.contains(column))
        };
        match Self::named(name) {
            Some(part @ (Self::Outbox | Self::Collection(_))) => is_collection.then_some(part),
            Some(part @ Self::Actor) => holds("\"preferredUsername\"").then_some(part),
            Some(part @ Self::Bookmarks) => {
                (first.is_empty() || first.trim_matches('"').starts_with("http")).then_some(part)
            }
            Some(part) => Some(part),
            None if is_collection && holds("\"published\"") => Some(Self::Outbox),
            None if has_column("showboosts") => Some(Self::Accounts(Tie::Follow)),
            None if has_column("hidenotifications") => Some(Self::Accounts(Tie::Mute)),
            None => None,
        }
    }
}

/// The account that `--user` names: an address, or any id as it stands.
pub(super) fn owner_id(user: &str) -> String {
    if user.contains('@') && !user.contains(':') { account_id(user) } else { user.to_owned() }
}

pub(crate) fn is_part(name: &str, text: &Text) -> bool {
    Part::of(name, text).is_some()
}

pub(crate) fn is_whole(archive: &Archive) -> bool {
    !archive.find(|name| name == "actor.json" || name == "outbox.json" || name.ends_with("_accounts.csv")).is_empty()
}

pub(crate) fn read(archive: &mut Archive, output: &mut Output) -> Result<(), Stop> {
    let owner = owner(archive, output)?;
    for member in archive.find(|name| Part::named(name).is_some()) {
        output
            .member(archive, &member, |text, output| translate(text, &base_name(&member), owner.as_deref(), output))?;
    }
    Ok(())
}

/// Reads one file of an export, with the help of an `actor.json` beside it.
pub(crate) fn read_part(text: Text, name: &str, path: Option<&Path>, output: &mut Output) -> Result<(), Stop> {
    let owner = owner(&mut Archive::beside(path), output)?;
    translate(text, name, owner.as_deref(), output)
}

/// Finds the owner's id, and sends their profile.
fn owner(archive: &mut Archive, output: &mut Output) -> Result<Option<String>, Stop> {
    let mut owner = output.options.user.as_deref().map(owner_id);
    let member = match &archive.find(|name| name == "actor.json")[..] {
        [] => return Ok(owner),
        [member] => member.clone(),
        _ => {
            return Err(Stop::Unusable("it holds more than one Mastodon export. Import each by its own folder".into()));
        }
    };
    output.member(archive, &member, |text, output| {
        let parse = |text: &str, _: &mut Batch, actors: &mut Vec<Actor>| json::parse(text).map(|it| actors.push(it));
        output.translate_then(Elements::new(text.into_reader(), None), parse, |actor, batch| {
            let by_host = || format!("{}@{}", actor.preferred_username, host(&actor.id).unwrap_or_default());
            let address = actor.webfinger.clone().unwrap_or_else(by_host);
            let id = owner.get_or_insert_with(|| account_id(&address)).clone();
            let (name, bio) = (actor.name.and_then(filled), actor.summary.and_then(|it| filled(html_to_text(&it))));
            batch.profiles.push(User { id, time: Time::UNDATED, handle: Some(address), name, bio, ..User::default() });
        })
    })?;
    Ok(owner)
}

fn translate(text: Text, name: &str, owner: Option<&str>, output: &mut Output) -> Result<(), Stop> {
    let unusable = |cause: &str| Stop::Unusable(cause.to_owned());
    let part = Part::of(name, &text).ok_or_else(|| {
        unusable("it is no file of a Mastodon export that Ebbtide knows. Keep Mastodon's names, such as following_accounts.csv")
    })?;
    let named = || owner.ok_or_else(|| unusable("it does not say whose list it is. Add --user NAME@SERVER"));
    match part {
        Part::Actor => Ok(()),
        Part::Outbox => output
            .translate(Elements::new(text.into_reader(), Some(ITEMS)), |it, batch| outbox::translate(it, owner, batch)),
        Part::Collection(verb) => {
            let owner = named()?;
            output.translate(Elements::new(text.into_reader(), Some(ITEMS)), |item, batch| {
                json::parse::<String>(item).map(|uri| batch.push(estimated(verb, owner, &uri, written(&uri))))
            })
        }
        Part::Accounts(_) | Part::Bookmarks | Part::Domains => read_list(part, text, named()?, output),
    }
}

/// The cell of a list's row that holds an address, a URI or a domain. None holds a separator, so a row needs no parser.
fn entry(part: Part, line: &str) -> Option<&str> {
    let cells = line.split([',', ';', '\t', '|']).map(|cell| cell.trim().trim_matches('"').trim());
    cells.filter(|cell| !cell.contains(' ')).find(|cell| match part {
        Part::Accounts(_) => cell.trim_start_matches('@').contains('@') && !cell.contains('/'),
        Part::Bookmarks => cell.contains("://"),
        _ => cell.contains('.'),
    })
}

fn read_list(part: Part, text: Text, owner: &str, output: &mut Output) -> Result<(), Stop> {
    let lines = text.first_lines().flat_map(utf8).take_while(|line| entry(part, line).is_none());
    let above: Vec<String> = lines.take(MAX_TITLE_LINES).map(str::to_owned).collect();
    output.translate(Lines::new(text.into_reader(), MAX_LINE_BYTES), |line, batch| {
        match (part, entry(part, line)) {
            (Part::Accounts(tie), Some(address)) => {
                batch.push(Event::relation(tie, owner, account_id(address), Time::UNDATED))
            }
            (Part::Bookmarks, Some(uri)) => batch.push(estimated(Verb::Bookmark, owner, uri, written(uri))),
            (_, Some(_)) => batch.unused.push("blocks of whole domains"),
            _ if normalise(line).is_empty() || normalise(line).contains(LIST_HEADER) => {}
            _ if above.iter().any(|title| title == line.trim()) => batch.unused.push("lines above the list"),
            (Part::Accounts(_), None) => return Err("expected an address like name@server".into()),
            _ => return Err("expected a web address".into()),
        }
        Ok(())
    })
}

/// When a post was written, if its URI ends in one of Mastodon's ids, which hold the time.
fn written(uri: &str) -> Time {
    let id = uri.rsplit('/').next().filter(|id| (17..=18).contains(&id.len())).and_then(|id| id.parse::<i64>().ok());
    id.map_or(Time::UNDATED, |id| Time::from_micros((id >> 16) * 1000))
}
