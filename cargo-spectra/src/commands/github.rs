//! `github`.

use super::report;
use crate::arguments::{Github, Report};
use crate::ending::Ending;
use crate::github::{Comment, Event};
use crate::judge::Reporter;
use crate::output;
use crate::progress::Terminal;
use crate::settings::Settings;
use anyhow::Result;
use std::io::Write;
use value_spectra_report::{markdown, markdown_failure};
use value_spectra_runner::Home;

pub fn run(step: &Github, terminal: &Terminal) -> Result<Ending> {
    let event = Event::read()?;
    match step {
        Github::Base => {
            output::write(&format!("{}\n", event.base()?), None).map(|()| Ending::Quiet)
        }
        Github::Publish { name, no_comment, report } => {
            let comment =
                event.pull_request().filter(|_| !no_comment).map(|number| Comment { number, name });
            publish(report, comment, terminal)
        }
    }
}

fn publish(
    arguments: &Report,
    comment: Option<Comment<'_>>,
    terminal: &Terminal,
) -> Result<Ending> {
    let home = Home::find(arguments.manifest_path.as_deref())?;
    let settings = Settings::find(&home.workspace)?;
    let reporter = Reporter::new(&arguments.reporting, &home, &settings, terminal)?;
    let result = report::result(arguments, &home, &settings);
    // A comment from an earlier push must not stand for one that could not be compared.
    let (text, has_news) = match &result {
        Ok((found, fail_on)) => {
            let report = reporter.shown(found, *fail_on);
            (markdown(&report), found.has_findings(*fail_on) || report.declared().next().is_some())
        }
        Err(error) => (markdown_failure(&format!("{error:#}")), true),
    };
    if let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY") {
        fs_err::File::options().create(true).append(true).open(path)?.write_all(text.as_bytes())?;
    }
    // The verdict stands without it, and the token of a fork's pull request may only read.
    if let Some(Err(error)) = comment.map(|comment| comment.update(&text, has_news)) {
        terminal.warn(&format!(
            "the report is only in the job's summary, since no comment could be written: {error:#}"
        ));
    }
    let (comparison, fail_on) = result?;
    reporter.report(&comparison, fail_on)
}
