//! A history as bytes: the length of the lists, the lists, then what the posts say.

use std::io::{self, Write};

use bytes::Bytes;

use super::History;

/// Bytes that this version did not write. A snapshot is a cache, so rebuild it from the events.
#[derive(Debug, thiserror::Error)]
#[error("the snapshot is damaged or of another version")]
pub struct DamagedSnapshot;

impl History {
    /// Changes whenever [`write_to`](Self::write_to) writes something that older code would misread.
    pub const SNAPSHOT_VERSION: u32 = 1;

    /// Writes the history. The caller adds a checksum and the version.
    pub fn write_to(&self, mut output: impl Write) -> io::Result<()> {
        let lists = postcard::to_stdvec(self).map_err(io::Error::other)?;
        output.write_all(&(lists.len() as u64).to_le_bytes())?;
        [&lists[..], &self.contents.loaded, &self.contents.added]
            .into_iter()
            .try_for_each(|part| output.write_all(part))
    }

    /// Reads what [`write_to`](Self::write_to) wrote. Posts' text stays in `bytes`, so a memory map keeps it on disk.
    pub fn read_from(bytes: Bytes) -> Result<Self, DamagedSnapshot> {
        let (length, rest) = bytes.split_first_chunk().ok_or(DamagedSnapshot)?;
        let (lists, contents) = rest.split_at_checked(u64::from_le_bytes(*length) as usize).ok_or(DamagedSnapshot)?;
        let mut history: Self = postcard::from_bytes(lists).map_err(|_| DamagedSnapshot)?;
        history.contents.loaded = bytes.slice_ref(contents);
        history.user_ids.reindex(history.users.iter().map(|user| user.key));
        history.post_ids.reindex(history.posts.iter().map(|post| post.key));
        Ok(history)
    }
}
