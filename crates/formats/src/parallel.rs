//! Works on blocks in parallel and keeps their order.

use std::sync::{Arc, Mutex, mpsc};
use std::{io, thread};

use crate::error::Stop;

/// More workers than this only wait for their turn to consume.
const MAX_WORKERS: usize = 8;
const BLOCKS_AHEAD: usize = 8;

/// A block, where its turn comes from, and where the turn goes next.
type Job<B, C> = (B, mpsc::Receiver<C>, mpsc::SyncSender<C>);

/// Reads `blocks` on this thread. Others `work` on them, and then take turns to `consume` their own results, which are
/// still in their cache.
///
/// The threads are its own, so that a request's body never queues behind training in a shared pool.
pub(crate) fn map_in_order<B: Send, T, C: FnMut(T) -> Result<(), Stop> + Send>(
    blocks: impl Iterator<Item = io::Result<B>>,
    work: impl Fn(B) -> T + Sync,
    mut consume: C,
) -> Result<(), Stop> {
    let mut blocks = blocks.peekable();
    let Some(first) = blocks.next() else { return Ok(()) };
    consume(work(first?))?;
    if blocks.peek().is_none() {
        return Ok(());
    }
    // `consume` is handed from each job to the next. A job that fails keeps it, which ends all that follow.
    let (jobs, queue) = mpsc::sync_channel(BLOCKS_AHEAD);
    let queue = Arc::new(Mutex::new(queue));
    let (start, mut turn) = mpsc::sync_channel(1);
    start.send(consume).expect("the receiver is here");
    // One more than there are cores, as one is often waiting for its turn.
    let count = thread::available_parallelism().map_or(1, usize::from).min(MAX_WORKERS) + 1;
    thread::scope(|scope| {
        let start_worker = |queue: Arc<Mutex<mpsc::Receiver<Job<B, C>>>>| {
            let work = &work;
            scope.spawn(move || {
                for (block, turn, next) in std::iter::from_fn(|| queue.lock().ok()?.recv().ok()) {
                    let result = work(block);
                    let Ok(mut consume) = turn.recv() else { break };
                    consume(result)?;
                    // No job follows the last.
                    next.send(consume).ok();
                }
                Ok(())
            })
        };
        // Only the workers hold the queue, so sending fails once they have all ended.
        let workers: Vec<_> = std::iter::repeat_n(queue, count).map(start_worker).collect();
        let mut read = Ok(());
        for block in blocks.map_while(|block| block.map_err(|error| read = Err(error)).ok()) {
            let (next, next_turn) = mpsc::sync_channel(1);
            if jobs.send((block, std::mem::replace(&mut turn, next_turn), next)).is_err() {
                break;
            }
        }
        drop(jobs);
        let mut outcomes = workers.into_iter().map(|worker| worker.join().expect("translating does not panic"));
        outcomes.try_for_each(|outcome: Result<(), Stop>| outcome)?;
        Ok(read?)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_in_order_up_to_the_first_failure_of_either_side() {
        for (unreadable, refused, expected) in [(500, 500, 300), (100, 500, 100), (500, 50, 50), (52, 50, 50)] {
            let blocks =
                (0..300).map(|block| if block == unreadable { Err(io::Error::other("torn")) } else { Ok(block) });
            let mut seen = Vec::new();
            let consume = |block| (block != refused).then(|| seen.push(block)).ok_or(Stop::Refused);
            match map_in_order(blocks, |block| block, consume) {
                Ok(()) => assert_eq!(expected, 300),
                Err(Stop::Refused) => assert_eq!(expected, refused),
                Err(_) => assert_eq!(expected, unreadable),
            }
            assert_eq!(seen, Vec::from_iter(0..expected));
        }
    }
}
