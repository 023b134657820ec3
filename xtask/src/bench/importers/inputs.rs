//! Large files in each importable format, shaped like real ones.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use ebbtide_events::{Span, Time};
use parquet::data_type::{ByteArray, ByteArrayType, Int64Type};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use serde_json::{Value, json};

const SIZE: usize = 48 << 20;
const ACCOUNTS: i64 = 5000;
const WORDS: [&str; 12] =
    ["the", "spring", "tide", "reaches", "harbour", "at", "noon", "and", "boats", "wait", "outside", "#today"];

/// A text file: its name, its start, what parts records, its end, and its nth record.
pub struct Input(pub &'static str, &'static str, &'static str, &'static str, fn(i64) -> String);

pub const INPUTS: [Input; 11] = [
    Input("twitter-v1.jsonl", "", "\n", "", |n| tweet_v1(n).to_string()),
    Input("twitter-v2.jsonl", "", "\n", "", |n| tweet_v2(n).to_string()),
    Input("tweets.js", "window.YTD.tweets.part0 = [", ",\n", "]", |n| format!("{:#}", json!({"tweet": archived(n)}))),
    Input("x-follows.txt", "", "\n", "", |n| format!("{} {}", user(n / 500), user(n * 7 + n / ACCOUNTS))),
    Input("statuses.json", "[", ",", "]", |n| status(n).to_string()),
    Input("outbox.json", "{\"orderedItems\":[", ",", "]}", |n| activity(n).to_string()),
    Input("jetstream.jsonl", "", "\n", "", |n| commit(n).to_string()),
    Input("1669879400.csv", "id,正文,原始图片url,完整日期,点赞数,评论数,转发数\n", "\n", "", |n| {
        let (text, picture) =
            ("今天中午涨大潮，船都在港口外面等着。".repeat(4), "https://pictures.example/large/00001.jpg");
        format!("{},{text},{picture},{},{n},12,3", 4_451_582_411_926_548 + n, sql_time(n))
    }),
    Input("posts.csv", "id,user_id,body,created_at\n", "\n", "", |n| {
        format!("{},{},\"{}\",{}", post(n), user(n), text(n), sql_time(n))
    }),
    Input("likes.csv", "user_id,post_id,created_at\n", "\n", "", |n| {
        format!("{},{},{}", user(n), post(n / 3), sql_time(n))
    }),
    Input("likes.jsonl", "", "\n", "", |n| {
        json!({"type": "like", "user": user(n).to_string(), "post": post(n / 3).to_string(), "time": time(n)})
            .to_string()
    }),
];

impl Input {
    pub fn write(&self, path: &Path) -> Result<()> {
        let (Self(_, start, between, end, record), mut file) = (self, BufWriter::new(File::create(path)?));
        let mut written = 0;
        for n in 0.. {
            let record = record(n);
            write!(file, "{}{record}", if n == 0 { start } else { between })?;
            written += record.len();
            if written >= SIZE {
                break;
            }
        }
        writeln!(file, "{end}")?;
        Ok(file.flush()?)
    }
}

/// Posts, or without `has_text` likes, in plain and dictionary encodings and not packed.
pub fn write_parquet(path: &Path, has_text: bool) -> Result<()> {
    let body = if has_text { "required binary body (STRING);" } else { "" };
    let schema = format!(
        "message t {{ required int64 post_id; required int64 user_id; required int64 created_at (TIMESTAMP(MICROS, true)); {body} }}"
    );
    let mut file =
        SerializedFileWriter::new(File::create(path)?, Arc::new(parse_message_type(&schema)?), Arc::default())?;
    let (rows, mut group) = (0..SIZE as i64 / if has_text { 200 } else { 24 }, file.next_row_group()?);
    for value in [post, user, |n| time(n).micros()] {
        let mut column = group.next_column()?.expect("the schema has three numbers");
        column.typed::<Int64Type>().write_batch(&Vec::from_iter(rows.clone().map(value)), None, None)?;
        column.close()?;
    }
    if let Some(mut column) = group.next_column()? {
        let texts = Vec::from_iter(rows.map(|n| ByteArray::from(text(n).into_bytes())));
        column.typed::<ByteArrayType>().write_batch(&texts, None, None)?;
        column.close()?;
    }
    group.close()?;
    Ok(file.close().map(drop)?)
}

fn user(n: i64) -> i64 {
    2_000_000_000 + n % ACCOUNTS * 7919
}

fn post(n: i64) -> i64 {
    1_212_161_512_043_446_272 + (n << 32)
}

fn time(n: i64) -> Time {
    Time::from_micros(1_577_836_800_000_000) + Span::SECOND * n
}

