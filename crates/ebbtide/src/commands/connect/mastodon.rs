use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use ebbtide_connectors::http::{Client, Reach, Secret, Settings};
use ebbtide_connectors::mastodon::{Access, Account, Server, SignIn};
use ebbtide_connectors::{Sink, SourceState};
use ebbtide_formats::mastodon_status::account_id;
use ebbtide_server::{App, Kind, is_syncing_mastodon, sign_in_path, sync_mastodon};
use ebbtide_store::Store;
use serde::Serialize;
use tokio::runtime::Runtime;

use super::prompt::ask;
use crate::commands::serve;
use crate::global::Global;
use crate::settings::SettingsFile;
use crate::{browser, terminal};

const TOKEN_VARIABLE: &str = "EBBTIDE_MASTODON_TOKEN";
/// The reader opens after this long even if the home timeline has not begun to arrive.
const FIRST_PAGE_PATIENCE: Duration = Duration::from_secs(10);
/// Loading the history gives up when the server has failed for this long.
const OUTAGE_PATIENCE: Duration = Duration::from_secs(60);
const GLANCE: Duration = Duration::from_millis(100);

/// Connect an account on Mastodon, GoToSocial, Akkoma or snac, and open its timeline
///
/// You approve Ebbtide in a browser, unless EBBTIDE_MASTODON_TOKEN holds an access token. History loads while you
/// read. From then on, `ebbtide serve` keeps the account in sync.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("task").required(true))]
pub struct Args {
    /// Your server or your address, like mastodon.social or @you@mastodon.social
    #[arg(group = "task")]
    server: Option<String>,
    /// Let the web reader's buttons favourite, boost and bookmark on the account
    #[arg(long, conflicts_with_all = ["list", "disconnect"])]
    write: bool,
    /// Ask for an access token, or read it from standard input, instead of using a browser
    #[arg(long, conflicts_with_all = ["list", "disconnect"])]
    paste_token: bool,
    /// Print addresses without opening a browser
    #[arg(long)]
    no_open: bool,
    /// Load the history and exit, instead of serving the reader
    #[arg(long, conflicts_with = "listen")]
    no_serve: bool,
    /// The address and port of the reader [default: 127.0.0.1:7447]
    #[arg(long, value_name = "ADDR", value_parser = serve::address)]
    listen: Option<SocketAddr>,
    /// List the connected accounts
    #[arg(long, group = "task")]
    list: bool,
    /// Stop syncing an account and drop its token; its posts and history stay
    #[arg(long, group = "task", value_name = "ADDRESS")]
    disconnect: Option<String>,
    #[command(flatten)]
    settings: SettingsFile,
}

/// An account, less its secrets.
#[derive(Serialize)]
struct Listed<'a> {
    address: &'a str,
    reader: String,
    server: &'a Server,
    access: Access,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        match (&self.server, &self.disconnect) {
            (Some(server), _) => self.connect(global, server.parse()?),
            (None, Some(address)) => disconnect(global, address),
            (None, None) => list(global),
        }
    }

    fn connect(&self, global: &Global, server: Server) -> Result<()> {
        let folder = global.data_folder()?;
        let mut config = self.settings.load(&folder)?;
        config.server.listen = self.listen.unwrap_or(config.server.listen);
        let app = serve::open(&folder, config, None)?;
        // Connections do not outlive their runtime, so signing in has a client of its own.
        let account = Runtime::new()?.block_on(self.sign_in(&app.sink(), server))?;
        global.report(&Listed::from(&account), |out| writeln!(out, "Connected {}", Listed::from(&account)))?;
        let reader = account.reader();
        if is_syncing_mastodon(&app) {
            terminal::note("The server that is running on this data folder is loading the history.");
            if !self.no_serve {
                terminal::note("If it was started with --listen, put that address in the link.");
                show("Your timeline is at", &reader_link(&app, app.config.server.listen, &reader)?, self.no_open);
            }
            return Ok(());
        }
        if self.no_serve {
            return Runtime::new()?.block_on(load_history(&app, &reader));
        }
        serve::serve(app, |app, address| {
            let (app, link, no_open) = (app.clone(), reader_link(app, address, &reader)?, self.no_open);
            tokio::spawn(async move {
                _ = tokio::time::timeout(FIRST_PAGE_PATIENCE, first_page(&app, &reader)).await;
                show("Your timeline is at", &link, no_open);
                terminal::note("History loads while you read. Ctrl-C stops; `ebbtide serve` goes on from there.");
            });
            Ok(())
        })
        .context("the account is connected, but the reader could not start")
    }

    async fn sign_in(&self, sink: &Arc<dyn Sink>, server: Server) -> Result<Account> {
        let (client, access) = (client(), if self.write { Access::Write } else { Access::Read });
        let account = match self.token()? {
            Some(token) => Account::verify(&client, server, token, access).await?,
            None => {
                let sign_in = SignIn::begin(&client, sink, server, access, None).await?;
                show("Approve Ebbtide at", sign_in.page().as_str(), self.no_open);
                sign_in.finish(&client, sink, &ask("the code that your server then shows", TOKEN_VARIABLE)?).await?
            }
        };
        account.save(&client, sink).await?;
        Ok(account)
    }

    fn token(&self) -> Result<Option<Secret>> {
        if self.paste_token {
            return ask("an access token", TOKEN_VARIABLE).map(Some);
        }
        let token = std::env::var(TOKEN_VARIABLE).ok().map(|token| Secret::new(&token));
        Ok(token.filter(|token| !token.expose().is_empty()))
    }
}

