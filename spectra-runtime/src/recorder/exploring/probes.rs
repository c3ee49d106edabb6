//! What steers the search: which branches a run takes, and how near its comparisons come.

use super::{folder, start};
use crate::recorder::batch::{INPUTS, Literal, Report};
use crate::recorder::hash::{digest, mix};
use std::cell::Cell;
use std::io::Read;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

const PROBES: usize = 1 << 18;
/// So much of a text is compared.
const COMPARED_BYTES: usize = 32;
/// A run reports so many texts of edited functions, of up to so many bytes.
const MAX_TEXTS: usize = 4;
const MAX_TEXT: usize = 200;

type Table = [AtomicU64; PROBES];

/// How often each probe was passed in this run. A lost update between threads only steers worse.
static PASSES: Table = [const { AtomicU64::new(0) }; PROBES];
/// For each comparison, a bit for each distance between its sides: in this run, and in this process.
static DISTANCES: [Table; 2] = [const { [const { AtomicU64::new(0) }; PROBES] }; 2];
static NOTES: Mutex<Notes> = Mutex::new(Notes { probes: vec![], operands: vec![], texts: vec![] });
static HAS_STARTED: AtomicBool = AtomicBool::new(false);
static STEPS: AtomicU64 = AtomicU64::new(0);
static LIMIT: AtomicU64 = AtomicU64::new(u64::MAX);
static LOCALS: AtomicU64 = AtomicU64::new(0);

/// What this run has done so far.
#[derive(Default)]
struct Notes {
    /// Those that are not zero in a table.
    probes: Vec<u32>,
    operands: Vec<Literal>,
    texts: Vec<String>,
}

/// One side of a comparison.
#[derive(Clone, Copy)]
enum Side {
    Number(i128),
    /// Its first bytes, and how many those are.
    Text([u8; COMPARED_BYTES], usize),
}

thread_local! {
    /// The left side of the comparison that is under way, with its probe.
    static LEFT: Cell<(u32, Side)> = const { Cell::new((u32::MAX, Side::Number(0))) };
}

extern "C" {
    fn atexit(action: extern "C" fn()) -> std::ffi::c_int;
}

/// A process that passes a probe outside any run is a program that a test has started. Its whole life is one run.
fn start_as_program() {
    extern "C" fn leave_report() {
        let mut report = Report::default();
        finish(&mut report);
        folder::path().iter().for_each(|own| folder::append(&own.join(folder::PROGRAMS), &report));
    }
    let Some(folder) = folder::path() else { return };
    let mut limit = [0; 8];
    if start::is_wanted() {
        start::note(&folder);
    } else if std::fs::File::open(folder.join(INPUTS))
        .and_then(|mut batch| batch.read_exact(&mut limit))
        .is_ok()
    {
        LIMIT.store(u64::from_le_bytes(limit), Relaxed);
        // SAFETY: the function takes no argument, cannot unwind, and lives as long as the process.
        unsafe { atexit(leave_report) };
    }
}

/// Starts a run that may pass `limit` probes.
pub(super) fn start(limit: u64) {
    HAS_STARTED.store(true, Relaxed);
    STEPS.store(0, Relaxed);
    LOCALS.store(0, Relaxed);
    LIMIT.store(limit, Relaxed);
}

/// Ends it.
pub(super) fn finish(report: &mut Report) {
    LIMIT.store(u64::MAX, Relaxed);
    (report.steps, report.locals) = (STEPS.load(Relaxed), LOCALS.load(Relaxed));
    let notes = NOTES.lock().map(|mut all| std::mem::take(&mut *all)).unwrap_or_default();
    for probe in notes.probes {
        let [passes, distances] =
            [&PASSES, &DISTANCES[0]].map(|table| table[probe as usize].swap(0, Relaxed));
        let classes = (0..64)
            .take_while(|class| distances >> class > 0)
            .filter(|class| distances >> class & 1 == 1);
        report.features.extend(
            passes.checked_ilog2().into_iter().chain(classes).map(|class| probe << 8 | class),
        );
    }
    (report.operands, report.texts_at_edits) = (notes.operands, notes.texts);
}

