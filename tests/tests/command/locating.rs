//! The right root under real changes, and silence under refactoring.

use crate::{PRICES, RATE};
use spectra_tests::Repo;

const BEFORE: &str = "
pub struct Order { items: Vec<u32>, express: bool }
pub enum Speed { Slow, Fast }
impl Order {
    pub fn new(items: &[u32]) -> Order { Order { items: items.to_vec(), express: true } }
    pub fn total(&self) -> u32 { subtotal(&self.items) + postage(self.speed()) }
    fn speed(&self) -> Speed { if self.express { Speed::Fast } else { Speed::Slow } }
}
fn subtotal(items: &[u32]) -> u32 { items.iter().map(|&item| rounded(item)).sum() }
fn rounded(cents: u32) -> u32 { cents / 5 * 5 }
fn postage(speed: Speed) -> u32 { match speed { Speed::Fast => 900, Speed::Slow => 400 } }
#[test] fn totals() { assert!(Order::new(&[103, 258]).total() > 0); }
";

/// Moved, renamed, extracted and inlined; a new field, parameter, variant name and representation.
const AFTER: &str = "
pub struct Order { items: std::collections::VecDeque<u64>, express: u8, notes: String }
pub enum Speed { Slow, Express }
impl Order {
    pub fn new(items: &[u32]) -> Order { Order { items: items.iter().map(|&n| n.into()).collect(), express: 1, notes: String::new() } }
    pub fn total(&self) -> u32 {
        let mut sum = fees::postage(self.pace(), 0);
        for &item in self.items.iter().rev() { sum += fees::rounded(item as u32); }
        sum
    }
    fn pace(&self) -> Speed { if self.express > 0 { Speed::Express } else { Speed::Slow } }
}
mod fees {
    pub fn rounded(cents: u32) -> u32 { cents - remainder(cents) }
    fn remainder(cents: u32) -> u32 { cents % 5 }
    pub fn postage(speed: crate::Speed, extra: u32) -> u32 { extra + tariff(matches!(speed, crate::Speed::Express)) }
    fn tariff(is_fast: bool) -> u32 { if is_fast { 900 } else { 400 } }
}
#[test] fn totals() { assert!(Order::new(&[103, 258]).total() > 0); }
";

#[test]
fn a_refactoring_is_quiet_and_a_change_on_top_of_it_is_found() {
    let repo = Repo::library(BEFORE);
    repo.write("src/lib.rs", AFTER).diff(&[]).assert_quiet();
    let moved = repo.edit("cents - remainder", "cents + remainder").diff(&[]);
    assert_eq!(moved.roots(), ["observable container app::fees::rounded"]);
    let extracted = repo.write("src/lib.rs", AFTER).edit("900", "950").diff(&[]);
    // Only its caller can be compared, and the literal that the edit lost repairs it.
    let root =
        &extracted.assert_roots(&["observable container app::fees::tariff"]).json()["roots"][0];
    assert!(
        root["certainty"] == "suspected" && root["alternatives"][0] == "app::Order::total",
        "{root:#}"
    );
}

/// Each module's work moves into a new function, beyond something that cannot be compared.
const PLAIN: &str = r#"
pub mod wrapped {
    pub struct Scanner { pub line: u32, pub is_stuck: bool }
    pub fn start() -> Scanner { Scanner { line: 1, is_stuck: false } }
    #[test] fn starts() { start(); }
}
pub mod bytes {
    pub fn blank(text: &str) -> String { text.trim().to_owned() }
    #[test] fn blanks() { blank(" x"); }
}
pub mod output {
    pub fn total(n: u32) -> u32 { let mut sum = 0; scale(n, &mut sum); sum }
    fn scale(n: u32, sum: &mut u32) { *sum = plus(*sum, n * 60) }
    fn plus(a: u32, b: u32) -> u32 { a + b }
    #[test] fn totals() { total(7); }
}
pub mod cursor {
    pub struct Cursor(*const u8);
    macro_rules! take { ($cursor:expr, $n:expr) => { unsafe {
        let text = std::slice::from_raw_parts($cursor.0, $n);
        $cursor.0 = $cursor.0.add($n);
        String::from_utf8_lossy(text).into_owned()
    } } }
    fn rest(cursor: &mut Cursor) -> String { take!(cursor, 2) }
    pub fn parse(text: &str) -> [String; 2] { let mut cursor = Cursor(text.as_ptr()); [take!(cursor, 4), rest(&mut cursor)] }
    #[test] fn parses() { parse("POST/a"); }
}
pub mod unseen {
    macro_rules! give { ($value:expr) => { return $value } }
    pub fn outer(n: u32) -> u32 { middle(n) }
    #[track_caller] fn middle(n: u32) -> u32 { let big = n + 100_000; give!(big) }
    #[test] fn gives() { outer(1); }
}"#;

