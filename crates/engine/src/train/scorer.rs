//! Fits one question's scorer, and keeps it only if it beats the built-in one on held-back cases.

use ebbtide_events::{Span, Time};
use ebbtide_models::network::{FitSettings, Lists, Network};
use ebbtide_models::trees::Trees;
use rayon::prelude::*;

use super::{Examples, TrainSettings};
use crate::cases::{self, Case};
use crate::engine::View;
use crate::history::{Act, History};
use crate::model::{Scorer, ScorerReport, mean_scores};
use crate::query::Question;
use crate::ranker::{Learned, Ranker, Rule};
use crate::scene::Scene;

/// With fewer cases than this, chance would decide which scorer wins.
const FEWEST_CASES: usize = 200;
/// With more than this, a fresh start does better than adapting the built-in scorer.
const FRESH_START_CASES: usize = 5_000;
const MOST_CASES: usize = 30_000;
/// A discovery costs about twice as much to gather.
const MOST_DISCOVERIES: usize = 8_000;
const FIRST_STAGE_CASES: usize = 4_000;
const COMMITTEE_NETWORKS: u64 = 2;
const MOST_HELD_BACK: usize = 500;
/// Readers are away for hours or days, so catch-up learns from several lengths: one in so many cases of each.
const ABSENCES: [(Span, usize); 3] = [(Span::DAY, 1), (Span::HOUR.times(8), 10), (Span::DAY.times(3), 10)];

impl Question {
    /// The cases that this question's scorer learns from, oldest first.
    pub fn training_cases(self, history: &History, engagements: &[Act], until: Time) -> Vec<Case> {
        match self {
            Self::Now => cases::replay(history, engagements),
            Self::Discover => cases::discover(history, engagements),
            Self::CatchUp => {
                let absences = ABSENCES.into_iter().flat_map(|(length, one_in)| {
                    let cases = cases::catch_up(history, engagements, Time::MIN..until, length, Span::ZERO);
                    cases.into_iter().step_by(one_in)
                });
                let mut cases: Vec<Case> = absences.collect();
                cases.sort_by_key(|case| case.at);
                cases
            }
        }
    }
}

impl Scorer {
    /// A scorer with one network in each stage.
    pub fn new(first: Network, second: Network) -> Self {
        Self { first, second: vec![second], trees: Trees::default() }
    }

    /// Fits a second stage of several networks and trees. Catch-up has the fewest cases, and so gains most from one.
    pub fn fit_committee(first: Network, lists: &Lists, seed: u64) -> Self {
        let fit = |number| Self::fit_second(lists, None, seed.wrapping_add(number));
        let second: Vec<Network> = (0..COMMITTEE_NETWORKS).into_par_iter().map(fit).collect();
        let means = mean_scores(&second, |network| network.score_lists(lists).flat_map(|(scores, _)| scores).collect());
        Self { first, second, trees: Trees::fit(lists, &means, seed) }
    }

    /// Fits a first stage, from nothing or from `start`.
    pub fn fit_first(lists: &Lists, start: Option<&Self>, seed: u64) -> Network {
        let settings = FitSettings { hidden: [32, 32], epochs: 6, learning_rate: 0.006, weight_decay: 0.05, seed };
        fit_network(lists, start.map(|scorer| &scorer.first), settings)
    }

    /// Fits one network of a second stage, from nothing or from `start`.
    pub fn fit_second(lists: &Lists, start: Option<&Self>, seed: u64) -> Network {
        let settings = FitSettings { hidden: [64, 32], epochs: 10, learning_rate: 0.003, weight_decay: 0.6, seed };
        fit_network(lists, start.and_then(|scorer| scorer.second.first()), settings)
    }
}

fn fit_network(lists: &Lists, start: Option<&Network>, settings: FitSettings) -> Network {
    start.cloned().unwrap_or_else(|| Network::untrained(lists, &settings)).fit(lists, &settings)
}

pub(super) fn fit(
    view: View<'_>,
    question: Question,
    engagements: &[Act],
    until: Time,
    settings: &TrainSettings,
) -> (Option<Scorer>, ScorerReport) {
    let all = question.training_cases(view.history, engagements, until);
    let most = if question == Question::Discover { MOST_DISCOVERIES } else { MOST_CASES };
    let latest = &all[all.len().saturating_sub(most)..];
    let (training, held_back) = latest.split_at(latest.len() - (latest.len() / 5).min(MOST_HELD_BACK));
    // The built-in scorer has seen every feature, so an ablation neither starts from it nor yields to it.
    let ablation = !settings.without.is_empty();
    let built_in = Scorer::built_in(question);
    let trained = (ablation || latest.len() >= FEWEST_CASES).then(|| {
        let start = (!ablation && training.len() < FRESH_START_CASES).then_some(built_in);
        let examples = Examples { view, question, without: &settings.without, seed: settings.seed };
        let spread: Vec<Case> =
            training.iter().step_by(training.len().div_ceil(FIRST_STAGE_CASES).max(1)).cloned().collect();
        let first = Scorer::fit_first(&examples.first_stage(&spread), start, settings.seed);
        let lists = examples.second_stage(training, &first);
        if question == Question::CatchUp && start.is_none() {
            Scorer::fit_committee(first, &lists, settings.seed)
        } else {
            Scorer::new(first, Scorer::fit_second(&lists, start, settings.seed))
        }
    });
    let report = compare(view, question, training.len(), held_back, trained.as_ref());
    (trained.filter(|_| ablation || report.trained > Some(report.built_in)), report)
}

fn compare(
    view: View<'_>,
    question: Question,
    training_cases: usize,
    held_back: &[Case],
    trained: Option<&Scorer>,
) -> ScorerReport {
    let measure = |case: &Case| {
        let scene = Scene::new(view, &case.query(view.history));
        let relevant = case.relevant(&scene);
        (!relevant.is_empty()).then(|| {
            let trained =
                trained.map_or(0.0, |scorer| reciprocal_rank(&Learned::score_with(scorer, &scene), &relevant));
            let built_in = reciprocal_rank(&Learned::score_with(Scorer::built_in(question), &scene), &relevant);
            [trained, built_in, reciprocal_rank(&Rule::Newest.score(&scene), &relevant)]
        })
    };
    let ranks: Vec<[f64; 3]> = held_back.par_iter().filter_map(measure).collect();
    let mean = |column: usize| ranks.iter().fold(0.0, |sum, ranks| sum + ranks[column]) / ranks.len().max(1) as f64;
    let trained = trained.map(|_| mean(0));
    ScorerReport { question, training_cases, held_back_cases: ranks.len(), trained, built_in: mean(1), newest: mean(2) }
}

/// One over the rank of the best relevant candidate.
fn reciprocal_rank(scores: &[f32], relevant: &[usize]) -> f64 {
    let best = relevant.iter().map(|&place| scores[place]).fold(f32::MIN, f32::max);
    1.0 / scores.iter().filter(|&&score| score >= best).count() as f64
}
