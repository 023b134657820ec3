//! The options of named rankers.

use ebbtide_engine::Engine;
use ebbtide_events::Time;
use ebbtide_models::lifespan::{DEFAULT_AREA, Estimator, Level};

/// How named rankers are fitted.
#[derive(Clone, Debug, PartialEq)]
pub struct RankerSettings {
    /// Only what was known before this time, and before the engine's model was trained, is learned from.
    pub until: Time,
    /// Decides every random choice.
    pub seed: u64,
    /// How much of the fitted distribution a lifespan covers, above 0 and below 1.
    pub area: f64,
    /// How samples become a lifespan.
    pub formula: Formula,
    /// Lifespans also learn from delays longer than the candidate window.
    pub uncapped: bool,
    /// A topic without a personal lifespan has no limit, in place of the topic's own, as in the thesis's code.
    pub personal_only: bool,
}

/// The ways to turn samples into a lifespan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Formula {
    /// The upper end of the central area of a fitted normal distribution.
    Normal,
    /// The same with the standard error in place of the standard deviation.
    StandardError,
    /// The longest sample.
    Maximum,
}

impl Default for RankerSettings {
    fn default() -> Self {
        Self {
            until: Time::MAX,
            seed: 1,
            area: DEFAULT_AREA,
            formula: Formula::Normal,
            uncapped: false,
            personal_only: false,
        }
    }
}

impl RankerSettings {
    /// The end of what is learned from. It is [`Time::MAX`] if neither these settings nor the model set one.
    pub fn cutoff(&self, engine: &Engine) -> Time {
        engine.model().trained_until.map_or(self.until, |trained| trained.min(self.until))
    }

    /// The formula at this area.
    pub fn estimator(&self) -> Estimator {
        match self.formula {
            Formula::Normal => Estimator::normal(self.area),
            Formula::StandardError => Estimator::standard_error(self.area),
            Formula::Maximum => Estimator::MAXIMUM,
        }
    }

    /// What a personal lifespan falls back on.
    pub fn personal_level(&self) -> Level {
        if self.personal_only { Level::PersonalOnly } else { Level::Personal }
    }
}
