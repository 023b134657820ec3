//! Messages and progress on standard error, and strangers' text made safe to print.
//!
//! A progress bar shows only on a terminal, and clears itself when dropped.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Tells the user something that is not the command's result.
pub fn note(message: impl Display) {
    for line in message.to_string().lines() {
        // With standard error closed there is nobody left to tell.
        let _ = writeln!(io::stderr(), "{}", printable(line));
    }
}

/// `text` on one line, with everything that could steer a terminal spelled out.
pub fn printable(text: &str) -> String {
    ebbtide_text::escape_controls(&text.replace(['\n', '\r', '\t'], " ")).into_owned()
}

/// Shows that work of unknown length is going on.
pub fn spinner(message: &str) -> ProgressBar {
    styled(ProgressBar::no_length(), "{spinner} {msg} ({elapsed})", message)
}

/// Shows progress through `steps` steps.
pub fn bar(message: &str, steps: u64) -> ProgressBar {
    styled(ProgressBar::new(steps), "{spinner} {msg} {wide_bar} {percent}% ({elapsed})", message)
}

/// A bar for a command that prints as it goes, hidden when the two would share the screen.
pub fn bar_beside_output(message: &str, steps: u64) -> ProgressBar {
    if io::stdout().is_terminal() { ProgressBar::hidden() } else { bar(message, steps) }
}

/// Moves a bar whose length may be unknown, or known only now.
pub fn advance(bar: &ProgressBar, done: u64, total: Option<u64>) {
    total.map_or_else(|| bar.unset_length(), |total| bar.set_length(total));
    bar.set_position(done);
}

fn styled(bar: ProgressBar, template: &str, message: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates are well formed");
    let bar = bar.with_style(style).with_message(printable(message)).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}
