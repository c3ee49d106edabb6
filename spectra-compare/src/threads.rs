//! The threads that comparing starts.

use crate::side::{BASE, NEW, Side};
use crate::thresholds::{STACK, WORTH_A_THREAD};
use std::thread::{self, ScopedJoinHandle};

pub(crate) fn with_deep_stack<T: Send>(action: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(STACK).spawn_scoped(scope, action);
        join(thread.expect("a thread can be started"))
    })
}

/// Does `work` for each version; at once, if it takes in many `calls`.
pub(crate) fn on_both_sides<T: Send>(calls: u64, work: impl Fn(Side) -> T + Sync) -> [T; 2] {
    if calls < WORTH_A_THREAD {
        return [work(BASE), work(NEW)];
    }
    thread::scope(|scope| {
        let (base, new) = (scope.spawn(|| work(BASE)), work(NEW));
        [join(base), new]
    })
}

fn join<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
