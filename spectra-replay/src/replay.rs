//! Plays every schedule on a copy of the database, and gathers what differs.

use crate::database::{Branch, Source};
use crate::error::Result;
use crate::examine::{Examined, Examiner, Keep};
use crate::faults::{self, Fault};
use crate::play::Player;
use crate::requests::Request;
use crate::schedule::Schedule;
use value_spectra_compare::Comparison;
use value_spectra_compare::internal::{Comparer, Criteria};
use value_spectra_runner::{Build, Progress, Start};

/// A replay to make.
pub struct Replay<'a> {
    /// The service, in the base version and the new one.
    pub builds: &'a [Build; 2],
    /// How to start it. `{database}` in a value stands for the URL of the copy.
    pub start: &'a Start,
    /// What to send.
    pub requests: &'a [Request],
    /// Each has every request.
    pub schedules: Vec<Schedule>,
    /// For how many faults to look for the shortest schedule.
    pub shorten: usize,
    /// What to overlook.
    pub criteria: &'a Criteria,
    /// For the calls that `show` prints.
    pub keep: Keep<'a>,
    /// Hears what is going on.
    pub progress: &'a dyn Progress,
}

/// What a replay found.
pub struct Replayed {
    /// What differs in each schedule.
    pub schedules: Vec<Examined>,
    /// Each kind of difference, once.
    pub faults: Vec<Fault>,
    /// What differs in the calls. Its tests are the schedules.
    pub comparison: Comparison,
}

impl Replay<'_> {
    /// Copies `source`, plays the schedules on the copy, and removes it.
    pub fn run(self, source: Source) -> Result<Replayed> {
        self.progress.status("Copying", "the database");
        let address = source.address.clone();
        let mut branch = Branch::copy(source)?;
        let replayed = self.on(&mut branch).map_err(|error| address.concealing(error));
        let removed = branch.remove();
        replayed.and_then(|replayed| removed.map(|()| replayed))
    }

    fn on(self, branch: &mut Branch) -> Result<Replayed> {
        let [base, new] = self.builds.each_ref().map(|build| &build.catalog);
        let comparer = Comparer::new(base, new, self.criteria);
        let player = Player::new(branch, self.start, self.requests);
        let mut examiner = Examiner::new(player, self.builds, &comparer, self.criteria, self.keep);
        let mut schedules = Vec::new();
        for schedule in self.schedules {
            self.progress.status("Replaying", &format!("the schedule `{}`", schedule.id));
            schedules.push(examiner.examine(schedule)?);
        }
        let mut faults = faults::distinct(&schedules, self.requests);
        for (number, fault) in (1..).zip(&mut faults).take(self.shorten) {
            self.progress.status("Shortening", &format!("the schedule for {}", fault.kind));
            fault.shorten(format!("shortest-{number}"), &mut examiner, self.requests)?;
        }

        let (compared, mut remarks) = examiner.finish();
        let mut comparison = comparer.suite(compared);
        remarks.notes.extend(branch.left_out().iter().map(|name| {
            format!("the copy lacks the extension {name}, which this role may not create")
        }));
        remarks.notes.extend(
            branch
                .slow_resets
                .iter()
                .map(|reason| format!("the database was copied again between schedules: {reason}")),
        );
        comparison.notes.extend(remarks.notes);
        comparison.noise.extend(
            remarks.noise.into_iter().map(|path| (self.builds[1].tests[0].id.target.clone(), path)),
        );
        remarks.used_filters.into_iter().for_each(|entry| comparison.filter_uses[entry] += 1);
        Ok(Replayed { schedules, faults, comparison })
    }
}
