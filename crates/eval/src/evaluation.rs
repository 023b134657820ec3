//! Runs rankers over a trial, through the code that serves readers.

use std::sync::Arc;

use ebbtide_baselines::thesis::personal_window;
use ebbtide_engine::cases::Case;
use ebbtide_engine::{DROPPED, Engine, Query, Ranker, Scene, Scope, UserIx};
use rayon::prelude::*;

use crate::metrics::Standing;
use crate::protocol::{Protocol, Trial, Window};

/// A ranker under test.
#[derive(Clone)]
pub struct Contender {
    /// Its name in results.
    pub name: String,
    /// The ranker.
    pub ranker: Arc<dyn Ranker>,
    /// In discovery it ranks every eligible post rather than those retrieved, as a baseline should.
    pub exhaustive: bool,
}

/// How every contender did in every case.
pub struct Evaluation {
    /// The protocol.
    pub protocol: Protocol,
    /// The contenders' names.
    pub names: Vec<String>,
    /// The cases. Each reader's are in order of time.
    pub cases: Vec<CaseResult>,
    /// The user of each first engagement in the period, whether or not it is a case.
    pub engagers: Vec<UserIx>,
}

/// How every contender did in one case.
pub struct CaseResult {
    /// Whose case it is.
    pub reader: UserIx,
    /// How many candidates there were.
    pub candidates: usize,
    /// How many posts were relevant.
    pub relevant: usize,
    /// How each contender did.
    pub outcomes: Vec<Outcome>,
}

/// How one contender did in one case.
pub struct Outcome {
    /// The value of each of the protocol's metrics.
    pub values: Vec<f64>,
    /// How many candidates it was given.
    pub scored: usize,
    /// How many of those it did not drop.
    pub listed: usize,
    /// How many of those were relevant.
    pub found: usize,
}

/// A period in which a protocol has nothing to measure.
#[derive(Debug, thiserror::Error)]
#[error("there are no {} cases: {}", .protocol.name(), self.remedy())]
pub struct NoCases {
    protocol: Protocol,
    any_engagements: bool,
}

impl NoCases {
    /// The error for a history with no exactly timed engagement in the period.
    pub fn without_engagements(protocol: Protocol) -> Self {
        Self { protocol, any_engagements: false }
    }

    fn remedy(&self) -> &'static str {
        match (self.protocol, self.any_engagements) {
            (Protocol::Discover, false) => {
                "nobody reposts, likes or bookmarks another's post after the cut. Import such events with their exact times, or choose an earlier --cut"
            }
            (_, false) => {
                "no reader reposts, likes or bookmarks another's post after the cut. Import such events with their exact times and the readers' follows, or choose an earlier --cut; with no follows at all, use `eval discover`"
            }
            (Protocol::Discover, true) => {
                "every engagement after the cut is with a post that was delivered, private or over 48 hours old. Use `eval replay`"
            }
            (_, true) => {
                "no engagement after the cut is with a post that had just been delivered. Import follows dated before the posts, or `deliver` events, or choose an earlier --cut; otherwise use `eval discover`"
            }
        }
    }
}

impl Contender {
    /// A contender that ranks the candidates which a server would give it.
    pub fn new(name: impl Into<String>, ranker: Arc<dyn Ranker>) -> Self {
        Self { name: name.into(), ranker, exhaustive: false }
    }
}

impl Trial {
    /// Calls `visit` in parallel with each case, its scene and the places of its relevant candidates, and returns
    /// the results in order. In discovery, a case whose post was not retrieved has no relevant candidate.
    pub fn map_cases<T: Send>(
        &self,
        engine: &Engine,
        visit: impl Fn(&Case, &Scene<'_>, &[usize]) -> T + Sync,
    ) -> Vec<T> {
        self.moments.par_iter().filter_map(|case| self.visit_case(engine, case, &visit)).collect()
    }

    /// Fails if it is already clear that there will be no cases, so that nothing is trained in vain.
    pub fn check(&self) -> Result<(), NoCases> {
        if self.moments.is_empty() { Err(self.no_cases()) } else { Ok(()) }
    }

    /// Scores every case with every contender. The engine's model must have been fitted before the cut.
    pub fn evaluate(
        &self,
        engine: &Engine,
        contenders: &[Contender],
        case_done: &(dyn Fn() + Sync),
    ) -> Result<Evaluation, NoCases> {
        let scans = |contender: &Contender| contender.exhaustive && self.protocol == Protocol::Discover;
        let cases = self.map_cases(engine, |case, scene, relevant| {
            let whole = contenders.iter().any(scans).then(|| {
                let whole = engine.scene(&Query { scope: Some(Scope::AllPublic), ..case.query(engine.history()) });
                (case.relevant(&whole), whole)
            });
            let measure = |contender: &Contender| match &whole {
                Some((relevant, whole)) if scans(contender) => self.measure(&contender.ranker.score(whole), relevant),
                _ => self.measure(&contender.ranker.score(scene), relevant),
            };
            let outcomes = contenders.iter().map(measure).collect();
            case_done();
            CaseResult::new(case, scene, relevant, outcomes)
        });
        self.conclude(contenders.iter().map(|contender| contender.name.clone()).collect(), cases)
    }

    /// What `visit` makes of one moment, if it is a case.
    pub(crate) fn visit_case<T>(
        &self,
        engine: &Engine,
        case: &Case,
        visit: impl FnOnce(&Case, &Scene<'_>, &[usize]) -> T,
    ) -> Option<T> {
        let window = match self.window {
            Window::Fixed(span) => span,
            Window::Personal => personal_window(engine.history(), case.reader, self.period.start),
        };
        let scene = engine.scene(&Query { window, ..case.query(engine.history()) });
        let relevant = case.relevant(&scene);
        let missed = self.protocol == Protocol::Discover && case.engaged.iter().any(|&post| scene.may_show(post));
        (missed || !relevant.is_empty()).then(|| visit(case, &scene, &relevant))
    }

    pub(crate) fn measure(&self, scores: &[f32], relevant: &[usize]) -> Outcome {
        let mut standings: Vec<Standing> = relevant.iter().map(|&place| Standing::of(scores, place)).collect();
        standings.resize(relevant.len().max(1), Standing::MISSED);
        Outcome {
            values: self.protocol.metrics().iter().map(|metric| (metric.measure)(&standings)).collect(),
            listed: scores.iter().filter(|&&score| score > DROPPED).count(),
            scored: scores.len(),
            found: standings.iter().filter(|&standing| *standing != Standing::MISSED).count(),
        }
    }

    pub(crate) fn conclude(&self, names: Vec<String>, cases: Vec<CaseResult>) -> Result<Evaluation, NoCases> {
        if cases.is_empty() {
            return Err(self.no_cases());
        }
        Ok(Evaluation { protocol: self.protocol, names, cases, engagers: self.engagers.clone() })
    }

    fn no_cases(&self) -> NoCases {
        NoCases { protocol: self.protocol, any_engagements: !self.engagers.is_empty() }
    }
}

impl CaseResult {
    pub(crate) fn new(case: &Case, scene: &Scene<'_>, relevant: &[usize], outcomes: Vec<Outcome>) -> Self {
        Self { reader: case.reader, candidates: scene.candidates().len(), relevant: relevant.len().max(1), outcomes }
    }
}

impl Evaluation {
    /// One contender's mean over cases of one of the protocol's metrics.
    pub fn mean(&self, contender: usize, metric: usize) -> f64 {
        self.cases.iter().map(|case| case.outcomes[contender].values[metric]).sum::<f64>() / self.cases.len() as f64
    }
}
