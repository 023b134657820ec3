//! Publishing and unpublishing.

use anyhow::{Context, Result};
use ebbtide_connectors::bluesky::publish::{Feed, Listing, Publisher};
use ebbtide_connectors::bluesky::{Directory, Settings};
use ebbtide_connectors::http::{self, Reach, Secret, Url};
use serde_json::json;

use super::FeedName;
use crate::commands::connect::prompt::ask;
use crate::global::Global;

const PASSWORD_VARIABLE: &str = "EBBTIDE_BLUESKY_PASSWORD";

/// List the feeds under a Bluesky account, or change their name and description
///
/// It asks for an app password, or reads EBBTIDE_BLUESKY_PASSWORD. The password is not kept.
#[derive(clap::Args)]
pub struct Publish {
    #[command(flatten)]
    target: Target,
    /// The feed's name in the app, of up to 24 characters
    #[arg(long, requires = "feed")]
    name: Option<String>,
    /// The feed's description, of up to 300 characters
    #[arg(long, requires = "feed", value_name = "TEXT")]
    description: Option<String>,
    /// Publish even if the feed's public address does not answer from here
    #[arg(long)]
    no_check: bool,
}

/// Take the feeds out of Bluesky's apps
///
/// It asks for an app password, or reads EBBTIDE_BLUESKY_PASSWORD. The password is not kept.
#[derive(clap::Args)]
pub struct Unpublish {
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Args)]
struct Target {
    /// The handle or DID of the account that offers the feeds
    account: String,
    /// Only this feed [default: both]
    #[arg(long)]
    feed: Option<FeedName>,
    /// The account's server [default: the one that its DID document names]
    #[arg(long, value_name = "URL", value_parser = super::setup::web_address)]
    pds: Option<Url>,
}

impl Publish {
    pub async fn run(self, global: &Global) -> Result<()> {
        let (store, settings) = super::open(global)?;
        let feeds = self.target.feeds();
        let listing = |&feed| Listing::new(feed, self.name.as_deref(), self.description.as_deref());
        let listings: Vec<Listing> = feeds.iter().map(listing).collect::<Result<_, _>>()?;
        let directory = directory(&settings);
        if !self.no_check {
            let remedy = "start `ebbtide serve` and its proxy first, or add --no-check";
            directory.check_generator(&settings).await.with_context(|| format!("nothing was published; {remedy}"))?;
        }
        let publisher = self.target.sign_in(&directory).await?;
        for listing in &listings {
            publisher.publish(listing, &settings.service_did(), &store).await?;
        }
        let links = Vec::from_iter(feeds.iter().map(|feed| feed.link(&publisher.did)));
        global.report(&json!({"published": uris(&feeds, &publisher), "links": links}), |out| {
            links.iter().try_for_each(|link| writeln!(out, "Published {link}"))
        })
    }
}

impl Unpublish {
    pub async fn run(self, global: &Global) -> Result<()> {
        let (store, settings) = super::open(global)?;
        let (feeds, publisher) = (self.target.feeds(), self.target.sign_in(&directory(&settings)).await?);
        for &feed in &feeds {
            publisher.unpublish(feed, &store).await?;
        }
        let uris = uris(&feeds, &publisher);
        global.report(&json!({"unpublished": uris}), |out| {
            uris.iter().try_for_each(|uri| writeln!(out, "Unpublished {uri}"))
        })
    }
}

impl Target {
    fn feeds(&self) -> Vec<Feed> {
        self.feed.map_or(Feed::ALL.to_vec(), |name| vec![name.into()])
    }

    async fn sign_in(&self, directory: &Directory) -> Result<Publisher> {
        let given = std::env::var(PASSWORD_VARIABLE).ok().filter(|password| !password.trim().is_empty());
        let password =
            given.map_or_else(|| ask("an app password", PASSWORD_VARIABLE), |given| Ok(Secret::new(&given)))?;
        Ok(Publisher::sign_in(directory, &self.account, &password, self.pds.clone()).await?)
    }
}

fn directory(settings: &Settings) -> Directory {
    Directory::new(settings, http::Settings::new(Reach::Public))
}

fn uris(feeds: &[Feed], publisher: &Publisher) -> Vec<String> {
    feeds.iter().map(|feed| feed.uri(&publisher.did)).collect()
}
