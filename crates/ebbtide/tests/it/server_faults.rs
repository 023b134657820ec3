//! A server that is killed, overloaded or out of disk loses nothing that it acknowledged.
#![cfg(unix)]

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::thread;

use crate::faults::{AtTheLimit, with_little_disk};
use crate::harness::Scratch;
use crate::running::{Running, StopOnDrop, eventually, is_on_disk, post};

#[test]
fn kills_under_load_lose_no_acknowledged_event_and_nor_does_a_backup() {
    let (scratch, acknowledged) = (Scratch::new(), Mutex::new(Vec::new()));
    let mut before_backup = Vec::new();
    for round in 1..=3 {
        let (Running { client, process }, stop) = (Running::serve(&scratch, &[]), AtomicBool::new(false));
        thread::scope(|scope| {
            let (_stop, client, stop, acknowledged) = (StopOnDrop(&stop), &client, &stop, &acknowledged);
            for writer in 0..4 {
                let prefix = format!("{round}-{writer}");
                scope.spawn(move || client.keep_posting(&prefix, stop, |id| acknowledged.lock().unwrap().push(id)));
            }
            eventually("posts are acknowledged", || (acknowledged.lock().unwrap().len() > 40 * round).then_some(()));
            if round == 3 {
                before_backup = acknowledged.lock().unwrap().clone();
                scratch.ok(&["backup", "copy"]);
            }
            drop(process);
        });
    }
    let acknowledged = acknowledged.into_inner().unwrap();
    assert_eq!(Running::serve(&scratch, &[]).client.known(&acknowledged), acknowledged);
    // The old token works too.
    assert_eq!(Running::serve(&scratch, &["--data", "copy"]).client.known(&before_backup), before_backup);
}

#[test]
fn a_full_disk_refuses_events_but_still_serves_pages() {
    let scratch = Scratch::new();
    let cramped =
        Running::start(&scratch, with_little_disk(&scratch, AtTheLimit::Refused, 1024, &["serve", "--listen", "0"]));
    let mut ids = (0..1000).map(|n| format!("p{n}"));
    let mut acknowledged = Vec::new();
    let refusal = loop {
        let id = ids.next().expect("the disk fills");
        let reply = cramped.client.send("POST", "/v1/events", &post(&id, "bo", &"tide ".repeat(2000))).unwrap();
        if reply.status != 200 {
            break reply;
        }
        acknowledged.push(id);
    };
    assert!(refusal.status == 503 && refusal.body.contains("disk is full") && !acknowledged.is_empty(), "{refusal:?}");
    assert_eq!(cramped.client.known(&acknowledged), acknowledged);
    drop(cramped);
    assert_eq!(Running::serve(&scratch, &[]).client.known(&acknowledged), acknowledged);
}

#[test]
fn overload_is_shed_and_what_was_acknowledged_is_kept() {
    let scratch = Scratch::new();
    let mut command = scratch.command(&["serve", "--listen", "0"]);
    command.env("EBBTIDE_LIMITS_REQUESTS_IN_FLIGHT", "2");
    let server = Running::start(&scratch, command);
    let (mut acknowledged, mut shed, mut round) = (Vec::new(), 0, 0);
    eventually("some requests are shed", || {
        round += 1;
        thread::scope(|scope| {
            let send = |id: String| (server.client.send("POST", "/v1/events", &post(&id, "bo", "tide")), id);
            let crowd: Vec<_> = (0..48).map(|n| scope.spawn(move || send(format!("{round}-{n}")))).collect();
            for (reply, id) in crowd.into_iter().map(|sender| sender.join().unwrap()) {
                match reply.map(|reply| (reply.status, reply.header("retry-after").is_some())) {
                    Ok((200, _)) => acknowledged.push(id),
                    Ok((503, true)) => shed += 1,
                    other => panic!("neither served nor shed: {other:?}"),
                }
            }
        });
        (shed > 0).then_some(())
    });
    assert_eq!(server.client.known(&acknowledged), acknowledged);
    assert_eq!(scratch.json(&["stats"])["posts"], acknowledged.len());
}

#[test]
fn a_forgotten_person_leaves_a_running_servers_files_and_the_next_model() {
    let (scratch, traces) = (Scratch::new(), ["quillon", "zanzibar"]);
    let posts =
        (0..30).map(|n| post(&format!("quillon{n}"), "quillon", "zanzibar") + &post(&format!("p{n}"), "bo", "tide"));
    scratch.write("posts.jsonl", posts.collect::<String>());
    scratch.ok(&["import", "posts.jsonl"]);
    scratch.ok(&["train"]);
    let (server, data) = (Running::serve(&scratch, &[]), scratch.path("data"));
    assert!(traces.iter().all(|trace| is_on_disk(&data, trace)));

    server.client.add(r#"{"type":"forget","user":"quillon","time":"2026-03-11T00:00:00Z"}"#);
    eventually("the id is gone", || (!is_on_disk(&data, traces[0])).then_some(()));
    scratch.ok(&["train"]);
    eventually("the word is gone", || (!is_on_disk(&data, traces[1])).then_some(()));
    assert_eq!(server.client.known(&["quillon1".into(), "p1".into()]), ["p1"]);
}