#[test]
fn a_value_is_followed_into_the_new_function_that_made_it() {
    let repo = Repo::library(PLAIN);
    for (from, to) in [
        ("pub struct Scanner {", "pub struct Scanner(pub Inner); pub struct Inner {"),
        ("{ Scanner { line", "{ Scanner(inner()) } fn inner() -> Inner { Inner { line"),
        (
            "text.trim().to_owned() }",
            "String::from_utf8(trim(text.as_bytes())).unwrap() } fn trim(text: &[u8]) -> Vec<u8> { text[1..].to_vec() }",
        ),
        (
            "sum: &mut u32) { *sum = plus(*sum, n * 60) }",
            "out: &mut u32) { add(n * 60, out) } fn add(n: u32, out: &mut u32) { *out = plus(*out, n) }",
        ),
        (
            "[take!(cursor, 4), rest(&mut cursor)] }",
            "[method(&mut cursor), rest(&mut cursor)] } fn method(cursor: &mut Cursor) -> String { take!(cursor, 3 + 1) }",
        ),
        (
            "n + 100_000; give!(big) }",
            "grow(n); give!(big) } fn grow(n: u32) -> u32 { n + 100_000 }",
        ),
    ] {
        repo.edit(from, to);
    }
    repo.diff(&[]).assert_quiet();
    repo.edit("false", "true").edit("[1..]", "[2..]").edit("* 60", "* 61").edit("3 + 1", "3");
    let output = repo.edit("100_000", "200_000").diff(&[]);
    let roots = output.json()["roots"].as_array().unwrap().clone();
    let first = |test: &str| {
        let root = roots.iter().find(|root| root["tests"][0] == test);
        root.map(|root| root["function"].as_str().unwrap())
    };
    assert_eq!(
        ["wrapped::starts", "bytes::blanks", "output::totals", "cursor::parses", "unseen::gives"]
            .map(first),
        [
            "app::wrapped::inner",
            "app::bytes::trim",
            "app::output::scale",
            "app::cursor::method",
            "app::unseen::grow"
        ]
        .map(Some),
        "{}",
        output.stdout
    );
}

#[test]
fn two_changes_in_one_test_give_two_roots() {
    let repo = Repo::library(BEFORE);
    let mut roots =
        repo.edit("cents / 5 * 5", "cents / 10 * 10").edit("900", "950").diff(&[]).roots();
    roots.sort();
    assert_eq!(roots, ["observable container app::postage", "observable container app::rounded"]);
}

#[test]
fn an_unedited_root_names_the_constant_it_owes_its_change_to() {
    let repo = Repo::library(&format!(
        "const BASE: u32 = 1;\nconst SMALL: u32 = BASE + 2;{}",
        PRICES.replace("{ 3 }", "{ SMALL }")
    ));
    let report = repo.edit("BASE: u32 = 1", "BASE: u32 = 2").diff(&[]).assert_roots(&[RATE]).json();
    assert_eq!(report["roots"][0]["owes"], serde_json::json!(["BASE, edited at src/lib.rs:1"]));
}

#[test]
fn changed_tests_are_listed_and_unchecked_edits_too() {
    let repo = Repo::library(&format!(
        "{PRICES} pub fn idle() -> u8 {{ 1 }} #[test] fn old() {{ price(1); }}"
    ));
    repo.edit("price(4)", "price(40)")
        .edit("fn old() { price(1)", "fn young() { price(2)")
        .edit("{ 1 }", "{ 2 }")
        .edit("n * rate(n)", "rate(n) * n");
    let found = repo.diff(&[]);
    assert_eq!(found.assert_quiet().test("is_positive")["edited"], true);
    assert_eq!(
        (&found.test("old")["new"], &found.test("young")["added"]),
        (&"absent".into(), &true.into())
    );
    let unchecked = &found.json()["unchecked"];
    assert_eq!(
        (&unchecked["not_run"][0]["function"], &unchecked["no_difference"][0]["function"]),
        (&"app::idle".into(), &"app::price".into())
    );
}

#[test]
fn one_sides_integration_tests_can_run_on_both() {
    let repo = Repo::library(PRICES);
    repo.edit("{ 2 }", "{ 1 }").write("tests/bulk.rs", "#[test] fn bulk() { app::price(50); }");
    repo.diff(&["--tests-from", "base"]).assert_quiet();
    repo.diff(&["--tests-from", "new"]).assert_roots(&[RATE]);
}

#[test]
fn a_newly_failing_test_is_a_finding_without_a_root() {
    let repo = Repo::library(PRICES);
    let printed = repo.edit("> 0)", "> 99)").spectra(&["diff"]);
    assert!(
        printed.code == Some(1)
            && printed.stdout.contains("is_positive now fails; its own code was edited"),
        "{printed:?}"
    );
}
