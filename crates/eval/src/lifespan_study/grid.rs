//! The main experiment: three systems, each scored once and then put behind every variant of the drop rule.

use std::sync::OnceLock;

use ebbtide_baselines::thesis::{Space, fit_lifespans};
use ebbtide_baselines::{Formula, RankerSettings, ranker};
use ebbtide_engine::cases::Case;
use ebbtide_engine::{DROPPED, Engine, Scene};
use ebbtide_models::lifespan::{DropRule, Level, Lifespans};
use rayon::prelude::*;

use crate::{CaseResult, Evaluation, NoCases, Trial};

/// Each system, and the place in [`SPACES`] of what has lifespans for it.
pub(super) const SYSTEMS: [(&str, usize); 3] = [("bow", 0), ("lda", 1), ("svm", 1)];
const SPACES: [Space; 2] = [Space::Words, Space::Topics];
pub(super) const LEVELS: [&str; 2] = ["topic-lifespan", "personal-lifespan"];
pub(super) const AREAS: [f64; 9] = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9];

/// One way to set lifespans.
struct Variant {
    /// What follows the system's name.
    suffix: String,
    level: Level,
    settings: RankerSettings,
}

/// The name of a system behind lifespans at one level, with an area or a switch.
pub(super) fn row_name(system: &str, level: &str, option: impl std::fmt::Display) -> String {
    format!("{system}+{level}@{option}")
}

fn variants(usual: &RankerSettings) -> Vec<Variant> {
    let mut variants = Vec::new();
    for (name, level) in LEVELS.into_iter().zip([Level::Topic, Level::Personal]) {
        let mut add = |option: &str, level, settings| {
            variants.push(Variant { suffix: row_name("", name, option), level, settings });
        };
        for area in AREAS {
            add(&area.to_string(), level, RankerSettings { area, ..*usual });
        }
        add("uncapped", level, RankerSettings { uncapped: true, ..*usual });
        add("maximum", level, RankerSettings { formula: Formula::Maximum, ..*usual });
        add("standard-error", level, RankerSettings { formula: Formula::StandardError, ..*usual });
        if level == Level::Personal {
            add("personal-only", Level::PersonalOnly, usual.clone());
        }
    }
    variants
}

pub(super) fn evaluate(
    engine: &Engine,
    trial: &Trial,
    seed: u64,
    case_done: &(dyn Fn() + Sync),
) -> Result<Evaluation, NoCases> {
    let usual = RankerSettings { until: trial.period.start, seed, ..RankerSettings::default() };
    let variants = variants(&usual);
    let systems = SYSTEMS.map(|(name, space)| (ranker(name, engine, &usual).expect("the name is listed"), space));
    let fit = |space| [false, true].map(|uncapped| fit_lifespans(engine, space, &RankerSettings { uncapped, ..usual }));
    let fits = SPACES.par_iter().map(|&space| (space, fit(space))).collect::<Vec<_>>();

    let of_reader = |moments: &[&Case]| -> Vec<CaseResult> {
        let key = engine.history().user(moments[0].reader).key;
        let limits: Vec<_> =
            fits.iter().map(|(space, fits)| Limits::new(engine, *space, fits, key, &variants)).collect();
        let judge = |case: &Case, scene: &Scene, relevant: &[usize]| {
            let drops: Vec<Vec<u32>> = limits.iter().map(|limits| limits.drops(scene)).collect();
            let mut outcomes = Vec::new();
            for (system, space) in &systems {
                let scores = system.score(scene);
                outcomes.push(trial.measure(&scores, relevant));
                for variant in 0..variants.len() {
                    let kept = |(&score, drops): (&f32, &u32)| if drops >> variant & 1 == 0 { score } else { DROPPED };
                    outcomes.push(
                        trial.measure(&scores.iter().zip(&drops[*space]).map(kept).collect::<Vec<_>>(), relevant),
                    );
                }
            }
            CaseResult::new(case, scene, relevant, outcomes)
        };
        moments.par_iter().inspect(|_| case_done()).filter_map(|case| trial.visit_case(engine, case, judge)).collect()
    };
    let mut moments: Vec<&Case> = trial.moments.iter().collect();
    moments.sort_by_key(|case| engine.history().user_id(case.reader));
    let cases = moments.par_chunk_by(|a, b| a.reader == b.reader).flat_map_iter(of_reader).collect();

    let suffixes = || [""].into_iter().chain(variants.iter().map(|variant| &*variant.suffix));
    let names = SYSTEMS.iter().flat_map(|(system, _)| suffixes().map(move |suffix| format!("{system}{suffix}")));
    trial.conclude(names.collect(), cases)
}

/// One reader's lifespans under every variant. A subject's are worked out once, which is what makes the grid quick.
struct Limits<'a> {
    space: Space,
    rules: Vec<DropRule<'a>>,
    by_subject: Vec<OnceLock<Box<[f64]>>>,
}

impl<'a> Limits<'a> {
    /// `fits` holds the capped lifespans, then the uncapped ones.
    fn new(engine: &Engine, space: Space, fits: &'a [Lifespans; 2], reader: u64, variants: &[Variant]) -> Self {
        assert!(variants.len() <= u32::BITS as usize, "each variant has a bit");
        let rule = |Variant { level, settings, .. }: &Variant| {
            fits[usize::from(settings.uncapped)].rule(reader, *level, settings.estimator())
        };
        let by_subject = vec![OnceLock::new(); space.size(&engine.model().text)];
        Self { space, rules: variants.iter().map(rule).collect(), by_subject }
    }

    /// For each candidate, a bit for each variant that drops it.
    fn drops(&self, scene: &Scene) -> Vec<u32> {
        let mut shortest = vec![0.0; self.rules.len()];
        let of_one = |post| {
            shortest.fill(f64::INFINITY);
            self.space.for_each(&scene.view.model.text, scene.annotation(post), |subject, _| {
                shortest
                    .iter_mut()
                    .zip(self.of(subject))
                    .for_each(|(shortest, &limit)| *shortest = limit.min(*shortest));
            });
            let age = f64::from(scene.age_hours(post));
            shortest.iter().rev().fold(0, |bits, &limit| bits << 1 | u32::from(age > limit))
        };
        scene.candidates().iter().map(|candidate| candidate.post).map(of_one).collect()
    }

    fn of(&self, subject: u32) -> &[f64] {
        let limit = |rule: &DropRule| rule.lifespan(subject).unwrap_or(f64::INFINITY);
        self.by_subject[subject as usize].get_or_init(|| self.rules.iter().map(limit).collect())
    }
}
