//! The functions whose further calls are all left out. A hot loop makes billions of those, so they
//! have a short way of their own.

use super::budget::{Account, UNSAFE_WEIGHT};
use super::names::address;
use super::table::Table;

/// By its site, all that a skipped call needs, in the bytes of one number.
#[derive(Default)]
pub struct Spent(Table);

/// One call that is left out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Skipped {
    /// Its arguments and its result.
    pub values: u64,
    /// See [`Account::weight`].
    pub weight: u64,
}

impl Spent {
    #[cold]
    pub fn add(&mut self, site: &'static str, Account { slots, weight, .. }: Account) {
        let [product, unsafety] = [weight % UNSAFE_WEIGHT, weight / UNSAFE_WEIGHT];
        let bytes = [slots as u8 + 1, product as u8, unsafety as u8, 0];
        self.0.insert(address(site), u32::from_le_bytes(bytes));
    }

    #[inline(always)]
    pub fn get(&self, site: &'static str) -> Option<Skipped> {
        let [values, product, unsafety, _] =
            self.0.get(address(site))?.to_le_bytes().map(u64::from);
        Some(Skipped { values, weight: product + unsafety * UNSAFE_WEIGHT })
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::super::budget::{Accounts, Budget};
    use super::*;

    #[test]
    fn a_skipped_call_weighs_what_a_recorded_one_does() {
        let (mut spent, mut accounts) = (Spent::default(), Accounts::default());
        let budget = Budget { is_bold: false, ..Budget::DEFAULT };
        for (name, (site, values)) in (0..).zip([("t1", 1), ("p2 =a +b", 3), ("d!3 =a", 2)]) {
            let account = *accounts.of(name, site, &budget);
            assert_eq!(spent.get(site), None);
            spent.add(site, account);
            assert_eq!(spent.get(site), Some(Skipped { values, weight: account.weight }));
        }
    }
}
