//! Settings: one TOML file, and environment variables that override it.

use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZero;
use std::path::Path;
use std::{fs, io};

use ebbtide_engine::{Layout, Query};
use ebbtide_events::Span;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

/// Every setting. [`Config::TEMPLATE`] describes them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs)]
pub struct Config {
    pub server: Server,
    pub timeline: Timeline,
    pub storage: Storage,
    pub training: Training,
    pub mastodon: crate::mastodon::Settings,
    pub limits: Limits,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Server {
    pub listen: SocketAddr,
    pub public_url: Option<Url>,
    pub hosts: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Timeline {
    pub window_hours: f64,
    pub max_age_hours: Option<f64>,
    pub account_share: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Storage {
    pub retention_days: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Training {
    pub automatic: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub events_megabytes: NonZero<u8>,
    pub requests_in_flight: NonZero<u16>,
    pub connections: NonZero<u16>,
    pub reader_requests_per_second: NonZero<u32>,
}

impl Default for Server {
    fn default() -> Self {
        Self { listen: (Ipv4Addr::LOCALHOST, 7447).into(), public_url: None, hosts: Vec::new() }
    }
}

impl Default for Timeline {
    fn default() -> Self {
        Self { window_hours: Query::WINDOW.hours(), max_age_hours: None, account_share: Layout::ACCOUNT_SHARE }
    }
}

impl Default for Training {
    fn default() -> Self {
        Self { automatic: true }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            events_megabytes: NonZero::new(32).unwrap(),
            requests_in_flight: NonZero::new(256).unwrap(),
            connections: NonZero::new(900).unwrap(),
            reader_requests_per_second: NonZero::new(50).unwrap(),
        }
    }
}

/// A setting that cannot be used, and where it is.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct ConfigError {
    place: String,
    cause: String,
}

impl Config {
    /// A settings file that explains every setting and changes none.
    pub const TEMPLATE: &str = include_str!("ebbtide.toml");

    /// Reads `file`, or else `ebbtide.toml` in the data folder if there is one, and then the environment.
    pub fn load(file: Option<&Path>, data_folder: &Path) -> Result<Self, ConfigError> {
        let path = file.map_or_else(|| data_folder.join("ebbtide.toml"), Path::to_owned);
        let at_fault = |cause: String| ConfigError { place: path.display().to_string(), cause };
        let text = match fs::read_to_string(&path) {
            Err(error) if file.is_none() && error.kind() == io::ErrorKind::NotFound => String::new(),
            outcome => outcome.map_err(|error| at_fault(error.to_string()))?,
        };
        Self::parse(&text).map_err(at_fault)?.overridden(|name| std::env::var(name).ok())
    }

    /// The settings that concern the data folder.
    pub fn service(&self) -> ebbtide_service::Settings {
        ebbtide_service::Settings { retention: self.retention(), retrain: self.training.automatic }
    }

    /// The age past which no page shows a post.
    pub(crate) fn age_limit(&self) -> Option<Span> {
        self.timeline.max_age_hours.map(Span::from_hours).into_iter().chain(self.retention()).min()
    }

    fn retention(&self) -> Option<Span> {
        self.storage.retention_days.map(|days| Span::from_hours(days * 24.0))
    }

    fn parse(text: &str) -> Result<Self, String> {
        // The library's own message quotes the line, which may hold a secret.
        let describe = |error: toml::de::Error| {
            let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
            format!("line {}: {}", 1 + before.iter().filter(|&&byte| byte == b'\n').count(), error.message())
        };
        toml::from_str::<Self>(text).map_err(describe)?.checked()
    }

    fn overridden(mut self, variable: impl Fn(&str) -> Option<String>) -> Result<Self, ConfigError> {
        for (section, key) in Self::keys() {
            let name = format!("EBBTIDE_{section}_{key}").to_uppercase();
            if let Some(text) = variable(&name).filter(|text| !text.trim().is_empty()) {
                self = self.with(&section, &key, text.trim()).map_err(|cause| ConfigError { place: name, cause })?;
            }
        }
        Ok(self)
    }

    /// Sets one key from text, which is tried as a number or other JSON, as a string and as a list with commas.
    fn with(&self, section: &str, key: &str, text: &str) -> Result<Self, String> {
        let attempt = |value: Value| {
            let mut tree = self.tree();
            tree[section][key] = value;
            serde_json::from_value::<Self>(tree).map_err(|error| error.to_string())
        };
        let first = attempt(serde_json::from_str(text).unwrap_or_else(|_| text.into()));
        let others = || attempt(text.into()).or_else(|_| attempt(text.split(',').map(str::trim).collect()));
        first.or_else(|cause| others().map_err(|_| cause))?.checked()
    }

    fn keys() -> Vec<(String, String)> {
        let names = |table: &Value| table.as_object().map_or(Vec::new(), |table| table.keys().cloned().collect());
        let tree = Self::default().tree();
        let keys_of = |section: String| names(&tree[&section]).into_iter().map(move |key| (section.clone(), key));
        names(&tree).into_iter().flat_map(keys_of).collect()
    }

    fn tree(&self) -> Value {
        serde_json::to_value(self).expect("settings are plain data")
    }

    fn checked(self) -> Result<Self, String> {
        let ranges = [
            ("window_hours", Some(self.timeline.window_hours), 24.0 * 366.0),
            ("max_age_hours", self.timeline.max_age_hours, 1e6),
            ("account_share", Some(self.timeline.account_share), 1.0),
            ("retention_days", self.storage.retention_days, 1e5),
        ];
        for (key, value, most) in ranges {
            if let Some(value) = value.filter(|&value| !(value > 0.0 && value <= most)) {
                return Err(format!("{key} must be above 0 and at most {most}, not {value}"));
            }
        }
        if self.server.public_url.as_ref().is_some_and(|url| !matches!(url.scheme(), "http" | "https")) {
            return Err("public_url must start with https:// or http://".into());
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In the template, `#key` shows a default and `##key` an example.
    fn uncommented(marks: &[&str]) -> String {
        let uncomment = |line: &'static str| {
            let bare = marks.iter().filter_map(|mark| line.strip_prefix(mark));
            bare.into_iter().find(|rest| rest.starts_with(char::is_alphabetic)).unwrap_or(line)
        };
        Config::TEMPLATE.lines().map(uncomment).collect::<Vec<_>>().join("\n")
    }

    #[test]
    fn the_template_shows_every_setting_and_the_true_defaults() {
        assert_eq!(Config::parse(&uncommented(&["#"])).unwrap().tree(), Config::default().tree());
        let full = uncommented(&["#", "##"]);
        Config::parse(&full).unwrap();
        let table: toml::Table = full.parse().unwrap();
        for (section, key) in Config::keys() {
            assert!(table[&section].get(&key).is_some(), "the template lacks {section}.{key}");
        }
    }

    #[test]
    fn the_environment_overrides_the_file() {
        let file = Config::parse("\u{feff}[timeline]\r\nwindow_hours = 12\r\naccount_share = 0.5\r\n").unwrap();
        let variable = |name: &str| match name {
            "EBBTIDE_TIMELINE_WINDOW_HOURS" => Some("6".to_owned()),
            "EBBTIDE_SERVER_HOSTS" => Some("a.example, b.example".to_owned()),
            "EBBTIDE_SERVER_LISTEN" => Some("[::1]:9".to_owned()),
            _ => None,
        };
        let Config { server, timeline, .. } = file.overridden(variable).unwrap();
        assert_eq!((timeline.window_hours, timeline.account_share, server.listen.port()), (6.0, 0.5, 9));
        assert_eq!(server.hosts, ["a.example", "b.example"]);
    }

    #[test]
    fn a_mistake_is_named_with_its_place() {
        assert!(Config::parse("[server]\n\nlisen = 1").unwrap_err().starts_with("line 3: unknown field `lisen`"));
        assert!(Config::parse("[storage]\nretention_days = 0").unwrap_err().contains("retention_days must be above 0"));
        let variable = |name: &str| (name == "EBBTIDE_TRAINING_AUTOMATIC").then(|| "maybe".to_owned());
        let error = Config::default().overridden(variable).unwrap_err().to_string();
        assert!(error.starts_with("EBBTIDE_TRAINING_AUTOMATIC: ") && error.contains("boolean"), "{error}");
    }
}
