//! A server on the trained log: its start, one request against LightGBM, and pages while events pour in.

use std::thread;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use ebbtide_engine::{Engine, History, Query};
use ebbtide_events::{Event, Span, Time, Verb};

use super::load::{Connection, Load};
use super::rig::{Rig, run};
use super::routes::escaped;
use super::server::Server;
use super::table::{Table, duration};

const CANDIDATES: usize = 2000;
/// The moments of ranking are on this many of the last days.
const DAYS: i64 = 7;
const ASKS: usize = 200;
const TURNS: usize = 5;
const ROUNDS_PER_TURN: usize = 8;
const PAGES_PER_SECOND: u32 = 500;
const BATCHES_PER_SECOND: u32 = 50;
const BATCH: u32 = 100;
const SECONDS: u32 = 60;

/// A reader and a moment, and how many candidates that makes.
struct Ask {
    reader: String,
    at: Time,
    candidates: usize,
}

/// What the requests and events are made from.
struct Material {
    end: Time,
    asks: Vec<Ask>,
    readers: Vec<String>,
    /// The authors and texts of the latest posts.
    posts: Vec<(String, String)>,
}

pub fn measure(rig: &Rig, table: &mut Table) -> Result<()> {
    let (material, data) = (Material::of(crate::log::read(&rig.log)?.iter().collect())?, rig.scratch("requests"));
    run(rig.ebbtide(&data).arg("import").arg(&rig.log))?;
    table.figure("`train`", run(rig.ebbtide(&data).arg("train"))?);
    let Ask { reader, at, .. } = &material.asks[0];
    table.figure("`rank` from a cold start", run(rig.ebbtide(&data).args(["rank", reader, "--at", &at.to_string()]))?);

    let server = Server::start(rig, &data)?;
    let mut connection = Connection::open(server.address)?;
    connection.send("GET /health", "")?;
    table.figure("`serve`, until it answers", server.usage()?);
    table.figure("`serve`, until it is idle", server.once_idle()?);
    race(rig, table, &material.asks, &mut connection)?;
    sustain(table, &material, &server)
}

fn page(connection: &mut Connection, reader: &str, at: Time) -> Result<()> {
    connection.send(&format!("GET /v1/readers/{}/timeline?at={at}", escaped(reader)), "").map(drop)
}

/// One request at a time, each for a moment that no other has. The two sides take turns, as a machine's speed drifts.
fn race(rig: &Rig, table: &mut Table, asks: &[Ask], connection: &mut Connection) -> Result<()> {
    let candidates = asks.iter().map(|ask| ask.candidates).sum::<usize>() / asks.len();
    let (mut seconds, mut peer) = (Vec::new(), Vec::new());
    for _ in 0..TURNS {
        for ask in asks.iter().cycle().take(asks.len() * ROUNDS_PER_TURN) {
            let (start, round) = (Instant::now(), seconds.len() / asks.len());
            page(connection, &ask.reader, ask.at + Span::SECOND * round as i64)?;
            seconds.push(start.elapsed().as_secs_f64());
        }
        peer.push(rig.peer("lightgbm_scoring.py", [candidates.to_string()])?["seconds"].as_f64().context("no time")?);
    }
    [&mut seconds, &mut peer].into_iter().for_each(|times| times.sort_by(f64::total_cmp));
    let ([median, p99], peer) = ([50, 99].map(|percent| seconds[seconds.len() * percent / 100]), peer[TURNS / 2]);
    let work = format!("A whole HTTP timeline request, {candidates} candidates, median");
    table.race(&work, median, "LightGBM scoring alone", peer);
    table.figure("The same, p99", format!("{}, {:.1} times the median", duration(p99), p99 / median));
    Ok(())
}

/// Every reader in turn, on a clock that runs on from the end of the log.
fn sustain(table: &mut Table, material: &Material, server: &Server) -> Result<()> {
    let steady = |connections, per_second| Load { address: server.address, connections, per_second, seconds: SECONDS };
    let clock = |number: u32, per_second: u32| {
        material.end + Span::from_hours(f64::from(number) / f64::from(per_second * 3600))
    };
    let add = |connection: &mut Connection, number| {
        connection.send("POST /v1/events", &material.batch(number, clock(number, BATCHES_PER_SECOND))).map(drop)
    };
    let read = |connection: &mut Connection, number| {
        page(connection, &material.readers[number as usize % material.readers.len()], clock(number, PAGES_PER_SECOND))
    };
    let before = server.usage()?;
    let (pages, batches) = thread::scope(|scope| {
        let batches = scope.spawn(|| steady(4, BATCHES_PER_SECOND).run(add));
        (steady(16, PAGES_PER_SECOND).run(read), batches.join().expect("sending does not panic"))
    });
    let after = server.usage()?;
    let seconds = after.seconds - before.seconds;
    let rate = |per_second: u32| (f64::from(per_second * SECONDS) / seconds).round();
    table.figure(&format!("{} pages a second, for {}", rate(PAGES_PER_SECOND), duration(seconds)), pages?);
    table.figure(
        &format!("{} events a second meanwhile, {BATCH} a request", rate(BATCHES_PER_SECOND * BATCH)),
        batches?,
    );
    let cores = (after.cpu_seconds - before.cpu_seconds) / seconds;
    table.figure("The server meanwhile", format!("{cores:.2} cores, peak {:.0} MB", after.peak_megabytes));
    Ok(())
}

impl Material {
    fn of(history: History) -> Result<Self> {
        let engine = Engine::new(history, Default::default());
        let history = engine.history();
        let end = history.last_activity(Time::now()).context("the log has no posts")?.next();
        let readers = history.users().into_iter().filter(|&user| history.is_reader(user, end));
        let readers: Vec<String> = readers.map(|user| history.user_id(user).to_owned()).collect();
        ensure!(!readers.is_empty(), "the log has no readers");

        let ask = |reader: &String, days| {
            let at = end - Span::DAY * days;
            Ask { reader: reader.clone(), at, candidates: engine.scene(&Query::new(reader, at)).candidates().len() }
        };
        let moments = readers.iter().take(2000).flat_map(|reader| (0..DAYS).map(move |days| ask(reader, days)));
        let mut asks: Vec<Ask> = moments.collect();
        asks.sort_by_key(|ask| ask.candidates.abs_diff(CANDIDATES));
        asks.truncate(ASKS);

        let latest = history.posts_during(Time::MIN..end).rev().take(20_000);
        let posts = latest.map(|act| (history.user_id(act.user).into(), history.content(act.post, end).text.into()));
        Ok(Self { end, asks, readers, posts: posts.collect() })
    }

    /// Posts, each with a reader's `seen` and three newcomers' likes. One post in twenty is by an author of the log,
    /// and so reaches timelines.
    fn batch(&self, number: u32, now: Time) -> String {
        let per_batch = BATCH as usize / 5;
        let events = (0..per_batch).flat_map(|place| {
            let n = number as usize * per_batch + place;
            let ((author, text), id) = (&self.posts[n % self.posts.len()], format!("live{n}"));
            let newcomer = |step: usize| format!("newcomer{}", (n * 4 + step) % 20_000);
            let [first, second, third] = [1, 2, 3].map(|step| Event::action(Verb::Like, newcomer(step), &id, now));
            let seen = Event::action(Verb::Seen, &self.readers[n % self.readers.len()], &id, now);
            let author = if place == 0 { author.clone() } else { newcomer(0) };
            [Event::post(id, author, text, now), seen, first, second, third]
        });
        events.map(|event| event.to_json() + "\n").collect()
    }
}
