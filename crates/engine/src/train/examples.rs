//! Turns cases into the lists that the two stages learn from.

use bytemuck::{Pod, cast_slice};
use ebbtide_models::network::{Lists, Network, Outcome};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::cases::Case;
use crate::engine::View;
use crate::features::{Glance, Group, Row};
use crate::query::Question;
use crate::ranker::finalists;
use crate::scene::Scene;

/// The first stage sees this many passed-over candidates of a case.
const FIRST_STAGE_SAMPLE: usize = 160;
/// The second sees all of the best few finalists, and a sample of the rest.
const HARDEST: usize = 24;
const SECOND_STAGE_SAMPLE: usize = 24;
const MOST_CHOSEN: usize = 16;
const CASES_PER_JOB: usize = 64;

/// Makes training lists from one engine's cases of one question. A case with no engaged candidate gives none.
pub struct Examples<'a> {
    /// Where the cases come from.
    pub view: View<'a>,
    /// What the cases ask.
    pub question: Question,
    /// Features to leave at 0.
    pub without: &'a [Group],
    /// Decides the samples.
    pub seed: u64,
}

/// Candidates by place, and what became of each.
type Picks = Vec<(usize, Outcome)>;

impl Examples<'_> {
    /// Lists for the first stage: a uniform sample of each case's candidates.
    pub fn first_stage(&self, cases: &[Case]) -> Lists {
        let everyone = |scene: &Scene<'_>| (0..scene.candidates().len()).collect();
        let glance = |scene: &Scene<'_>, place: usize| -> Glance { scene.signals().glances[place] };
        self.lists(cases, everyone, (0, FIRST_STAGE_SAMPLE), Glance::GROUPS.len(), glance)
    }

    /// Lists for the second stage, from the finalists that `first` picks. An engaged post that is no finalist stays
    /// out, or the second stage would learn that whatever the first likes least was chosen.
    pub fn second_stage(&self, cases: &[Case], first: &Network) -> Lists {
        self.of_finalists(cases, first, (HARDEST, SECOND_STAGE_SAMPLE))
    }

    /// The same with every finalist, to measure a second stage on.
    pub fn all_finalists(&self, cases: &[Case], first: &Network) -> Lists {
        self.of_finalists(cases, first, (usize::MAX, 0))
    }

    fn of_finalists(&self, cases: &[Case], first: &Network, kept: (usize, usize)) -> Lists {
        let picked = |scene: &Scene<'_>| finalists(&first.score(cast_slice(&scene.signals().glances)), scene.question);
        let width = Row::width(self.question);
        self.lists(cases, picked, kept, width, |scene, place| -> Row { scene.signals().row(scene, place) })
    }

    /// Of the `entrants` that were passed over, a list holds the first `leading` and `sampled` of the rest.
    /// It keeps the first `width` values of each row.
    fn lists<R: Pod>(
        &self,
        cases: &[Case],
        entrants: impl Fn(&Scene<'_>) -> Vec<usize> + Sync,
        (leading, sampled): (usize, usize),
        width: usize,
        row: impl Fn(&Scene<'_>, usize) -> R + Sync,
    ) -> Lists {
        let job = |(number, cases): (usize, &[Case])| {
            let (mut lists, mut random) =
                (Lists::new(width), Xoshiro256PlusPlus::seed_from_u64(self.seed << 32 ^ number as u64));
            for case in cases {
                let scene = Scene::new(self.view, &case.query(self.view.history));
                let relevant = case.relevant(&scene);
                if relevant.is_empty() {
                    continue;
                }
                let (chosen, mut passed): (Vec<usize>, Vec<usize>) =
                    entrants(&scene).into_iter().partition(|place| relevant.contains(place));
                if chosen.is_empty() || passed.is_empty() {
                    continue;
                }
                let mut picks = sample(passed.split_off(leading.min(passed.len())), sampled, &mut random);
                picks.extend(passed.into_iter().map(|place| (place, Outcome::Passed(1.0))));
                picks.extend(chosen.into_iter().take(MOST_CHOSEN).map(|place| (place, Outcome::Chosen)));
                let mut rows: Vec<f32> = Vec::with_capacity(picks.len() * width);
                picks
                    .iter()
                    .for_each(|&(place, _)| rows.extend_from_slice(&cast_slice(&[row(&scene, place)])[..width]));
                lists.push(&rows, picks.into_iter().map(|(_, outcome)| outcome));
            }
            lists
        };
        let parts: Vec<Lists> = cases.par_chunks(CASES_PER_JOB).enumerate().map(job).collect();
        let mut all = Lists::new(width);
        parts.into_iter().for_each(|part| all.append(part));
        // A catch-up is for a reader who was away, so it has no session.
        let away = (self.question == Question::CatchUp).then_some(&Group::Session);
        self.without.iter().chain(away).for_each(|group| all.blank(group.columns()));
        all
    }
}

/// At most `count` of the places, each weighted to stand for those left out.
fn sample(mut places: Vec<usize>, count: usize, random: &mut Xoshiro256PlusPlus) -> Picks {
    let weight = (places.len() as f32 / count as f32).max(1.0);
    places.partial_shuffle(random, count).0.iter().map(|&place| (place, Outcome::Passed(weight))).collect()
}
