use anyhow::{Result, ensure};
use ebbtide_events::Span;
use ebbtide_report::{Cell, Report, Table};
use ebbtide_server::{Credential, Credentials, Kind};
use serde_json::json;

use crate::global::Global;
use crate::{reader, settings, terminal};

/// Print the operator's token, or manage readers' tokens
///
/// The operator's token can do anything. A reader's reaches only that reader's data.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a token for a reader, and print it once
    Create {
        /// The reader's id or handle
        reader: String,
        /// A note on who holds the token
        #[arg(long, default_value = "", hide_default_value = true)]
        label: String,
    },
    /// List readers' tokens and browser sessions
    List,
    /// Revoke a token or session, at once even for a running server
    Revoke {
        /// Its id, from `ebbtide token list`
        id: String,
    },
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let store = global.writable_store()?;
        let credentials = Credentials::from(&store);
        let print = |token: &str, whole| global.report(&whole, |out| writeln!(out, "{token}"));
        match self.action {
            None => {
                let token = settings::operator_token(store.folder())?;
                print(&token, json!({ "token": token }))
            }
            Some(Action::Create { reader, label }) => {
                ensure!(!reader.trim().is_empty(), "name the reader");
                let reader = reader::resolve(&ebbtide_service::history(&store)?, &reader)?;
                let (token, Credential { id, .. }) = credentials.issue(Some(&reader), Kind::Token, &label)?;
                terminal::note(format_args!("This is shown only once. `ebbtide token revoke {id}` ends it."));
                print(&token, json!({ "token": token, "id": id, "reader": reader }))
            }
            Some(Action::List) => {
                let all = credentials.list()?;
                global.report(&json!({ "tokens": all }), |out| out.write_all(describe(&all).to_text().as_bytes()))
            }
            Some(Action::Revoke { id }) => {
                ensure!(credentials.revoke(id.trim())?, "no token has this id; `ebbtide token list` shows them");
                global.report(&json!({ "revoked": id }), |out| writeln!(out, "Revoked."))
            }
        }
    }
}

fn describe(credentials: &[Credential]) -> Report {
    let mut report = Report::new("Tokens");
    if credentials.is_empty() {
        report.paragraph("There are none. `ebbtide token create READER` makes one.");
        return report;
    }
    let mut table = Table::new(["Id", "Kind", "Reader", "Created", "Label"]);
    for Credential { id, kind, reader, label, created, .. } in credentials {
        let (kind, created) = (format!("{kind:?}").to_lowercase(), created.floor(Span::SECOND).to_string());
        table.row([id, &kind, reader.as_deref().unwrap_or("(operator)"), &created, label].map(Cell::from));
    }
    report.table(table);
    report
}
