//! What other people have done with a candidate.

use ebbtide_events::Time;

use super::habits::Habits;
use super::{HOUR, NEVER, fade, flag, minutes};
use crate::history::PostIx;
use crate::scene::Scene;

/// Only this many of a post's latest responses are looked at one by one.
const RESPONSES_CONSULTED: usize = 24;

/// Others' responses to one post, weighed by what each responder is to the reader.
#[derive(Default)]
pub(super) struct Crowd {
    pub responses: f32,
    pub last_hour: f32,
    pub speed: f32,
    pub since_last: f32,
    pub quotes_and_replies: f32,
    pub by_author: f32,
    pub followed: f32,
    pub likeness: f32,
    pub best_likeness: f32,
    pub since_best: f32,
    pub lead: f32,
    pub best_lead: f32,
    pub close_lead: f32,
    pub best_close_lead: f32,
    pub trust: f32,
    pub best_trust: f32,
    pub best_attention: f32,
    pub agreement: f32,
    pub best_agreement: f32,
    pub best_close_trail: f32,
    pub lately: f32,
    pub rare_agreement: f32,
    pub best_rare_agreement: f32,
    pub since_first: f32,
    pub pickiness: f32,
}

impl Crowd {
    // A caller pays only for the fields that it reads.
    #[inline(always)]
    pub fn of(scene: &Scene<'_>, habits: &Habits, post: PostIx, until: Time) -> Self {
        let (history, facts) = (scene.history(), scene.post(post));
        let mut crowd = Self { since_last: NEVER, since_best: NEVER, ..Self::default() };
        let responses = facts.responses.before(until);
        let mut others = responses.iter().rev().filter(|act| Some(act.user) != scene.reader);
        for act in others.by_ref().take(RESPONSES_CONSULTED).filter(|act| history.counts(act, until)) {
            let (pair, age) = (habits.pair(act.user), minutes(until - act.time));
            let peer = &pair.peer;
            crowd.responses += 1.0;
            crowd.last_hour += flag(age < HOUR);
            crowd.speed += fade(age, 20.0);
            crowd.since_last = crowd.since_last.min(age);
            crowd.quotes_and_replies += flag(!act.kind.is_engagement());
            crowd.by_author += flag(act.user == facts.author);
            crowd.followed += flag(pair.followed);
            crowd.likeness += peer.likeness;
            if peer.likeness > crowd.best_likeness {
                (crowd.best_likeness, crowd.since_best) = (peer.likeness, age);
            }
            crowd.lead += peer.lead;
            crowd.agreement += peer.agreement;
            crowd.best_agreement = crowd.best_agreement.max(peer.agreement);
            crowd.best_close_trail = crowd.best_close_trail.max(peer.close_trail);
            crowd.rare_agreement += peer.rare_agreement;
            crowd.best_rare_agreement = crowd.best_rare_agreement.max(peer.rare_agreement);
            crowd.lately += peer.lately;
            crowd.since_first = age;
            crowd.pickiness += 1.0 / (peer.responses + 20.0);
            crowd.best_lead = crowd.best_lead.max(peer.lead);
            crowd.close_lead += peer.close_lead * fade(age, 30.0);
            crowd.best_close_lead = crowd.best_close_lead.max(peer.close_lead);
            crowd.trust += pair.engaged;
            crowd.best_trust = crowd.best_trust.max(pair.engaged);
            crowd.best_attention = crowd.best_attention.max(pair.engages_reader);
        }
        if others.next().is_some() {
            let own = scene.reader.into_iter().flat_map(|reader| history.responses_by(reader, post));
            crowd.responses = (responses.len() - own.filter(|act| act.time < until).count()) as f32;
        }
        crowd.responses = crowd.responses.max(history.totals(post, until).sum() as f32);
        crowd
    }
}
