//! `connect mastodon`, against a mock server.

use std::io::{BufRead, BufReader, Write};
use std::process::{Output, Stdio};

use ebbtide_connectors::mock::mastodon::{MockMastodon, TOKEN};
use ebbtide_events::Span;
use tokio::runtime::Runtime;

use crate::harness::Scratch;

/// A server with two posts in the home timeline, which answers for as long as the runtime lives.
fn server() -> (Runtime, MockMastodon) {
    let runtime = Runtime::new().unwrap();
    let server = runtime.block_on(MockMastodon::start());
    for text in ["spring tide", "neap tide"] {
        server.world().post("bo", text, Span::HOUR);
    }
    (runtime, server)
}

fn connect_with_token(scratch: &Scratch, server: &MockMastodon, token: &str) -> Output {
    let mut command = scratch.command(&["connect", "mastodon", &server.address().to_string(), "--no-serve"]);
    command.env("EBBTIDE_MASTODON_TOKEN", token).output().unwrap()
}

#[test]
fn a_token_from_the_environment_loads_the_history_and_is_never_shown() {
    let (scratch, (_runtime, server)) = (Scratch::new(), server());
    let refused = connect_with_token(&scratch, &server, "hunter2");
    let message = String::from_utf8(refused.stderr).unwrap();
    assert!(!refused.status.success() && message.contains("refused the token") && !message.contains("hunter2"));
    assert_eq!(scratch.json(&["connect", "mastodon", "--list"]), serde_json::json!([]));

    assert!(connect_with_token(&scratch, &server, &format!("{TOKEN}\r\n")).status.success());
    let stats = scratch.json(&["stats"]);
    assert_eq!((&stats["posts"], &stats["follows"]), (&2.into(), &1.into()));
    let listed = scratch.json(&["connect", "mastodon", "--list"]);
    assert_eq!((&listed[0]["reader"], &listed[0]["access"]), (&server.user("ana").into(), &"read".into()));
    assert!(!listed.to_string().contains(TOKEN) && !scratch.ok(&["export"]).contains(TOKEN));
}

#[test]
fn a_code_from_the_browser_connects_and_disconnecting_revokes() {
    let (scratch, (_runtime, server)) = (Scratch::new(), server());
    let address = server.address().to_string();
    let mut command = scratch.command(&["connect", "mastodon", &address, "--write", "--no-open", "--no-serve"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut messages = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let page = messages.find_map(|line| line.strip_prefix("Approve Ebbtide at ")?.parse().ok()).unwrap();
    writeln!(child.stdin.take().unwrap(), "{}", server.approve(&page)).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && String::from_utf8(output.stdout).unwrap().contains("may favourite"));
    assert_eq!(server.world().tokens.len(), 2);

    scratch.ok(&["connect", "mastodon", "--disconnect", &format!("@Ana@{}", server.address().host())]);
    assert_eq!((server.world().tokens.len(), scratch.ok(&["connect", "mastodon", "--list"])), (1, String::new()));
    assert_eq!(scratch.json(&["stats"])["posts"], 2);
}

#[test]
fn mistakes_name_their_remedy() {
    let (scratch, (_runtime, server)) = (Scratch::new(), server());
    let fails = |args: &[&str]| scratch.fails(&[&["connect", "mastodon", "--no-open"], args].concat());
    assert!(fails(&["my server"]).contains("write it like"));
    assert!(fails(&[&server.address().to_string(), "--paste-token"]).contains("EBBTIDE_MASTODON_TOKEN"));
    assert!(fails(&["--disconnect", "nobody@tide.example"]).contains("--list"));
}
