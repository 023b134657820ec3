//! The plain rules that any ranker has to beat.

use super::Ranker;
use crate::candidates::Candidate;
use crate::history::{ActKind, PostIx};
use crate::scene::Scene;

/// A ranker that needs no training.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// All candidates tie.
    Random,
    /// By latest delivery.
    Newest,
    /// By number of reposts.
    Popular,
    /// `(reposts + 1) / (hours since written + 2)^1.8`.
    Hot,
}

impl Rule {
    /// All four.
    pub const ALL: [Self; 4] = [Self::Random, Self::Newest, Self::Popular, Self::Hot];

    /// The name that users give it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Random => "random",
            Self::Newest => "newest",
            Self::Popular => "popular",
            Self::Hot => "hot",
        }
    }
}

impl Ranker for Rule {
    fn score(&self, scene: &Scene<'_>) -> Vec<f32> {
        let score = |&Candidate { post, delivered, .. }: &Candidate| match self {
            Self::Random => 0.0,
            Self::Newest => (delivered - scene.at).hours() as f32,
            Self::Popular => reposts(scene, post) as f32,
            Self::Hot => (reposts(scene, post) + 1) as f32 / (scene.age_hours(post) + 2.0).powf(1.8),
        };
        scene.candidates().iter().map(score).collect()
    }

    fn explain(&self, scene: &Scene<'_>, shown: &[usize]) -> Vec<Vec<String>> {
        let reason = |&place: &usize| match (self, reposts(scene, scene.candidates()[place].post)) {
            (Self::Random, _) => "chosen at random".to_owned(),
            (Self::Newest, _) | (_, 0) => "in time order".to_owned(),
            (_, 1) => "reposted once".to_owned(),
            (_, count) => format!("reposted {count} times"),
        };
        shown.iter().map(|place| vec![reason(place)]).collect()
    }

    fn shuffles_ties(&self) -> bool {
        *self == Self::Random
    }
}

/// Others' reposts, or the source's own total if that is greater.
fn reposts(scene: &Scene<'_>, post: PostIx) -> u64 {
    let history = scene.history();
    let responses = scene.post(post).responses.before(scene.at).iter();
    let held = responses
        .filter(|act| act.kind == ActKind::Repost && Some(act.user) != scene.reader && history.counts(act, scene.at));
    (held.count() as u64).max(history.totals(post, scene.at).reposts.unwrap_or(0).min(u32::MAX.into()))
}
