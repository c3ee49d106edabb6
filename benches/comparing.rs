//! Two recordings of one long loop. The calls counted are those of both.

use divan::Bencher;
use divan::counter::ItemsCount;
use std::cell::Cell;
use value_spectra::{Recording, record_exhaustive, spectra};

const LENGTHS: [u64; 2] = [100_000, 1_000_000];

thread_local! {
    /// Stands for an edit: the step from which `step` gives other results.
    static CHANGED_FROM: Cell<u64> = const { Cell::new(u64::MAX) };
}

#[spectra]
fn step(n: u64, carried: u64) -> u64 {
    n + carried % 7 + u64::from(n >= CHANGED_FROM.get())
}

#[spectra]
fn walk(steps: u64, carries: bool) -> u64 {
    (0..steps).fold(0, |last, n| step(n, if carries { last } else { 0 }))
}

fn compare(bencher: Bencher<'_, '_>, steps: u64, changed_from: u64, carries: bool) {
    let [base, new]: [Recording; 2] = [u64::MAX, changed_from].map(|from| {
        CHANGED_FROM.set(from);
        record_exhaustive(|| walk(steps, carries)).1
    });
    bencher.counter(ItemsCount::new(2 * steps)).bench_local(|| {
        let roots = value_spectra_compare::compare(&base, &new).roots;
        assert_eq!(roots.len(), usize::from(changed_from < steps));
    });
}

#[divan::bench(args = LENGTHS, sample_count = 10)]
fn equal(bencher: Bencher<'_, '_>, steps: u64) {
    compare(bencher, steps, u64::MAX, false);
}

#[divan::bench(args = LENGTHS, sample_count = 10)]
fn the_last_result_differs(bencher: Bencher<'_, '_>, steps: u64) {
    compare(bencher, steps, steps - 1, false);
}

#[divan::bench(args = LENGTHS, sample_count = 10)]
fn every_result_differs(bencher: Bencher<'_, '_>, steps: u64) {
    compare(bencher, steps, 0, false);
}

#[divan::bench(args = LENGTHS, sample_count = 10)]
fn every_argument_differs(bencher: Bencher<'_, '_>, steps: u64) {
    compare(bencher, steps, 0, true);
}

fn main() {
    divan::main();
}
