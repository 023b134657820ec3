//! The thesis's NAIVE profile: the sum of a reader's posts, compared with each candidate by cosine.

use ebbtide_engine::{Ranker, Scene, UserIx};
use ebbtide_events::Time;
use rustc_hash::FxHashMap;

use super::Space;
use super::profiles::{Profiles, liked_posts};

/// RecBOW, RecLDA or the hashtag system, depending on its [`Space`].
pub struct Naive {
    space: Space,
    profiles: Profiles<Profile>,
}

impl Naive {
    /// A system whose profiles hold what readers wrote and engaged with before `until`.
    pub fn new(space: Space, until: Time) -> Self {
        Self { space, profiles: Profiles::new(until) }
    }

    fn with_profile<R>(&self, scene: &Scene, read: impl FnOnce(&Profile) -> R) -> R {
        self.profiles.with(scene, |reader, cutoff| Profile::new(self.space, scene, reader, cutoff), read)
    }
}

impl Ranker for Naive {
    fn score(&self, scene: &Scene<'_>) -> Vec<f32> {
        self.with_profile(scene, |profile| profile.cosines(scene))
    }

    fn explain(&self, scene: &Scene<'_>, shown: &[usize]) -> Vec<Vec<String>> {
        let model = &scene.view.model.text;
        let reason = |profile: &Profile, place: usize| {
            let mut best = (0.0, None);
            self.space.for_each(model, scene.annotation(scene.candidates()[place].post), |subject, value| {
                let overlap = value * profile.weight(subject);
                if overlap > best.0 {
                    best = (overlap, Some(subject));
                }
            });
            Some(format!("matches your interest in {}", self.space.name(model, best.1?)?))
        };
        self.with_profile(scene, |profile| shown.iter().map(|&place| Vec::from_iter(reason(profile, place))).collect())
    }
}

/// A sum of posts, scaled to length 1.
#[derive(Default)]
pub(super) struct Profile {
    space: Space,
    weights: FxHashMap<u32, f32>,
}

impl Profile {
    pub(super) fn new(space: Space, scene: &Scene, reader: UserIx, cutoff: Time) -> Self {
        let mut weights = FxHashMap::<u32, f32>::default();
        for act in liked_posts(scene.history(), reader, cutoff) {
            let post = scene.view.annotation(act.post, cutoff);
            space
                .for_each(&scene.view.model.text, post, |subject, value| *weights.entry(subject).or_default() += value);
        }
        let length = weights.values().map(|weight| weight * weight).sum::<f32>().sqrt();
        weights.values_mut().for_each(|weight| *weight /= length);
        Self { space, weights }
    }

    pub(super) fn cosines(&self, scene: &Scene) -> Vec<f32> {
        let cosine = |post| {
            let (mut overlap, mut squares) = (0.0, 0.0f32);
            self.space.for_each(&scene.view.model.text, scene.annotation(post), |subject, value| {
                overlap += value * self.weight(subject);
                squares += value * value;
            });
            if overlap > 0.0 { overlap / squares.sqrt() } else { 0.0 }
        };
        scene.candidates().iter().map(|candidate| cosine(candidate.post)).collect()
    }

    fn weight(&self, subject: u32) -> f32 {
        self.weights.get(&subject).copied().unwrap_or(0.0)
    }
}
