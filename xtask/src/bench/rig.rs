//! What the benchmarks share: the log, scratch space, the program under test and the peers.

use std::ffi::OsStr;
use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use super::memory;
use super::table::duration;

const XTASK: &str = env!("CARGO_MANIFEST_DIR");
/// An export can be gigabytes long.
const KEPT_OUTPUT_BYTES: u64 = 16 << 20;

pub struct Rig {
    /// The log that the command line named.
    pub log: PathBuf,
    program: PathBuf,
    scratch: TempDir,
}

/// What a finished program took and printed.
pub struct Run {
    pub seconds: f64,
    pub peak_megabytes: f64,
    pub output: String,
}

impl Rig {
    pub fn new(log: PathBuf, program: Option<PathBuf>) -> Result<Self> {
        ensure!(log.is_file(), "{} is not a file", log.display());
        if program.is_none() {
            run(Command::new(env!("CARGO")).args(["build", "--release", "--quiet"]).current_dir(workspace()))?;
        }
        let program = program.unwrap_or_else(|| workspace().join("target/release/ebbtide"));
        // The system's temporary folder may be in memory, where nothing is durable.
        std::fs::create_dir_all(workspace().join("target/bench"))?;
        Ok(Self { log, program, scratch: TempDir::new_in(workspace().join("target/bench"))? })
    }

    /// A path that is removed when the run ends.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// The program under test, on a data folder.
    pub fn ebbtide(&self, data: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command.env("EBBTIDE_DATA", data);
        command
    }

    /// Runs a script of `xtask/peers`, and returns the JSON that it prints.
    pub fn peer(&self, script: &str, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<Value> {
        let (peers, environment) = (Path::new(XTASK).join("peers"), workspace().join("target/bench/python"));
        let python = || Command::new(environment.join("bin/python"));
        if !environment.exists() {
            run(Command::new("python3").args(["-m", "venv"]).arg(&environment))?;
        }
        run(python().args(["-m", "pip", "install", "--quiet", "--requirement"]).arg(peers.join("requirements.txt")))?;
        let finished = run(python().arg(peers.join(script)).args(arguments).env("OMP_NUM_THREADS", "1"))?;
        serde_json::from_str(&finished.output).with_context(|| format!("{script} printed {}", finished.output))
    }
}

/// Runs a command to its end, and fails if it does.
pub fn run(command: &mut Command) -> Result<Run> {
    let (start, mut messages) = (Instant::now(), tempfile::tempfile()?);
    let piped = command.stdout(Stdio::piped()).stderr(messages.try_clone()?);
    let mut child = piped.spawn().with_context(|| format!("starting {command:?}"))?;
    let process = child.id();
    let peak = std::thread::spawn(move || memory::final_peak(process));
    let (mut pipe, mut output) = (child.stdout.take().expect("it is piped"), Vec::new());
    pipe.by_ref().take(KEPT_OUTPUT_BYTES).read_to_end(&mut output)?;
    std::io::copy(&mut pipe, &mut std::io::sink())?;
    let output = String::from_utf8_lossy(&output).into_owned();
    let status = child.wait()?;
    let (seconds, mut said) = (start.elapsed().as_secs_f64(), String::new());
    std::io::Seek::rewind(&mut messages)?;
    messages.read_to_string(&mut said)?;
    ensure!(status.success(), "{command:?} failed: {said}");
    Ok(Run { seconds, peak_megabytes: peak.join().expect("watching does not panic"), output })
}

impl fmt::Display for Run {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}, {:.0} MB", duration(self.seconds), self.peak_megabytes)
    }
}

fn workspace() -> &'static Path {
    Path::new(XTASK).parent().expect("xtask is inside the workspace")
}
