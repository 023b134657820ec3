//! A server's address, from whatever a person types.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::{Host, Position, Url};

use super::MastodonError;

/// The origin of a server's API. It parses from a host, any address on it, or a handle such as `@ana@host`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Server(Url);

impl Server {
    /// The address of a path, given as segments so that no id can reach another endpoint.
    pub fn url<'a>(&self, segments: impl IntoIterator<Item = &'a str>) -> Url {
        let mut url = self.0.clone();
        url.path_segments_mut().expect("an HTTP address has a path").clear().extend(segments);
        url
    }

    /// The host, with any port.
    pub fn host(&self) -> &str {
        &self.0[Position::BeforeHost..Position::AfterPort]
    }

    pub(super) fn root(&self) -> &Url {
        &self.0
    }

    /// Whether the server may call its accounts `user@domain`: only its own host and that host's parents.
    pub(super) fn speaks_for(&self, domain: &str) -> bool {
        self.host() == domain || (domain.contains('.') && is_within(self.host(), domain))
    }

    /// Whether the token may go to this streaming address: on the same host or under it, and no less encrypted.
    pub(super) fn shares_token_with(&self, stream: &Url) -> bool {
        let encrypted = matches!(stream.scheme(), "wss" | "https");
        let hosts = stream.host_str().zip(self.0.host_str());
        (encrypted || self.0.scheme() == "http") && hosts.is_some_and(|(stream, own)| is_within(stream, own))
    }
}

/// Whether `host` is `domain` or a subdomain of it.
pub(super) fn is_within(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

impl FromStr for Server {
    type Err = MastodonError;

    fn from_str(typed: &str) -> Result<Self, MastodonError> {
        let typed = typed.trim();
        // A handle's user reads as the address's user name, which the origin leaves out.
        let address = if typed.contains("://") { typed.to_owned() } else { format!("https://{typed}") };
        let bad = || MastodonError::BadServer(typed.chars().take(80).collect());
        let url = Url::parse(&address).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(bad)?;
        let loopback = match url.host().ok_or_else(bad)? {
            Host::Domain(name) => is_within(name, "localhost"),
            Host::Ipv4(address) => address.is_loopback(),
            Host::Ipv6(address) => address.is_loopback(),
        };
        let origin = url.origin().ascii_serialization();
        if url.scheme() == "http" && !loopback {
            return Err(MastodonError::Unencrypted(origin));
        }
        origin.parse().map(Self).map_err(|_| bad())
    }
}

impl fmt::Display for Server {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0[..Position::AfterPort])
    }
}

impl TryFrom<String> for Server {
    type Error = MastodonError;

    fn try_from(typed: String) -> Result<Self, MastodonError> {
        typed.parse()
    }
}

impl From<Server> for String {
    fn from(server: Server) -> Self {
        server.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn server() -> Server {
        "social.tide.example".parse().unwrap()
    }

    #[test]
    fn every_way_of_typing_a_server_gives_the_same() {
        let spellings = [
            " Social.Tide.Example/ ",
            "@ana@social.tide.example",
            "ana@social.tide.example",
            "HTTPS://social.tide.example:443/@ana/1?x=y",
        ];
        for typed in spellings {
            assert_eq!(typed.parse::<Server>().unwrap(), server(), "{typed}");
        }
        for typed in ["", "two words", "ftp://tide.example", "http://tide.example"] {
            assert!(typed.parse::<Server>().is_err(), "{typed}");
        }
    }

    #[test]
    fn a_server_is_believed_only_about_its_own_names() {
        assert!(server().speaks_for("tide.example"));
        assert!(!["other.example", "ide.example", "example"].iter().any(|domain| server().speaks_for(domain)));
        let shares = |stream: &str| server().shares_token_with(&stream.parse().unwrap());
        assert!(shares("wss://social.tide.example") && shares("wss://streaming.social.tide.example"));
        assert!(!shares("ws://social.tide.example") && !shares("wss://antisocial.tide.example"));
    }

    #[test]
    fn an_id_stays_one_segment() {
        assert_eq!(server().url(["statuses", "../x?y"]).as_str(), "https://social.tide.example/statuses/..%2Fx%3Fy");
    }
}
