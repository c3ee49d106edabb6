//! `trace`, and baselines as text.

use crate::{PRICES, RATE};
use spectra_tests::{Repo, manifest, project};
use std::fs;

const MEDIAN: &str = r#"fn middle(count: usize) -> usize {
    let half = count / 2;
    half + 2
}
fn parse(text: &str) -> Result<u32, String> { text.parse().map_err(|_| "<b>".to_owned()) }
pub fn median(texts: &[&str]) -> u32 { let all = Vec::from_iter(texts.iter().flat_map(|text| parse(text))); all[middle(all.len())] }
#[test] fn medians() { median(&["31", "x", "11", "21"]); }
#[test] fn parses() { parse("1").unwrap(); }
"#;

#[test]
fn a_failure_is_explained_with_no_commit_and_each_question_keeps_its_calls() {
    let repo = Repo::empty();
    repo.write("Cargo.toml", &manifest("app")).write("src/lib.rs", MEDIAN);
    let output = repo.spectra(&["trace"]);
    let order = [
        "failed: medians",
        "the len is 3 but the index is 3",
        r#"median(texts = ["31", "x", "11", "21"]) -> <panicked>"#,
        "middle(count = 3) -> 3",
    ];
    let places =
        order.map(|text| output.stdout.find(text).unwrap_or_else(|| panic!("{text}: {output:?}")));
    assert!(output.code == Some(1) && places.is_sorted(), "{output:?}");

    let ask = |flags: &[&str]| {
        repo.spectra(&[&["trace", "medians", "--format=json"], flags].concat()).json()
    };
    let failed = ask(&["--failed"]).to_string();
    assert!(
        failed.contains("Err(") && !failed.contains("Ok(") && !failed.contains("app::middle"),
        "{failed}"
    );
    assert_eq!(ask(&["--value", "<b>"])["origin"]["function"], "app::parse");
    let number = ask(&["--function=middle"])["rows"][0]["call"]["number"].to_string();
    assert_eq!(
        ask(&["--call", &number])["lines"][0],
        serde_json::json!({"line": 2, "code": "let half = count / 2;", "locals": [["half", "1"]]})
    );
    assert!(!repo.spectra(&["trace", "--format=html"]).stdout.contains("<b>"));
    assert_eq!(repo.spectra(&["trace", "parses"]).code, Some(0));
    repo.spectra(&["trace", "--call=99"]).assert_refused(&["no call #99"]);
}

#[test]
fn a_text_baseline_ignores_layout_folds_repeats_and_finds_the_root() {
    let source = format!(
        "{PRICES} fn now() -> (u8, u32) {{ (1, std::process::id()) }} #[test] fn more() {{ for _ in 0..50 {{ price(1); }} now(); price(1); }}"
    );
    let (repo, path) = (Repo::library(&source), "../baseline.txt");
    let record = || {
        assert_eq!(repo.spectra(&["record", "--text", "-o", path]).code, Some(0));
        fs::read_to_string(repo.root.join(path)).unwrap()
    };
    let text = record();
    let expected = "    app::price(n = 1) -> 3 x50\n      app::rate(n = 1) -> 3\n    app::now() -> (1, <varies>)\n    app::price(n = 1) -> 3 ...\n";
    assert!(text.contains(expected), "{text}");
    repo.edit("pub fn price", "\n\n// Moved.\npub fn price").edit("n * rate(n)", "rate(n) * n");
    assert_eq!(record(), text);
    let compare = |baseline: &str| {
        repo.write(path, baseline).spectra(&["record", "-o", "../new.spectra"]);
        repo.spectra(&["compare", path, "../new.spectra", "--format=json"])
    };
    compare(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).assert_quiet();
    repo.edit("{ 3 }", "{ 4 }");
    compare(&text).assert_roots(&[RATE]);
    compare(&text.replacen("-> 3", "-> ?", 1)).assert_refused(&["baseline.txt", "line", "a value"]);
    compare(&text[..text.len() / 2]).assert_refused(&["`end`"]);
}

#[test]
fn every_kind_of_value_comes_back_from_text_as_it_was() {
    let repo = Repo::empty();
    repo.write("Cargo.toml", &manifest("app")).write(
        "src/lib.rs",
        &fs::read_to_string(project().join("tests/fixtures/text/lib.rs")).unwrap(),
    );
    repo.spectra(&["record", "--text", "-o", "../a.txt"]);
    repo.spectra(&["record", "-o", "../a.spectra"]);
    let [text, binary] = ["../a.txt", "../a.spectra"]
        .map(|path| value_spectra::Recording::load(repo.root.join(path)).unwrap().trace());
    assert!(text.len() > 10);
    assert_eq!(
        Vec::from_iter(text.iter().map(ToString::to_string)),
        Vec::from_iter(binary.iter().map(ToString::to_string))
    );
    repo.spectra(&["compare", "../a.txt", "../a.spectra", "--format=json", "--spectrum=trace"])
        .assert_quiet();
}

#[test]
fn the_tree_of_a_failure_leads_past_destructors_to_the_last_call() {
    let repo = Repo::library(
        "struct Guard; impl Drop for Guard { fn drop(&mut self) {} }
         fn odd(n: u32) -> bool { n % 2 == 1 }
         fn is_fine(n: u32) -> bool { n < 30 || odd(n) }
         fn check(n: u32) { let _own = Guard; assert!(is_fine(n)); }
         #[test] fn all() { let _own = Guard; for n in 0..99 { check(n) } }",
    );
    let shown = repo.spectra(&["trace"]).stdout;
    let (open, tree) = shown.split_once("Its calls:").unwrap();
    assert!(open.contains("check(n = 30) -> <panicked>"), "{shown}");
    assert!(
        tree.contains("… 25 more calls") && tree.contains("│ │ │ odd(n = 30) -> false"),
        "{shown}"
    );
    assert_eq!(tree.matches("is_fine").count(), 1, "{shown}");
}
