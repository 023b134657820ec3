//! Status: the sources, the model and how well it ranks.

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use ebbtide_connectors::mastodon::{Access, Account};
use ebbtide_connectors::{SourceState, SourceStatus};
use ebbtide_engine::{Model, Question, ScorerReport, Stats};
use ebbtide_events::{Span, Time};

use super::viewer::Viewer;
use super::wording;
use crate::{App, Problem};

#[derive(Template)]
#[template(path = "status.html")]
struct Status {
    now: Time,
    sources: Vec<SourceStatus>,
    account: Option<Account>,
    newest_post: Option<Time>,
    service: ebbtide_service::Status,
    topics: usize,
    accuracy: Vec<Accuracy>,
    /// For the operator alone.
    stats: Option<Stats>,
}

/// Mean reciprocal ranks on the engagements that the last training held back.
struct Accuracy {
    title: &'static str,
    cases: usize,
    ranked: f64,
    by_time: f64,
    trained_here: bool,
}

pub async fn show(State(app): State<App>, viewer: Viewer) -> Result<Response, Problem> {
    app.reading(move |app| {
        let (now, service) = (Time::now(), app.service.status()?);
        let sources = match &viewer.caller.reader {
            Some(reader) => app.mastodon.status(reader)?.map(|(source, _)| source).into_iter().collect(),
            None => app.sources.sources(now),
        };
        let account = viewer.reader.as_deref().and_then(|reader| app.mastodon.account(reader));
        let status = {
            let engine = app.service.engine();
            let (history, model) = (engine.history(), engine.model());
            let measured = model.reports.iter().filter(|report| report.held_back_cases > 0);
            Status {
                now,
                sources,
                account,
                newest_post: history.posts_during(Time::MIN..now).next_back().map(|act| act.time),
                service,
                topics: model.text.topics.topic_count(),
                accuracy: measured.map(|report| Accuracy::new(model, report)).collect(),
                stats: viewer.is_operator().then(|| history.stats()),
            }
        };
        viewer.page(app, "Status", status)
    })
    .await
}

impl Accuracy {
    fn new(model: &Model, report: &ScorerReport) -> Self {
        let trained = report.trained.filter(|_| model.scorers.get(report.question).is_some());
        let title = match report.question {
            Question::Now => "Now",
            Question::CatchUp => "Catch up",
            Question::Discover => "Discover",
        };
        let (ranked, trained_here) = (trained.unwrap_or(report.built_in), trained.is_some());
        Self { title, cases: report.held_back_cases, ranked, by_time: report.newest, trained_here }
    }
}

impl Status {
    /// A bar's length in percent. All bars share one scale.
    fn bar(&self, value: &f64) -> f64 {
        let values = self.accuracy.iter().flat_map(|accuracy| [accuracy.ranked, accuracy.by_time]);
        (100.0 * value / values.fold(f64::MIN_POSITIVE, f64::max)).round()
    }

    fn ago(&self, time: &Time) -> String {
        format!("{} ago", wording::duration(self.now - *time))
    }
}

fn is_failing(source: &SourceStatus) -> bool {
    matches!(source.state, SourceState::Retrying | SourceState::Stopped)
}

fn lag(source: &SourceStatus) -> Option<String> {
    source.lag_seconds.map(|seconds| wording::duration(Span::SECOND * seconds as i64))
}
