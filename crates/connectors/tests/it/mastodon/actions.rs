//! Acting on the real account.

use ebbtide_connectors::mastodon::MastodonError;

use super::*;

#[tokio::test]
async fn engagements_and_their_undos_reach_the_server_and_do_not_echo() {
    let mut rig = Rig::new().await;
    let post = rig.server.world().post("bo", "spring tide", Span::HOUR);
    rig.load(BRISK).await;
    for (verb, action) in [(Verb::Like, "favourite"), (Verb::Repost, "reblog"), (Verb::Bookmark, "bookmark")] {
        for undo in [false, true] {
            rig.mastodon().mirror(&rig.reader, &rig.uri(post), verb, undo).await.unwrap();
            assert_eq!(rig.server.world().engaged(action).contains(&post), !undo);
        }
    }
    // The server is slow to undo.
    rig.let_run("timelines/home").await;
    let before = rig.store.events();
    rig.server.world().engaged("favourite").insert(post);
    rig.let_run("timelines/home").await;
    assert_eq!(rig.store.events(), before);
}

#[tokio::test]
async fn a_post_from_elsewhere_is_looked_up_and_refusals_are_told_apart() {
    let mut rig = Rig::new().await;
    rig.load(IDLE).await;
    let unseen = rig.server.world().write("cy", "never fetched", Span::HOUR);
    let like = async |post: u64| rig.mastodon().mirror(&rig.reader, &rig.uri(post), Verb::Like, false).await;
    like(unseen).await.unwrap();
    assert!(rig.server.world().engaged("favourite").contains(&unseen));
    assert!(matches!(like(7).await, Err(MastodonError::UnknownPost)));
    rig.server.world().tokens.insert(TOKEN.into(), "read".into());
    assert!(matches!(like(unseen).await, Err(MastodonError::NotAllowed(_))));
}

#[tokio::test]
async fn without_leave_nothing_is_sent() {
    let mut rig = Rig::new().await;
    let home = rig.post_many(1);
    rig.connect(Access::Read, IDLE).await;
    rig.catch_up().await;
    rig.mastodon().mirror(&rig.reader, &home[0], Verb::Like, false).await.unwrap();
    assert!(rig.server.world().engaged("favourite").is_empty());
}
