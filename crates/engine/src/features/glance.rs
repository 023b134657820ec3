//! The features that every candidate gets.

use ebbtide_events::Time;

use super::author::Authors;
use super::crowd::Crowd;
use super::habits::Habits;
use super::table::Glance;
use super::taste::{ENGAGED, RECENT, SESSION, Taste, WRITTEN, Weights};
use super::{NEVER, fetch_annotations, flag, minutes};
use crate::candidates::Candidate;
use crate::scene::Scene;

/// Candidates whose annotations are fetched together, few enough to stay in the cache.
const BLOCK: usize = 64;

pub(super) fn at_all(scene: &Scene<'_>, habits: &Habits, taste: &Taste, authors: &Authors<'_>) -> Vec<Glance> {
    // For each author: what they are to the reader, and how many of their posts have been looked at.
    let mut met: Vec<_> = authors.all.iter().map(|author| (habits.pair(author.user), 0.0)).collect();
    let last_action = habits.latest_actions.first().copied().unwrap_or(Time::MIN);
    let usual_delay = habits.rhythm.mean_log_delay().exp2();
    let mut glance_at = |place: usize, candidate: &Candidate, words: Weights| {
        let post = scene.post(candidate.post);
        let author = authors.places[place] as usize;
        let (author, (pair, count)) = (&authors.all[author], &mut met[author]);
        *count += 1.0;
        let crowd = Crowd::of(scene, habits, candidate.post, scene.at);
        Glance {
            age: minutes(scene.at - post.written),
            since_delivery: minutes(scene.at - candidate.delivered),
            since_first_delivery: minutes(scene.at - candidate.first_delivered),
            newer_arrivals: place as f32,
            newer_from_author: *count - 1.0,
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
            author_posts: author.output,
            engaged_words: 100.0 * words[ENGAGED],
            written_words: 100.0 * words[WRITTEN],
            recent_words: 100.0 * words[RECENT],
            usual_delay,
            reader_responses: habits.responses,
        }
    };
    let mut glances = Vec::with_capacity(scene.candidates().len());
    for block in scene.candidates().chunks(BLOCK) {
        let annotations = fetch_annotations(scene, block.iter().map(|candidate| candidate.post), scene.at);
        for (candidate, annotation) in block.iter().zip(annotations) {
            glances.push(glance_at(glances.len(), candidate, taste.words(annotation)));
        }
    }
    glances
}
