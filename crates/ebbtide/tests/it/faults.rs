//! Commands that are killed, or run out of disk, leave a store that is whole.
#![cfg(unix)]

use std::io::Write;
use std::process::{Child, Command, Output, Stdio};
use std::thread;
use std::time::Duration;

use crate::harness::Scratch;
use crate::storage::EVENTS;

/// About 100 bytes a post.
fn posts(count: usize) -> String {
    let post =
        |n| format!(r#"{{"type":"post","id":"n{n}","author":"a{}","text":"tide {n} at the harbour mouth","#, n % 9);
    (0..count).map(|n| post(n) + "\"time\":\"2026-03-01T09:00:00Z\"}\n").collect()
}

fn store_with(events: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("first.jsonl", events);
    scratch.ok(&["import", "first.jsonl"]);
    scratch
}

fn kill(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}

/// What happens to a command when one of its files would pass a size.
pub enum AtTheLimit {
    /// The write fails, as on a full disk.
    Refused,
    /// The system kills it in the middle of the write.
    Killed,
}

pub fn with_little_disk(scratch: &Scratch, fate: AtTheLimit, kilobytes: u32, args: &[&str]) -> Command {
    let signal = match fate {
        AtTheLimit::Refused => "trap '' XFSZ",
        AtTheLimit::Killed => "ulimit -c 0",
    };
    scratch.command_after(&format!("{signal}; ulimit -f {}", kilobytes * 2), args)
}

fn run_with_little_disk(scratch: &Scratch, fate: AtTheLimit, args: &[&str]) -> Output {
    with_little_disk(scratch, fate, 128, args).output().unwrap()
}

#[test]
fn a_killed_import_leaves_nothing_and_can_be_repeated() {
    let scratch = store_with(EVENTS);
    let (mut sent, log) = (String::new(), scratch.path("data/events.db-wal"));
    let mut import = scratch.command(&["import", "-"]).stdin(Stdio::piped()).spawn().unwrap();
    // The pipe stays open, so the import cannot end before it is killed with blocks already written.
    let mut pipe = import.stdin.take().unwrap();
    for line in
        posts(200_000).split_inclusive('\n').take_while(|_| log.metadata().map_or(true, |log| log.len() < 1 << 20))
    {
        pipe.write_all(line.as_bytes()).unwrap();
        sent += line;
    }
    kill(import);
    assert_eq!(scratch.ok(&["export"]), EVENTS);

    scratch.write("again.jsonl", &sent);
    scratch.ok(&["import", "again.jsonl"]);
    assert_eq!(scratch.ok(&["export"]), EVENTS.to_owned() + &sent);
}

#[test]
fn two_imports_at_once_into_a_new_folder_both_succeed() {
    let scratch = Scratch::new();
    scratch.write("one.jsonl", posts(5000));
    scratch.write("two.jsonl", posts(8000));
    thread::scope(|scope| {
        for file in ["one.jsonl", "two.jsonl"] {
            scope.spawn(|| scratch.ok(&["import", file]));
        }
    });
    assert_eq!(scratch.ok(&["export"]).lines().count(), 8000);
}

#[test]
fn a_full_disk_is_a_clear_error_that_costs_nothing_already_stored() {
    let scratch = store_with(EVENTS);
    scratch.write("more.jsonl", posts(20_000));
    let failed = run_with_little_disk(&scratch, AtTheLimit::Refused, &["import", "more.jsonl"]);
    assert!(String::from_utf8_lossy(&failed.stderr).contains("disk is full"), "{failed:?}");
    assert_eq!(failed.status.code(), Some(1));
    assert_eq!(scratch.ok(&["export"]), EVENTS);
}

#[test]
fn a_snapshot_cut_short_by_a_kill_or_a_full_disk_changes_no_answer() {
    let scratch = store_with(&posts(20_000));
    assert_eq!(run_with_little_disk(&scratch, AtTheLimit::Killed, &["stats"]).status.code(), None);
    assert!(scratch.path("data/history.snapshot.part").exists());

    let cramped = run_with_little_disk(&scratch, AtTheLimit::Refused, &["stats"]);
    assert!(String::from_utf8_lossy(&cramped.stdout).contains("20,000"), "{cramped:?}");

    assert_eq!(scratch.json(&["stats"])["posts"], 20_000);
    assert!(scratch.path("data/history.snapshot").exists() && !scratch.path("data/history.snapshot.part").exists());
}

#[test]
fn a_scrub_killed_halfway_is_finished_by_the_next_command() {
    let scratch = store_with(&posts(20_000));
    scratch.write("forget.jsonl", r#"{"type":"forget","user":"a0","time":"2026-03-02T00:00:00Z"}"#);
    assert_eq!(run_with_little_disk(&scratch, AtTheLimit::Killed, &["import", "forget.jsonl"]).status.code(), None);

    assert_eq!(scratch.ok(&["export"]).lines().count(), 20_000 - 20_000_usize.div_ceil(9));
    let log = std::fs::read(scratch.path("data/events.db")).unwrap();
    let log = String::from_utf8_lossy(&log);
    assert!(log.contains("tide 19 at") && !log.contains("tide 18 at"));
}

#[test]
fn training_killed_at_any_moment_leaves_the_events_and_can_be_repeated() {
    let scratch = store_with(&(EVENTS.to_owned() + &posts(2000)));
    let events = scratch.ok(&["export"]);
    for milliseconds in [5, 15, 40, 100, 250] {
        let training = scratch.command(&["train"]).stdout(Stdio::null()).spawn().unwrap();
        thread::sleep(Duration::from_millis(milliseconds));
        kill(training);
        assert_eq!(scratch.ok(&["export"]), events);
    }
    assert!(scratch.json(&["train"])["seconds"].is_number());
}
