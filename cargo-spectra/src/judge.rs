//! From a comparison to its report and exit code.

use crate::arguments::{Format, Judging, Reporting};
use crate::ending::{Ending, Refusal, no_tests, nothing_recorded, require};
use crate::progress::Terminal;
use crate::settings::Settings;
use crate::{output, page};
use anyhow::Result;
use value_spectra::internal::{Catalog, Outcome};
use value_spectra_compare::internal::{Criteria, Doubt, Test};
use value_spectra_compare::{Comparison, Reach};
use value_spectra_report::{self as report, Report};
use value_spectra_runner::{Home, Options, Progress};
use value_spectra_suite::{Last, LastWriter};

/// Refuses a comparison that compared nothing.
pub fn require_comparison(
    Comparison { tests, reached_product, .. }: &Comparison,
    options: &Options,
) -> Result<(), Refusal> {
    require(tests.iter().any(|test| test.new.ran()), || no_tests("the new version"))?;
    require(tests.iter().any(|test| test.base.ran() && test.new.ran()), || Refusal {
        cause: "no test runs on both versions".to_owned(),
        hint: "the new tests do not compile on the base; choose a later base, or add a test that does",
    })?;
    require(*reached_product, || nothing_recorded(options))?;
    let has_doctest = tests.iter().any(|test| test.id.kind == "doc" && test.new.ran());
    require(has_doctest || !options.doc || !options.test_arguments.is_empty(), || Refusal {
        cause: "`--doc` found no doctest to run".to_owned(),
        hint: "leave out `--doc`, or select a package that has doctests",
    })?;
    require(tests.iter().any(Test::is_compared), || {
        Refusal {
        cause: "no test could be compared: each that calls this workspace is flaky, or fails on both versions".to_owned(),
        hint: "a test that fails on both versions checks nothing; `cargo test` shows why it fails",
    }
    })
}

/// Decides how a comparison ends, and keeps it.
pub struct Judge<'a> {
    judging: &'a Judging,
    reporter: Reporter<'a>,
}

impl<'a> Judge<'a> {
    /// Refuses bad flags before any work is done.
    pub fn new(
        judging: &'a Judging,
        home: &'a Home,
        settings: &'a Settings,
        terminal: &'a Terminal,
    ) -> Result<Judge<'a>> {
        Ok(Judge {
            judging,
            reporter: Reporter::new(&judging.reporting, home, settings, terminal)?,
        })
    }

    pub fn criteria(&self) -> Criteria {
        let mut criteria = self.reporter.settings.criteria.clone();
        (criteria.spectrum, criteria.filter.defers_edits) = (self.judging.spectrum.into(), true);
        criteria
    }

    /// The least reach that fails the run, if the user has chosen one. Then no search has a say.
    pub fn chosen_reach(&self) -> Option<Reach> {
        self.judging.fail_on.or(self.reporter.settings.fail_on).map(Reach::from)
    }

    pub fn fail_on(&self) -> Reach {
        self.chosen_reach().unwrap_or(Reach::Masked)
    }

    pub fn last_writer(&self) -> Result<LastWriter> {
        Ok(LastWriter::new(&self.reporter.home.memory()?, self.fail_on())?)
    }

    /// Sets aside the changes that are wanted.
    pub fn excuse(&self, comparison: &mut Comparison) {
        comparison.name_packages();
        comparison.set_accepted_aside(&self.reporter.settings.criteria.filter);
        if !self.judging.deny_declared {
            comparison.excuse_declared();
        }
    }

    /// Reports a `comparison` that has been through [`Self::excuse`]. With `is_share`, it is right that no test ran if
    /// some were passed over.
    pub fn finish(
        &self,
        mut comparison: Comparison,
        (last, catalogs): (LastWriter, [&Catalog; 2]),
        options: &Options,
        is_share: bool,
    ) -> Result<Ending> {
        let fail_on = self.fail_on();
        let says_enough = |test: &Test| {
            test.doubt == Some(Doubt::PassesOnlyUnderCargo)
                || (is_share && test.new == Outcome::Skipped)
        };
        if !(comparison.has_findings(fail_on)
            || comparison.missing_outcomes.is_some()
            || comparison.roots.iter().any(|root| root.is_excused())
            || comparison.explored.as_ref().is_some_and(|explored| explored.runs > 0)
            || comparison.tests.iter().any(says_enough))
        {
            require_comparison(&comparison, options)?;
        }
        self.reporter.settings.annotate(&mut comparison);
        last.finish(catalogs, &comparison)?;
        self.reporter.report(&comparison, fail_on)
    }
}

