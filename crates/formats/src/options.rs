//! What the caller can say about a file that the file does not say itself.

use std::fmt;
use std::str::FromStr;

use ebbtide_events::Time;
use encoding_rs::Encoding;
use jiff::fmt::temporal::{DateTimeParser, DateTimePrinter};
use jiff::tz::TimeZone;

/// How to read a file. The default recognises the format, and refuses what is ambiguous.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The format, instead of recognising it.
    pub format: Option<Format>,
    /// Whose file it is, for those that do not say.
    pub user: Option<String>,
    /// When the file's like and repost totals were fetched, for those that do not say.
    pub observed_at: Option<Time>,
    /// The encoding, if not UTF-8.
    pub encoding: Option<TextEncoding>,
    /// The event type of every row of a table.
    pub event_type: Option<String>,
    /// Pairs of an event's field and the table's column that holds it.
    pub map: Vec<(String, String)>,
    /// The zone of a table's times that carry none.
    pub timezone: Option<Zone>,
    /// How to read a table's dates like 01/02/2026.
    pub date_order: Option<DateOrder>,
}

/// The kinds of file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Ebbtide's own JSON Lines.
    Events,
    /// Replies of the Twitter API, version 1.1 or 2.
    Twitter,
    /// The archive that X gives its users, or one of its files.
    XArchive,
    /// A text file of followed account ids, or of follower and followed pairs.
    XFollows,
    /// Statuses of Mastodon's API.
    Mastodon,
    /// The archive and lists that Mastodon gives its users, or one of their files.
    MastodonExport,
    /// A capture of Bluesky's Jetstream.
    Jetstream,
    /// The CSV of weibo-crawler or weiboSpider.
    Weibo,
    /// Any table of separated values.
    Csv,
    /// Any Parquet table.
    Parquet,
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 10] = [
        Self::Events,
        Self::Twitter,
        Self::XArchive,
        Self::XFollows,
        Self::Mastodon,
        Self::MastodonExport,
        Self::Jetstream,
        Self::Weibo,
        Self::Csv,
        Self::Parquet,
    ];

    /// The name that `--format` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Events => "events",
            Self::Twitter => "twitter",
            Self::XArchive => "x-archive",
            Self::XFollows => "x-follows",
            Self::Mastodon => "mastodon",
            Self::MastodonExport => "mastodon-export",
            Self::Jetstream => "jetstream",
            Self::Weibo => "weibo",
            Self::Csv => "csv",
            Self::Parquet => "parquet",
        }
    }

    /// The names of all formats, for a message.
    pub fn choices() -> String {
        Self::ALL.map(Self::name).join(", ")
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = match text.trim().to_lowercase().replace('_', "-") {
            name if ["jsonl", "ndjson", "native"].contains(&&*name) => "events".to_owned(),
            name if ["twitter-v1", "twitter-v2"].contains(&&*name) => "twitter".to_owned(),
            name if name == "tsv" => "csv".to_owned(),
            name => name,
        };
        let known = Self::ALL.into_iter().find(|format| format.name() == name);
        known.ok_or_else(|| format!("the formats are {}", Self::choices()))
    }
}

/// Which comes first in a date that ends with its year.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// `dmy`: 01/02/2026 is in February.
    DayFirst,
    /// `mdy`: 01/02/2026 is in January.
    MonthFirst,
}

impl FromStr for DateOrder {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match &*text.to_lowercase() {
            "dmy" => Ok(Self::DayFirst),
            "mdy" => Ok(Self::MonthFirst),
            _ => Err("write dmy or mdy"),
        }
    }
}

impl fmt::Display for DateOrder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if *self == Self::DayFirst { "dmy" } else { "mdy" })
    }
}

/// A time zone, parsed from a name like `Europe/Lisbon` or an offset like `+08:00`.
#[derive(Clone, Debug)]
pub struct Zone(pub(crate) TimeZone);

impl Zone {
    pub(crate) const UTC: Self = Self(TimeZone::UTC);
}

impl FromStr for Zone {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // The parser would take `UTC+8` for a POSIX rule, whose sign is the opposite of what people mean.
        let posix = text.starts_with(char::is_alphabetic) && !text.contains('/') && text.contains(['+', '-']);
        let zone = DateTimeParser::new().parse_time_zone(text.trim()).ok().filter(|_| !posix);
        zone.map(Self).ok_or("write UTC, a name like Europe/Lisbon or an offset like +08:00")
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&DateTimePrinter::new().time_zone_to_string(&self.0).map_err(|_| fmt::Error)?)
    }
}

/// A text encoding, parsed from its label on the web, such as `windows-1252`.
#[derive(Clone, Copy, Debug)]
pub struct TextEncoding(pub(crate) &'static Encoding);

impl fmt::Display for TextEncoding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.name().to_lowercase())
    }
}

impl FromStr for TextEncoding {
    type Err = &'static str;

    fn from_str(label: &str) -> Result<Self, Self::Err> {
        let encoding = Encoding::for_label_no_replacement(label.as_bytes());
        encoding.map(Self).ok_or("write a name like windows-1252, gb18030 or utf-16le")
    }
}
