//! Reads a reader's history, apart from text, in one pass.

use ebbtide_events::{Span, Time};
use ebbtide_models::attention::Curves;
use ebbtide_models::kernels::squash;
use rustc_hash::FxHashSet;

use super::pair::{Pair, Pairs};
use super::rhythm::{Rhythm, TYPICAL_DELAY};
use super::{DAY, fade, flag, minutes};
use crate::fetch::fetch;
use crate::history::{Act, PostIx, UserFacts, UserIx, count_about, each_before};
use crate::scene::Scene;

const REMEMBERED_RESPONSES: usize = 1500;
const REMEMBERED_RECEIVED: usize = 1000;
const REMEMBERED_POSTS: usize = 200;
/// Peers are found among the responders to this many of the reader's latest responses.
const RESPONSES_WITH_PEERS: usize = 400;
const PEERS_PER_POST: usize = 16;
const LATEST_ACTIONS: usize = 32;
/// Others' posts and responses are counted over the time that the reader's own span, within these bounds.
const SHORTEST_MEMORY: Span = Span::DAY.times(7);
const LONGEST_MEMORY: Span = Span::DAY.times(365);

/// What the reader's history says.
#[derive(Default)]
pub(super) struct Habits {
    pairs: Pairs,
    pub rhythm: Rhythm,
    pub curves: Curves,
    pub follows: f32,
    /// Their responses, and how long a time those cover.
    pub responses: f32,
    pub memory: Span,
    /// Of the responses: the number of authors, those to accounts that they follow, and a count that fades in days.
    pub authors: f32,
    pub to_followed: f32,
    pub this_week: f32,
    /// The responses in which peers were looked for; those that came after another's; and their posts' popularity.
    pub compared: f32,
    pub seconded: f32,
    pub log_popularity: f32,
    /// Posts that mentioned them, and those that they responded to.
    pub mentions: f32,
    pub mentions_taken: f32,
    /// The latest responses to others' known posts, and the times of the latest actions of any kind; latest first.
    pub latest_responses: Vec<Act>,
    pub latest_actions: Vec<Time>,
    /// Recent posts that mention the reader.
    pub mentioning: FxHashSet<PostIx>,
}

impl Habits {
    pub fn new(scene: &Scene<'_>) -> Self {
        let attention = &scene.view.model.attention;
        let curves = scene.reader_facts().map_or_else(|| attention.everyone(), |reader| attention.reader(reader.key));
        let mut habits = Self { curves, ..Self::default() };
        let Some(reader) = scene.reader_facts() else { return habits };
        for followee in reader.follows.targets(scene.habits_until) {
            habits.pairs.edit(followee).followed = true;
            habits.follows += 1.0;
        }
        let responses = responses_to_others(scene, reader);
        habits.memory = span_of(scene, &responses);
        responses.iter().for_each(|act| habits.add_response(scene, act));
        habits.add_peers(scene, &responses[..responses.len().min(RESPONSES_WITH_PEERS)]);
        habits.add_posts(scene, reader);
        habits.add_received(scene, reader);
        habits.add_mentions(scene, reader, &responses);
        habits
    }

    #[inline]
    pub fn pair(&self, user: UserIx) -> &Pair {
        self.pairs.get(user)
    }

    fn add_response(&mut self, scene: &Scene<'_>, act: &Act) {
        let post = scene.post(act.post);
        let (age, delay) = (minutes(scene.habits_until - act.time), minutes(act.time - post.written).max(0.0));
        let log_delay = squash(if act.estimated { TYPICAL_DELAY } else { delay });
        let (lately, this_week) = (fade(age, 45.0 * DAY), fade(age, 5.0 * DAY));
        let pair = self.pairs.edit(post.author);
        self.responses += 1.0;
        self.authors += flag(pair.engaged == 0.0);
        self.to_followed += flag(pair.followed);
        self.this_week += this_week;
        self.rhythm.add_hour(post.written);
        pair.engaged += 1.0;
        pair.engaged_lately += lately;
        pair.engaged_this_week += this_week;
        pair.last_engaged.get_or_insert((act.time, post.written));
        pair.log_delays += log_delay;
        if !act.estimated {
            pair.engaged_quickly += fade(delay, 10.0);
            self.rhythm.add_delay(log_delay, 0.3 + lately);
            if self.latest_responses.len() < LATEST_ACTIONS {
                self.latest_responses.push(*act);
            }
        }
    }

