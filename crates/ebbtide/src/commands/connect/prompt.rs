//! Asks for a secret.

use std::io::{self, IsTerminal};

use anyhow::{Result, ensure};
use ebbtide_connectors::http::Secret;

/// Reads a line, which a terminal does not echo. A script can give it in `variable` instead.
pub fn ask(what: &str, variable: &str) -> Result<Secret> {
    let line = if io::stdin().is_terminal() && io::stderr().is_terminal() {
        let terminal = console::Term::stderr();
        terminal.write_str(&format!("Paste {what} (it stays hidden): "))?;
        terminal.read_secure_line()?
    } else {
        io::stdin().lines().next().transpose()?.unwrap_or_default()
    };
    let answer = Secret::new(line.trim_start_matches('\u{feff}'));
    ensure!(!answer.expose().is_empty(), "expected {what} on standard input; a script can set {variable}");
    Ok(answer)
}
