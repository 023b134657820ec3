//! Revocable secrets. The store keeps only their fingerprints, and erases a reader's when the reader is forgotten.

use ebbtide_events::{Span, Time};
use ebbtide_service::{Service, ServiceError};
use ebbtide_store::{Change, Store};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Caller, fingerprint, new_secret};

const SPACE: &str = "access";

/// What a secret is good for. One kind never passes for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A bearer token.
    Token,
    /// A browser's cookie.
    Session,
    /// Starts one session.
    Link,
    /// Reads a reader's Atom feed, and nothing else.
    Feed,
}

impl Kind {
    pub(super) fn lifetime(self) -> Option<Span> {
        match self {
            Self::Token | Self::Feed => None,
            Self::Session => Some(Span::DAY * 90),
            Self::Link => Some(Span::DAY),
        }
    }
}

/// What is known of a secret.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Credential {
    /// The secret's fingerprint, by which it is revoked.
    pub id: String,
    /// What it is good for.
    pub kind: Kind,
    /// Whose data it reaches. Without a reader it is the operator's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reader: Option<String>,
    /// A note on who holds it.
    pub label: String,
    /// When it was made.
    #[schema(value_type = String, format = DateTime)]
    pub created: Time,
    /// The id of the credential that it was made with, and ends with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
}

impl Credential {
    fn has_expired(&self) -> bool {
        self.kind.lifetime().is_some_and(|lifetime| Time::now() - self.created > lifetime)
    }
}

/// The credentials of one store. Finding one takes microseconds; the other methods block.
#[derive(Clone, Copy)]
pub struct Credentials<'a> {
    store: &'a Store,
    service: Option<&'a Service>,
}

impl<'a> From<&'a Store> for Credentials<'a> {
    fn from(store: &'a Store) -> Self {
        Self { store, service: None }
    }
}

impl<'a> From<&'a Service> for Credentials<'a> {
    fn from(service: &'a Service) -> Self {
        Self { store: service.store(), service: Some(service) }
    }
}

impl Credentials<'_> {
    /// Makes a secret for a reader, or for the operator. It cannot be read again later.
    pub fn issue(&self, reader: Option<&str>, kind: Kind, label: &str) -> Result<(String, Credential), ServiceError> {
        self.keep(reader, kind, label, None)
    }

    /// Makes a secret that ends when the caller's token is revoked or replaced.
    pub fn issue_for(
        &self,
        caller: &Caller,
        reader: Option<&str>,
        kind: Kind,
    ) -> Result<(String, Credential), ServiceError> {
        let root = match self.find(&caller.fingerprint)? {
            Some(session) if session.kind == Kind::Session => session.parent,
            _ => Some(caller.fingerprint.clone()),
        };
        self.keep(reader, kind, "", root)
    }

    /// Those that have not expired, oldest first.
    pub fn list(&self) -> Result<Vec<Credential>, ServiceError> {
        let mut all = self.all()?;
        all.retain(|credential| !credential.has_expired());
        all.sort_by_key(|credential| credential.created);
        Ok(all)
    }

    /// Ends a credential and those made with it, and clears away expired ones. Returns whether it existed.
    pub fn revoke(&self, id: &str) -> Result<bool, ServiceError> {
        let mut ended = self.all()?;
        let existed = ended.iter().any(|credential| credential.id == id);
        ended.retain(|other| other.id == id || other.has_expired() || existed && other.parent.as_deref() == Some(id));
        self.change(&ended.into_iter().map(|credential| Change::remove(SPACE, credential.id)).collect::<Vec<_>>())?;
        Ok(existed)
    }

    pub(crate) fn find(&self, id: &str) -> Result<Option<Credential>, ServiceError> {
        let found = self.store.get(SPACE, id)?.and_then(|json| serde_json::from_str::<Credential>(&json).ok());
        Ok(found.filter(|credential| !credential.has_expired()))
    }

    fn all(&self) -> Result<Vec<Credential>, ServiceError> {
        Ok(self.store.list(SPACE, "")?.iter().filter_map(|(_, json)| serde_json::from_str(json).ok()).collect())
    }

    fn keep(
        &self,
        reader: Option<&str>,
        kind: Kind,
        label: &str,
        parent: Option<String>,
    ) -> Result<(String, Credential), ServiceError> {
        let secret = new_secret();
        let (id, owner, label) = (fingerprint(&secret), reader.map(str::to_owned), label.to_owned());
        let credential = Credential { id, kind, reader: owner, label, created: Time::now(), parent };
        let record = Change::put(SPACE, &credential.id, serde_json::to_string(&credential).expect("it is plain data"));
        self.change(&[reader.into_iter().fold(record, Change::owned_by)])?;
        Ok((secret, credential))
    }

    fn change(&self, changes: &[Change]) -> Result<(), ServiceError> {
        match self.service {
            Some(service) => service.append(Vec::new(), changes),
            None => Ok(self.store.append(Vec::new(), changes)?),
        }
    }
}
