//! What a reader should know of their Mastodon account's sync.

use ebbtide_connectors::mastodon::Progress;
use ebbtide_connectors::{SourceState, SourceStatus};
use ebbtide_events::Time;

use super::wording;

const MOST_NAMED: usize = 5;

/// The sentences that go above every page. There are none while all is well.
pub fn notices(source: &SourceStatus, progress: &Progress, now: Time) -> Vec<String> {
    let cause = || source.last_error.as_deref().map(wording::sentence).unwrap_or_default();
    let trouble = match source.state {
        SourceState::Stopped => {
            Some(format!("{} is no longer synced; sign in with it again. {}", source.name, cause()))
        }
        SourceState::Retrying => Some(format!("New posts are not arriving, and Ebbtide keeps trying. {}", cause())),
        _ => None,
    };
    let history = progress.loading_history.then(|| "Your history is still loading, so the order will improve.".into());
    let gap = progress.gap.as_ref().map(|gap| {
        let [from, to] = [gap.start, gap.end].map(|time| wording::duration(now - time));
        let outlook = match &progress.missed[..] {
            _ if progress.pending > 0 => "are still being fetched".into(),
            [] => "may be missing".into(),
            missed if missed.len() > MOST_NAMED => format!("are missing for {} accounts and hashtags", missed.len()),
            missed => format!("are missing for {}", missed.join(", ")),
        };
        format!("Posts from between {from} and {to} ago {outlook}.")
    });
    [trouble, history, gap].into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use ebbtide_connectors::Health;
    use ebbtide_events::Span;

    use super::*;

    #[test]
    fn a_gap_and_a_stopped_sync_are_told() {
        let (now, monitor) = (Time::now(), Health::default().monitor("mastodon", "ana@sea.example"));
        let mut progress = Progress { loading_history: false, gap: None, pending: 0, missed: Vec::new() };
        assert!(notices(&monitor.status(now), &progress, now).is_empty());

        monitor.stopped(&"the token was refused");
        (progress.gap, progress.missed) = (Some(now - Span::HOUR * 10..now - Span::HOUR * 4), vec!["bo".into()]);
        let expected = [
            "ana@sea.example is no longer synced; sign in with it again. The token was refused.",
            "Posts from between 10 hours and 4 hours ago are missing for bo.",
        ];
        assert_eq!(notices(&monitor.status(now), &progress, now), expected);
    }
}
