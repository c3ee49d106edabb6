//! The report of `trace`: why a test failed, the calls that were open, and then its tree.

use crate::formats::packed::Packed;
use crate::formats::page::{BAD, BOLD, DIM, GOOD, LABEL, Page, command};
use crate::formats::trees::{self, Detail};
use crate::formats::{html, json, markup};
use crate::model::findings;
use crate::model::summary::count;
use anstyle::Style;
use minijinja::context;
use value_spectra::internal::Outcome;
use value_spectra_compare::internal::{Answer, Form, Shown, shortened};
use value_spectra_suite::Step;

const MAX_LOCAL: usize = 200;

/// One test, as it ran.
#[derive(serde::Serialize)]
#[allow(missing_docs)]
pub struct Trace<'t> {
    pub test: &'t str,
    pub outcome: Outcome,
    /// What it wrote to standard error, if it failed.
    pub message: &'t str,
    #[serde(flatten)]
    pub answer: Answer,
    /// The lines of the call that was asked for.
    pub lines: Option<&'t [Step]>,
    /// The other tests that failed.
    pub also_failed: Vec<&'t str>,
}

impl Trace<'_> {
    fn ending(&self) -> &'static str {
        html::ending(self.outcome).unwrap_or("passed")
    }

    /// The command that shows the lines of a call, without that call's number.
    fn next(&self) -> String {
        command(["cargo", "spectra", "trace", self.test, "--call"])
    }
}

/// A call with all of its values.
fn whole(call: &Shown, form: Form) -> String {
    let values = call.sides.iter().flatten().next();
    let (arguments, exit) =
        values.map(|values| trees::signature(values, u16::MAX.into(), form)).unwrap_or_default();
    format!("{}{arguments}{exit}", trees::name(call))
}

/// For a terminal.
pub fn human(trace: &Trace<'_>, detail: Detail) -> String {
    let whole = |call: &Shown| {
        format!("{}  #{}", whole(call, detail.form), call.number.unwrap_or_default())
    };
    let mut page = Page::default();
    page.heading(if trace.outcome.is_failure() { BAD } else { GOOD }, trace.ending(), trace.test);
    findings::message(trace.message)
        .for_each(|line| page.styled(&[(Style::new(), "  "), (Style::new(), line)]));
    let open = Vec::from_iter(trace.answer.open.iter().rev().map(whole));
    for (title, calls) in [
        ("The calls that were open, innermost first:", open),
        ("The value first came from:", Vec::from_iter(trace.answer.origin.iter().map(whole))),
    ] {
        if !calls.is_empty() {
            page.gap();
            page.styled(&[(BOLD, title)]);
            calls
                .iter()
                .take(20)
                .for_each(|call| page.styled(&[(Style::new(), "  "), (Style::new(), call)]));
            (calls.len() > 20).then(|| {
                page.styled(&[(
                    DIM,
                    &format!("  and {}", count(calls.len() as u64 - 20, "more call")),
                )])
            });
        }
    }
    page.gap();
    if let Some(lines) = trace.lines {
        page.styled(&[(BOLD, "The lines that the call ran:")]);
        for Step { line, code, locals } in lines {
            page.styled(&[(LABEL, &format!("{line:>6}  ")), (Style::new(), code)]);
            locals.iter().for_each(|(name, value)| {
                page.styled(&[(
                    GOOD,
                    &format!(
                        "{:>10}{name} = {}",
                        "",
                        shortened(
                            value.get(detail.form),
                            if detail.is_whole { usize::MAX } else { MAX_LOCAL }
                        )
                    ),
                )])
            });
        }
    } else {
        page.0 += &trees::trees(
            if trace.answer.rows.is_empty() { "No recorded call matches." } else { "Its calls:" },
            &trace.answer.rows,
            detail,
        );
        page.gap();
        page.status(
            BOLD,
            "Next",
            &format!("{} N shows the lines and locals of call #N", trace.next()),
        );
    }
    page.some(
        "Also failed",
        &Vec::from_iter(trace.also_failed.iter().map(ToString::to_string)),
        10,
    );
    page.0
}

/// One JSON object.
pub fn json(trace: &Trace<'_>) -> String {
    json::object(serde_json::json!(trace))
}

/// One page that needs no network. `tree` has all of the test's calls.
pub fn html(trace: &Trace<'_>, tree: Packed) -> String {
    let numbered =
        |call: &Shown| context! { number => call.number, text => whole(call, Form::Printed) };
    let context = context! {
        title => format!("{} {}", trace.test, trace.ending()),
        test => trace.test,
        has_failed => trace.outcome.is_failure(),
        message => Vec::from_iter(findings::message(trace.message)),
        open => Vec::from_iter(trace.answer.open.iter().rev().map(numbered)),
        origin => trace.answer.origin.as_ref().map(numbered),
        lines => trace.lines,
        next => trace.next(),
        trees => html::embedded([(trace.test.to_owned(), tree)].into()),
    };
    markup::render(include_str!("../formats/templates/trace.html"), context)
}
