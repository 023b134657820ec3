//! The part of a report that shows lifespans by topic, and fitted attention curves against what then happened.

use std::collections::BTreeMap;
use std::ops::Range;

use ebbtide_engine::{Delays, Engine, Topic};
use ebbtide_events::Time;
use ebbtide_models::attention::{Attention, Sample};
use ebbtide_report::{Axis, Cell, Plot, Report, Series, Table};

const PLOTTED_TOPICS: usize = 16;
/// With fewer engagements, an observed curve is mostly noise.
const FEWEST_SAMPLES: usize = 30;
const AGES: [f32; 11] = [0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 48.0];

/// The delays of the posts of `period`, which no model fitted before it has seen.
pub(crate) fn held_out<'a>(engine: &'a Engine, period: &Range<Time>) -> Vec<Sample<'a>> {
    let end = engine.history().last_activity(period.end).map_or(period.start, Time::next);
    Delays::during(engine.view(), period.start..end.max(period.start)).samples()
}

/// Adds what the engine's model says of lifespans, and holds it against the engagements of `period`.
pub fn report_attention(engine: &Engine, period: &Range<Time>, report: &mut Report) {
    let topics = engine.topics();
    if topics.is_empty() {
        return;
    }
    let (attention, samples) = (&engine.model().attention, held_out(engine, period));
    report.heading("Fitted against observed curves").paragraph(
        "Lines are the attention curves, fitted before the cut. Dots are the engagements after it that came within \
         48 hours of their post.",
    );
    let by_group = split(&samples, |sample| attention.group(sample.reader));
    let by_topic = split(&samples, |sample| sample.topics.first().map(|topic| topic.index()));
    let mut busiest: Vec<_> = topics.iter().filter_map(|topic| Some((topic, by_topic.get(&topic.id)?))).collect();
    busiest.sort_by_key(|(_, samples)| std::cmp::Reverse(samples.len()));
    busiest.truncate(PLOTTED_TOPICS);
    busiest.sort_by(|a, b| a.0.half_life_hours.total_cmp(&b.0.half_life_hours));
    busiest.drain(busiest.len().min(2)..busiest.len().saturating_sub(2).max(busiest.len().min(2)));

    let groups = by_group.iter().map(|(group, samples)| fitted(&format!("group {group}"), samples, attention));
    let groups = [fitted("everyone", &samples, attention)].into_iter().chain(groups).collect();
    let extremes = busiest.iter().map(|(topic, samples)| fitted(&topic.label, samples, attention)).collect();
    for (title, series) in [("By group of readers", groups), ("The quickest and slowest busy topics", extremes)] {
        report.plot(Plot::lines(title, Axis::logarithmic("Age of the post (hours)"), "Share still to come", series));
    }
    report_topics(&topics, report);
}

fn report_topics(topics: &[Topic], report: &mut Report) {
    let mut largest: Vec<&Topic> = topics.iter().take(PLOTTED_TOPICS).collect();
    largest.sort_by(|a, b| a.half_life_hours.total_cmp(&b.half_life_hours));
    let lifespan = |topic: &Topic| topic.lifespan_hours.unwrap_or(f64::NAN);
    let bars = |hours: fn(&Topic) -> f64| largest.iter().map(move |topic| (topic.label.clone(), hours(topic)));
    report.heading("Lifespan by topic");
    report.plot(Plot::bars("Half-lives of the largest topics", "Hours", bars(|topic| topic.half_life_hours.into())));
    report.plot(Plot::bars("Their lifespans at area 0.1", "Hours", bars(lifespan)));
    let mut table = Table::new(["Topic", "Share", "Half-life (h)", "Lifespan (h)", "Words"]);
    for topic in topics {
        let [half_life, lifespan] = [topic.half_life_hours.into(), lifespan(topic)].map(|hours| Cell::Number(hours, 1));
        let share = Cell::Share(topic.share.into());
        table.row([(topic.id as usize).into(), share, half_life, lifespan, topic.words.join(" ").into()]);
    }
    report.table(table);
}

fn split<'a, K: Ord>(samples: &[Sample<'a>], key: impl Fn(&Sample) -> Option<K>) -> BTreeMap<K, Vec<Sample<'a>>> {
    let mut parts = BTreeMap::<K, Vec<Sample>>::new();
    for (key, sample) in samples.iter().filter_map(|sample| Some((key(sample)?, sample))) {
        parts.entry(key).or_default().push(*sample);
    }
    parts.retain(|_, samples| samples.len() >= FEWEST_SAMPLES);
    parts
}

/// Each engagement's own curve is cut off where it could no longer have been seen, as the observed delays are.
fn fitted(name: &str, samples: &[Sample], attention: &Attention) -> Series {
    let curves = attention.curves_of(samples);
    let count = samples.len() as f64;
    let expected = |age: f32| {
        let later = curves.iter().zip(samples).map(|(curve, sample)| {
            let unseen = curve.remaining(sample.observable);
            f64::from((curve.remaining(age) - unseen).max(0.0) / (1.0 - unseen).max(f32::EPSILON))
        });
        (f64::from(age), later.sum::<f64>() / count)
    };
    let observed =
        |age: f32| (f64::from(age), samples.iter().filter(|sample| sample.delay > age).count() as f64 / count);
    Series::fitted(name, AGES.map(expected), AGES.map(observed))
}
