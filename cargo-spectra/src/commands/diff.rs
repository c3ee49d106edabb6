//! `diff`.

use crate::arguments::{Diff, Exploring, Version};
use crate::ending::{Ending, Refusal, require};
use crate::judge::Judge;
use crate::progress::Terminal;
use crate::watch;
use crate::workspace::Workspace;
use anyhow::Result;
use std::io::Write;
use std::path::Path;
use std::time::Duration;
use value_spectra_compare::internal::short;
use value_spectra_compare::{Comparison, Spectrum};
use value_spectra_runner::{Home, Progress, Slot, Snapshot, can_confine};
use value_spectra_suite::{self as suite, Leads, NewTests, Plan, Selection, ShareResult};

/// How long the search for masked roots usually goes on at most, without its builds.
const LEAD_TIME: Duration = Duration::from_secs(5);

pub fn run(arguments: &Diff, terminal: &Terminal) -> Result<Ending> {
    if !arguments.watch {
        return once(arguments, terminal);
    }
    let home = Home::find(arguments.running.cargo.manifest_path.as_deref())?;
    watch::repeat(&home, arguments.judging.reporting.output.as_deref(), terminal, || {
        once(arguments, terminal)
    })
}

fn once(arguments: &Diff, terminal: &Terminal) -> Result<Ending> {
    let Exploring { explore, seed, save_tests } = arguments.exploring;
    let runs_untried_code = explore.is_some() || arguments.tests_from == Some(Version::New);
    require(!runs_untried_code || arguments.unconfined || can_confine(), || {
        Refusal {
        cause: "code that nobody has run before could delete real files, and this system cannot prevent that (it takes Linux 6.2 with Landlock)".to_owned(),
        hint: "on a throwaway machine, such as a CI runner, add `--unconfined`",
    }
    })?;
    let mut workspace = Workspace::open(&arguments.running, None, terminal)?
        .fed(&arguments.feeding, &arguments.running.cargo)?;
    workspace.plan.options.observes_tests = true;
    let Workspace { project, home, settings, plan, .. } = &workspace;
    let judge = Judge::new(&arguments.judging, home, settings, terminal)?;
    let mut last = judge.last_writer()?;
    let (base, new) = revisions(&arguments.base, arguments.new.as_deref());
    // No commit lies between a release and the working tree.
    let base = Some(base).filter(|_| arguments.published.is_none());
    let ends = [&workspace.revision(base)?, &workspace.revision(new)?];
    let (mut base, mut new) =
        (project.snapshot(ends[0], Slot::Base)?, project.snapshot(ends[1], Slot::New)?);
    if let Some(version) = &arguments.published {
        base = project.published(&new, version.as_deref(), &plan.options)?;
    }
    if arguments.tests_from == Some(Version::Base) {
        new.take_tests_from(&base);
    }
    if arguments.no_cache {
        let slots = [
            Slot::Base,
            Slot::New,
            Slot::LightBase,
            Slot::LightNew,
            Slot::PlainBase,
            Slot::PlainNew,
        ];
        slots.into_iter().try_for_each(|slot| project.outdate(slot))?;
    }
    let (options, unbuilt) = match arguments.affected {
        true => project.without_unreached([&base, &new], &plan.options)?,
        false => (plan.options.clone(), vec![]),
    };
    let plan = &Plan { options, ..plan.clone() };
    let mut flakes = workspace.flakes()?;
    let mut criteria = judge.criteria();
    criteria.tolerance.ran_in_turns = true;
    let diff = suite::Diff {
        project,
        versions: [&base, &new],
        plan,
        criteria: &criteria,
        selection: if arguments.affected { Selection::Affected } else { Selection::All },
        flakes: &flakes,
        proves: !arguments.no_prove,
        asks_cargo: true,
        new_tests: match arguments.tests_from {
            None => NewTests::WhereTheyCompile,
            Some(Version::New) => NewTests::WholeFolders,
            Some(Version::Base) => NewTests::NotOnBase,
        },
        is_unconfined: arguments.unconfined,
    };
    let memory = &home.memory()?;
    let exploring =
        explore.map(|time| suite::Exploring { time, seed, saves_tests: save_tests, memory });
    let leads = match obstacle_to_search(arguments, plan) {
        // Another spectrum is chosen to be told of what it shows.
        _ if judge.chosen_reach().is_some() || criteria.spectrum != Spectrum::Tree => Leads::Left,
        Some(reason) => Leads::Unsearchable(reason),
        None => {
            Leads::Searched(suite::Exploring { time: LEAD_TIME, seed, saves_tests: false, memory })
        }
    };
    let (mut comparison, catalogs) =
        suite::review(&diff, ends, &arguments.include, exploring, leads, &mut last)?;
    comparison.notes.extend((!unbuilt.is_empty()).then(|| {
        format!("--affected left out the packages that use no edited one: {}", unbuilt.join(", "))
    }));
    if save_tests {
        save(&comparison, &home.workspace, terminal)?;
    }
    comparison.tests.iter().filter(|test| test.flaky).for_each(|test| flakes.flaked(&test.id));
    flakes.save()?;
    judge.excuse(&mut comparison);
    if let (Some(folder), Some(share)) = (&arguments.save_share, catalogs[1].share) {
        let versions = [&base, &new].map(Snapshot::stamp);
        ShareResult::new(share, versions, judge.fail_on(), comparison.clone()).save(folder)?;
    }
    let is_share = arguments.affected || plan.options.partition.is_some();
    judge.finish(comparison, (last, catalogs.each_ref()), &plan.options, is_share)
}

/// Why no search can settle masked roots, if that is so.
fn obstacle_to_search(arguments: &Diff, plan: &Plan) -> Option<&'static str> {
    if arguments.no_prove {
        Some("`--no-prove` runs no search")
    } else if plan.options.annotated_only {
        Some("`--annotated` runs no search")
    } else if plan.options.binary.is_some() {
        Some("a program's inputs are not varied")
    } else if !arguments.unconfined && !can_confine() {
        Some("this system cannot confine a search (on a throwaway machine, add `--unconfined`)")
    } else {
        None
    }
}

/// Writes each file of tests that the search has made. None takes the place of another file.
fn save(comparison: &Comparison, workspace: &Path, terminal: &Terminal) -> Result<()> {
    let Some(explored) = &comparison.explored else { return Ok(()) };
    for file in &explored.saved {
        let path = workspace.join(&file.file);
        fs_err::create_dir_all(path.with_file_name(""))?;
        fs_err::File::create_new(path)?.write_all(file.source.as_bytes())?;
        terminal.status("Saved", &file.file);
    }
    let is_saved = |name: &str| explored.saved.iter().any(|file| file.source.contains(short(name)));
    for test in explored.tests.iter().filter(|test| !is_saved(&test.id.name)) {
        terminal.warn(&format!("{} was not saved, since it does not work from a new file under tests/; paste it from the report", test.id.name));
    }
    Ok(())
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
