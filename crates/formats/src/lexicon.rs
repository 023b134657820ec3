//! Lexicon files for the cleaning recipe.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use ebbtide_text::cleaning::Lexicon;

use crate::source::{Meter, unpack};

/// Twenty times the largest lexicon of Portuguese.
const MAX_BYTES: u64 = 1 << 30;

/// Reads a lexicon, which may be packed. DELAF is published as UTF-16, which its byte order mark announces.
pub fn read_lexicon(path: &Path) -> io::Result<Lexicon> {
    let invalid = |cause: String| io::Error::new(io::ErrorKind::InvalidData, cause);
    let mut bytes = Vec::new();
    if unpack(File::open(path)?, &Meter::default())?.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        return Err(invalid("it is larger than the limit of 1 GiB".into()));
    }
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        let line = text.split('\n').take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count() + 1;
        return Err(invalid(format!("line {line}: the text is not {}; save the file as UTF-8", encoding.name())));
    }
    text.parse::<Lexicon>().map_err(|cause| invalid(cause.to_string()))
}
