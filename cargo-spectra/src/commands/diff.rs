//! `diff`.

use crate::arguments::{Diff, Version};
use crate::ending::Ending;
use crate::judge::Judge;
use crate::progress::Terminal;
use crate::workspace::Workspace;
use anyhow::Result;
use value_spectra_runner::Slot;
use value_spectra_suite::{self as suite, Selection};

pub fn run(arguments: &Diff, terminal: &Terminal) -> Result<Ending> {
    let workspace = Workspace::open(&arguments.running, None, terminal)?
        .fed(&arguments.feeding, &arguments.running.cargo)?;
    let Workspace { project, home, settings, plan, .. } = &workspace;
    let judge = Judge::new(&arguments.judging, home, settings, terminal)?;
    let (base, new) = revisions(&arguments.base, arguments.new.as_deref());
    let (mut base, mut new) =
        (workspace.snapshot(Some(base), Slot::Base)?, workspace.snapshot(new, Slot::New)?);
    match arguments.tests_from {
        Some(Version::Base) => new.take_tests_from(&base),
        Some(Version::New) => base.take_tests_from(&new),
        None => {}
    }
    let mut flakes = workspace.flakes()?;
    let diff = suite::Diff {
        project,
        versions: [&base, &new],
        plan,
        criteria: &judge.criteria(),
        reuse: !arguments.no_cache,
        selection: if arguments.affected { Selection::Affected } else { Selection::All },
        flakes: &flakes,
        proves: !arguments.no_prove,
    };
    let comparison = diff.run(judge.keeper()?)?;
    comparison.tests.iter().filter(|test| test.flaky).for_each(|test| flakes.flaked(&test.id));
    flakes.save()?;
    judge.finish(comparison, &plan.options, arguments.affected || plan.options.partition.is_some())
}

/// Reads `A..B` and `A...B` as `git diff` does.
pub fn revisions<'a>(base: &'a str, new: Option<&'a str>) -> (&'a str, Option<&'a str>) {
    let named = |name: &'a str| Some(name).filter(|name| !name.is_empty());
    match (base.split_once("..."), base.split_once("..")) {
        (Some((_, right)), _) => (base, new.or(named(right))),
        (None, Some((left, right))) if new.is_none() => {
            (named(left).unwrap_or("HEAD"), named(right))
        }
        _ => (base, new),
    }
}
