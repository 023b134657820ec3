//! Topic training beside tomotopy's: the same tokens, one thread each, and one measure of held-out perplexity.

use std::collections::BTreeMap;
use std::fs;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use ebbtide_events::{Event, Time};
use ebbtide_models::kernels::{add_scaled, dot};
use ebbtide_models::lda::{LdaSettings, TopicModel};
use ebbtide_models::sparse;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::CUT;
use super::rig::Rig;
use super::table::Table;

const TOPICS: usize = 100;
const SWEEPS: usize = 100;
/// Expectation-maximisation needs more smoothing than Gibbs sampling to predict as well. `train` uses less.
const PRIOR: f32 = 0.1;
/// One in so many of each author's posts is held out.
const HELD_OUT: usize = 10;
/// Both sides get only the terms that Ebbtide would keep.
const MOST_TERMS: usize = 40_000;
const FEWEST_USES: f32 = 3.0;
const FOLD_IN_STEPS: usize = 50;
const FOLD_IN_PRIOR: f32 = 0.1;

/// Each author's pooled posts as term ids.
struct Documents {
    training: Vec<Vec<u32>>,
    held_out: Vec<Vec<u32>>,
    terms: usize,
}

/// The seconds that a fit took, and its P(term | topic), one row of topics for each term.
type Fit = (f64, Vec<f32>);

pub fn race(rig: &Rig, table: &mut Table) -> Result<()> {
    let documents = Documents::new(&crate::log::read(&rig.log)?, Time::from_time_or_date(CUT)?);
    ensure!(documents.held_out.iter().any(|words| !words.is_empty()), "too few posts before {CUT}");
    let tokens: usize = documents.training.iter().map(Vec::len).sum();
    let (peer_seconds, peer) = tomotopy(rig, &documents)?;
    let (seconds, ours) = ebbtide(&documents)?;
    let work = format!("LDA, {TOPICS} topics, {SWEEPS} sweeps, {tokens} tokens, one thread");
    table.race(&work, seconds, "tomotopy", peer_seconds);
    let [ours, peer] = [ours, peer].map(|probabilities| documents.perplexity(&probabilities));
    table.figure("The same, held-out perplexity (lower is better)", format!("{ours:.0}, against {peer:.0}"));
    Ok(())
}

fn ebbtide(documents: &Documents) -> Result<Fit> {
    let settings = LdaSettings {
        topics: Some(TOPICS),
        sweeps: SWEEPS,
        document_prior: PRIOR,
        term_prior: PRIOR,
        ..LdaSettings::default()
    };
    let (one_thread, start) = (rayon::ThreadPoolBuilder::new().num_threads(1).build()?, Instant::now());
    let model = one_thread.install(|| TopicModel::fit(&documents.training, documents.terms, &settings));
    let seconds = start.elapsed().as_secs_f64();
    let rows = (0..documents.terms as u32).flat_map(|term| model.term_probabilities(term).expect("every term is kept"));
    Ok((seconds, rows.copied().collect()))
}

fn tomotopy(rig: &Rig, documents: &Documents) -> Result<Fit> {
    let (input, output) = (rig.scratch("documents.json"), rig.scratch("topics.f32"));
    let Documents { training, terms, .. } = documents;
    let task = serde_json::json!({ "documents": training, "terms": terms, "topics": TOPICS, "sweeps": SWEEPS });
    fs::write(&input, task.to_string())?;
    let seconds = rig.peer("topics.py", [&input, &output])?["seconds"].as_f64().context("no time")?;
    Ok((seconds, fs::read(output)?.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()))
}

impl Documents {
    fn new(events: &[Event], until: Time) -> Self {
        let mut by_author = BTreeMap::<&str, Vec<&str>>::new();
        for event in events.iter().filter(|event| event.known_at() < until) {
            if let Event::Post(post) = event {
                by_author.entry(&post.author).or_default().push(&post.text);
            }
        }
        let mut ids = FxHashMap::<String, u32>::default();
        let mut pool = |texts: Vec<&str>| {
            let mut parts = [Vec::new(), Vec::new()];
            for (number, text) in (1usize..).zip(texts) {
                for word in ebbtide_text::words(text) {
                    let next = ids.len() as u32;
                    parts[usize::from(number.is_multiple_of(HELD_OUT))].push(*ids.entry(word).or_insert(next));
                }
            }
            parts
        };
        let pooled: Vec<[Vec<u32>; 2]> = by_author.into_values().map(&mut pool).collect();

        let mut uses = sparse::counts(pooled.iter().flat_map(|[training, _]| training).copied());
        uses.retain(|&(_, count)| count >= FEWEST_USES);
        let kept: FxHashMap<u32, u32> = sparse::indices(&sparse::strongest(uses, MOST_TERMS)).zip(0..).collect();
        let renumber = |words: &Vec<u32>| words.iter().filter_map(|word| kept.get(word).copied()).collect::<Vec<_>>();
        let pairs = pooled.iter().map(|[training, held_out]| (renumber(training), renumber(held_out)));
        let (training, held_out) = pairs.filter(|(training, _)| !training.is_empty()).unzip();
        Self { training, held_out, terms: kept.len() }
    }

    /// How surprising the held-out posts are, given each author's topics as fitted to their training posts.
    fn perplexity(&self, probabilities: &[f32]) -> f64 {
        let row = |term: u32| &probabilities[term as usize * TOPICS..][..TOPICS];
        let log_likelihood = |(training, held_out): (&Vec<u32>, &Vec<u32>)| {
            let (counts, mut shares) = (sparse::counts(training.iter().copied()), [1.0; TOPICS]);
            let total = training.len() as f32 + FOLD_IN_PRIOR * TOPICS as f32;
            for _ in 0..FOLD_IN_STEPS {
                let mut pull = [0.0; TOPICS];
                counts
                    .iter()
                    .for_each(|&(term, count)| add_scaled(&mut pull, count / dot(&shares, row(term)), row(term)));
                shares = std::array::from_fn(|topic| (shares[topic] * pull[topic] + FOLD_IN_PRIOR) / total);
            }
            held_out.iter().map(|&term| f64::from(dot(&shares, row(term))).ln()).sum::<f64>()
        };
        let tested = self.training.par_iter().zip(&self.held_out).filter(|(_, held_out)| !held_out.is_empty());
        let total: f64 = tested.map(log_likelihood).sum();
        (-total / self.held_out.iter().map(Vec::len).sum::<usize>() as f64).exp()
    }
}
