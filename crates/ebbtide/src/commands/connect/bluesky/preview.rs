use anyhow::{Context, Result};
use ebbtide_connectors::bluesky::Bluesky;
use ebbtide_events::Time;
use ebbtide_server::feed::{FeedRequest, Generator};

use super::FeedName;
use crate::commands::{rank, serve};
use crate::global::Global;
use crate::settings::SettingsFile;
use crate::terminal;

/// Print the page that a viewer would get
///
/// For an account that is not a reader yet, it first fetches and stores their public history. It works beside a
/// running server.
#[derive(clap::Args)]
pub struct Args {
    /// The viewer's handle or DID [default: a logged-out viewer]
    account: Option<String>,
    /// Which feed
    #[arg(long, default_value = "now")]
    feed: FeedName,
    /// How many posts
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u8).range(1..=100))]
    limit: u8,
    /// The viewer's languages, which narrow the general page
    #[arg(long, value_name = "CODES", default_value = "", hide_default_value = true)]
    languages: String,
    #[command(flatten)]
    settings: SettingsFile,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        super::open(global)?;
        let folder = global.data_folder()?;
        let app = serve::open(&folder, self.settings.load(&folder)?, None)?;
        let generator = Generator::open(&app)?.context("the feed was removed a moment ago")?;
        let runtime = tokio::runtime::Runtime::new()?;
        let viewer =
            self.account.as_ref().map(|account| runtime.block_on(acquaint(&generator.bluesky, account))).transpose()?;
        let name = self.account.as_deref().unwrap_or("a logged-out viewer");
        let (feed, limit) = (self.feed.into(), self.limit.into());
        let request = FeedRequest { feed, viewer, languages: self.languages, limit, cursor: None, preview: true };
        let shown = generator.page(&request)?;
        if shown.timeline.page.items.is_empty() {
            terminal::note("There is nothing to show yet. The general page fills while `ebbtide serve` runs.");
        } else if shown.general && request.viewer.is_some() {
            terminal::note("The accounts they follow have nothing new, so this is the general page.");
        }
        global.report(&shown, |out| rank::write_page(out, name, &shown.timeline))
    }
}

/// The account's DID, once its history is in the store.
async fn acquaint(bluesky: &Bluesky, account: &str) -> Result<String> {
    let did = bluesky.directory().find(account).await?;
    if bluesky.reader(&did, Time::now())?.is_none_or(|reader| !reader.personal) {
        let _spinner = terminal::spinner("Fetching their follows, their likes and their followees' posts");
        bluesky.backfill(&did).await?;
        bluesky.fetch_wanted().await?;
    }
    Ok(did)
}
