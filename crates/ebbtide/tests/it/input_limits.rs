//! Endless and deeply nested input is refused by a process that has little memory to spend on it.
#![cfg(target_os = "linux")]

use std::io::Write;
use std::process::Stdio;

use crate::harness::Scratch;

/// What `import -` says of `start` followed by `filler` without end.
fn refusal_of(format: &[&str], start: &str, filler: &str) -> String {
    let scratch = Scratch::new();
    let mut command = scratch.command_after("ulimit -d 2500000", &[&["import", "-"], format].concat());
    let mut import = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut pipe, filler) = (import.stdin.take().unwrap(), filler.repeat((1 << 20) / filler.len()));
    pipe.write_all(start.as_bytes()).unwrap();
    let megabytes = (0..2000).take_while(|_| pipe.write_all(filler.as_bytes()).is_ok()).count();
    drop(pipe);
    let output = import.wait_with_output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.code() == Some(1) && megabytes < 300, "{} after {megabytes} MB: {message}", output.status);
    message
}

#[test]
fn a_line_without_end_is_refused() {
    let message = refusal_of(&[], r#"{"type":"post","id":"p","author":"bo","text":""#, "tide ");
    assert!(message.contains("limit"), "{message}");
}

#[test]
fn nesting_without_end_is_refused() {
    for filler in ["[", r#"{"a":"#] {
        assert!(!refusal_of(&[], r#"{"type":"post","media":"#, filler).is_empty());
    }
}

#[test]
fn a_table_cell_without_end_is_refused() {
    let message =
        refusal_of(&["--format", "csv"], "type,id,author,time,text\npost,p,bo,2026-03-01T09:00:00Z,\"", "tide\n");
    assert!(message.contains("limit"), "{message}");
}
