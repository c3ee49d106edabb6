//! `compare`.

use crate::arguments::{Compare, Diff};
use crate::ending::{Ending, Refusal};
use crate::judge::Judge;
use crate::progress::Terminal;
use crate::settings::Settings;
use crate::workspace::Workspace;
use anyhow::{Result, bail, ensure};
use std::path::Path;
use value_spectra::internal::{Archive, Catalog, Origin};
use value_spectra_compare::internal::Test;
use value_spectra_compare::{Comparison, Reach};
use value_spectra_runner::{Home, Options, Progress, Slot, cores};
use value_spectra_suite::{compare_stored, missing_share};

pub fn run(arguments: &Compare, terminal: &Terminal) -> Result<Ending> {
    let home = Home::find(arguments.running.cargo.manifest_path.as_deref())?;
    let settings = Settings::find(&home.workspace)?;
    let judge = Judge::new(&arguments.judging, &home, &settings, terminal)?;
    let last = judge.last_writer()?;
    let (base, new) = (parts(&arguments.old)?, parts(&arguments.new)?);
    for (path, own, other) in [(&arguments.old, &base, &new), (&arguments.new, &new, &base)] {
        if let Some(share) = missing_share(own, other)? {
            Err(Refusal {
                cause: format!("{} lacks {share}", path.display()),
                hint: "give a folder that holds every share that `record --partition` wrote",
            })?;
        }
    }
    let mut comparison =
        compare_stored([&base, &new], &judge.criteria(), cores(), terminal, &last)?;
    if judge.chosen_reach().is_none() {
        comparison.leave_unsettled("recordings cannot be run on other inputs");
    }
    judge.excuse(&mut comparison);
    let catalogs = [&base[0].catalog, &new[0].catalog];
    if !arguments.no_prove && may_pass_when_run(&comparison, catalogs, &judge) {
        match same_as_diff(arguments, catalogs, terminal) {
            Ok(diff) => {
                terminal.status("Running", "both versions, since the recordings cannot tell whether their differences are wanted or harmless");
                return super::diff::run(&diff, terminal);
            }
            Err(obstacle) => comparison.notes.push(format!(
                "`diff` may find these changes declared or harmless, but the versions could not be run: {obstacle}"
            )),
        }
    }
    judge.finish(comparison, (last, catalogs), &Options::default(), false)
}

/// Whether there are findings that a test of the edit may ask for, or that a search may clear.
fn may_pass_when_run(found: &Comparison, [base, new]: [&Catalog; 2], judge: &Judge<'_>) -> bool {
    let [files_before, files] =
        [base, new].map(|own| own.items.iter().filter(|item| item.description.is_empty()));
    let has_new_tests =
        found.tests.iter().any(|test| test.added || test.edited) || !files_before.eq(files);
    let is_only_masked = judge.chosen_reach().is_none() && !found.has_findings(Reach::Observable);
    found.has_findings(judge.fail_on())
        && !found.tests.iter().any(Test::newly_fails)
        && (has_new_tests || is_only_masked)
}

/// The `diff` of the two recorded versions, if this repository has them.
fn same_as_diff(arguments: &Compare, catalogs: [&Catalog; 2], terminal: &Terminal) -> Result<Diff> {
    let [Some(base), Some(new)] = catalogs.map(|own| own.origin.as_ref()) else {
        bail!("a recording does not say which commit it is of");
    };
    let workspace = Workspace::open(&arguments.running, None, terminal)?;
    ensure!(
        [base.flags, new.flags] == [workspace.plan.options.stamp(); 2],
        "`compare` was not given the flags that `record` had"
    );
    // Only a hash is taken from a file, and never an option for git.
    let is_hash = |name: &&str| name.chars().all(|digit| digit.is_ascii_hexdigit());
    let mut names = Vec::new();
    for (Origin { commit, files, .. }, unnamed, slot) in
        [(base, Some("HEAD"), Slot::Base), (new, None, Slot::New)]
    {
        let name = commit.as_deref().filter(is_hash).or(unnamed);
        ensure!(
            workspace.snapshot(name, slot)?.stamp() == *files,
            "the working tree is no longer what was recorded"
        );
        names.push(name.map(str::to_owned));
    }
    let (judging, running) = (arguments.judging.clone(), arguments.running.clone());
    Ok(Diff {
        new: names.pop().flatten(),
        base: names.pop().flatten().unwrap_or_default(),
        judging,
        running,
        ..Diff::default()
    })
}

/// The recording at `path`, or those in the folder at `path`.
fn parts(path: &Path) -> Result<Vec<Archive>> {
    if !path.is_dir() {
        return Ok(vec![Archive::open(path)?]);
    }
    let entries = fs_err::read_dir(path)?.collect::<Result<Vec<_>, _>>()?;
    let mut files: Vec<_> = entries
        .iter()
        .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
        .map(|entry| entry.path())
        .collect();
    files.sort();
    let parts = files.iter().map(|file| Archive::open(file)).collect::<Result<Vec<_>, _>>()?;
    anyhow::ensure!(!parts.is_empty(), "{} holds no recording", path.display());
    let is_one_version =
        parts.iter().all(|part| part.catalog.functions == parts[0].catalog.functions);
    anyhow::ensure!(
        is_one_version,
        "the recordings in {} are not parts of one version",
        path.display()
    );
    Ok(parts)
}
