//! Works on blocks in parallel and keeps their order.

use std::collections::VecDeque;
use std::sync::{Mutex, mpsc};
use std::{io, thread};

use crate::error::Stop;

/// More workers than this only wait for the one thread that reads and consumes.
const MAX_WORKERS: usize = 8;
const BLOCKS_AHEAD_PER_WORKER: usize = 4;

/// Reads `blocks` and calls `consume` on this thread, with `work` done between them on others.
///
/// The threads are its own, so that a request's body never queues behind training in a shared pool.
pub(crate) fn map_in_order<B: Send, T: Send>(
    blocks: impl Iterator<Item = io::Result<B>>,
    work: impl Fn(B) -> T + Sync,
    mut consume: impl FnMut(T) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let mut blocks = blocks.peekable();
    let Some(first) = blocks.next() else { return Ok(()) };
    consume(work(first?))?;
    if blocks.peek().is_none() {
        return Ok(());
    }
    let workers = thread::available_parallelism().map_or(1, usize::from).min(MAX_WORKERS);
    let (jobs, queue) = mpsc::channel::<(B, mpsc::SyncSender<T>)>();
    let queue = Mutex::new(queue);
    let next_job = || queue.lock().ok()?.recv().ok();
    thread::scope(|scope| {
        // Owned here, so that any return closes the queue and ends the workers.
        let jobs = jobs;
        for _ in 0..workers {
            scope.spawn(|| {
                while let Some((block, reply)) = next_job() {
                    // Nobody listens once the caller has stopped.
                    reply.send(work(block)).ok();
                }
            });
        }
        let mut finish = |result: mpsc::Receiver<T>| consume(result.recv().expect("a worker answers every job"));
        let mut pending = VecDeque::new();
        for block in blocks {
            let (reply, result) = mpsc::sync_channel(1);
            jobs.send((block?, reply)).expect("the queue outlives the workers");
            pending.push_back(result);
            let excess = pending.len().saturating_sub(workers * BLOCKS_AHEAD_PER_WORKER);
            pending.drain(..excess).try_for_each(&mut finish)?;
        }
        pending.into_iter().try_for_each(finish)
    })
}
