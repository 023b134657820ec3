//! The archive that X gives its users. Its files are JSON behind an assignment, and are never run.
//!
//! Only the kinds of file named here are opened: direct messages and deleted tweets stay unread.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use ebbtide_events::{Event, Post, Span, Tie, Time, User, Verb};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::tweet::{Link, Page, Tweet, snowflake_time, unescape, url};
use crate::error::Stop;
use crate::json::{self, Digits, filled};
use crate::mastodon_status::estimated;
use crate::output::{Batch, Output};
use crate::source::{Archive, Elements, Text, base_name, utf8};

/// The kinds of file that give events. Tweets come before likes, which may be of them.
const KINDS: [&str; 6] = ["tweets", "tweet", "like", "following", "mute", "block"];
/// The archive does not say who wrote a liked tweet.
const UNKNOWN_AUTHOR: &str = "x:unknown";

/// What the files that give events rely on the others for.
struct Context {
    owner: String,
    notes: BTreeMap<Time, NoteCore>,
    own_tweets: HashSet<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Account {
    account_id: Digits,
    username: Option<String>,
    account_display_name: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Profile {
    description: Option<Description>,
    avatar_media_url: Option<String>,
}

#[derive(Deserialize)]
struct Description {
    bio: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Like {
    tweet_id: Digits,
    full_text: Option<String>,
}

/// The whole text of a long post.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Note {
    created_at: Option<Time>,
    core: Option<NoteCore>,
}

#[derive(Deserialize)]
struct NoteCore {
    text: String,
    #[serde(default)]
    urls: Vec<Link>,
}

/// The name in `window.YTD.<name>.part0 =`.
pub(crate) fn file_kind(text: &Text) -> Option<String> {
    let rest = text.first_lines().next()?.strip_prefix(b"window.YTD.")?;
    utf8(rest.split(|&byte| byte == b'.').next()?).ok().map(str::to_owned)
}

/// The members named `<kind>.js` or `<kind>-part<n>.js`.
fn members(archive: &Archive, kind: &str) -> Vec<String> {
    archive.find(|name| name.strip_suffix(".js").and_then(|stem| stem.split("-part").next()) == Some(kind))
}

pub(crate) fn is_whole(archive: &Archive) -> bool {
    KINDS.iter().chain(&["account"]).any(|kind| !members(archive, kind).is_empty())
}

pub(crate) fn read(archive: &mut Archive, output: &mut Output) -> Result<(), Stop> {
    let parts: Vec<String> = KINDS.iter().flat_map(|kind| members(archive, kind)).collect();
    let folder = |member: &String| Path::new(member).parent().map(Path::to_owned);
    if parts.iter().any(|part| folder(part) != folder(&parts[0])) {
        return Err(Stop::Unusable("it holds more than one X archive. Import each by its own folder".into()));
    }
    let mut context = Context::gather(archive, output)?;
    for part in &parts {
        output.member(archive, part, |text, output| context.read(text, output))?;
    }
    Ok(())
}

/// Reads one file of an archive, with the help of those beside it.
pub(crate) fn read_part(text: Text, path: Option<&Path>, output: &mut Output) -> Result<(), Stop> {
    Context::gather(&mut Archive::beside(path), output)?.read(text, output)
}

/// An element is `{"<kind>": {…}}`, or the bare object in older archives.
fn unwrap<T: DeserializeOwned>(element: &str) -> Result<T, String> {
    let fields: BTreeMap<String, &RawValue> = json::parse(element)?;
    json::parse(
        fields
            .values()
            .next()
            .filter(|only| fields.len() == 1 && only.get().starts_with('{'))
            .map_or(element, |only| only.get()),
    )
}

fn elements<'a>(text: Text<'a>) -> Elements<impl std::io::Read + 'a> {
    Elements::new(text.into_reader(), Some("="))
}

fn load<T: DeserializeOwned + Send>(archive: &mut Archive, kind: &str, output: &mut Output) -> Result<Vec<T>, Stop> {
    let mut all = Vec::new();
    for member in members(archive, kind) {
        output.member(archive, &member, |text, output| {
            let parse = |element: &str, _: &mut Batch, items: &mut Vec<T>| unwrap(element).map(|item| items.push(item));
            output.translate_then(elements(text), parse, |item, _| all.push(item))
        })?;
    }
    Ok(all)
}

