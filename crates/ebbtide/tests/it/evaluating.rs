use std::collections::BTreeSet;
use std::fs;

use ebbtide_events::{Event, Span, Tie, Time, Verb};
use serde_json::Value;

use crate::harness::Scratch;

const STUDY: [&str; 2] = ["eval", "lifespan-study"];

fn imported(events: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("events.jsonl", events);
    scratch.ok(&["import", "events.jsonl"]);
    scratch
}

fn simulated() -> String {
    Scratch::new().ok(&["simulate", "--preset", "tiny", "--end", "2026-03-11", "--readers", "20", "--posts", "1000"])
}

/// One post a day, always reposted after an hour by `quick`. `=slow` does so too, but after 30 hours from the cut on.
fn two_readers() -> Scratch {
    let day = |number| Time::from_time_or_date("2026-03-01").unwrap() + Span::DAY * number;
    let mut events: Vec<_> =
        ["quick", "=slow"].map(|reader| Event::relation(Tie::Follow, reader, "news", day(0))).into();
    for number in 0..12 {
        let (post, late) = (format!("p{number}"), if number < 9 { 1 } else { 30 });
        events.push(Event::post(&post, "news", "storm flood <script>rain", day(number)));
        events.push(Event::action(Verb::Repost, "quick", &post, day(number) + Span::HOUR));
        events.push(Event::action(Verb::Repost, "=slow", &post, day(number) + Span::HOUR * late));
    }
    imported(&events.iter().map(|event| event.to_json() + "\n").collect::<String>())
}

#[test]
fn an_empty_list_is_a_miss_and_every_ranker_has_the_same_readers() {
    let scratch = two_readers();
    let args = ["eval", "replay", "--cut", "2026-03-10", "--ranker", "newest,newest+personal-lifespan"];
    let results = scratch.json(&[&args[..], &["--csv", "readers.csv"]].concat());
    let (plain, dropping) = (&results["rankers"]["newest"], &results["rankers"]["newest+personal-lifespan"]);
    assert_eq!([&results["cases"], &plain["empty_lists"], &dropping["empty_lists"]], [6, 0, 3]);
    for metric in ["mrr", "s5", "s10"] {
        assert_eq!(dropping[metric], 0.5, "{metric}");
    }
    let csv = fs::read_to_string(scratch.path("readers.csv")).unwrap();
    assert_eq!(csv.lines().count(), 1 + 2 * 2);
    assert!(csv.contains("\n'=slow,newest+personal-lifespan,3,3,0,0,0\n"), "{csv}");
    assert!(scratch.ok(&args).contains("Empty lists"));
}

#[test]
fn the_window_decides_which_engagements_are_cases() {
    let scratch = two_readers();
    for (window, cases) in [("2", 3), ("personal", 3), ("120", 6)] {
        let results =
            scratch.json(&["eval", "replay", "--cut", "2026-03-10", "--ranker", "random", "--window", window]);
        assert_eq!([&results["cases"], &results["engagements"]], [cases, 6], "{window}");
    }
}

#[test]
fn a_study_of_two_readers_confirms_nothing() {
    let scratch = two_readers();
    let study = scratch.json(&[&STUDY[..], &["--cut", "2026-03-10", "--report", "study.html"]].concat());
    assert_eq!(each(&study["hypotheses"], "confirmed"), [false; 4]);
    assert!(!fs::read_to_string(scratch.path("study.html")).unwrap().contains("<script"));
}

#[test]
fn bad_options_are_refused_before_any_work() {
    let scratch = Scratch::new();
    for (args, hint) in [
        (&["replay", "--area", "1"][..], "below 1"),
        (&["replay", "--window", "0"], "personal"),
        (&["catch-up", "--window", "5"], "replay"),
        (&["replay", "--report", "missing/report.html"], "no folder missing"),
        (&["replay", "--report", "a", "--csv", "a"], "same file"),
        (&["lifespan-study", "--lexicon", "missing.tsv"], "missing.tsv"),
    ] {
        assert!(scratch.fails(&[&["eval"], args].concat()).contains(hint), "{args:?}");
    }
}

#[test]
fn the_study_gives_the_figures_of_the_named_rankers() {
    let scratch = imported(&simulated());
    let study = scratch.json(&STUDY);
    let rankers = "bow+topic-lifespan,lda+personal-lifespan,svm+personal-lifespan,lda+curves,svm";
    for (options, row) in [
        (&["--area", "0.7"][..], "0.7"),
        (&["--uncapped"], "uncapped"),
        (&["--estimator", "maximum"], "maximum"),
        (&["--estimator", "standard-error"], "standard-error"),
    ] {
        let named = &scratch.json(&[&["eval", "replay", "--ranker", rankers], options].concat())["rankers"];
        for name in rankers.split(',').take(3) {
            assert!(named[name]["dropped"].as_f64().unwrap() > 0.0);
            assert_eq!(study["rankers"][format!("{name}@{row}")], named[name], "{name}@{row}");
        }
        assert_eq!(study["rankers"]["svm"], named["svm"]);
        assert_eq!(study["curves"]["rankers"]["lda+curves@reader"], named["lda+curves"]);
    }
    assert_eq!(study["hypotheses"][0]["confirmed"], true, "topics have planted lifespans");
    assert_eq!(each(&study["pilot"], "window"), ["5 days", "personal"]);
}

#[test]
fn reports_depend_on_neither_threads_nor_the_order_of_events() {
    let events = simulated();
    let reversed: String = events.lines().rev().flat_map(|line| [line, "\n"]).collect();
    let scratches = [(imported(&events), "1"), (imported(&reversed), "3")];
    for command in [&STUDY[..], &["eval", "catch-up"]] {
        let run = |(scratch, threads): &(Scratch, &str)| {
            let args = [command, &["--json", "--report", "r.html", "--csv", "r.csv"]].concat();
            let output = scratch.command(&args).env("RAYON_NUM_THREADS", threads).output().unwrap();
            assert!(output.status.success(), "{output:?}");
            let [html, csv] = ["r.html", "r.csv"].map(|file| fs::read_to_string(scratch.path(file)).unwrap());
            for part in ["<svg", "digest", "Seed", "Fitted against observed", "Lifespan by topic"] {
                assert!(html.contains(part), "{command:?} lacks {part}");
            }
            (output.stdout, html, csv)
        };
        assert_eq!(scratches.iter().map(run).collect::<BTreeSet<_>>().len(), 1, "{command:?}");
    }
}

#[test]
fn the_study_can_run_on_cleaned_posts() {
    let scratch = imported(&simulated());
    let study = scratch.json(&[&STUDY[..], &["--recipe", "casimiro"]].concat());
    assert_eq!(study["funnel"]["kept"], scratch.json(&["clean"])["kept"]);
    assert!(study["funnel"]["too_short"].as_u64() > Some(0) && study["cases"].as_u64() > Some(20));

    scratch.write("lexicon.tsv", "casas\tcasa\tnoun\n");
    assert!(scratch.fails(&[&STUDY[..], &["--lexicon", "lexicon.tsv"]].concat()).contains("survive cleaning"));
}

fn each(list: &Value, key: &str) -> Vec<Value> {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}
