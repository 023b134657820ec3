//! The features that every candidate gets.

use ebbtide_events::{Span, Time};
use rustc_hash::FxHashMap;

use super::crowd::Crowd;
use super::habits::{Habits, Pair};
use super::table::Glance;
use super::taste::{ENGAGED, RECENT, SESSION, Taste, WRITTEN};
use super::{NEVER, flag, minutes};
use crate::history::UserIx;
use crate::scene::Scene;

/// An author's popularity and output are measured over this long.
const AUTHOR_MEMORY: Span = Span::DAY.times(60);

/// The authors of a scene's candidates.
pub(super) type Authors = FxHashMap<UserIx, Author>;

pub(super) struct Author {
    pub pair: Pair,
    pub candidates: f32,
    /// Responses per post.
    pub popularity: f32,
    posts: f32,
    engaged_per_post: f32,
}

impl Author {
    fn new(scene: &Scene<'_>, habits: &Habits, author: UserIx) -> Self {
        let (facts, pair, until) = (scene.history().user(author), *habits.pair(author), scene.habits_until);
        let posts_since = |start: Time| facts.posts.during(start..until).len() as f32;
        let posts = posts_since(until - AUTHOR_MEMORY);
        let popularity = facts.received.during(until - AUTHOR_MEMORY..until).len() as f32 / (posts + 5.0);
        let engaged_per_post =
            if pair.engaged > 0.0 { pair.engaged / (posts_since(habits.remembered_since) + 5.0) } else { 0.0 };
        Self { pair, candidates: 0.0, popularity, posts, engaged_per_post }
    }
}

pub(super) fn at_all(scene: &Scene<'_>, habits: &Habits, taste: &Taste) -> (Vec<Glance>, Authors) {
    let mut authors = Authors::with_capacity_and_hasher(scene.candidates().len() / 2, Default::default());
    let last_action = habits.latest_actions.first().copied().unwrap_or(Time::MIN);
    let glances = scene.candidates().iter().enumerate().map(|(place, candidate)| {
        let (post, annotation) = (scene.post(candidate.post), scene.annotation(candidate.post));
        let author = authors.entry(post.author).or_insert_with(|| Author::new(scene, habits, post.author));
        author.candidates += 1.0;
        let (pair, crowd) = (&author.pair, Crowd::of(scene, habits, candidate.post));
        let (words, topics) = (taste.words(annotation), taste.topics(annotation));
        Glance {
            age: minutes(scene.at - post.written),
            since_delivery: minutes(scene.at - candidate.delivered),
            since_first_delivery: minutes(scene.at - candidate.first_delivered),
            newer_arrivals: place as f32,
            newer_from_author: author.candidates - 1.0,
            since_action: minutes(scene.at - last_action),
            arrived_after_action: minutes(candidate.delivered - last_action),
            session_words: 100.0 * words[SESSION],
            follows_author: flag(pair.followed),
            engaged: pair.engaged,
            engaged_lately: 4.0 * pair.engaged_lately,
            engaged_per_post: 1000.0 * author.engaged_per_post,
            share_of_engagements: 1000.0 * pair.engaged / (habits.responses + 3.0),
            since_engaged_author: pair.last_engaged.map_or(NEVER, |(time, _)| minutes(scene.habits_until - time)),
            mentions_reader: flag(habits.mentioning.contains(&candidate.post)),
            reader_mentions_author: pair.mentioned,
            author_engages_reader: pair.engages_reader,
            deliveries: candidate.deliveries as f32,
            peer_likeness: 300.0 * crowd.likeness,
            best_peer_likeness: 300.0 * crowd.best_likeness,
            best_lead: 1000.0 * crowd.best_lead,
            close_lead: 3000.0 * crowd.close_lead,
            peer_trust: crowd.trust,
            responses: crowd.responses,
            since_response: crowd.since_last,
            author_popularity: 30.0 * author.popularity,
            author_posts: author.posts,
            engaged_words: 100.0 * words[ENGAGED],
            written_words: 100.0 * words[WRITTEN],
            recent_words: 100.0 * words[RECENT],
            topics: 10.0 * (topics[ENGAGED] + topics[WRITTEN]),
            usual_delay: habits.mean_log_delay.exp2(),
            reader_responses: habits.responses,
        }
    });
    (glances.collect(), authors)
}
