//! The collector, on each network where that makes a difference.

use std::collections::BTreeSet;

use ebbtide_connectors::collector::mock::{Population, Site};
use ebbtide_connectors::collector::{AppView, CollectError, Instance, Plan, Summary, Throttle, Verdict, collect};
use ebbtide_connectors::http::Client;
use ebbtide_connectors::mastodon::Api;
use ebbtide_connectors::mock::{ScratchStore, quick_settings};
use ebbtide_events::{Event, Span, Time};
use serde_json::json;

#[derive(Clone, Copy, PartialEq)]
enum On {
    Bluesky,
    Mastodon,
}

struct Study {
    on: On,
    site: Site,
    store: ScratchStore,
    plan: Plan,
    per_minute: u32,
}

fn day(day: i64) -> Time {
    "2026-03-01T00:00:00Z".parse::<Time>().unwrap() + Span::DAY * day
}

impl Study {
    /// Twelve days to train on and four to test, out of the town's twenty.
    async fn new(on: On, readers: usize, change: impl FnOnce(&mut Population)) -> Self {
        let mut town = Population::town(day(0), readers);
        change(&mut town);
        let seed = if on == On::Bluesky { "@news.test" } else { "@news" };
        let plan = Plan { seeds: vec![seed.into()], since: day(2), ..Plan::new(Some(day(14)), day(18)) };
        Self { on, site: Site::start(town).await, store: ScratchStore::default(), plan, per_minute: u32::MAX }
    }

    async fn run(&self) -> Result<Summary, CollectError> {
        let (client, throttle) = (Client::new(quick_settings()), Throttle::per_minute(self.per_minute));
        let (plan, sink) = (&self.plan, self.store.sink());
        if self.on == On::Bluesky {
            return collect(&AppView::new(client, self.site.url(), throttle), plan, sink, |_, _, _| {}).await;
        }
        let api = Api::new(&client, self.site.url().as_str().parse().unwrap(), None);
        collect(&Instance { api, throttle, include_unindexed: plan.include_unindexed }, plan, sink, |_, _, _| {}).await
    }

    fn log(&self) -> BTreeSet<String> {
        self.store.events().iter().map(Event::to_json).collect()
    }

    fn count(&self, words: &str) -> usize {
        self.log().iter().filter(|line| line.contains(words)).count()
    }

    /// When each request that holds `words` came.
    fn requests(&self, words: &str) -> Vec<Time> {
        self.site
            .population
            .lock()
            .requests
            .iter()
            .filter(|(it, _)| it.contains(words))
            .map(|(_, time)| *time)
            .collect()
    }

    fn fail(&self, words: &str, statuses: impl IntoIterator<Item = u16>) {
        self.site.population.lock().faults.insert(words.into(), statuses.into_iter().collect());
    }
}

