use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::Value;

use crate::harness::Scratch;

const EVENTS: &str = r#"
{"type":"user","id":"u1","handle":"ana","time":"2020-03-01T08:00:00Z"}
{"type":"user","id":"u2","handle":"bo","name":"Bo\u001b[2J","time":"2020-03-01T08:00:00Z"}
{"type":"follow","user":"u1","target":"u2","time":"2020-03-01T08:00:00Z"}
{"type":"post","id":"p1","author":"u2","time":"2020-03-01T09:00:00Z","text":"Spring tide\nat noon \u001b[31m"}
{"type":"post","id":"p2","author":"u2","time":"2020-03-01T12:00:30Z","text":"Low water at six"}
"#;

/// `ebbtide serve` on a free port, killed on drop.
struct Serving {
    process: Child,
    address: String,
}

impl Serving {
    fn start(scratch: &Scratch) -> Self {
        let mut command = scratch.command(&["serve", "--listen", "127.0.0.1:0", "--log", "debug"]);
        let mut process = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stderr.as_mut().unwrap()).lines();
        let address = lines.find_map(|line| Some(line.unwrap().strip_prefix("Listening on http://")?.to_owned()));
        Self { process, address: address.expect("the server starts") }
    }

    fn get(&self, path: &str, token: &str) -> Value {
        let (mut stream, mut reply) = (TcpStream::connect(&self.address).unwrap(), String::new());
        write!(stream, "GET {path} HTTP/1.0\r\nAuthorization: Bearer {}\r\n\r\n", token.trim()).unwrap();
        stream.read_to_string(&mut reply).unwrap();
        serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).unwrap()
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

fn import(scratch: &Scratch) {
    scratch.write("events.jsonl", EVENTS);
    scratch.ok(&["import", "events.jsonl"]);
}

#[test]
fn rank_prints_a_readable_page_as_of_the_last_event_and_says_so() {
    let scratch = Scratch::new();
    assert!(scratch.fails(&["rank", "ana"]).contains("there are no events"));
    import(&scratch);
    let output = scratch.command(&["rank", "@ana", "--ranker", "newest"]).output().unwrap();
    let [page, note] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(note.contains("as of the last one, 2020-03-01T12:00:30Z"), "{note}");
    for part in ["(@bo) · 3 h ago", "Spring tide at noon", "Low water at six", "Why: you follow Bo"] {
        assert!(page.contains(part), "{part} is not in {page}");
    }
    assert!(!page.contains('\u{1b}'));
    assert!(scratch.fails(&["rank", "ana", "--ranker", "best"]).contains("no ranker"));
}

#[test]
fn commands_work_beside_a_server_that_gives_the_same_page() {
    let scratch = Scratch::new();
    let server = Serving::start(&scratch);
    import(&scratch);
    let page = server.get("/v1/readers/u1/timeline?at=2020-03-02&limit=1", &scratch.ok(&["token"]));
    assert!(page["cursor"].is_string());
    assert_eq!(page, scratch.json(&["rank", "ana", "--at", "2020-03-02", "--limit", "1"]));

    let made = scratch.json(&["token", "create", "ana", "--label", "phone"]);
    let [token, id] = ["token", "id"].map(|field| made[field].as_str().unwrap());
    assert_eq!(server.get("/v1/readers/u1/profile", token)["known"], true);
    assert!(scratch.ok(&["token", "list"]).contains("phone"));
    scratch.ok(&["token", "revoke", id]);
    assert_eq!(server.get("/v1/readers/u1/profile", token)["status"], 401);
    assert!(scratch.fails(&["serve", "--listen", &server.address]).contains("choose another address"));
}

#[cfg(unix)]
#[test]
fn the_token_is_private_and_never_logged_and_sigterm_stops_the_server_cleanly() {
    use std::os::unix::fs::PermissionsExt;

    let scratch = Scratch::new();
    let (mut server, token) = (Serving::start(&scratch), scratch.ok(&["token"]));
    assert_eq!(scratch.path("data/token").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    server.get(&format!("/v1/status?token={}", token.trim()), &token);

    let signal = format!("kill -TERM {}", server.process.id());
    assert!(std::process::Command::new("sh").args(["-c", &signal]).status().unwrap().success());
    let log = std::io::read_to_string(server.process.stderr.take().unwrap()).unwrap();
    assert!(server.process.wait().unwrap().success());
    assert!(log.contains("/v1/status") && !log.contains(token.trim()), "{log}");
}

#[test]
fn the_printed_settings_are_usable_and_a_mistake_in_them_is_placed() {
    let scratch = Scratch::new();
    import(&scratch);
    let template = scratch.ok(&["config"]);
    scratch.write("data/ebbtide.toml", template.replace("#window_hours = 48.0", "window_hours = 1"));
    assert_eq!(scratch.json(&["rank", "ana", "--plain"])["items"].as_array().unwrap().len(), 1);
    scratch.write("data/ebbtide.toml", "[server]\nlisten = 7\n");
    assert!(scratch.fails(&["serve"]).contains("ebbtide.toml: line 2: "));
}
