//! How much a thread may capture, and what each function has spent.

use super::buffer::Buffer;
use super::site::{self, Mode, Role};

/// How many times larger the budget is inside a call in focus.
const FOCUS_GAIN: u32 = 32;
/// Values that average no more than this many bytes are never skipped.
const CHEAP_VALUE: u64 = 32;

#[derive(Clone, Copy)]
pub struct Budget {
    /// Calls recorded of each function.
    pub calls: u32,
    /// Bytes that a slot may spend before it is only read on power-of-two calls.
    pub slot_bytes: u64,
    /// Bytes of one value, past which the rest is skipped.
    pub value_bytes: usize,
    /// Whether `Debug` and `Display` may run.
    pub formats: bool,
}

impl Budget {
    pub const DEFAULT: Budget =
        Budget { calls: 1000, slot_bytes: 64 << 10, value_bytes: 128 << 10, formats: true };
    pub const EXHAUSTIVE: Budget =
        Budget { calls: u32::MAX, slot_bytes: u64::MAX, value_bytes: 32 << 20, formats: true };

    pub fn focused(self) -> Budget {
        Budget {
            calls: self.calls.saturating_mul(FOCUS_GAIN),
            slot_bytes: self.slot_bytes.saturating_mul(FOCUS_GAIN.into()),
            value_bytes: self.value_bytes.saturating_mul(4).min(Self::EXHAUSTIVE.value_bytes),
            ..self
        }
    }

    #[inline]
    pub fn allows(&self, spent: Spent, calls: u32) -> bool {
        let is_cheap = spent.bytes <= self.slot_bytes || spent.bytes <= spent.values * CHEAP_VALUE;
        self.value_bytes > 0 && (is_cheap || calls.is_power_of_two())
    }
}

#[derive(Clone, Copy, Default)]
pub struct Spent {
    pub bytes: u64,
    pub values: u64,
}

/// One function, as one thread knows it.
#[derive(Clone, Copy)]
pub struct Account {
    /// Calls recorded under the present budget.
    pub calls: u32,
    /// Calls recorded in all.
    pub recorded: u32,
    pub role: Role,
    pub slots: u32,
    /// Where its slots start in [`Accounts::slots`]. The result follows them.
    pub first_slot: u32,
    /// The slots that are read at entry, and at exit, as bits.
    pub at_entry: u32,
    pub at_exit: u32,
}

#[derive(Default)]
pub struct Accounts {
    /// By the number of the site's name.
    functions: Buffer<Option<Account>>,
    pub slots: Buffer<(Mode, Spent)>,
}

impl Accounts {
    #[inline]
    pub fn of(&mut self, name: u32, site: &str) -> &mut Account {
        if !matches!(self.functions.get(name as usize), Some(Some(_))) {
            self.open(name as usize, site);
        }
        self.functions[name as usize].as_mut().expect("the account was just opened")
    }

    /// Forgets what was spent.
    pub fn renew(&mut self) {
        self.functions.iter_mut().flatten().for_each(|account| account.calls = 0);
        self.slots.iter_mut().for_each(|slot| slot.1 = Spent::default());
    }

    #[cold]
    fn open(&mut self, name: usize, site: &str) {
        while self.functions.len() <= name {
            self.functions.push(None);
        }
        let first_slot = self.slots.len() as u32;
        site::slots(site).for_each(|(mode, _)| self.slots.push((mode, Spent::default())));
        let slots = self.slots.len() as u32 - first_slot;
        self.slots.push((Mode::Mutable, Spent::default()));
        let role = site::head(site).0;
        let all_but = |other: Mode| {
            let bits =
                site::slots(site).enumerate().map(|(at, slot)| u32::from(slot.0 != other) << at);
            bits.sum()
        };
        let (at_entry, at_exit) = (all_but(Mode::Written), all_but(Mode::Input));
        self.functions[name] =
            Some(Account { calls: 0, recorded: 0, role, slots, first_slot, at_entry, at_exit });
    }
}
