//! From the types that a comparison works with to those that users' programs read.

use super::types::*;
use crate::model::intent::declaring_test;
use crate::model::report::Report;
use value_spectra_compare::internal::{self as working, Verdict};
use value_spectra_compare::{self as compare, Reach};

const BRIEF_TESTS: usize = 3;
const BRIEF_FAILURES: usize = 10;

pub(super) fn each<'w, W: 'w, T: From<&'w W>>(all: impl IntoIterator<Item = &'w W>) -> Vec<T> {
    all.into_iter().map(T::from).collect()
}

/// The name by which a variant without fields is stored.
fn word(variant: impl serde::Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().to_owned()
}

impl From<&Report<'_>> for Comparison {
    fn from(report: &Report<'_>) -> Self {
        let found = report.comparison;
        let root =
            |own: &compare::Root| Root { fails: Some(own.fails(report.fail_on)), ..own.into() };
        let limited = |(place, reason): &(working::Place, String)| Place {
            reason: Some(reason.clone()),
            ..place.into()
        };
        Comparison {
            format: FORMAT,
            roots: found.roots.iter().map(root).collect(),
            tests: each(&found.tests),
            compared: found.tests.iter().filter(|test| test.is_compared()).count(),
            passing_doctests: found.passing_doctests,
            missing_outcomes: found.missing_outcomes.clone(),
            capture: found.capture.into(),
            unchecked: Unchecked {
                lines_not_run: each(found.lines_not_run()),
                not_run: each(&found.not_run),
                no_difference: each(&found.no_difference),
                partly_compared: each(&found.partly_compared),
                limited: found.limited.iter().map(limited).collect(),
            },
            noise: found
                .noise
                .iter()
                .cloned()
                .map(|(function, value)| Noise { function, value })
                .collect(),
            notes: found.notes.clone(),
            explored: found.explored.as_ref().map(|own| Explored {
                runs: own.runs,
                runs_through_edits: own.runs_through_edits,
                seconds: own.seconds,
                lines: own
                    .lines
                    .iter()
                    .map(|each| ExploredLines { place: each.into(), inputs: each.runs })
                    .collect(),
                unexplained: each(&own.unexplained),
            }),
        }
    }
}

impl From<&Report<'_>> for Brief {
    fn from(report: &Report<'_>) -> Self {
        let found = report.comparison;
        let tests = |counts: fn(&working::Test) -> bool| {
            found.tests.iter().filter(|test| counts(test)).count()
        };
        let root = |own: &compare::Root| BriefRoot {
            function: own.function.clone(),
            file: own.file.clone(),
            line: own.line,
            lines: own.lines,
            package: own.package.clone(),
            reach: word(own.reach),
            certainty: word(own.certainty),
            fails: own.fails(report.fail_on),
            declared: own.declaration.is_some(),
            headline: own.headline(),
            differences: each(
                own.differences
                    .iter()
                    .chain(own.seen_in.iter().flat_map(|seen| &seen.differences))
                    .take(1),
            ),
            tests: own.tests.iter().take(BRIEF_TESTS).cloned().collect(),
            more_tests: own.tests.len().saturating_sub(BRIEF_TESTS),
        };
        let roots = found
            .roots
            .iter()
            .filter(|own| own.reach > Reach::Structural || own.fails(report.fail_on));
        let failing = found.tests.iter().filter(|test| test.is_finding());
        Brief {
            format: FORMAT,
            fails: found.has_findings(report.fail_on),
            roots: roots.map(root).collect(),
            counts: Counts {
                tests: found.tests.len(),
                compared: tests(working::Test::is_compared),
                differs: tests(|test| test.verdict() == Verdict::Differs),
                unknown: tests(|test| matches!(test.verdict(), Verdict::Unknown(_))),
                newly_failing: tests(working::Test::newly_fails),
                edited_lines_not_run: found.lines_not_run().map(|each| each.numbers.len()).sum(),
            },
            failing_tests: failing.take(BRIEF_FAILURES).map(|test| test.label.clone()).collect(),
            missing_outcomes: found.missing_outcomes.clone(),
        }
    }
}

