//! `collect`, and what a researcher does with its log.

use ebbtide_connectors::collector::mock::{Population, Site};

use crate::harness::Scratch;

#[test]
fn a_collected_log_evaluates_the_same_once_anonymised() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let site = runtime.block_on(Site::start(Population::town("2026-03-01T00:00:00Z".parse().unwrap(), 9)));
    let url = site.url().to_string();
    for source in [&["bluesky", "--appview", &url, "news.test"][..], &["mastodon", &url, "news"]] {
        let (scratch, command) = (Scratch::new(), [&["collect"], source, &["--rate", "1000000"]].concat());
        let report =
            scratch.json(&[&command[..], &["--cut", "2026-03-15", "--until", "2026-03-20", "--targets", "6"]].concat());
        assert_eq!(report["plan"]["since"], "2026-02-15T00:00:00Z");
        assert!(scratch.ok(&command).contains("readers in the log: 6"), "the options need no repeating");

        let anonymised = scratch.ok(&["export", "--anonymise"]);
        assert!(!["reader", "writer", "news"].iter().any(|name| anonymised.contains(name)), "{anonymised}");
        scratch.write("shared.jsonl", anonymised);
        scratch.ok(&["import", "shared.jsonl", "--data", "shared"]);
        let [own, shared] = ["data", "shared"]
            .map(|data| scratch.json(&["eval", "replay", "--cut", "2026-03-15", "--ranker", "newest", "--data", data]));
        assert_eq!([&own["cases"], &shared["cases"]], [6 * 5; 2]);
        // Other ids put the cases in another order, which rounds their sum differently.
        let [own, shared] = [own, shared].map(|result| result["rankers"]["newest"]["mrr"].as_f64().unwrap());
        assert!((own - shared).abs() < 1e-12, "{own} against {shared}");
    }
}
