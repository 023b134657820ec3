//! Finds public posts that were never delivered to the reader.
//!
//! Each source reads the end of a few time-ordered lists, so the work is bounded however many posts there are.

use std::cmp::Reverse;

use ebbtide_models::sparse::{self, Vector};
use rustc_hash::FxHashMap;

use super::index::{Key, Search};
use crate::features::remembered_posts;
use crate::history::{Act, ActKind, Acts, PostIx, UserFacts, UserIx};
use crate::scene::Scene;
use crate::tags::{AskedTags, TagProfile};

/// A source reads this many lists, and takes this many posts from each.
struct Reach {
    lists: usize,
    posts: usize,
}

const TAGS: Reach = Reach { lists: 24, posts: 6 };
const GIVEN_TAGS: Reach = Reach { lists: 20, posts: 40 };
const TOPICS: Reach = Reach { lists: 4, posts: 25 };
const FRESH_ENTITIES: Reach = Reach { lists: 16, posts: 6 };
const KNOWN_AUTHORS: Reach = Reach { lists: 80, posts: 6 };
const PEERS: Reach = Reach { lists: 50, posts: 6 };
const FOLLOWED_BY_FOLLOWEES: Reach = Reach { lists: 24, posts: 3 };
const MENTIONS: usize = 50;
const RESPONDED_PER_SEGMENT: usize = 16;
const LATEST: usize = 100;

/// How much of the reader's past chooses the lists.
const REMEMBERED: usize = 300;
const REMEMBERED_FOR_TEXT: usize = 30;
const PEERS_PER_POST: usize = 8;
const FOLLOWEES_ASKED: usize = 16;
const FOLLOWS_PER_FOLLOWEE: usize = 200;
/// A list is given up after this many entries for each post wanted from it.
const PATIENCE: usize = 8;

/// A bounded set of likely posts.
pub(super) fn retrieve(scene: &Scene<'_>) -> Vec<PostIx> {
    let search = scene.view.annotations.index.search(scene.view, scene.start..scene.at);
    let mut found = Found { scene, verdicts: FxHashMap::with_capacity_and_hasher(2048, Default::default()) };
    found.take(LATEST, scene.history().posts_during(scene.start..scene.at).rev().map(|act| act.post));
    search.by_segment(Key::Responded).for_each(|posts| found.take(RESPONDED_PER_SEGMENT, posts));
    if let Some(reader) = scene.reader {
        found.by_text(&search, reader);
        found.by_people(scene.history().user(reader));
    }
    found.verdicts.into_iter().filter_map(|(post, discoverable)| discoverable.then_some(post)).collect()
}

/// Every post that [`retrieve`] could have found.
pub(super) fn scan(scene: &Scene<'_>) -> Vec<PostIx> {
    let posts = scene.history().posts_during(scene.start..scene.at).map(|act| act.post);
    posts.filter(|&post| is_discoverable(scene, post)).collect()
}

fn is_discoverable(scene: &Scene<'_>, post: PostIx) -> bool {
    let facts = scene.post(post);
    facts.public
        && (scene.start..scene.at).contains(&facts.known)
        && scene.reader.is_none_or(|reader| !scene.history().was_delivered(reader, post, scene.at))
}

struct Found<'s, 'a> {
    scene: &'s Scene<'a>,
    /// Each post met so far, and whether it can be discovered.
    verdicts: FxHashMap<PostIx, bool>,
}

impl Found<'_, '_> {
    fn take(&mut self, count: usize, posts: impl Iterator<Item = PostIx>) {
        // A late arrival must not push out a post that an earlier page had found.
        let posts = posts.filter(|&post| post <= self.scene.last_arrival);
        let judge = |&post: &PostIx| *self.verdicts.entry(post).or_insert_with(|| is_discoverable(self.scene, post));
        posts.take(PATIENCE * count).filter(judge).take(count).for_each(drop);
    }

