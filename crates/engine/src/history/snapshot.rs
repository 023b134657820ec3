//! A history as bytes: the lists, then what the posts say.

use std::io::{self, BufWriter, Write};

use bytes::Bytes;

use super::History;

/// Bytes that this version did not write. A snapshot is a cache, so rebuild it from the events.
#[derive(Debug, thiserror::Error)]
#[error("the snapshot is damaged or of another version")]
pub struct DamagedSnapshot;

impl History {
    /// Changes whenever [`write_to`](Self::write_to) writes something that older code would misread.
    pub const SNAPSHOT_VERSION: u32 = 2;

    /// Writes the history. The caller adds a checksum and the version.
    pub fn write_to(&self, mut output: impl Write) -> io::Result<()> {
        postcard::to_io(self, BufWriter::with_capacity(1 << 16, &mut output)).map_err(io::Error::other)?.flush()?;
        output.write_all(&self.contents.loaded)?;
        output.write_all(&self.contents.added)
    }

    /// Reads what [`write_to`](Self::write_to) wrote. Posts' text stays in `bytes`, so a memory map keeps it on disk.
    pub fn read_from(bytes: Bytes) -> Result<Self, DamagedSnapshot> {
        let (mut history, contents) = postcard::take_from_bytes::<Self>(&bytes).map_err(|_| DamagedSnapshot)?;
        history.contents.loaded = bytes.slice_ref(contents);
        history.user_ids.reindex(history.users.iter().map(|user| user.key));
        history.post_ids.reindex(history.posts.iter().map(|post| post.key));
        Ok(history)
    }
}
