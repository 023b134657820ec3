use std::io::{self, Write};

use anyhow::{Context, Result, ensure};
use ebbtide_connectors::bluesky::Settings;
use ebbtide_connectors::http::Url;

use crate::global::Global;
use crate::terminal;

/// Make this data folder serve feeds, or show and change their settings
///
/// Options that are left out keep their value. A running server takes changes at its next start.
#[derive(clap::Args)]
pub struct Args {
    /// The public name at which Bluesky will reach this server over HTTPS, such as feed.example.com
    hostname: Option<String>,
    /// The languages of the general page, such as en,pt; or all [default: all]
    #[arg(long, value_name = "CODES", value_delimiter = ',', value_parser = language)]
    languages: Option<Vec<String>>,
    /// Remove posts, and the actions on them, after this many days; 0 keeps them [default: 14]
    #[arg(long, value_name = "DAYS", value_parser = clap::value_parser!(u32).range(..=36_500))]
    keep_days: Option<u32>,
    /// Viewers beyond this number get the general page [default: 1000]
    #[arg(long, value_name = "N")]
    max_readers: Option<usize>,
    /// Store the whole network's events, not only what the readers need [default: false]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    keep_everything: Option<bool>,
    /// The event stream: version 1 if it ends in /subscribe, else version 2 [default: Bluesky's]
    #[arg(long, value_name = "URL", value_parser = stream_address, help_heading = "Network")]
    jetstream: Option<Url>,
    /// The directory of did:plc accounts [default: Bluesky's]
    #[arg(long, value_name = "URL", value_parser = web_address, help_heading = "Network")]
    plc: Option<Url>,
    /// Where to fetch earlier posts, totals and labels [default: Bluesky's]
    #[arg(long, value_name = "URL", value_parser = web_address, help_heading = "Network")]
    appview: Option<Url>,
    /// Fetch earlier posts from their authors' servers. Moderators' labels are then unknown
    #[arg(long, conflicts_with = "appview", help_heading = "Network")]
    no_appview: bool,
    /// Reconnect after this much silence on the stream [default: 30]
    #[arg(long, value_name = "SECONDS", help_heading = "Network")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    stall_seconds: Option<u64>,
    /// Let accounts name servers at private addresses or without HTTPS. For development only [default: false]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(help_heading = "Network")]
    allow_private: Option<bool>,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let named = self.hostname.as_deref().map(Settings::new).transpose()?;
        let store = if named.is_some() { global.writable_store()? } else { super::open(global)?.0 };
        let saved = Settings::load(&store)?;
        ensure!(
            saved.is_some() || self.keep_days.is_some() || store.head()?.position == 0,
            "{} already holds events, and a feed removes every post past a certain age, wherever it came from; \
             name another folder with --data, or choose that age with --keep-days (0 keeps everything)",
            store.folder().display()
        );
        let base = saved.clone().or(named.clone()).context("the feed was removed a moment ago")?;
        let settings = self.applied_to(Settings { hostname: named.map_or(base.hostname, |new| new.hostname), ..base });
        let advice = match &saved {
            None => Some(
                "Next: start `ebbtide serve` behind an HTTPS proxy, then `ebbtide connect bluesky publish ACCOUNT`.",
            ),
            Some(old) if old.hostname != settings.hostname => {
                Some("Restart `ebbtide serve`, then publish the feeds again.")
            }
            Some(old) => (*old != settings).then_some("Restart `ebbtide serve` for this to take effect."),
        };
        if advice.is_some() {
            settings.save(&store)?;
        }
        global.report(&settings, |out| show(&settings, out))?;
        advice.into_iter().for_each(terminal::note);
        Ok(())
    }

    fn applied_to(self, old: Settings) -> Settings {
        let all = |codes: &Vec<String>| codes.iter().any(|code| code == "all");
        Settings {
            hostname: old.hostname,
            jetstream: self.jetstream.unwrap_or(old.jetstream),
            plc: self.plc.unwrap_or(old.plc),
            appview: self.appview.or(old.appview).filter(|_| !self.no_appview),
            languages: self.languages.map_or(old.languages, |codes| if all(&codes) { vec![] } else { codes }),
            keep_days: self.keep_days.unwrap_or(old.keep_days),
            max_readers: self.max_readers.unwrap_or(old.max_readers),
            keep_everything: self.keep_everything.unwrap_or(old.keep_everything),
            stall_seconds: self.stall_seconds.unwrap_or(old.stall_seconds),
            allow_private: self.allow_private.unwrap_or(old.allow_private),
        }
    }
}

fn show(settings: &Settings, out: &mut dyn Write) -> io::Result<()> {
    let what = if settings.keep_everything { "the whole network" } else { "what the readers need" };
    let how_long = settings.retention().map_or("for ever".into(), |_| format!("for {} days", settings.keep_days));
    let rows = [
        ("Address", settings.endpoint()),
        ("DID", settings.service_did()),
        ("Keeps", format!("{what}, {how_long}")),
        ("Readers", format!("up to {}", settings.max_readers)),
        ("Languages", if settings.languages.is_empty() { "all".into() } else { settings.languages.join(", ") }),
        ("Jetstream", settings.jetstream.to_string()),
        ("Directory", settings.plc.to_string()),
        ("AppView", settings.appview.as_ref().map_or("none".into(), Url::to_string)),
        ("Reaches", if settings.allow_private { "any address" } else { "public HTTPS addresses" }.into()),
    ];
    rows.iter().try_for_each(|(name, value)| writeln!(out, "{name:<11}{value}"))
}

fn language(text: &str) -> Result<String, &'static str> {
    let code = text.trim().split(['-', '_']).next().unwrap_or_default().to_ascii_lowercase();
    let valid = (2..=3).contains(&code.len()) && code.bytes().all(|byte| byte.is_ascii_lowercase());
    valid.then_some(code).ok_or("write codes of two or three letters, such as en,pt")
}

fn stream_address(text: &str) -> Result<Url, String> {
    address(text, &["wss", "ws", "https", "http"])
}

pub fn web_address(text: &str) -> Result<Url, String> {
    address(text, &["https", "http"])
}

/// A bare host gets the first of the schemes.
fn address(text: &str, schemes: &[&str]) -> Result<Url, String> {
    let text = text.trim();
    let full = if text.contains("://") { text.to_owned() } else { format!("{}://{text}", schemes[0]) };
    let url = Url::parse(&full).ok().filter(|url| schemes.contains(&url.scheme()));
    url.ok_or_else(|| format!("write an address such as {}://host.example.com", schemes[0]))
}
