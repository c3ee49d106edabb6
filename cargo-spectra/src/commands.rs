//! What each subcommand does.

use crate::arguments::{Clean, Compare, Diff, Format, Judging, Record, Running, Version};
use crate::progress::Terminal;
use crate::settings::Settings;
use crate::{Ending, Refusal, output};
use anyhow::{Context, Result};
use std::path::Path;
use value_spectra::internal::{Archive, ArchiveWriter, Outcome};
use value_spectra_compare::internal::{Conclusion, Totals};
use value_spectra_report::{self as report, Report, Source};
use value_spectra_runner::{Options, Progress, Project, Revision, Slot};
use value_spectra_suite::{self as suite, Criteria, Plan};

pub fn diff(arguments: &Diff, terminal: &Terminal) -> Result<Ending> {
    output::check(arguments.judging.output.as_deref())?;
    let project = Project::open(arguments.running.cargo.manifest_path.as_deref(), terminal)?;
    let workspace = project.workspace();
    let settings = Settings::find(&workspace)?;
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
    let plan = plan(&arguments.running, &settings);
    let conclusion = suite::diff(
        &project,
        [&base, &new],
        &plan,
        &criteria(&arguments.judging, &settings),
        !arguments.no_cache,
    )?;
    let sources: [Source<'_>; 2] = [&|file| project.source(&base, &workspace, file), &|file| {
        project.source(&new, &workspace, file)
    }];
    conclude(conclusion, &arguments.judging, &settings, sources, &plan.options, terminal)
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

pub fn record(arguments: &Record, terminal: &Terminal) -> Result<Ending> {
    output::check(Some(&arguments.output))?;
    let project = Project::open(arguments.running.cargo.manifest_path.as_deref(), terminal)?;
    let plan = plan(&arguments.running, &Settings::find(&project.workspace())?);
    let revision = arguments
        .revision
        .as_ref()
        .map_or(Ok(Revision::WorkingTree), |name| project.revision(name))?;
    let snapshot = project.snapshot(&revision, Slot::New)?;
    let writer = ArchiveWriter::create(&arguments.output)?;
    let recorded = suite::record(&project, &snapshot, &plan, &writer)?;
    if plan.options.partition.is_none() {
        require(recorded.tests > 0, || no_tests(&snapshot.label))?;
        require(recorded.reached_product, || nothing_recorded(&plan.options))?;
    }
    writer.finish(&recorded.catalog)?;
    terminal.finish();
    let totals = Totals::new(&recorded.catalog, recorded.capture);
    let text = match arguments.format {
        Format::Human => report::human_recorded(
            totals,
            recorded.tests,
            recorded.failed,
            &arguments.output.to_string_lossy(),
        ),
        Format::Json => report::json_recorded(totals),
    };
    output::write(&text, None)?;
    Ok(Ending::Quiet)
}

pub fn compare(arguments: &Compare, terminal: &Terminal) -> Result<Ending> {
    output::check(arguments.judging.output.as_deref())?;
    let settings =
        Settings::find(&std::env::current_dir().context("cannot find the current folder")?)?;
    let (base, new) = (parts(&arguments.old)?, parts(&arguments.new)?);
    let conclusion = suite::compare_stored(
        [&base, &new],
        &criteria(&arguments.judging, &settings),
        cores(),
        terminal,
    )?;
    conclude(
        conclusion,
        &arguments.judging,
        &settings,
        [&|_| None, &|_| None],
        &Options::default(),
        terminal,
    )
}

