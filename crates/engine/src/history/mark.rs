//! Tells the posts that arrived after some point from those before it, whatever times they claim.

use serde::{Deserialize, Serialize};

use super::{History, PostIx};

/// The last post that a history had heard of.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Mark {
    index: u32,
    key: u64,
}

impl History {
    pub(crate) fn mark(&self) -> Option<Mark> {
        self.posts.last().map(|last| Mark { index: self.posts.len() as u32 - 1, key: last.key })
    }

    /// The marked post, unless this history numbers its posts differently. Later arrivals have greater indexes.
    pub(crate) fn find_mark(&self, mark: Mark) -> Option<PostIx> {
        self.posts.get(mark.index as usize).filter(|post| post.key == mark.key).map(|_| PostIx(mark.index))
    }
}