    /// Posts with the reader's tags and those correlated with them, or on the topics and entities of their latest posts.
    fn by_text(&mut self, search: &Search<'_>, reader: UserIx) {
        let (scene, until) = (self.scene, self.scene.habits_until);
        let mut look_up = |reach: Reach, key: fn(u32) -> Key, weights: Vector| {
            for (index, _) in sparse::strongest(weights, reach.lists) {
                self.take(reach.posts, search.latest(key(index)));
            }
        };
        look_up(TAGS, Key::Term, TagProfile::new(scene.view, Some(reader), until).weights);
        if let Some(asked) = AskedTags::new(scene) {
            look_up(
                GIVEN_TAGS,
                Key::Term,
                asked.words.iter().map(|&slot| (slot, scene.view.model.text.vocabulary.rarity(slot))).collect(),
            );
            look_up(TOPICS, Key::Topic, asked.topics);
        }
        let mut acts: Vec<&Act> = remembered_posts(scene.history(), reader, until).collect();
        acts.sort_by_key(|act| Reverse(act.time));
        let latest: Vec<_> =
            acts.iter().take(REMEMBERED_FOR_TEXT).map(|act| scene.view.annotation(act.post, until)).collect();
        look_up(TOPICS, Key::Topic, sparse::sum(latest.iter().flat_map(|post| sparse::unpack(post.topics()))));
        let entities = latest.iter().flat_map(|post| sparse::unpack(post.entities()));
        look_up(FRESH_ENTITIES, Key::Term, sparse::sum(entities));
    }

    /// Posts by authors the reader has dealt with or their followees follow, and posts that like readers responded to.
    fn by_people(&mut self, reader: &UserFacts) {
        let (scene, until) = (self.scene, self.scene.habits_until);
        let responses = reader.responses.latest(until, REMEMBERED).iter().map(|act| scene.post(act.post));
        let responded = responses.filter(|post| post.known < until);
        let approaches =
            [&reader.received, &reader.mentions].into_iter().flat_map(|acts| acts.latest(until, REMEMBERED));
        let authors = responded.clone().map(|post| post.author).chain(approaches.map(|act| act.user));
        self.by_accounts(KNOWN_AUTHORS, authors, |author| &author.posts);

        let peers = responded.flat_map(|post| post.responses.latest(until, PEERS_PER_POST)).map(|act| act.user);
        self.by_accounts(PEERS, peers, |peer| &peer.responses);

        let follows = |followee| scene.history().user(followee).follows.targets(until).take(FOLLOWS_PER_FOLLOWEE);
        let two_steps = reader.follows.targets(until).take(FOLLOWEES_ASKED).flat_map(follows);
        self.by_accounts(FOLLOWED_BY_FOLLOWEES, two_steps, |author| &author.posts);

        self.take(MENTIONS, reader.mentions.during(scene.start..scene.at).iter().rev().map(|act| act.post));
    }

    /// Reads one `list` of each of the accounts named most often. Those with nothing new to give do not count.
    fn by_accounts(&mut self, reach: Reach, named: impl Iterator<Item = UserIx>, list: fn(&UserFacts) -> &Acts) {
        let (scene, history) = (self.scene, self.scene.history());
        let mut votes = FxHashMap::<UserIx, u32>::with_capacity_and_hasher(1024, Default::default());
        named.filter(|&user| Some(user) != scene.reader).for_each(|user| *votes.entry(user).or_default() += 1);
        let mut accounts: Vec<_> =
            votes.into_iter().map(|(user, votes)| (Reverse(votes), history.user(user).key, user)).collect();
        accounts.sort_unstable();
        let lists = accounts.into_iter().map(|(.., user)| list(history.user(user)).during(scene.start..scene.at));
        for acts in
            lists.filter(|acts| acts.last().is_some_and(|act| !is_followed_writing(scene, act))).take(reach.lists)
        {
            self.take(reach.posts, acts.iter().rev().map(|act| act.post));
        }
    }
}

/// What a followee writes is delivered, so there is nothing to discover in it.
fn is_followed_writing(scene: &Scene<'_>, act: &Act) -> bool {
    act.kind == ActKind::Write
        && scene.reader.is_some_and(|reader| scene.history().follows(reader, act.user, scene.start))
}
