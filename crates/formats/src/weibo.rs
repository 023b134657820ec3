//! The CSV files of weibo-crawler and weiboSpider. Their columns vary, so they are found by name.

use std::path::Path;

use ebbtide_events::{Event, Media, Post, User, Verb};
use jiff::tz::{self, TimeZone};

use crate::error::Stop;
use crate::html::html_to_text;
use crate::mastodon_status::estimated;
use crate::options::Options;
use crate::output::{Batch, Output};
use crate::source::Text;
use crate::table::{self, Clock, Delimited, Fault, Preview, Row, is_digits};

const TEXT: [&str; 2] = ["正文", "微博正文"];
/// What a reposted post's columns start with.
const SOURCE: &str = "源微博";
/// What Weibo writes for a repost without a comment.
const NO_COMMENT: [&str; 4] = ["", "转发微博", "轉發微博", "Repost"];
const BASE_62: &str = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// Where the fields of a post, or of the post it reposts, lie.
struct Columns {
    id: Option<usize>,
    short_id: Option<usize>,
    text: Option<usize>,
    time: Option<usize>,
    pictures: Option<usize>,
    counts: [Option<usize>; 3],
}

struct Layout {
    own: Columns,
    source: Columns,
    author: Option<usize>,
    source_author: Option<usize>,
    source_name: Option<usize>,
    owner: Option<String>,
    nickname: Option<String>,
    clock: Clock,
}

pub(crate) fn is_header(line: &str) -> bool {
    [TEXT[0], "日期", "发布时间", "点赞数"].iter().filter(|name| line.contains(**name)).count() >= 2
}

pub(crate) fn read(text: Text, path: Option<&Path>, output: &mut Output) -> Result<(), Stop> {
    let (header, mut rows) = Delimited::open(text, |name| TEXT.contains(&name) || name == "点赞数")?;
    let column = |name: &str| header.iter().position(|it| table::normalise(it) == name);
    let zone = output.options.timezone.as_ref().map_or(TimeZone::fixed(tz::offset(8)), |zone| zone.0.clone());
    let layout = Layout {
        own: Columns::find("", column),
        source: Columns::find(SOURCE, column),
        author: column("用户id"),
        source_author: column("源用户id"),
        source_name: column("源用户昵称"),
        owner: output.options.user.clone().or_else(|| owner_in(path?)),
        nickname: path.and_then(nickname_in),
        clock: Clock { zone: Some(zone), order: output.options.date_order },
    };
    let Columns { id, short_id, text, time, .. } = layout.own;
    if id.or(short_id).and(text).and(time).is_none() {
        let found = table::columns_found(&header);
        return Err(Stop::Unusable(format!("a Weibo file needs columns for id, text and date, and this has: {found}")));
    }
    if layout.owner.is_none() && layout.author.is_none() {
        return Err(Stop::Unusable("its name is not the author's id, as in 1669879400.csv. Add --user ID".into()));
    }
    // The zone is known, so only the order of dates can be in doubt.
    let (options, first) = (output.options, rows.next().transpose()?.unwrap_or_default());
    let preview = Preview { name: "", header: &header, rows: &first };
    let advise = |_| Options { date_order: Some(preview.likely_order()), ..options.clone() };
    let rows = [Ok(first.clone())].into_iter().chain(rows);
    table::translate(&header, rows, output, |row, batch| layout.translate(row, batch), advise)
}

fn owner_in(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_str()?;
    name.split(['.', ' ', '(']).next().filter(|id| is_digits(id)).map(str::to_owned)
}

/// The crawlers write `weibo/<nickname or id>/<id>.csv`.
fn nickname_in(path: &Path) -> Option<String> {
    let path = std::path::absolute(path).ok()?;
    let mut folders = path.iter().rev().skip(1).filter_map(|part| part.to_str());
    let nickname = folders.next().filter(|name| !is_digits(name) && *name != "weibo")?;
    let in_place = folders.next()?.starts_with("weibo");
    in_place.then(|| nickname.to_owned())
}

/// Each group of four base-62 digits, from the right, stands for seven decimal ones.
fn decimal_id(short: &str) -> Result<String, String> {
    let group =
        |digits: &[u8]| digits.iter().try_fold(0, |sum, &digit| Some(sum * 62 + BASE_62.find(char::from(digit))?));
    let groups: Option<String> =
        short.as_bytes().rchunks(4).rev().map(|it| Some(format!("{:07}", group(it)?))).collect();
    let id = groups.ok_or_else(|| format!("{:?} is not a Weibo id", table::excerpt(short, 40)))?;
    Ok(id.trim_start_matches('0').to_owned())
}

