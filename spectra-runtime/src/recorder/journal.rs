//! Where the injected recorder writes: one file for each process, in the folder that the command
//! names. Each thread fills chunks of its own, so what it wrote survives any crash.

use super::budget::Budget;
use super::buffer::Buffer;
use super::site;
use super::system::{self, File, Window};
use super::wire::{Tally, chunk, variable};
use std::ptr::NonNull;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};

/// A process stops recording when its journal is this long. Offsets must fit in 32 bits.
const BUDGETED_JOURNAL: u64 = 128 << 20;
const EXHAUSTIVE_JOURNAL: u64 = 2 << 30;
const MAX_THREADS: u32 = 30_000;
/// Each thread after so many gets a smaller budget of calls, so that a thousand threads do not fill the memory.
const FULL_THREADS: u32 = 16;
const FEWEST_CALLS: u32 = 16;

pub struct Process {
    /// Which of the case's processes this is.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub number: u32,
    pub folder: &'static [u8],
    file: File,
    exhaustive: bool,
    detail: &'static [u8],
    focus: &'static str,
    concealed: &'static [u8],
    /// Text to replace, and its label. Those that are not in use come last, and are empty.
    substitutes: [(&'static [u8], &'static str); 6],
    substitutes_in_use: usize,
    threads: AtomicU32,
    length: AtomicU64,
    is_full: AtomicBool,
}

static PROCESS: OnceLock<Option<Process>> = OnceLock::new();

/// This process's journal, unless it is not being recorded.
pub fn process() -> Option<&'static Process> {
    PROCESS.get_or_init(Process::open).as_ref()
}

impl Process {
    fn open() -> Option<Process> {
        let folder = system::variable(variable::JOURNAL)?;
        let (number, file) = File::create_numbered(folder)?;
        let [trees, targets, secrets] =
            [variable::TREE, variable::TARGET, variable::SECRET].map(|name| {
                let mut lines =
                    system::variable(name).unwrap_or_default().split(|&byte| byte == b'\n');
                [(); 2].map(|()| lines.next().unwrap_or_default())
            });
        let mut substitutes = [
            (trees[0], "$TREE"),
            (targets[0], "$TARGET"),
            (trees[1], "$TREE"),
            (targets[1], "$TARGET"),
            (secrets[0], "***"),
            (secrets[1], "***"),
        ];
        substitutes.sort_unstable_by_key(|pair| pair.0.is_empty());
        let focus =
            system::variable(variable::FOCUS).and_then(|text| std::str::from_utf8(text).ok());
        system::watch_for_forks();
        Some(Process {
            number,
            folder,
            file,
            exhaustive: system::variable(variable::EXHAUSTIVE).is_some(),
            detail: system::variable(variable::DETAIL).unwrap_or_default(),
            focus: focus.unwrap_or_default(),
            concealed: system::variable(variable::CONCEALED).unwrap_or_default(),
            substitutes,
            substitutes_in_use: substitutes.iter().take_while(|pair| !pair.0.is_empty()).count(),
            threads: AtomicU32::new(0),
            length: AtomicU64::new(0),
            is_full: AtomicBool::new(false),
        })
    }

    pub fn is_bold(&self) -> bool {
        matches!(self.detail, b"bold" | b"printed")
    }

    /// Whether only one thread has made a call.
    pub fn has_one_thread(&self) -> bool {
        self.threads.load(Ordering::Relaxed) == 1
    }

    /// The place of one more chunk, if the journal may grow.
    fn claim(&self) -> Option<u64> {
        let limit = if self.exhaustive { EXHAUSTIVE_JOURNAL } else { BUDGETED_JOURNAL };
        // A thread's first two chunks are mostly empty, so they do not count.
        let limit = limit
            + 2 * chunk::SIZE as u64
                * u64::from(self.threads.load(Ordering::Relaxed).min(MAX_THREADS));
        let offset = self.length.fetch_add(chunk::SIZE as u64, Ordering::Relaxed);
        if offset >= limit && !system::is_forked() && !self.is_full.swap(true, Ordering::Relaxed) {
            // A chunk of no lane says that the journal is full, whichever thread finds it so.
            if let Some(mut last) = self.written(self.file.window(offset)) {
                last.put(chunk::LOST, &1u32.to_ne_bytes());
            }
        }
        (offset < limit && !system::is_forked() && !self.is_full.load(Ordering::Relaxed))
            .then_some(offset)
    }

    fn written<T>(&self, result: Option<T>) -> Option<T> {
        if result.is_none() {
            self.file.mark_failed();
        }
        result
    }
}

/// A thread's names, or its events. It fills one mapped chunk over and over, since a fresh page
/// costs more than a copy.
struct Lane {
    window: Window,
    /// The end of what is written in the window.
    at: usize,
    /// How often the window was copied out.
    copies: u32,
}

impl Lane {
    fn open(process: &Process, number: u32) -> Option<Lane> {
        let mut window = process.written(process.file.window(process.claim()?))?;
        window.put(chunk::LANE, &number.to_ne_bytes());
        Some(Lane { window, at: chunk::HEADER, copies: 0 })
    }