impl Context {
    fn gather(archive: &mut Archive, output: &mut Output) -> Result<Self, Stop> {
        let account = load::<Account>(archive, "account", output)?.pop();
        let named = account.as_ref().map(|account| account.account_id.0.clone());
        let owner = named.or(output.options.user.clone()).unwrap_or_else(|| stand_in_owner(archive.path(), output));
        if let Some(account) = account {
            let (bio, avatar) = match load::<Profile>(archive, "profile", output)?.pop() {
                Some(profile) => (profile.description.and_then(|it| filled(it.bio?)), profile.avatar_media_url),
                None => (None, None),
            };
            let (handle, name) = (account.username, account.account_display_name);
            let profile = User { id: owner.clone(), time: Time::UNDATED, handle, name, bio, avatar, ..User::default() };
            output.send(Batch { profiles: vec![profile], ..Batch::default() })?;
        }
        let notes = load::<Note>(archive, "note-tweet", output)?.into_iter();
        let notes = notes.filter_map(|note| Some((note.created_at?, note.core?))).collect();
        Ok(Self { owner, notes, own_tweets: HashSet::new() })
    }

    fn read(&mut self, text: Text, output: &mut Output) -> Result<(), Stop> {
        let kind = file_kind(&text).ok_or(Stop::Unusable("it does not start with `window.YTD.`".into()))?;
        let tie = match &*kind {
            "tweets" | "tweet" => {
                let mut ids = Vec::new();
                output.translate_then(
                    elements(text),
                    |it, batch, ids| self.tweet(it, batch, ids),
                    |id, _| ids.push(id),
                )?;
                self.own_tweets.extend(ids);
                return Ok(());
            }
            "like" => return output.translate(elements(text), |element, batch| self.like(element, batch)),
            "account" | "profile" | "note_tweet" => return Ok(()),
            "following" => Tie::Follow,
            "mute" => Tie::Mute,
            "block" => Tie::Block,
            _ => {
                return Err(Stop::Unusable(
                    "of an X archive, only tweets, likes, follows, mutes and blocks are used".into(),
                ));
            }
        };
        output.translate(elements(text), |element, batch| {
            batch.push(Event::relation(tie, &self.owner, unwrap::<Account>(element)?.account_id.0, Time::UNDATED));
            Ok(())
        })
    }

    fn tweet(&self, element: &str, batch: &mut Batch, ids: &mut Vec<String>) -> Result<(), String> {
        let mut tweet: Tweet = unwrap(element)?;
        let page = Page { owner: Some(&self.owner), ..Page::default() };
        if !tweet.has_text() {
            return Err("the tweet has no `full_text`".into());
        }
        if let Some((post, author)) = tweet.quoted_repost(&page)? {
            // With the original's time unknown, the repost is no sample of delay.
            let repost = estimated(Verb::Repost, &self.owner, &post.id, post.time);
            batch.profiles.extend(author.filter(|author| author.id != self.owner));
            batch.events.extend([post.into(), repost]);
            return Ok(());
        }
        tweet.extended_tweet = self.long_version(&tweet)?.map(Box::new);
        ids.extend(tweet.id());
        tweet.translate(&page, batch)
    }

    /// A note names no tweet, but is made within a second or two of it and shares its first words.
    fn long_version(&self, tweet: &Tweet) -> Result<Option<Tweet>, String> {
        let (time, slack) = (tweet.time()?, Span::SECOND * 2);
        let text = unescape(tweet.own_text().unwrap_or_default());
        let nearby = self.notes.range(time - slack..=time + slack).map(|(_, note)| note);
        let shares_start = |note: &&NoteCore| {
            let start: String = note.text.split("http").next().unwrap_or_default().chars().take(40).collect();
            text.contains(start.trim())
        };
        Ok(nearby.into_iter().find(shares_start).map(|note| Tweet::long(&note.text, note.urls.clone())))
    }

    fn like(&self, element: &str, batch: &mut Batch) -> Result<(), String> {
        let Like { tweet_id: Digits(id), full_text } = unwrap(element)?;
        let written = snowflake_time(&id).unwrap_or(Time::UNDATED);
        batch.push(estimated(Verb::Like, &self.owner, &id, written));
        if let Some(text) = full_text.and_then(filled).filter(|_| !self.own_tweets.contains(&id)) {
            // A second early, so that the real tweet is the later version if it is ever imported.
            let (time, author, audience) = (written - Span::SECOND, UNKNOWN_AUTHOR.into(), Some("private".into()));
            batch.push(Post { url: url(&id), id, author, time, text: unescape(&text), audience, ..Post::default() });
        }
        Ok(())
    }
}

/// Names the owner after the folder, so that files of one archive meet and those of two do not.
fn stand_in_owner(folder: &Path, output: &mut Output) -> String {
    let folder = folder.canonicalize().unwrap_or_default();
    let name = folder.iter().rev().map(|part| base_name(&part.to_string_lossy())).find(|part| part != "data");
    let owner = format!("x:{}", name.and_then(filled).as_deref().unwrap_or("me"));
    output
        .tally
        .notes
        .push(format!("no account.js names the owner, who is called {owner} here; --user ID sets the real id"));
    owner
}
