//! Posts, their edits and their totals.

use std::ops::Range;

use ebbtide_events::{Counts, Post, Span, Time};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::people::put_sorted;
use super::{Act, ActKind, Acts, Attachment, Content, ContentIx, History, PostIx, UserIx};

/// Mentions past this many in one post are ignored.
const MAX_MENTIONS: usize = 32;

/// What is known of a post, apart from what it says.
#[derive(Clone, Serialize, Deserialize)]
pub struct PostFacts {
    /// A hash of the id, the same in every history: use it to break ties and to seed draws.
    pub key: u64,
    /// When it became known; [`Time::MAX`] if it has only been named, or is erased.
    pub known: Time,
    /// When it was written, but never after it became known.
    pub written: Time,
    /// Who wrote it. Meaningful only if it [exists](Self::exists).
    pub author: UserIx,
    /// Whether anyone may see it, as its latest version says.
    pub public: bool,
    /// Engagements with it, replies to it and quotes of it.
    pub responses: Acts,
    /// The first version to become known. It alone decides the author, the mentions and what the post responds to.
    pub(super) first: ContentIx,
    pub(super) erased: bool,
    edited: bool,
    has_totals: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Version {
    known: Time,
    made: Time,
    digest: u64,
    content: ContentIx,
}

/// A source's totals for a post.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Totals {
    time: Time,
    /// Likes, if reported.
    pub likes: Option<u64>,
    /// Reposts, if reported.
    pub reposts: Option<u64>,
    /// Replies, if reported.
    pub replies: Option<u64>,
}

impl Totals {
    /// All that were reported, added up.
    #[inline]
    pub(crate) fn sum(self) -> u64 {
        [self.likes, self.reposts, self.replies].into_iter().flatten().fold(0, u64::saturating_add)
    }
}

impl PostFacts {
    pub(super) fn named(key: u64) -> Self {
        let (known, written, author, first) = (Time::MAX, Time::MAX, UserIx(0), ContentIx(0));
        let (public, erased, edited, has_totals) = (false, false, false, false);
        Self { key, known, written, author, public, responses: Acts::EMPTY, first, erased, edited, has_totals }
    }

    /// Whether the post has arrived and is not erased.
    #[inline]
    pub fn exists(&self) -> bool {
        self.known < Time::MAX
    }
}

impl History {
    /// The version of an existing post in force just before `cutoff`: the latest edit made and known by then.
    #[inline]
    pub fn version(&self, post: PostIx, cutoff: Time) -> ContentIx {
        let facts = self.post(post);
        if facts.edited { self.edit_in_force(post, cutoff) } else { facts.first }
    }

    #[cold]
    fn edit_in_force(&self, post: PostIx, cutoff: Time) -> ContentIx {
        let facts = self.post(post);
        let in_force = |version: &&Version| version.content == facts.first || version.known.max(version.made) < cutoff;
        let latest = self.versions[&post].iter().filter(in_force).max_by_key(|version| (version.made, version.digest));
        latest.map_or(facts.first, |version| version.content)
    }

