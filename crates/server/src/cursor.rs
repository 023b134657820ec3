//! Cursors. One holds all that the next page needs, so it outlives a restart and works on any node of a cluster.

use base64::Engine as _;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use ebbtide_engine::Position;
use ebbtide_service::Service;
use ebbtide_store::Change;
use parking_lot::Mutex;
use ring::hmac;
use serde::{Deserialize, Serialize};

use crate::Problem;
use crate::access::new_secret;

/// Signed with each cursor. Change it whenever their layout changes.
const VERSION: &[u8] = b"cursor 1";
const SPACE: &str = "server";
const KEY: &str = "cursor-key";

#[derive(Serialize, Deserialize)]
pub(crate) struct Cursor {
    pub ranker: String,
    /// The caller set the clock, so it stands still.
    pub fixed_clock: bool,
    pub position: Position,
}

impl Cursor {
    /// The cursor as text that only this store's servers accept, and only for this reader.
    pub fn seal(&self, service: &Service, reader: &str) -> Result<String, Problem> {
        let mut bytes = postcard::to_stdvec(self).expect("a cursor is plain data");
        bytes.extend(hmac::sign(&key(service)?, &signed(reader, &bytes)).as_ref());
        Ok(BASE64_URL_SAFE_NO_PAD.encode(bytes))
    }

    /// The first field, unchecked.
    pub fn claimed_ranker(text: &str) -> Option<String> {
        postcard::from_bytes(&BASE64_URL_SAFE_NO_PAD.decode(text).ok()?).ok()
    }

    pub fn open(text: &str, service: &Service, reader: &str) -> Result<Self, Problem> {
        let key = key(service)?;
        let read = || {
            let bytes = BASE64_URL_SAFE_NO_PAD.decode(text).ok()?;
            let (body, tag) = bytes.split_last_chunk::<32>()?;
            hmac::verify(&key, &signed(reader, body), tag).ok()?;
            postcard::from_bytes(body).ok()
        };
        read().ok_or_else(|| Problem::bad_request("`cursor` is not from this reader's pages; start again without it"))
    }
}

fn signed(reader: &str, body: &[u8]) -> Vec<u8> {
    [VERSION, &(reader.len() as u64).to_le_bytes(), reader.as_bytes(), body].concat()
}

/// Read each time, so that processes which made one at the same moment soon agree.
pub(crate) fn key(service: &Service) -> Result<hmac::Key, Problem> {
    static MAKING: Mutex<()> = Mutex::new(());
    let stored = || service.store().get(SPACE, KEY);
    let mut secret = stored()?;
    if secret.is_none() {
        let _alone = MAKING.lock();
        if stored()?.is_none() {
            service.append(Vec::new(), &[Change::put(SPACE, KEY, new_secret())])?;
        }
        secret = stored()?;
    }
    let secret = secret.ok_or_else(|| Problem::internal("the cursor key was not kept"))?;
    Ok(hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()))
}