#[tokio::test]
async fn only_active_followers_become_targets() {
    for on in [On::Bluesky, On::Mastodon] {
        let mut study = Study::new(on, 6, |town| {
            town.person("reader0").timeline.retain(|(time, _, _)| *time >= day(5));
            town.person("reader1").timeline.retain(|(time, _, _)| !(day(14)..day(18)).contains(time));
            town.person("reader2").follows.extend(["reader0".into(), "reader1".into()]);
            town.person("reader3").timeline.push((day(15), "stranger".into(), day(1)));
            town.person("stranger");
        })
        .await;
        study.plan.max_followees = 5;
        let summary = study.run().await.unwrap();
        let verdicts =
            [(Verdict::Target, 3), (Verdict::FewPosts, 1), (Verdict::FewReposts, 1), (Verdict::ManyFollowees, 1)];
        assert_eq!(summary, Summary { followers: 6, verdicts: verdicts.into(), accounts: 7, ..Summary::default() });
        assert_eq!([study.count(r#""follow""#), study.count(r#""repost""#)], [3 * 4, 3 * 16 + 1]);
        assert_eq!(["reader0", "reader1", "reader2"].map(|name| study.count(name)), [0; 3]);
        for event in study.store.events() {
            let Event::Post(post) = event else { continue };
            assert!((day(2)..day(18)).contains(&post.known_at()));
            assert!(!post.author.contains("stranger") || post.seen_at == Some(day(15)));
        }
    }
}

#[tokio::test]
async fn nothing_is_kept_or_fetched_of_those_who_opted_out() {
    for on in [On::Bluesky, On::Mastodon] {
        let study = Study::new(on, 3, |town| {
            town.person("hermit-a").hides = true;
            town.person("hermit-b").bio = "Just looking. #NoBot".into();
            town.person("hermit-c").bio = "#noarchive".into();
            for name in ["hermit-a", "hermit-b"] {
                town.person(name).follows.push("news".into());
                town.person("reader0").follows.push(name.into());
            }
            for name in ["hermit-a", "hermit-b", "hermit-c"] {
                town.person("writer0").timeline.push((day(9), name.into(), day(8)));
            }
        })
        .await;
        let summary = study.run().await.unwrap();
        assert_eq!((summary.targets(), summary.verdicts[&Verdict::OptedOut]), (3, 2));
        assert_eq!(
            [study.count("hermit"), study.requests("actor=did%3Aplc%3Ahermit").len(), study.requests("/hermit").len()],
            [0; 3]
        );
    }
}

#[tokio::test]
async fn mastodon_has_further_reasons_to_leave_an_account_out() {
    let fields = [
        json!({"locked": true}),
        json!({"bot": true}),
        json!({"acct": "reader2@sea.example"}),
        json!({"privacy": "unlisted"}),
        json!({"indexable": false}),
    ];
    for (include_unindexed, targets) in [(false, 1), (true, 2)] {
        let mut study = Study::new(On::Mastodon, 6, |town| {
            fields
                .iter()
                .enumerate()
                .for_each(|(n, fields)| town.person(&format!("reader{n}")).fields = fields.clone());
        })
        .await;
        study.plan.include_unindexed = include_unindexed;
        assert_eq!(study.run().await.unwrap().targets(), targets);
    }
}

#[tokio::test]
async fn the_draw_follows_its_seed_and_can_be_extended() {
    let mut logs = Vec::new();
    for (sample, steps) in [(1, &[4][..]), (1, &[2, 4]), (2, &[4])] {
        let mut study = Study::new(On::Bluesky, 30, |_| {}).await;
        for &targets in steps {
            (study.plan.sample, study.plan.targets) = (sample, targets);
            assert_eq!(study.run().await.unwrap().targets(), targets);
        }
        logs.push(study.log());
    }
    assert!(logs[0] == logs[1] && logs[0] != logs[2]);
}

#[tokio::test]
async fn a_collection_resumes_wherever_it_failed() {
    for on in [On::Bluesky, On::Mastodon] {
        let (whole, broken) = (Study::new(on, 12, |_| {}).await, Study::new(on, 12, |_| {}).await);
        let expected = whole.run().await.unwrap();
        for outage in ["cursor=7", "reader", "writer1"] {
            broken.fail(outage, [503; 1000]);
            assert!(broken.run().await.ok().as_ref() != Some(&expected), "{outage}");
            broken.fail(outage, []);
        }
        assert_eq!(broken.run().await.unwrap(), expected);
        assert_eq!(broken.log(), whole.log());

        let asked = broken.requests("").len();
        broken.run().await.unwrap();
        assert_eq!(broken.requests("").len(), asked + 1, "a finished collection only looks up its seed");
    }
}

#[tokio::test]
async fn a_deleted_followee_is_counted_and_a_long_timeline_is_cut() {
    let mut study = Study::new(On::Mastodon, 1, |town| {
        let hourly = (0..400).map(|hour| day(0) + Span::HOUR * hour);
        town.person("news").timeline = hourly.map(|time| (time, "news".into(), time)).collect();
    })
    .await;
    study.plan.max_posts = 21;
    study.fail("writer2/statuses", [410]);
    let summary = study.run().await.unwrap();
    assert_eq!((summary.unavailable, summary.truncated, summary.failed, study.count("Tides by @news")), (1, 1, 0, 21));
}

#[tokio::test]
async fn requests_keep_their_distance_and_wait_when_refused() {
    let (mut study, start) = (Study::new(On::Bluesky, 1, |_| {}).await, Time::now());
    study.per_minute = 600;
    study.fail("getFollowers", [429]);
    assert_eq!(study.run().await.unwrap().targets(), 1);
    let [refused, repeated] = study.requests("getFollowers")[..] else { panic!("it is asked twice") };
    assert!((repeated - refused).seconds() >= 1.0);
    assert!((Time::now() - start).seconds() >= 0.1 * (study.requests("").len() - 2) as f64);
}

#[tokio::test]
async fn a_folder_holds_one_plan_and_a_mistyped_seed_binds_none() {
    let mut study = Study::new(On::Mastodon, 1, |_| {}).await;
    let seeds = std::mem::replace(&mut study.plan.seeds, vec!["nwes".into()]);
    assert!(study.run().await.unwrap_err().to_string().contains(r#"cannot find the account "nwes""#));
    study.plan.seeds = seeds;
    study.run().await.unwrap();
    study.plan.min_posts = 3;
    assert!(study.run().await.unwrap_err().to_string().contains("min-posts 10"));
}
