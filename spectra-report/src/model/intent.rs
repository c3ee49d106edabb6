//! Whether a root's change is asked for, and if it is not, the test that would ask for it.

use super::report::Report;
use value_spectra_compare::internal::{Line, Reproducer, Text, short};
use value_spectra_compare::{Difference, Reach, Root};

const MAX_WIDTH: usize = 200;

pub(crate) fn lines(root: &Root, report: &Report<'_>) -> Vec<Line> {
    let line = |label, text: String| Line::cut(label, None, &text, MAX_WIDTH);
    if let Some(declaration) = &root.declaration {
        let tests = declaration.tests.join(", ");
        return vec![line("wanted", format!("by {tests}, which fails without this change"))];
    }
    let showing = report.comparison.tests.iter().filter(|test| root.tests.contains(&test.label));
    let is_harmful = root.panic.is_some() || { showing }.any(|test| test.newly_fails());
    if !root.fails(report.fail_on)
        || root.reach == Reach::Structural
        || is_harmful
        || root.package.is_some()
    {
        return vec![];
    }
    let assertion = match &root.reproducer {
        Some(shown) => root.declaring_test.as_ref().and_then(|other| changed_line(shown, other)),
        None => assertion(root),
    };
    let lead = match (&assertion, &root.reproducer) {
        (Some(_), Some(_)) => "add the test below, with this line in the place of its own:",
        (Some(_), None) => "declare it with a test that has this line:",
        (None, _) => {
            "declare it with a test that expects the new value, or run `cargo spectra accept`"
        }
    };
    let assertion = assertion.map(|code| Line::new("", None, &format!("  {code}")));
    [line("wanted?", lead.to_owned())].into_iter().chain(assertion).collect()
}

/// The one line in which two tests differ.
fn changed_line(before: &Reproducer, now: &Reproducer) -> Option<String> {
    let [before, now] = [before, now].map(|test| Vec::from_iter(test.source.lines()));
    let changed = Vec::from_iter(before.iter().zip(&now).filter(|pair| pair.0 != pair.1));
    let [(_, line)] = changed[..] else { return None };
    (before.len() == now.len()).then(|| line.trim().to_owned())
}

/// A test that passes now and fails on the base, from a search or from the recorded call.
pub(crate) fn declaring_test(root: &Root) -> Option<Reproducer> {
    let recorded = || {
        let source = format!(
            "#[test]\nfn {}_as_declared() {{\n    {}\n}}\n",
            short(&root.function),
            assertion(root)?
        );
        Some(Reproducer { file: root.file.clone(), source })
    };
    root.declaring_test.clone().or_else(recorded).filter(|_| root.declaration.is_none())
}

/// Where a free function takes literals and gives another result, the assertion of that.
fn assertion(root: &Root) -> Option<String> {
    let ([Difference { path, new, long: None, .. }], name) =
        (&root.differences[..], short(&root.function))
    else {
        return None;
    };
    let (signature, owner) =
        (root.source[1].split('{').next()?, root.function.rsplit("::").nth(1)?);
    let is_plain = signature.contains(&format!("fn {name}("))
        && !["async ", "unsafe "].iter().any(|word| signature.contains(word))
        && owner.starts_with(char::is_lowercase);
    let argument = |(name, Text { fields, .. }): &(String, Text)| {
        let kind = signature.split_once(&format!("{name}: "))?.1.split([',', ')']).next()?.trim();
        match kind {
            _ if !is_literal(fields) => None,
            "String" => Some(format!("{fields}.to_owned()")),
            _ => (kind == "&str"
                || kind
                    .chars()
                    .all(|letter| letter.is_ascii_lowercase() || letter.is_ascii_digit()))
            .then(|| fields.clone()),
        }
    };
    let arguments = root.arguments.iter().map(argument).collect::<Option<Vec<_>>>()?.join(", ");
    (is_plain && root.has_same_input && path == "return" && is_literal(new))
        .then(|| format!("assert_eq!({name}({arguments}), {new});"))
}

/// Whether a value's text is whole, and is Rust too.
fn is_literal(text: &str) -> bool {
    let is_quoted = |quote| {
        text.len() > 1 && text.starts_with(quote) && text.ends_with(quote) && !text.contains('…')
    };
    is_quoted('"')
        || is_quoted('\'')
        || text.parse::<bool>().is_ok()
        || text.parse::<f64>().is_ok_and(f64::is_finite)
}
