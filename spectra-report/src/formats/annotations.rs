//! GitHub's workflow commands, which put each root on its line of a pull request.

use crate::model::findings::{self, Edit, Finding};
use crate::model::report::Report;
use value_spectra_compare::Reach;
use value_spectra_compare::internal::printable;

/// GitHub shows no more of one step.
const MAX_NOTICES: usize = 10;

/// One line for each finding, and for each edit that never ran.
/// `workspace` leads from the repository's root to the workspace's.
pub fn annotations(report: &Report<'_>, workspace: &str) -> String {
    let error = if report.only_reports { "warning" } else { "error" };
    let annotation = |Finding { root, word, headline, lines, .. }| {
        let lines = findings::plain(&lines);
        // A dependency's file is not in the pull request.
        let Some(root) = root.filter(|root| root.package.is_none()) else {
            return format!(
                "::{error} title=spectra::{}\n",
                data(&format!("{word} {headline}\n{lines}"))
            );
        };
        let level = match root.reach {
            _ if !root.fails(report.fail_on) => "notice",
            _ if root.reproducer.is_some() => error,
            Reach::Observable => error,
            _ => "warning",
        };
        let file = property(&joined(workspace, &root.file));
        let title = property(&format!("{word}: {headline}"));
        let place = root
            .lines
            .map_or(root.line.to_string(), |[first, last]| format!("{first},endLine={last}"));
        format!("::{level} file={file},line={place},title={title}::{}\n", data(&lines))
    };
    let never_ran = report.comparison.lines_not_run().take(MAX_NOTICES).map(|each| {
        let (file, [first, last]) = (property(&joined(workspace, &each.file)), each.lines);
        format!("::notice file={file},line={first},endLine={last},title=spectra::No test runs this edit.\n")
    });
    findings::all(report, Edit::LeftOut).map(annotation).chain(never_ran).collect()
}

/// GitHub does not resolve `..`.
pub(super) fn joined(workspace: &str, file: &str) -> String {
    let mut parts = Vec::new();
    for part in workspace.split('/').chain(file.split('/')).filter(|part| !part.is_empty()) {
        if part == ".." { _ = parts.pop() } else { parts.push(part) }
    }
    parts.join("/")
}

fn data(text: &str) -> String {
    text.trim_end().replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(&printable(text)).replace(':', "%3A").replace(',', "%2C")
}
