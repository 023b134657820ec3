//! Pseudonyms for every id, handle, mention and link in a stream of events.
//!
//! A pseudonym is a keyed hash, so one key always gives the same ones and nobody without it can check a guess.
//! The words and times of public posts stay, and can still identify people.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use ebbtide_events::{Event, Media, Post, User};
use ebbtide_text::{SpanKind, TokenKind, for_each_token, spans};
use regex::Regex;
use siphasher::sip128::SipHasher24;

/// More than is shown as a link: also `host/path` with no scheme, `at://` and `did:` ids, and e-mail addresses.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let start = r"(?i-u:[a-z]+://|\bdid:[a-z]+:|\bwww\.|[a-z0-9][a-z0-9.-]*\.[a-z]{2,}/)";
    let (inner, last) = (r"!-~\u{c0}-\u{1fff}", r"0-9A-Za-z_/=\u{c0}-\u{1fff}");
    let email = r"(?-u:@?[\w.+-]+@[\w-]+(?:\.[\w-]+)+)";
    Regex::new(&format!("{start}[{inner}]*[{last}]|{email}")).expect("the pattern is well formed")
});

/// Replaces what names a user or a post. First show it every event with [`Anonymiser::learn`].
pub struct Anonymiser {
    hasher: SipHasher24,
    /// The ids that have had each lower-cased handle.
    owners: BTreeMap<String, BTreeSet<String>>,
    /// Each id with the part of its handle before the server, which is all that Mastodon's text shows.
    short_handles: BTreeSet<(String, String)>,
    /// The posts of which any version is not public.
    restricted: BTreeSet<String>,
}

impl Anonymiser {
    /// An anonymiser under a secret key.
    pub fn new(key: u128) -> Self {
        let hasher = SipHasher24::new_with_key(&key.to_le_bytes());
        Self { hasher, owners: BTreeMap::new(), short_handles: BTreeSet::new(), restricted: BTreeSet::new() }
    }

    /// Notes handles, so that a mention gets its user's pseudonym, and which posts must lose the text of every version.
    pub fn learn(&mut self, event: &Event) {
        match event {
            Event::User(user) => self.learn_handle(user),
            Event::Post(post) if post.audience.is_some() => _ = self.restricted.insert(post.id.clone()),
            _ => {}
        }
    }

    fn learn_handle(&mut self, user: &User) {
        if let Some(handle) = user.handle.as_deref().map(bare) {
            let short = handle.split_once('@').map_or(&*handle, |(name, _)| name);
            self.short_handles.insert((user.id.clone(), short.to_owned()));
            self.owners.entry(handle).or_default().insert(user.id.clone());
        }
    }

    /// The event under pseudonyms, without display names, pictures, addresses or the text of non-public posts.
    pub fn anonymise(&self, mut event: Event) -> Event {
        let user = |id: &mut String| *id = self.user(id);
        let post = |id: &mut String| *id = self.post(id);
        match &mut event {
            Event::User(profile) => **profile = self.profile(profile),
            Event::Post(written) => **written = self.written(written),
            Event::Action(action) => {
                user(&mut action.user);
                post(&mut action.post);
            }
            Event::Relation(relation) => {
                user(&mut relation.user);
                user(&mut relation.target);
            }
            Event::Word(choice) => {
                user(&mut choice.user);
                choice.word = self.text(&choice.word, &[]);
            }
            Event::Lifespan(lifespan) => {
                user(&mut lifespan.user);
                lifespan.word = self.text(&lifespan.word, &[]);
            }
            Event::Counts(counts) => post(&mut counts.post),
            Event::Delete(delete) => post(&mut delete.post),
            Event::Forget(forget) => user(&mut forget.user),
        }
        event
    }

