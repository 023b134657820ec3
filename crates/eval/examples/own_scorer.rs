//! Plugs in a scorer of your own, and compares it with time order under replay.
//!
//! Run it with `cargo run -p ebbtide-eval --example own_scorer`.

use std::sync::Arc;

use ebbtide_engine::{Candidate, Engine, Ranker, Rule, Scene};
use ebbtide_eval::{Contender, Evaluation, Protocol};
use ebbtide_events::{Span, Time};
use ebbtide_sim::{Settings, Simulation};

/// Prefers fresh posts by authors whom the reader has responded to.
struct FavouriteAuthors;

impl Ranker for FavouriteAuthors {
    fn score(&self, scene: &Scene<'_>) -> Vec<f32> {
        // The history holds the future too: read the reader's own actions only before `habits_until`.
        let responses = scene.reader_facts().map_or(&[][..], |reader| reader.responses.before(scene.habits_until));
        let score = |candidate: &Candidate| {
            let author = scene.post(candidate.post).author;
            let past = responses.iter().filter(|act| scene.post(act.post).author == author).count();
            (past as f32 + 0.5) / (scene.age_hours(candidate.post) + 2.0)
        };
        scene.candidates().iter().map(score).collect()
    }
}

fn compare() -> Result<Evaluation, Box<dyn std::error::Error>> {
    let settings = Settings::tiny();
    let engine = Engine::new(Simulation::new(&settings)?.collect(), Arc::default());
    let trial = Protocol::Replay.trial(engine.history(), settings.end - Span::DAY * 3..Time::MAX);
    let contenders =
        [Contender::new("mine", Arc::new(FavouriteAuthors)), Contender::new("newest", Arc::new(Rule::Newest))];
    Ok(trial.evaluate(&engine, &contenders, &|| {})?)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let evaluation = compare()?;
    for (contender, name) in evaluation.names.iter().enumerate() {
        println!("{name}: MRR {:.3} over {} simulated cases", evaluation.mean(contender, 0), evaluation.cases.len());
    }
    Ok(())
}

#[test]
fn the_example_beats_time_order() {
    let evaluation = compare().unwrap();
    assert!(evaluation.mean(0, 0) > evaluation.mean(1, 0));
}