    /// Credits those who responded to the same posts at about the same time.
    fn add_peers(&mut self, scene: &Scene<'_>, own_responses: &[&Act]) {
        let (history, until) = (scene.history(), scene.habits_until);
        fetch(own_responses.iter().filter_map(|own| scene.post(own.post).responses.last()).map(|act| act.estimated));
        for own in own_responses {
            let responses = scene.post(own.post).responses.before(until);
            let middle = responses.partition_point(|act| act.time < own.time);
            self.compared += 1.0;
            self.seconded += flag(middle > 0);
            self.log_popularity += squash(responses.len() as f32);
            let lately = fade(minutes(until - own.time), 14.0 * DAY);
            let nearest = responses[middle.saturating_sub(PEERS_PER_POST / 2)..].iter().take(PEERS_PER_POST);
            for act in nearest.filter(|act| act.user != own.user && history.counts(act, until)) {
                let (gap, peer) = (minutes(own.time - act.time), &mut self.pairs.edit(act.user).peer);
                let closeness = flag(!own.estimated && !act.estimated) * fade(gap.abs(), 15.0);
                peer.agreement += 1.0;
                peer.rare_agreement += 2.0 / responses.len() as f32;
                peer.lately += lately;
                peer.lead += flag(gap >= 0.0);
                peer.close_lead += flag(gap >= 0.0) * closeness;
                peer.close_trail += flag(gap < 0.0) * closeness;
            }
        }
        let span = span_of(scene, own_responses);
        let theirs = each_before(self.pairs.peers().map(|(user, _)| (&history.user(user).responses[..], until)));
        let counts: Vec<f32> = theirs.into_iter().map(|acts| count_about(acts, span, until)).collect();
        self.pairs.peers().zip(counts).for_each(|((_, peer), count)| peer.weigh(self.compared, count));
    }

    fn add_posts(&mut self, scene: &Scene<'_>, reader: &UserFacts) {
        let posts = reader.posts.latest(scene.habits_until, REMEMBERED_POSTS);
        for act in posts {
            for mentioned in scene.view.annotation(act.post, scene.habits_until).mentions() {
                self.pairs.edit(mentioned).mentioned += 1.0;
            }
        }
        let written = posts.iter().rev().take(LATEST_ACTIONS).map(|act| scene.post(act.post).written);
        self.latest_actions = written.chain(self.latest_responses.iter().map(|act| act.time)).collect();
        self.latest_actions.sort_unstable_by(|a, b| b.cmp(a));
        self.latest_actions.truncate(LATEST_ACTIONS);
    }

    fn add_received(&mut self, scene: &Scene<'_>, reader: &UserFacts) {
        let until = scene.habits_until;
        let received = reader.received.latest(until, REMEMBERED_RECEIVED);
        for act in received.iter().filter(|act| scene.history().counts(act, until)) {
            let pair = self.pairs.edit(act.user);
            pair.engages_reader += 1.0;
            pair.last_engaged_reader = Some(act.time);
        }
    }

    fn add_mentions(&mut self, scene: &Scene<'_>, reader: &UserFacts, responses: &[&Act]) {
        let responded_to: FxHashSet<PostIx> = responses.iter().map(|act| act.post).collect();
        for act in reader.mentions.latest(scene.habits_until, REMEMBERED_RECEIVED) {
            let (taken, pair) = (flag(responded_to.contains(&act.post)), self.pairs.edit(act.user));
            (self.mentions, self.mentions_taken) = (self.mentions + 1.0, self.mentions_taken + taken);
            (pair.mentions_reader, pair.mentions_taken) = (pair.mentions_reader + 1.0, pair.mentions_taken + taken);
        }
        let recent = reader.mentions.during(scene.start - SHORTEST_MEMORY..scene.at);
        self.mentioning = recent.iter().rev().take(REMEMBERED_RECEIVED).map(|act| act.post).collect();
    }
}

/// Latest first.
pub(super) fn responses_to_others<'a>(scene: &Scene<'_>, reader: &'a UserFacts) -> Vec<&'a Act> {
    let (until, latest) = (scene.habits_until, reader.responses.latest(scene.habits_until, REMEMBERED_RESPONSES));
    fetch(latest.iter().map(|act| scene.post(act.post).exists()));
    let counts = |act: &&Act| {
        let post = scene.post(act.post);
        post.known < until && post.author != act.user && scene.history().counts(act, until)
    };
    latest.iter().rev().filter(counts).collect()
}

fn span_of(scene: &Scene<'_>, responses: &[&Act]) -> Span {
    let span = responses.last().map_or(Span::ZERO, |oldest| scene.habits_until - oldest.time);
    span.clamp(SHORTEST_MEMORY, LONGEST_MEMORY)
}
