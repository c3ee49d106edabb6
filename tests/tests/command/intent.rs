//! Changes that the edit's own tests ask for, and those that are accepted.

#![cfg(target_os = "linux")]

use spectra_tests::{Output, Repo};

const PAGES: &str = r#"
pub fn pages(items: u32) -> u32 {
    let whole = items / 10;
    if items > 500 { 50 } else { whole }
}
pub fn title(items: u32) -> String { format!("{items} items") }
#[test] fn some() { assert!(pages(25) > 0 && pages(900) > 0); assert!(title(20).starts_with("20")); }
"#;

/// A fix of `pages`, with its test.
fn fixed() -> Repo {
    let repo = Repo::library(PAGES);
    let test = r#"#[test] fn partial() { title(21); assert_eq!(pages(21), 3); } #[test] fn some"#;
    repo.edit("items / 10", "items.div_ceil(10)").edit("#[test] fn some", test);
    repo
}

/// The exit code, and each root with whether it is declared.
fn verdict(output: &Output) -> String {
    let roots = output.json()["roots"].as_array().unwrap().clone();
    let roots = roots
        .iter()
        .map(|root| format!(" {}:{} {}", root["function"], root["lines"][0], root["declared"]));
    format!("{}{}", output.code.unwrap(), String::from_iter(roots).replace('"', ""))
}

#[test]
fn a_fix_with_its_test_passes_and_a_slip_beside_it_or_inside_it_fails() {
    let repo = fixed();
    let output = repo.diff(&[]);
    assert_eq!(verdict(&output), "0 app::pages:3 true");
    assert_eq!(output.json()["roots"][0]["tests"].as_array().unwrap().len(), 2);
    assert_eq!(repo.diff(&["--deny-declared", "--no-prove"]).code, Some(1));
    assert_eq!(
        verdict(&repo.edit("} items", "} itmes").diff(&[])),
        "1 app::title:6 false app::pages:3 true"
    );
    repo.edit("} itmes", "} items").edit("{ 50 }", "{ 51 }");
    assert_eq!(verdict(&repo.diff(&[])), "1 app::pages:4 false");
}

#[test]
fn a_doctest_declares_a_fix_but_no_slip_inside_it_and_none_that_the_base_cannot_compile() {
    let repo = Repo::library(PAGES);
    let doctest = "/// ```\n/// assert_eq!(app::pages(21), 3);\n/// ```\npub fn pages";
    repo.edit("items / 10", "items.div_ceil(10)").edit("pub fn pages", doctest);
    let output = repo.diff(&[]);
    assert_eq!(verdict(&output), "0 app::pages:6 true");
    assert!(output.json()["roots"][0]["declared_by"][0].as_str().unwrap().ends_with("at_line_2"));
    assert_eq!(verdict(&repo.edit("{ 50 }", "{ 51 }").diff(&[])), "1 app::pages:7 false");
    repo.edit("{ 51 }", "{ 50 }").edit("pages(21)", "pages(app::ODD)");
    repo.edit("pub fn title", "pub const ODD: u32 = 21; pub fn title");
    assert_eq!(repo.diff(&["--no-prove"]).code, Some(1));
}

#[test]
fn a_constant_that_only_a_test_reads_is_the_root_itself() {
    let repo =
        Repo::library("pub const MOST: u32 = 3;\n#[test] fn most() { assert_eq!(MOST, 3); }");
    assert_eq!(verdict(&repo.edit("= 3", "= 4").diff(&[])), "1 app::MOST:1 false");
    assert_eq!(verdict(&repo.edit("MOST, 3", "MOST, 4").diff(&[])), "0 app::MOST:1 true");
}

#[test]
fn a_test_is_edited_through_its_own_constants_and_not_through_those_of_the_product() {
    let repo = Repo::library(
        "pub const MOST: u32 = 3;
        pub fn twice(n: u32) -> u32 { n * 2 }
        #[cfg(test)] const SAMPLE: u32 = 7;
        #[test] fn most() { println!(\"{}\", twice(MOST)); }
        #[test] fn sample() { println!(\"{}\", twice(SAMPLE)); }",
    );
    repo.spectra(&["record", "-o", "../base"]);
    repo.edit("= 3", "= 4").edit("= 7", "= 8").spectra(&["record", "-o", "../new"]);
    let output = repo.spectra(&["compare", "../base", "../new", "--format=json", "--no-prove"]);
    let tests = &output.json()["tests"];
    assert_eq!([&tests[0]["edited"], &tests[1]["edited"]], [false, true]);
    assert_eq!([&tests[0]["verdict"], &tests[1]["verdict"]], ["differs", "unknown"]);
}

#[test]
fn a_snapshot_declares_a_change_and_the_offered_test_does_too() {
    let source = r#"pub fn greet(name: &str) -> String { format!("Hi {name}") }
        #[test] fn greets() { assert_eq!(greet("Ada"), std::fs::read_to_string("src/snapshots/a.snap").unwrap()); }
        pub fn fee(grams: u32) -> u32 { grams / 100 }
        #[test] fn fees() { assert!(fee(500) > 0); }"#;
    let repo = Repo::library(source);
    repo.write("src/snapshots/a.snap", "Hi Ada").commit();
    repo.write("src/snapshots/a.snap", "Hello Ada").edit("Hi {", "Hello {").edit("/ 100", "/ 50");
    let output = repo.diff(&[]);
    assert_eq!(verdict(&output), "1 app::fee:3 false app::greet:1 true");
    let offered =
        output.json()["roots"][0]["declaring_test"]["source"].as_str().unwrap().to_owned();
    repo.edit("> 0); }", &format!("> 0); }}\n{offered}"));
    assert_eq!(repo.diff(&[]).code, Some(0), "{offered}");
}

#[test]
fn recordings_and_shares_give_the_answer_of_diff() {
    let repo = fixed();
    repo.spectra(&["record", "HEAD", "-o", "../base"]);
    repo.spectra(&["record", "-o", "../new"]);
    let compare = |flags: &[&str]| {
        repo.spectra(&[&["compare", "../base", "../new", "--format=json"], flags].concat())
    };
    assert_eq!(verdict(&compare(&[])), "0 app::pages:3 true");
    let other = compare(&["--release"]);
    assert!(other.code == Some(1) && other.stdout.contains("not given the flags"), "{other:?}");

    // With three shares, the two tests are apart.
    let share = |number| {
        repo.diff(&[&format!("--partition=hash:{number}/3"), "--save-share=../shares"]).code
    };
    let merged = || repo.spectra(&["report", "--shares=../shares", "--format=json"]);
    let first = [1, 2].map(share);
    merged().assert_refused(&["lacks share 3 of 3"]);
    assert!([first[0], first[1], share(3)].contains(&Some(1)));
    assert_eq!(verdict(&merged()), "0 app::pages:3 true");
    assert_eq!(merged().json()["compared"], 2);
}

#[test]
fn what_is_accepted_stays_quiet_and_two_branches_merge() {
    let repo = Repo::library(PAGES);
    let accept_on = |branch, from, to| {
        repo.git(&["checkout", "-qb", branch, "main"]);
        assert_eq!(repo.edit(from, to).diff(&["--report-only"]).code, Some(0));
        assert_eq!(repo.spectra(&["accept", "--all", "--reason", branch]).code, Some(0));
        repo.commit();
    };
    accept_on("one", "items / 10", "items / 5");
    accept_on("other", "} items", "} things");
    repo.git(&["merge", "-q", "--no-edit", "one"]);
    repo.diff(&["main"]).assert_quiet();
}
