use anyhow::Result;
use ebbtide_engine::Topic;
use ebbtide_report::{Cell, Table};
use serde::Serialize;

use crate::global::Global;
use crate::terminal;

/// List the learned topics, and how long each holds attention
///
/// Half of a typical reader's engagements with a topic come within its half-life. `+topic-lifespan` drops its posts
/// at the lifespan.
#[derive(clap::Args)]
pub struct Args {}

#[derive(Serialize)]
struct Topics {
    topics: Vec<Topic>,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let listed = Topics { topics: global.load_service()?.engine().topics() };
        if listed.topics.is_empty() {
            terminal::note("There are no topics yet. `ebbtide train` finds them in public posts.");
        }
        global.report(&listed, |out| {
            let mut table = Table::new(["Topic", "Share", "Half-life (h)", "Lifespan (h)", "Label", "More words"]);
            for topic in &listed.topics {
                let numbers = [(topic.id as usize).into(), Cell::Share(topic.share.into())];
                let hours = [hours(Some(topic.half_life_hours.into())), hours(topic.lifespan_hours)];
                table.row(numbers.into_iter().chain(hours).chain(named(&topic.label, &topic.words)));
            }
            if listed.topics.is_empty() { Ok(()) } else { write!(out, "{table}") }
        })
    }
}

/// A duration, or a dash for none.
pub fn hours(hours: Option<f64>) -> Cell {
    Cell::Number(hours.unwrap_or(f64::NAN), 1)
}

/// A topic's label, and those of its words that the label lacks.
pub fn named(label: &str, words: &[String]) -> [Cell; 2] {
    let more = words.iter().map(String::as_str).filter(|word| !label.split(", ").any(|part| part == *word));
    [label.into(), more.collect::<Vec<_>>().join(" ").into()]
}
