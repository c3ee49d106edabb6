//! Types, imports and data files can be roots, and an edit that only leads to a slip is none.

use serde_json::{Value, json};
use spectra_tests::Repo;

/// The first root's function and certainty, and the first line of each of its edits.
fn first_root(repo: &Repo) -> Value {
    let report = repo.spectra(&["diff", "--format=json"]).json();
    let root = &report["roots"][0];
    let lines = root["edits"].as_array().into_iter().flatten().map(|edit| edit["lines"][0].clone());
    json!([root["function"], root["certainty"], Vec::from_iter(lines)])
}

#[test]
fn a_harmless_edit_that_leads_to_a_slip_is_named_beside_it() {
    let repo = Repo::library(
        "use std::cmp::max as pick;
        fn fast(n: u32) -> u32 { n * 2 }
        pub fn twice(n: u32) -> u32 { if n < 100 { n + n } else { fast(n) } }
        pub fn wider(n: u32) -> u32 { if n > 2 { n } else { 2 } }
        #[test] fn doubles() { assert!(twice(10) + wider(1) > 0); }",
    );
    repo.edit("n < 100", "n < 5").edit("n * 2 }", "n * n + 2 }");
    assert_eq!(first_root(&repo), json!(["app::fast", "confirmed", [2, 3]]));
    repo.commit().edit("if n > 2 { n } else { 2 }", "pick(n, 2)").edit("max as", "min as");
    assert_eq!(first_root(&repo), json!(["app::pick", "confirmed", [1, 4]]));
}

#[test]
fn a_type_is_undone_with_its_user_and_a_lost_destructor_is_named() {
    let repo = Repo::library(
        "use std::{cell::Cell, rc::Rc};
        pub struct Guard(Rc<Cell<bool>>);
        impl Drop for Guard { fn drop(&mut self) { self.0.set(false) } }
        pub struct Lock(Guard);
        pub fn lock(flag: &Rc<Cell<bool>>) -> Lock { Lock(Guard(flag.clone())) }
        #[test] fn frees() { let flag = Rc::new(Cell::new(true)); drop(lock(&flag)); assert!(!flag.get()); }",
    );
    repo.edit("Lock(Guard);", "Lock(Rc<Cell<bool>>);").edit("Guard(flag.clone())", "flag.clone()");
    assert_eq!(first_root(&repo), json!(["app::lock", "confirmed", [5, 4]]));
    let report = repo.spectra(&["report"]).stdout;
    assert!(report.contains("only the base calls app::<Guard as Drop>::drop"), "{report}");
}

#[test]
fn a_data_file_is_confirmed_on_its_line() {
    let repo = Repo::library(
        r#"pub fn rates() -> &'static str { include_str!("rates.txt") }
        #[test] fn lists() { assert!(!rates().is_empty()); }"#,
    );
    repo.write("src/rates.txt", "at 20\nde 19\n").commit().edit_file("src/rates.txt", "19", "91");
    assert_eq!(first_root(&repo), json!(["app::rates", "confirmed", [2]]));
}

#[test]
fn a_getter_in_new_code_leads_back_to_the_call_that_stored_its_value() {
    let test = "#[test] fn serves() { let mut seats = Seats::new(); seats.take(); assert!(seats.next() < 9); }";
    let repo = Repo::library(&format!(
        "pub struct Seats(u32);
        impl Seats {{ pub fn new() -> Self {{ Seats(1) }} pub fn take(&mut self) {{ self.0 += 1 }} pub fn next(&self) -> u32 {{ self.0 }} }} {test}"
    ));
    repo.write("src/lib.rs", &format!(
        "struct Run {{ start: u32, taken: u32 }}
        impl Run {{ fn shorten(&mut self) {{ self.taken += 1 }} fn lowest(&self) -> u32 {{ self.start }} }}
        pub struct Seats(Run);
        impl Seats {{ pub fn new() -> Self {{ Seats(Run {{ start: 1, taken: 0 }}) }} pub fn take(&mut self) {{ self.0.shorten() }} pub fn next(&self) -> u32 {{ self.0.lowest() }} }} {test}"
    ));
    assert_eq!(repo.diff(&["--no-prove"]).json()["roots"][0]["function"], "app::Run::shorten");
}
