//! The report of `trace`: why a test failed, the calls that were open, and then its tree.

use crate::formats::page::{BAD, BOLD, DIM, GOOD, LABEL, Page, command};
use crate::formats::{json, markup, trees};
use crate::model::summary::count;
use anstyle::Style;
use minijinja::{Value, context};
use value_spectra::internal::Outcome;
use value_spectra_compare::internal::{Answer, Content, Shown};
use value_spectra_suite::Step;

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
        match self.outcome {
            Outcome::Failed => "failed",
            Outcome::Crashed => "crashed",
            Outcome::Timeout => "ran out of time",
            _ => "passed",
        }
    }

    fn message(&self) -> impl Iterator<Item = &str> {
        let is_own = |line: &&str| {
            !line.starts_with("stack backtrace:") && !line.starts_with("note: run with")
        };
        self.message.lines().filter(|line| !line.is_empty()).take_while(is_own)
    }
}

/// A call with all of its values, and its number.
fn whole(call: &Shown) -> String {
    let (arguments, exit) = call
        .sides
        .iter()
        .flatten()
        .next()
        .map(|values| trees::signature(values, u16::MAX.into()))
        .unwrap_or_default();
    format!(
        "{}{arguments}{exit}{}",
        trees::name(call),
        call.number.map(|number| format!("  #{number}")).unwrap_or_default()
    )
}

/// For a terminal. With `is_verbose`, long values are not cut short.
pub fn human(trace: &Trace<'_>, is_verbose: bool) -> String {
    let mut page = Page::default();
    page.heading(if trace.outcome.is_failure() { BAD } else { GOOD }, trace.ending(), trace.test);
    trace.message().for_each(|line| page.styled(&[(Style::new(), "  "), (Style::new(), line)]));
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
                page.styled(&[(GOOD, &format!("{:>10}{name} = {value}", ""))])
            });
        }
    } else {
        page.0 += &trees::trees(
            if trace.answer.rows.is_empty() { "No recorded call matches." } else { "Its calls:" },
            &trace.answer.rows,
            is_verbose,
        );
        page.gap();
        page.status(
            BOLD,
            "Next",
            &format!(
                "{} N shows the lines and locals of call #N",
                command(["cargo", "spectra", "trace", trace.test, "--call"])
            ),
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

/// One page that needs no network, in which each call opens and closes.
pub fn html(trace: &Trace<'_>) -> String {
    let rows = &trace.answer.rows;
    let row = |at: usize| {
        let next = rows.get(at + 1).map_or(0, |next| next.depth);
        let (text, number) = match &rows[at].content {
            Content::Call(call) => (whole(call), call.number),
            Content::Fold { calls, reason } => (trees::fold(*calls, *reason), None),
        };
        context! { text, number, is_open => rows[at].depth < 2, has_callees => next > rows[at].depth, closes => rows[at].depth.saturating_sub(next) }
    };
    let context = context! {
        test => trace.test,
        ending => trace.ending(),
        has_failed => trace.outcome.is_failure(),
        message => Vec::from_iter(trace.message()),
        open => Vec::from_iter(trace.answer.open.iter().rev().map(whole)),
        origin => trace.answer.origin.as_ref().map(whole),
        lines => trace.lines,
        rows => Vec::from_iter((0..rows.len()).map(row)),
        style => Value::from_safe_string(include_str!("../formats/templates/report.css").to_owned()),
    };
    markup::render(include_str!("../formats/templates/trace.html"), context)
}
