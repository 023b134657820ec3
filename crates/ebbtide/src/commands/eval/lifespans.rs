//! The options of `+topic-lifespan` and `+personal-lifespan`.

use std::fmt;

use clap::ValueEnum;
use ebbtide_baselines::{Formula, RankerSettings};

#[derive(clap::Args)]
#[command(next_help_heading = "Lifespan options")]
pub struct LifespanOptions {
    /// How much of the fitted distribution a lifespan covers, above 0 and below 1
    #[arg(long, value_name = "SHARE", value_parser = area, default_value_t = RankerSettings::default().area)]
    area: f64,
    /// How delays become a lifespan
    #[arg(long, value_enum, ignore_case = true, default_value_t = Estimator::Normal)]
    estimator: Estimator,
    /// Also learn from delays of more than 48 hours
    #[arg(long)]
    uncapped: bool,
    /// Set no limit where a reader has no personal lifespan, in place of the topic's
    #[arg(long)]
    personal_only: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Estimator {
    /// The upper end of the central area of a fitted normal distribution
    Normal,
    /// The same with the standard error in place of the standard deviation
    StandardError,
    /// The longest delay
    Maximum,
}

impl LifespanOptions {
    pub fn settings(&self) -> RankerSettings {
        let formula = match self.estimator {
            Estimator::Normal => Formula::Normal,
            Estimator::StandardError => Formula::StandardError,
            Estimator::Maximum => Formula::Maximum,
        };
        let Self { area, uncapped, personal_only, .. } = *self;
        RankerSettings { area, formula, uncapped, personal_only, ..RankerSettings::default() }
    }
}

/// As they would be typed.
impl fmt::Display for LifespanOptions {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let estimator = self.estimator.to_possible_value().expect("no estimator is hidden");
        write!(out, "--area {} --estimator {}", self.area, estimator.get_name())?;
        let switches = [(self.uncapped, " --uncapped"), (self.personal_only, " --personal-only")];
        switches.into_iter().filter(|&(on, _)| on).try_for_each(|(_, switch)| out.write_str(switch))
    }
}

fn area(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&area| area > 0.0 && area < 1.0).ok_or("give a number above 0 and below 1, such as 0.1")
}
