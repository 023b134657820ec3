use anyhow::Result;
use ebbtide_engine::Profile;
use ebbtide_events::Time;
use ebbtide_report::{Cell, Report, Table};

use super::topics::{hours, named};
use crate::global::Global;
use crate::{reader, terminal};

/// Show a reader's topics with their half-lives, and their tags and recent subjects
#[derive(clap::Args)]
pub struct Args {
    /// The reader's id or handle
    reader: String,
    /// Use only what was known before this time or date [default: now]
    #[arg(long, value_name = "TIME", value_parser = Time::from_time_or_date)]
    at: Option<Time>,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let service = global.load_service()?;
        let engine = service.engine();
        let profile =
            engine.profile(&reader::resolve(engine.history(), &self.reader)?, self.at.unwrap_or_else(Time::now));
        if engine.model().trained_until.is_none() {
            terminal::note("Nothing is trained yet. `ebbtide train` learns topics, tags and half-lives.");
        }
        global.report(&profile, |out| out.write_all(describe(&profile).to_text().as_bytes()))
    }
}

fn describe(profile: &Profile) -> Report {
    let Profile { reader, half_life_hours, topics, entities, lifespans, muted_words, .. } = profile;
    let mut report = Report::new(reader);
    let group = profile.group.map(|group| format!(", and reads like group {group}")).unwrap_or_default();
    let who = if profile.known { reader } else { "A typical reader" };
    report.paragraph(format!("{who} has a half-life of {half_life_hours:.1} hours{group}."));
    if !topics.is_empty() {
        let header = ["Topic", "Interest", "Half-life (h)", "Overall (h)", "Lifespan (h)", "Label", "More words"];
        let mut table = Table::new(header);
        for topic in topics {
            let numbers = [(topic.id as usize).into(), Cell::Share(topic.interest.into())];
            let [own, overall] = [topic.half_life_hours, topic.overall_half_life_hours].map(|life| Some(life.into()));
            let hours = [own, overall, topic.lifespan_hours].map(hours);
            table.row(numbers.into_iter().chain(hours).chain(named(&topic.label, &topic.words)));
        }
        report.table(table);
    }
    let tags = |given| profile.tags.iter().filter(move |tag| tag.given == given);
    let lists: [(&str, Vec<String>); _] = [
        ("Given tags", tags(true).map(|tag| tag.word.clone()).collect()),
        ("Learned tags", tags(false).map(|tag| format!("{} ({:.2})", tag.word, tag.weight)).collect()),
        ("Recent subjects", entities.iter().map(|entity| entity.name.clone()).collect()),
        ("Own lifespans", lifespans.iter().map(|set| format!("{} ({:.1} h)", set.word, set.hours)).collect()),
        ("Muted words", muted_words.clone()),
    ];
    for (title, items) in lists.into_iter().filter(|(_, items)| !items.is_empty()) {
        report.paragraph(format!("{title}: {}", items.join(", ")));
    }
    report
}
