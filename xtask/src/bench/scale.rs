//! One machine at its largest: 100,000 readers, 1 million authors and 10 million posts, all simulated.

use std::fs::{self, File};
use std::path::Path;
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use ebbtide_events::{Delete, Event, Time, Verb};
use ebbtide_sim::{Settings, account_id};

use super::load::{Connection, Load};
use super::rig::{Rig, run};
use super::server::{Server, Usage};
use super::table::{Table, duration};

const PAGES_PER_SECOND: u32 = 500;
const SECONDS: u32 = 60;
/// In the simulation, this reader and every thousandth after follow 10,000 accounts.
const HEAVY_READER: usize = 999;

pub fn whole(rig: &Rig, table: &mut Table) -> Result<()> {
    measure(rig, table, 1)
}

pub fn tenth(rig: &Rig, table: &mut Table) -> Result<()> {
    measure(rig, table, 10)
}

fn measure(rig: &Rig, table: &mut Table, divisor: usize) -> Result<()> {
    let large = Settings::large();
    let [readers, authors, posts] = [large.readers, large.authors, large.posts].map(|count| count / divisor);
    let (data, file) = (rig.scratch(&format!("scale{divisor}")), rig.scratch("simulated.jsonl"));
    let simulate = format!("simulate --preset large --readers {readers} --authors {authors} --posts {posts}");
    ensure!(rig.ebbtide(&data).args(simulate.split(' ')).stdout(File::create(&file)?).status()?.success());
    let import = run(rig.ebbtide(&data).arg("import").arg(&file))?;
    table.figure(&format!("Import {posts} simulated posts, for {readers} readers"), import);
    fs::remove_file(file)?;
    serve(rig, table, &Settings { readers, authors, posts, ..large }, &data)?;
    let bytes = fs::read_dir(&data)?.map(|file| Ok(file?.metadata()?.len())).sum::<Result<u64>>()?;
    table.figure("On disk", format!("{} MB", bytes / 1_000_000));
    table.figure("The next start", Server::start(rig, &data)?.usage()?);
    Ok(())
}

/// One server does all that an operator's would, so its peak memory covers all of it.
fn serve(rig: &Rig, table: &mut Table, size: &Settings, data: &Path) -> Result<()> {
    let server = Server::with_training(rig, data, true)?;
    table.figure("The first start", server.usage()?);
    let address = server.address;
    let wait_while = |state: &str| {
        while Connection::open(address)?.send("GET /v1/status", "")?.contains(state) {
            thread::sleep(Duration::from_secs(1));
        }
        server.once_idle()
    };
    let warm = wait_while(r#""trained_at":null"#)?;
    table.figure("Until it has trained, and serves with the model", warm);
    let steady = |connections, per_second| Load { address, connections, per_second, seconds: SECONDS };
    let page = |connection: &mut Connection, reader: usize| {
        connection.send(&format!("GET /v1/readers/{}/timeline", account_id(reader % size.readers)), "").map(drop)
    };
    let (pages, events) = thread::scope(|scope| {
        let add = |connection: &mut Connection, n| connection.send("POST /v1/events", &batch(size, n)).map(drop);
        let events = scope.spawn(move || steady(1, 10).run(add));
        (steady(32, PAGES_PER_SECOND).run(|connection, n| page(connection, scattered(n))), events.join())
    });
    let cpu = (server.usage()?.cpu_seconds - warm.cpu_seconds) / f64::from(PAGES_PER_SECOND * SECONDS);
    table.figure(&format!("{PAGES_PER_SECOND} pages a second"), format!("{}; {} of CPU each", pages?, duration(cpu)));
    table.figure("200 events a second meanwhile", events.expect("sending does not panic")?);
    let heavy =
        Load { seconds: 15, ..steady(1, 4) }.run(|connection, n| page(connection, HEAVY_READER + 1000 * n as usize))?;
    table.figure("Pages of readers with 10,000 follows", heavy);
    let served = server.usage()?;
    table.figure("By then", served);

    let delete = Event::Delete(Delete { post: "p1".into(), time: Time::now() });
    Connection::open(address)?.send("POST /v1/events", &delete.to_json())?;
    let after = wait_while(r#""scrub_pending":true"#)?;
    let (seconds, cpu_seconds) = (after.seconds - served.seconds, after.cpu_seconds - served.cpu_seconds);
    table.figure("Scrub a delete, and replace the engine", Usage { seconds, cpu_seconds, ..after });
    Ok(())
}

/// Ten posts and a like for each.
fn batch(size: &Settings, number: u32) -> String {
    let events = (number * 10..number * 10 + 10).flat_map(|n| {
        let (now, someone) = (Time::now(), |among| account_id(scattered(n) % among));
        let id = format!("live{}-{n}", now.micros());
        [
            Event::post(&id, someone(size.authors), "Spring tide at noon", now),
            Event::action(Verb::Like, someone(size.readers), id, now),
        ]
    });
    events.map(|event| event.to_json() + "\n").collect()
}

/// Multiplying by a prime visits every account before any comes again.
fn scattered(number: u32) -> usize {
    number as usize * 7919
}
