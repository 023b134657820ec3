//! Three nodes on three NATS servers.

mod nats;

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::thread;
use std::time::Instant;

use serde_json::Value;

use crate::harness::Scratch;
use crate::running::{Client, Running, StopOnDrop, eventually, is_on_disk, post, post_ids};
use nats::Nats;

const PAGE: &str = "timeline?at=2026-03-11T00:00:00Z";

struct Cluster {
    nodes: [Option<Running>; 3],
    folders: [Scratch; 3],
    nats: Nats,
}

impl Cluster {
    /// The first node starts from `founder`'s data, and the others from nothing.
    fn around(founder: Scratch) -> Self {
        let mut cluster = Self::unstarted(founder);
        (0..3).for_each(|node| cluster.start(node));
        cluster
    }

    fn unstarted(founder: Scratch) -> Self {
        Self { nodes: [None, None, None], folders: [founder, Scratch::new(), Scratch::new()], nats: Nats::start() }
    }

    fn launch(&self, node: usize) -> Running {
        let mut command = self.folders[node].command(&["serve", "--listen", "0", "--cluster", &self.nats.address()]);
        command.env("EBBTIDE_TRAINING_AUTOMATIC", "false");
        Running::start(&self.folders[node], command)
    }

    fn start(&mut self, node: usize) {
        self.nodes[node] = Some(self.launch(node));
    }

    fn client(&self, node: usize) -> &Client {
        &self.nodes[node].as_ref().unwrap().client
    }

    /// The number of the last message, which a purge must pass to remove what has been published so far.
    fn last_message(&self) -> u64 {
        self.nats.log().1["last_seq"].as_u64().unwrap()
    }

    fn wait_for_purge_of(&self, message: u64) {
        eventually("the stream is purged", || (self.nats.log().1["first_seq"].as_u64()? > message).then_some(()));
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        for folder in self.folders.iter().filter(|_| thread::panicking()) {
            eprintln!("--- a node's log\n{}", std::fs::read_to_string(folder.path("serve.log")).unwrap_or_default());
        }
    }
}

fn community() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("community.jsonl", scratch.ok(&["simulate", "--preset", "tiny", "--end", "2026-03-11"]));
    scratch.ok(&["import", "community.jsonl"]);
    scratch
}

fn rankings(client: &Client) -> Vec<Value> {
    let page = |reader, ranker| client.get(&format!("/v1/readers/{reader}/{PAGE}&plain=true&limit=50&ranker={ranker}"));
    let pages = ["ana", "bo", "chidi", "stranger"].map(|reader| ["default", "hot"].map(|ranker| page(reader, ranker)));
    let items: Vec<Value> = pages.into_iter().flatten().map(|mut page| page["items"].take()).collect();
    assert!(items.iter().all(|items| items.as_array().unwrap().len() == 50));
    items
}

