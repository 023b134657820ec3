//! A reader's say in their timeline, and the reasons that they are given.

use ebbtide_engine::TrainSettings;
use ebbtide_events::{Event, Post, Span, Time, Verb};
use ebbtide_sim::{Settings, Simulation};
use serde_json::{Value, json};

use crate::support::*;

fn reasons(page: &Value, post: &str) -> Vec<String> {
    let item = page["items"].as_array().unwrap().iter().find(|item| item["post"] == post).unwrap();
    serde_json::from_value(item["reasons"].clone()).unwrap()
}

async fn place(site: &Site, post: &str) -> Option<usize> {
    ids(&site.page("ana", "limit=200").await).iter().position(|id| id == post)
}

#[tokio::test]
async fn less_lowers_a_subject_at_once_further_when_repeated_and_after_retraining() {
    // The clock is fixed, so that the shares do not depend on the time of day.
    let (end, mut simulation) = (Settings::tiny().end, Simulation::new(&Settings::tiny()).unwrap());
    let site = Site::with(simulation.by_ref()).await;
    let train = |seed| site.app.service.train(&TrainSettings { until: end, seed, ..TrainSettings::default() }, &|_| {});
    let readers: Vec<_> = simulation.readers().take(10).collect();
    let favourites_shown = async || {
        let mut shown = Vec::new();
        for reader in &readers {
            let mut posts = ids(&site.page(&reader.id, &format!("at={}", end + Span::MINUTE)).await);
            posts.retain(|post| simulation.subject_of(post) == Some(reader.favourites[0]));
            shown.push(posts);
        }
        shown
    };
    train(1).unwrap();
    let (mut shares, mut asked) = (Vec::new(), Vec::new());
    for _ in 0..2 {
        let shown = favourites_shown().await;
        shares.push(shown.concat().len());
        let last_shown = readers.iter().zip(shown).filter_map(|(reader, mut posts)| Some((&reader.id, posts.pop()?)));
        asked.extend(last_shown.map(|(reader, post)| Event::action(Verb::Less, reader, post, end)));
        site.add(asked.clone()).await;
    }
    shares.push(favourites_shown().await.concat().len());
    train(2).unwrap();
    shares.push(favourites_shown().await.concat().len());
    site.add(asked.into_iter().map(Event::undone)).await;
    shares.push(favourites_shown().await.concat().len());

    let [before, once, twice, retrained, undone] = shares[..] else { unreachable!() };
    assert!(once < before && twice < once && retrained < once && undone > once, "{shares:?}");
}

#[tokio::test]
async fn variety_does_not_bring_back_what_the_reader_asked_less_of() {
    let written = |author: &'static str, text: &'static str| {
        (0..30)
            .map(move |n| Event::post(format!("{author}{n}"), author, format!("{text} {author}{n}x"), ago(9 * n + 1)))
    };
    let posts = written("bo", "football match goal").chain(written("cy", "sourdough bread oven"));
    let site = Site::with(posts.chain([follows("ana", "bo"), follows("ana", "cy")])).await;
    for post in ["bo0", "bo1"] {
        site.feedback("ana", json!({ "type": "less", "post": post })).await;
    }
    assert!(ids(&site.page("ana", "").await).iter().all(|id| id.starts_with("cy")));
}

#[tokio::test]
async fn more_tags_and_lifespans_move_a_post_say_so_and_can_be_undone() {
    let comet = Post { text: "A bright comet low in the west #astronomy".into(), ..post("comet", "w1", 150) };
    let site = Site::with(timeline_of(60).chain([comet.into()])).await;
    let usual = place(&site, "comet").await.unwrap();
    assert!((5..55).contains(&usual), "{usual}");
    let choices = [
        (json!({ "type": "more", "post": "comet" }), Some("you asked for more like this")),
        (json!({ "type": "tag", "word": "Astronomy" }), Some("matches your tag astronomy")),
        (json!({ "type": "lifespan", "word": "comet", "hours": 72 }), Some("you keep comet for 3 days")),
        (json!({ "type": "lifespan", "word": "comet", "hours": 1 }), None),
    ];
    for (mut choice, reason) in choices {
        site.feedback("ana", choice.clone()).await;
        let moved = place(&site, "comet").await.unwrap();
        match reason {
            Some(reason) => {
                assert!(moved < usual, "{choice}: {moved} against {usual}");
                assert!(reasons(&site.page("ana", "limit=200").await, "comet").contains(&reason.to_owned()));
            }
            None => assert_eq!(moved, 60, "an outlived post goes last"),
        }
        choice["undo"] = true.into();
        site.feedback("ana", choice.clone()).await;
        // The clock has moved on, which may reorder near ties.
        assert!(place(&site, "comet").await.unwrap().abs_diff(usual) <= 3, "{choice}");
    }
}

