//! What a catch-up knows of its reader, beyond their habits, and of those who were about while they were away.

use std::cell::RefCell;

use ebbtide_events::{Span, Time};
use ebbtide_text::TokenKind;
use rustc_hash::FxHashMap;

use super::habits::Habits;
use super::{HOUR, fade, flag, minutes};
use crate::annotation::Annotation;
use crate::fetch::fetch;
use crate::history::{Act, Acts, UserIx};
use crate::scene::Scene;

/// How many of the reader's latest acts tell their hours, the look of what they like, and their closest peers of late.
const ACTS_FOR_HOURS: usize = 200;
const RESPONSES_FOR_LOOKS: usize = 150;
const RESPONSES_FOR_PEERS: usize = 60;
const RESPONSES_PER_POST: usize = 30;
/// How many of a responder's latest responses tell whose posts they like.
const RESPONSES_FOR_AUTHORS: usize = 60;
const STEP: Span = Span::MINUTE.times(15);
const STEPS_IN_A_DAY: usize = 96;

pub(super) struct Absence<'a> {
    /// The reader's responses to others, latest first, each with the author.
    pub responses: Vec<(UserIx, &'a Act)>,
    /// When they last wrote or responded before they left.
    pub last_action: Time,
    /// The share of the reader's acts in each step of the day.
    activity: [f32; STEPS_IN_A_DAY],
    /// The share of what they responded to that has each of the [`looks`].
    looks: [f32; 4],
    /// The time from which peers' agreement counts as recent.
    lately: Time,
    tallies: FxHashMap<UserIx, Tally>,
    responders: RefCell<FxHashMap<UserIx, Responder>>,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    recently_agreed: f32,
    candidates_taken: f32,
}

/// Someone who wrote a candidate or responded to one.
#[derive(Clone, Copy)]
pub(super) struct Responder {
    pub follows_reader: bool,
    /// The share of their recent responses that the reader made too.
    pub recent_agreement: f32,
    /// How much they respond to the reader's authors.
    pub shared_authors: f32,
    /// Their responses to any candidate during the absence, and at least 1.
    pub candidates_taken: f32,
}

impl<'a> Absence<'a> {
    pub fn new(scene: &Scene<'a>) -> Self {
        let (until, reader) = (scene.habits_until, scene.reader_facts());
        let responses = reader.map(|reader| super::habits::responses_to_others(scene, reader)).unwrap_or_default();
        let mut tallies = FxHashMap::<UserIx, Tally>::default();
        let recent = &responses[..responses.len().min(RESPONSES_FOR_PEERS)];
        for act in recent.iter().flat_map(|own| scene.post(own.post).responses.latest(until, RESPONSES_PER_POST)) {
            tallies.entry(act.user).or_default().recently_agreed += 1.0;
        }
        for candidate in scene.candidates() {
            let latest = scene.post(candidate.post).responses.during(scene.start..scene.at).iter().rev();
            for act in latest.filter(|act| Some(act.user) != scene.reader).take(RESPONSES_PER_POST) {
                tallies.entry(act.user).or_default().candidates_taken += 1.0;
            }
        }
        Self {
            last_action: own_lists(scene)
                .filter_map(|acts| acts.before(scene.start).last())
                .map(|act| act.time)
                .max()
                .unwrap_or(Time::MIN),
            activity: activity(scene),
            looks: shares_of_looks(scene, &responses[..responses.len().min(RESPONSES_FOR_LOOKS)]),
            lately: recent.last().map_or(until, |oldest| oldest.time),
            responses: responses.into_iter().map(|act| (scene.post(act.post).author, act)).collect(),
            tallies,
            responders: RefCell::default(),
        }
    }

    /// The share of the reader's usual activity that falls between `start` and `end` by the time of day: all of it,
    /// and with each part weighed by how soon it comes.
    pub fn activity_during(&self, start: Time, end: Time) -> (f32, f32) {
        let steps = ((end - start).micros() / STEP.micros()).clamp(0, STEPS_IN_A_DAY as i64 - 1) as usize + 1;
        let shares = self.activity.iter().cycle().skip(step_of_day(start)).take(steps);
        shares.zip(0_u8..).fold((0.0, 0.0), |(all, soon), (share, step)| {
            (all + share, soon + share * fade(f32::from(step) * minutes(STEP), HOUR))
        })
    }

    /// For each of the [`looks`], the share of what the reader responded to that is as this post is.
    pub fn usual(&self, post: &Annotation) -> [f32; 4] {
        let has = looks(post);
        std::array::from_fn(|look| if has[look] { self.looks[look] } else { 1.0 - self.looks[look] })
    }

    pub fn responder(&self, scene: &Scene<'_>, habits: &Habits, user: UserIx) -> Responder {
        *self.responders.borrow_mut().entry(user).or_insert_with(|| {
            let (until, tally) = (scene.habits_until, self.tallies.get(&user).copied().unwrap_or_default());
            let responses = &scene.history().user(user).responses;
            let posts = responses.latest(until, RESPONSES_FOR_AUTHORS).iter().map(|act| scene.post(act.post));
            fetch(posts.clone().map(|post| post.exists()));
            let liking =
                posts.clone().filter(|post| post.known < until).map(|post| habits.pair(post.author).engaged.sqrt());
            Responder {
                follows_reader: scene.reader.is_some_and(|reader| scene.history().follows(user, reader, until)),
                recent_agreement: tally.recently_agreed / (responses.during(self.lately..until).len() as f32 + 5.0),
                shared_authors: liking.sum::<f32>() / ((habits.responses + 3.0).sqrt() * (posts.len() as f32 + 5.0)),
                candidates_taken: tally.candidates_taken.max(1.0),
            }
        })
    }
}

fn own_lists<'a>(scene: &Scene<'a>) -> impl Iterator<Item = &'a Acts> {
    scene.reader_facts().into_iter().flat_map(|reader| [&reader.posts, &reader.responses])
}

fn activity(scene: &Scene<'_>) -> [f32; STEPS_IN_A_DAY] {
    let acts =
        own_lists(scene).flat_map(|acts| acts.latest(scene.habits_until, ACTS_FOR_HOURS)).filter(|act| !act.estimated);
    // Until their acts say otherwise, a reader is about at all hours.
    let mut counts = [5.0 / STEPS_IN_A_DAY as f32; STEPS_IN_A_DAY];
    acts.for_each(|act| counts[step_of_day(act.time)] += 1.0);
    let total: f32 = counts.iter().sum();
    counts.map(|count| count / total)
}

fn step_of_day(time: Time) -> usize {
    (time.micros().rem_euclid(Span::DAY.micros()) / STEP.micros()) as usize
}

/// Whether a post quotes, mentions, links and has hashtags.
fn looks(post: &Annotation) -> [bool; 4] {
    let has = |kind| !post.terms(kind).is_empty();
    [post.quote_of().is_some(), post.mentions().len() > 0, has(TokenKind::Link), has(TokenKind::Hashtag)]
}

fn shares_of_looks(scene: &Scene<'_>, responses: &[&Act]) -> [f32; 4] {
    let mut counts = [1.0; 4];
    for act in responses {
        let has = looks(scene.view.annotation(act.post, scene.habits_until));
        counts.iter_mut().zip(has).for_each(|(count, has)| *count += flag(has));
    }
    counts.map(|count| count / (responses.len() as f32 + 2.0))
}
