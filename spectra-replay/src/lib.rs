//! Internal to spectra, with no stable interface. Two versions of a service on one database.
//!
//! Requests are sent by a [`Schedule`], to versions that share a private [`Branch`] of the
//! database. Their responses, rows and calls are compared with those of the base version alone.

mod changes;
mod database;
mod error;
mod examine;
mod faults;
mod http;
mod play;
mod requests;
mod rows;
mod schedule;

pub use changes::Changes;
pub use database::{Address, Branch, Source};
pub use error::{Error, Result};
pub use examine::{Examined, ResponseDifference};
pub use faults::{Fault, Symptom};
pub use requests::Request;
pub use rows::{RowDifference, Written, differing_rows};
pub use schedule::{Schedule, Step, Version};

use examine::Examiner;
use play::Player;
use std::collections::BTreeSet;
use value_spectra::internal::Case;
use value_spectra_compare::Spectrum;
use value_spectra_compare::internal::{Comparer, Conclusion, Rules, Verdict};
use value_spectra_runner::{Build, Progress, Start};

/// Keeps the calls of a schedule, on the base version and on the new one.
pub type Keep<'a> = &'a dyn Fn(&Verdict, [Option<&Case>; 2]) -> value_spectra_runner::Result<()>;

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
    pub rules: &'a Rules,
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
    pub conclusion: Conclusion,
}

impl Replay<'_> {
    /// Copies `source`, plays the schedules on the copy, and removes it.
    pub fn run(self, source: Source) -> Result<Replayed> {
        self.progress.status("Copying", "the database");
        let address = source.address.clone();
        let mut branch = Branch::copy(source)?;
        let replayed = self.on(&mut branch).map_err(|error| error.concealing(&address));
        let removed = branch.remove();
        replayed.and_then(|replayed| removed.map(|()| replayed))
    }

    fn on(self, branch: &mut Branch) -> Result<Replayed> {
        let [base, new] = self.builds.each_ref().map(|build| &build.catalog);
        let comparer = Comparer::new(base, new, Spectrum::Tree, self.rules);
        let player = Player::new(branch, self.start, self.requests);
        let mut examiner = Examiner::new(player, self.builds, &comparer, self.rules, self.keep);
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

        let (verdicts, mut remarks) = examiner.finish();
        let mut conclusion = comparer.conclude(verdicts);
        remarks.notes.extend(
            branch
                .slow_resets
                .iter()
                .map(|reason| format!("the database was copied again between schedules: {reason}")),
        );
        conclusion.notes.extend(remarks.notes);
        conclusion.noise.extend(
            remarks.noise.into_iter().map(|path| (self.builds[1].tests[0].id.target.clone(), path)),
        );
        remarks.used_rules.into_iter().for_each(|rule| conclusion.rule_uses[rule] += 1);
        Ok(Replayed { schedules, faults, conclusion })
    }
}

/// What a reader should know besides the differences.
#[derive(Default)]
struct Remarks {
    notes: BTreeSet<String>,
    noise: BTreeSet<String>,
    used_rules: BTreeSet<usize>,
}