#[tokio::test]
async fn mutes_reach_content_warnings_show_in_the_profile_and_can_be_undone() {
    let warned = Post { warning: Some("Election results".into()), ..post("warned", "w1", 1) };
    let site = Site::with(timeline_of(5).chain([warned.into()])).await;
    let choices = [
        (json!({ "type": "mute_word", "word": "election" }), "muted_words", json!(["election"])),
        (json!({ "type": "mute", "target": "w1" }), "muted", json!([{ "id": "w1" }])),
        (json!({ "type": "block", "target": "w1" }), "blocked", json!([{ "id": "w1" }])),
    ];
    for (mut choice, list, listed) in choices {
        site.feedback("ana", choice.clone()).await;
        assert_eq!(place(&site, "warned").await, None);
        assert_eq!(site.get("/v1/readers/ana/profile").await.ok()[list], listed);
        choice["undo"] = true.into();
        site.feedback("ana", choice).await;
        assert!(place(&site, "warned").await.is_some());
    }
}

#[tokio::test]
async fn reasons_name_the_source_and_only_signals_that_are_true() {
    let liked = (0..8).flat_map(|n| {
        let id = format!("old{n}");
        [post(&id, "w4", 1440 * (n + 3)).into(), Event::action(Verb::Like, "ana", id, ago(1440 * (n + 3) - 30))]
    });
    let others = [
        Post { mentions: vec!["ana".into()], ..post("mention", "w2", 40) }.into(),
        post("passed-on", "far", 50).into(),
        Event::action(Verb::Repost, "w7", "passed-on", ago(20)),
    ];
    let page = Site::with(timeline_of(60).chain(liked).chain(others)).await.page("ana", "limit=200").await;
    assert_eq!(reasons(&page, "p4")[0], "you follow w4");
    assert_eq!(reasons(&page, "passed-on")[0], "reposted by w7, whom you follow");
    assert!(reasons(&page, "p4").contains(&"you often engage with w4's posts".to_owned()), "{page}");
    assert!(reasons(&page, "mention").contains(&"it mentions you".to_owned()));
    for item in page["items"].as_array().unwrap() {
        let said = item["reasons"].to_string();
        assert!(!said.contains("engage with") || item["author"]["id"] == "w4", "{item}");
        assert!(!said.contains("mentions you") || item["post"] == "mention", "{item}");
    }
}

#[tokio::test]
async fn topics_profiles_and_posts_are_described() {
    let site = Site::simulated().await;
    site.add([Event::post("new", "bo", "Late penalty, late goal, what a match #football", Time::now())]).await;
    site.feedback("ana", json!({ "type": "tag", "word": "tides" })).await;

    let topics = site.get("/v1/topics").await.ok()["topics"].clone();
    let post = site.get("/v1/posts/new").await.ok();
    assert_eq!(post["tags"][0], "football");
    assert_eq!(post["topics"][0]["label"], topics[post["topics"][0]["id"].as_u64().unwrap() as usize]["label"]);
    let profile = site.get("/v1/readers/ana/profile").await.ok();
    assert!(profile["topics"][0]["half_life_hours"].as_f64().unwrap() > 0.0);
    assert!(profile["tags"].as_array().unwrap().contains(&json!({ "word": "tides", "weight": 1.0, "given": true })));
    assert_eq!(site.get("/v1/readers/stranger/profile").await.ok()["known"], false);
}

#[tokio::test]
async fn bad_feedback_is_refused_with_its_cause() {
    let site = Site::with(timeline_of(1)).await;
    for (feedback, status, cause) in [
        (json!({ "type": "follow", "target": "bo" }), 400, "unknown variant `follow`"),
        (json!({ "type": "more" }), 400, "missing field `post`"),
        (json!({ "type": "tag", "word": " " }), 400, "`word` is empty"),
        (json!({ "type": "lifespan", "word": "tide" }), 400, "`hours` must be above 0"),
        (json!({ "type": "less", "post": "missing" }), 404, "no such post"),
    ] {
        let detail = site.call(OPERATOR, "POST /v1/readers/ana/feedback", feedback).await.problem(status);
        assert!(detail.contains(cause), "{detail}");
    }
}
