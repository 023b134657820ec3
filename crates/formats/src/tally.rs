//! The closing account of an import.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

/// What a file gave, and what it held that could not be used. `Display` writes it for a person.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    /// The format, as `--format` names it.
    pub format: &'static str,
    /// Events by type. An event that the file repeats counts each time.
    pub loaded: BTreeMap<&'static str, u64>,
    /// Sound records that have no use in a ranking, by reason.
    pub unused: BTreeMap<&'static str, u64>,
    /// Bad records that the caller skipped.
    pub invalid: u64,
    /// What was assumed, and what the user may want to do next.
    pub notes: Vec<String>,
}

impl Tally {
    /// How many events were loaded.
    pub fn events(&self) -> u64 {
        self.loaded.values().sum()
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let types: Vec<String> = self.loaded.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
        match self.events() {
            0 => write!(formatter, "no events")?,
            1 => write!(formatter, "1 event ({})", types.join(", "))?,
            total => write!(formatter, "{total} events ({})", types.join(", "))?,
        }
        for (reason, count) in &self.unused {
            write!(formatter, "\n  not used: {reason} ({count})")?;
        }
        if self.invalid > 0 {
            write!(formatter, "\n  skipped: invalid records ({})", self.invalid)?;
        }
        self.notes.iter().try_for_each(|note| write!(formatter, "\n  note: {note}"))
    }
}
