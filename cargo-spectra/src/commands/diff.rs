//! `diff`.

use crate::Ending;
use crate::arguments::{Diff, Version};
use crate::judge::Judge;
use crate::plan::plan;
use crate::progress::Terminal;
use anyhow::Result;
use value_spectra_runner::{Project, Revision, Slot};
use value_spectra_suite as suite;

pub fn run(arguments: &Diff, terminal: &Terminal) -> Result<Ending> {
    let manifest = arguments.running.cargo.manifest_path.as_deref();
    let project = Project::open(manifest, terminal)?;
    let judge = Judge::new(&arguments.judging, manifest, terminal)?;
    let (base, new) = revisions(&arguments.base, arguments.new.as_deref());
    let new = new.map_or(Ok(Revision::WorkingTree), |name| project.revision(name))?;
    let (mut base, mut new) = (
        project.snapshot(&project.revision(base)?, Slot::Base)?,
        project.snapshot(&new, Slot::New)?,
    );
    match arguments.tests_from {
        Some(Version::Base) => new.take_tests_from(&base),
        Some(Version::New) => base.take_tests_from(&new),
        None => {}
    }
    let plan = plan(&arguments.running, &judge.settings);
    let diff = suite::Diff {
        project: &project,
        versions: [&base, &new],
        plan: &plan,
        criteria: &judge.criteria(),
        reuse: !arguments.no_cache,
    };
    let conclusion = diff.run(judge.keeper()?)?;
    judge.conclude(conclusion, &plan.options, plan.options.partition.is_some())
}

/// Reads `A..B` and `A...B` as `git diff` does.
fn revisions<'a>(base: &'a str, new: Option<&'a str>) -> (&'a str, Option<&'a str>) {
    let named = |name: &'a str| Some(name).filter(|name| !name.is_empty());
    match (base.split_once("..."), base.split_once("..")) {
        (Some((_, right)), _) => (base, new.or(named(right))),
        (None, Some((left, right))) if new.is_none() => {
            (named(left).unwrap_or("HEAD"), named(right))
        }
        _ => (base, new),
    }
}
