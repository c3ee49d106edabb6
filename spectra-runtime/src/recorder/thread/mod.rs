//! One thread's recorder. Threads share nothing on the path of a call.

use super::access::Access;
use super::budget::{Account, Accounts, Budget, UNSAFE_WEIGHT};
use super::buffer::Buffer;
use super::call::{Call, set_bits};
use super::dispatch::Slots;
use super::encoder::{Part, State};
use super::hash::digest;
use super::hint::aside;
use super::polls::{self, Polls};
use super::sink::{self, Sink};
use super::site::Mode;
use super::table::Table;
use super::wire::{WORTH_SHARING, event, value};
#[cfg(spectra_injected)]
use super::{
    call::{LIFTED, SUMMED, SUMMED_TOO},
    watcher::Watcher,
};
use std::sync::atomic::{AtomicU32, Ordering};

#[cfg(spectra_nightly)]
mod observing;
#[cfg(spectra_injected)]
mod past_budget;

/// Distinct values remembered for sharing.
const MAX_SHARED: usize = 1 << 18;
/// A thread notes where it made as many futures as so many functions may have calls.
const FUTURES_PER_CALL: u32 = 16;

pub struct Thread {
    pub sink: Sink,
    /// The weights of the calls on the stack, recorded or not.
    pub depth: u64,
    /// Recorded calls of `const fn` on the stack. They have no guard to end them in a panic.
    pub unguarded: u32,
    pub polls: Polls,
    /// Tells this recorder from all others in the process.
    number: u32,
    has_focus: bool,
    #[cfg(spectra_injected)]
    watcher: Option<Watcher>,
    budget: Budget,
    outer_budgets: Buffer<Budget>,
    accounts: Accounts,
    pub encoder: State,

    /// Where in the journal each long value stands, by its hash.
    shared: Table,
    /// How many bytes the sink has taken from the encoder.
    written: usize,
    gap: bool,
}

impl Thread {
    pub fn new(sink: Sink, budget: Budget) -> Thread {
        static STARTED: AtomicU32 = AtomicU32::new(0);
        let mut encoder = State::default();
        encoder.budget = budget;
        Thread {
            number: STARTED.fetch_add(1, Ordering::Relaxed),
            has_focus: sink::has_focus(),
            #[cfg(spectra_injected)]
            watcher: Watcher::new(),
            sink,
            depth: 0,
            unguarded: 0,
            polls: Polls::default(),
            budget,
            outer_budgets: Buffer::default(),
            accounts: Accounts::default(),
            encoder,
            shared: Table::default(),
            written: 0,
            gap: false,
        }
    }

    /// Records the entry of a call, and leaves it in `place`, unless the budget leaves it out.
    /// Returns its weight.
    #[inline(always)]
    pub fn enter(
        &mut self,
        site: &'static str,
        slots: &Slots<'_>,
        place: &mut Option<Call>,
    ) -> u64 {
        let name = self.encoder.names.number(site);
        let weight = self.accounts.of(name, site, &self.budget).weight;
        #[cfg(spectra_injected)]
        if let Some(Watcher { records_too, .. }) = self.watcher {
            if !self.accounts.opened(name).is_ignored {
                self.enter_watched(name, site, slots, place);
                return weight;
            } else if !records_too {
                return weight;
            }
        }
        self.enter_within_budget(name, site, slots, place);
        weight
    }

    #[inline(always)]
    fn enter_within_budget(
        &mut self,
        name: u32,
        site: &'static str,
        slots: &Slots<'_>,
        place: &mut Option<Call>,
    ) {
        let account = self.accounts.opened(name);
        if account.calls >= self.budget.calls {
            self.sink.tally().skipped += u64::from(account.slots) + 1;
            self.gap = true;
            #[cfg(spectra_injected)]
            if !account.is_lacking {
                self.note_skipped(name, site);
                self.commit();
            }
            return;
        }
        let call = place.insert(self.call(name, site));
        self.count(call);
        self.write_entry(call, slots);
    }

    #[inline(always)]
    fn call(&mut self, name: u32, site: &'static str) -> Call {
        let access = self.accounts.opened(name).access;
        Call {
            site,
            recorder: self.number,
            name,
            ordinal: 0,
            live: 0,
            access: access
                .without(Access::AT_REST, self.depth | u64::from(self.unguarded) != 0)
                .with(Access::SHALLOW, self.depth >= UNSAFE_WEIGHT),
            unwinding: std::thread::panicking(),
            focused: false,
            #[cfg(spectra_injected)]
            entry: 0,
            #[cfg(spectra_injected)]
            summed_live: 0,
        }
    }

    #[inline(always)]
    fn count(&mut self, call: &mut Call) {
        let account = self.accounts.opened(call.name);
        (account.calls, account.recorded) = (account.calls + 1, account.recorded.wrapping_add(1));
        call.ordinal = account.calls;
        if self.has_focus {
            self.focus(call);
        }
    }

