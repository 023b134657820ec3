//! Times, counts and names as pages put them.

use std::fmt::Display;

use ebbtide_events::Span;
use xxhash_rust::xxh3::xxh3_64;

pub const NOT_PERSONAL: &str = "This page is not yet personal. Like a few posts, or add tags under My interests.";

/// How many hues the stylesheet has.
const HUES: u64 = 12;

/// A post's age, as in `5m`.
pub fn age(span: Span) -> String {
    match span.seconds() as i64 {
        ..60 => "now".into(),
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// A length of time in its largest fitting unit, as in `3 hours`.
pub fn duration(span: Span) -> String {
    let (amount, unit) = match span.seconds() {
        seconds @ ..59.5 => (seconds.max(0.0), "second"),
        seconds @ ..5370.0 if (seconds / 60.0).round() != 60.0 => (seconds / 60.0, "minute"),
        ..171_000.0 => (span.hours(), "hour"),
        _ => (span.days(), "day"),
    };
    counted(amount.round(), unit)
}

pub fn hours(hours: impl Into<f64>) -> String {
    duration(Span::from_hours(hours.into()))
}

/// As in `1 post` and `1,200 posts`.
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = number(count);
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// A whole number with its thousands grouped.
pub fn number(count: impl Display) -> String {
    let mut digits = count.to_string();
    (1..digits.len()).rev().skip(2).step_by(3).for_each(|place| digits.insert(place, ','));
    digits
}

/// A reason or a problem's detail as a sentence.
pub fn sentence(text: &str) -> String {
    let mut characters = text.chars();
    let first: String = characters.next().into_iter().flat_map(char::to_uppercase).collect();
    format!("{first}{}{}", characters.as_str(), if text.ends_with('.') { "" } else { "." })
}

/// The letter that stands in for a missing picture.
pub fn initial(name: &str) -> String {
    name.chars().find(|c| c.is_alphanumeric()).map_or_else(|| "?".into(), |c| c.to_uppercase().take(1).collect())
}

/// The same name always gets the same hue.
pub fn hue(name: &str) -> u64 {
    xxh3_64(name.as_bytes()) % HUES
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_take_the_unit_that_reads_best() {
        let said = [-5, 1, 59, 60, 3599, 4500, 5400, 172_000, 864_000].map(|seconds| duration(Span::SECOND * seconds));
        let expected = "0 seconds, 1 second, 59 seconds, 1 minute, 1 hour, 75 minutes, 2 hours, 2 days, 10 days";
        assert_eq!(said.join(", "), expected);
        assert_eq!([-9, 60, 7200, 172_800].map(|seconds| age(Span::SECOND * seconds)), ["now", "1m", "2h", "2d"]);
    }

    #[test]
    fn thousands_are_grouped() {
        assert_eq!(counted(1_002_030, "post"), "1,002,030 posts");
    }

    #[test]
    fn an_initial_is_one_letter_in_any_script() {
        assert_eq!(["🌊 ßo", "林美玲", "<>"].map(initial), ["S", "林", "?"]);
    }
}
