//! What plain `diff` does for an edit's own tests, and for the lines that no test runs.

use serde_json::json;
use spectra_tests::Repo;

const PAGES: &str = "pub fn pages(items: u32) -> u32 { items / 10 }
#[cfg(test)] mod tests {
    use super::pages;
    #[test] fn whole() { assert_eq!(pages(20), 2); }
}";

#[test]
fn a_fix_is_seen_through_its_own_test_and_one_that_needs_new_code_is_only_added() {
    let repo = Repo::library(PAGES);
    repo.edit("items / 10 }", "items.div_ceil(10) } pub fn fresh() {}")
        .edit("super::pages", "super::{fresh, pages}");
    repo.edit("2); }", "2); } #[test] fn partial() { assert_eq!(pages(21), 3); } #[test] fn needs_new() { fresh() }");
    let output = repo
        .write("tests/outer.rs", "#[test] fn one() { assert_eq!(app::pages(1), 1); }")
        .diff(&["--deny-declared"]);
    output.assert_roots(&["observable container app::pages"]);
    let state = |name| ["base", "new", "added"].map(|key| output.test(name)[key].clone());
    assert_eq!(state("tests::partial"), [json!("failed"), json!("passed"), json!(true)]);
    assert_eq!(state("one"), state("tests::partial"));
    assert_eq!(state("tests::needs_new"), [json!("absent"), json!("passed"), json!(true)]);
    assert_eq!(output.json()["roots"][0]["certainty"], "confirmed");
}

#[test]
fn a_new_test_that_fails_on_both_versions_still_fails_the_run() {
    let repo = Repo::library(PAGES);
    let output = repo
        .edit("2); }", "2); } #[test] fn wrong() { assert_eq!(pages(20), 9); }")
        .spectra(&["diff"]);
    assert!(
        output.code == Some(1) && output.stdout.contains("tests::wrong is new, and does not pass"),
        "{output:?}"
    );
}

#[test]
fn the_test_of_a_mended_hang_does_not_wait_for_the_base() {
    let repo = Repo::library(
        "pub fn halve(mut n: u32) -> u32 { while n != 1 { n /= 2 } n } #[test] fn four() { halve(4); }",
    );
    let output = repo
        .edit("!= 1", "> 1")
        .edit("(4); }", "(4); } #[test] fn zero() { halve(0); }")
        .diff(&["--no-prove"]);
    assert_eq!((output.code, &output.test("zero")["base"]), (Some(0), &json!("timeout")));
}

#[test]
fn every_format_names_the_edited_lines_that_never_ran() {
    let source = "pub const fn label(n: u32) -> u32 {\nif n < 10 {\n1\n} else if n < 20 {\n2\n} else {\n3\n}\n}
pub fn pick(n: Option<u32>) -> Option<u32> {\nlet n = n?;\nSome(n)\n}
#[test] fn runs() { label(3); pick(None); }";
    let repo = Repo::library(source);
    repo.edit("n < 10", "n <= 9")
        .edit("n < 20 {\n2", "n <= 19 {\n1 + 1")
        .edit("Some(n)", "twice(n)");
    repo.edit("#[test]", "fn twice(n: u32) -> Option<u32> {\n// Why.\nSome(n)\n}\n#[test]");
    let report = repo.diff(&[]).assert_quiet().json();
    let lines = report["unchecked"]["lines_not_run"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["lines"].clone());
    assert_eq!(Vec::from_iter(lines), [json!([4, 5]), json!([12, 12]), json!([14, 16])]);
    for format in ["human", "markdown", "html", "junit"] {
        let text = repo.spectra(&["diff", "--format", format]).stdout;
        assert!(
            text.contains("lib.rs:4-5")
                && (format == "junit" || text.contains("1 of 6 edited lines ran")),
            "{text}"
        );
    }
}
