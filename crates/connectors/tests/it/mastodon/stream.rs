//! Streaming.

use ebbtide_connectors::SourceState;
use ebbtide_events::Time;

use super::*;

async fn streaming(poll: Duration) -> Rig {
    let mut rig = Rig::new().await;
    rig.server.world().streams = true;
    rig.post_many(3);
    rig.load(poll).await;
    eventually("streaming", || rig.status().0.state == SourceState::Streaming).await;
    rig
}

#[tokio::test]
async fn posts_edits_and_deletes_arrive_without_a_poll() {
    let rig = streaming(IDLE).await;
    let (post, unlisted) = {
        let mut world = rig.server.world();
        let [direct, post, unlisted] = ["secret", "draft", "stays"].map(|text| world.write("bo", text, Span::ZERO));
        world.set(direct, "visibility", "direct");
        for noise in ["not JSON", r#"{"event":"update","payload":"{}"}"#, r#"{"event":"notification"}"#] {
            world.send_frame(noise);
        }
        [direct, post, unlisted].iter().for_each(|&id| world.announce("update", id));
        world.set(post, "content", "final");
        world.announce("status.update", post);
        (post, unlisted)
    };
    rig.expect("the edit", |event| matches!(event, Event::Post(it) if it.text == "final")).await;
    assert!(rig.delivered().contains(&rig.uri(post)) && !rig.log_mentions("secret"));

    // Mastodon also sends `delete` for a post that merely leaves the timeline.
    rig.server.world().announce("delete", unlisted);
    eventually("the question", || rig.server.world().count(&format!("statuses/{unlisted}")) > 0).await;
    rig.server.world().statuses.remove(&post);
    rig.server.world().announce("delete", post);
    rig.expect("the delete", |event| matches!(event, Event::Delete(it) if it.post == rig.uri(post))).await;
    assert_eq!(rig.store.events().iter().filter(|event| matches!(event, Event::Delete(_))).count(), 1);
}

#[tokio::test]
async fn a_silent_stream_is_replaced_and_nothing_is_lost_or_counted_twice() {
    let rig = streaming(BRISK * 5).await;
    let mut expected = rig.delivered();
    let (opened, hung_at) = {
        let mut world = rig.server.world();
        let heard = world.post("bo", "heard", Span::ZERO);
        world.announce("update", heard);
        world.hang_stream();
        let missed: Vec<u64> = (0..50).map(|_| world.post("bo", "missed", Span::ZERO)).collect();
        expected.extend([heard].iter().chain(&missed).map(|&id| world.uri(id)));
        (world.streams_opened, Time::now())
    };
    eventually("a new stream", || rig.server.world().streams_opened > opened).await;
    eventually("health is current", || rig.status().0.current_to > Some(hung_at)).await;
    rig.let_run("timelines/home").await;
    assert_eq!(rig.delivered(), expected);
}
