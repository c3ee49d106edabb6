//! What the injected recorder does about the calls that a budget leaves out.

use super::Thread;
use crate::recorder::budget::Budget;
use crate::recorder::buffer::Buffer;
use crate::recorder::call::{Call, LIFTED, SUMMED, SUMMED_TOO};
use crate::recorder::dispatch::Slots;
use crate::recorder::site;
use crate::recorder::watcher::Watched;
use crate::recorder::wire::lack;

impl Thread {
    /// Says in the journal that the function with this `name` is not whole there.
    #[cold]
    #[inline(never)]
    pub(super) fn note_skipped(&mut self, name: u32, site: &str) {
        self.accounts.opened(name).is_lacking = true;
        let mut note = Buffer::default();
        note.extend(lack::SKIPPED.as_bytes());
        note.extend(site::key(site).as_bytes());
        self.encoder.names.of_text(&note);
    }

    #[cold]
    #[inline(never)]
    pub(super) fn enter_watched(
        &mut self,
        name: u32,
        site: &'static str,
        slots: &Slots<'_>,
        place: &mut Option<Call>,
    ) {
        let (mut call, account) = (self.call(name, site), *self.accounts.opened(name));
        let watched =
            self.watcher.as_mut().map(|watcher| watcher.enter(&mut call, &account, slots));
        if self.watcher.as_ref().is_some_and(|watcher| watcher.records_too) {
            self.enter_within_budget(name, site, slots, place);
        }
        match watched {
            Some(Watched::Sum) if place.is_some() => {
                let Call { entry, summed_live, .. } = call;
                *place = place.map(|recorded| Call {
                    recorder: SUMMED_TOO,
                    entry,
                    summed_live,
                    ..recorded
                });
            }
            Some(Watched::Sum) => {
                call.access = account.access_at_exit(call.access);
                *place = Some(Call { recorder: SUMMED, ..call });
            }
            // A full journal takes no more calls.
            Some(Watched::Lift) if self.budget.calls > 0 => {
                let call = place.insert(Call { recorder: LIFTED, live: call.summed_live, ..call });
                self.count(call);
                self.lifted(|thread| thread.write_entry(call, slots));
            }
            Some(Watched::Record) => self.enter_within_budget(name, site, slots, place),
            Some(Watched::Ignore) => self.accounts.opened(name).is_ignored = true,
            _ => {}
        }
    }

    pub(super) fn lifted(&mut self, write: impl FnOnce(&mut Thread)) {
        self.encoder.budget = Budget::LIFTED;
        write(self);
        self.encoder.budget = self.budget;
    }
}
