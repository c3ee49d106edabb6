//! For a pull request or a job summary. Users' text only ever stands in code.

use crate::model::findings::{self, Edit, Finding, Pasted};
use crate::model::lists::{self, List};
use crate::model::report::Report;
use crate::model::summary;
use value_spectra_compare::internal::{Group, Line, printable};

/// These keep a report well under the 65,536 characters of a comment on GitHub.
const MAX_FINDINGS: usize = 10;
const MAX_LINES: usize = 24;
const MAX_ITEMS: usize = 15;
const MAX_TEST: usize = 1500;
const MAX_WIDTH: usize = 180;

/// A comparison.
pub fn markdown(report: &Report<'_>) -> String {
    let [base, new] = report.comparison.versions.each_ref().map(|version| code(version));
    let summary = summary::found(report);
    let mut text = format!(
        "## spectra: {}\n\nFrom {base} to {new}.\n\n{}\n",
        summary[0],
        bullets(&summary[1..])
    );
    let mut findings = findings::all(report, Edit::Shown);
    for Finding { root, word, headline, lines, reproducer, .. } in
        findings.by_ref().take(MAX_FINDINGS)
    {
        text += &format!("### {word}: {}\n\n", code(&headline));
        text.extend(root.map(|root| code(&root.place()) + "\n\n"));
        text += &format!("{}\n", block(&lines));
        if let Some(Pasted { lead, source }) =
            reproducer.filter(|test| test.source.len() <= MAX_TEST)
        {
            text += &format!(
                "{}\n\n{fence}rust\n{source}{fence}\n\n",
                code(&lead),
                fence = fence(&source, 3)
            );
        }
    }
    text.extend(
        Some(findings.count()).filter(|&more| more > 0).map(|more| format!("And {more} more.\n\n")),
    );
    let groups = lists::tests(report);
    text += "| Tests | Count |\n|---|---:|\n";
    text.extend(groups.values().map(|list| format!("| {} | {} |\n", list.title, list.items.len())));
    let unchecked = summary::unchecked(report);
    text.extend(
        (!unchecked.is_empty()).then(|| format!("\nUnchecked:\n\n{}", bullets(&unchecked))),
    );
    let notes = lists::list("", "Notes", lists::notes(report).into_iter());
    let changed =
        groups.into_iter().filter(|(group, _)| *group < Group::Unchanged).map(|(_, list)| list);
    text.extend(
        changed
            .chain(lists::unchecked(report))
            .chain([notes])
            .filter(|list| !list.items.is_empty())
            .map(details),
    );
    text
}

/// What stands for a report where the versions could not be compared.
pub fn failure(cause: &str) -> String {
    let cause = code(cause.lines().next().unwrap_or_default());
    format!(
        "## spectra: the versions could not be compared\n\n{cause}\n\nThe job's log has the details.\n"
    )
}

/// A phrase may name a file.
fn bullets(phrases: &[String]) -> String {
    let is_markup = |letter| "\\*_[]<>@#~&".contains(letter);
    let escaped = |letter| is_markup(letter).then_some('\\').into_iter().chain([letter]);
    phrases
        .iter()
        .map(|phrase| format!("- {}\n", String::from_iter(phrase.chars().flat_map(escaped))))
        .collect()
}

fn details(List { title, items, count, .. }: List) -> String {
    let mut lines: String =
        items.iter().take(MAX_ITEMS).map(|item| format!("- {}\n", code(item))).collect();
    lines.extend(
        (items.len() > MAX_ITEMS).then(|| format!("- and {} more\n", items.len() - MAX_ITEMS)),
    );
    format!("\n<details><summary>{title} ({count})</summary>\n\n{lines}\n</details>\n")
}

/// More backticks than `text` has in a row.
fn fence(text: &str, least: usize) -> String {
    "`".repeat(text.split(|letter| letter != '`').map(|run| run.len() + 1).fold(least, usize::max))
}

fn code(text: &str) -> String {
    let text = format!("{:.MAX_WIDTH$}", printable(text));
    let (fence, padding) = (fence(&text, 1), if text.contains('`') { " " } else { "" });
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// Above the length at which values are shortened, so that what differs in them stays.
const MAX_LINE: usize = 400;

/// With the signs in the first column, where they are highlighted.
fn block(lines: &[Line]) -> String {
    let line = |Line { label, sign, text, .. }: &Line| {
        format!("{} {label:>7}  {text:.MAX_LINE$}\n", sign.unwrap_or(' '))
    };
    let body: String = lines[lines.len().saturating_sub(MAX_LINES)..].iter().map(line).collect();
    let fence = fence(&body, 3);
    if body.is_empty() { body } else { format!("{fence}diff\n{body}{fence}\n") }
}
