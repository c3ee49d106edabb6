//! How one test ended in all its runs, and what follows from that.

use crate::diff::run::Tally;
use value_spectra::internal::Outcome;
use value_spectra_compare::internal::{Doubt, TestComparison};
use value_spectra_runner::Ended;

/// With so many failures on the new version and none on the base in as many rounds, a test that is
/// equally flaky on both is mistaken for a new flake once in 64 times.
const CONVINCING_FAILURES: u32 = 6;
/// Rounds in which it always fails on the new version, and never on the base, say twice as much.
const CONVINCING_ROUNDS: u32 = 4;
/// A test that fails so often while it is recorded, and only on the new version, is newly flaky even
/// if plain cargo never sees it fail.
const RECORDED_FAILURES: u32 = 3;

/// Each pair has the base first.
#[derive(Clone, Default)]
pub(super) struct Evidence {
    pub recorded: [Tally; 2],
    pub plain: [Tally; 2],
    /// While it was recorded, it passed and failed on the new version with one and the same seed.
    pub has_flaked: bool,
    /// It failed in a run that is not counted: on the light build, or while other tests were recorded.
    /// That may have been a race of its own.
    pub has_failed_elsewhere: bool,
    pub is_known_flake: bool,
    /// It is added or edited, so no failure of it can be the base's own.
    pub is_new: bool,
    /// Its first failure on the new version under plain cargo.
    pub failure: Option<Ended>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Ruling {
    /// It passed on the new version in every run.
    Passes,
    /// It fails on the new version as spectra runs it, and never under cargo.
    PassesUnderCargo,
    NewlyFails,
    NewlyFlaky,
    Flaky,
    FailsOnBoth,
}

impl Evidence {
    /// Whether further rounds would hardly change its ruling.
    pub fn is_enough(&self) -> bool {
        let ([recorded_base, recorded_new], [base, new]) = (self.recorded, self.plain);
        let always_fails = new.passed == 0 && !self.is_known_flake;
        if new.failed == 0 {
            let is_steady = recorded_new.passed == 0 && new.passed >= CONVINCING_ROUNDS;
            let is_cleared = !self.has_failed_elsewhere || new.passed >= 2 * CONVINCING_FAILURES;
            (recorded_new.failed == 0 && is_cleared) || recorded_base.failed > 0 || is_steady
        } else if self.is_new {
            true
        } else if base.failed == 0 {
            let was_seen =
                recorded_base.passed > 0 && recorded_base.failed + recorded_new.passed == 0;
            let is_steady = was_seen || base.passed >= CONVINCING_ROUNDS;
            (always_fails && is_steady)
                || (new.failed >= CONVINCING_FAILURES && !self.is_known_flake)
        } else {
            let never_passes = base.passed == 0 && (recorded_base.passed == 0 || base.failed > 1);
            never_passes || new.passed > 0 || new.failed >= 2 * CONVINCING_FAILURES
        }
    }

    /// Whether it has run on the new version, and needs more rounds.
    pub fn is_open(&self) -> bool {
        self.plain[1].runs() > 0 && !self.is_enough()
    }

    /// Forgets its runs on a light build, but for the fact that one failed.
    pub fn set_stand_in_aside(&mut self) {
        (self.plain[1], self.failure, self.has_failed_elsewhere) = (Tally::default(), None, true);
    }

    /// Whether its ruling needs no plain build of the new version, where a light one has stood in. A
    /// failure there might be the recorder's doing, unless the test passes recorded on the base, or fails
    /// on the plain base too.
    pub fn holds_on_stand_in(&self) -> bool {
        let ([recorded_base, recorded_new], [base, new]) = (self.recorded, self.plain);
        let always_fails = recorded_new.failed > 0 && recorded_new.passed + new.passed == 0;
        let is_borne_out = match recorded_base.passed {
            0 => recorded_base.failed > 0 && base.passed == 0 && !self.is_new,
            _ => recorded_base.failed + base.failed == 0,
        };
        new.failed == 0 || (always_fails && is_borne_out && !self.is_known_flake)
    }

    pub fn ruling(&self) -> Ruling {
        let ([recorded_base, recorded_new], [base, new]) = (self.recorded, self.plain);
        if new.failed == 0 {
            let is_often = recorded_base.failed == 0 && recorded_new.failed >= RECORDED_FAILURES;
            match () {
                () if recorded_new.failed == 0 => Ruling::Passes,
                () if recorded_new.is_mixed() && is_often => Ruling::NewlyFlaky,
                () if recorded_base.is_mixed() || self.has_flaked => Ruling::Flaky,
                () => Ruling::PassesUnderCargo,
            }
        } else if new.passed == 0 {
            // A test that sometimes fails on the base is still broken if it now always does.
            let is_worse = base.passed > base.failed && new.failed >= 2 * CONVINCING_FAILURES;
            match () {
                () if base.failed == 0 || is_worse || self.is_new => Ruling::NewlyFails,
                () if base.passed == 0 => Ruling::FailsOnBoth,
                () => Ruling::Flaky,
            }
        } else if self.is_new || (base.failed == 0 && !recorded_base.is_mixed()) {
            Ruling::NewlyFlaky
        } else {
            Ruling::Flaky
        }
    }

