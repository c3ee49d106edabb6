//! Runs one job for each item, on several threads.

use std::sync::atomic::{AtomicUsize, Ordering};

/// Parsing recurses as deeply as the source nests.
const STACK: usize = 64 << 20;

/// The results of `job`, in the order of `items`. No job starts after one has failed.
pub fn in_parallel<I: Sync, T: Send, E: Send>(
    items: &[I],
    threads: usize,
    job: impl Fn(&I) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E> {
    let next = AtomicUsize::new(0);
    let work = || {
        let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|&index| index < items.len());
        let results =
            indexes.map(|index| Ok((index, job(&items[index])?))).collect::<Result<Vec<_>, E>>();
        results.inspect_err(|_| next.store(items.len(), Ordering::Relaxed))
    };
    let shares = std::thread::scope(|scope| {
        let start = |_| {
            std::thread::Builder::new()
                .stack_size(STACK)
                .spawn_scoped(scope, work)
                .expect("a thread can be started")
        };
        let workers: Vec<_> = (0..threads.clamp(1, items.len().max(1))).map(start).collect();
        workers
            .into_iter()
            .map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect::<Result<Vec<_>, E>>()
    })?;
    let mut results: Vec<_> = shares.into_iter().flatten().collect();
    results.sort_by_key(|result| result.0);
    Ok(results.into_iter().map(|result| result.1).collect())
}

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
