//! Measures the built-in scorers on readers that they were not fitted on.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use ebbtide_engine::cases::Case;
use ebbtide_engine::{Engine, History, Learned, Model, Ranker, Rule, Scene, TrainSettings, UserIx, train};
use ebbtide_eval::Protocol;
use ebbtide_eval::metrics::Standing;
use ebbtide_events::{Event, Span, Time};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::one_account::Community;
use super::{busiest_readers, is_for_fitting, newcomer, spread};

const PROTOCOLS: [Protocol; 2] = [Protocol::Replay, Protocol::CatchUp];
const RANKERS: [(&str, &dyn Ranker); 5] = [
    ("built-in", &Learned),
    ("newest", &Rule::Newest),
    ("popular", &Rule::Popular),
    ("hot", &Rule::Hot),
    ("author affinity", &AuthorAffinity),
];
/// How long a one-account store has been running at the cut.
const STORE_AGE: Span = Span::DAY.times(60);
const NEWCOMER_ENGAGEMENTS: [usize; 3] = [0, 5, 20];
const NEWCOMER_CASES: usize = 2_000;

/// Each ranker's headline figure in one case.
type Marks = [f64; RANKERS.len()];

/// Measure the built-in scorers on one-account stores and on new readers
#[derive(clap::Args)]
pub struct Args {
    /// An event log in time order
    log: PathBuf,
    /// Test from this time on
    #[arg(long, value_parser = Time::from_time_or_date, default_value = "2020-07-01")]
    cut: Time,
    /// Test only before this time
    #[arg(long, value_parser = Time::from_time_or_date)]
    until: Option<Time>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let events = crate::log::read(&self.log)?;
        let full: History = events.iter().collect();
        println!("| Store | Figure | Cases | {} |", RANKERS.map(|(name, _)| name).join(" | "));
        println!("|---|---|---|{}", "---|".repeat(RANKERS.len()));
        let cases = PROTOCOLS.map(|protocol| self.held_out_cases(protocol, &full));
        let readers = busiest_readers(&full, &cases[1]);

        let community = Community::new(&events);
        let alone: Vec<_> = readers.par_iter().map(|&reader| self.one_account(&community, &full, reader)).collect();
        for (place, protocol) in PROTOCOLS.into_iter().enumerate() {
            print_row("One account", protocol, alone.iter().flat_map(|marks| marks[place].clone()).collect());
        }
        self.newcomers(&events, &full, &readers, &cases);
        Ok(())
    }

    fn held_out_cases(&self, protocol: Protocol, history: &History) -> Vec<Case> {
        let mut cases = protocol.trial(history, self.cut..self.until.unwrap_or(Time::MAX)).moments;
        cases.retain(|case| !is_for_fitting(history, case.reader));
        cases
    }

    /// Such a store starts with no model at all, and is measured so.
    fn one_account(&self, community: &Community<'_>, full: &History, reader: UserIx) -> [Vec<Marks>; 2] {
        let id = full.user_id(reader);
        let history = community.seen_by(id, self.cut - STORE_AGE..self.until.unwrap_or(Time::MAX));
        let engine = Engine::new(history, Arc::default());
        PROTOCOLS.map(|protocol| {
            let cases = self.held_out_cases(protocol, engine.history());
            let own = cases.iter().filter(|case| engine.history().user_id(case.reader) == id);
            own.filter_map(|case| mark(protocol, &engine, case)).collect()
        })
    }

    fn newcomers(&self, events: &[Event], full: &History, readers: &[UserIx], cases: &[Vec<Case>]) {
        let history = newcomer::community_without(events, full, readers);
        let settings = TrainSettings { until: self.cut, questions: vec![], ..TrainSettings::default() };
        let model: Model = train(&history, &settings, &|_| {});
        let mut engine = Engine::new(history, Arc::new(model));
        for known in NEWCOMER_ENGAGEMENTS {
            for (protocol, cases) in PROTOCOLS.into_iter().zip(cases) {
                let marks = spread(cases, NEWCOMER_CASES, 0).into_iter().filter_map(|case| {
                    newcomer::with_newcomer(&mut engine, full, &case, known, |engine, case| {
                        mark(protocol, engine, case)
                    })?
                });
                print_row(&format!("Reader with {known} engagements"), protocol, marks.collect());
            }
        }
    }
}

fn mark(protocol: Protocol, engine: &Engine, case: &Case) -> Option<Marks> {
    let scene = engine.scene(&case.query(engine.history()));
    let relevant = case.relevant(&scene);
    let measure = |(_, ranker): (&str, &dyn Ranker)| {
        let scores = ranker.score(&scene);
        let standings: Vec<Standing> = relevant.iter().map(|&place| Standing::of(&scores, place)).collect();
        (protocol.metrics()[0].measure)(&standings)
    };
    (!relevant.is_empty()).then(|| RANKERS.map(measure))
}

fn print_row(store: &str, protocol: Protocol, marks: Vec<Marks>) {
    let mean = |ranker: usize| marks.iter().map(|marks| marks[ranker]).sum::<f64>() / marks.len() as f64;
    let means: Vec<String> = (0..RANKERS.len()).map(|ranker| format!("{:.3}", mean(ranker))).collect();
    let figure = protocol.metrics()[0].title;
    println!("| {store} | {} {figure} | {} | {} |", protocol.name(), marks.len(), means.join(" | "));
}

/// The reader's past engagements with the author; for the live question, divided by the post's age.
struct AuthorAffinity;

impl Ranker for AuthorAffinity {
    fn score(&self, scene: &Scene<'_>) -> Vec<f32> {
        let mut engaged: FxHashMap<UserIx, f32> = FxHashMap::default();
        let responses = scene.reader_facts().into_iter().flat_map(|reader| reader.responses.before(scene.habits_until));
        for act in responses.filter(|act| act.kind.is_engagement() && scene.post(act.post).exists()) {
            *engaged.entry(scene.post(act.post).author).or_default() += 1.0;
        }
        let score = |post| {
            let affinity = engaged.get(&scene.post(post).author).unwrap_or(&0.0) + 0.1;
            if scene.question == ebbtide_engine::Question::Now {
                affinity / (scene.age_hours(post) + 1.0)
            } else {
                affinity
            }
        };
        scene.candidates().iter().map(|candidate| score(candidate.post)).collect()
    }
}
