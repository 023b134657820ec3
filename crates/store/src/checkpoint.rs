//! A checkpoint: all that a store holds, as bytes from which another can catch up with it.
//!
//! Writers carry on while one is made, so it may hold some later updates. Applying those again does no harm.

use std::io::{self, Read, Write};

use serde::{Deserialize, Serialize};

use crate::block::Block;
use crate::codec;
use crate::database::{Durable, FORMAT_VERSION};
use crate::erased::{Erased, Hash};
use crate::error::{Result, StoreError};
use crate::log::advance;
use crate::records::Row;
use crate::replica::{NOTES, Replica, of_this_format, unreadable};
use crate::upkeep::record_erased;

/// The last frame. Those before it are the key of the hashes, then blocks of events, then an empty one.
#[derive(Serialize, Deserialize)]
struct Closing {
    position: u64,
    erased: Vec<Hash>,
    rows: Vec<Row>,
}

impl Replica<'_> {
    /// Writes a checkpoint.
    pub fn write_checkpoint(self, mut output: impl Write) -> Result<(), StoreError> {
        let store = self.0;
        let mut frame = |bytes: &[u8]| write_frame(&mut output, bytes).map_err(StoreError::at(store.folder()));
        frame(&plain(&(FORMAT_VERSION, store.database.read(Erased::stored_key)?)))?;
        for batch in store.read(0) {
            let block = Block::of(&batch?.events);
            if block.count > 0 {
                frame(&block.bytes)?;
            }
        }
        frame(&[])?;
        // A delete that was scrubbed from the log while it was read is among the hashes by now.
        let position = store.head()?.position;
        frame(&plain(&store.database.read(|view| {
            Ok(Closing {
                position,
                erased: store.erased(view)?.hashes().collect(),
                rows: Row::all_outside(view, NOTES)?,
            })
        })?))
    }

    /// Takes in a checkpoint's events and erasures, and its records in place of this store's. The store must be
    /// [blank](Self::is_blank) or a copy of the same log. If this is interrupted, repeat it.
    pub fn restore(self, mut input: impl Read) -> Result<(), StoreError> {
        let store = self.0;
        let mut frame = || read_frame(&mut input).map_err(|_| unreadable("a checkpoint"));
        self.adopt_key(postcard::from_bytes(of_this_format(&frame()?)?).map_err(|_| unreadable("a checkpoint"))?)?;
        let mut import = store.import()?;
        while let block @ [_, ..] = &frame()?[..] {
            import.add(codec::decode_all(block).ok_or_else(|| unreadable("a checkpoint"))?)?;
        }
        let mut closing: Closing = postcard::from_bytes(&frame()?).map_err(|_| unreadable("a checkpoint"))?;
        import.commit_here()?;

        let alone = store.upkeep.exclusive()?;
        store.database.write(Durable::Now, |connection| {
            let erased = store.erased(connection)?;
            closing.erased.retain(|hash| !erased.contains(hash));
            connection.execute("DELETE FROM record WHERE space <> ?", [NOTES])?;
            closing.rows.iter().try_for_each(|row| row.apply(connection, &erased))?;
            // Models name the position at which they were trained, so the copies' positions should stay close.
            connection.execute("UPDATE state SET position = max(position, ?)", [closing.position])?;
            if closing.erased.is_empty() {
                return Ok(());
            }
            // A position that nobody has read tells every reader that it missed these erasures.
            record_erased(connection, &closing.erased, advance(connection, 1)?)
        })?;
        drop(alone);
        store.scrub(0)
    }

    fn adopt_key(self, key: [u8; 16]) -> Result<()> {
        if self.0.database.read(Erased::stored_key)? == key {
            return Ok(());
        }
        if !self.is_blank()? {
            return Err(StoreError::Cluster("the checkpoint is of another log than this data folder's".into()));
        }
        self.0
            .database
            .write(Durable::Now, |connection| Ok(connection.execute("UPDATE state SET hash_key = ?", [key])?))?;
        *self.0.erased.write() = Erased::new(key);
        Ok(())
    }
}

fn plain(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("a checkpoint is plain data")
}

fn write_frame(output: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    output.write_all(&(bytes.len() as u64).to_le_bytes())?;
    output.write_all(bytes)
}

fn read_frame(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let (mut length, mut bytes) = ([0; 8], Vec::new());
    input.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    let whole = input.take(length).read_to_end(&mut bytes)? as u64 == length;
    whole.then_some(bytes).ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
}
