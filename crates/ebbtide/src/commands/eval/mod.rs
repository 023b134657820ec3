mod lifespan_study;
mod lifespans;
mod output;
mod own_posts;
mod setup;
mod timeline;

use ebbtide_eval::Protocol;

use crate::global::Global;

/// Measure rankers against what readers really engaged with
///
/// An evaluation trains for itself and leaves the published models alone.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    protocol: Which,
}

#[derive(clap::Subcommand)]
enum Which {
    /// What should I read now? Rank the last 48 hours' deliveries at each engagement
    Replay(timeline::Args),
    /// What did I miss? Rank each day's deliveries as if the reader had been away
    CatchUp(timeline::Args),
    /// What else is there? Rank public posts that were never delivered
    Discover(timeline::Args),
    /// Whose post is this? Pick each user's own posts out of a pool, from their text alone
    OwnPosts(own_posts::Args),
    /// The study of Ma et al. 2019: own-posts, LeALpc's parameters, and tags before and after expansion
    TagStudy(own_posts::StudyArgs),
    /// Repeat the study of Casimiro (2015): the pilot, the main grid and its four hypotheses, then attention curves
    LifespanStudy(lifespan_study::Args),
}

impl Args {
    pub fn run(self, global: &Global) -> anyhow::Result<()> {
        match self.protocol {
            Which::Replay(args) => args.run(Protocol::Replay, global),
            Which::CatchUp(args) => args.run(Protocol::CatchUp, global),
            Which::Discover(args) => args.run(Protocol::Discover, global),
            Which::OwnPosts(args) => args.run(global),
            Which::TagStudy(args) => args.run(global),
            Which::LifespanStudy(args) => args.run(global),
        }
    }
}
