//! Reads records from the server that holds an account, which needs no token.

use ebbtide_events::Time;
use ebbtide_formats::jetstream::{Change, Collection, RecordKey};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::syntax::is_record_key;
use super::{Bluesky, BlueskyError, xrpc};
use crate::http::{Priority, Request};

const PAGE: usize = 100;

/// The newest records of a collection.
pub(super) struct Listing {
    /// Newest first. Records that break their schema are left out.
    pub records: Vec<Change>,
    /// There are no others.
    pub complete: bool,
}

#[derive(Deserialize)]
struct Page {
    records: Vec<Record>,
    cursor: Option<String>,
}

#[derive(Deserialize)]
struct Record {
    uri: String,
    value: Box<RawValue>,
}

impl Bluesky {
    /// Lists up to `pages` pages of 100 records.
    pub(super) async fn list_records(
        &self,
        did: &str,
        collection: Collection,
        pages: usize,
    ) -> Result<Listing, BlueskyError> {
        let (mut records, mut cursor) = (Vec::new(), None);
        for _ in 0..pages {
            let request = self.ask_repository(did, "listRecords", collection).await?.query("limit", PAGE.to_string());
            let page: Page =
                cursor.iter().fold(request, |request, cursor| request.query("cursor", cursor)).send().await?.json()?;
            // The last page with records still has a cursor, and a short page need not be the last.
            let complete = page.records.is_empty() || page.cursor.is_none();
            records.extend(page.records.iter().take(PAGE).filter_map(|record| record.read(did, collection)));
            if complete || page.cursor == cursor {
                return Ok(Listing { records, complete });
            }
            cursor = page.cursor;
        }
        Ok(Listing { records, complete: false })
    }

    pub(super) async fn get_record(&self, did: &str, key: &RecordKey) -> Result<Option<Change>, BlueskyError> {
        let request = self.ask_repository(did, "getRecord", key.collection).await?.query("rkey", &key.rkey);
        Ok(request.send().await?.json::<Record>()?.read(did, key.collection))
    }

    async fn ask_repository(
        &self,
        did: &str,
        method: &str,
        collection: Collection,
    ) -> Result<Request<'_>, BlueskyError> {
        let url = xrpc(&self.directory.pds(did).await?, &format!("com.atproto.repo.{method}"));
        let request = self.directory.guarded.get(url).priority(Priority::Background);
        Ok(request.query("repo", did).query("collection", collection.name()))
    }
}

impl Record {
    /// A server speaks only for the account that it was asked about.
    fn read(&self, did: &str, collection: Collection) -> Option<Change> {
        let asked_for = |(owner, key): &(&str, RecordKey)| {
            *owner == did && key.collection == collection && is_record_key(&key.rkey)
        };
        let (_, key) = RecordKey::from_uri(&self.uri).filter(asked_for)?;
        let (now, read) = (Time::now(), |arrived| Change::from_record(did, key.clone(), self.value.get(), arrived));
        match read(None) {
            // Authors date their own records, and a follow dated next year could not be undone until then.
            Change::Written(_, event) if event.time() > now => Some(read(Some(now))),
            written @ Change::Written(..) => Some(written),
            _ => None,
        }
    }
}
