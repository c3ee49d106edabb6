//! SARIF 2.1.0, for code scanning and for editors.

use super::annotations::joined;
use crate::model::findings::{self, Edit, Finding};
use crate::model::report::Report;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

const RULES: [(&str, &str); 5] = [
    ("changed", "Behaviour has changed here, and no test asks for that."),
    ("declared", "Behaviour has changed here, as a test asks."),
    ("masked", "A function gives another result, which no input has shown to a caller."),
    ("test", "A test fails or gives another output, and no function explains that."),
    ("never-ran", "No test runs this edit."),
];
const IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');

/// A comparison. `workspace` leads from the repository's root to the workspace's.
pub fn sarif(report: &Report<'_>, workspace: &str) -> String {
    let result = |rule: &str, level: &str, text: &str, file: &str, [first, last]: [u32; 2]| {
        let uri = utf8_percent_encode(&joined(workspace, file), IN_A_PATH).to_string();
        // Braces would stand for arguments, and `[a](b)` for a link.
        let text = text.trim_end().replace('{', "{{").replace('}', "}}").replace("](", "] (");
        json!({"ruleId": rule, "level": level, "message": {"text": text}, "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"},
            "region": {"startLine": first, "endLine": last},
        }}]})
    };
    let of_finding = |Finding { root, word, headline, lines, .. }| {
        let (rule, level) = match root {
            None => ("test", "error"),
            Some(root) if root.fails(report.fail_on) => ("changed", "error"),
            Some(root) => (if root.is_excused() { "declared" } else { "masked" }, "note"),
        };
        // Code scanning takes no result without a place in the repository.
        let own = root.filter(|root| root.package.is_none());
        let (file, place) = own.map_or(("Cargo.toml", [1; 2]), |root| {
            (&root.file, root.lines.unwrap_or([root.line; 2]))
        });
        result(
            rule,
            level,
            &format!("{word}: {headline}\n{}", findings::plain(&lines)),
            file,
            place,
        )
    };
    let never_ran = report
        .comparison
        .lines_not_run()
        .map(|each| result("never-ran", "note", RULES[4].1, &each.file, each.lines));
    let rules = RULES.map(|(id, text)| json!({"id": id, "shortDescription": {"text": text}}));
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "spectra", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": report.comparison.missing_outcomes.is_none()}],
            "results": Value::from_iter(findings::all(report, Edit::Shown).map(of_finding).chain(never_ran)),
        }],
    });
    super::json::text(&log)
}
