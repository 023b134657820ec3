//! `connect bluesky`, on a simulated network.

use ebbtide_connectors::bluesky::mock::{Network, PASSWORD};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::harness::Scratch;

const NOW: &str = "at://did:plc:ana/app.bsky.feed.generator/ebbtide-now";
const CATCH_UP: &str = "at://did:plc:ana/app.bsky.feed.generator/ebbtide-missed";

fn args(line: &str) -> Vec<&str> {
    ["connect", "bluesky"].into_iter().chain(line.split(' ')).collect()
}

/// A feed whose every address, its own included, is the network's.
fn set_up(runtime: &Runtime) -> (Scratch, Network) {
    let (scratch, network) = (Scratch::new(), runtime.block_on(Network::start()));
    let url = network.settings().plc;
    let port = url.port().unwrap();
    scratch.ok(&args(&format!("setup localhost:{port} --plc {url} --appview {url} --jetstream {url} --allow-private")));
    (scratch, network)
}

#[test]
fn setup_changes_only_what_is_named() {
    let scratch = Scratch::new();
    assert!(scratch.fails(&args("setup")).contains("setup HOSTNAME"));
    assert!(scratch.fails(&args("setup feed.example.com/cats")).contains("no port or path"));
    assert!(scratch.fails(&args("setup feed.example.com --languages english")).contains("en,pt"));
    assert!(!scratch.path("data").exists());

    let mut expected = scratch.json(&args("setup https://Feed.Example.com/ --languages en-GB,PT --keep-everything"));
    assert_eq!([&expected["hostname"], &expected["languages"]], [&json!("feed.example.com"), &json!(["en", "pt"])]);
    (expected["keep_everything"], expected["appview"]) = (false.into(), Value::Null);
    assert_eq!(scratch.json(&args("setup --keep-everything=false --no-appview")), expected);
    assert_eq!(scratch.json(&args("setup")), expected);

    scratch.ok(&args("remove"));
    assert!(scratch.fails(&args("preview")).contains("has no feed"));
}

#[test]
fn setup_does_not_put_other_events_under_retention_unasked() {
    let scratch = Scratch::new();
    scratch.write("old.jsonl", r#"{"type":"post","id":"p","author":"bo","time":"2020-01-01T00:00:00Z"}"#);
    scratch.ok(&["import", "old.jsonl"]);
    assert!(scratch.fails(&args("setup feed.example.com")).contains("--keep-days"));
    assert!(scratch.ok(&args("setup feed.example.com --keep-days 0")).contains("for ever"));
}

#[test]
fn feeds_are_checked_published_and_unpublished() {
    let runtime = Runtime::new().unwrap();
    let (scratch, network) = set_up(&runtime);
    let run = |line: &str, password: &str| {
        let output = scratch.command(&args(line)).env("EBBTIDE_BLUESKY_PASSWORD", password).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
    };
    assert!(run("publish ana.test", PASSWORD).unwrap_err().contains("--no-check"));
    assert!(run("publish ana.test --no-check", "wrong").unwrap_err().contains("app password"));
    assert!(run("publish ana.test --no-check", "").unwrap_err().contains("EBBTIDE_BLUESKY_PASSWORD"));
    let named = |name: &str| format!("publish ana.test --no-check --feed now --name {name}");
    assert!(run(&named(&"x".repeat(25)), PASSWORD).unwrap_err().contains("1 to 24 characters"));
    assert_eq!(network.record(NOW), None);

    assert!(run("publish @Ana.test --no-check", PASSWORD).unwrap().contains("/did:plc:ana/feed/ebbtide-missed"));
    let flags = "🇵🇹".repeat(24);
    run(&named(&flags), PASSWORD).unwrap();
    run("unpublish ana.test --feed catch-up", PASSWORD).unwrap();
    assert_eq!((&network.record(NOW).unwrap()["displayName"], network.record(CATCH_UP)), (&json!(flags), None));
}

#[test]
fn a_preview_fetches_the_account_and_prints_its_page() {
    let runtime = Runtime::new().unwrap();
    let (scratch, network) = set_up(&runtime);
    network.follow("did:plc:ana", "did:plc:bo");
    let post = network.post("did:plc:bo", "Spring tide \u{1b}[31mat noon");
    assert_eq!(scratch.json(&args("preview"))["items"], json!([]));
    let text = scratch.ok(&args("preview ana.test"));
    assert!(text.contains("@bo.test") && text.contains("Spring tide") && !text.contains('\u{1b}'), "{text}");
    let page = scratch.json(&args("preview ana.test --feed catch-up"));
    assert_eq!([&page["items"][0]["post"], &page["question"]], [&json!(post), &json!("catch-up")]);
    assert!(scratch.fails(&args("preview nobody.example")).contains("cannot find the account"));
}
