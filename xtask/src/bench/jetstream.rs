//! How fast `serve` makes Jetstream's events durable and rankable, with its upkeep and training running.
//!
//! The stream is simulated, in the proportions of a production capture and with the log's texts. The clock stops when a
//! reader's feed shows the last post.

use std::net::TcpListener;

use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use ebbtide_connectors::bluesky::mock::{HOSTNAME, Network};
use ebbtide_connectors::bluesky::publish::Feed;
use ebbtide_connectors::http::{Client, Reach, Secret, Settings, Url};
use ebbtide_events::{Event, Span, Time};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::rig::{Rig, run};
use super::server::Server;
use super::table::Table;

/// A small log makes a shorter stream.
const MAX_EVENTS: usize = 500_000;
const EVENTS_PER_POST: usize = 8;
/// The network's own pace, at which the events are dated.
const MICROS_APART: i64 = 500;
const ACCOUNTS: usize = 100_000;
const READERS: usize = 20;
const FOLLOWS_EACH: usize = 250;
const SKELETON: &str = "app.bsky.feed.getFeedSkeleton";
const CID: &str = "bafyreidwaivazkwu67xztlmuobx35hs2lnfh3kolmgfmucldvhd3sgzcqi";
/// The watcher follows only the author of the last post.
const WATCHER: &str = "did:plc:watcher";
const LAST_AUTHOR: &str = "did:plc:last";

pub fn measure(rig: &Rig, table: &mut Table) -> Result<()> {
    let text = |event| if let Event::Post(post) = event { Some(post.text) } else { None };
    let texts: Vec<String> = crate::log::read(&rig.log)?.into_iter().filter_map(text).collect();
    ensure!(!texts.is_empty(), "the log has no posts");
    for (work, everything) in [("keeping what readers need", false), ("keeping everything", true)] {
        let figure = Runtime::new()?.block_on(ingest(rig, stream(&texts), everything))?;
        table.figure(&format!("Jetstream, {work}"), figure);
    }
    Ok(())
}

async fn ingest(rig: &Rig, frames: Vec<String>, everything: bool) -> Result<String> {
    let (network, data) = (Network::start().await, rig.scratch(&format!("jetstream-{everything}")));
    let events = frames.len();
    let (jetstream, release) = serve_frames(frames)?;
    let others = network.settings().plc.to_string();
    let hosts = ["--jetstream", &jetstream, "--plc", &others, "--appview", &others, "--allow-private"];
    let keep = format!("--keep-everything={everything}");
    run(rig.ebbtide(&data).args(["connect", "bluesky", "setup", HOSTNAME, &keep, "--stall-seconds=600"]).args(hosts))?;
    let server = Server::with_training(rig, &data, true)?;
    let feed: Url = format!("http://{}/xrpc/{SKELETON}?feed={}", server.address, Feed::Now.uri(WATCHER)).parse()?;
    let client = Client::new(Settings::new(Reach::Any));
    let page = async |reader: &str| -> Result<Value> {
        let token = Secret::new(&network.token(reader, SKELETON));
        Ok(client.with_token(&feed, token).get(feed.clone()).send().await?.json()?)
    };

    // A follow delivers only the posts that come after it.
    network.set_lag(Span::HOUR);
    network.follow(WATCHER, LAST_AUTHOR);
    page(WATCHER).await?;
    for reader in 0..READERS {
        (0..FOLLOWS_EACH).for_each(|n| drop(network.follow(&did(reader), &did(READERS + n * READERS + reader))));
        page(&did(reader)).await?;
    }
    until(async || Ok(network.requests("getAuthorFeed").len() > READERS * FOLLOWS_EACH)).await?;

    let start = Instant::now();
    release.send(())?;
    until(async || Ok(page(WATCHER).await?["feed"][0]["feedContext"] == "personal")).await?;
    let rate = events as f64 / start.elapsed().as_secs_f64();
    let peak = server.usage()?.peak_megabytes;
    drop(server);
    let stats: Value = serde_json::from_str(&run(rig.ebbtide(&data).args(["stats", "--json"]))?.output)?;
    let disk = stats["disk_bytes"].as_u64().context("no size")? / 1_000_000;
    Ok(format!("{rate:.0} events/s; {peak:.0} MB of memory; {} posts in {disk} MB on disk", stats["posts"]))
}

