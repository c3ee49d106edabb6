use crate::trace;
use std::future::Future;
use std::pin::pin;
use std::sync::Barrier;
use std::task::{Context, Poll, Waker};
use value_spectra::{propagate, record, spectra};

#[spectra]
fn double(n: u32) -> u32 {
    n * 2
}

#[test]
fn parallel_recordings_do_not_mix() {
    let barrier = Barrier::new(4);
    let hit = |n| record(|| (0..50).for_each(|_| _ = (barrier.wait(), double(n)))).1.count();
    let counts = std::thread::scope(|scope| {
        [0, 1, 2, 3].map(|n| scope.spawn(move || hit(n))).map(|thread| thread.join().unwrap())
    });
    for (n, count) in counts.iter().enumerate() {
        let found: Vec<_> = count
            .iter()
            .map(|(execution, times)| (execution.entry("n").unwrap().to_owned(), *times))
            .collect();
        assert_eq!(found, [(n.to_string(), 50)]);
    }
}

#[test]
fn a_thread_takes_part_when_asked() {
    let spawn_both = || {
        [std::thread::spawn(|| double(1)), std::thread::spawn(propagate(|| double(2)))]
            .map(|thread| thread.join().unwrap())
    };
    assert_eq!(trace(spawn_both), ["double(entry(2), exit(2, 4))"]);
}

async fn pause() {
    let mut paused = false;
    std::future::poll_fn(|_| {
        if std::mem::replace(&mut paused, true) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await
}

#[spectra]
async fn twice(mut n: u32) -> u32 {
    n = double(n);
    pause().await;
    double(n)
}

fn poll<F: Future>(future: std::pin::Pin<&mut F>) -> bool {
    future.poll(&mut Context::from_waker(Waker::noop())).is_ready()
}

#[test]
fn interleaved_futures_keep_their_own_calls_on_any_thread() {
    let interleave = || {
        let (mut a, mut b) = (pin!(twice(1)), pin!(twice(10)));
        assert!(!poll(a.as_mut()) && !poll(b.as_mut()));
        assert!(std::thread::scope(|scope| scope.spawn(|| poll(b)).join().unwrap()) && poll(a));
    };
    let expected = [
        "twice(entry(1), exit(1, 4))",
        "double(entry(1), exit(1, 2))",
        "double(entry(2), exit(2, 4))",
        "twice(entry(10), exit(10, 40))",
        "double(entry(10), exit(10, 20))",
        "double(entry(20), exit(20, 40))",
    ];
    assert_eq!(trace(interleave), expected);
}

#[test]
fn a_cancelled_future_ends_without_a_result() {
    assert_eq!(trace(|| poll(pin!(twice(1))))[0], "twice(entry(1), exit(<cancelled>))");
}

#[async_trait::async_trait]
trait Service {
    async fn outside(&self, n: u32) -> Result<u32, String>;
    async fn inside(&self, n: u32) -> Result<u32, String>;
}

#[spectra]
#[async_trait::async_trait]
impl Service for u8 {
    async fn outside(&self, n: u32) -> Result<u32, String> {
        tokio::task::yield_now().await;
        Ok(self.inside(n).await? + 1)
    }

    async fn inside(&self, n: u32) -> Result<u32, String> {
        Ok(n)
    }
}

#[async_trait::async_trait]
impl Service for u16 {
    #[spectra]
    async fn outside(&self, n: u32) -> Result<u32, String> {
        tokio::task::yield_now().await;
        Ok(self.inside(n).await? + 1)
    }

    #[spectra]
    async fn inside(&self, n: u32) -> Result<u32, String> {
        Err(format!("{self} {n}"))
    }
}

#[test]
fn works_with_tokio_and_async_trait_on_either_side() {
    let runtime = tokio::runtime::Builder::new_multi_thread().build().unwrap();
    assert_eq!(
        trace(|| runtime.block_on(7u8.outside(1))),
        ["outside(entry(7, 1), exit(7, 1, Ok(2)))", "inside(entry(7, 1), exit(7, 1, Ok(1)))"]
    );
    assert_eq!(
        trace(|| runtime.block_on(7u16.outside(1)))[0],
        "outside(entry(7, 1), exit(7, 1, Err(\"7 1\")))"
    );
    assert_eq!(runtime.block_on(runtime.spawn(async { 7u8.outside(1).await })).unwrap(), Ok(2));
}
