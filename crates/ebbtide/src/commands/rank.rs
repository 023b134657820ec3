use std::io::{self, Write};

use anyhow::Result;
use ebbtide_engine::{Item, Person, PostView, Question, Scope};
use ebbtide_events::{Span, Time};
use ebbtide_server::{MAX_LIMIT, PageRequest, Timeline};

use crate::global::Global;
use crate::settings::SettingsFile;
use crate::{reader, terminal};

const WIDTH: usize = 96;
const INDENT: &str = "     ";

/// Print a reader's ranked timeline, with the reasons for each post
///
/// It is the page that the server would give, and --json prints it in the same shape.
#[derive(clap::Args)]
pub struct Args {
    /// The reader's id or handle
    reader: String,
    /// Rank at this time or date, using only what was known before it [default: now, or the time of the last event
    /// if none is recent]
    #[arg(long, value_name = "TIME", value_parser = Time::from_time_or_date)]
    at: Option<Time>,
    /// Catch up on the best of what was delivered from this time or date on, at most 14 days back
    #[arg(long, value_name = "TIME", value_parser = Time::from_time_or_date)]
    since: Option<Time>,
    /// The number of posts
    #[arg(long, value_name = "N", default_value_t = 20)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=MAX_LIMIT as i64))]
    limit: u16,
    /// The ranker, such as newest, hot or lda+personal-lifespan
    #[arg(long, value_name = "R", default_value = "default")]
    ranker: String,
    /// Where posts come from [default: following, for a reader who has deliveries]
    #[arg(long)]
    scope: Option<ScopeName>,
    /// Score order, with no page shaping
    #[arg(long)]
    plain: bool,
    /// Go on from the `cursor` of a page printed with --json
    #[arg(long, allow_hyphen_values = true)]
    cursor: Option<String>,
    #[command(flatten)]
    settings: SettingsFile,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ScopeName {
    /// Posts delivered to the reader
    Following,
    /// Public posts from beyond their timeline
    Discover,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let Self { reader: name, mut at, since, limit, ranker, scope, plain, cursor, settings } = self;
        let (config, service) = (settings.load(&global.data_folder()?)?, global.load_service()?);
        let reader = reader::resolve(service.engine().history(), &name)?;
        if at.is_none() && cursor.is_none() {
            let (now, window) = (Time::now(), Span::from_hours(config.timeline.window_hours));
            if let Some(last) = service.engine().history().last_activity(now).filter(|&last| last < now - window) {
                terminal::note(format_args!("There are no recent events, so this ranks as of the last one, {last}."));
                at = Some(last.next());
            }
        }
        let scope = scope.map(|name| match name {
            ScopeName::Following => Scope::Following,
            ScopeName::Discover => Scope::Discover,
        });
        let limit = limit.into();
        let request = PageRequest { limit, cursor, at, since, scope, ranker, plain, ..PageRequest::new(reader) };
        let timeline = ebbtide_server::page(&service, &config, request)?;
        // Freeing a large history takes longer than ranking it.
        std::mem::forget(service);
        global.report(&timeline, |out| write_page(out, &name, &timeline))
    }
}

pub fn write_page(out: &mut dyn Write, reader: &str, Timeline { page, .. }: &Timeline) -> io::Result<()> {
    let title = match page.question {
        Question::Now => "Timeline",
        Question::CatchUp => "Catch-up",
        Question::Discover => "Discoveries",
    };
    let general = if page.personal { "" } else { " (not yet personal)" };
    writeln!(out, "{title} for {} at {}{general}", terminal::printable(reader), page.at.floor(Span::SECOND))?;
    if page.items.is_empty() {
        writeln!(out, "\nThere is nothing new to read.")?;
    }
    (1..).zip(&page.items).try_for_each(|(number, item)| write_item(out, number, item, page.at))
}

fn write_item(out: &mut dyn Write, number: usize, item: &Item, now: Time) -> io::Result<()> {
    let Item { post, reasons, quotes, replies_to, .. } = item;
    writeln!(out, "\n{number:>3}. {} · {}", terminal::printable(&byline(&post.author)), age(now - post.time))?;
    let context = |verb, other: &PostView| format!("{verb} {}: {}", other.author.short_name(), excerpt(other));
    let attachments = post.media.iter().map(|media| {
        let kind = media.kind.as_deref().unwrap_or("attachment");
        media.alt.as_ref().map_or_else(|| format!("[{kind}]"), |alt| format!("[{kind}: {alt}]"))
    });
    let paragraphs = (replies_to.iter().map(|parent| context("In reply to", parent)))
        .chain(post.warning.iter().map(|warning| format!("Content warning: {warning}")))
        .chain([post.text.clone()])
        .chain(attachments)
        .chain(quotes.iter().map(|quoted| context("Quoting", quoted)))
        .chain([format!("Why: {}", reasons.join("; "))]);
    let options = textwrap::Options::new(WIDTH).initial_indent(INDENT).subsequent_indent(INDENT).break_words(false);
    let options = options.word_splitter(textwrap::WordSplitter::NoHyphenation);
    for paragraph in paragraphs.filter(|paragraph| !paragraph.trim().is_empty()) {
        let one_line = terminal::printable(&paragraph.split_whitespace().collect::<Vec<_>>().join(" "));
        writeln!(out, "{}", textwrap::fill(&one_line, &options))?;
    }
    Ok(())
}

fn byline(author: &Person) -> String {
    let name = author.short_name();
    match &author.handle {
        Some(handle) if *handle == name => format!("@{}", handle.trim_start_matches('@')),
        Some(handle) => format!("{name} (@{})", handle.trim_start_matches('@')),
        None => name,
    }
}

fn excerpt(post: &PostView) -> String {
    ebbtide_text::shortened(post.warning.as_ref().unwrap_or(&post.text), 120).into_owned()
}

fn age(span: Span) -> String {
    match span.hours() {
        hours @ ..1.0 => format!("{} min ago", (hours * 60.0) as u32),
        hours @ ..48.0 => format!("{} h ago", hours as u32),
        _ => format!("{} days ago", span.days() as u32),
    }
}