    // This and `written` name every field, so that a new one cannot slip into an export unconsidered.
    fn profile(&self, user: &User) -> User {
        User {
            id: self.user(&user.id),
            time: user.time,
            handle: user.handle.as_ref().map(|_| self.user(&user.id)),
            name: None,
            bio: user.bio.as_deref().map(|bio| self.text(bio, &[])),
            avatar: None,
            tags: user.tags.iter().map(|tag| self.text(tag, &[])).collect(),
            hidden: user.hidden,
        }
    }

    fn written(&self, post: &Post) -> Post {
        let is_public = post.audience.is_none() && !self.restricted.contains(&post.id);
        let public = |text: Option<&str>| text.filter(|_| is_public).map(|t| self.text(t, &post.mentions));
        let media = |media: &Media| Media {
            kind: media.kind.clone(),
            url: None,
            preview_url: None,
            alt: public(media.alt.as_deref()),
        };
        Post {
            id: self.post(&post.id),
            author: self.user(&post.author),
            time: post.time,
            text: public(Some(&post.text)).unwrap_or_default(),
            seen_at: post.seen_at,
            mentions: post.mentions.iter().map(|id| self.user(id)).collect(),
            reply_to: post.reply_to.as_deref().map(|id| self.post(id)),
            quote_of: post.quote_of.as_deref().map(|id| self.post(id)),
            warning: public(post.warning.as_deref()),
            lang: post.lang.clone(),
            url: None,
            edited_at: post.edited_at,
            media: post.media.iter().map(media).collect(),
            audience: post.audience.as_ref().map(|_| "restricted".to_owned()),
            labels: post.labels.clone(),
        }
    }

    fn text(&self, text: &str, mentioned: &[String]) -> String {
        let (mut out, mut done) = (String::with_capacity(text.len()), 0);
        for address in ADDRESS.find_iter(text).filter(|found| !found.as_str().starts_with('@')) {
            self.push_prose(&mut out, &text[done..address.start()], mentioned);
            out.push_str(&self.link(address.as_str()));
            done = address.end();
        }
        self.push_prose(&mut out, &text[done..], mentioned);
        out
    }

    fn push_prose(&self, out: &mut String, text: &str, mentioned: &[String]) {
        let mut done = 0;
        for span in spans(text).filter(|span| span.kind != SpanKind::Hashtag) {
            out.push_str(&text[done..span.range.start]);
            done = span.range.end;
            out.push_str(&match span.kind {
                SpanKind::Mention => format!("@{}", self.mention(&text[span.range], mentioned)),
                _ => self.link(&text[span.range]),
            });
        }
        out.push_str(&text[done..]);
    }

    /// A handle that no profile claims stands for itself, since some logs use handles as ids.
    fn mention(&self, handle: &str, mentioned: &[String]) -> String {
        let handle = bare(handle);
        let is_meant =
            |id: &&String| bare(id) == handle || self.short_handles.contains(&((*id).clone(), handle.clone()));
        let owner = mentioned.iter().find(is_meant).or_else(|| self.owners.get(&handle)?.first());
        self.user(owner.unwrap_or(&handle))
    }

    /// Any link may name a person, in its host or its path, so all are replaced. Equal links stay equal.
    fn link(&self, address: &str) -> String {
        let mut canonical = address.to_owned();
        let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
        for_each_token(&format!("https://{rest}"), |kind, token| {
            if kind == TokenKind::Link {
                token.clone_into(&mut canonical);
            }
        });
        match profile_handle(&canonical) {
            Some(handle) => format!("https://profile.invalid/{}", self.mention(&handle, &[])),
            None => format!("https://link.invalid/{}", self.pseudonym('l', &canonical)),
        }
    }

    fn user(&self, id: &str) -> String {
        self.pseudonym('u', id)
    }

    fn post(&self, id: &str) -> String {
        self.pseudonym('p', id)
    }

    fn pseudonym(&self, kind: char, name: &str) -> String {
        let hash = self.hasher.hash(format!("{kind}{name}").as_bytes()).as_u128();
        format!("{kind}{:020x}", hash >> 48)
    }
}