    /// What an existing post said just before `cutoff`.
    pub fn content(&self, post: PostIx, cutoff: Time) -> Content<'_> {
        self.contents.get(self.version(post, cutoff))
    }

    /// The latest of each total that was observed before `cutoff`.
    #[inline]
    pub fn totals(&self, post: PostIx, cutoff: Time) -> Totals {
        let observations = if self.post(post).has_totals { &self.totals[&post][..] } else { &[] };
        observations.iter().take_while(|seen| seen.time < cutoff).fold(Totals::default(), |old, new| Totals {
            time: new.time,
            likes: new.likes.or(old.likes),
            reposts: new.reposts.or(old.reposts),
            replies: new.replies.or(old.replies),
        })
    }

    /// The posts that became known during `span`, oldest first, as [`ActKind::Write`] acts.
    pub fn posts_during(&self, span: Range<Time>) -> impl DoubleEndedIterator<Item = &Act> {
        let first_hour = span.start.min(span.end).floor(Span::HOUR);
        self.hours.range(first_hour..span.end).flat_map(move |(_, posts)| posts.during(span.clone()))
    }

    pub(crate) fn posts_in_hour(&self, start: Time) -> usize {
        self.hours.get(&start).map_or(0, |posts| posts.len())
    }

    pub(crate) fn version_count(&self) -> usize {
        self.contents.len()
    }

    pub(super) fn apply_post(&mut self, event: &Post) {
        let post = self.intern_post(&event.id);
        let content = self.content_of(event);
        if self.user(content.author).forgotten {
            self.erase_post(post);
        }
        if self.post(post).erased {
            return;
        }
        let known = event.known_at().min(Time::MAX - Span::SECOND);
        if !self.post(post).exists() {
            let first = self.contents.push(&content);
            self.post_mut(post).public = content.audience.is_none();
            return self.link(post, first, known, &content);
        }
        let mut versions = self.versions_of(post);
        match versions.iter_mut().find(|version| version.digest == content.digest) {
            Some(same) if same.known <= known => return,
            Some(same) => same.known = known,
            None => versions.push(Version::new(self.contents.push(&content), &content, known)),
        }
        self.relink(post, versions);
    }

    pub(super) fn apply_counts(&mut self, counts: &Counts) {
        let post = self.intern_post(&counts.post);
        if self.post(post).erased {
            return;
        }
        self.post_mut(post).has_totals = true;
        let observed =
            Totals { time: counts.time, likes: counts.likes, reposts: counts.reposts, replies: counts.replies };
        put_sorted(self.totals.entry(post).or_default(), observed);
    }

    fn content_of<'a>(&mut self, event: &'a Post) -> Content<'a> {
        let mut mentions = Vec::new();
        for id in event.mentions.iter().take(MAX_MENTIONS) {
            let user = self.intern_user(id);
            if !mentions.contains(&user) {
                mentions.push(user);
            }
        }
        let attachment = |media: &'a ebbtide_events::Media| Attachment {
            kind: media.kind.as_deref(),
            url: media.url.as_deref(),
            preview_url: media.preview_url.as_deref(),
            alt: media.alt.as_deref(),
        };
        Content {
            author: self.intern_user(&event.author),
            time: event.time,
            edited_at: event.edited_at,
            text: &event.text,
            warning: event.warning.as_deref(),
            lang: event.lang.as_deref(),
            url: event.url.as_deref(),
            audience: event.audience.as_deref(),
            mentions,
            reply_to: event.reply_to.as_deref().map(|id| self.intern_post(id)),
            quote_of: event.quote_of.as_deref().map(|id| self.intern_post(id)),
            media: event.media.iter().map(attachment).collect(),
            labels: event.labels.iter().map(String::as_str).collect(),
            digest: digest(event),
        }
    }

    fn versions_of(&self, post: PostIx) -> Vec<Version> {
        let PostFacts { first, known, .. } = *self.post(post);
        self.versions.get(&post).cloned().unwrap_or_else(|| vec![Version::new(first, &self.contents.get(first), known)])
    }

    fn relink(&mut self, post: PostIx, versions: Vec<Version>) {
        let first = *versions.iter().min_by_key(|version| (version.known, version.made, version.digest)).expect("one");
        let last = versions.iter().max_by_key(|version| (version.made, version.digest)).expect("at least one");
        self.post_mut(post).public = self.contents.get(last.content).audience.is_none();
        if versions.len() > 1 {
            self.post_mut(post).edited = true;
            self.versions.insert(post, versions);
        }
        if (first.content, first.known) != (self.post(post).first, self.post(post).known) {
            self.unlink(post);
            let content = self.contents.get(first.content).without_text();
            self.link(post, first.content, first.known, &content);
        }
    }

    /// Enters a post in every list that names it.
    fn link(&mut self, post: PostIx, first: ContentIx, known: Time, content: &Content<'_>) {
        let facts = self.post_mut(post);
        (facts.first, facts.known, facts.written, facts.author) =
            (first, known, content.time.min(known), content.author);
        self.edit_links(post, content, Acts::put, Self::put_response);
    }

    /// Takes an existing post out of those lists again.
    pub(super) fn unlink(&mut self, post: PostIx) {
        let content = self.contents.get(self.post(post).first).without_text();
        self.edit_links(post, &content, |list, act| list.remove(&act), Self::remove_response);
        self.post_mut(post).known = Time::MAX;
    }

    fn edit_links(
        &mut self,
        post: PostIx,
        content: &Content<'_>,
        edit: fn(&mut Acts, Act),
        respond: fn(&mut Self, Act),
    ) {
        let PostFacts { key, known, author, .. } = *self.post(post);
        let writing = Act::new(ActKind::Write, author, post, known, key);
        edit(&mut self.user_mut(author).posts, writing);
        edit(self.hours.entry(known.floor(Span::HOUR)).or_default(), writing);
        for &mentioned in content.mentions.iter().filter(|&&mentioned| mentioned != author) {
            edit(&mut self.user_mut(mentioned).mentions, writing);
        }
        for &response in self.post(post).responses.clone().iter() {
            self.edit_received(response, edit);
        }
        for (kind, target) in [(ActKind::Reply, content.reply_to), (ActKind::Quote, content.quote_of)] {
            if let Some(target) = target.filter(|&target| target != post && !self.post(target).erased) {
                respond(self, Act::new(kind, author, target, known, key));
            }
        }
    }
}

impl Version {
    fn new(index: ContentIx, content: &Content<'_>, known: Time) -> Self {
        let made = content.edited_at.unwrap_or(content.time);
        Self { known, made, digest: content.digest, content: index }
    }
}

impl Content<'_> {
    /// Only what linking needs, so that the history can change while this is held.
    fn without_text(self) -> Content<'static> {
        let (text, warning, lang, url, audience, media, labels) = ("", None, None, None, None, vec![], vec![]);
        let Content { author, time, edited_at, mentions, reply_to, quote_of, digest, .. } = self;
        Content {
            author,
            time,
            edited_at,
            text,
            warning,
            lang,
            url,
            audience,
            mentions,
            reply_to,
            quote_of,
            media,
            labels,
            digest,
        }
    }
}

/// Hashes all of a post's event but its `seen_at`, since seeing a version twice makes no second version.
fn digest(post: &Post) -> u64 {
    let optional = [&post.warning, &post.lang, &post.url, &post.audience, &post.reply_to, &post.quote_of];
    let media = post.media.iter().flat_map(|media| [&media.kind, &media.url, &media.preview_url, &media.alt]);
    let optional = optional.into_iter().chain(media).map(|field| field.as_deref().unwrap_or_default());
    let required = [&post.author, &post.text].into_iter().chain(&post.mentions).chain(&post.labels).map(String::as_str);
    let times = post.time.micros() as u64 ^ post.edited_at.map_or(0, |edited| edited.micros() as u64).rotate_left(32);
    optional.chain(required).fold(times, |hash, field| xxh3_64_with_seed(field.as_bytes(), hash))
}
