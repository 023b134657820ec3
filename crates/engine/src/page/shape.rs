//! Keeps one account, one story or one conversation from taking over a page.
//!
//! A page is filled a screen at a time, in score order. A post that would put any of its sources over its quota for the
//! screen waits for a later one. Nothing is dropped: when only such posts are left, the best of them fill the screen.

use std::cell::LazyCell;

use ebbtide_text::TokenKind;
use rustc_hash::FxHashMap;

use crate::history::{PostIx, UserIx};
use crate::scene::{Ranked, Scene};
use crate::steering::Steering;

const SCREEN: usize = 10;
/// The largest share of a screen for one story or conversation.
const STORY_SHARE: f64 = 0.3;
/// Posts whose words have this cosine tell the same story.
const SAME_STORY: f32 = 0.6;
/// Variety never brings forward a post that the reader has pushed down this far.
const UNWANTED: f32 = -1.5;
const LONGEST_THREAD: usize = 50;
/// Only this many waiting posts are read for their story, which bounds the work when a timeline has just one.
const MOST_READ: usize = 300;

/// What a post has in common with others.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Account(UserIx),
    Conversation(PostIx),
    Link(u32),
}

/// The next `limit` posts of a ranking, in the order to show them.
pub(super) fn spread(scene: &Scene<'_>, ranking: &[Ranked], limit: usize, account_share: f64) -> Vec<Ranked> {
    let (mut waiting, mut page) = (ranking.to_vec(), Vec::new());
    let steering = LazyCell::new(|| Steering::new(scene));
    while page.len() < limit && !waiting.is_empty() {
        let size = SCREEN.min(limit - page.len()).min(waiting.len());
        let mut screen = Screen::new(scene, size, account_share);
        let post = |ranked: &Ranked| scene.candidates()[ranked.candidate].post;
        let may_rise = |place: usize| place < size || steering.nudge(scene, post(&waiting[place])).total() > UNWANTED;
        let admitted = (0..waiting.len()).filter(|&place| may_rise(place) && screen.admit(post(&waiting[place])));
        let mut places: Vec<usize> = admitted.take(size).collect();
        let overflow: Vec<usize> = (0..).filter(|place| !places.contains(place)).take(size - places.len()).collect();
        places.extend(overflow);
        page.extend(places.iter().map(|&place| waiting[place]));
        places.sort_unstable();
        places.into_iter().rev().for_each(|place| _ = waiting.remove(place));
    }
    page
}

struct Screen<'s, 'a> {
    scene: &'s Scene<'a>,
    account_quota: usize,
    story_quota: usize,
    posts: Vec<PostIx>,
    taken: FxHashMap<Source, usize>,
    read: usize,
}

impl<'s, 'a> Screen<'s, 'a> {
    fn new(scene: &'s Scene<'a>, size: usize, account_share: f64) -> Self {
        let quota = |share: f64| ((share * size as f64 + 1e-9) as usize).max(1);
        let (account_quota, story_quota) = (quota(account_share), quota(STORY_SHARE));
        Self { scene, account_quota, story_quota, posts: Vec::new(), taken: FxHashMap::default(), read: 0 }
    }

    /// Takes the post if every quota allows it.
    fn admit(&mut self, post: PostIx) -> bool {
        let author = Source::Account(self.scene.post(post).author);
        if self.read >= MOST_READ || self.is_full(author) {
            return false;
        }
        let reposter = self.only_reposter(post).map(Source::Account).filter(|&reposter| reposter != author);
        if reposter.is_some_and(|reposter| self.is_full(reposter)) {
            return false;
        }
        self.read += 1;
        let links = self.scene.annotation(post).terms(TokenKind::Link).iter().map(|link| Source::Link(link.index()));
        let stories = links.chain([Source::Conversation(self.root(post))]);
        let alike = || self.posts.iter().filter(|&&other| self.likeness(post, other) >= SAME_STORY).count();
        if stories.clone().any(|story| self.is_full(story)) || alike() >= self.story_quota {
            return false;
        }
        stories.chain([author]).chain(reposter).for_each(|source| *self.taken.entry(source).or_default() += 1);
        self.posts.push(post);
        true
    }

    fn is_full(&self, source: Source) -> bool {
        let quota = if matches!(source, Source::Account(_)) { self.account_quota } else { self.story_quota };
        self.taken.get(&source).is_some_and(|&taken| taken >= quota)
    }

    /// The account without whose repost the post would not be here.
    fn only_reposter(&self, post: PostIx) -> Option<UserIx> {
        let Scene { at, .. } = *self.scene;
        let (history, reader) = (self.scene.history(), self.scene.reader?);
        if history.follows(reader, self.scene.post(post).author, at) {
            return None;
        }
        let mut reposters = history.reposts_followed(reader, post, at).map(|act| act.user);
        reposters.next().filter(|&first| reposters.all(|other| other == first))
    }

    /// The post that began its thread, through replies and quotes.
    fn root(&self, post: PostIx) -> PostIx {
        let parent = |&post: &PostIx| {
            let annotation = self.scene.post(post).exists().then(|| self.scene.annotation(post))?;
            annotation.reply_to().or(annotation.quote_of())
        };
        std::iter::successors(Some(post), parent).take(LONGEST_THREAD).last().unwrap_or(post)
    }

    fn likeness(&self, post: PostIx, other: PostIx) -> f32 {
        let words = |post| self.scene.annotation(post).words();
        let mut others = words(other).iter().peekable();
        let shared = words(post).iter().filter_map(|word| {
            while others.next_if(|other| other.index() < word.index()).is_some() {}
            others.next_if(|other| other.index() == word.index()).map(|other| other.weight() * word.weight())
        });
        shared.sum()
    }
}
