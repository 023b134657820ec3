use std::fs;

use crate::harness::Scratch;

#[test]
fn completions_know_the_options() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(Scratch::new().ok(&["completions", shell]).contains("log-format"), "{shell}");
    }
}

#[test]
fn each_command_has_a_manual_page() {
    let scratch = Scratch::new();
    scratch.ok(&["man", "pages"]);
    assert!(fs::read_to_string(scratch.path("pages/ebbtide.1")).unwrap().contains("timeline ranker"));
    assert!(scratch.path("pages/ebbtide-completions.1").exists());
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Scratch::new().command(&["completions", "bash"]).stdout(writer).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}
