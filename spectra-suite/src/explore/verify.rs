//! Builds tests with no recorder and no probes, and keeps those that pass on the base and fail on
//! the new version.

use super::rig::{bare, named};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;
use value_spectra::internal::{CaseId, Outcome};
use value_spectra_runner::{Attempt, Detail, Options, Project, Result, Slot, Snapshot};

/// A test that takes longer than this on the new version hangs. On the base it must take far less.
const TIMEOUTS: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(5)];
/// How often each version runs a test, with real random numbers.
const RUNS: usize = 3;

/// A test to add to a file.
#[derive(Clone)]
pub(super) struct Written {
    /// The name of the test function.
    pub name: String,
    pub source: String,
    /// The file that it is added to, from the repository's root.
    pub path: PathBuf,
    /// Its test program, and once it is verified, its name in that.
    pub id: CaseId,
}

impl Written {
    /// Its file and its text, for [`Snapshot::appended`].
    pub fn item(&self) -> (&Path, &str) {
        (&self.path, &self.source)
    }
}

pub(super) struct Verifier<'v> {
    pub project: &'v Project<'v>,
    pub versions: &'v [Snapshot; 2],
    pub options: &'v Options,
    pub is_confined: bool,
}

impl Verifier<'_> {
    pub fn verified(&self, mut tests: Vec<Written>) -> Result<Vec<Written>> {
        // A varied input may read its surroundings. So the base must also pass where and when the new version failed.
        for (side, slot) in [(0, Slot::Base), (1, Slot::New), (0, Slot::New)] {
            while !tests.is_empty() {
                let ((texts, lines), options) = (
                    self.versions[side].appended(tests.iter().map(Written::item)),
                    bare(self.options, tests.iter().map(|test| &test.id)),
                );
                let build =
                    match self.project.experiment(&self.versions[side], &texts, slot, &options)? {
                        Ok(build) => build,
                        Err(complaints) => {
                            let (places, before, mut lines) = (
                                BTreeSet::from_iter(complaints.into_iter().flatten()),
                                tests.len(),
                                lines.into_iter(),
                            );
                            tests.retain(|test| {
                                lines.next().is_some_and(|own| {
                                    !places
                                        .iter()
                                        .any(|place| place.0 == test.path && own.contains(&place.1))
                                })
                            });
                            tests.truncate(if tests.len() < before { before } else { 0 });
                            continue;
                        }
                    };
                let attempt = Attempt {
                    detail: Detail::Off,
                    is_confined: self.is_confined,
                    ..Attempt::new(None, TIMEOUTS[side])
                };
                let (mut kept, mut hanging) = (Vec::new(), 0);
                'tests: for test in tests {
                    let Some(own) = named(&build, &test.name) else { continue };
                    for _ in 0..RUNS {
                        // Each hang costs its whole time, and a second seldom has another cause.
                        let outcome = build
                            .run(
                                own,
                                &Attempt {
                                    timeout: if hanging > 0 { TIMEOUTS[0] } else { TIMEOUTS[side] },
                                    ..attempt.clone()
                                },
                            )?
                            .outcome;
                        if outcome.is_failure() != (side == 1)
                            || (outcome == Outcome::Timeout && hanging > 0)
                        {
                            tracing::debug!(
                                side,
                                ?outcome,
                                "this test is no finding:\n{}",
                                test.source
                            );
                            continue 'tests;
                        } else if outcome == Outcome::Timeout {
                            hanging += 1;
                            break;
                        }
                    }
                    kept.push(Written { id: own.id.clone(), ..test });
                }
                tests = kept;
                break;
            }
        }
        Ok(tests)
    }
}
