//! From a DID to an account's key and server, with a cache.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hashlink::LruCache;
use parking_lot::Mutex;
use serde::Deserialize;

use super::allowance::Allowance;
use super::syntax::{is_did, is_handle};
use super::{BlueskyError, PublicKey, Settings, xrpc};
use crate::http::{self, Client, Priority, Reach, Url};

const CACHED: usize = 20_000;
const FRESH: Duration = Duration::from_secs(3600);
/// While its source fails, a document serves for this long.
const USABLE: Duration = Duration::from_secs(24 * 3600);
/// Anybody can send a token, so after a failed lookup or a bad signature a DID is left alone for this long.
const HOLD: Duration = Duration::from_secs(30);
/// All lookups together get this burst, and then one in each interval.
const LOOKUPS: (u32, Duration) = (200, Duration::from_millis(50));
const MAX_DOCUMENT_BYTES: usize = 16 << 10;
const MAX_RECORDS_BYTES: usize = 4 << 20;
/// A page must be ready within the 10 seconds that the AppView waits.
const PATIENCE: Duration = Duration::from_secs(5);

/// What an account's DID document says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    /// The handle that it claims.
    pub handle: Option<String>,
    /// The key that signs its tokens.
    pub key: Option<PublicKey>,
    /// The server that holds its records.
    pub pds: Option<Url>,
}

/// Resolves `did:plc` and `did:web`, and handles.
pub struct Directory {
    plc: Url,
    appview: Option<Url>,
    allow_private: bool,
    /// For the hosts in the settings.
    pub(super) trusted: Client,
    /// For the servers that accounts name.
    pub(super) guarded: Client,
    /// For the hosts of `did:web` documents.
    web: Client,
    cache: Mutex<LruCache<String, Entry>>,
    lookups: Mutex<Allowance>,
}

#[derive(Clone)]
struct Entry {
    /// A failure is its cause, and whether it may pass.
    outcome: Result<Arc<Identity>, (String, bool)>,
    fetched: Instant,
    held_until: Instant,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document {
    id: String,
    #[serde(default)]
    also_known_as: Vec<String>,
    #[serde(default)]
    verification_method: Vec<Part>,
    #[serde(default)]
    service: Vec<Part>,
}

/// A key or a service. Those of other protocols may have any shape.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Part {
    id: String,
    r#type: serde_json::Value,
    public_key_multibase: String,
    service_endpoint: serde_json::Value,
}

impl Directory {
    /// A directory with an empty cache.
    pub fn new(settings: &Settings, limits: http::Settings) -> Self {
        let client = |reach, max_body_bytes| Client::new(http::Settings { reach, max_body_bytes, ..limits });
        let strangers = if settings.allow_private { Reach::Any } else { Reach::Public };
        Self {
            plc: settings.plc.clone(),
            appview: settings.appview.clone(),
            allow_private: settings.allow_private,
            trusted: client(Reach::Any, limits.max_body_bytes),
            guarded: client(strangers, MAX_RECORDS_BYTES),
            web: client(strangers, MAX_DOCUMENT_BYTES),
            cache: Mutex::new(LruCache::new(CACHED)),
            lookups: Mutex::new(Allowance::new(LOOKUPS.0, LOOKUPS.1)),
        }
    }

    /// An account's identity, from the cache if that is fresh.
    pub async fn resolve(&self, did: &str) -> Result<Arc<Identity>, BlueskyError> {
        self.look_up(did, false).await
    }

    /// The identity fetched anew, unless that was done a moment ago.
    pub(super) async fn resolve_again(&self, did: &str) -> Result<Arc<Identity>, BlueskyError> {
        self.look_up(did, true).await
    }

    /// Drops an account from the cache, because its document has changed.
    pub(super) fn invalidate(&self, did: &str) {
        self.cache.lock().remove(did);
    }

    /// The DID of an account as a person types it: a DID, a handle, or the address of a profile page.
    pub async fn find(&self, account: &str) -> Result<String, BlueskyError> {
        #[derive(Deserialize)]
        struct Resolved {
            did: String,
        }
        let account = account_name(account)?;
        if is_did(&account) {
            return Ok(account);
        }
        let no_appview = || BlueskyError::account(&account, "no AppView is set to look up handles, so give its DID");
        let request =
            self.trusted.get(xrpc(self.appview.as_ref().ok_or_else(no_appview)?, "com.atproto.identity.resolveHandle"));
        let reply = request.query("handle", &account).priority(Priority::Interactive).send().await;
        let Resolved { did } =
            reply.and_then(|reply| reply.json()).map_err(|cause| BlueskyError::account(&account, cause))?;
        if self.resolve(&did).await?.handle.as_ref() != Some(&account) {
            return Err(BlueskyError::account(&account, "the handle leads to an account that does not claim it"));
        }
        Ok(did)
    }

    /// The server that holds an account's records.
    pub(super) async fn pds(&self, did: &str) -> Result<Url, BlueskyError> {
        self.resolve(did).await?.pds.clone().ok_or_else(|| BlueskyError::account(did, "its document names no server"))
    }