#[test]
#[ignore = "needs nats-server"]
fn a_store_moves_in_and_every_node_answers_as_one_machine_would() {
    let alone = community();
    alone.ok(&["train"]);
    let founder = Scratch::new();
    alone.ok(&["backup", founder.path("data").to_str().unwrap()]);
    let (single, mut cluster) = (Running::serve(&alone, &[]), Cluster::around(founder));

    // Larger than any NATS message.
    let batch: String = (0..150).map(|n| post(&format!("long{n}"), "bo", &format!("tide{n} ").repeat(1500))).collect();
    single.client.add(&batch);
    cluster.client(1).add(&batch);
    let expected = rankings(&single.client);
    (0..3).for_each(|node| assert!(rankings(cluster.client(node)) == expected, "node {node} differs"));

    for n in 0..30 {
        let id = [format!("fresh{n}")];
        cluster.client(n % 3).add(&post(&id[0], "bo", "tide"));
        assert_eq!(cluster.client((n + 1) % 3).known(&id), id);
    }

    eventually("each reader has one node, and each node has readers", || {
        let node_of = |reader, asked| {
            let reply = cluster.client(asked).insist("GET", &format!("/v1/readers/reader{reader}/{PAGE}&limit=1"), "");
            reply.header("ebbtide-node").unwrap().to_owned()
        };
        let [first, second] = [0, 1].map(|asked| (0..30).map(|reader| node_of(reader, asked)).collect::<Vec<_>>());
        (first == second && HashSet::<&String>::from_iter(&first).len() == 3).then_some(())
    });

    // Commands beside one node reach the others.
    cluster.folders[2].write("more.jsonl", post("imported", "bo", "tide"));
    cluster.folders[2].ok(&["import", "more.jsonl"]);
    assert_eq!(cluster.client(0).known(&["imported".into()]), ["imported"]);
    let made = cluster.folders[1].json(&["token", "create", "ana"]);
    let reader = Client { token: made["token"].as_str().unwrap().into(), ..cluster.client(2).clone() };
    eventually("the web reader, the profile and the API's pages all go to ana's node", || {
        let paths = ["/", "/interests", "/v1/readers/%61na/profile", "/v1/readers/ana/timeline"];
        let asked = (0..3).map(|node| Client { token: reader.token.clone(), ..cluster.client(node).clone() });
        let replies: Vec<_> = asked.flat_map(|client| paths.map(|path| client.insist("GET", path, ""))).collect();
        assert!(replies.iter().all(|reply| reply.status == 200));
        (HashSet::<_>::from_iter(replies.iter().map(|reply| reply.header("ebbtide-node").unwrap())).len() == 1)
            .then_some(())
    });
    cluster.folders[0].ok(&["token", "revoke", made["id"].as_str().unwrap()]);
    assert_eq!(reader.insist("GET", "/v1/readers/ana/timeline", "").status, 401);
    let trained_at = |node| cluster.client(node).get("/v1/status")["trained_at"].take();
    let old = trained_at(1);
    let neighbour = ebbtide_store::Store::open(&cluster.folders[2].path("data")).unwrap();
    ebbtide_cluster::Cluster::join(&neighbour, None).unwrap();
    let turn = neighbour.turn_to_train().unwrap();
    assert!(cluster.folders[1].fails(&["train"]).contains("another node is training"));
    drop(turn);
    cluster.folders[1].ok(&["train", "--until", "2026-03-02"]);
    eventually("all have the new model", || (0..3).all(|node| trained_at(node) != old).then_some(()));

    // A cursor outlives the node that made it, whichever that was.
    let path = format!("/v1/readers/ana/{PAGE}&plain=true");
    let (both, first) = (cluster.client(0).get(&format!("{path}&limit=40")), cluster.client(0).get(&path));
    for lost in 0..3 {
        cluster.nodes[lost] = None;
        let second =
            cluster.client((lost + 1) % 3).get(&format!("{path}&cursor={}", first["cursor"].as_str().unwrap()));
        assert_eq!([post_ids(&first), post_ids(&second)].concat(), post_ids(&both));
        cluster.start(lost);
    }

    let refusal = alone.fails(&["serve", "--listen", "0", "--cluster", &cluster.nats.address()]);
    assert!(refusal.contains("events of its own"), "{refusal}");
}

