//! `bisect`.

use crate::arguments::{Bisect, PlainFormat};
use crate::ending::Ending;
use crate::judge::require_comparison;
use crate::progress::Terminal;
use crate::workspace::Workspace;
use anyhow::Result;
use value_spectra_compare::Root;
use value_spectra_report::{Report, bisect as report};
use value_spectra_suite::{self as suite, LastWriter};

pub fn run(arguments: &Bisect, terminal: &Terminal) -> Result<Ending> {
    let workspace = Workspace::open(&arguments.running, arguments.output.as_deref(), terminal)?;
    let Workspace { project, home, settings, plan, .. } = &workspace;
    let (fail_on, function) =
        (arguments.fail_on.into(), arguments.function.as_ref().map(|pattern| pattern.matcher()));
    let is_chosen =
        |root: &Root| function.as_ref().is_none_or(|function| function.is_match(&root.function));
    let search = suite::Bisect {
        project,
        ends: [&project.revision(&arguments.good)?, &project.revision(&arguments.bad)?],
        plan,
        criteria: &settings.criteria,
        flakes: &workspace.flakes()?,
        counts: &|root| root.fails(fail_on) && is_chosen(root),
        proves: !arguments.no_prove,
        tests_count: function.is_none(),
        last: &|| LastWriter::new(&home.memory()?, fail_on),
    };
    let mut found = search.run()?;
    if found.commit.is_none() {
        require_comparison(&found.comparison, &plan.options)?;
    }
    found.comparison.roots.sort_by_key(|root| !is_chosen(root));
    let shown = Report {
        comparison: &found.comparison,
        fail_on,
        only_reports: false,
        verbose: arguments.verbose,
        form: Default::default(),
    };
    let text = match arguments.format {
        PlainFormat::Human => report::human(&found, &shown),
        PlainFormat::Json => report::json(&found, &shown),
    };
    workspace.report(&text, found.commit.is_some())
}