/// Writes the comparison that was kept last.
pub struct Reporter<'a> {
    reporting: &'a Reporting,
    home: &'a Home,
    settings: &'a Settings,
    terminal: &'a Terminal,
}

impl<'a> Reporter<'a> {
    /// Refuses bad flags before any work is done.
    pub fn new(
        reporting: &'a Reporting,
        home: &'a Home,
        settings: &'a Settings,
        terminal: &'a Terminal,
    ) -> Result<Reporter<'a>> {
        output::check(reporting.output.as_deref())?;
        anyhow::ensure!(
            !reporting.open || reporting.format == Format::Html,
            "`--open` is for `--format html`"
        );
        anyhow::ensure!(
            !reporting.brief || reporting.format == Format::Json,
            "`--brief` is for `--format json`"
        );
        Ok(Reporter { reporting, home, settings, terminal })
    }

    pub fn shown<'c>(&self, comparison: &'c Comparison, fail_on: Reach) -> Report<'c> {
        let Reporting { verbose, forming, report_only, .. } = self.reporting;
        Report {
            comparison,
            fail_on,
            only_reports: *report_only,
            verbose: *verbose,
            form: forming.form(),
        }
    }

    pub fn report(&self, comparison: &Comparison, fail_on: Reach) -> Result<Ending> {
        let report = &self.shown(comparison, fail_on);
        self.write(&match self.reporting.format {
            Format::Human => report::human(report),
            Format::Json if self.reporting.brief => report::json_brief(report),
            Format::Sarif => report::sarif(report, &self.home.prefix()),
            Format::Json => report::json(report),
            Format::Markdown => report::markdown(report),
            Format::Junit => report::junit(report),
            Format::Html => report::html(
                report,
                page::of_comparison(report, &last(self.home)?, &self.settings.criteria)?,
            ),
        })?;
        if std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
            self.terminal.annotate(&report::annotations(report, &self.home.prefix()));
        }
        let missing = comparison.missing_outcomes.clone().map(|cause| Refusal {
            cause,
            hint: "`diff` only succeeds where `cargo test` with the same flags has no new failure; mend that, or select other tests",
        });
        match (comparison.has_findings(fail_on), missing) {
            (false, Some(refusal)) => Err(refusal.into()),
            (false, None) => Ok(Ending::Quiet),
            (true, missing) => {
                missing.inspect(|refusal| {
                    self.terminal.warn(refusal.cause.lines().next().unwrap_or_default())
                });
                Ok(if report.only_reports { Ending::Quiet } else { Ending::Findings })
            }
        }
    }

    fn write(&self, text: &str) -> Result<()> {
        self.terminal.finish();
        let mut path = self.reporting.output.clone();
        if self.reporting.open && path.is_none() {
            path = Some(self.home.memory()?.join("report.html"));
        }
        output::write(text, path.as_deref())?;
        if let Some(path) = path.filter(|_| self.reporting.open) {
            self.terminal.status("Opening", &path.to_string_lossy());
            // As with `cargo doc --open`, a missing browser leaves the result as it is.
            let opened = match std::env::var("BROWSER") {
                Ok(browser) => open::with_detached(&path, browser),
                Err(_) => open::that_detached(&path),
            };
            opened.unwrap_or_else(|error| {
                self.terminal.warn(&format!("cannot open {}: {error}", path.display()))
            });
        }
        Ok(())
    }
}

/// The comparison that was judged last.
pub fn last(home: &Home) -> Result<Last> {
    let missing = || Refusal {
        cause: "nothing has been compared here yet".to_owned(),
        hint: "run `cargo spectra diff` first",
    };
    Ok(Last::open(&home.memory()?)?.ok_or_else(missing)?)
}
