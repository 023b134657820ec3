//! The features that every candidate gets.

use std::cell::OnceCell;

use ebbtide_events::{Span, Time};
use rustc_hash::FxHashMap;

use super::circle::Circle;
use super::crowd::Crowd;
use super::habits::Habits;
use super::pair::Pair;
use super::table::Glance;
use super::taste::{ENGAGED, RECENT, SESSION, Taste, WRITTEN, Weights};
use super::{NEVER, fetch, fetch_annotations, flag, minutes};
use crate::candidates::Candidate;
use crate::history::UserIx;
use crate::scene::Scene;

/// An author's popularity and output are measured over this long.
const AUTHOR_MEMORY: Span = Span::DAY.times(60);
/// Candidates whose records are fetched together, few enough to stay in the cache.
const BLOCK: usize = 64;

/// The authors of a scene's candidates.
pub(super) type Authors = FxHashMap<UserIx, Author>;

pub(super) struct Author {
    pub pair: Pair,
    pub candidates: f32,
    /// Responses per post.
    pub popularity: f32,
    posts: f32,
    engaged_per_post: f32,
    /// Worked out only for the authors of finalists.
    pub circle: OnceCell<Circle>,
}

impl Author {
    fn new(scene: &Scene<'_>, habits: &Habits, author: UserIx) -> Self {
        let (facts, pair, until) = (scene.history().user(author), *habits.pair(author), scene.habits_until);
        let posts = facts.posts.count_about(AUTHOR_MEMORY, until);
        let popularity = facts.received.count_about(AUTHOR_MEMORY, until) / (posts + 5.0);
        let engaged_per_post =
            if pair.engaged > 0.0 { pair.engaged / (facts.posts.count_about(habits.memory, until) + 5.0) } else { 0.0 };
        Self { pair, candidates: 0.0, popularity, posts, engaged_per_post, circle: OnceCell::new() }
    }
}

pub(super) fn at_all(scene: &Scene<'_>, habits: &Habits, taste: &Taste) -> (Vec<Glance>, Authors) {
    let mut authors = Authors::with_capacity_and_hasher(scene.candidates().len() / 2, Default::default());
    let last_action = habits.latest_actions.first().copied().unwrap_or(Time::MIN);
    let usual_delay = habits.rhythm.mean_log_delay().exp2();
    let mut glance_at = |place: usize, candidate: &Candidate, words: Weights| {
        let post = scene.post(candidate.post);
        let author = authors.entry(post.author).or_insert_with(|| Author::new(scene, habits, post.author));
        author.candidates += 1.0;
        let (pair, crowd) = (&author.pair, Crowd::of(scene, habits, candidate.post));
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
            agreement: 300.0 * crowd.agreement,
            responses: crowd.responses,
            since_response: crowd.since_last,
            author_popularity: 30.0 * author.popularity,
            author_posts: author.posts,
            engaged_words: 100.0 * words[ENGAGED],
            written_words: 100.0 * words[WRITTEN],
            recent_words: 100.0 * words[RECENT],
            usual_delay,
            reader_responses: habits.responses,
        }
    };
    let mut glances = Vec::with_capacity(scene.candidates().len());
    for block in scene.candidates().chunks(BLOCK) {
        let posts = || block.iter().map(|candidate| candidate.post);
        let annotations = fetch_annotations(scene, posts(), scene.at);
        fetch(posts().map(|post| scene.post(post).responses.last().is_some_and(|act| act.estimated)));
        for (candidate, annotation) in block.iter().zip(annotations) {
            glances.push(glance_at(glances.len(), candidate, taste.words(annotation)));
        }
    }
    (glances, authors)
}
