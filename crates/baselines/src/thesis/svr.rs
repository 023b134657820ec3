//! RecSVM: one regression for each reader, from a post's topics to whether they would pass it on.

use ebbtide_engine::history::Act;
use ebbtide_engine::{History, PostIx, Ranker, Scene, UserIx};
use ebbtide_events::Time;
use ebbtide_models::sparse::unpack;
use ebbtide_models::svr::{Settings, Svr};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rustc_hash::FxHashSet;

use super::Space;
use super::naive::Profile;
use super::profiles::{Profiles, liked_posts};

const MOST_POSITIVES: usize = 1000;

/// Fits each reader's regression when they are first ranked for.
pub struct PersonalSvr {
    seed: u64,
    tastes: Profiles<Taste>,
}

enum Taste {
    Regression(Svr),
    /// For a reader who lacks positive or negative examples.
    Naive(Profile),
}

impl Default for Taste {
    fn default() -> Self {
        Self::Naive(Profile::default())
    }
}

impl PersonalSvr {
    /// A system that learns from what was known before `until`.
    pub fn new(until: Time, seed: u64) -> Self {
        Self { seed, tastes: Profiles::new(until) }
    }

    fn fit(&self, scene: &Scene, reader: UserIx, cutoff: Time) -> Taste {
        let liked: Vec<PostIx> = liked_posts(scene.history(), reader, cutoff).iter().map(|act| act.post).collect();
        let positives = &liked[liked.len().saturating_sub(MOST_POSITIVES)..];
        let negatives = self.passed_over(scene.history(), reader, cutoff, &liked, positives.len());
        if negatives.is_empty() {
            return Taste::Naive(Profile::new(Space::Topics, scene, reader, cutoff));
        }
        let labelled = positives.iter().map(|post| (post, 1.0)).chain(negatives.iter().map(|post| (post, 0.0)));
        let (examples, labels): (Vec<_>, Vec<_>) = labelled
            .map(|(&post, label)| (Vec::from_iter(unpack(scene.view.annotation(post, cutoff).topics())), label))
            .unzip();
        Taste::Regression(Svr::fit(&examples, &labels, Settings::default()))
    }

    /// Up to `count` posts, drawn uniformly from those that followees wrote or the source gave and are not `liked`.
    fn passed_over(
        &self,
        history: &History,
        reader: UserIx,
        cutoff: Time,
        liked: &[PostIx],
        count: usize,
    ) -> Vec<PostIx> {
        let facts = history.user(reader);
        let followed =
            facts.follows.spans().map(|(user, held)| history.user(user).posts.during(held.start..held.end.min(cutoff)));
        let offered: Vec<&Act> = followed.flatten().chain(facts.given().before(cutoff)).collect();
        let mut taken: FxHashSet<PostIx> = liked.iter().copied().collect();
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.seed ^ facts.key);
        let drawn = rand::seq::index::sample(&mut rng, offered.len(), offered.len().min(count + taken.len()));
        let posts = drawn.into_iter().map(|place| offered[place].post);
        posts.filter(|&post| history.post(post).known < cutoff && taken.insert(post)).take(count).collect()
    }
}

impl Ranker for PersonalSvr {
    fn score(&self, scene: &Scene<'_>) -> Vec<f32> {
        let score = |taste: &Taste| match taste {
            Taste::Naive(profile) => profile.cosines(scene),
            Taste::Regression(svr) => scene
                .candidates()
                .iter()
                .map(|candidate| svr.predict(&Vec::from_iter(unpack(scene.annotation(candidate.post).topics()))))
                .collect(),
        };
        self.tastes.with(scene, |reader, cutoff| self.fit(scene, reader, cutoff), score)
    }
}
