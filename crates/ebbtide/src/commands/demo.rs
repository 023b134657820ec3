use std::net::SocketAddr;
use std::path::Path;

use anyhow::{Context, Result};
use ebbtide_engine::TrainSettings;
use ebbtide_events::{Event, Span, Time};
use ebbtide_server::{App, Config, Kind, mark_simulated, operator_token, sign_in_path};
use ebbtide_service::Service;
use ebbtide_sim::{SUBJECTS, Settings, Simulation};
use serde::Serialize;

use super::serve;
use crate::global::Global;
use crate::{browser, terminal};

const OFFERED_READERS: usize = 6;
/// The offered readers have been away for this long, so that each has something to catch up on.
const ABSENCE: Span = Span::HOUR.times(14);

/// Simulate a community, train on it and open the web reader
///
/// It needs no network and no account. It works in a temporary folder that goes when it stops, and ignores --data and
/// your settings.
#[derive(clap::Args)]
pub struct Args {
    /// The address and port to listen on; port 0 takes any that is free
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0", value_parser = serve::address)]
    listen: SocketAddr,
    /// Print the address without opening a browser
    #[arg(long)]
    no_open: bool,
    /// Decides every random choice
    #[arg(long, value_name = "N", default_value_t = Settings::demo().seed)]
    seed: u64,
}

#[derive(Serialize)]
struct Greeting {
    url: String,
    sign_in: String,
    token: String,
    readers: Vec<String>,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let folder = tempfile::TempDir::with_prefix("ebbtide-demo-").context("cannot make a temporary folder")?;
        let mut config = Config::default();
        config.server.listen = self.listen;
        let (service, readers) = self.prepare(folder.path(), &config)?;
        let token = operator_token(folder.path())?;
        let app = App::new(service, config, &token);
        let (link, _) = app.credentials().issue(None, Kind::Link, "demo")?;
        serve::serve(app, |_, address| {
            let url = format!("http://{address}");
            let greeting = Greeting { sign_in: format!("{url}{}", sign_in_path(&link)), url, token, readers };
            global.report(&greeting, |out| greeting.write(out))?;
            if !self.no_open {
                browser::open(&greeting.sign_in);
            }
            Ok(())
        })
    }

    /// A trained service, and the readers to offer.
    fn prepare(&self, folder: &Path, config: &Config) -> Result<(Service, Vec<String>)> {
        let spinner = terminal::spinner("Simulating a community");
        let settings = Settings { seed: self.seed, end: Time::now(), ..Settings::demo() };
        let simulation = Simulation::new(&settings)?;
        let readers: Vec<String> = simulation.readers().take(OFFERED_READERS).map(|reader| reader.id).collect();
        let is_absent = |user, time| time > settings.end - ABSENCE && readers.contains(user);
        let events = simulation.collect::<Vec<_>>();
        let kept = events.iter().filter(|event| match event {
            Event::Action(action) => !is_absent(&action.user, action.time),
            Event::Post(post) => !is_absent(&post.author, post.time),
            _ => true,
        });
        let service = Service::open(folder, config.service())?;
        service.append(kept.cloned().collect(), &[])?;
        mark_simulated(&service, &readers)?;
        let training = TrainSettings { until: settings.end, ..TrainSettings::default() };
        service.train(&training, &|step| spinner.set_message(format!("Training: {}", step.describe())))?;
        drop(spinner);
        let stats = service.engine().history().stats();
        terminal::note(format_args!(
            "Simulated {} accounts and {} posts on {} subjects, and trained on them. Every account and post is made up.",
            stats.users,
            stats.posts,
            SUBJECTS.len()
        ));
        Ok((service, readers))
    }
}

impl Greeting {
    fn write(&self, out: &mut dyn std::io::Write) -> std::io::Result<()> {
        let Self { url, sign_in, token, readers } = self;
        writeln!(out, "\nOpen the web reader:\n  {sign_in}\n")?;
        writeln!(out, "Or ask the API (its token also signs in another browser):")?;
        writeln!(out, "  curl -H 'Authorization: Bearer {token}' {url}/v1/readers/{}/timeline\n", readers[0])?;
        writeln!(out, "Ctrl-C stops the demo, and nothing is kept.")
    }
}
