//! From a root to a decision: `show` and `accept`.

use crate::{PRICES, RATE, changed_prices};
use spectra_tests::Repo;
use std::fs;

const SETTINGS: &str = ".config/spectra.toml";

#[test]
fn show_opens_the_way_to_the_root_and_folds_the_rest() {
    let repo = Repo::library(
        "pub fn total(last: u32) -> u32 { label((1..=last).map(price).sum()).len() as u32 }
         fn price(n: u32) -> u32 { if n == 30 { 7 } else { n } }
         fn label(sum: u32) -> Vec<u8> { format!(\"sum {sum}\").into_bytes() }
         #[test] fn adds_up() { total(30); }
         #[test] fn is_short() { total(2); }",
    );
    repo.spectra(&["show"]).assert_refused(&["nothing has been compared"]);
    repo.edit("{ 7 }", "{ 8 }")
        .diff(&["--fail-on=masked"])
        .assert_roots(&["masked container app::price"]);

    let shown = |arguments: &[&str]| repo.spectra(&[&["show"], arguments].concat()).stdout;
    let trees = shown(&[]);
    assert_eq!(
        trees.lines().skip(1).collect::<Vec<_>>(),
        [
            "             adds_up()",
            "             │ total(last = 30) -> 7",
            "             │ │ … 28 calls with no difference",
            "             │ │ price(n = 29) -> 29",
            "        root │ │ price(n = 30)",
            "             │ │ │ - return = 7",
            "             │ │ │ + return = 8",
            " other input │ │ label(sum = 443) -> b\"sum 443\"",
            "             │ │ │ - sum = 442",
            "             │ │ │ + sum = 443",
        ]
    );
    assert_eq!(shown(&["adds", "--all"]).matches("price(").count(), 30);
    assert!(!shown(&["--depth", "2"]).contains("price("));
    let one_function = shown(&["--function", "label"]);
    assert!(one_function.contains("label(") && !one_function.contains("price("));
    repo.spectra(&["show", "is_short"]).assert_refused(&["showed no deviation"]);
    repo.spectra(&["show", "s"]).assert_refused(&["2 tests could be meant"]);
}

#[test]
fn show_marks_the_call_that_deviates_and_not_one_that_is_only_reshaped() {
    let repo = Repo::library(
        "pub fn half(n: u32) -> u32 { check(n); n / 2 }
         pub fn check(_: u32) {}
         #[test] fn halves() { half(4); half(5); check(0); }",
    );
    repo.edit("check(n); n / 2", "n.div_ceil(2)").diff(&[]);
    let shown = repo.spectra(&["show"]).stdout;
    let roots: Vec<_> = shown.lines().filter_map(|line| line.split_once("root │ ")).collect();
    assert_eq!(roots, [("        ", "half(n = 5)")], "{shown}");
}

#[test]
fn show_lists_one_recording_and_its_spectra() {
    let repo = Repo::library(&PRICES.replace("price(4) >", "price(4) + price(4) >"));
    repo.spectra(&["record", "-o", "../run.spectra"]);
    let lines = |arguments: &[&str]| -> Vec<String> {
        let output = repo.spectra(&[&["show", "../run.spectra"], arguments].concat());
        output.stdout.lines().skip(1).map(|line| line.trim().to_owned()).collect()
    };
    let (price, rate) = ("price(entry(4), exit(4, 12))", "rate(entry(4), exit(4, 3))");
    assert_eq!(lines(&[])[1..3], ["│ price(n = 4) -> 12", "│ │ rate(n = 4) -> 3"]);
    assert_eq!(lines(&["--spectrum", "hit"]), [price, rate]);
    assert_eq!(lines(&["--spectrum", "count", "-f", "rate"]), [format!("2 {rate}")]);
    assert_eq!(lines(&["--spectrum", "trace"]), [price, rate, price, rate]);
}

#[test]
fn an_acceptance_has_a_file_of_its_own_and_covers_one_edit() {
    let repo = changed_prices();
    let own = "# Ours.\nfloat-tolerance = 1e-9 # and why";
    repo.write(SETTINGS, own).diff(&[]).assert_roots(&[RATE]);
    assert_eq!(repo.spectra(&["accept", "--reason", "the \"new\" tariff"]).code, Some(0));
    // Users commit these hashes, so every release must compute the same.
    let added = "[[accept]]\nfunction = \"app::rate\"\nreason = 'the \"new\" tariff'\nedit = \"f033fb83\"\nbehaviour = [\"6ac85afc\"]\n";
    let files = fs::read_dir(repo.root.join(".config/spectra/accepted")).unwrap();
    assert_eq!(
        Vec::from_iter(files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap())),
        [added]
    );
    assert_eq!(fs::read_to_string(repo.root.join(SETTINGS)).unwrap(), own);

    repo.diff(&[]).assert_quiet();
    repo.edit("fn rate", "\n// Only moved.\nfn rate").diff(&[]).assert_quiet();
    repo.edit("{ 4 }", "{ 5 }").diff(&[]).assert_roots(&[RATE]);
}

#[test]
fn roots_are_accepted_one_by_one_or_all_at_once() {
    let repo = Repo::shipping();
    repo.diff(&[]);
    repo.spectra(&["accept", "--reason", "x"]).assert_refused(&["billed_kilos", "--all"]);
    repo.spectra(&["accept", "billed_kilos", "--reason", "rounds down"]);
    repo.diff(&[]).assert_roots(&["observable follower shipping::arrival_day"]);
    repo.spectra(&["accept", "--all", "--reason", "faster vans"]);
    repo.diff(&[]).assert_quiet();
}

#[test]
fn help_has_examples_and_shells_get_completions() {
    let repo = Repo::empty();
    for command in [
        "diff", "show", "accept", "record", "compare", "bisect", "flaky", "order", "minimize",
        "replay",
    ] {
        assert!(repo.spectra(&[command, "--help"]).stdout.contains("Examples:\n  cargo "));
    }
    for shell in ["bash", "zsh", "fish"] {
        assert!(repo.spectra(&["completions", shell]).stdout.contains("fail-on"));
    }
}
