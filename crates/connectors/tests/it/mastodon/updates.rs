//! What polling notices.

use ebbtide_connectors::mock::mastodon::Fault;
use ebbtide_events::Time;
use serde_json::json;

use super::*;

#[tokio::test]
async fn edits_counts_and_deletes_below_the_top_page_arrive_with_or_without_batch_lookup() {
    for has_lookup in [true, false] {
        let mut rig = Rig::new().await;
        let [edited, liked, deleted] = [(); 3].map(|()| rig.server.world().post("bo", "draft", Span::ZERO));
        if !has_lookup {
            rig.server.world().broken.insert("v1/statuses?".into(), Fault::Status(404));
        }
        rig.load(BRISK).await;
        let changed = Time::now();
        {
            let mut world = rig.server.world();
            world.home.clear();
            world.set(edited, "content", "final");
            world.set(edited, "edited_at", changed.to_string());
            world.set(liked, "favourites_count", 9);
            world.statuses.remove(&deleted);
        }
        rig.expect("the edit", |event| matches!(event, Event::Post(it) if it.text == "final")).await;
        let is_fresh = |event: &Event| matches!(event, Event::Counts(it) if it.likes == Some(9) && it.time >= changed);
        rig.expect("the count", is_fresh).await;
        rig.expect("the delete", |event| matches!(event, Event::Delete(it) if it.post == rig.uri(deleted))).await;
        assert_eq!(rig.store.events().iter().filter(|event| matches!(event, Event::Delete(_))).count(), 1);
    }
}

#[tokio::test]
async fn what_the_reader_does_in_other_apps_arrives() {
    let mut rig = Rig::new().await;
    let post = rig.server.world().post("bo", "spring tide", Span::HOUR);
    rig.server.world().post("cy@spam.example", "buy now", Span::HOUR);
    rig.load(BRISK).await;
    {
        let mut world = rig.server.world();
        world.engaged("favourite").insert(post);
        world.set_accounts("following", &["di"]);
        world.lists.insert("domain_blocks", vec![json!("spam.example")]);
        world.marker = Some(post);
    }
    let only_post = [rig.uri(post)];
    eventually("the favourite", || rig.actions(Verb::Like, false) == only_post).await;
    eventually("the marker", || rig.actions(Verb::Seen, false) == only_post).await;
    eventually("the follows", || rig.targets(Tie::Follow) == [rig.server.user("di")]).await;
    eventually("the domain block", || rig.targets(Tie::Mute) == ["acct:cy@spam.example"]).await;

    rig.server.world().engaged("favourite").clear();
    eventually("the undo", || rig.actions(Verb::Like, true) == only_post).await;
}

#[tokio::test]
async fn a_boost_delivers_at_its_own_time_and_a_late_post_is_found_below_newer_ones() {
    let mut rig = Rig::new().await;
    rig.server.world().page_length = Some(5);
    rig.post_many(12);
    rig.load(BRISK).await;
    let [old, late] = {
        let mut world = rig.server.world();
        let old = world.write("cy", "an old gem", Span::DAY * 30);
        world.boost("bo", old, Span::ZERO);
        [old, world.post("bo", "from a slow server", Span::MINUTE * 30)].map(|id| world.uri(id))
    };
    eventually("both", || rig.delivered().contains(&old) && rig.delivered().contains(&late)).await;
    let times = rig.store.events().into_iter().filter_map(|event| match event {
        Event::Action(it) if it.post == old => Some(it.time),
        _ => None,
    });
    assert_eq!(times.filter(|&time| time > Time::now() - Span::HOUR).count(), 2);
}
