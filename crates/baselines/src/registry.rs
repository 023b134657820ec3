//! Rankers by name: a system, then any suffixes, as in `lda+personal-lifespan`.

use std::sync::Arc;

use ebbtide_engine::{Engine, Learned, Ranker, Rule};
use ebbtide_models::lifespan::Level;

use crate::thesis::{Fading, Naive, PersonalSvr, PersonalWindow, Space, WithLifespans};
use crate::{RankerSettings, tags};

type Fit = fn(&Engine, &RankerSettings) -> Arc<dyn Ranker>;

const SYSTEMS: &[(&str, Fit)] = &[
    ("default", |_, _| Arc::new(Learned)),
    ("random", |_, _| Arc::new(Rule::Random)),
    ("newest", |_, _| Arc::new(Rule::Newest)),
    ("popular", |_, _| Arc::new(Rule::Popular)),
    ("hot", |_, _| Arc::new(Rule::Hot)),
    ("bow", |engine, with| Arc::new(Naive::new(Space::Words, with.cutoff(engine)))),
    ("lda", |engine, with| Arc::new(Naive::new(Space::Topics, with.cutoff(engine)))),
    ("svm", |engine, with| Arc::new(PersonalSvr::new(with.cutoff(engine), with.seed))),
    ("hashtag", |engine, with| Arc::new(Naive::new(Space::Hashtags, with.cutoff(engine)))),
    (tags::LEALPC.name, |engine, with| tags::LEALPC.ranker(engine, with)),
    (tags::LC.name, |engine, with| tags::LC.ranker(engine, with)),
    (tags::LPC.name, |engine, with| tags::LPC.ranker(engine, with)),
    (tags::ILCAUSR.name, |engine, with| tags::ILCAUSR.ranker(engine, with)),
    (tags::CTR.name, |engine, with| tags::CTR.ranker(engine, with)),
    (tags::UEMR.name, |engine, with| tags::UEMR.ranker(engine, with)),
    (tags::BPACMR.name, |engine, with| tags::BPACMR.ranker(engine, with)),
];

/// What may follow a system's name, each after a `+`.
pub const SUFFIXES: [&str; 4] = ["curves", "topic-lifespan", "personal-lifespan", "personal-window"];
/// Curves multiply a score, which makes sense only for a similarity.
const SIMILARITIES: [&str; 3] = ["bow", "lda", "hashtag"];

/// Why there is no such ranker.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum RankerError {
    /// The part before any `+` names no system.
    #[error("there is no ranker {0:?}; choose from {list}", list = names().collect::<Vec<_>>().join(", "))]
    Unknown(String),
    /// A part after a `+` is no suffix, or is repeated.
    #[error("{0:?} cannot follow here; a ranker takes each of these at most once: +{list}", list = SUFFIXES.join(", +"))]
    Suffix(String),
    /// Curves were asked of a system whose score is no similarity.
    #[error("+curves goes only with {list}", list = SIMILARITIES.join(", "))]
    Curves,
    /// The area is out of range.
    #[error("the area must be above 0 and below 1, not {0}")]
    Area(f64),
}

/// The name of every system.
pub fn names() -> impl Iterator<Item = &'static str> {
    SYSTEMS.iter().map(|&(name, _)| name)
}

/// Checks a name without fitting anything, and returns its one spelling: lower case, with the suffixes in order.
pub fn check_name(name: &str) -> Result<String, RankerError> {
    let parsed = Name::parse(name)?;
    Ok([parsed.system].into_iter().chain(parsed.suffixes).collect::<Vec<_>>().join("+"))
}

/// The ranker of this name, fitted to the engine's history and model. Ask again when the model changes.
pub fn ranker(name: &str, engine: &Engine, settings: &RankerSettings) -> Result<Arc<dyn Ranker>, RankerError> {
    let Name { system, fit, suffixes } = Name::parse(name)?;
    if !(settings.area > 0.0 && settings.area < 1.0) {
        return Err(RankerError::Area(settings.area));
    }
    // To the bag of words, each word is a topic with a lifespan of its own.
    let space = if system == "bow" { Space::Words } else { Space::Topics };
    let wrap = |inner, suffix| -> Arc<dyn Ranker> {
        match suffix {
            "curves" => Arc::new(Fading::new(inner)),
            "topic-lifespan" => Arc::new(WithLifespans::new(inner, engine, space, Level::Topic, settings)),
            "personal-lifespan" => {
                Arc::new(WithLifespans::new(inner, engine, space, settings.personal_level(), settings))
            }
            "personal-window" => Arc::new(PersonalWindow::new(inner, settings.cutoff(engine))),
            _ => unreachable!("every suffix is handled"),
        }
    };
    Ok(suffixes.into_iter().fold(fit(engine, settings), wrap))
}

struct Name {
    system: &'static str,
    fit: Fit,
    suffixes: Vec<&'static str>,
}

impl Name {
    /// A space counts as a `+`, since that is what an unescaped `+` in a URL becomes.
    fn parse(name: &str) -> Result<Self, RankerError> {
        let shown = |part: &str| part.chars().take(40).collect();
        let mut parts = name.split(['+', ' ']).filter(|part| !part.is_empty());
        let first = parts.next().unwrap_or_default();
        let found = SYSTEMS.iter().find(|(system, _)| system.eq_ignore_ascii_case(first));
        let &(system, fit) = found.ok_or_else(|| RankerError::Unknown(shown(first)))?;
        let mut unused = SUFFIXES.to_vec();
        for part in parts {
            let place = unused.iter().position(|suffix| suffix.eq_ignore_ascii_case(part));
            unused.remove(place.ok_or_else(|| RankerError::Suffix(shown(part)))?);
        }
        let suffixes: Vec<_> = SUFFIXES.into_iter().filter(|suffix| !unused.contains(suffix)).collect();
        if suffixes.contains(&"curves") && !SIMILARITIES.contains(&system) {
            return Err(RankerError::Curves);
        }
        Ok(Self { system, fit, suffixes })
    }
}