fn list(global: &Global) -> Result<()> {
    let folder = global.data_folder()?;
    let accounts = if Store::exists(&folder) { Account::all(&sink(Store::open(&folder)?))? } else { Vec::new() };
    if accounts.is_empty() {
        terminal::note("No account is connected. `ebbtide connect mastodon SERVER` connects one.");
    }
    let listed: Vec<Listed> = accounts.iter().map(Listed::from).collect();
    global.report(&listed, |out| listed.iter().try_for_each(|account| writeln!(out, "{account}")))
}

fn disconnect(global: &Global, address: &str) -> Result<()> {
    let sink = sink(global.writable_store()?);
    let account = Account::find(&sink, &account_id(address.trim_start_matches("acct:")))?
        .with_context(|| format!("{address} is not connected; `ebbtide connect mastodon --list` shows who is"))?;
    if !Runtime::new()?.block_on(account.disconnect(&client(), &sink))? {
        terminal::note(format_args!(
            "The token is still valid; you can revoke it in your settings at {}.",
            account.server
        ));
    }
    global
        .report(&Listed::from(&account), |out| writeln!(out, "Disconnected {}", terminal::printable(&account.address)))
}

/// Syncs until everything has been read once.
async fn load_history(app: &App, reader: &str) -> Result<()> {
    let _spinner = terminal::spinner("Loading history, within the server's request allowance");
    app.spawn(sync_mastodon(app.clone()));
    let mut last_success = Instant::now();
    while !app.mastodon.has_caught_up(reader)? {
        match app.mastodon.status(reader)?.and_then(|(status, _)| Some((status.state, status.last_error?))) {
            Some((SourceState::Stopped, error)) => bail!(error),
            Some((_, error)) => {
                ensure!(last_success.elapsed() < OUTAGE_PATIENCE, "{error}; `ebbtide serve` goes on from here")
            }
            None => last_success = Instant::now(),
        }
        tokio::time::sleep(GLANCE).await;
    }
    Ok(app.service.close()?)
}

async fn first_page(app: &App, reader: &str) {
    while !matches!(app.mastodon.status(reader), Ok(Some((status, _))) if status.current_to.is_some()) {
        tokio::time::sleep(GLANCE).await;
    }
}

/// An address that signs the reader in, once.
fn reader_link(app: &App, listening: SocketAddr, reader: &str) -> Result<String> {
    let (secret, _) = app.credentials().issue(Some(reader), Kind::Link, "")?;
    let local =
        if listening.ip().is_unspecified() { format!("localhost:{}", listening.port()) } else { listening.to_string() };
    let public = app.config.server.public_url.as_ref().map(|url| url.origin().ascii_serialization());
    Ok(public.unwrap_or_else(|| format!("http://{local}")) + &sign_in_path(&secret))
}

fn show(words: &str, address: &str, no_open: bool) {
    terminal::note(format_args!("{words} {address}"));
    if !no_open {
        browser::open(address);
    }
}

fn client() -> Client {
    Client::new(Settings::new(Reach::Any))
}

fn sink(store: Store) -> Arc<dyn Sink> {
    Arc::new(store)
}

impl<'a> From<&'a Account> for Listed<'a> {
    fn from(account: &'a Account) -> Self {
        Self { address: &account.address, reader: account.reader(), server: &account.server, access: account.access }
    }
}

impl fmt::Display for Listed<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let access = match self.access {
            Access::Read => "read only",
            Access::Write => "may favourite, boost and bookmark",
        };
        write!(formatter, "{} ({access})", terminal::printable(self.address))
    }
}
