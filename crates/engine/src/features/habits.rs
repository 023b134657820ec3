//! A reader's dealings with other users, and their rhythm.

use ebbtide_events::{Span, Time};
use ebbtide_models::attention::Curves;
use ebbtide_models::kernels::squash;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{DAY, HOUR, fade, flag, hour_of_day, minutes};
use crate::history::{Act, PostIx, UserFacts, UserIx};
use crate::scene::Scene;

const REMEMBERED_RESPONSES: usize = 1500;
const REMEMBERED_RECEIVED: usize = 1000;
const REMEMBERED_POSTS: usize = 200;
/// Peers are found among the responders to this many of the reader's latest responses.
const RESPONSES_WITH_PEERS: usize = 400;
const PEERS_PER_POST: usize = 16;
const LATEST_ACTIONS: usize = 32;
/// Authors' posts are counted over at least this long, and at most the next.
const SHORTEST_MEMORY: Span = Span::DAY.times(7);
const LONGEST_MEMORY: Span = Span::DAY.times(365);

/// The reader and one other user.
#[derive(Clone, Copy, Default)]
pub(super) struct Pair {
    pub followed: bool,
    /// The reader's responses to their posts: all, then fading over a month and over days.
    pub engaged: f32,
    pub engaged_lately: f32,
    pub engaged_this_week: f32,
    /// Those that came within minutes of the post.
    pub engaged_quickly: f32,
    pub log_delays: f32,
    /// The reader's last response to them, and when the post in question was written.
    pub last_engaged: Option<(Time, Time)>,
    /// Posts that both responded to; those where the other came first; and those where the reader followed closely.
    shared: f32,
    led: f32,
    led_closely: f32,
    /// The same three, as shares.
    pub likeness: f32,
    pub lead: f32,
    pub close_lead: f32,
    pub mentioned: f32,
    pub mentions_reader: f32,
    pub engages_reader: f32,
    pub last_engaged_reader: Option<Time>,
}

/// What the reader's history says, apart from text.
#[derive(Default)]
pub(super) struct Habits {
    places: FxHashMap<UserIx, u32>,
    pairs: Vec<(UserIx, Pair)>,
    stranger: Pair,
    pub follows: f32,
    pub responses: f32,
    /// Since when the responses run, so that an author's posts can be counted over the same time.
    pub remembered_since: Time,
    pub mean_log_delay: f32,
    /// The share of engaged posts written at each hour of the day.
    pub hours: [f32; 24],
    /// The latest responses to others' known posts, and the times of the latest actions of any kind; latest first.
    pub latest_responses: Vec<Act>,
    pub latest_actions: Vec<Time>,
    /// Recent posts that mention the reader.
    pub mentioning: FxHashSet<PostIx>,
    pub curves: Curves,
}

impl Habits {
    pub fn new(scene: &Scene<'_>) -> Self {
        let mut habits = Self { remembered_since: scene.habits_until - SHORTEST_MEMORY, ..Self::default() };
        let Some(reader) = scene.reader_facts() else {
            return Self { curves: scene.view.model.attention.everyone(), ..habits };
        };
        habits.curves = scene.view.model.attention.reader(reader.key);
        habits.places.reserve(1500);
        habits.pairs.reserve(1500);
        for followee in reader.follows.targets(scene.habits_until) {
            habits.pair_mut(followee).followed = true;
            habits.follows += 1.0;
        }
        habits.add_responses(scene, reader);
        habits.add_posts(scene, reader);
        habits.add_received(scene, reader);
        habits.weigh_peers(scene);
        habits
    }

    #[inline]
    pub fn pair(&self, user: UserIx) -> &Pair {
        self.places.get(&user).map_or(&self.stranger, |&place| &self.pairs[place as usize].1)
    }

    #[inline]
    fn pair_mut(&mut self, user: UserIx) -> &mut Pair {
        let place = *self.places.entry(user).or_insert_with(|| {
            self.pairs.push((user, Pair::default()));
            self.pairs.len() as u32 - 1
        });
        &mut self.pairs[place as usize].1
    }

