use ebbtide_formats::jetstream::Collection;
use serde_json::json;

use super::*;

fn sorted(mut posts: Vec<String>) -> Vec<String> {
    posts.sort();
    posts
}

#[tokio::test]
async fn the_pool_leaves_out_labels_replies_and_other_languages() {
    let mut rig = Rig::new(|settings| settings.languages = vec!["en".into(), "PT".into()]).await;
    let write = |name: &str, record| rig.network.write(&format!("did:plc:{name}"), Collection::Post, record);
    let english = write("ana", json!({"text": "tide", "langs": ["en-GB"]}));
    let portuguese = write("bo", json!({"text": "maré", "langs": ["pt"]}));
    write("cy", json!({"text": "Ebbe", "langs": ["de"]}));
    write("di", json!({"text": "self-labelled", "langs": ["en"], "labels": {"values": [{"val": "nudity"}]}}));
    write("eve", json!({"text": "a reply", "langs": ["en"], "reply": {"parent": {"uri": english}}}));
    write("fay", json!({"text": "imported", "langs": ["en"], "createdAt": "2011-01-01T00:00:00Z"}));
    rig.network.label(&rig.network.post("did:plc:gus", "labelled by a moderator"));
    rig.network.post("did:plc:hal", "by a labelled account");
    rig.network.label("did:plc:hal");
    rig.network.fail("getPosts", [503; 5]);
    rig.start();
    rig.settle().await;
    let pool = |languages| sorted(rig.bluesky.pool(languages).unwrap());
    eventually("the vetting", || rig.held.list("bluesky.nominee", "").unwrap().is_empty()).await;
    assert_eq!(pool("pt-BR,fr;q=0.5"), [&*portuguese]);
    assert_eq!([pool(""), pool("ja")], [[&*english, &*portuguese]; 2]);
}

#[tokio::test]
async fn the_pool_is_bounded_and_prefers_what_people_like() {
    let mut rig = Rig::new(|settings| (settings.languages, settings.appview) = (vec![], None)).await;
    let posts: Vec<_> = (0..300).map(|number| rig.network.post(&format!("did:plc:writer{number}"), "hello")).collect();
    rig.network.like(ANA, &posts[0]);
    rig.start();
    rig.settle().await;
    let pool = rig.bluesky.pool("en").unwrap();
    assert!((200..210).contains(&pool.len()) && pool.contains(&posts[0]));
    assert_eq!((rig.lines().len(), rig.likes(&posts[0])), (pool.len(), Some(1)));
}

#[tokio::test]
async fn a_stream_that_is_still_catching_up_gives_the_pool_one_page() {
    let mut rig = Rig::new(|settings| (settings.languages, settings.appview) = (vec![], None)).await;
    rig.network.set_lag(ebbtide_events::Span::MINUTE * 10);
    (0..100).for_each(|number| drop(rig.network.post(&format!("did:plc:writer{number}"), "hello")));
    rig.start();
    rig.settle().await;
    assert!((30..35).contains(&rig.bluesky.pool("").unwrap().len()));
}