impl From<&compare::Root> for Root {
    fn from(root: &compare::Root) -> Self {
        let (declaring_test, own) = (declaring_test(root), root.clone());
        Root {
            function: own.function,
            file: own.file,
            line: own.line,
            lines: own.lines,
            kind: word(own.kind),
            reach: word(own.reach),
            certainty: word(own.certainty),
            fails: None,
            declared: own.declaration.is_some(),
            declared_by: own.declaration.map(|own| own.tests).unwrap_or_default(),
            tests: own.tests,
            input: own.input,
            differences: each(&own.differences),
            stretch: own.stretch.map(|own| Stretch { after: own.after, call: own.call }),
            via: own.via,
            spread: own.spread,
            shared_caller: own.shared_caller,
            alternatives: own.alternatives,
            owes: own.owes,
            edits: own
                .edits
                .into_iter()
                .chain(own.partners)
                .map(|own| Edit { file: own.file, lines: own.lines })
                .collect(),
            lost_calls: own.lost_calls,
            panic: own.panic.map(|own| Panic {
                message: own.message,
                file: own.file,
                line: own.line,
            }),
            seen_in: own
                .seen_in
                .map(|own| Seen { differences: each(&own.differences), function: own.function }),
            package: own.package,
            upgrade: own.upgrade.map(|own| Upgrade {
                name: own.name,
                from: own.from,
                to: own.to,
                undo: own.undo,
            }),
            call: own.call.as_ref().map(Call::from),
            test_call: own.test_call.as_ref().map(Call::from),
            other_inputs: each(&own.other_inputs),
            more_inputs: own.more_inputs,
            reproducer: own.reproducer.as_ref().map(WrittenTest::from),
            declaring_test: declaring_test.as_ref().map(WrittenTest::from),
            search: own.lead.map(|lead| match lead {
                working::Lead::Surfaced => Search::Surfaced,
                working::Lead::Contained { inputs } => Search::Contained { inputs },
                working::Lead::Unsettled { reason } => Search::Unsettled { reason },
            }),
        }
    }
}

impl From<&working::Test> for Test {
    fn from(test: &working::Test) -> Self {
        let (verdict, doubt) = match test.verdict() {
            Verdict::Same => ("same", None),
            Verdict::Differs => ("differs", None),
            Verdict::Unknown(doubt) => ("unknown", Some(doubt.to_string())),
        };
        Test {
            package: test.id.package.clone(),
            target: test.id.target.clone(),
            name: test.id.name.clone(),
            base: word(test.base),
            new: word(test.new),
            verdict,
            note: doubt
                .into_iter()
                .chain(test.note.clone())
                .reduce(|why, more| format!("{why}; {more}")),
            deviated: test.deviated,
            flaky: test.flaky,
            newly_flaky: test.newly_flaky,
            known_flake: test.known_flake,
            edited: test.edited,
            added: test.added,
            outputs: each(&test.outputs),
        }
    }
}

impl From<&compare::Difference> for Difference {
    fn from(own: &compare::Difference) -> Self {
        let printed = own.printed.as_deref().map(|printed| Box::new(printed.into()));
        Difference { path: own.path.clone(), base: own.base.clone(), new: own.new.clone(), printed }
    }
}

impl From<&working::Example> for Call {
    fn from(own: &working::Example) -> Self {
        let input = own.input.iter().cloned().map(|(name, value)| (name, value.into())).collect();
        Call { function: own.function.clone(), input, differences: each(&own.differences) }
    }
}

impl From<&working::Reproducer> for WrittenTest {
    fn from(own: &working::Reproducer) -> Self {
        WrittenTest { file: own.file.clone(), source: own.source.clone() }
    }
}

impl From<&working::Place> for Place {
    fn from(own: &working::Place) -> Self {
        Place {
            function: own.function.clone(),
            file: own.file.clone(),
            line: own.line,
            reason: None,
        }
    }
}

impl From<&working::EditedLines> for Lines {
    fn from(own: &working::EditedLines) -> Self {
        Lines { function: own.function.clone(), file: own.file.clone(), lines: own.lines }
    }
}

impl From<working::Totals> for Capture {
    fn from(working::Totals { functions, instrumented, capture: own }: working::Totals) -> Self {
        Capture {
            functions,
            instrumented,
            calls: own.calls,
            values: own.values,
            opaque: own.opaque,
            skipped: own.skipped,
        }
    }
}
