//! The search with which plain `diff` settles masked roots.

#![cfg(target_os = "linux")]

use spectra_tests::{Output, Repo};

/// `kilos` can change a price. `room` only sizes a buffer.
const HELPERS: &str = r#"
fn kilos(grams: u32) -> u32 { grams.div_ceil(1000) }
fn room(text: &str) -> usize { text.len() }
pub fn price(grams: u32) -> u32 { (kilos(grams) * 100).max(500) }
pub fn label(text: &str) -> String { let mut out = String::with_capacity(room(text)); out += text; out }
#[test] fn prices() { assert_eq!(price(2300), 500); }
#[test] fn labels() { assert_eq!(label("a"), "a"); }
"#;

/// Each root as its function, whether it fails, and what the search made of it.
fn fates(output: &Output) -> Vec<String> {
    let report = output.json();
    let roots = report["roots"].as_array().unwrap().iter();
    roots
        .map(|root| format!("{} {} {}", root["function"], root["fails"], root["search"]["result"]))
        .map(|fate| fate.replace('"', ""))
        .collect()
}

fn roomier() -> Repo {
    let repo = Repo::library(HELPERS);
    repo.edit("{ text.len() }", "{ text.len() + 8 }");
    repo
}

#[test]
fn a_root_that_an_input_shows_fails_with_a_test_and_comes_first() {
    let output = roomier().edit("grams.div_ceil(1000)", "grams / 1000").diff(&[]);
    assert_eq!(fates(&output), ["app::kilos true surfaced", "app::room false contained"]);
    let test = output.json()["roots"][0]["reproducer"]["source"].to_string();
    assert!(output.code == Some(1) && test.contains("price("), "{output:?}");
}

#[test]
fn a_root_that_no_input_shows_is_listed_and_passes_in_every_format() {
    let repo = roomier();
    let output = repo.diff(&[]);
    assert_eq!((output.code, fates(&output)), (Some(0), vec!["app::room false contained".into()]));
    for format in ["human", "markdown", "html"] {
        let output = repo.spectra(&["report", "--format", format]);
        let is_listed = output.stdout.contains("inputs ran through it, and none showed it");
        assert!(output.code == Some(0) && is_listed, "{output:?}");
    }
    let junit = repo.spectra(&["report", "--format", "junit"]);
    assert!(junit.code == Some(0) && !junit.stdout.contains("<failure"), "{junit:?}");
}

#[test]
fn without_a_search_a_masked_root_fails() {
    let repo = roomier();
    let unproved = repo.diff(&["--no-prove"]);
    let chosen = repo.write(".config/spectra.toml", "fail-on = 'masked'").diff(&[]);
    for (output, fate) in [(unproved, "app::room true unsettled"), (chosen, "app::room true null")]
    {
        assert_eq!((output.code, fates(&output)), (Some(1), vec![fate.to_owned()]));
        assert!(!output.stderr.contains("Searching"), "{output:?}");
    }
}

#[test]
fn a_root_is_not_cleared_by_a_private_call_nor_where_it_may_be_printed() {
    let repo = Repo::library(
        r#"fn half(n: u8) -> u8 { n / 2 }
           fn is_small(n: u8) -> bool { half(n) < 200 }
           fn third(n: u8) -> u8 { n / 3 }
           pub fn show(n: u8) -> bool { println!("{}", third(n).max(9)); true }
           #[test] fn small() { assert!(is_small(9)); }
           #[test] fn shows() { assert!(show(9)); }"#,
    );
    let output = repo.edit("n / 2", "n / 4").edit("n / 3", "n / 5").diff(&[]);
    let mut fates = fates(&output);
    fates.sort();
    assert_eq!(fates, ["app::half true unsettled", "app::third true unsettled"]);
    for reason in ["no call of the public API", "also print"] {
        assert!(output.stdout.contains(reason), "{output:?}");
    }
}