#[test]
#[ignore = "needs nats-server"]
fn killing_a_node_or_a_nats_server_under_load_loses_no_acknowledged_event() {
    let mut cluster = Cluster::unstarted(Scratch::new());
    // All at once, so that each tries to found the cluster.
    cluster.nodes = thread::scope(|scope| {
        let cluster = &cluster;
        [0, 1, 2].map(|node| scope.spawn(move || cluster.launch(node))).map(|node| Some(node.join().unwrap()))
    });
    let acknowledged = Mutex::new(Vec::new());
    let more_are_acknowledged = || {
        let wanted = acknowledged.lock().unwrap().len() + 30;
        eventually("posts are acknowledged", || (acknowledged.lock().unwrap().len() > wanted).then_some(()));
    };
    for (round, victim) in ["a node", "the leading NATS server", "another NATS server"].into_iter().enumerate() {
        let (clients, stop) = ([0, 1, 2].map(|node| cluster.client(node).clone()), AtomicBool::new(false));
        let server = (cluster.nats.log().0 + usize::from(round == 2)) % 3;
        thread::scope(|scope| {
            let (_stop, stop, acknowledged) = (StopOnDrop(&stop), &stop, &acknowledged);
            for (node, client) in clients.iter().enumerate() {
                let prefix = format!("{round}-{node}");
                scope.spawn(move || client.keep_posting(&prefix, stop, |id| acknowledged.lock().unwrap().push(id)));
            }
            more_are_acknowledged();
            if round == 0 {
                cluster.nodes[0] = None
            } else {
                cluster.nats.kill(server)
            }
            let killed = Instant::now();
            for reader in 0..12 {
                assert!(!post_ids(&clients[1 + reader % 2].get(&format!("/v1/readers/r{reader}/{PAGE}"))).is_empty());
            }
            println!("after killing {victim}, pages were served again in {:.1?}", killed.elapsed());
            more_are_acknowledged();
        });
        if round == 0 { cluster.start(0) } else { cluster.nats.restart(server) }
    }
    // Each node's own copy has them, and so does one made from NATS alone.
    cluster.nodes[2] = None;
    cluster.folders[2] = Scratch::new();
    cluster.start(2);
    for node in 0..3 {
        cluster.client(node).get("/health");
        let export = cluster.folders[node].ok(&["export"]);
        let lost = |id: &&String| !export.contains(&format!("\"{id}\""));
        assert_eq!(acknowledged.lock().unwrap().iter().find(lost), None, "node {node}");
    }
}

#[test]
#[ignore = "needs nats-server"]
fn erasure_and_retention_reach_the_stream_and_a_node_that_was_away() {
    let mut cluster = Cluster::around(Scratch::new());
    let ids = ["by-quillon", "deleted", "kept", "recent"].map(String::from);
    let events = [post(&ids[0], "quillon", "zanzibar"), post(&ids[1], "bo", "zanzibar"), post(&ids[2], "bo", "tide")];
    cluster.client(0).add(&events.concat());
    assert!(is_on_disk(&cluster.folders[0].path("data"), "zanzibar"));

    // The first node leads, so another must take over its lease before there is a checkpoint.
    cluster.nodes[0] = None;
    let before = cluster.last_message();
    let erasures = r#"{"type":"forget","user":"quillon","time":"2026-03-11T00:00:00Z"}
        {"type":"delete","post":"deleted","time":"2026-03-11T00:00:00Z"}"#;
    cluster.client(1).add(erasures);
    cluster.wait_for_purge_of(before + 1);
    cluster.start(0);
    cluster.client(0).add(&events.concat());
    for (node, folder) in cluster.folders.iter().enumerate() {
        assert_eq!(cluster.client(node).known(&ids), ["kept"]);
        let is_clean = || ["quillon", "zanzibar"].iter().all(|trace| !is_on_disk(&folder.path("data"), trace));
        eventually("a node's files are clean", || is_clean().then_some(()));
    }

    // One node's retention period becomes everyone's.
    let now = ebbtide_events::Time::now();
    cluster.client(0).add(&ebbtide_events::Event::post("recent", "bo", "tide", now).to_json());
    let before = cluster.last_message();
    cluster.nodes[2] = None;
    cluster.folders[2].write("data/ebbtide.toml", "[storage]\nretention_days = 3.0");
    cluster.start(2);
    cluster.wait_for_purge_of(before);
    for folder in &cluster.folders {
        eventually("the old post is gone", || (folder.json(&["stats"])["posts"] == 1).then_some(()));
    }
    assert_eq!(cluster.client(0).known(&ids), ["recent"]);
}