    /// Returns whether there was room.
    fn write(&mut self, process: &Process, mut bytes: &[u8]) -> bool {
        while bytes.len() > chunk::SIZE - self.at {
            let (fits, rest) = bytes.split_at(chunk::SIZE - self.at);
            self.append(fits);
            let copy = |offset| process.written(process.file.copy(&self.window, offset));
            if process.claim().and_then(copy).is_none() {
                return false;
            }
            (self.copies, bytes) = (self.copies + 1, rest);
            self.set_used(0);
            self.window.put(chunk::COPIES, &self.copies.to_ne_bytes());
        }
        self.append(bytes);
        true
    }

    fn append(&mut self, bytes: &[u8]) {
        self.window.put(self.at, bytes);
        self.set_used(self.used() + bytes.len());
    }

    fn used(&self) -> usize {
        self.at - chunk::HEADER
    }

    #[inline(always)]
    fn set_used(&mut self, used: usize) {
        self.at = chunk::HEADER + used;
        self.window.put(chunk::USED, &(used as u32).to_ne_bytes());
    }

    /// Where the bytes after the header are.
    #[inline(always)]
    fn body(&self) -> NonNull<u8> {
        // SAFETY: a window is longer than its header.
        unsafe { self.window.start().add(chunk::HEADER) }
    }
}

pub struct Sink {
    process: &'static Process,
    names: Lane,
    events: Lane,
    open: bool,
}

impl Sink {
    /// A place in this process's journal for one more thread, and that thread's budget.
    pub fn open() -> Option<(Sink, Budget)> {
        let process = process()?;
        let number = process.threads.fetch_add(1, Ordering::Relaxed);
        let lane = |number| Lane::open(process, number);
        let (events, names) = (lane(2 * number + 2)?, lane(2 * number + 3)?);
        let mut budget = if process.exhaustive { Budget::EXHAUSTIVE } else { Budget::DEFAULT };
        budget.is_bold = process.is_bold();
        if !process.exhaustive {
            budget.calls =
                (budget.calls * FULL_THREADS / number.max(FULL_THREADS)).max(FEWEST_CALLS);
        }
        if process.detail == b"printed" {
            // The texts must not crowd out the values that they go with.
            budget = Budget { calls: budget.calls, prints: true, ..budget.focused() };
        }
        if process.detail == b"calls" {
            budget.value_bytes = 0;
        }
        Some((Sink { process, events, names, open: true }, budget))
    }

    pub fn names(&mut self, bytes: &[u8]) {
        self.open = self.open && self.names.write(self.process, bytes);
    }

    /// Keeps the events that `bytes` has gained, if they were encoded in the journal itself. If not,
    /// [`Self::take_events`] comes next.
    #[inline(always)]
    pub fn keep_events(&mut self, bytes: &Buffer<u8>) -> bool {
        let is_in_place = bytes.start() == self.events.body() && self.open;
        if is_in_place {
            self.events.window.flush(self.events.at..chunk::HEADER + bytes.len());
            self.events.window.flush(chunk::TALLY..chunk::HEADER);
            self.events.set_used(bytes.len());
        }
        is_in_place
    }

    /// Writes the events that `bytes` has gained, and lends it the journal for the next ones.
    /// Returns whether there is room for more.
    pub fn take_events(&mut self, bytes: &mut Buffer<u8>) -> bool {
        // The encoder must let go of the window before that is written to.
        let taken = std::mem::take(bytes);
        self.open = self.open && self.events.write(self.process, &taken[self.events.used()..]);
        if self.open {
            self.events.window.flush(chunk::TALLY..chunk::HEADER);
            let (body, used) = (self.events.body(), self.events.used());
            // SAFETY: that much of the window is written. It lives as long as the thread's encoder,
            // and the lane only writes past its header above, where the loan has ended.
            *bytes = unsafe { Buffer::borrowed(body, used, chunk::SIZE - chunk::HEADER) };
        }
        self.open
    }

    #[inline(always)]
    pub fn tally(&mut self) -> &mut Tally {
        // SAFETY: the header has room for a tally there, which needs no alignment, and of which any
        // bytes are valid. Nothing else uses them while the sink is borrowed.
        unsafe { self.events.window.start().add(chunk::TALLY).cast().as_mut() }
    }
}

pub fn has_focus() -> bool {
    process().is_some_and(|process| !process.focus.is_empty())
}

/// How many times the command named this call as one to look at more closely.
pub fn focus(site: &str, ordinal: u32) -> usize {
    let key = site::head(site).1;
    let calls = process().into_iter().flat_map(|process| process.focus.split(','));
    let calls = calls.filter_map(|call| call.split_once(':'));
    calls.filter(|call| call.0 == key && call.1.parse() == Ok(ordinal)).count()
}

/// The two scratch paths, then any secrets.
#[inline]
pub fn substitutes() -> &'static [(&'static [u8], &'static str)] {
    match PROCESS.get() {
        Some(Some(process)) => &process.substitutes[..process.substitutes_in_use],
        _ => &[],
    }
}

/// Whether `text`, from a `Debug`, may show a field that the user chose to leave out.
pub fn reveals(text: &[u8]) -> bool {
    let names = PROCESS.get().and_then(Option::as_ref).map_or(&[][..], |process| process.concealed);
    let mut names = names.split(|&byte| byte == b',').filter(|name| !name.is_empty());
    names.any(|name| text.windows(name.len()).any(|window| window == name))
}
