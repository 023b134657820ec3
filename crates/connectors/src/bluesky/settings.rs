//! What the operator chooses about a feed. The settings are kept in the store, so every command agrees on them.

use ebbtide_events::Span;
use serde::{Deserialize, Serialize};

use super::BlueskyError;
use super::syntax::is_handle;
use crate::http::Url;
use crate::{Change, Sink, SinkError};

/// Bluesky's own AppView, which needs no account.
pub const PUBLIC_APPVIEW: &str = "https://public.api.bsky.app";
const RECORD: (&str, &str) = ("bluesky", "settings");
/// No page looks further back.
const LONGEST_REACH: Span = Span::DAY.times(14);

/// A feed generator's settings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    /// The public name of this server, or `localhost:PORT` for development.
    pub hostname: String,

    /// The event stream. A path that ends in `/subscribe` means version 1; otherwise it is version 2.
    pub jetstream: Url,
    /// The directory of `did:plc` documents.
    pub plc: Url,
    /// Where posts, their totals and their labels are fetched. Without it, posts come from their authors' servers.
    pub appview: Option<Url>,
    /// The languages of the general page; none means all.
    pub languages: Vec<String>,
    /// How long posts and the actions on them are kept; 0 means for ever.
    pub keep_days: u32,
    /// Viewers beyond this number get the general page.
    pub max_readers: usize,
    /// Stores the whole stream, not only what the readers need.
    pub keep_everything: bool,
    /// A stream that is silent for this long is opened again.
    pub stall_seconds: u64,
    /// Lets accounts name servers at private addresses or without HTTPS, as a development network's do.
    pub allow_private: bool,
}

impl Settings {
    /// The defaults for a feed on Bluesky's public network. The hostname may be written as an address.
    pub fn new(hostname: &str) -> Result<Self, BlueskyError> {
        let public = |address: &str| address.parse().expect("the default addresses are well formed");
        Ok(Self {
            hostname: read_hostname(hostname)?,

            jetstream: public("wss://jetstream.us-east.bsky.network"),
            plc: public("https://plc.directory"),
            appview: Some(public(PUBLIC_APPVIEW)),
            languages: vec![],
            keep_days: 14,
            max_readers: 1_000,
            keep_everything: false,
            stall_seconds: 30,
            allow_private: false,
        })
    }

    /// The saved settings, if a feed has been set up.
    pub fn load(sink: &dyn Sink) -> Result<Option<Self>, SinkError> {
        sink.load(RECORD.0, RECORD.1)
    }

    /// Saves the settings, which turns the feed on from the server's next start.
    pub fn save(&self, sink: &dyn Sink) -> Result<(), SinkError> {
        sink.append(vec![], &[Change::put(RECORD.0, RECORD.1, serde_json::json!(self).to_string())])
    }

    /// Turns the feed off from the server's next start.
    pub fn remove(sink: &dyn Sink) -> Result<(), SinkError> {
        sink.append(vec![], &[Change::remove(RECORD.0, RECORD.1)])
    }

    /// The feed generator's own DID.
    pub fn service_did(&self) -> String {
        format!("did:web:{}", self.hostname.replace(':', "%3A"))
    }

    /// Where Bluesky reaches the feed generator.
    pub fn endpoint(&self) -> String {
        format!("{}://{}", if self.hostname.contains(':') { "http" } else { "https" }, self.hostname)
    }

    /// How long the store keeps posts.
    pub fn retention(&self) -> Option<Span> {
        (self.keep_days > 0).then(|| Span::DAY * i64::from(self.keep_days))
    }

    /// The age past which a followee's post is not worth fetching.
    pub(super) fn reach_back(&self) -> Span {
        self.retention().map_or(LONGEST_REACH, |keep| keep.min(LONGEST_REACH))
    }
}

fn read_hostname(typed: &str) -> Result<String, BlueskyError> {
    let lower = typed.trim().to_ascii_lowercase();
    let name = lower.split_once("://").map_or(&*lower, |(_, name)| name).trim_end_matches(['/', '.']);
    let is_local = name.strip_prefix("localhost:").is_some_and(|port| port.parse::<u16>().is_ok());
    match name.strip_suffix(":443").unwrap_or(name) {
        host if is_handle(host) => Ok(host.to_owned()),
        _ if is_local => Ok(name.to_owned()),
        _ => Err(BlueskyError::Other(format!(
            "{typed:?} cannot be a feed's hostname: Bluesky needs a name such as feed.example.com, with no port or path"
        ))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hostname_is_read_as_people_write_it() {
        let did = |typed| Settings::new(typed).map(|settings| settings.service_did()).ok();
        for typed in ["feed.example.com", " Feed.Example.com.", "https://feed.example.com:443/"] {
            assert_eq!(did(typed).as_deref(), Some("did:web:feed.example.com"));
        }
        assert_eq!(did("http://localhost:8080").as_deref(), Some("did:web:localhost%3A8080"));
        assert_eq!(["feed", "example.com:8443", "example.com/feed", "192.0.2.1", ""].into_iter().find_map(did), None);
    }
}
