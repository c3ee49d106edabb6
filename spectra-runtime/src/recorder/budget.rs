//! How much a thread may capture, and what each function has spent.

use super::access::Access;
use super::buffer::Buffer;
use super::site::{self, Mode, Role};

/// How many times larger the budget is inside a call in focus.
const FOCUS_GAIN: u32 = 32;
/// A depth counts calls of product code below this, and calls of unsafe code in multiples of it.
pub const UNSAFE_WEIGHT: u64 = 1 << 32;

#[derive(Clone, Copy, Default)]
pub struct Budget {
    /// Calls recorded of each function.
    pub calls: u32,
    /// Bytes that a slot may spend on long values before it is only read on power-of-two calls.
    pub slot_bytes: u64,
    /// Bytes of one value, past which the rest is skipped.
    pub value_bytes: usize,
    /// Bytes of a type's own formatting. The limit also ends a `Debug` that walks a cycle.
    pub formatted_bytes: usize,
    /// See [`Access::BOLD`].
    pub is_bold: bool,
    /// See [`Access::PRINTS`].
    pub prints: bool,
}

impl Budget {
    pub const DEFAULT: Budget = Budget {
        calls: 1000,
        slot_bytes: 64 << 10,
        value_bytes: 128 << 10,
        formatted_bytes: 4096,
        is_bold: true,
        prints: false,
    };
    pub const EXHAUSTIVE: Budget =
        Budget { calls: u32::MAX, slot_bytes: u64::MAX, value_bytes: 32 << 20, ..Budget::DEFAULT };
    /// For the calls in which sums have differed.
    #[cfg(spectra_injected)]
    pub const LIFTED: Budget =
        Budget { slot_bytes: 32 << 20, formatted_bytes: 1 << 20, ..Budget::EXHAUSTIVE };

    pub fn focused(self) -> Budget {
        Budget {
            calls: self.calls.saturating_mul(FOCUS_GAIN),
            slot_bytes: self.slot_bytes.saturating_mul(FOCUS_GAIN.into()),
            value_bytes: self.value_bytes.saturating_mul(4).min(Self::EXHAUSTIVE.value_bytes),
            ..self
        }
    }

    /// Whether a slot that has `spent` so many bytes is read in its function's call number `ordinal`.
    pub fn allows(&self, spent: u64, ordinal: u32) -> bool {
        self.value_bytes > 0 && (spent <= self.slot_bytes || ordinal.is_power_of_two())
    }
}

/// One function, as one thread knows it.
#[derive(Clone, Copy, Default)]
pub struct Account {
    /// Other names than sites have numbers too, and no account.
    is_open: bool,
    /// Calls recorded under the present budget.
    pub calls: u32,
    /// Calls recorded in all.
    pub recorded: u32,
    #[cfg_attr(
        not(spectra_injected),
        expect(dead_code, reason = "only the injected recorder sums")
    )]
    pub role: Role,
    /// In a run that only sums, none of its further calls counts.
    #[cfg(spectra_injected)]
    pub is_ignored: bool,
    /// The journal says that some of its calls or values were skipped.
    #[cfg(spectra_injected)]
    pub is_lacking: bool,
    /// What may be done for its values, at best.
    pub access: Access,
    /// What a call of it adds to the thread's depth.
    pub weight: u64,
    pub slots: u32,
    /// Where its slots start in [`Accounts::slots`]. The result follows them.
    first_slot: u32,
    /// The slots that are read at entry, and at exit, as bits.
    pub at_entry: u32,
    pub at_exit: u32,
    /// Those that are read at exit only if they can change.
    pub if_live: u32,
    /// The slots, and the result, for which even a short value needs thought, as bits: globals, and
    /// those that the budget may skip.
    pub wary: u64,
}

impl Account {
    /// What may be done for the values of a call that began with `access`, once its own code has run.
    #[inline(always)]
    pub fn access_at_exit(&self, access: Access) -> Access {
        access.with(Access::SHALLOW, self.weight >= UNSAFE_WEIGHT)
    }
}

#[derive(Default)]
pub struct Accounts {
    /// By the number of the site's name.
    functions: Buffer<Account>,
    /// With the bytes that each has spent.
    slots: Buffer<(Mode, u64)>,
}

impl Accounts {
    /// The account of the site with this `name`, which it opens if need be.
    #[inline(always)]
    pub fn of(&mut self, name: u32, site: &str, budget: &Budget) -> &mut Account {
        match self.functions.get(name as usize) {
            Some(account) if account.is_open => self.opened(name),
            _ => self.open(name as usize, site, budget),
        }
    }

    #[inline(always)]
    pub fn opened(&mut self, name: u32) -> &mut Account {
        &mut self.functions[name as usize]
    }

    /// The mode of a function's slot, and the bytes that it has spent.
    #[inline(always)]
    pub fn slot(&mut self, name: u32, index: u32) -> &mut (Mode, u64) {
        let first = self.opened(name).first_slot;
        &mut self.slots[(first + index) as usize]
    }

    /// Forgets what was spent.
    pub fn renew(&mut self) {
        self.functions.iter_mut().for_each(|account| account.calls = 0);
        self.slots.iter_mut().for_each(|slot| slot.1 = 0);
    }

    #[cold]
    fn open(&mut self, name: usize, site: &str, budget: &Budget) -> &mut Account {
        while self.functions.len() <= name {
            self.functions.push(Account::default());
        }
        let first_slot = self.slots.len() as u32;
        site::slots(site).for_each(|(mode, _)| self.slots.push((mode, 0)));
        let slots = self.slots.len() as u32 - first_slot;
        self.slots.push((Mode::Mutable, 0));
        let role = site::head(site).0;
        let is_unsafe = !budget.is_bold && site::has_unsafe_code(site);
        let having = |wanted: Mode| -> u32 {
            let modes = site::slots(site).enumerate();
            modes.map(|(index, slot)| u32::from(slot.0 == wanted) << index).sum()
        };
        let all = ((1u64 << slots) - 1) as u32;
        self.functions[name] = Account {
            is_open: true,
            calls: 0,
            recorded: 0,
            role,
            #[cfg(spectra_injected)]
            is_ignored: false,
            #[cfg(spectra_injected)]
            is_lacking: false,
            access: Access::default()
                .with(Access::BOLD, budget.is_bold)
                .with(Access::PRINTS, budget.prints)
                .with(Access::DELICATE, role == Role::Delicate)
                .with(Access::AT_REST, role == Role::Product),
            weight: u64::from(role != Role::Test) + if is_unsafe { UNSAFE_WEIGHT } else { 0 },
            slots,
            first_slot,
            at_entry: all & !having(Mode::Written),
            at_exit: all & !having(Mode::Input),
            if_live: having(Mode::Shared) | having(Mode::Global),
            wary: if budget.value_bytes == 0 { u64::MAX } else { having(Mode::Global).into() },
        };
        &mut self.functions[name]
    }
}
