//! The syntax of AT Protocol identifiers. What passes is safe to put in a path, a query or a store key.

/// An `at://` address: an account, and perhaps one of its collections or records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AtUri<'a> {
    /// A DID or a handle.
    pub account: &'a str,
    /// An NSID, such as `app.bsky.feed.post`.
    pub collection: Option<&'a str>,
    /// The record's key in that collection.
    pub rkey: Option<&'a str>,
}

impl<'a> AtUri<'a> {
    /// Reads the restricted form that records and feeds use, which has no query and no fragment.
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut parts = text.strip_prefix("at://")?.splitn(3, '/');
        let uri = Self { account: parts.next()?, collection: parts.next(), rkey: parts.next() };
        let valid = is_account(uri.account) && uri.collection.is_none_or(is_nsid) && uri.rkey.is_none_or(is_record_key);
        valid.then_some(uri)
    }
}

/// Whether `text` is the address of a post.
pub fn is_post_uri(text: &str) -> bool {
    AtUri::parse(text).is_some_and(|uri| uri.collection == Some("app.bsky.feed.post") && uri.rkey.is_some())
}

/// Whether `text` names an account, by DID or by handle.
pub fn is_account(text: &str) -> bool {
    is_did(text) || is_handle(text)
}

/// Whether `text` is a DID, of any method.
pub fn is_did(text: &str) -> bool {
    text.strip_prefix("did:").and_then(|rest| rest.split_once(':')).is_some_and(|(method, id)| {
        let named_method = !method.is_empty() && method.bytes().all(|byte| byte.is_ascii_lowercase());
        named_method && text.len() <= 2048 && is_word(id, "._:%-", usize::MAX) && !id.ends_with([':', '%'])
    })
}

/// Whether `text` is a handle, that is, a host name of two labels or more.
pub fn is_handle(text: &str) -> bool {
    let top_level = text.rsplit_once('.').map(|(_, last)| last);
    text.len() <= 253 && top_level.is_some_and(starts_with_letter) && text.split('.').all(is_label)
}

/// Whether `text` names a collection or a method.
pub fn is_nsid(text: &str) -> bool {
    text.rsplit_once('.').is_some_and(|(domain, name)| {
        let reversed_host = starts_with_letter(domain) && domain.contains('.') && domain.split('.').all(is_label);
        text.len() <= 317 && reversed_host && starts_with_letter(name) && is_word(name, "", 63)
    })
}

/// Whether `text` can be a record's key.
pub fn is_record_key(text: &str) -> bool {
    is_word(text, "._:~-", 512) && !matches!(text, "." | "..")
}

fn is_label(text: &str) -> bool {
    is_word(text, "-", 63) && !text.starts_with('-') && !text.ends_with('-')
}

fn is_word(text: &str, punctuation: &str, longest: usize) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || punctuation.as_bytes().contains(&byte);
    (1..=longest).contains(&text.len()) && text.bytes().all(allowed)
}

fn starts_with_letter(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
}
