//! A running server, and its use of the machine as Linux's `/proc` tells it.

use std::fs::{self, File};
use std::net::SocketAddr;
use std::path::Path;
use std::process::Child;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::load::TOKEN;
use super::memory;
use super::rig::Rig;
use super::table::duration;

/// The unit of the times in `/proc`.
const TICKS_PER_SECOND: f64 = 100.0;

/// Killed when dropped.
pub struct Server {
    pub address: SocketAddr,
    child: Child,
    started: Instant,
}

/// What a server has used since it started.
#[derive(Clone, Copy)]
pub struct Usage {
    pub seconds: f64,
    pub cpu_seconds: f64,
    /// The most that was ever resident, mapped files included.
    pub peak_megabytes: f64,
    /// What is resident now and backed by no file.
    pub heap_megabytes: f64,
}

impl Server {
    /// Returns once it listens. It does not train by itself.
    pub fn start(rig: &Rig, data: &Path) -> Result<Self> {
        Self::with_training(rig, data, false)
    }

    pub fn with_training(rig: &Rig, data: &Path, automatic: bool) -> Result<Self> {
        let (log, mut command) = (rig.scratch("serve.log"), rig.ebbtide(data));
        command
            .args(["serve", "--listen", "0"])
            .env("EBBTIDE_TOKEN", TOKEN)
            .env("EBBTIDE_TRAINING_AUTOMATIC", automatic.to_string());
        let (started, child) = (Instant::now(), command.stderr(File::create(&log)?).spawn()?);
        let mut server = Self { address: ([127, 0, 0, 1], 0).into(), child, started };
        loop {
            let (ended, said) = (server.child.try_wait()?, fs::read_to_string(&log)?);
            ensure!(ended.is_none(), "the server ended: {said}");
            if let Some((address, _)) =
                said.split_once("Listening on http://").and_then(|(_, rest)| rest.split_once('\n'))
            {
                server.address = address.parse()?;
                return Ok(server);
            }
            thread::sleep(Duration::from_millis(5));
        }
    }

    pub fn usage(&self) -> Result<Usage> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.child.id()))?;
        let after_name = stat.rsplit(") ").next().unwrap_or_default();
        let ticks: f64 = after_name.split(' ').skip(11).take(2).flat_map(str::parse::<f64>).sum();
        let megabytes = |field| memory::megabytes(self.child.id(), field).context("the server has ended");
        Ok(Usage {
            seconds: self.started.elapsed().as_secs_f64(),
            cpu_seconds: ticks / TICKS_PER_SECOND,
            peak_megabytes: megabytes(memory::PEAK)?,
            heap_megabytes: megabytes(memory::HEAP)?,
        })
    }

    /// Waits until the server has been quiet for a while, and returns what it had used by then.
    pub fn once_idle(&self) -> Result<Usage> {
        loop {
            let before = self.usage()?;
            thread::sleep(Duration::from_secs(5));
            if self.usage()?.cpu_seconds - before.cpu_seconds < 0.1 {
                return Ok(before);
            }
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl std::fmt::Display for Usage {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { peak_megabytes, heap_megabytes, .. } = self;
        let [time, cpu] = [self.seconds, self.cpu_seconds].map(duration);
        write!(
            out,
            "{time} ({cpu} of CPU), {heap_megabytes:.0} MB of heap, peak {peak_megabytes:.0} MB with mapped files"
        )
    }
}
