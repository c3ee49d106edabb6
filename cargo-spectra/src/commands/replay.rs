//! `replay`.

use super::diff::revisions;
use crate::arguments::{PlainFormat, Replay, Running};
use crate::ending::Ending;
use crate::progress::Terminal;
use crate::workspace::Workspace;
use anyhow::Result;
use std::sync::Arc;
use value_spectra_replay::{self as replay, Request, Schedule, Source};
use value_spectra_report::{Report, replay as report};
use value_spectra_runner::{Binary, Options, Slot, Start};
use value_spectra_suite::LastWriter;

pub fn run(arguments: &Replay, terminal: &Terminal) -> Result<Ending> {
    let binary = Binary { name: arguments.cargo.binary()?, ..Binary::default() };
    let requests = Request::read_all(&arguments.requests)?;
    let running = Running {
        exhaustive: arguments.exhaustive,
        cargo: arguments.cargo.clone(),
        ..Running::default()
    };
    let workspace = Workspace::open(&running, arguments.output.as_deref(), terminal)?;
    let Workspace { project, home, settings, plan, .. } = &workspace;
    let address: replay::Address = arguments.database.parse()?;
    // A server may end a session that idles through the builds, so this one only checks.
    Source::open(address.clone())?;

    let (base, new) = revisions(&arguments.base, arguments.new.as_deref());
    let versions =
        [workspace.snapshot(Some(base), Slot::Base)?, workspace.snapshot(new, Slot::New)?];
    let options = Options { binary: Some(Arc::new(binary)), ..plan.options.clone() };
    let builds = &project.build_both(versions.each_ref(), &options)?;
    let fail_on = arguments.fail_on.into();
    let last = LastWriter::new(&home.memory()?, fail_on)?;
    let start = &Start {
        arguments: settings.replay.arguments.clone(),
        variables: settings.replay.env.clone().into_iter().collect(),
        secrets: vec![],
        timeout: arguments.timeout,
    };
    let replay = replay::Replay {
        builds,
        start,
        requests: &requests,
        schedules: Schedule::all(requests.len(), arguments.random, arguments.seed),
        shorten: arguments.shorten,
        criteria: &settings.criteria,
        keep: &|compared, cases| last.add(compared, cases),
        progress: terminal,
    };
    let mut found = replay.run(Source::open(address)?)?;
    last.finish(builds.each_ref().map(|build| &build.catalog), &found.comparison)?;
    settings.annotate(&mut found.comparison);

    let shown = Report {
        comparison: &found.comparison,
        fail_on,
        only_reports: false,
        verbose: arguments.verbose,
        form: Default::default(),
    };
    let text = match arguments.format {
        PlainFormat::Human => report::human(&found, &requests, &shown),
        PlainFormat::Json => report::json(&found, &shown),
    };
    workspace.report(&text, !found.faults.is_empty() || shown.roots().next().is_some())
}