    /// Gives `compared` the outcomes that follow.
    pub fn apply(&self, ruling: Ruling, compared: &mut TestComparison) {
        let ([recorded_base, recorded_new], [base, new]) = (self.recorded, self.plain);
        // A steady difference in values still counts where the test only fails as spectra runs it.
        let has_root = recorded_base.failed == 0 && compared.likeliest_roots().next().is_some();
        // It also counts where the test only flakes among its neighbours, on both versions.
        if ruling == Ruling::Flaky && has_root && recorded_new.failed == 0 {
            compared.test.note =
                Some("under `cargo test`, it passes and fails by itself".to_owned());
            return;
        }
        if ruling == Ruling::Flaky || (ruling == Ruling::PassesUnderCargo && !has_root) {
            compared.withdraw();
        }
        let test = &mut compared.test;
        if let Some(failure) =
            self.failure.clone().filter(|_| !test.new.is_failure() || recorded_base.failed > 0)
        {
            (test.new, test.failure) = (failure.outcome, failure.message);
        }
        match ruling {
            Ruling::Passes => return,
            Ruling::Flaky => {}
            Ruling::FailsOnBoth if test.base.is_failure() => {}
            Ruling::FailsOnBoth => test.base = Outcome::Failed,
            Ruling::PassesUnderCargo => {
                (test.new, test.doubt) = (Outcome::Passed, Some(Doubt::PassesOnlyUnderCargo));
                // Nothing has shown how it ends on the base under cargo.
                test.base = if test.base.is_failure() { Outcome::Skipped } else { test.base };
                test.note = has_root.then(|| "it fails in a process of its own, or with some random numbers, but passes under `cargo test`".to_owned());
            }
            Ruling::NewlyFails | Ruling::NewlyFlaky => {
                if base.passed > 0 || (!self.is_new && test.base.is_failure()) {
                    test.base = if base.runs() > 0 { Outcome::Passed } else { Outcome::Absent };
                }
                test.new = if test.new.is_failure() { test.new } else { Outcome::Failed };
                test.newly_flaky = ruling == Ruling::NewlyFlaky;
                let (failed, runs) =
                    (new.failed + recorded_new.failed, new.runs() + recorded_new.runs());
                let passed = base.passed + recorded_base.passed;
                if test.newly_flaky {
                    test.note = Some(format!(
                        "it failed in {failed} of {runs} runs on the new version, and passed all {passed} on the base"
                    ));
                } else if recorded_new.passed > 0 {
                    test.note = Some(
                        "it can pass as spectra runs it, but fails under `cargo test`".to_owned(),
                    );
                }
            }
        }
        test.flaky = ruling == Ruling::Flaky;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each text has a `+` for each pass and a `-` for each failure: the base's, a `/`, and the new version's.
    fn evidence(recorded: &str, plain: &str) -> Evidence {
        let tallies = |text: &str| {
            let (base, new) = text.split_once('/').unwrap();
            let outcome = |mark| if mark == '+' { Outcome::Passed } else { Outcome::Failed };
            [base, new].map(|marks| marks.chars().map(outcome).collect::<Tally>())
        };
        let recorded = tallies(recorded);
        Evidence {
            recorded,
            plain: tallies(plain),
            has_flaked: recorded[1].is_mixed(),
            ..Evidence::default()
        }
    }

    #[test]
    fn each_pattern_has_its_ruling_and_says_whether_to_go_on() {
        for (recorded, plain, ruling, is_enough) in [
            ("+/+", "/+", Ruling::Passes, true),
            ("++++/----", "/-", Ruling::NewlyFails, true),
            ("+/+", "/-", Ruling::NewlyFails, false),
            ("+/+", "++++/-----", Ruling::NewlyFails, true),
            ("-/-", "/+", Ruling::PassesUnderCargo, true),
            ("-/-", "/-", Ruling::NewlyFails, false),
            ("-/-", "-/--", Ruling::FailsOnBoth, true),
            ("+/+-", "/+++", Ruling::Flaky, false),
            ("+/+---", "/+++", Ruling::NewlyFlaky, false),
            ("+/+", "+++++++/---+---", Ruling::NewlyFlaky, true),
            ("+/+", "+-/-+-", Ruling::Flaky, true),
            ("+/-", "++++-++++++/------------", Ruling::NewlyFails, true),
        ] {
            let found = evidence(recorded, plain);
            assert_eq!(
                (found.ruling(), found.is_enough()),
                (ruling, is_enough),
                "{recorded} {plain}"
            );
        }
    }

    #[test]
    fn a_failure_on_a_stand_in_must_be_borne_out() {
        let holds = |(recorded, plain)| evidence(recorded, plain).holds_on_stand_in();
        assert_eq!([("-/-", "/+"), ("+/-", "/-"), ("-/-", "-/-")].map(holds), [true; 3]);
        let doubtful = [("+/+", "/-"), ("-/-", "+/-"), ("+-/-", "/-"), ("/-", "/-"), ("/", "/-")];
        assert_eq!(doubtful.map(holds), [false; 5]);
    }

    #[test]
    fn a_failure_under_cargo_is_a_finding_unless_the_base_was_seen_to_fail() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let mut tally = || Tally { passed: random.u32(..4), failed: random.u32(..4) };
            let (recorded, plain) = ([tally(), tally()], [tally(), tally()]);
            let found =
                Evidence { recorded, plain, has_flaked: random.bool(), ..Evidence::default() };
            let is_excused = plain[0].failed > 0 || (recorded[0].is_mixed() && plain[1].is_mixed());
            let is_finding = matches!(found.ruling(), Ruling::NewlyFails | Ruling::NewlyFlaky);
            assert!(plain[1].failed == 0 || is_finding || is_excused, "{recorded:?} {plain:?}");
        }
    }
}
