//! A simulated network on loopback, for tests: one server is its directory, repositories, AppView and Jetstream.

mod routes;

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use ebbtide_events::{Span, Time};
use ebbtide_formats::jetstream::{Collection, RecordKey};
use k256::ecdsa::signature::Signer;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::Settings;
use crate::mock::MockServer;

/// The hostname of the feed generator in [`Network::settings`]. Nothing connects to it.
pub const HOSTNAME: &str = "feed.example.com";

/// Every account's app password.
pub const PASSWORD: &str = "abcd-efgh-ijkl-mnop";

/// The network. Its accounts are `did:plc:NAME`, with the handle `NAME.test`, and exist once they are named.
pub struct Network {
    server: MockServer,
    world: Arc<Mutex<World>>,
}

#[derive(Default)]
struct World {
    address: String,
    /// How far the network's clock is behind.
    lag: Span,
    records: BTreeMap<String, Value>,
    /// How often each account has rotated its key.
    rotations: HashMap<String, u8>,
    labelled: HashSet<String>,
    /// The stream, in version 1's form.
    log: Vec<Value>,
    /// How many events have left the stream's archive.
    expired: usize,
    /// A connection goes silent when this changes.
    stalls: u32,
    dictionary: Option<Vec<u8>>,
    faults: HashMap<String, VecDeque<u16>>,
    requests: Vec<String>,
}

impl Network {
    /// Starts an empty network.
    pub async fn start() -> Self {
        let world = Arc::new(Mutex::new(World::default()));
        let server = MockServer::start(routes::routes(world.clone())).await;
        world.lock().address = server.url("/").to_string();
        Self { server, world }
    }

    /// Settings that name only this network.
    pub fn settings(&self) -> Settings {
        let (jetstream, plc, appview) = (self.server.url("/"), self.server.url("/"), Some(self.server.url("/")));
        Settings { jetstream, plc, appview, allow_private: true, ..Settings::new(HOSTNAME).expect("it is a hostname") }
    }

    /// Dates what happens from here on this long ago.
    pub fn set_lag(&self, lag: Span) {
        self.world.lock().lag = lag;
    }

    /// Writes a post in English, and returns its address, as the other writing methods do.
    pub fn post(&self, did: &str, text: &str) -> String {
        self.write(did, Collection::Post, json!({"text": text, "langs": ["en"]}))
    }

    /// Likes a post.
    pub fn like(&self, did: &str, post: &str) -> String {
        self.write(did, Collection::Like, json!({"subject": {"uri": post}}))
    }

    /// Reposts a post.
    pub fn repost(&self, did: &str, post: &str) -> String {
        self.write(did, Collection::Repost, json!({"subject": {"uri": post}}))
    }

    /// Follows an account.
    pub fn follow(&self, did: &str, target: &str) -> String {
        self.write(did, Collection::Follow, json!({"subject": target}))
    }

    /// Writes any record, dated now unless it has a date.
    pub fn write(&self, did: &str, collection: Collection, mut record: Value) -> String {
        let mut world = self.world.lock();
        let key = RecordKey { collection, rkey: format!("{:013}", world.log.len()) };
        record["createdAt"] = record.get("createdAt").cloned().unwrap_or(json!(Time::now() - world.lag));
        let commit =
            json!({"operation": "create", "collection": collection.name(), "rkey": key.rkey, "record": record});
        world.emit(did, "commit", commit);
        world.records.insert(key.uri(did), record);
        key.uri(did)
    }

    /// A record, if it exists.
    pub fn record(&self, uri: &str) -> Option<Value> {
        self.world.lock().records.get(uri).cloned()
    }

    /// Deletes a record.
    pub fn delete(&self, uri: &str) {
        let (did, RecordKey { collection, rkey }) = RecordKey::from_uri(uri).expect("it is a record's address");
        let mut world = self.world.lock();
        world.records.remove(uri);
        world.emit(did, "commit", json!({"operation": "delete", "collection": collection.name(), "rkey": rkey}));
    }

    /// Adds an `account`, `identity` or `sync` event to the stream, and returns its time.
    pub fn announce(&self, did: &str, kind: &str, body: Value) -> Time {
        self.world.lock().emit(did, kind, body)
    }

