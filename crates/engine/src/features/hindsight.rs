//! The features that only a catch-up's finalists get.

use ebbtide_events::Span;
use ebbtide_models::kernels::squash;
use ebbtide_models::sparse::Packed;

use super::absence::Absence;

use super::record::Record;
use super::table::Hindsight;
use super::{Finalist, HOUR, fade, flag, minutes};
use crate::annotation::Annotation;

const RESPONSES_CONSULTED: usize = 24;
const RESPONDERS_STUDIED: usize = 8;
/// A post's terms are looked up among this many buckets. The rare two that share one lose one of them.
const BUCKETS: usize = 1024;

impl<'a> Finalist<'_, 'a> {
    pub fn hindsight(&self) -> Hindsight {
        let (absence, mut features) =
            (self.signals.absence.get_or_init(|| Absence::new(self.scene)), Hindsight::default());
        self.against_reader(absence, &mut features);
        self.by_itself(&mut features);
        self.against_record(absence, &mut features);
        self.responders(absence, &mut features);
        self.against_parent(&mut features);
        features
    }

    fn against_reader(&self, absence: &Absence<'a>, features: &mut Hindsight) {
        let Self { scene, candidate, post, .. } = self;
        features.written_after_last_action = minutes(post.written - absence.last_action);
        features.active_soon_after = 1000.0 * absence.activity_during(post.written, scene.at).1;
        features.active_at_all_after = 100.0 * absence.activity_during(candidate.first_delivered, scene.at).0;
        [features.usual_quoting, features.usual_mentioning, features.usual_linking, features.usual_tagging] =
            absence.usual(self.annotation).map(|share| 30.0 * share);
    }

    fn by_itself(&self, features: &mut Hindsight) {
        let (scene, arrived, words) = (self.scene, self.candidate.first_delivered, self.annotation.words());
        let newer_than = |time| scene.candidates().partition_point(|other| other.delivered > time);
        features.arrivals_nearby = (newer_than(arrived - Span::HOUR) - newer_than(arrived + Span::HOUR)) as f32;
        let rarities = words.iter().map(|word| scene.view.model.text.vocabulary.rarity(word.index()));
        features.word_rarity = 3.0 * rarities.sum::<f32>() / (words.len() as f32 + 1.0);
    }

    fn against_record(&self, absence: &Absence<'a>, features: &mut Hindsight) {
        let record =
            self.author.record.get_or_init(|| Box::new(Record::of(self.scene, self.signals, absence, self.author)));
        [features.engaged_of_last_few, features.engaged_of_last_many] = record.engaged_of_last;
        features.posts_since_engaged = record.posts_since_engaged;
        features.engaged_popularity = 10.0 * record.engaged_popularity;
        features.popularity_over_engaged = 10.0 * (squash(self.glance.responses) - record.engaged_popularity);
        features.same_follows = 50.0 * record.same_follows;
        features.audience_variety = 30.0 * record.audience_variety;
        features.author_words = 200.0 * record.words;
        features.author_shared_authors =
            100.0 * absence.responder(self.scene, self.habits, self.author.user).shared_authors;
        let unprompted = (self.pair.engaged - self.pair.mentions_taken).max(0.0) / self.pair.engaged.max(1.0);
        features.unprompted_per_post = self.glance.engaged_per_post * unprompted;
        features.author_mentions = record.mentions;
        features.author_mention_rate = 100.0 * (record.mentions_taken + 0.2) / (record.mentions + 2.0);

        let mut own = [Packed::new(0, 0.0); BUCKETS];
        self.annotation.all_terms().iter().for_each(|&term| own[term.index() as usize % BUCKETS] = term);
        let shared = |term: &Packed| {
            let found = own[term.index() as usize % BUCKETS];
            flag(found.index() == term.index()) * found.weight() * term.weight()
        };
        let likeness = |posts: &[&Annotation]| {
            200.0 * posts.iter().flat_map(|post| post.all_terms()).map(shared).sum::<f32>() / (posts.len() as f32 + 1.0)
        };
        features.like_engaged_of_author = likeness(&record.engaged);
        features.like_usual_of_author = likeness(&record.latest);
    }

    fn responders(&self, absence: &Absence<'a>, features: &mut Hindsight) {
        let Self { scene, habits, post, annotation, .. } = self;
        let others = post.responses.before(scene.at).iter().rev().filter(|act| Some(act.user) != scene.reader);
        let others = others.take(RESPONSES_CONSULTED).filter(|act| scene.history().counts(act, scene.at));
        let mut studied = 0.0;
        for (place, act) in others.enumerate() {
            let peer = &habits.pair(act.user).peer;
            let likeness = 300.0 * peer.likeness;
            let (is_mentioned, is_new) = (annotation.mentions().any(|user| user == act.user), act.time >= scene.start);
            features.mentioned_responders += flag(is_mentioned);
            features.mentioned_peer_likeness += flag(is_mentioned) * likeness;
            features.unprompted_likeness +=
                flag(!is_mentioned && act.user != post.author && act.kind.is_engagement()) * likeness;
            features.first_likeness = likeness;
            features.early_lead += 1000.0 * peer.lead * fade(minutes(act.time - post.written), HOUR);
            features.new_responses += flag(is_new);
            features.new_likeness += flag(is_new) * likeness;
            if place < RESPONDERS_STUDIED {
                let responder = absence.responder(scene, habits, act.user);
                studied += 1.0;
                features.responders_following_reader += flag(responder.follows_reader);
                features.best_recent_agreement = features.best_recent_agreement.max(100.0 * responder.recent_agreement);
                features.mean_shared_authors += 100.0 * responder.shared_authors;
                features.best_shared_authors = features.best_shared_authors.max(100.0 * responder.shared_authors);
                features.singled_out += 10.0 / responder.candidates_taken;
                features.singled_out_by_peers += 3.0 * likeness / responder.candidates_taken;
            }
        }
        features.mean_shared_authors /= studied + 0.1;
        features.mentioned_responder_share =
            10.0 * features.mentioned_responders / (annotation.mentions().len() as f32 + 0.5);
    }

    fn against_parent(&self, features: &mut Hindsight) {
        let Self { scene, habits, post, .. } = self;
        if let Some((parent, crowd)) = self.parent() {
            features.parent_likeness = 300.0 * crowd.likeness;
            features.parent_mentions_reader = flag(habits.mentioning.contains(&parent));
            features.continues_own = flag(scene.post(parent).author == post.author);
        }
    }
}
