//! Looks past the budget, mostly in a rerun.
//!
//! One run sorts each function's calls into buckets by the hash of their entry
//! state, and adds up the hashes in each. A sum does not depend on order or thread. Where the two
//! versions' sums differ, another rerun records the calls of those buckets whole.

use super::budget::{Account, Budget};
use super::buffer::{Buffer, allocate};
use super::call::{Call, set_bits};
use super::dispatch::Slots;
use super::encoder::{Part, State};
use super::hash::{digest, mix};
use super::site::{self, MAX_SLOTS, Role};
use super::system::{self, File, Window};
use super::table::Table;
use super::wire::{sums, variable};
use std::ptr::NonNull;
use std::sync::{Mutex, PoisonError};

/// Bytes that one slot may have hashed: at first, and for each call. So the work grows with the
/// calls, and not with their product with the size of a value that each is passed.
const WATCHED_CREDIT: (u64, u64) = (16 << 20, 256);
/// The same for other functions, which only pass on what a watched one made.
const OTHER_CREDIT: (u64, u64) = (256 << 10, 0);

/// Formatting a byte takes about so many times as long as hashing one.
const FORMATTING_COST: usize = 64;

pub struct Watcher {
    /// It sums, and the journal still gets all that it would without that.
    pub records_too: bool,
    /// See [`variable::WATCHED`].
    watched: &'static str,
    /// `key:buckets` for the calls to record whole. Without any, calls are summed.
    lifted: &'static str,
    encoder: State,
    /// By the number of the site's name.
    functions: Buffer<Option<Function>>,
}

#[derive(Clone, Copy)]
struct Function {
    is_watched: bool,
    /// The buckets that count, as bits.
    buckets: u64,
    /// The index of its window in the sums.
    row: usize,
    /// Tells apart the copies that a macro makes.
    salt: u64,
    calls: u64,
    /// For each slot and the result, the bytes that were hashed at entry and at exit.
    spent: [[u64; 2]; MAX_SLOTS + 1],
}

/// What to do with a call.
pub enum Watched {
    /// And so with each later call of its function.
    Ignore,
    Sum,
    Record,
    Lift,
}

impl Watcher {
    /// One, if this run is to look past the budget.
    pub fn new() -> Option<Watcher> {
        let text = |name| system::variable(name).and_then(|text| std::str::from_utf8(text).ok());
        let (watched, lifted) =
            (text(variable::WATCHED)?, text(variable::LIFTED).unwrap_or_default());
        let mut encoder = State::default();
        encoder.names.are_hashed = true;
        encoder.budget = Budget::LIFTED;
        let records_too = text(variable::RECORDS_TOO).is_some();
        Some(Watcher { records_too, watched, lifted, encoder, functions: Buffer::default() })
    }

    /// Sets the `entry` and `summed_live` of `call`.
    pub fn enter(&mut self, call: &mut Call, account: &Account, slots: &Slots<'_>) -> Watched {
        let is_summing = self.lifted.is_empty();
        let otherwise = if is_summing { Watched::Ignore } else { Watched::Record };
        let function = self.function(call);
        let is_past = !function.is_watched && function.calls >= Budget::DEFAULT.calls.into();
        if account.role == Role::Test || function.buckets == 0 || is_past {
            return otherwise;
        }
        function.calls += 1;
        let (Function { buckets, row, salt: mut hash, .. }, mut is_whole) = (*function, true);
        for (&part, index) in slots.iter().zip(set_bits(account.at_entry)) {
            hash = mix(hash, self.hash(call, index, 0, part, &mut is_whole));
            call.summed_live |= u32::from(self.encoder.live) << index;
        }
        call.entry = hash;
        if is_summing {
            add(row, hash, [1, hash, 0, u64::from(!is_whole)]);
            return Watched::Sum;
        }
        if buckets >> (hash % sums::BUCKETS as u64) & 1 == 1 { Watched::Lift } else { otherwise }
    }

    pub fn exit(&mut self, call: &Call, account: &Account, result: &dyn Part, slots: &Slots<'_>) {
        let (row, mut is_whole) = (self.function(call).row, true);
        let mut hash = mix(call.entry, self.hash(call, account.slots, 1, result, &mut is_whole));
        let unchanged = account.if_live & !call.summed_live;
        for (&part, index) in slots.iter().zip(set_bits(account.at_exit)) {
            if unchanged >> index & 1 == 0 {
                hash = mix(hash, self.hash(call, index, 1, part, &mut is_whole));
            }
        }
        add(row, call.entry, [0, 0, hash, u64::from(!is_whole)]);
    }