async fn until(mut condition: impl AsyncFnMut() -> Result<bool>) -> Result<()> {
    let start = Instant::now();
    while !condition().await? {
        ensure!(start.elapsed() < Duration::from_secs(540), "the server did not catch up");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    Ok(())
}

/// Returns the stream's address, and the signal on which it sends all frames as fast as they are taken.
fn serve_frames(frames: Vec<String>) -> Result<(String, mpsc::Sender<()>)> {
    let (listener, (release, released)) = (TcpListener::bind("127.0.0.1:0")?, mpsc::channel());
    let address = format!("ws://{}", listener.local_addr()?);
    thread::spawn(move || {
        // The request for a compression dictionary is no WebSocket, so it is dropped.
        let mut socket = listener.incoming().find_map(|connection| tungstenite::accept(connection.ok()?).ok())?;
        released.recv().ok()?;
        for frame in frames {
            socket.write(frame.into()).ok()?;
        }
        socket.flush().ok()?;
        released.recv().ok()
    });
    Ok((address, release))
}

/// Version 2 frames. Low account numbers are the most active, and recent posts draw the most responses.
fn stream(texts: &[String]) -> Vec<String> {
    let events = MAX_EVENTS.min(texts.len() * EVENTS_PER_POST);
    let (mut random, start) = (SmallRng::seed_from_u64(1), Time::now().micros() - MICROS_APART * events as i64);
    let mut posts: Vec<String> = Vec::new();
    let frame = |seq: usize| {
        let time = Time::from_micros(start + MICROS_APART * seq as i64);
        let (rkey, is_last) = (format!("{seq:013}"), seq + 1 == events);
        let mut skewed = |count: usize| (random.random::<f64>().powi(2) * count as f64) as usize;
        let (account, target) =
            (if is_last { LAST_AUTHOR.into() } else { did(skewed(ACCOUNTS)) }, did(skewed(ACCOUNTS)));
        let subject = posts.iter().nth_back(skewed(posts.len())).map(|uri| json!({"uri": uri, "cid": CID}));
        let post = json!({"text": texts[posts.len() % texts.len()], "langs": ["en"]});
        let (collection, mut record) = match subject.filter(|_| !is_last).map(|it| (random.random_range(0..100), it)) {
            Some((0..70, subject)) => ("feed.like", json!({"subject": subject})),
            Some((70..80, subject)) => ("feed.repost", json!({"subject": subject})),
            Some((80..85, _)) => ("graph.follow", json!({"subject": target})),
            Some((85..87, _)) => ("graph.follow", Value::Null),
            Some((87, _)) => ("feed.post", Value::Null),
            Some((88..94, it)) => ("feed.post", json!({"text": post["text"], "reply": {"root": it, "parent": it}})),
            _ => ("feed.post", post),
        };
        let collection = format!("app.bsky.{collection}");
        let mut payload = json!({
            "$type": "network.bsky.jetstream.subscribeEvents#commit", "seq": seq, "did": account, "time": time,
            "rev": rkey, "operation": "delete", "collection": collection, "rkey": rkey,
        });
        if record.get("text").is_some() {
            posts.push(format!("at://{account}/{collection}/{rkey}"));
        }
        if !record.is_null() {
            (record["$type"], record["createdAt"]) = (collection.into(), json!(time));
            (payload["operation"], payload["cid"], payload["record"]) = ("create".into(), CID.into(), record);
        }
        json!({"$type": "message", "payload": payload}).to_string()
    };
    (0..events).map(frame).collect()
}

/// As long as a real one.
fn did(account: usize) -> String {
    format!("did:plc:{account:a>24}")
}
