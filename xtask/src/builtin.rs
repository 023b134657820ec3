//! Fits the scorers that ship in the binary.
//!
//! They serve stores of every size, so they learn from the same readers in several conditions: in the whole
//! community, alone on a one-account store and as newcomers; with trained topics and without.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use ebbtide_engine::cases::{Case, first_engagements};
use ebbtide_engine::{Engine, Examples, History, Model, Question, Scorer, Scorers, TrainSettings, UserIx, train};
use ebbtide_events::{Event, Span, Time};
use ebbtide_models::network::{Lists, Network};
use rayon::prelude::*;

use crate::small::one_account::Community;
use crate::small::{busiest_readers, is_for_fitting, newcomer, spread};

const SEED: u64 = 1;
/// Cases for each question from the whole community, with topics and again without.
const COMMUNITY_CASES: usize = 6_000;
const NEWCOMER_CASES: usize = 3_000;
const NEWCOMER_ENGAGEMENTS: [usize; 6] = [0, 0, 1, 5, 10, 20];
const NEWCOMER_FOLDS: usize = 2;
const ONE_ACCOUNT_READERS: usize = 60;
const ONE_ACCOUNT_CASES: usize = 150;
/// How long the one-account stores have been running, in turn.
const ONE_ACCOUNT_DAYS: [i64; 3] = [30, 60, 90];

/// Fit the built-in scorers on half of a log's readers
#[derive(clap::Args)]
pub struct Args {
    /// An event log in time order
    log: PathBuf,
    /// Use only events before this time
    #[arg(long, value_parser = Time::from_time_or_date, default_value = "2020-06-01")]
    until: Time,
    /// Where to write them
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/engine/src/builtin.bin"))]
    out: PathBuf,
}

/// One question's lists so far.
struct Lesson {
    question: Question,
    /// A provisional first stage, which picks the finalists in every condition.
    picker: Network,
    first: Lists,
    second: Lists,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let mut events = crate::log::read(&self.log)?;
        events.retain(|event| event.known_at() < self.until);
        let history: History = events.iter().collect();
        let settings = TrainSettings { until: self.until, questions: vec![], seed: SEED, ..TrainSettings::default() };
        let trained = Arc::new(train(&history, &settings, &|_| {}));
        // A small store has topics, but too few engagements for curves of its own.
        let small = Model { text: trained.text.clone(), content: trained.content.clone(), ..Model::builtin() };
        let models = [Arc::new(small), Arc::default()];

        let mut engine = Engine::new(history, trained);
        let cases = Question::ALL.map(|question| fitting_cases(engine.history(), question, self.until));
        let mut lessons = Question::ALL.map(|question| Lesson::start(&engine, question, &cases[question as usize]));
        engine.set_model(Arc::default());
        for (lesson, cases) in lessons.iter_mut().zip(&cases) {
            lesson.add(&engine, &spread(cases, COMMUNITY_CASES, 1));
        }
        let readers = busiest_readers(engine.history(), &cases[Question::Now as usize]);
        self.add_one_account_stores(&mut lessons, &events, engine.history(), &readers, &models);
        add_newcomers(&mut lessons, &events, engine.history(), &cases, &models);

        let mut scorers = Scorers::default();
        for (question, scorer) in lessons.par_iter().map(Lesson::finish).collect::<Vec<_>>() {
            scorers.set(question, Some(scorer));
        }
        Ok(std::fs::write(self.out, postcard::to_stdvec(&scorers)?)?)
    }

    fn add_one_account_stores(
        &self,
        lessons: &mut [Lesson],
        events: &[Event],
        full: &History,
        readers: &[UserIx],
        models: &[Arc<Model>],
    ) {
        let community = Community::new(events);
        for (turn, &reader) in readers.iter().take(ONE_ACCOUNT_READERS).enumerate() {
            let start = self.until - Span::DAY * ONE_ACCOUNT_DAYS[turn % ONE_ACCOUNT_DAYS.len()];
            let id = full.user_id(reader);
            let engine = Engine::new(community.seen_by(id, start..self.until), models[turn % models.len()].clone());
            for lesson in lessons.iter_mut().filter(|lesson| lesson.question != Question::Discover) {
                let mut cases = fitting_cases(engine.history(), lesson.question, self.until);
                cases.retain(|case| engine.history().user_id(case.reader) == id && case.at > start + Span::DAY * 2);
                lesson.add(&engine, &spread(&cases, ONE_ACCOUNT_CASES, 0));
            }
        }
    }
}

fn add_newcomers(lessons: &mut [Lesson], events: &[Event], full: &History, cases: &[Vec<Case>], models: &[Arc<Model>]) {
    let readers = busiest_readers(full, &cases[Question::Now as usize]);
    for fold in 0..NEWCOMER_FOLDS {
        let readers: Vec<UserIx> = readers.iter().copied().skip(fold).step_by(NEWCOMER_FOLDS).collect();
        let mut engine =
            Engine::new(newcomer::community_without(events, full, &readers), models[fold % models.len()].clone());
        for (lesson, cases) in lessons.iter_mut().zip(cases) {
            let cases: Vec<Case> = cases.iter().filter(|case| readers.contains(&case.reader)).cloned().collect();
            for (case, &known) in
                spread(&cases, NEWCOMER_CASES / NEWCOMER_FOLDS, 0).iter().zip(NEWCOMER_ENGAGEMENTS.iter().cycle())
            {
                newcomer::with_newcomer(&mut engine, full, case, known, |engine, case| {
                    lesson.add(engine, std::slice::from_ref(case))
                });
            }
        }
    }
}

impl Lesson {
    fn start(engine: &Engine, question: Question, cases: &[Case]) -> Self {
        let (examples, cases) =
            (Examples { view: engine.view(), question, without: &[], seed: SEED }, spread(cases, COMMUNITY_CASES, 0));
        let first = examples.first_stage(&spread(&cases, COMMUNITY_CASES / 2, 0));
        let picker = Scorer::fit_first(&first, None, SEED);
        Self { question, first, second: examples.second_stage(&cases, &picker), picker }
    }

    fn add(&mut self, engine: &Engine, cases: &[Case]) {
        let examples =
            Examples { view: engine.view(), question: self.question, without: &[], seed: self.second.len() as u64 };
        self.first.append(examples.first_stage(&spread(cases, cases.len().div_ceil(2), 0)));
        self.second.append(examples.second_stage(cases, &self.picker));
    }

    fn finish(&self) -> (Question, Scorer) {
        eprintln!("{}: {} cases", self.question.name(), self.second.len());
        let (first, second) =
            (Scorer::fit_first(&self.first, None, SEED), Scorer::fit_second(&self.second, None, SEED));
        (self.question, Scorer::new(first, second))
    }
}

fn fitting_cases(history: &History, question: Question, until: Time) -> Vec<Case> {
    let mut engagements = first_engagements(history, Time::MIN..until);
    engagements.retain(|act| is_for_fitting(history, act.user));
    question.training_cases(history, &engagements, until)
}
