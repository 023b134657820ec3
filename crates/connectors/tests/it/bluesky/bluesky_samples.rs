//! The AT Protocol's interoperability fixtures, and Jetstream's own dictionary.

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use ebbtide_connectors::bluesky::PublicKey;
use ebbtide_connectors::bluesky::syntax::{self, AtUri};
use ebbtide_formats::jetstream::{Change, Collection, RecordKey};
use serde_json::{Value, json};

use super::*;

fn sample(name: &str) -> Vec<u8> {
    let shared = std::env::var("EBBTIDE_SHARED").expect("EBBTIDE_SHARED names the folder of test data");
    std::fs::read(format!("{shared}/samples/{name}")).unwrap()
}

fn cases(name: &str) -> Vec<String> {
    let list = String::from_utf8(sample(&format!("atproto/{name}.txt"))).unwrap();
    let cases: Vec<_> =
        list.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(String::from).collect();
    assert!(!cases.is_empty(), "{name}");
    cases
}

#[test]
#[ignore = "needs the shared samples"]
fn identifiers_are_judged_as_the_fixtures_say() {
    let kinds = [
        ("atidentifier", syntax::is_account as fn(&str) -> bool),
        ("aturi", |text| AtUri::parse(text).is_some()),
        ("did", syntax::is_did),
        ("handle", syntax::is_handle),
        ("nsid", syntax::is_nsid),
        ("recordkey", syntax::is_record_key),
    ];
    for (kind, accepts) in kinds {
        assert_eq!(cases(&format!("{kind}_syntax_valid")).iter().find(|case| !accepts(case)), None, "{kind}");
        assert_eq!(cases(&format!("{kind}_syntax_invalid")).iter().find(|case| accepts(case)), None, "{kind}");
    }
    assert!(cases("tid_syntax_valid").iter().all(|tid| syntax::is_record_key(tid)));
}

#[test]
#[ignore = "needs the shared samples"]
fn every_valid_date_is_read_and_no_impossible_one() {
    let is_read = |date: &String| {
        let (key, record) =
            (RecordKey { collection: Collection::Follow, rkey: "a".into() }, json!({"subject": BO, "createdAt": date}));
        matches!(Change::from_record(ANA, key, &record.to_string(), None), Change::Written(..))
    };
    assert_eq!(cases("datetime_syntax_valid").into_iter().find(|date| !is_read(date)), None);
    // The one from before year 0 is a real instant, which is clamped.
    assert_eq!(
        cases("datetime_parse_invalid").into_iter().filter(is_read).collect::<Vec<_>>(),
        ["0000-01-01T00:00:00+01:00"]
    );
}

#[test]
#[ignore = "needs the shared samples"]
fn signatures_are_judged_as_the_fixtures_say_with_either_form_of_key() {
    let fixtures: Vec<Value> = serde_json::from_slice(&sample("atproto/signature-fixtures.json")).unwrap();
    assert_eq!(fixtures.len(), 6);
    for fixture in fixtures {
        let text = |field: &str| fixture[field].as_str().unwrap();
        let [message, signature] =
            ["messageBase64", "signatureBase64"].map(|field| BASE64_STANDARD_NO_PAD.decode(text(field)).unwrap());
        let key = PublicKey::decode("Multikey", text("publicKeyDid").trim_start_matches("did:key:")).unwrap();
        assert_eq!(PublicKey::decode(text("didDocSuite"), text("publicKeyMultibase")).as_ref(), Some(&key));
        assert_eq!(key.algorithm(), text("algorithm"));
        assert_eq!(fixture["validSignature"], key.verifies(&message, &signature), "{}", text("comment"));
    }
}

#[tokio::test]
#[ignore = "needs the shared samples"]
async fn the_stream_is_compressed_with_the_servers_dictionary() {
    let mut rig = Rig::new(|settings| settings.keep_everything = true).await;
    rig.network.set_dictionary(sample("jetstream/v2.zdict"));
    rig.network.post(BO, "packed");
    rig.start();
    rig.expect("post bo packed").await;
    assert!(!rig.network.requests("zstdDictionary=20260811").is_empty());
}
