//! What steers the search: which branches a run takes, and how near its comparisons come.

use crate::recorder::batch::{Literal, Report};
use crate::recorder::hash::mix;
use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const PROBES: usize = 1 << 18;

type Table = [AtomicU64; PROBES];

/// How often each probe was passed in this run. A lost update between threads only steers worse.
static PASSES: Table = [const { AtomicU64::new(0) }; PROBES];
/// For each comparison, a bit for each distance between its sides: in this run, and in this process.
static DISTANCES: [Table; 2] = [const { [const { AtomicU64::new(0) }; PROBES] }; 2];
/// The probes that are not zero in this run, and the sides that came nearer.
static TOUCHED: Mutex<(Vec<u32>, Vec<Literal>)> = Mutex::new((Vec::new(), Vec::new()));
static STEPS: AtomicU64 = AtomicU64::new(0);
static LIMIT: AtomicU64 = AtomicU64::new(u64::MAX);
static LOCALS: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// The left side of the comparison that is under way, with its probe.
    static LEFT: Cell<(u32, i128)> = const { Cell::new((u32::MAX, 0)) };
}

/// Starts a run that may pass `limit` probes.
pub(super) fn start(limit: u64) {
    STEPS.store(0, Relaxed);
    LOCALS.store(0, Relaxed);
    LIMIT.store(limit, Relaxed);
}

/// Ends it, and returns whether it kept within its limit.
pub(super) fn finish(report: &mut Report) -> bool {
    let limit = LIMIT.swap(u64::MAX, Relaxed);
    (report.steps, report.locals) = (STEPS.load(Relaxed), LOCALS.load(Relaxed));
    let (touched, operands) =
        TOUCHED.lock().map(|mut all| std::mem::take(&mut *all)).unwrap_or_default();
    for probe in touched {
        let [passes, distances] =
            [&PASSES, &DISTANCES[0]].map(|table| table[probe as usize].swap(0, Relaxed));
        let classes = (0..64)
            .take_while(|class| distances >> class > 0)
            .filter(|class| distances >> class & 1 == 1);
        report.features.extend(
            passes.checked_ilog2().into_iter().chain(classes).map(|class| probe << 8 | class),
        );
    }
    report.operands = operands;
    report.steps <= limit
}

fn touch(probe: usize) {
    TOUCHED.lock().iter_mut().for_each(|all| all.0.push(probe as u32));
}

fn pass(probe: u32) {
    let (probe, steps) = (probe as usize % PROBES, STEPS.load(Relaxed) + 1);
    let passes = PASSES[probe].load(Relaxed);
    PASSES[probe].store(passes + 1, Relaxed);
    STEPS.store(steps, Relaxed);
    if passes == 0 {
        touch(probe);
    }
    if steps > LIMIT.load(Relaxed) && !std::thread::panicking() {
        std::panic::resume_unwind(Box::new(()));
    }
}

trait AsNumber {
    fn number(&self) -> Option<i128>;
}

// Stable Rust objects to `default fn` even under a false `cfg`, so a macro writes it.
macro_rules! other_types {
    ($($default:tt)?) => {
        impl<T: ?Sized> AsNumber for T {
            $($default)? fn number(&self) -> Option<i128> {
                None
            }
        }
    };
}
#[cfg(spectra_nightly)]
other_types!(default);
#[cfg(not(spectra_nightly))]
other_types!();

macro_rules! numbers {
    ($($kind:ty),*) => {$(
        #[cfg(spectra_nightly)]
        impl AsNumber for $kind {
            fn number(&self) -> Option<i128> {
                Some(*self as i128)
            }
        }
    )*};
}
numbers!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, isize, char, bool);

fn add_local<T: ?Sized>(name: u64, value: &T) {
    if let Some(number) = value.number() {
        LOCALS.store(LOCALS.load(Relaxed).wrapping_add(mix(name, number as u64)), Relaxed);
    }
}

fn add_side<T: ?Sized>(probe: u32, is_right: bool, value: &T) {
    match (value.number(), is_right) {
        (Some(left), false) => LEFT.set((probe, left)),
        (Some(right), true) => compare(probe, right),
        (None, _) => {}
    }
}

fn compare(probe: u32, right: i128) {
    let ((own, left), at) = (LEFT.get(), probe as usize % PROBES);
    // Small distances are told apart finely, and large ones hardly.
    let size = left.abs_diff(right).checked_ilog2().map_or(0, |bits| 1 + bits.min(8) + bits / 8);
    let bit = 1 << (size + if left < right { 32 } else { 0 });
    let before = DISTANCES[0][at].load(Relaxed);
    if own == probe && before & bit == 0 {
        DISTANCES[0][at].store(before | bit, Relaxed);
        if before == 0 {
            touch(at);
        }
        if DISTANCES[1][at].fetch_or(bit, Relaxed) & bit == 0 {
            TOUCHED
                .lock()
                .iter_mut()
                .for_each(|all| all.1.extend([left, right].map(Literal::Number)));
        }
    }
}

when_running! {
    /// Counts a step. A run that has taken too many unwinds from here.
    pub fn tick(probe: u32) = pass;
}

when_running! {
    /// Notes that the local whose name has this hash took a value.
    pub fn local<T>(name: u64, value: &T) = add_local;
}

when_running! {
    /// Notes one side of a comparison.
    pub fn note_side<T>(probe: u32, is_right: bool, value: &T) = add_side;
}

/// Notes one side of a comparison, and hands it on.
#[cfg(spectra_nightly)]
pub const fn side<T: ?Sized>(probe: u32, is_right: bool, value: &T) -> &T {
    note_side(probe, is_right, value);
    value
}

/// Notes one side of a comparison, and hands it on.
#[cfg(not(spectra_nightly))]
pub fn side<T: ?Sized>(probe: u32, is_right: bool, value: &T) -> &T {
    note_side(probe, is_right, value);
    value
}