    #[inline(always)]
    fn write_entry(&mut self, call: &mut Call, slots: &Slots<'_>) {
        let account = self.accounts.opened(call.name);
        let (wary, access_at_exit) = (account.wary, account.access_at_exit(call.access));
        self.begin(call);
        match u8::try_from(call.name + u32::from(event::ENTER_SHORT)) {
            Ok(short) => self.encoder.bytes.push(short),
            Err(_) => self.enter_by_long_name(call.name),
        }
        if wary == 0 {
            self.sink.tally().values += slots.len() as u64;
            for (position, &part) in slots.iter().enumerate() {
                if !self.encoder.encode(part) {
                    aside();
                    self.settle_argument(call, position);
                }
            }
        } else {
            aside();
            self.enter_warily(call, slots);
        }
        self.sink.tally().calls += 1;
        call.access = access_at_exit;
        self.commit();
    }

    #[inline(never)]
    fn settle_argument(&mut self, call: &mut Call, position: usize) {
        if let Some(index) = set_bits(self.accounts.opened(call.name).at_entry).nth(position) {
            call.live |= u32::from(self.settle(call, index)) << index;
        }
    }

    #[inline(never)]
    fn enter_warily(&mut self, call: &mut Call, slots: &Slots<'_>) {
        let &mut Account { at_entry, wary, .. } = self.accounts.opened(call.name);
        for (&part, index) in slots.iter().zip(set_bits(at_entry)) {
            call.live |= u32::from(self.value(call, index, wary, part)) << index;
        }
    }

    #[cold]
    #[inline(never)]
    fn enter_by_long_name(&mut self, name: u32) {
        self.encoder.bytes.tagged(event::ENTER, name.into());
    }

    #[inline(always)]
    pub fn exit(&mut self, call: &mut Call, result: &dyn Part, slots: &Slots<'_>) {
        if call.recorder != self.number {
            return self.exit_unusual(call, result, slots);
        }
        self.write_exit(call, result, slots);
    }

    #[inline(always)]
    fn write_exit(&mut self, call: &Call, result: &dyn Part, slots: &Slots<'_>) {
        self.begin(call);
        self.encoder.bytes.push(event::RETURN);
        let &mut Account { slots: after_slots, wary, .. } = self.accounts.opened(call.name);
        self.value(call, after_slots, wary, result);
        if !slots.is_empty() {
            aside();
            self.read_again(call, slots);
        }
        self.end(call);
    }

    /// Ends a call that began on another thread, or that was watched.
    #[cold]
    #[inline(never)]
    fn exit_unusual(&mut self, call: &mut Call, result: &dyn Part, slots: &Slots<'_>) {
        call.name = self.encoder.names.number(call.site);
        self.accounts.of(call.name, call.site, &self.budget);
        #[cfg(spectra_injected)]
        match (call.recorder, &mut self.watcher) {
            (SUMMED, Some(watcher)) => {
                return watcher.exit(call, self.accounts.opened(call.name), result, slots);
            }
            (SUMMED_TOO, Some(watcher)) => {
                watcher.exit(call, self.accounts.opened(call.name), result, slots)
            }
            (LIFTED, _) => return self.lifted(|thread| thread.write_exit(call, result, slots)),
            _ => {}
        }
        self.write_exit(call, result, slots);
    }

    #[inline(never)]
    fn read_again(&mut self, call: &Call, slots: &Slots<'_>) {
        let &mut Account { at_exit, if_live, wary, .. } = self.accounts.opened(call.name);
        for (&part, index) in slots.iter().zip(set_bits(at_exit)) {
            match (if_live & !call.live) & (1 << index) {
                0 => _ = self.value(call, index, wary, part),
                _ => self.encoder.bytes.push(value::UNCHANGED),
            }
        }
    }

    /// Ends a call whose result was not seen.
    #[cold]
    pub fn leave(&mut self, call: &Call) {
        #[cfg(spectra_injected)]
        if call.recorder == SUMMED {
            return;
        }
        self.end_unguarded();
        self.begin(call);
        let panicked = std::thread::panicking() && !call.unwinding;
        self.encoder.bytes.push(if panicked { event::PANIC } else { event::LEAVE });
        self.end(call);
    }

    /// Notes that the innermost call makes a future. Returns the number of its task, or zero
    /// where the budget is spent.
    pub fn make_task(&mut self) -> u64 {
        if self.polls.made >= self.budget.calls.saturating_mul(FUTURES_PER_CALL) {
            return 0;
        }
        self.polls.made += 1;
        self.end_unguarded();
        self.catch_up();
        let id = polls::next_id();
        self.encoder.bytes.tagged(event::MADE, id);
        self.commit();
        id
    }

    /// Notes that the innermost task is being dropped before its end.
    pub fn cancel(&mut self) {
        self.end_unguarded();
        self.catch_up();
        self.encoder.bytes.push(event::CANCEL);
        self.commit();
    }

    /// Notes that a future's poll has ended.
    pub fn suspend(&mut self) {
        self.end_unguarded();
        self.encoder.bytes.push(event::SUSPEND);
        self.commit();
    }

