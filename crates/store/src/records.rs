//! A small key-value table, written in the same transaction as events: sources' cursors, access tokens and the like.

use ebbtide_events::Time;
use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

use crate::erased::{Erased, Hash};
use crate::error::{Result, StoreError};
use crate::log::Store;

/// A change to one record, for [`Store::append`]. A *space* keeps one user of the table apart from the others.
#[derive(Clone, PartialEq)]
pub struct Change {
    space: String,
    key: String,
    value: Option<String>,
    owner: Option<String>,
    subject: Option<Subject>,
    dated: Option<Time>,
}

#[derive(Clone, PartialEq)]
enum Subject {
    User(String),
    Post(String),
}

impl Change {
    /// Sets a record.
    pub fn put(space: impl Into<String>, key: impl Into<String>, value: impl Into<String>) -> Self {
        Self { value: Some(value.into()), ..Self::remove(space, key) }
    }

    /// Removes a record, if it exists.
    pub fn remove(space: impl Into<String>, key: impl Into<String>) -> Self {
        Self { space: space.into(), key: key.into(), value: None, owner: None, subject: None, dated: None }
    }

    /// The record is erased when this user is forgotten.
    pub fn owned_by(self, user: impl Into<String>) -> Self {
        Self { owner: Some(user.into()), ..self }
    }

    /// The record names a second user, and is also erased when they are forgotten.
    pub fn about_user(self, user: impl Into<String>) -> Self {
        Self { subject: Some(Subject::User(user.into())), ..self }
    }

    /// The record names a post, and is erased with it. This takes the place of [`about_user`](Self::about_user).
    pub fn about_post(self, post: impl Into<String>) -> Self {
        Self { subject: Some(Subject::Post(post.into())), ..self }
    }

    /// Retention removes the record along with the posts of this time.
    pub fn dated(self, time: Time) -> Self {
        Self { dated: Some(time), ..self }
    }

    pub(crate) fn to_row(&self, erased: &Erased) -> Row {
        Row {
            space: self.space.clone(),
            key: self.key.clone(),
            value: self.value.clone(),
            owner: self.owner.as_deref().map(|user| erased.user_hash(user)),
            subject: self.subject.as_ref().map(|subject| match subject {
                Subject::User(id) => erased.user_hash(id),
                Subject::Post(id) => erased.post_hash(id),
            }),
            dated: self.dated.map(Time::micros),
        }
    }
}

/// A change as the table takes it, with hashes in place of ids.
#[derive(Serialize, Deserialize)]
pub(crate) struct Row {
    space: String,
    key: String,
    value: Option<String>,
    owner: Option<Hash>,
    subject: Option<Hash>,
    dated: Option<i64>,
}

impl Row {
    pub fn all_outside(connection: &Connection, space: &str) -> Result<Vec<Self>> {
        let mut query = connection.prepare("SELECT * FROM record WHERE space <> ?")?;
        let rows = query.query_map([space], |row| {
            let (space, key, value, owner, subject, dated) = row.try_into()?;
            Ok(Self { space, key, value, owner, subject, dated })
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    pub fn apply(&self, connection: &Connection, erased: &Erased) -> Result<()> {
        let Self { space, key, value, owner, subject, dated } = self;
        if value.is_none() || owner.iter().chain(subject).any(|hash| erased.contains(hash)) {
            connection.prepare_cached("DELETE FROM record WHERE space = ? AND key = ?")?.execute([space, key])?;
        } else {
            let row = params![space, key, value, owner, subject, dated];
            connection.prepare_cached("REPLACE INTO record VALUES (?, ?, ?, ?, ?, ?)")?.execute(row)?;
        }
        Ok(())
    }
}

/// Values may be secrets, so they stay out of logs.
impl std::fmt::Debug for Change {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Change").field("space", &self.space).field("key", &self.key).finish_non_exhaustive()
    }
}

impl Store {
    /// A record's value.
    pub fn get(&self, space: &str, key: &str) -> Result<Option<String>, StoreError> {
        self.database.read(|view| {
            let mut query = view.prepare_cached("SELECT value FROM record WHERE space = ? AND key = ?")?;
            Ok(query.query_row([space, key], |row| row.get(0)).optional()?)
        })
    }

    /// The keys and values of the records whose key starts with `prefix`, in order of key.
    pub fn list(&self, space: &str, prefix: &str) -> Result<Vec<(String, String)>, StoreError> {
        self.database.read(|view| {
            // No UTF-8 text holds the byte FF, so it sorts after every continuation of the prefix.
            let sql = "SELECT key, value FROM record WHERE space = ?1 AND key >= ?2 AND key < ?2 || x'ff' ORDER BY key";
            let mut query = view.prepare_cached(sql)?;
            let rows = query.query_map([space, prefix], |row| row.try_into())?;
            Ok(rows.collect::<Result<_, _>>()?)
        })
    }
}

/// Removes the records tied to the rows of `erased` after `last`.
pub(crate) fn erase_since(connection: &Connection, last: i64) -> Result<()> {
    let sql =
        "WITH new AS (SELECT hash FROM erased WHERE id > ?) DELETE FROM record WHERE owner IN new OR subject IN new";
    connection.execute(sql, [last])?;
    Ok(())
}

pub(crate) fn expire(connection: &Connection, horizon: Time) -> Result<()> {
    connection.execute("DELETE FROM record WHERE dated < ?", [horizon.micros()])?;
    Ok(())
}

/// Moves the table to fresh pages. The old ones, where stale copies of removed rows may linger, are zeroed.
pub(crate) fn rewrite(connection: &Connection) -> Result<()> {
    Ok(connection.execute_batch(
        "CREATE TEMP TABLE spare AS SELECT * FROM record; DELETE FROM record;
         INSERT INTO record SELECT * FROM spare; DROP TABLE spare",
    )?)
}
