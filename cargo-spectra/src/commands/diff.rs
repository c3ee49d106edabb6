//! `diff`.

use crate::arguments::{Diff, Exploring, Version};
use crate::ending::{Ending, Refusal, require};
use crate::judge::Judge;
use crate::progress::Terminal;
use crate::settings::Settings;
use crate::watch;
use crate::workspace::Workspace;
use anyhow::{Context, Result};
use std::io::Write;
use std::path::Path;
use value_spectra_compare::Comparison;
use value_spectra_compare::internal::short;
use value_spectra_runner::{Home, Progress, Slot, can_confine};
use value_spectra_suite::{self as suite, Published, Selection};

pub fn run(arguments: &Diff, terminal: &Terminal) -> Result<Ending> {
    if !arguments.watch {
        return once(arguments, terminal);
    }
    let home = Home::find(arguments.running.cargo.manifest_path.as_deref())?;
    watch::repeat(&home, arguments.judging.output.as_deref(), terminal, || {
        once(arguments, terminal)
    })
}

fn once(arguments: &Diff, terminal: &Terminal) -> Result<Ending> {
    let Exploring { explore, seed, save_tests, unconfined } = arguments.exploring;
    require(explore.is_none() || unconfined || can_confine(), || {
        Refusal {
        cause: "a varied input could delete real files, and this system cannot prevent that (it takes Linux 6.2 with Landlock)".to_owned(),
        hint: "on a throwaway machine, such as a CI runner, add `--unconfined`",
    }
    })?;
    let workspace = Workspace::open(&arguments.running, None, terminal)?
        .fed(&arguments.feeding, &arguments.running.cargo)?;
    let Workspace { project, home, settings, plan, .. } = &workspace;
    let judge = Judge::new(&arguments.judging, home, settings, terminal)?;
    let (base, new) = revisions(&arguments.base, arguments.new.as_deref());
    let (mut base, mut new) = project.while_asking_tools(&plan.options, || {
        anyhow::Ok((
            workspace.snapshot(Some(base), Slot::Base)?,
            workspace.snapshot(new, Slot::New)?,
        ))
    })?;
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
        selection: match arguments {
            Diff { affected: true, .. } => Selection::Affected,
            // Calls must show all that a test reaches.
            _ if arguments.running.annotated || !arguments.include.is_empty() => Selection::All,
            _ => Selection::Reached,
        },
        flakes: &flakes,
        proves: !arguments.no_prove,
        lends_tests: arguments.tests_from.is_none(),
    };
    let memory = &home.memory()?;
    let key = if arguments.no_cache || explore.is_some() { None } else { key(&diff, settings)? };
    if let Some(published) = key.and_then(|key| Published::recall(memory, key)) {
        terminal.status(
            "Reusing",
            "the last report, since nothing has changed (--no-cache runs again)",
        );
        return judge.publish(&published);
    }
    let exploring = explore.map(|time| suite::Exploring {
        time,
        seed,
        is_confined: !unconfined,
        saves_tests: save_tests,
        memory,
    });
    let comparison = suite::review(&diff, &arguments.include, exploring, judge.keeper()?)?;
    if save_tests {
        save(&comparison, &home.workspace, terminal)?;
    }
    comparison.tests.iter().filter(|test| test.flaky).for_each(|test| flakes.flaked(&test.id));
    flakes.save()?;
    judge.finish(
        comparison,
        &plan.options,
        arguments.affected || plan.options.partition.is_some(),
        key,
    )
}

/// Stands for all that the report depends on. Identical versions have none, since they are compared to see what varies.
fn key(diff: &suite::Diff<'_>, settings: &Settings) -> Result<Option<u64>> {
    let [base, new] = diff.versions;
    let Some(shelf) = base.differing_paths(new).next().map_or(Ok(None), |_| diff.shelf())? else {
        return Ok(None);
    };
    // An acceptance can run out overnight.
    let judging = (std::fs::read(&settings.path).ok(), jiff::ZonedDateTime::now().date());
    let command = (Vec::from_iter(std::env::args_os()), std::env::current_dir().ok());
    Ok(shelf.comparison_with(new, &(&base.label, &new.label, command, judging))?)
}

/// Writes each file of tests that the search has made. None takes the place of another file.
fn save(comparison: &Comparison, workspace: &Path, terminal: &Terminal) -> Result<()> {
    let Some(explored) = &comparison.explored else { return Ok(()) };
    for file in &explored.saved {
        let path = workspace.join(&file.file);
        let created = path
            .parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .and_then(|()| std::fs::File::create_new(&path));
        created
            .and_then(|mut own| own.write_all(file.source.as_bytes()))
            .with_context(|| format!("cannot write {}", path.display()))?;
        terminal.status("Saved", &file.file);
    }
    let is_saved = |name: &str| explored.saved.iter().any(|file| file.source.contains(short(name)));
    for test in explored.tests.iter().filter(|test| !is_saved(&test.name)) {
        terminal.warn(&format!("{} was not saved, since it does not work from a new file under tests/; paste it from the report", test.name));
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