    async fn look_up(&self, did: &str, again: bool) -> Result<Arc<Identity>, BlueskyError> {
        let now = Instant::now();
        let cached = self.cache.lock().get(did).cloned();
        let serves =
            |entry: &Entry| now < entry.held_until || !again && entry.outcome.is_ok() && now - entry.fetched < FRESH;
        let entry = match cached {
            Some(entry) if serves(&entry) => entry,
            old => {
                let outcome = tokio::time::timeout(PATIENCE, self.fetch(did)).await;
                let entry = Entry::after(outcome.ok(), old, again, now);
                self.cache.lock().insert(did.to_owned(), entry.clone());
                entry
            }
        };
        entry.outcome.map_err(|(cause, passing)| BlueskyError::Account { account: did.to_owned(), cause, passing })
    }

    async fn fetch(&self, did: &str) -> Result<Identity, BlueskyError> {
        let url = self.address(did).ok_or(BlueskyError::Other("it is neither a did:plc nor a did:web".into()))?;
        while !self.lookups.lock().take(Instant::now()) {
            tokio::time::sleep(LOOKUPS.1).await;
        }
        let client = if did.starts_with("did:plc:") { &self.trusted } else { &self.web };
        let reply = client.get(url).priority(Priority::Interactive).send().await?;
        let document: Document = reply.json()?;
        if document.id != did {
            return Err(BlueskyError::Other("its document is another account's".into()));
        }
        Ok(document.into_identity())
    }

    /// Where a DID's document is. A `did:web` has no path, and a port only on `localhost`, for development.
    fn address(&self, did: &str) -> Option<Url> {
        let address = match did.strip_prefix("did:")?.split_once(':').filter(|_| is_did(did))? {
            ("plc", id) if id.bytes().all(|byte| byte.is_ascii_alphanumeric()) => {
                format!("{}/{did}", self.plc.as_str().trim_end_matches('/'))
            }
            ("web", host) if is_handle(host) => format!("https://{host}/.well-known/did.json"),
            ("web", host) if self.allow_private => {
                format!(
                    "http://localhost:{}/.well-known/did.json",
                    host.strip_prefix("localhost%3A")?.parse::<u16>().ok()?
                )
            }
            _ => return None,
        };
        address.parse().ok()
    }
}

impl Entry {
    /// The entry after a lookup, whose outcome is `None` if it took too long.
    fn after(outcome: Option<Result<Identity, BlueskyError>>, old: Option<Self>, again: bool, now: Instant) -> Self {
        let held_until = now + HOLD;
        let (cause, passing) = match outcome {
            Some(Ok(identity)) => {
                return Self {
                    outcome: Ok(identity.into()),
                    fetched: now,
                    held_until: if again { held_until } else { now },
                };
            }
            Some(Err(error)) => (error.to_string(), error.is_transient()),
            None => ("its document did not come in time".to_owned(), true),
        };
        match old {
            Some(old) if passing && old.outcome.is_ok() && now - old.fetched < USABLE => Self { held_until, ..old },
            _ => Self { outcome: Err((cause, passing)), fetched: now, held_until },
        }
    }
}

impl Document {
    fn into_identity(self) -> Identity {
        let part = |parts: Vec<Part>, name| {
            parts.into_iter().find(|part| part.id.strip_prefix(&self.id).unwrap_or(&part.id) == name)
        };
        let (key, pds) = (part(self.verification_method, "#atproto"), part(self.service, "#atproto_pds"));
        Identity {
            handle: self.also_known_as.iter().find_map(|name| name.strip_prefix("at://")).map(str::to_ascii_lowercase),
            key: key.and_then(|key| PublicKey::decode(key.r#type.as_str()?, &key.public_key_multibase)),
            pds: pds.and_then(|pds| pds.service_endpoint.as_str()?.parse().ok()),
        }
    }
}

/// The DID or lower-case handle in what a person typed or pasted.
pub(crate) fn account_name(typed: &str) -> Result<String, BlueskyError> {
    // Bluesky's app wraps the handles it shows in marks of writing direction, and they get copied along.
    let name = typed.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{202a}'..='\u{202e}' | '/'));
    let name = name.rsplit_once("/profile/").map_or(name, |(_, name)| name).trim_start_matches('@');
    match name {
        did if is_did(did) => Ok(did.to_owned()),
        handle if is_handle(handle) => Ok(handle.to_ascii_lowercase()),
        _ => Err(BlueskyError::account(typed, "write a whole handle, such as ana.bsky.social, or a DID")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_did_can_only_lead_to_a_document() {
        let settings = Settings::new("feed.example.com").unwrap();
        let directory = Directory::new(&settings, http::Settings::new(Reach::Public));
        let address = |did| directory.address(did).map(String::from);
        assert_eq!(address("did:plc:abc234"), Some(format!("{}did:plc:abc234", settings.plc)));
        assert_eq!(address("did:web:example.com").as_deref(), Some("https://example.com/.well-known/did.json"));
        let refused = "did:plc:a%2F..%2Fb did:web:example.com:path did:web:example.com%3A22 did:web:10.0.0.1 \
                       did:web:localhost did:web:localhost%3A80 did:key:abc";
        assert_eq!(refused.split(' ').find_map(address), None);
    }

    #[test]
    fn accounts_are_read_as_people_paste_them() {
        for typed in ["ana.test", " @Ana.Test\n", "\u{202a}@ana.test\u{202c}", "https://bsky.app/profile/ana.test/"] {
            assert_eq!(account_name(typed).unwrap(), "ana.test");
        }
        assert!(account_name("ana").unwrap_err().to_string().contains("whole handle"));
    }
}