    /// A `const fn` only calls others, so one that is open when other code runs has panicked.
    #[inline(always)]
    pub fn end_unguarded(&mut self) {
        if self.unguarded > 0 {
            self.note_panics();
        }
    }

    #[cold]
    fn note_panics(&mut self) {
        (0..std::mem::take(&mut self.unguarded))
            .for_each(|_| self.encoder.bytes.push(event::PANIC));
    }

    fn set_budget(&mut self, budget: Budget) {
        self.budget = budget;
        self.encoder.budget = budget;
    }

    #[cold]
    fn focus(&mut self, call: &mut Call) {
        let times = sink::focus(call.site, self.accounts.opened(call.name).recorded);
        if times == 0 {
            return;
        }
        self.outer_budgets.push(self.budget);
        self.set_budget((0..times).fold(self.budget, |budget, _| budget.focused()));
        self.accounts.renew();
        (call.focused, call.ordinal) = (true, 1);
    }

    #[inline(always)]
    fn begin(&mut self, call: &Call) {
        self.encoder.access = call.access;
        self.catch_up();
    }

    /// Writes what is put off until another event needs it: the polls that began, and a gap.
    #[inline(always)]
    fn catch_up(&mut self) {
        self.polls.announce(&mut self.encoder.bytes);
        if self.gap {
            aside();
            self.gap = false;
            self.encoder.bytes.push(event::GAP);
        }
    }

    #[inline(always)]
    fn end(&mut self, call: &Call) {
        if call.focused {
            aside();
            let outer = self.outer_budgets.pop();
            self.set_budget(outer.unwrap_or(self.budget));
        }
        self.commit();
    }

    /// Appends a slot's value, and returns whether it may change during the call.
    #[inline(always)]
    fn value(&mut self, call: &Call, index: u32, wary: u64, part: &dyn Part) -> bool {
        if wary >> index & 1 != 0 {
            aside();
            return self.wary_value(call, index, part);
        }
        self.sink.tally().values += 1;
        if self.encoder.encode(part) {
            return false;
        }
        aside();
        self.settle(call, index)
    }

    #[inline(never)]
    fn wary_value(&mut self, call: &Call, index: u32, part: &dyn Part) -> bool {
        if !self.encoder.budget.allows(self.accounts.slot(call.name, index).1, call.ordinal) {
            self.encoder.bytes.push(value::SKIPPED);
            self.sink.tally().skipped += 1;
            #[cfg(spectra_injected)]
            if !self.accounts.opened(call.name).is_lacking {
                self.note_skipped(call.name, call.site);
            }
            return false;
        }
        self.sink.tally().values += 1;
        self.encoder.encode(part);
        self.settle(call, index)
    }

    /// The rest of [`Self::value`], which a short and plain value does without.
    #[inline(never)]
    fn settle(&mut self, call: &Call, index: u32) -> bool {
        let (start, encoder) = (self.encoder.start, &mut self.encoder);
        let slot = self.accounts.slot(call.name, index);
        slot.1 += (encoder.bytes.len() - start + encoder.hashed) as u64;
        let (&mut (mode, spent), live) = (slot, encoder.live);
        if spent > self.budget.slot_bytes {
            self.accounts.opened(call.name).wary |= 1 << index;
        }
        self.sink.tally().skipped += u64::from(encoder.is_cut);
        #[cfg(spectra_injected)]
        if encoder.is_cut {
            encoder.names.number(super::wire::lack::CUT);
        }
        encoder.reset();
        if mode == Mode::Global && !live {
            // A constant is part of the code, not of the input.
            encoder.bytes.truncate(start);
            encoder.bytes.push(value::UNIT);
            self.sink.tally().values -= 1;
        }
        self.sink.tally().opaque += u64::from(encoder.bytes[start] == value::OPAQUE);
        if encoder.bytes.len() - start >= WORTH_SHARING {
            self.share(start);
        }
        live
    }

    fn share(&mut self, start: usize) {
        let bytes = &mut self.encoder.bytes;
        let key = digest(&bytes[start..]) | 1;
        if let Some(offset) = self.shared.get(key) {
            bytes.truncate(start);
            bytes.tagged(value::REPEAT, offset.into());
        } else if let Ok(offset) = u32::try_from(self.written + start) {
            if self.shared.len() == MAX_SHARED {
                self.shared.clear();
            }
            self.shared.insert(key, offset);
        }
    }

    #[inline(always)]
    fn commit(&mut self) {
        let State { bytes, names, .. } = &self.encoder;
        if !(names.unwritten.is_empty() && self.sink.keep_events(bytes)) {
            aside();
            self.hand_over();
        }
    }

    #[inline(never)]
    fn hand_over(&mut self) {
        let State { bytes, names, .. } = &mut self.encoder;
        if !names.unwritten.is_empty() {
            self.sink.names(&names.unwritten);
            names.unwritten.truncate(0);
        }
        let length = bytes.len();
        if !(self.sink.keep_events(bytes) || self.sink.take_events(bytes)) {
            self.budget.calls = 0;
        }
        self.written += length - bytes.len();
    }
}
