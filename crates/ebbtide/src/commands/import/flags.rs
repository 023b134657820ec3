//! The flags that say how to read a file, and the way back from options to a command.

use std::path::Path;

use ebbtide_events::Time;
use ebbtide_formats::{DateOrder, Format, Options, TextEncoding, Zone};

#[derive(clap::Args)]
#[command(next_help_heading = "Reading")]
pub struct Flags {
    #[arg(long, value_name = "F", help = format!("The format, if it is not recognised: {}", Format::choices()))]
    format: Option<Format>,
    /// Whose archive, list or timeline it is, if the file does not say
    #[arg(long, value_name = "ID")]
    user: Option<String>,
    /// When the file's like and repost totals were fetched [default: just after its newest event]
    #[arg(long, value_name = "TIME", value_parser = Time::from_time_or_date)]
    observed_at: Option<Time>,
    /// The text's encoding, such as windows-1252, gb18030 or utf-16le [default: UTF-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<TextEncoding>,
    /// What each row is, such as post, like or follow [default: by a `type` column or the file's name]
    #[arg(long = "type", value_name = "TYPE", help_heading = TABLES)]
    event_type: Option<String>,
    /// Which column holds a field, as in user=member_id,time=liked_on
    #[arg(long, value_name = "FIELD=COLUMN", value_delimiter = ',', value_parser = pair, help_heading = TABLES)]
    map: Vec<(String, String)>,
    /// The zone of times that carry none: UTC, a name like Europe/Lisbon or an offset like +08:00
    #[arg(long, alias = "time-zone", value_name = "ZONE", allow_hyphen_values = true, help_heading = TABLES)]
    timezone: Option<Zone>,
    /// Whether a date like 01/02/2026 starts with the day (dmy) or the month (mdy)
    #[arg(long, value_name = "ORDER", help_heading = TABLES)]
    date_order: Option<DateOrder>,
}

const TABLES: &str = "CSV and Parquet";

impl From<Flags> for Options {
    fn from(flags: Flags) -> Self {
        let Flags { format, user, observed_at, encoding, event_type, map, timezone, date_order } = flags;
        Self { format, user, observed_at, encoding, event_type, map, timezone, date_order }
    }
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (field, column) = text.split_once(['=', ':']).ok_or("write FIELD=COLUMN, as in user=member_id")?;
    Ok((field.trim().to_owned(), column.trim().to_owned()))
}

/// The flags that give these options, each with a space before it.
pub fn as_flags(options: &Options) -> String {
    let Options { format, user, observed_at, encoding, event_type, map, timezone, date_order } = options;
    // A column is matched without its punctuation, so a comma in its name can be left out.
    let pairs: Vec<String> = map.iter().map(|(field, column)| format!("{field}={}", column.replace(',', ""))).collect();
    let values = [
        ("format", format.map(|format| format.name().to_owned())),
        ("user", user.clone()),
        ("observed-at", observed_at.map(|time| time.to_string())),
        ("encoding", encoding.map(|encoding| encoding.to_string())),
        ("type", event_type.clone()),
        ("map", (!pairs.is_empty()).then(|| pairs.join(","))),
        ("timezone", timezone.as_ref().map(Zone::to_string)),
        ("date-order", date_order.map(|order| order.to_string())),
    ];
    values.into_iter().filter_map(|(flag, value)| Some(format!(" --{flag} {}", shell_word(&value?)))).collect()
}

/// The start of a command that imports into this data folder.
pub fn import_command(data: Option<&Path>) -> String {
    let data = data.map(|folder| format!(" --data {}", shell_word(&folder.to_string_lossy())));
    format!("ebbtide import{}", data.unwrap_or_default())
}

/// Quotes text so that it stays one harmless word when the command is pasted into a shell.
pub fn shell_word(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_./=+:,@".contains(c));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace(char::is_control, " ").replace('\'', r"'\''")) }
}
