//! Ids, interned as dense integers.

use hashbrown::HashTable;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::room;

/// A user's place in one [`History`](super::History). It means nothing in another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct UserIx(pub(crate) u32);

/// A post's place in one [`History`](super::History). It means nothing in another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PostIx(pub(crate) u32);

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Ids {
    #[serde(deserialize_with = "room::text")]
    joined: String,
    #[serde(deserialize_with = "room::list")]
    ends: Vec<usize>,
    /// The low half of each id's key beside its index, so that growing the table reads no id.
    #[serde(skip)]
    table: HashTable<(u32, u32)>,
}

/// Spreads 32 bits over the 64 that the table draws on.
fn spread(short: u32) -> u64 {
    u64::from(short).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl Ids {
    pub(super) fn get(&self, index: u32) -> &str {
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous as usize]);
        &self.joined[start..self.ends[index as usize]]
    }

    pub(super) fn find(&self, id: &str) -> Option<u32> {
        self.find_keyed(id, xxh3_64(id.as_bytes()))
    }

    /// The id's index. For a new id, `added` is first given its key: a hash that is the same in every history.
    pub(super) fn intern(&mut self, id: &str, added: impl FnOnce(u64)) -> u32 {
        let key = xxh3_64(id.as_bytes());
        self.find_keyed(id, key).unwrap_or_else(|| {
            let index = u32::try_from(self.ends.len()).expect("fewer than four billion ids");
            self.joined.push_str(id);
            self.ends.push(self.joined.len());
            self.index(key, index);
            added(key);
            index
        })
    }

    /// Rebuilds the table after loading, from the keys in index order.
    pub(super) fn reindex(&mut self, keys: impl Iterator<Item = u64>) {
        self.table = HashTable::with_capacity(self.ends.len() + self.ends.len() / 8);
        keys.zip(0..).for_each(|(key, index)| self.index(key, index));
    }

    fn index(&mut self, key: u64, index: u32) {
        self.table.insert_unique(spread(key as u32), (key as u32, index), |&(short, _)| spread(short));
    }

    fn find_keyed(&self, id: &str, key: u64) -> Option<u32> {
        let same = |&(short, index): &(u32, u32)| short == key as u32 && self.get(index) == id;
        self.table.find(spread(key as u32), same).map(|&(_, index)| index)
    }
}
