//! What posts say, packed end to end so that a loaded snapshot can leave it on disk.

use bytes::Bytes;
use ebbtide_events::Time;
use serde::{Deserialize, Serialize};

use super::{PostIx, UserIx, room};

/// One version of one post, in one [`History`](super::History).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ContentIx(pub(crate) u32);

/// One version of a post. The fields are those of its event.
#[derive(Debug, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Content<'a> {
    pub author: UserIx,
    pub time: Time,
    pub edited_at: Option<Time>,
    pub text: &'a str,
    pub warning: Option<&'a str>,
    pub lang: Option<&'a str>,
    pub url: Option<&'a str>,
    pub audience: Option<&'a str>,
    pub mentions: Vec<UserIx>,
    pub reply_to: Option<PostIx>,
    pub quote_of: Option<PostIx>,
    #[serde(borrow)]
    pub media: Vec<Attachment<'a>>,
    #[serde(borrow)]
    pub labels: Vec<&'a str>,
    /// A hash of all the above, the same in every history.
    pub(super) digest: u64,
}

/// A post's [`Media`](ebbtide_events::Media), borrowed.
#[derive(Debug, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Attachment<'a> {
    pub kind: Option<&'a str>,
    pub url: Option<&'a str>,
    pub preview_url: Option<&'a str>,
    pub alt: Option<&'a str>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Contents {
    #[serde(deserialize_with = "room::list")]
    starts: Vec<usize>,
    #[serde(skip)]
    pub(super) loaded: Bytes,
    #[serde(skip)]
    pub(super) added: Vec<u8>,
}

impl Contents {
    pub(super) fn len(&self) -> usize {
        self.starts.len()
    }

    pub(super) fn push(&mut self, content: &Content<'_>) -> ContentIx {
        self.starts.push(self.loaded.len() + self.added.len());
        postcard::to_io(content, &mut self.added).expect("writing to memory succeeds");
        ContentIx(self.starts.len() as u32 - 1)
    }

    pub(super) fn get(&self, content: ContentIx) -> Content<'_> {
        let start = self.starts[content.0 as usize];
        let bytes = start.checked_sub(self.loaded.len()).map_or_else(|| &self.loaded[start..], |at| &self.added[at..]);
        postcard::from_bytes(bytes).expect("contents are read as they were written")
    }
}