fn bare(handle: &str) -> String {
    handle.trim_start_matches('@').to_lowercase()
}

/// Whose profile a canonical link leads to, on Twitter, Bluesky or a Mastodon server.
fn profile_handle(link: &str) -> Option<String> {
    let place = link.split_once('?').map_or(link, |(place, _)| place);
    match place.split('/').collect::<Vec<_>>()[..] {
        ["twitter.com" | "mobile.twitter.com" | "x.com", name] | ["bsky.app", "profile", name] => Some(name.to_owned()),
        [server, "users", name] => Some(format!("{name}@{server}")),
        [server, name] => {
            let name = name.strip_prefix('@')?;
            Some(if name.contains('@') { name.to_owned() } else { format!("{name}@{server}") })
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn anonymiser(key: u128) -> Anonymiser {
        let mut anonymiser = Anonymiser::new(key);
        for (id, handle) in [("17", "Quill"), ("18", "wren@tide.example")] {
            anonymiser.learn_handle(&User { id: id.into(), handle: Some(handle.into()), ..User::default() });
        }
        anonymiser
    }

    #[test]
    fn a_user_has_one_pseudonym_however_they_are_named() {
        let anonymiser = anonymiser(1);
        let (quill, wren) = (anonymiser.user("17"), anonymiser.user("18"));
        for (text, expected) in [
            ("Hi @QUILL!", format!("Hi @{quill}!")),
            ("@wren and @wren@tide.example.", format!("@{wren} and @{wren}.")),
            ("(https://x.com/quill?s=20)", format!("(https://profile.invalid/{quill})")),
            ("tide.example/@wren, #ok", format!("https://profile.invalid/{wren}, #ok")),
        ] {
            assert_eq!(anonymiser.text(text, &["18".into()]), expected);
        }
        assert_ne!(quill, self::anonymiser(2).user("17"));
    }

    #[test]
    fn nothing_that_names_a_user_or_a_post_is_left() {
        let lines = [
            r#""type":"user","id":"quill1","handle":"quill","name":"Quill","bio":"quill@mail.example","tags":["@quill"]"#,
            r#""type":"post","id":"quill2","author":"quill1","mentions":["quill3"],"reply_to":"quill4","quote_of":"quill5",
               "url":"https://t.example/quill","warning":"@quill","media":[{"url":"https://t.example/quill","alt":"@quill"}],
               "text":"x.com/quill/status/1 at://did:plc:quill/a did:web:quill 见https://quill.example/é @a.quill.social""#,
            r#""type":"post","id":"quill6","author":"quill1","audience":"quill's circle","text":"quill's secret""#,
            r#""type":"like","user":"quill1","post":"quill2""#,
            r#""type":"block","user":"quill1","target":"quill3""#,
            r#""type":"mute_word","user":"quill1","word":"@quill""#,
            r#""type":"lifespan","user":"quill1","word":"@quill","hours":1"#,
            r#""type":"counts","post":"quill2""#,
            r#""type":"delete","post":"quill2""#,
            r#""type":"forget","user":"quill1""#,
        ];
        for line in lines {
            let event = Event::from_json(&format!(r#"{{{line},"time":"2026-03-01T08:00:00Z"}}"#)).unwrap();
            let exported = anonymiser(1).anonymise(event).to_json();
            assert!(!exported.to_lowercase().contains("quill"), "{exported}");
        }
    }

    #[test]
    fn a_post_that_was_later_restricted_loses_its_earlier_text() {
        let first = Post { id: "p1".into(), author: "bo".into(), text: "Spring tide".into(), ..Post::default() };
        let mut anonymiser = Anonymiser::new(1);
        anonymiser.learn(&Post { audience: Some("followers".into()), ..first.clone() }.into());
        assert_eq!(anonymiser.written(&first).text, "");
    }
}
