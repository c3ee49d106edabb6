//! Runs jobs on several threads.

use rayon::iter::{ParallelBridge, ParallelIterator};
use std::collections::BTreeMap;

/// Parsing recurses as deeply as the source nests.
const STACK: usize = 64 << 20;

/// The results of `job`, which starts on `items` in their order, and on no more once one has failed.
pub fn in_parallel<I: Sync, T: Send, E: Send>(
    items: &[I],
    threads: usize,
    job: impl Fn(&I) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.min(items.len()).max(1));
    let jobs = items.iter().enumerate().par_bridge().map(|(index, item)| Ok((index, job(item)?)));
    let pool = pool.stack_size(STACK).build().expect("threads can be started");
    let results: BTreeMap<_, _> = pool.install(|| jobs.collect::<Result<_, E>>())?;
    Ok(results.into_values().collect())
}

/// The results of `main`, and of `other`, which runs meanwhile on a thread of its own.
pub fn alongside<A, B: Send>(main: impl FnOnce() -> A, other: impl FnOnce() -> B + Send) -> (A, B) {
    std::thread::scope(|scope| {
        let other = scope.spawn(other);
        (main(), other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// How many jobs this machine can run at once.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