fn sql_time(n: i64) -> String {
    time(n).to_string().replace('T', " ").replace('Z', "")
}

fn text(n: i64) -> String {
    let words = (0..32).map(|place| WORDS[(n + place * (n % 5 + 1)) as usize % WORDS.len()]);
    format!("{} {n}", Vec::from_iter(words).join(" "))
}

fn archived(n: i64) -> Value {
    let link =
        json!({"url": "https://t.co/abc123", "expanded_url": "https://tide.example/today", "indices": ["9", "32"]});
    json!({
        "id": post(n), "id_str": post(n).to_string(), "full_text": format!("{} https://t.co/abc123", text(n)),
        "created_at": jiff::Timestamp::from(time(n)).strftime("%a %b %d %H:%M:%S +0000 %Y").to_string(),
        "entities": {"hashtags": [], "symbols": [], "urls": [link], "user_mentions": []},
        "favorite_count": n % 90, "retweet_count": n % 9, "lang": "en", "truncated": false, "retweeted": false,
    })
}

fn tweet_v1(n: i64) -> Value {
    let mut tweet = archived(n);
    tweet["user"] = json!({
        "id": user(n), "id_str": user(n).to_string(), "screen_name": format!("u{}", user(n)), "name": "A Name",
        "description": text(user(n)), "followers_count": 120, "friends_count": 300, "protected": false,
    });
    tweet
}

fn tweet_v2(page: i64) -> Value {
    let tweet = |n| {
        let totals = json!({"like_count": n % 90, "retweet_count": n % 9, "reply_count": 1, "quote_count": 0});
        json!({
            "id": post(n).to_string(), "author_id": user(n).to_string(), "text": text(n), "created_at": time(n),
            "lang": "en", "conversation_id": post(n).to_string(), "public_metrics": totals, "reply_settings": "everyone",
        })
    };
    let author =
        |n| json!({"id": user(n).to_string(), "username": format!("u{}", user(n)), "description": text(user(n))});
    let all = || page * 100..page * 100 + 100;
    json!({"data": Vec::from_iter(all().map(tweet)), "includes": {"users": Vec::from_iter(all().map(author))}})
}

fn html(n: i64) -> String {
    format!(
        "<p>{} <a href=\"https://tide.example/tags/sea\" class=\"mention hashtag\">#<span>sea</span></a></p>",
        text(n)
    )
}

fn status(n: i64) -> Value {
    let (name, uri) =
        (format!("u{}", user(n)), format!("https://tide.example/users/u{}/statuses/{}", user(n), post(n)));
    let account = json!({
        "id": user(n).to_string(), "username": name, "acct": name, "url": format!("https://tide.example/@{name}"),
        "note": html(user(n)), "avatar": "https://tide.example/a.png", "header": "https://tide.example/h.png", "locked": false,
    });
    json!({
        "id": post(n).to_string(), "uri": uri, "url": uri, "created_at": time(n), "account": account, "content": html(n),
        "visibility": "public", "language": "en", "spoiler_text": "", "favourites_count": n % 90, "reblogs_count": n % 9,
        "in_reply_to_id": null, "reblog": null, "media_attachments": [], "mentions": [], "emojis": [], "card": null,
    })
}

fn activity(n: i64) -> Value {
    let (actor, to) = ("https://tide.example/users/ana", ["https://www.w3.org/ns/activitystreams#Public"]);
    let id = format!("{actor}/statuses/{}", post(n));
    let note = json!({
        "id": id, "type": "Note", "url": id, "published": time(n), "attributedTo": actor, "to": to, "content": html(n),
        "contentMap": {"en": html(n)}, "attachment": [], "tag": [],
    });
    json!({"id": format!("{id}/activity"), "type": "Create", "actor": actor, "published": time(n), "to": to, "object": note})
}

/// One post to seven likes, as on the real stream.
fn commit(n: i64) -> Value {
    let (did, cid) = (|n| format!("did:plc:{:024}", user(n)), format!("bafyrei{n:052}"));
    let subject = json!({"cid": cid, "uri": format!("at://{}/app.bsky.feed.post/{:013}", did(n / 8 * 8), n / 8 * 8)});
    let (collection, mut record) = match n % 8 {
        0 => ("app.bsky.feed.post", json!({"text": text(n), "langs": ["en"]})),
        _ => ("app.bsky.feed.like", json!({"subject": subject})),
    };
    (record["$type"], record["createdAt"]) = (collection.into(), json!(time(n)));
    let rkey = format!("{n:013}");
    let commit = json!({"rev": rkey, "operation": "create", "collection": collection, "rkey": rkey, "record": record, "cid": cid});
    json!({"did": did(n), "time_us": time(n).micros(), "kind": "commit", "commit": commit})
}
