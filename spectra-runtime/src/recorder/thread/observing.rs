//! Records a value that test code has received.

use super::Thread;
use crate::recorder::access::Access;
use crate::recorder::encoder::Part;
use crate::recorder::wire::Tally;

impl Thread {
    /// The journal has it as a call that ends at once. Leaving one out makes no gap among the calls.
    pub fn observe(&mut self, site: &'static str, value: &dyn Part) {
        if self.watcher.as_ref().is_some_and(|watcher| !watcher.records_too) {
            return;
        }
        let name = self.encoder.names.number(site);
        let account = self.accounts.of(name, site, &self.budget);
        if account.calls < self.budget.calls {
            account.calls += 1;
            let ordinal = account.calls;
            let mut call = self.call(name, site);
            (call.ordinal, call.access) = (ordinal, call.access.with(Access::PLAIN_DATA, true));
            // A report counts what the product's calls captured.
            let &mut Tally { calls, values, opaque, .. } = self.sink.tally();
            self.write_entry(&mut call, &[value]);
            self.write_exit(&call, &(), &[]);
            let tally = self.sink.tally();
            (tally.calls, tally.values, tally.opaque) = (calls, values, opaque);
        } else if !account.is_lacking {
            self.sink.tally().skipped += 1;
            self.note_skipped(name, site);
            self.commit();
        }
    }
}
