//! One call with two integers and a result, against tracing.

use divan::counter::ItemsCount;
use divan::{Bencher, black_box};
use std::io::BufWriter;
use std::sync::Mutex;
use value_spectra::{record_exhaustive, spectra};

const CALLS: u64 = 1_000_000;

#[inline(never)]
fn plain(a: u64, b: u64) -> u64 {
    a + b
}

#[spectra]
#[inline(never)]
fn recorded(a: u64, b: u64) -> u64 {
    a + b
}

#[tracing::instrument(ret)]
#[inline(never)]
fn traced(a: u64, b: u64) -> u64 {
    a + b
}

fn repeat(function: fn(u64, u64) -> u64) {
    (0..CALLS).for_each(|n| _ = black_box(function(black_box(n), black_box(n ^ 1))));
}

#[divan::bench_group(counter = ItemsCount::new(CALLS))]
mod idle {
    #[divan::bench]
    fn plain() {
        super::repeat(super::plain);
    }

    #[divan::bench]
    fn attribute() {
        super::repeat(super::recorded);
    }

    #[divan::bench]
    fn tracing() {
        super::repeat(super::traced);
    }
}

/// With two threads, each makes all the calls, so a shared lock would show as a longer time.
#[divan::bench(counter = ItemsCount::new(CALLS), threads = [1, 2], sample_count = 30)]
fn recording_attribute() -> impl Sized {
    record_exhaustive(|| repeat(recorded))
}

#[divan::bench(counter = ItemsCount::new(CALLS), sample_count = 3)]
fn recording_tracing(bencher: Bencher<'_, '_>) {
    let file = Mutex::new(BufWriter::new(tempfile::tempfile().expect("a file can be made")));
    let _subscriber =
        tracing::subscriber::set_default(tracing_subscriber::fmt().with_writer(file).finish());
    bencher.bench_local(|| repeat(traced));
}

fn main() {
    divan::main();
}
