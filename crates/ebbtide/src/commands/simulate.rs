use std::io::{self, BufWriter, Write};

use ebbtide_events::Time;
use ebbtide_sim::{Settings, Simulation};

use crate::terminal;

/// Print a simulated community's events as JSON Lines
///
/// Every account and post is made up. The first readers are `ana`, `bo` and `chidi`. The same options, with --end
/// among them, give the same events.
#[derive(clap::Args)]
#[command(after_help = "Example: ebbtide simulate | ebbtide import -")]
pub struct Args {
    /// The size to start from; the options below change it
    #[arg(long, value_enum, default_value_t = Preset::Demo, ignore_case = true)]
    preset: Preset,
    /// Decides every random choice
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Accounts that follow and engage
    #[arg(long, value_name = "N")]
    readers: Option<usize>,
    /// Accounts that write
    #[arg(long, value_name = "N")]
    authors: Option<usize>,
    /// Original posts; replies and quotes come on top
    #[arg(long, value_name = "N")]
    posts: Option<usize>,
    /// The length of the history
    #[arg(long, value_name = "N")]
    days: Option<u32>,
    /// How many accounts the median reader follows; 0 for no follow graph
    #[arg(long, value_name = "N")]
    follows: Option<usize>,
    /// When the history ends [default: now]
    #[arg(long, value_name = "TIME", value_parser = Time::from_time_or_date)]
    end: Option<Time>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Preset {
    /// 30 readers and about 2,000 posts in ten days
    Tiny,
    /// 80 readers and about 7,000 posts in ten days
    Demo,
    /// 100,000 readers, 1 million authors and 10 million posts in two days
    Large,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        let mut count = 0_u64;
        for event in Simulation::new(&self.settings())? {
            writeln!(out, "{}", event.to_json())?;
            count += 1;
        }
        out.flush()?;
        terminal::note(format_args!("Simulated {count} events. Every account and post is made up."));
        Ok(())
    }

    fn settings(&self) -> Settings {
        let preset = match self.preset {
            Preset::Tiny => Settings::tiny(),
            Preset::Demo => Settings::demo(),
            Preset::Large => Settings::large(),
        };
        Settings {
            seed: self.seed.unwrap_or(preset.seed),
            readers: self.readers.unwrap_or(preset.readers),
            authors: self.authors.unwrap_or(preset.authors),
            posts: self.posts.unwrap_or(preset.posts),
            days: self.days.unwrap_or(preset.days),
            follows: self.follows.unwrap_or(preset.follows),
            end: self.end.unwrap_or_else(Time::now),
            ..preset
        }
    }
}
