//! OAuth, pasted tokens and disconnecting.

use ebbtide_connectors::mastodon::{MastodonError, SignIn};
use ebbtide_connectors::mock::mastodon::Fault;

use super::*;

async fn begin(rig: &Rig, access: Access) -> SignIn {
    SignIn::begin(&Client::new(rig.settings), &rig.store.sink(), rig.server.address(), access, None).await.unwrap()
}

async fn finish(rig: &Rig, sign_in: SignIn, code: &str) -> Result<Account, MastodonError> {
    sign_in.finish(&Client::new(rig.settings), &rig.store.sink(), &Secret::new(code)).await
}

#[tokio::test]
async fn signing_in_grants_only_what_was_asked_and_disconnecting_revokes_it() {
    let rig = Rig::new().await;
    let (client, sink) = (Client::new(rig.settings), rig.store.sink());
    let sign_in = begin(&rig, Access::Read).await;
    let code = format!(" {}\r\n", rig.server.approve(&sign_in.page()));
    let account = finish(&rig, sign_in, &code).await.unwrap();
    assert_eq!((account.reader(), account.access), (rig.reader.clone(), Access::Read));
    assert!(rig.server.world().tokens.values().any(|scopes| scopes == "read"));
    assert!(!format!("{account:?}").contains("granted-"));

    account.save(&client, &sink).await.unwrap();
    assert_eq!(Account::all(&sink).unwrap(), std::slice::from_ref(&account));
    assert!(account.disconnect(&client, &sink).await.unwrap());
    assert!(Account::all(&sink).unwrap().is_empty());
    assert_eq!(rig.server.world().tokens.keys().collect::<Vec<_>>(), [TOKEN]);
}

#[tokio::test]
async fn a_code_is_useless_without_its_own_verifier() {
    let rig = Rig::new().await;
    let first = begin(&rig, Access::Write).await;
    let code = rig.server.approve(&first.page());
    assert_eq!(finish(&rig, first, &code).await.unwrap().access, Access::Write);

    let second = begin(&rig, Access::Write).await;
    assert!(second.page().as_str().contains("client_id=0&"), "the registration is used again");
    let code =
        rig.server.approve(&second.page().as_str().replace("code_challenge=", "code_challenge=x").parse().unwrap());
    assert!(matches!(finish(&rig, second, &code).await, Err(MastodonError::BadCode(_))));
    assert!(begin(&rig, Access::Write).await.page().as_str().contains("client_id=1&"), "but not after a failure");
}

#[tokio::test]
async fn a_bad_token_or_server_is_named_as_the_cause() {
    let rig = Rig::new().await;
    let client = Client::new(rig.settings);
    let verify = async |token| Account::verify(&client, rig.server.address(), Secret::new(token), Access::Read).await;
    let refusal = verify("hunter2").await.unwrap_err();
    assert!(matches!(refusal, MastodonError::Refused(_)) && !refusal.to_string().contains("hunter2"));
    for pasted in ["", "two\nlines", "jeton-é"] {
        assert!(matches!(verify(pasted).await, Err(MastodonError::NotAToken)));
    }
    rig.server.world().fail_once("/instance", Fault::Status(200));
    assert!(matches!(verify(TOKEN).await, Err(MastodonError::NotMastodon(_))));
}

#[tokio::test]
async fn accounts_on_two_servers_sync_side_by_side_until_one_is_disconnected() {
    let (mut rig, other) = (Rig::new().await, MockMastodon::start().await);
    let own = rig.post_many(2);
    other.world().post("bo", "from elsewhere", Span::MINUTE);
    rig.load(IDLE).await;
    let client = Client::new(rig.settings);
    let account = Account::verify(&client, other.address(), Secret::new(TOKEN), Access::Read).await.unwrap();
    rig.mastodon().connect(&account).await.unwrap();
    rig.expect("the other delivery", |event| matches!(event, Event::Action(it) if it.user == other.user("ana"))).await;
    assert_eq!(rig.delivered(), own);

    account.disconnect(&client, &rig.store.sink()).await.unwrap();
    eventually("its session ends", || rig.mastodon().status(&account.reader()).unwrap().is_none()).await;
    assert!(rig.mastodon().account(&rig.reader).is_some());
}