    fn hash(
        &mut self,
        call: &Call,
        slot: u32,
        moment: usize,
        part: &dyn Part,
        is_whole: &mut bool,
    ) -> u64 {
        let Some(function) = &mut self.functions[call.name as usize] else { return 0 };
        let (encoder, spent) = (&mut self.encoder, &mut function.spent[slot as usize][moment]);
        let (at_first, per_call) = if function.is_watched { WATCHED_CREDIT } else { OTHER_CREDIT };
        encoder.reset();
        if *spent > at_first + per_call * function.calls && !function.calls.is_power_of_two() {
            *is_whole = false;
            return 0;
        }
        encoder.bytes.truncate(0);
        encoder.access = call.access;
        encoder.encode(part);
        *spent += (encoder.bytes.len()
            + encoder.hashed
            + FORMATTING_COST * std::mem::take(&mut encoder.formatted)) as u64;
        *is_whole &= !encoder.is_cut;
        digest(&encoder.bytes)
    }

    fn function(&mut self, call: &Call) -> &mut Function {
        while self.functions.len() <= call.name as usize {
            self.functions.push(None);
        }
        self.functions[call.name as usize].get_or_insert_with(|| {
            let head = site::head(call.site).1;
            let (key, instance) = head.split_once('@').unwrap_or((head, ""));
            let mut lifted = self.lifted.split(',').filter_map(|each| each.split_once(':'));
            let is_listed = |word| self.watched.split(',').any(|each| each == word);
            let is_watched = is_listed(key) || is_listed("*");
            let (buckets, row) = match self.lifted.is_empty() {
                true if !is_watched && !is_listed("+") => (0, 0),
                true => row(key).map_or((0, 0), |row| (u64::MAX, row)),
                false => (
                    lifted
                        .find(|each| each.0 == key)
                        .and_then(|each| each.1.parse().ok())
                        .unwrap_or(0),
                    0,
                ),
            };
            Function {
                is_watched,
                buckets,
                row,
                salt: digest(instance.as_bytes()),
                calls: 0,
                spent: [[0; 2]; MAX_SLOTS + 1],
            }
        })
    }
}

/// This process's file of sums, with one mapped chunk for each function.
struct Sums {
    file: File,
    by_key: Table,
    rows: Buffer<NonNull<Window>>,
}

// SAFETY: the pointers own what they point to, and nothing in that belongs to a thread.
unsafe impl Send for Sums {}

/// None of the program's code runs while this is held.
static SUMS: Mutex<Option<Sums>> = Mutex::new(None);

fn row(key: &str) -> Option<usize> {
    let mut sums = SUMS.lock().unwrap_or_else(PoisonError::into_inner);
    if sums.is_none() {
        let file = File::create_numbered(system::variable(variable::SUMS)?)?.1;
        *sums = Some(Sums { file, by_key: Table::default(), rows: Buffer::default() });
    }
    let (Sums { file, by_key, rows }, hash) = (sums.as_mut()?, digest(key.as_bytes()) | 1);
    if by_key.get(hash).is_none() {
        let mut window = file.window((rows.len() * super::wire::chunk::SIZE) as u64)?;
        window.put(0, &key.as_bytes()[..key.len().min(sums::KEY)]);
        by_key.insert(hash, rows.len() as u32);
        rows.push(allocate(window));
    }
    by_key.get(hash).map(|row| row as usize)
}

fn add(row: usize, entry: u64, words: [u64; sums::WORDS]) {
    let mut all = SUMS.lock().unwrap_or_else(PoisonError::into_inner);
    let Some(all) = all.as_mut() else { return };
    // SAFETY: the window is never freed, and the lock makes this the only use of it.
    let window = unsafe { all.rows[row].as_mut() };
    let bucket = sums::KEY + (entry % sums::BUCKETS as u64) as usize * sums::WORDS * 8;
    for (at, word) in (bucket..).step_by(8).zip(words).filter(|word| word.1 != 0) {
        // SAFETY: a chunk has room for every bucket, and any bytes are a number.
        let sum = unsafe { window.start().as_ptr().add(at).cast::<u64>().read_unaligned() };
        window.put(at, &sum.wrapping_add(word).to_ne_bytes());
    }
}
