//! Each command and route on the start of the log, on all of it, and on ten copies under different ids.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use ebbtide_events::Event;
use serde_json::Value;

use super::rig::{Rig, run};
use super::table::Table;

/// The fields that hold ids.
const IDS: [&str; 8] = ["id", "author", "user", "post", "target", "reply_to", "quote_of", "mentions"];

pub fn measure(rig: &Rig, table: &mut Table) -> Result<()> {
    let events = crate::log::read(&rig.log)?;
    let first_follower =
        |event: &Event| if let Event::Relation(follow) = event { Some(follow.user.clone()) } else { None };
    let reader = format!("0{}", events.iter().find_map(first_follower).context("the log has no follows")?);
    let sizes = [(&events[..events.len() / 10], 1), (&events[..], 1), (&events[..], 10)];
    let (mut rows, mut routes) = (Vec::new(), Vec::new());
    for (events, copies) in sizes {
        let folder = rig.scratch("commands");
        fs::create_dir(&folder)?;
        let path = |name| folder.join(name).to_string_lossy().into_owned();
        write_copies(events, copies, &folder.join("log.jsonl"))?;
        let cut = events[events.len() * 19 / 20].known_at().to_string();
        let commands: [(_, &[&str]); 13] = [
            ("import", &[&path("log.jsonl")]),
            ("stats", &[]),
            ("export", &[]),
            ("export --anonymise", &[]),
            ("token create", &[&reader]),
            ("backup", &[&path("backup")]),
            ("train", &[]),
            ("rank", &[&reader]),
            ("profile", &[&reader]),
            ("topics", &[]),
            ("eval replay", &["--cut", &cut, "--ranker", "hot"]),
            ("eval catch-up", &["--cut", &cut, "--ranker", "hot"]),
            ("eval discover", &["--cut", &cut, "--ranker", "hot"]),
        ];
        rows.resize(commands.len(), ("", Vec::new()));
        for ((name, args), row) in commands.into_iter().zip(&mut rows) {
            row.0 = name;
            row.1.push(run(rig.ebbtide(&folder.join("data")).args(name.split(' ')).args(args))?.to_string());
        }
        // The last event alone could be a stray, long after the others.
        let late = events[events.len() * 99 / 100].known_at();
        routes.push(super::routes::measure(rig, &folder.join("data"), &reader, late)?);
        fs::remove_dir_all(folder)?;
    }
    for (name, runs) in rows {
        table.figure(&format!("`{name}` at a tenth, once and ten times the log"), runs.join("; "));
    }
    for (place, (name, _)) in routes[0].iter().enumerate() {
        let times: Vec<&str> = routes.iter().map(|size| size[place].1.as_str()).collect();
        table.figure(&format!("HTTP {name}, likewise"), times.join("; "));
    }
    Ok(())
}

fn write_copies(events: &[Event], copies: usize, path: &Path) -> Result<()> {
    let mut output = BufWriter::new(File::create(path)?);
    for event in events {
        let fields: Value = serde_json::from_str(&event.to_json())?;
        (0..copies).try_for_each(|copy| writeln!(output, "{}", renamed(fields.clone(), copy)))?;
    }
    Ok(output.flush()?)
}

fn renamed(mut event: Value, copy: usize) -> Value {
    for field in IDS {
        let ids = match event.get_mut(field) {
            Some(Value::Array(ids)) => ids,
            Some(id) => std::slice::from_mut(id),
            None => continue,
        };
        ids.iter_mut().for_each(|id| *id = format!("{copy}{}", id.as_str().unwrap_or_default()).into());
    }
    event
}
