use std::io::{self, Write};
use std::sync::Arc;

use anyhow::{Result, ensure};
use ebbtide_connectors::bluesky::PUBLIC_APPVIEW;
use ebbtide_connectors::collector::{AppView, Instance, Plan, Stage, Summary, Throttle, Verdict, collect};
use ebbtide_connectors::http::{Client, Reach, Secret, Settings, Url};
use ebbtide_connectors::mastodon::{Api, Server};
use ebbtide_events::{Span, Time};

use crate::global::Global;
use crate::terminal;

/// Not the variable that `connect` reads, whose token may be for another server.
const TOKEN_VARIABLE: &str = "EBBTIDE_COLLECT_TOKEN";

/// Build a research log from public data on Bluesky or Mastodon
///
/// Draws active readers at random from the followers of seed accounts, and fetches the posts of everyone they follow.
/// Accounts that have opted out are left out. Stop at any time: the same command resumes.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    source: Source,
}

#[derive(clap::Subcommand)]
enum Source {
    /// Collect from Bluesky, with no account
    Bluesky {
        /// The server that is asked
        #[arg(long, value_name = "URL", default_value = PUBLIC_APPVIEW)]
        appview: Url,
        #[command(flatten)]
        sampling: Sampling,
    },
    /// Collect from one Mastodon server, whose own accounts are the readers
    ///
    /// If the server shows nothing without a token, put one in EBBTIDE_COLLECT_TOKEN.
    Mastodon {
        /// The server, such as mastodon.social
        server: Server,
        /// Also take accounts that have merely not opted in to search and discovery
        #[arg(long)]
        include_unindexed: bool,
        #[command(flatten)]
        sampling: Sampling,
    },
}

/// An option that is left out keeps the value that the collection began with.
#[derive(clap::Args)]
struct Sampling {
    /// The accounts whose followers are sampled, such as a newspaper's
    #[arg(value_name = "SEED", required = true)]
    seeds: Vec<String>,
    /// How many readers to find; raise it later to extend the sample [default: 100]
    #[arg(long, value_name = "N")]
    targets: Option<usize>,
    /// The start of the training period [default: 28 days before the cut]
    #[arg(long, value_name = "TIME", value_parser = Time::from_time_or_date)]
    since: Option<Time>,
    /// The start of the test period [default: 21 days before its end]
    #[arg(long, value_name = "TIME", value_parser = Time::from_time_or_date)]
    cut: Option<Time>,
    /// The end of the test period [default: the start of today, UTC]
    #[arg(long, value_name = "TIME", value_parser = Time::from_time_or_date)]
    until: Option<Time>,
    /// A reader's fewest posts and reposts in the training period [default: 10]
    #[arg(long, value_name = "N")]
    min_posts: Option<usize>,
    /// A reader's fewest reposts in the test period [default: 1]
    #[arg(long, value_name = "N")]
    min_reposts: Option<usize>,
    /// Draw from this many of each seed's newest followers [default: 10000]
    #[arg(long, value_name = "N")]
    followers: Option<usize>,
    /// Pass over readers who follow more accounts [default: 2000]
    #[arg(long, value_name = "N")]
    max_followees: Option<usize>,
    /// Stop fetching an account after this many posts [default: 3200]
    #[arg(long, value_name = "N")]
    max_posts: Option<usize>,
    /// The seed of the random draw [default: 1]
    #[arg(long, value_name = "N")]
    sample: Option<u64>,
    /// The most requests a minute. A server's own limit is kept too, with half to spare
    #[arg(long, value_name = "N", default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..))]
    rate: u32,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let store = Arc::new(global.writable_store()?);
        let (saved, client) = (Plan::load(&*store)?, Client::new(Settings::new(Reach::Any)));
        let (runtime, bar) = (tokio::runtime::Runtime::new()?, terminal::bar("Finding the seeds", 0));
        let progress = |stage, done, total| {
            let doing = match stage {
                Stage::Followers => "Listing followers",
                Stage::Targets => "Drawing readers",
                Stage::Followees => "Fetching followees",
            };
            bar.set_message(format!("{doing}: {done} of {total}"));
            terminal::advance(&bar, done as u64, Some(total as u64));
        };
        let (summary, plan) = match self.source {
            Source::Bluesky { appview, sampling } => {
                let plan = sampling.plan(appview.origin().ascii_serialization(), false, saved);
                let network = AppView::new(client, appview, Throttle::per_minute(sampling.rate));
                (runtime.block_on(collect(&network, &plan, store, progress))?, plan)
            }
            Source::Mastodon { server, include_unindexed, sampling } => {
                let plan = sampling.plan(server.to_string(), include_unindexed, saved);
                let api = Api::new(&client, server, std::env::var(TOKEN_VARIABLE).ok().map(|it| Secret::new(&it)));
                let (throttle, include_unindexed) = (Throttle::per_minute(sampling.rate), plan.include_unindexed);
                let network = Instance { api, throttle, include_unindexed };
                (runtime.block_on(collect(&network, &plan, store, progress))?, plan)
            }
        };
        drop(bar);
        global.report(&serde_json::json!({"plan": plan, "collected": summary}), |out| describe(&summary, out))?;
        conclude(&summary, &plan)
    }
}

