//! The candidate windows of the thesis's pilot study.

use std::sync::Arc;

use ebbtide_engine::{History, Query, Ranker, Scene, UserIx};
use ebbtide_events::{Span, Time};

use super::drop_where;
use super::profiles::{Profiles, engagements};

/// The window that is the same for everyone.
pub const FIXED_WINDOW: Span = Span::DAY.times(5);

/// The reader's mean delay before `until`, at most 14 days; or the [`FIXED_WINDOW`] if they never engaged.
pub fn personal_window(history: &History, reader: UserIx, until: Time) -> Span {
    let timed = engagements(history, reader, until).filter(|act| !act.estimated);
    let delays = timed.map(|act| (act.time - history.post(act.post).written).hours());
    let hours: Vec<f64> = delays.filter(|&hours| hours >= 0.0).collect();
    if hours.is_empty() {
        return FIXED_WINDOW;
    }
    Span::from_hours(hours.iter().sum::<f64>() / hours.len() as f64).min(Query::LONGEST_CATCH_UP)
}

/// Drops the candidates last delivered before the reader's [`personal_window`].
pub struct PersonalWindow {
    inner: Arc<dyn Ranker>,
    windows: Profiles<Option<Span>>,
}

impl PersonalWindow {
    /// Puts the window, as it stood before `until`, in front of `inner`.
    pub fn new(inner: Arc<dyn Ranker>, until: Time) -> Self {
        Self { inner, windows: Profiles::new(until) }
    }
}

impl Ranker for PersonalWindow {
    fn score(&self, scene: &Scene<'_>) -> Vec<f32> {
        let measure = |reader, cutoff| Some(personal_window(scene.history(), reader, cutoff));
        let window = self.windows.with(scene, measure, |window| window.unwrap_or(FIXED_WINDOW));
        drop_where(scene, self.inner.score(scene), |candidate| scene.at - candidate.delivered > window)
    }

    fn explain(&self, scene: &Scene<'_>, shown: &[usize]) -> Vec<Vec<String>> {
        self.inner.explain(scene, shown)
    }

    fn shuffles_ties(&self) -> bool {
        self.inner.shuffles_ties()
    }
}