    fn add_responses(&mut self, scene: &Scene<'_>, reader: &UserFacts) {
        let until = scene.habits_until;
        let (mut log_delays, mut timed) = (0.0, 0.0f32);
        for (recency, act) in reader.responses.latest(until, REMEMBERED_RESPONSES).iter().rev().enumerate() {
            let post = scene.post(act.post);
            if post.known >= until || post.author == act.user || !scene.history().counts(act, until) {
                continue;
            }
            let (age, delay) = (minutes(until - act.time), minutes(act.time - post.written).max(0.0));
            let pair = self.pair_mut(post.author);
            pair.engaged += 1.0;
            pair.engaged_lately += fade(age, 45.0 * DAY);
            pair.engaged_this_week += fade(age, 5.0 * DAY);
            pair.last_engaged.get_or_insert((act.time, post.written));
            // A guessed time says nothing of delay, so it stands in as a typical one.
            pair.log_delays += squash(if act.estimated { 2.0 * HOUR } else { delay });
            if !act.estimated {
                pair.engaged_quickly += fade(delay, 10.0);
                (log_delays, timed) = (log_delays + squash(delay), timed + 1.0);
                if self.latest_responses.len() < LATEST_ACTIONS {
                    self.latest_responses.push(*act);
                }
            }
            self.responses += 1.0;
            self.hours[hour_of_day(post.written)] += 1.0;
            self.remembered_since = self.remembered_since.min(act.time).max(until - LONGEST_MEMORY);
            if recency < RESPONSES_WITH_PEERS {
                self.add_peers(scene, act);
            }
        }
        self.mean_log_delay = (log_delays + squash(2.0 * HOUR)) / (timed + 1.0);
        self.hours = self.hours.map(|count| (count + 0.5) / (self.responses + 12.0));
    }

    /// Credits those who responded to the same post at about the same time.
    fn add_peers(&mut self, scene: &Scene<'_>, own: &Act) {
        let responses = scene.post(own.post).responses.before(scene.habits_until);
        let middle = responses.partition_point(|act| act.time < own.time);
        for act in responses[middle.saturating_sub(PEERS_PER_POST / 2)..].iter().take(PEERS_PER_POST) {
            if act.user != own.user && scene.history().counts(act, scene.habits_until) {
                let (gap, pair) = (minutes(own.time - act.time), self.pair_mut(act.user));
                pair.shared += 1.0;
                pair.led += flag(gap >= 0.0);
                pair.led_closely += flag(gap >= 0.0 && !own.estimated && !act.estimated) * fade(gap, 15.0);
            }
        }
    }

    fn add_posts(&mut self, scene: &Scene<'_>, reader: &UserFacts) {
        let posts = reader.posts.latest(scene.habits_until, REMEMBERED_POSTS);
        for act in posts {
            for &mentioned in &scene.view.annotation(act.post, scene.habits_until).mentions {
                self.pair_mut(mentioned).mentioned += 1.0;
            }
        }
        let written = posts.iter().rev().take(LATEST_ACTIONS).map(|act| scene.post(act.post).written);
        self.latest_actions = written.chain(self.latest_responses.iter().map(|act| act.time)).collect();
        self.latest_actions.sort_unstable_by(|a, b| b.cmp(a));
        self.latest_actions.truncate(LATEST_ACTIONS);
    }

    fn add_received(&mut self, scene: &Scene<'_>, reader: &UserFacts) {
        let until = scene.habits_until;
        for act in
            reader.received.latest(until, REMEMBERED_RECEIVED).iter().filter(|act| scene.history().counts(act, until))
        {
            let pair = self.pair_mut(act.user);
            pair.engages_reader += 1.0;
            pair.last_engaged_reader = Some(act.time);
        }
        for act in reader.mentions.latest(until, REMEMBERED_RECEIVED) {
            self.pair_mut(act.user).mentions_reader += 1.0;
        }
        let recent = reader.mentions.during(scene.start - SHORTEST_MEMORY..scene.at);
        self.mentioning = recent.iter().rev().take(REMEMBERED_RECEIVED).map(|act| act.post).collect();
    }

    /// Turns counts of shared posts into shares of what each peer responded to over the same time.
    fn weigh_peers(&mut self, scene: &Scene<'_>) {
        let own = scene
            .reader_facts()
            .map_or(&[][..], |reader| reader.responses.latest(scene.habits_until, RESPONSES_WITH_PEERS));
        let Some(oldest) = own.first() else { return };
        let span = oldest.time.min(scene.habits_until - SHORTEST_MEMORY)..scene.habits_until;
        for (peer, pair) in self.pairs.iter_mut().filter(|(_, pair)| pair.shared > 0.0) {
            let theirs = scene.history().user(*peer).responses.during(span.clone()).len() as f32;
            pair.likeness = pair.shared / ((own.len() as f32 + 5.0) * (theirs + 5.0)).sqrt();
            pair.lead = pair.led / (theirs + 10.0);
            pair.close_lead = pair.led_closely / (theirs + 10.0);
        }
    }
}