impl Sampling {
    fn plan(&self, server: String, include_unindexed: bool, saved: Option<Plan>) -> Plan {
        let base = saved.unwrap_or_else(|| Plan::new(self.cut, self.until.unwrap_or(Time::now().floor(Span::DAY))));
        Plan {
            server,
            seeds: self.seeds.clone(),
            targets: self.targets.unwrap_or(base.targets),
            since: self.since.unwrap_or(base.since),
            cut: self.cut.unwrap_or(base.cut),
            until: self.until.unwrap_or(base.until),
            min_posts: self.min_posts.unwrap_or(base.min_posts),
            min_reposts: self.min_reposts.unwrap_or(base.min_reposts),
            followers: self.followers.unwrap_or(base.followers),
            max_followees: self.max_followees.unwrap_or(base.max_followees),
            max_posts: self.max_posts.unwrap_or(base.max_posts),
            sample: self.sample.unwrap_or(base.sample),
            include_unindexed: include_unindexed || base.include_unindexed,
        }
    }
}

fn describe(summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "Followers listed: {}", summary.followers)?;
    for (verdict, count) in &summary.verdicts {
        let meaning = match verdict {
            Verdict::Target => "readers in the log",
            Verdict::OptedOut => "opted out or not public",
            Verdict::BotOrRemote => "bots, or on another server",
            Verdict::Unavailable => "deleted or suspended",
            Verdict::FewPosts => "too few posts before the cut",
            Verdict::FewReposts => "too few reposts after the cut",
            Verdict::NoFollowees => "no followees to be seen",
            Verdict::ManyFollowees => "too many followees",
        };
        writeln!(out, "  {meaning}: {count}")?;
    }
    writeln!(out, "Accounts fetched: {}", summary.accounts)?;
    let gaps = [("cut short by --max-posts", summary.truncated), ("deleted or suspended", summary.unavailable)];
    gaps.iter().filter(|(_, count)| *count > 0).try_for_each(|(gap, count)| writeln!(out, "  {gap}: {count}"))
}

fn conclude(summary: &Summary, plan: &Plan) -> Result<()> {
    let short = summary.targets() < plan.targets;
    let untried = summary.followers - summary.verdicts.values().sum::<usize>();
    let failed = summary.failed + if short { untried } else { 0 };
    ensure!(failed == 0, "some accounts could not be fetched ({failed}); the same command tries them again");
    ensure!(
        summary.targets() > 0,
        "no follower qualifies as a reader. In a new data folder, try other seeds, a longer span or lower thresholds"
    );
    if short {
        terminal::note(format_args!("The followers ran out before {} readers were found.", plan.targets));
    }
    terminal::note(format_args!("Next, on this data folder: ebbtide eval replay --cut {}", plan.cut));
    Ok(())
}