    /// Has a moderator label a post or an account.
    pub fn label(&self, subject: &str) {
        self.world.lock().labelled.insert(subject.to_owned());
    }

    /// Gives an account a new key, on the other curve, without announcing it.
    pub fn rotate_key(&self, did: &str) {
        *self.world.lock().rotations.entry(did.to_owned()).or_default() += 1;
    }

    /// A good service token for a method of the feed generator.
    pub fn token(&self, did: &str, method: &str) -> String {
        self.altered_token(did, method, |_, _| {})
    }

    /// A token signed by `did` after `alter` has changed its header and claims.
    pub fn altered_token(&self, did: &str, method: &str, alter: impl FnOnce(&mut Value, &mut Value)) -> String {
        let key = self.world.lock().key(did);
        let expiry = (Time::now() + Span::MINUTE * 10).micros() / Span::SECOND.micros();
        let mut header = json!({"typ": "JWT", "alg": key.algorithm()});
        let mut claims = json!({"iss": did, "aud": format!("did:web:{HOSTNAME}"), "exp": expiry, "lxm": method});
        alter(&mut header, &mut claims);
        let signed = [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(key.sign(signed.as_bytes())))
    }

    /// Makes the open streams fall silent without closing.
    pub fn stall(&self) {
        self.world.lock().stalls += 1;
    }

    /// Drops all events so far from the stream's archive.
    pub fn expire_stream(&self) {
        let mut world = self.world.lock();
        world.expired = world.log.len();
    }

    /// Offers compression with this dictionary.
    pub fn set_dictionary(&self, dictionary: Vec<u8>) {
        self.world.lock().dictionary = Some(dictionary);
    }

    /// Answers the next requests whose address holds `fragment` with these statuses.
    pub fn fail(&self, fragment: &str, statuses: impl IntoIterator<Item = u16>) {
        self.world.lock().faults.insert(fragment.to_owned(), statuses.into_iter().collect());
    }

    /// The paths and queries requested so far that hold `fragment`.
    pub fn requests(&self, fragment: &str) -> Vec<String> {
        self.world.lock().requests.iter().filter(|request| request.contains(fragment)).cloned().collect()
    }
}

impl World {
    fn emit(&mut self, did: &str, kind: &str, body: Value) -> Time {
        let earliest = self.log.last().and_then(|event| event["time_us"].as_i64()).map_or(0, |last| last + 1);
        let time = (Time::now() - self.lag).micros().max(earliest);
        self.log.push(json!({"did": did, "time_us": time, "kind": kind, kind: body}));
        Time::from_micros(time)
    }

    fn key(&self, did: &str) -> SecretKey {
        let rotations = self.rotations.get(did).copied().unwrap_or(0);
        let mut secret = [1 + rotations; 32];
        secret[1..].iter_mut().zip(did.bytes()).for_each(|(byte, letter)| *byte = letter);
        match rotations % 2 {
            0 => SecretKey::K256(k256::ecdsa::SigningKey::from_slice(&secret).expect("it is below the curve's order")),
            _ => SecretKey::P256(p256::ecdsa::SigningKey::from_slice(&secret).expect("it is below the curve's order")),
        }
    }
}

enum SecretKey {
    K256(k256::ecdsa::SigningKey),
    P256(p256::ecdsa::SigningKey),
}

impl SecretKey {
    fn algorithm(&self) -> &'static str {
        if matches!(self, Self::K256(_)) { "ES256K" } else { "ES256" }
    }

    fn sign(&self, message: &[u8]) -> Vec<u8> {
        match self {
            Self::K256(key) => Signer::<k256::ecdsa::Signature>::sign(key, message).normalize_s().to_bytes().to_vec(),
            Self::P256(key) => Signer::<p256::ecdsa::Signature>::sign(key, message).normalize_s().to_bytes().to_vec(),
        }
    }

    fn multikey(&self) -> String {
        let bytes = match self {
            Self::K256(key) => [&[0xe7, 0x01], key.verifying_key().to_sec1_point(true).as_bytes()].concat(),
            Self::P256(key) => [&[0x80, 0x24], key.verifying_key().to_sec1_point(true).as_bytes()].concat(),
        };
        format!("z{}", bs58::encode(bytes).into_string())
    }
}