/// Large totals may be written as `1.5万` or `100万+`.
fn count(cell: &str) -> Result<u64, String> {
    let cell = cell.trim_end_matches('+');
    let scaled = |unit, size: f64| Some((cell.strip_suffix(unit)?.parse::<f64>().ok()? * size).round() as u64);
    scaled('万', 1e4).or(scaled('亿', 1e8)).map_or_else(|| table::count(cell), Ok)
}

/// weiboSpider puts a reposted post into the text, behind labels, and gives it no id.
fn plain_text(cell: &str) -> String {
    let is_html = ["<a ", "<br", "<span", "<img "].iter().any(|tag| cell.contains(tag));
    let text = if is_html { html_to_text(cell) } else { cell.replace("\r\n", "\n") };
    let parts = text.split_once("\n原始用户:").and_then(|(own, rest)| Some((own, rest.split_once("\n转发内容:")?)));
    match parts {
        Some((own, (name, reposted))) => {
            let comment = Some(own.trim_start_matches("转发理由:").trim()).filter(|it| !NO_COMMENT.contains(it));
            format!("{}\n@{}: {}", comment.unwrap_or_default(), name.trim(), reposted.trim()).trim().to_owned()
        }
        None => text.trim().to_owned(),
    }
}

impl Columns {
    fn find(prefix: &str, column: impl Fn(&str) -> Option<usize>) -> Self {
        let first = |names: &[&str]| names.iter().find_map(|name| column(&format!("{prefix}{name}")));
        Self {
            id: first(&["id"]),
            short_id: first(&["bid", "微博id"]),
            text: first(&TEXT),
            time: first(&["完整日期", "日期", "发布时间"]),
            pictures: first(&["原始图片url"]),
            counts: ["点赞数", "转发数", "评论数"].map(|name| first(&[name])),
        }
    }

    fn post(&self, row: &Row, author: &str, clock: &Clock) -> Result<Post, Fault> {
        // A spreadsheet rounds a 16-digit id but leaves the short one alone.
        let id = match (row.value(self.short_id), row.value(self.id)) {
            (Some(short), _) if !(is_digits(short) && short.len() > 10) => decimal_id(short)?,
            (Some(id), _) | (None, Some(id)) => table::id(id)?.to_owned(),
            (None, None) => return Err(Fault::from("the id is empty".to_owned())),
        };
        let pictures = row.value(self.pictures).unwrap_or_default().split(',').filter(|url| url.starts_with("http"));
        let picture = |url: &str| Media { kind: Some("image".into()), url: Some(url.to_owned()), ..Media::default() };
        Ok(Post {
            url: Some(format!("https://m.weibo.cn/detail/{id}")),
            id,
            author: author.to_owned(),
            time: clock.read(row.value(self.time).ok_or_else(|| "the date is empty".to_owned())?)?,
            text: plain_text(row.text(self.text)),
            media: pictures.map(picture).collect(),
            ..Post::default()
        })
    }

    fn add(&self, post: Post, row: &Row, batch: &mut Batch) -> Result<(), String> {
        let [likes, reposts, replies] = self.counts.map(|column| row.value(column).map(count).transpose());
        batch.counts(&post.id, [likes?, reposts?, replies?], None);
        batch.push(post);
        Ok(())
    }
}

impl Layout {
    fn translate(&self, row: &Row, batch: &mut Batch) -> Result<(), Fault> {
        let author = row.value(self.author).or(self.owner.as_deref()).unwrap_or_default();
        let mut post = self.own.post(row, author, &self.clock)?;
        let time = post.time;
        let profile = |id: &str, name: Option<&str>| User {
            id: id.into(),
            time,
            handle: name.map(str::to_owned),
            ..User::default()
        };
        batch
            .profiles
            .extend(self.nickname.as_deref().filter(|_| self.author.is_none()).map(|it| profile(author, Some(it))));
        if let Some(source_author) = row.value(self.source_author) {
            let mut source = self.source.post(row, table::id(source_author)?, &self.clock)?;
            source.seen_at = Some(time).filter(|&time| time > source.time);
            batch.profiles.push(profile(&source.author, row.value(self.source_name)));
            let has_time_of_day = row.value(self.own.time).is_some_and(|time| time.contains(':'));
            batch.push(match has_time_of_day {
                true => Event::action(Verb::Repost, author, &source.id, time),
                false => estimated(Verb::Repost, author, &source.id, time),
            });
            post.quote_of = Some(source.id.clone());
            self.source.add(source, row, batch)?;
            if NO_COMMENT.contains(&&*post.text) {
                return Ok(());
            }
        } else if row.value(self.source.id).is_some() && NO_COMMENT.contains(&&*post.text) {
            batch.unused.push("reposts of removed posts");
            return Ok(());
        }
        Ok(self.own.add(post, row, batch)?)
    }
}
