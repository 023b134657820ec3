//! Tells a file's format from its name and first records.

use crate::error::Stop;
use crate::options::Format;
use crate::source::{Block, Text, utf8};
use crate::table::excerpt;
use crate::{json, mastodon_files, twitter, weibo};

/// A stream may open with control messages, and a table with a title.
const FIRST_RECORDS: usize = 20;

/// A format, and keys that together give it away. The first match wins.
const SIGNS: &[(Format, &[&str])] = &[
    (Format::Events, &["type", "time"]),
    (Format::Jetstream, &["did", "time_us"]),
    (Format::Jetstream, &["$type"]),
    (Format::Mastodon, &["account", "uri"]),
    (Format::Mastodon, &["stream", "event"]),
    (Format::Mastodon, &["filter_action"]),
    (Format::Mastodon, &["error", "status"]),
    (Format::Twitter, &["id_str"]),
    (Format::Twitter, &["data"]),
    (Format::Twitter, &["__twarc"]),
    (Format::Twitter, &["id", "text", "author_id"]),
    (Format::Twitter, &["id", "text", "edit_history_tweet_ids"]),
    (Format::Twitter, &["id", "text", "user", "created_at"]),
    (Format::Twitter, &["id", "action"]),
    (Format::Twitter, &["delete"]),
    (Format::Twitter, &["friends"]),
    (Format::Twitter, &["statuses"]),
    (Format::Twitter, &["ids"]),
    (Format::Twitter, &["users", "next_cursor"]),
    // A faulty event is best explained by the reader of events.
    (Format::Events, &["type"]),
    (Format::Events, &["time"]),
];

/// The format that the name or the start of the text shows, or `None` for JSON, whose records decide.
pub(crate) fn by_start(name: &str, text: &Text) -> Option<Format> {
    let first = text.first_lines().next().unwrap_or(b"{");
    let is_list = |line: &[u8]| matches!(line, [b'['] | [b'[', b'{' | b']' | b' ', ..]);
    let is_json = is_list(first) || text.first_lines().take(3).any(|line| line.starts_with(b"{"));
    let name = name.trim_end_matches(".gz").trim_end_matches(".zst");
    if twitter::archive::file_kind(text).is_some() {
        Some(Format::XArchive)
    } else if mastodon_files::export::is_part(name, text) {
        Some(Format::MastodonExport)
    } else if is_json || [".json", ".jsonl", ".ndjson"].iter().any(|end| name.ends_with(end)) {
        None
    } else if text.first_lines().take(FIRST_RECORDS).flat_map(utf8).any(weibo::is_header) {
        Some(Format::Weibo)
    } else if name.contains("follow") && twitter::follows::is_list(text) {
        Some(Format::XFollows)
    } else {
        Some(Format::Csv)
    }
}

/// The format of JSON records.
pub(crate) fn by_records(block: &Block) -> Result<Format, Stop> {
    let objects = || block.records().take(FIRST_RECORDS).filter_map(|(_, text)| json::keys(text.ok()?).ok());
    let format_of = |keys: Vec<String>| {
        let has = |sign: &&str| keys.iter().any(|key| key.eq_ignore_ascii_case(sign));
        SIGNS.iter().find(|(_, signs)| signs.iter().all(has)).map(|&(format, _)| format)
    };
    match (objects().find_map(format_of), objects().next()) {
        (Some(format), _) => Ok(format),
        (None, None) => Ok(Format::Events),
        (None, Some(keys)) => Err(Stop::Unusable(format!(
            "its first record has the keys {}, which fit no known format. Ebbtide's events have `type` and `time`. \
             To choose a format, add --format with one of: {}",
            excerpt(&keys.join(", "), 300),
            Format::choices()
        ))),
    }
}
