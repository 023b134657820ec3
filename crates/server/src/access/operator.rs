//! The operator's token.

use std::path::Path;
use std::{fs, io};

use ebbtide_store::{StoreError, write_private};

use super::{Caller, fingerprint, new_secret};

const FILE: &str = "token";

/// The token kept in the data folder, which is made if there is none.
pub fn operator_token(folder: &Path) -> Result<String, StoreError> {
    let path = folder.join(FILE);
    match fs::read_to_string(&path) {
        Ok(text) if !text.trim().is_empty() => Ok(text.trim_start_matches('\u{feff}').trim().to_owned()),
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(StoreError::File { path, cause }),
        _ => {
            let token = new_secret();
            keep_operator_token(folder, &token)?;
            Ok(token)
        }
    }
}

/// Replaces the token kept in the data folder.
pub fn keep_operator_token(folder: &Path, token: &str) -> Result<(), StoreError> {
    write_private(&folder.join(FILE), format!("{token}\n").as_bytes())
}

impl Caller {
    pub(crate) fn operator(token: &str) -> Self {
        Self { reader: None, fingerprint: fingerprint(token.trim()) }
    }
}
