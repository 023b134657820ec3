//! Users and the posts that they like, read from the history and segmented once.

use ebbtide_engine::history::{History, PostIx, UserIx};
use ebbtide_events::Time;
use rustc_hash::FxHashMap;

use super::{Lexicon, Origin, Text};

/// The paper leaves out shorter posts, and then users with fewer posts.
const LEAST_WORDS: usize = 4;
const LEAST_OWN_POSTS: usize = 50;
/// How many of a reader's latest posts, and of their latest responses, a timeline ranker learns from.
const READER_MEMORY: usize = 500;

/// Segmented posts and the users who like them.
#[derive(Debug)]
pub struct Corpus {
    /// Every term of the posts, bios and tags.
    pub lexicon: Lexicon,
    /// The posts that some member likes.
    pub posts: Vec<Post>,
    /// The users to be profiled, in order of key.
    pub members: Vec<Member>,
    /// Whether a method may learn from who wrote a post.
    pub(super) shows_authors: bool,
}

/// A post of the corpus.
#[derive(Debug)]
pub struct Post {
    /// A hash of its id.
    pub key: u64,
    /// What it says.
    pub text: Text,
    /// Who wrote it and how it fared.
    pub origin: Origin,
    /// When it was written, in days.
    pub day: f64,
    /// The keys of the users that its event lists as mentioned.
    pub(super) mentioned: Vec<u64>,
}

/// A user of the corpus.
#[derive(Debug)]
pub struct Member {
    /// A hash of their id.
    pub key: u64,
    /// Their handle, or else their id.
    pub name: String,
    /// The posts that they like, as places in [`Corpus::posts`].
    pub likes: Vec<usize>,
    /// The words of their bio.
    pub bio: Vec<u32>,
    /// The words of the tags that they gave.
    pub tags: Vec<u32>,
    /// The term by which texts mention them.
    pub(super) handle: Option<u32>,
    pub(super) followees: Vec<u64>,
}

impl Corpus {
    /// The paper's setting: a user likes what they wrote, so authors are hidden.
    pub fn of_writers(history: &History) -> Self {
        let written = |user| history.user(user).posts.iter().map(|act| act.post).collect::<Vec<_>>();
        let writers = history.users().into_iter().map(|user| (user, written(user)));
        let writers: Vec<_> = writers.filter(|(_, posts)| posts.len() >= LEAST_OWN_POSTS).collect();
        let mut corpus = Self::read(history, Time::MAX, &writers, false);
        corpus.members.retain(|member| member.likes.len() >= LEAST_OWN_POSTS);
        corpus
    }

    /// A timeline's setting: a reader likes what they wrote or responded to before `until`.
    pub fn of_readers(history: &History, until: Time) -> Self {
        let reader = |user| {
            let facts = history.user(user);
            let responses = facts.responses.latest(until, READER_MEMORY);
            let acts = responses.iter().filter(|act| history.counts(act, until));
            let posts = acts.chain(facts.posts.latest(until, READER_MEMORY)).map(|act| act.post);
            history
                .has_read(user, until)
                .then(|| (user, posts.filter(|&post| history.post(post).known < until).collect()))
        };
        Self::read(history, until, &history.users().into_iter().filter_map(reader).collect::<Vec<_>>(), true)
    }

    fn read(history: &History, until: Time, users: &[(UserIx, Vec<PostIx>)], shows_authors: bool) -> Self {
        let mut posts: Vec<PostIx> = users.iter().flat_map(|(_, posts)| posts).copied().collect();
        posts.sort_by_cached_key(|&post| history.post(post).key);
        posts.dedup();
        let profiles: Vec<[String; 2]> = users.iter().map(|&(user, _)| bio_and_tags(history, user, until)).collect();
        let bodies = posts.iter().map(|&post| history.content(post, until).text);
        let sources: Vec<&str> = bodies.chain(profiles.iter().flatten().map(String::as_str)).collect();
        let (lexicon, mut texts) = Lexicon::of(&sources);
        let profiles = texts.split_off(posts.len());

        let kept: Vec<_> = posts.into_iter().zip(texts).filter(|(_, text)| text.words.len() >= LEAST_WORDS).collect();
        let places: FxHashMap<PostIx, usize> = kept.iter().map(|&(post, _)| post).zip(0..).collect();
        let member = |((user, liked), [bio, tags]): (&(UserIx, Vec<PostIx>), &[Text; 2])| {
            let facts = history.user(*user);
            let handle = facts.account(until).and_then(|account| account.handle.as_deref());
            let name = handle.unwrap_or(history.user_id(*user)).trim_start_matches('@').to_owned();
            let mut likes: Vec<usize> = liked.iter().filter_map(|post| places.get(post).copied()).collect();
            likes.sort_unstable();
            likes.dedup();
            Member {
                key: facts.key,
                handle: lexicon.read(&format!("@{name}")).mentions.first().copied(),
                name,
                likes,
                bio: bio.words.clone(),
                tags: tags.words.clone(),
                followees: facts.follows.targets(until).map(|followee| history.user(followee).key).collect(),
            }
        };
        let members = users.iter().zip(profiles.as_chunks().0).map(member).collect();
        let posts = kept.into_iter().map(|(post, text)| Post::new(history, post, text, until)).collect();
        Self { lexicon, posts, members, shows_authors }
    }
}

fn bio_and_tags(history: &History, user: UserIx, until: Time) -> [String; 2] {
    let facts = history.user(user);
    [
        facts.account(until).and_then(|account| account.bio.clone()).unwrap_or_default(),
        facts.given_tags(until).join("\n"),
    ]
}

impl Post {
    fn new(history: &History, post: PostIx, text: Text, until: Time) -> Self {
        let facts = history.post(post);
        Self {
            key: facts.key,
            text,
            origin: Origin::of(history, post, until),
            day: (facts.written - Time::from_micros(0)).days(),
            mentioned: history.content(post, until).mentions.iter().map(|&user| history.user(user).key).collect(),
        }
    }
}

impl Origin {
    pub(super) fn of(history: &History, post: PostIx, cutoff: Time) -> Self {
        Self { author: history.user(history.post(post).author).key, responses: history.popularity(post, cutoff) }
    }
}
