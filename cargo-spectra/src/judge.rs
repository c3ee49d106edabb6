//! From a comparison to its report and exit code.

use crate::arguments::{Format, Judging};
use crate::ending::{Ending, Refusal, no_tests, nothing_recorded, require};
use crate::progress::Terminal;
use crate::settings::Settings;
use crate::{output, page};
use anyhow::Result;

use value_spectra::internal::Outcome;
use value_spectra_compare::internal::{Criteria, Test};
use value_spectra_compare::{Certainty, Comparison};
use value_spectra_report::{self as report, Report};
use value_spectra_runner::{Home, Options, Progress};
use value_spectra_suite::{Keeper, Last, Published};

const MAX_NAMED: usize = 10;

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

/// Refuses a comparison in which spectra itself made a test fail.
fn require_unharmed(comparison: &Comparison) -> Result<(), Refusal> {
    let harmed: Vec<_> = comparison.tests.iter().filter(|test| test.passes_plainly).collect();
    require(harmed.is_empty(), || {
        let names: String =
            harmed.iter().take(MAX_NAMED).map(|test| format!("\n  {}", test.label)).collect();
        let more = if harmed.len() > MAX_NAMED { "\n  …" } else { "" };
        Refusal {
            cause: format!(
                "these tests pass under `cargo test`, but fail on both versions under spectra, so they checked nothing:{names}{more}\n\n{}",
                harmed[0].failure.trim()
            ),
            hint: "this is a fault in spectra; `-- --skip NAME` compares the other tests",
        }
    })
}

/// Whether the same runs would show the same. A failure that no edit was shown to cause may be the machine's.
fn is_settled(Comparison { tests, roots, .. }: &Comparison) -> bool {
    let is_caused = |test: &Test| {
        roots
            .iter()
            .any(|root| root.certainty == Certainty::Confirmed && root.tests.contains(&test.label))
    };
    tests.iter().all(|test| {
        !test.flaky
            && (!(test.base.is_failure() || test.new.is_failure())
                || (test.base != test.new && is_caused(test)))
    })
}

pub struct Judge<'a> {
    settings: &'a Settings,
    home: &'a Home,
    judging: &'a Judging,
    terminal: &'a Terminal,
}

impl<'a> Judge<'a> {
    /// Refuses bad flags before any work is done.
    pub fn new(
        judging: &'a Judging,
        home: &'a Home,
        settings: &'a Settings,
        terminal: &'a Terminal,
    ) -> Result<Judge<'a>> {
        output::check(judging.output.as_deref())?;
        anyhow::ensure!(
            !judging.open || judging.format == Format::Html,
            "`--open` is for `--format html`"
        );
        Ok(Judge { settings, home, judging, terminal })
    }

    pub fn criteria(&self) -> Criteria {
        Criteria { spectrum: self.judging.spectrum.into(), ..self.settings.criteria.clone() }
    }

    pub fn keeper(&self) -> Result<Keeper> {
        Ok(Keeper::new(&self.home.memory()?, self.judging.fail_on.into())?)
    }

    /// With `is_share`, it is right that no test ran if some were passed over. The report is kept under `key`.
    pub fn finish(
        &self,
        mut comparison: Comparison,
        options: &Options,
        is_share: bool,
        key: Option<u64>,
    ) -> Result<Ending> {
        let fail_on = self.judging.fail_on.into();
        let (has_findings, tests) = (comparison.has_findings(fail_on), &comparison.tests);
        let is_harmed = tests.iter().any(|test| test.passes_plainly);
        let is_explored = comparison.explored.as_ref().is_some_and(|explored| explored.runs > 0);
        if !(has_findings
            || is_harmed
            || is_explored
            || is_share && tests.iter().any(|test| test.new == Outcome::Skipped))
        {
            require_comparison(&comparison, options)?;
        }
        comparison.name_packages();
        self.settings.annotate(&mut comparison);
        let published = self.write(&Report {
            comparison: &comparison,
            fail_on,
            verbose: self.judging.verbose,
            form: self.judging.forming.form(),
        })?;
        let ending = self.publish(&published)?;
        require_unharmed(&comparison)?;
        if let Some(key) = key.filter(|_| is_settled(&comparison)) {
            published.keep(&self.home.memory()?, key)?;
        }
        Ok(ending)
    }

    fn write(&self, report: &Report<'_>) -> Result<Published> {
        let text = match self.judging.format {
            Format::Human => report::human(report),
            Format::Json => report::json(report),
            Format::Markdown => report::markdown(report),
            Format::Junit => report::junit(report),
            Format::Html => report::html(
                report,
                page::of_comparison(report, &last(self.home)?, &self.settings.criteria)?,
            ),
        };
        let annotations = report::annotations(report, &self.home.prefix());
        Ok(Published {
            text,
            annotations,
            has_findings: report.comparison.has_findings(report.fail_on),
        })
    }

    pub fn publish(
        &self,
        Published { text, annotations, has_findings }: &Published,
    ) -> Result<Ending> {
        self.terminal.finish();
        let mut path = self.judging.output.clone();
        if self.judging.open && path.is_none() {
            path = Some(self.home.memory()?.join("report.html"));
        }
        output::write(text, path.as_deref())?;
        if std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
            self.terminal.annotate(annotations);
        }
        if let Some(path) = path.filter(|_| self.judging.open) {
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
        Ok(if *has_findings { Ending::Findings } else { Ending::Quiet })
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