/// The recording at `path`, or those in the folder at `path`.
fn parts(path: &Path) -> Result<Vec<Archive>> {
    if !path.is_dir() {
        return Ok(vec![Archive::open(path)?]);
    }
    let entries = path
        .read_dir()
        .and_then(|entries| entries.collect::<Result<Vec<_>, _>>())
        .with_context(|| format!("cannot read {}", path.display()))?;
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

pub fn clean(arguments: &Clean, terminal: &Terminal) -> Result<Ending> {
    let manifest =
        std::path::absolute(arguments.manifest_path.as_deref().unwrap_or(Path::new("Cargo.toml")))
            .context("cannot find the current folder")?;
    let bytes = match arguments.all {
        true => value_spectra_runner::clean_all(terminal)?,
        false => value_spectra_runner::clean(manifest.parent().unwrap_or(&manifest), terminal)?,
    };
    terminal.status("Removed", &indicatif::HumanBytes(bytes).to_string());
    terminal.finish();
    Ok(Ending::Quiet)
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

fn plan(running: &Running, settings: &Settings) -> Plan {
    // Tests run one to a process, so libtest's own limit becomes ours.
    let mut test_threads = std::env::var("RUST_TEST_THREADS").ok();
    let mut test_arguments = Vec::new();
    let mut words = running.test_arguments.iter().cloned();
    while let Some(word) = words.next() {
        match word.strip_prefix("--test-threads") {
            Some(rest) => {
                test_threads = rest.strip_prefix('=').map(str::to_owned).or_else(|| words.next())
            }
            None => test_arguments.push(word),
        }
    }
    let mut options = Options {
        test_arguments,
        partition: running.partition,
        annotated_only: running.annotated,
        exhaustive: running.exhaustive,
        redact: settings.redact.clone(),
        ..running.cargo.options()
    };
    options.cargo.extend(running.jobs.map(|jobs| format!("--jobs={jobs}")));
    let jobs = test_threads
        .and_then(|threads| threads.parse().ok())
        .or(running.jobs)
        .map_or_else(cores, usize::from);
    Plan { options, jobs, timeout: running.timeout, seeded: !running.no_seed }
}

fn criteria(judging: &Judging, settings: &Settings) -> Criteria {
    Criteria { spectrum: judging.spectrum.into(), rules: settings.rules.clone() }
}

fn conclude(
    mut conclusion: Conclusion,
    judging: &Judging,
    settings: &Settings,
    sources: [Source<'_>; 2],
    options: &Options,
    terminal: &Terminal,
) -> Result<Ending> {
    let fail_on = judging.fail_on.into();
    let has_findings = conclusion.has_findings(fail_on);
    let tests = &conclusion.tests;
    let is_empty_share =
        options.partition.is_some() && tests.iter().any(|test| test.new == Outcome::Skipped);
    if !has_findings && !is_empty_share {
        require(tests.iter().any(|test| test.new.ran()), || no_tests("the new version"))?;
        require(tests.iter().any(|test| test.base.ran() && test.new.ran()), || Refusal {
            cause: "no test runs on both versions".to_owned(),
            hint: "`--tests-from new` runs the new version's integration tests on the base too",
        })?;
        require(conclusion.reached_product, || nothing_recorded(options))?;
    }
    settings.annotate(&mut conclusion);
    terminal.finish();
    let report = Report { conclusion: &conclusion, fail_on, verbose: judging.verbose, sources };
    let text = match judging.format {
        Format::Human => report::human(&report),
        Format::Json => report::json(&report),
    };
    output::write(&text, judging.output.as_deref())?;
    Ok(if has_findings { Ending::Findings } else { Ending::Quiet })
}

fn require(holds: bool, refusal: impl FnOnce() -> Refusal) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(refusal()) }
}

fn no_tests(version: &str) -> Refusal {
    Refusal {
        cause: format!("no tests to run in {version}"),
        hint: "check the filters after `--`; `--workspace` selects every package, and `--doc` the doctests",
    }
}

fn nothing_recorded(options: &Options) -> Refusal {
    let hint = match options.annotated_only {
        true => {
            "no test calls a function that has #[spectra]; add the attribute, or leave out `--annotated`"
        }
        false => "the selected tests call no function of this workspace; select others",
    };
    Refusal { cause: "nothing was recorded".to_owned(), hint }
}
