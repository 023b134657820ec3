//! Keeps requests within the allowance that a server announces, which the reader's other apps may share.

use std::collections::HashMap;
use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use parking_lot::Mutex;
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use tokio::time::Instant;
use url::{Origin, Url};

use super::Failure;

/// No header can stop a source for longer.
const LONGEST_HOLD: Duration = Duration::from_secs(3600);
/// The longest that a person is kept waiting for an allowance.
const PATIENCE: Duration = Duration::from_secs(3);
/// A reset above this is a Unix time, and below it a number of seconds.
const FIRST_UNIX_TIME: u64 = 1_000_000_000;

/// How much of an allowance a request may use. The lower ones pause first, so that the higher ones still pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Priority {
    /// Fetching history: leaves half.
    Background,
    /// Staying up to date: leaves a third.
    Routine,
    /// A person is waiting: may use all, and fails rather than wait long.
    Interactive,
}

impl Priority {
    const ALL: [Self; 3] = [Self::Background, Self::Routine, Self::Interactive];

    fn reserve(self, limit: u64) -> u64 {
        match self {
            Self::Background => limit / 2,
            Self::Routine => limit / 3,
            Self::Interactive => 0,
        }
    }
}

/// Until when each origin is left alone. A hold is never shortened: Mastodon has several limits, and each reply
/// describes only one.
#[derive(Debug, Default)]
pub(super) struct Pacer(Mutex<HashMap<(Origin, Priority), Instant>>);

impl Pacer {
    pub async fn admit(&self, url: &Url, priority: Priority) -> Result<(), Failure> {
        while let Some(wait) = self.wait(url, priority) {
            if priority == Priority::Interactive && wait > PATIENCE {
                return Err(Failure::Limited(wait));
            }
            tracing::debug!(host = url.host_str(), ?wait, ?priority, "waiting for the request allowance");
            tokio::time::sleep(wait).await;
        }
        Ok(())
    }

    pub fn observe(&self, url: &Url, status: StatusCode, headers: &HeaderMap) {
        let now = Instant::now();
        for priority in Priority::ALL {
            let Some(wait) = hold(status, headers, priority) else { continue };
            let mut holds = self.0.lock();
            holds.retain(|_, until| *until > now);
            let until = holds.entry((url.origin(), priority)).or_insert(now);
            *until = (now + wait.min(LONGEST_HOLD)).max(*until);
        }
    }

    fn wait(&self, url: &Url, priority: Priority) -> Option<Duration> {
        let until = *self.0.lock().get(&(url.origin(), priority))?;
        until.checked_duration_since(Instant::now()).filter(|wait| !wait.is_zero())
    }
}

/// How long this reply asks requests of `priority` to stay away.
fn hold(status: StatusCode, headers: &HeaderMap, priority: Priority) -> Option<Duration> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let allowance = |part| header(&format!("x-ratelimit-{part}")).or_else(|| header(&format!("ratelimit-{part}")));
    let number = |part| allowance(part)?.parse::<u64>().ok();
    // By the server's own clock, since ours may be wrong.
    let now = header("date").and_then(instant).unwrap_or_else(Timestamp::now);
    let until = |text: &str| match text.parse::<u64>() {
        Ok(seconds) if seconds < FIRST_UNIX_TIME => Some(Duration::from_secs(seconds)),
        _ => now.duration_until(instant(text)?).try_into().ok(),
    };
    let asked = header("retry-after").filter(|_| !status.is_success()).and_then(until);
    let low = number("remaining").zip(number("limit")).is_some_and(|(left, limit)| left <= priority.reserve(limit));
    let spent = low || (status == StatusCode::TOO_MANY_REQUESTS && asked.is_none());
    asked.max(allowance("reset").filter(|_| spent).and_then(until))
}

/// Bluesky writes Unix seconds, Mastodon RFC 3339 and HTTP itself RFC 2822.
fn instant(text: &str) -> Option<Timestamp> {
    match text.parse() {
        Ok(seconds) => Timestamp::from_second(seconds).ok(),
        Err(_) => text.parse().or_else(|_| DateTimeParser::new().parse_timestamp(text)).ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(status: u16, headers: &[(&'static str, &str)]) -> [Option<u64>; 3] {
        let dated = headers.iter().chain(&[("date", "Sun, 01 Mar 2026 09:00:00 GMT")]);
        let headers = dated.map(|&(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        Priority::ALL.map(|priority| Some(hold(status.try_into().unwrap(), &headers, priority)?.as_secs()))
    }

    #[test]
    fn lower_priorities_pause_first() {
        let reset = ("x-ratelimit-reset", "2026-03-01T09:05:00.979775Z");
        let with = |left| holds(200, &[("x-ratelimit-limit", "300"), ("x-ratelimit-remaining", left), reset]);
        assert_eq!(with("151"), [None; 3]);
        assert_eq!(with("150"), [Some(300), None, None]);
        assert_eq!(with("100"), [Some(300), Some(300), None]);
        assert_eq!(with("0"), [Some(300); 3]);
    }

    #[test]
    fn a_refusal_holds_everything_however_it_is_dated() {
        assert_eq!(holds(429, &[("ratelimit-reset", "1772355660")]), [Some(60); 3]);
        assert_eq!(holds(503, &[("retry-after", "30")]), [Some(30); 3]);
        assert_eq!(holds(429, &[("retry-after", "Sun, 01 Mar 2026 09:00:10 GMT")]), [Some(10); 3]);
        assert_eq!(holds(429, &[("retry-after", "soon"), ("x-ratelimit-reset", "2020-01-01T00:00:00Z")]), [None; 3]);
    }
}
