//! `import`, `export`, `backup`, `stats` and `train`.

use std::fs::File;

use crate::harness::Scratch;

pub const EVENTS: &str = r#"{"type":"follow","user":"ana","target":"bo","time":"2026-03-01T08:00:00Z"}
{"type":"post","id":"p1","author":"bo","text":"Spring tide at noon","time":"2026-03-01T09:00:00Z"}
{"type":"like","user":"ana","post":"p1","time":"2026-03-01T09:20:00Z"}
"#;

fn imported() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("events.jsonl", EVENTS);
    scratch.ok(&["import", "events.jsonl"]);
    scratch
}

#[test]
fn importing_again_from_standard_input_changes_nothing() {
    let scratch = imported();
    let input = File::open(scratch.path("events.jsonl")).unwrap();
    let again = scratch.command(&["import", "-"]).stdin(input).output().unwrap();
    assert!(String::from_utf8_lossy(&again.stdout).contains("already stored (3)"), "{again:?}");
    assert_eq!(scratch.ok(&["export"]), EVENTS);
}

#[test]
fn a_bad_line_is_named_and_costs_its_file_unless_skipped() {
    let scratch = Scratch::new();
    scratch.write("events.jsonl", format!("{EVENTS}{}\n", r#"{"type":"like","time":"2026-03-01T09:20:00Z"}"#));
    let message = scratch.fails(&["import", "events.jsonl"]);
    assert!(["events.jsonl", "4", "`user` is missing"].iter().all(|part| message.contains(part)), "{message}");
    assert_eq!(scratch.ok(&["export"]), "");

    assert_eq!(scratch.json(&["import", "--skip-invalid", "events.jsonl"])["files"][0]["invalid"], 1);
    assert_eq!(scratch.ok(&["export"]), EVENTS);
}

#[test]
fn a_backup_serves_as_a_data_folder() {
    let scratch = imported();
    scratch.ok(&["backup", "copy"]);
    std::fs::remove_dir_all(scratch.path("data")).unwrap();
    assert!(scratch.fails(&["export"]).contains("no events in"));
    assert_eq!(scratch.ok(&["export", "--data", "copy"]), EVENTS);
}

#[test]
fn stats_count_distinct_things() {
    let scratch = imported();
    scratch.write("again.jsonl", EVENTS.replace("09:20", "09:40"));
    scratch.ok(&["import", "again.jsonl"]);
    let stats = scratch.json(&["stats"]);
    assert_eq!(
        ["users", "posts", "reposts", "likes", "follows"].map(|name| stats[name].as_u64().unwrap()),
        [2, 1, 0, 1, 1]
    );
}

#[test]
fn training_succeeds_with_no_events_or_few() {
    for scratch in [Scratch::new(), imported()] {
        assert!(scratch.ok(&["train"]).contains("built-in"));
    }
}

#[test]
fn training_until_before_the_first_post_is_refused() {
    assert!(imported().fails(&["train", "--until", "2020-01-01"]).contains("the model stays as it is"));
}