fn touch(probe: usize) {
    if !HAS_STARTED.swap(true, Relaxed) {
        start_as_program();
    }
    NOTES.lock().iter_mut().for_each(|notes| notes.probes.push(probe as u32));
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

/// What steering can read of a value.
#[cfg_attr(not(spectra_nightly), allow(dead_code))]
enum Plain<'v> {
    Number(i128),
    Text(&'v [u8]),
    Other,
}

trait AsPlain {
    fn plain(&self) -> Plain<'_>;
}

// Stable Rust objects to `default fn` even under a false `cfg`, so a macro writes it.
macro_rules! other_types {
    ($($default:tt)?) => {
        impl<T: ?Sized> AsPlain for T {
            $($default)? fn plain(&self) -> Plain<'_> {
                Plain::Other
            }
        }
    };
}
#[cfg(spectra_nightly)]
other_types!(default);
#[cfg(not(spectra_nightly))]
other_types!();

macro_rules! plain_types {
    ($($($kind:ty),*: $value:ident => $plain:expr;)*) => {$($(
        #[cfg(spectra_nightly)]
        impl AsPlain for $kind {
            fn plain(&self) -> Plain<'_> {
                let $value = self;
                $plain
            }
        }
    )*)*};
}
plain_types! {
    u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, isize, char, bool: value => Plain::Number(*value as i128);
    &u8, &char: value => Plain::Number(**value as i128);
    str, &str, &&str, String, &String: value => Plain::Text(value.as_bytes());
    [u8], &[u8], Vec<u8>: value => Plain::Text(value);
}

fn add_local<T: ?Sized>(name: u64, value: &T) {
    let hash = match value.plain() {
        Plain::Number(number) => number as u64,
        Plain::Text(text) if text.len() <= MAX_TEXT => {
            for notes in NOTES.lock().iter_mut().filter(|notes| notes.texts.len() < MAX_TEXTS) {
                let fresh = |text: &&str| !notes.texts.iter().any(|known| known == text);
                let text = std::str::from_utf8(text).ok().filter(fresh);
                notes.texts.extend(text.map(str::to_owned));
            }
            digest(text)
        }
        _ => return,
    };
    LOCALS.store(LOCALS.load(Relaxed).wrapping_add(mix(name, hash)), Relaxed);
}

fn add_side<T: ?Sized>(probe: u32, is_right: bool, value: &T) {
    let side = match value.plain() {
        Plain::Number(number) => Side::Number(number),
        Plain::Text(text) => {
            let (mut start, length) = ([0; COMPARED_BYTES], text.len().min(COMPARED_BYTES));
            start[..length].copy_from_slice(&text[..length]);
            Side::Text(start, length)
        }
        Plain::Other => return,
    };
    match LEFT.get() {
        _ if !is_right => LEFT.set((probe, side)),
        (own, left) if own == probe => compare(probe as usize % PROBES, [left, side]),
        _ => {}
    }
}

fn compare(probe: usize, sides: [Side; 2]) {
    let class = match sides {
        // Small distances are told apart finely, and large ones hardly.
        [Side::Number(left), Side::Number(right)] => {
            let size = left.abs_diff(right).checked_ilog2();
            size.map_or(0, |bits| 1 + bits.min(8) + bits / 8) + if left < right { 32 } else { 0 }
        }
        [Side::Text(left, _), Side::Text(right, _)] => {
            left.iter().zip(right).take_while(|pair| *pair.0 == pair.1).count() as u32
        }
        _ => return,
    };
    let (bit, before) = (1 << class, DISTANCES[0][probe].load(Relaxed));
    if before & bit != 0 {
        return;
    }
    DISTANCES[0][probe].store(before | bit, Relaxed);
    if before == 0 {
        touch(probe);
    }
    if DISTANCES[1][probe].fetch_or(bit, Relaxed) & bit == 0 {
        let operands = sides.map(|side| match side {
            Side::Number(number) => Literal::Number(number),
            Side::Text(start, length) => Literal::Bytes(start[..length].to_vec()),
        });
        NOTES.lock().iter_mut().for_each(|notes| notes.operands.extend(operands.clone()));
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
