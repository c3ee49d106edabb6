//! `diff` records only the edit at first, where it can in one build, and loses no finding by that.

use crate::PRICES;
use spectra_tests::{Output, Repo, manifest, run};

fn builds(output: &Output) -> usize {
    output.stderr.lines().filter(|line| line.trim_start().starts_with("Building")).count()
}

#[test]
fn a_harmless_edit_takes_as_few_builds_as_it_allows() {
    let repo = Repo::library(&format!(
        "{PRICES} const LIMIT: u8 = 2; #[test] fn far() {{ assert!(LIMIT > 1); }}"
    ));
    repo.edit("{ 3 }", "{ 1 + 2 }");
    let one = repo.spectra(&["diff"]);
    assert_eq!((one.code, builds(&one)), (Some(0), 1), "{one:#?}");
    assert!(
        one.stderr.contains("1 test on both")
            && one.stdout.contains("no deviation in 2 tests\n")
            && one.stdout.contains("1 of 1 edited line ran"),
        "{one:#?}"
    );
    repo.edit("u8 = 2", "u8 = 1 + 1");
    let two = repo.spectra(&["diff"]);
    assert_eq!((two.code, builds(&two)), (Some(0), 2), "{two:#?}");
    repo.edit("const LIMIT", "#[deny(unused_mut)] const LIMIT");
    let three = repo.spectra(&["diff"]);
    assert_eq!((three.code, builds(&three)), (Some(0), 2), "{three:#?}");
    repo.edit("fn rate(", "#[deny(unused_variables)] pub fn idle(unused: u8) {} fn rate(");
    repo.spectra(&["diff"]).assert_refused(&["unused variable"]);
}

#[test]
fn a_test_that_two_light_builds_clear_is_not_recorded_again_and_prose_gets_no_search() {
    let others = String::from_iter(
        (0..20).map(|n| format!("#[test] fn z{n}() {{ assert_eq!(idle({n}), {n}); }}")),
    );
    let repo = Repo::library(&format!(
        "const RATE: u8 = 3; pub fn rate() -> u8 {{ RATE }} pub fn idle(n: u8) -> u8 {{ n }} #[test] fn a() {{ rate(); }} {others}"
    ));
    let prose = repo.write("README.md", "Rates.").diff(&["--explore"]);
    assert!(prose.assert_quiet().stdout.contains("no input was varied"), "{prose:#?}");
    let found = repo.edit("= 3", "= 4").spectra(&["diff", "--no-prove"]);
    assert!(
        found.stdout.contains("1 root in 1 of ") && found.stderr.contains("Running 1 test on both"),
        "{found:#?}"
    );
}

#[test]
fn docs_take_one_build_and_a_helper_that_lends_its_argument_is_still_observed() {
    let repo = Repo::library(
        r#"//! Counts.
        /** A count. */ #[derive(Debug)] pub struct Count<'c>(pub &'c mut u8);
        #[derive(Clone, Copy)] pub enum Step { One = 1 }
        pub fn counted<'c>(n: &'c mut u8) -> Count<'c> { *n += 1; Count(n) }
        pub fn step() -> u8 { Step::One as u8 }
        #[cfg(test)] fn lends<'c>(n: &'c mut u8, kept: &mut Vec<Count<'c>>) { step(); kept.push(counted(n)); }
        #[test] fn counts() { lends(&mut 0, &mut vec![]); }"#,
    );
    let docs = repo.edit("Counts.", "Adds.").edit("A count.", "A sum.").spectra(&["diff"]);
    assert_eq!((docs.code, builds(&docs)), (Some(0), 1), "{docs:#?}");
    let harmless = repo.edit("One = 1", "One = 2 - 1").spectra(&["diff"]);
    assert_eq!((harmless.code, builds(&harmless)), (Some(0), 2), "{harmless:#?}");
    let changed = repo.edit("2 - 1", "2").spectra(&["diff", "--no-prove"]);
    assert_eq!(changed.code, Some(1), "{changed:#?}");
}

#[test]
fn a_noisy_test_far_from_the_edit_is_not_recorded_again_and_stays_unknown() {
    let repo = Repo::library(
        r#"const RATE: u8 = 3; pub fn rate() -> u8 { RATE } pub fn process() -> u32 { std::process::id() }
        #[test] fn a_noisy() { assert!(process() > 0); } #[test] fn rated() { rate(); }"#,
    );
    let found = repo.edit("= 3", "= 4").spectra(&["diff", "--no-prove", "--format=json"]);
    assert!(found.stderr.contains("Running 1 test on both"), "{found:#?}");
    assert_eq!(
        ["a_noisy", "rated"].map(|name| found.test(name)["verdict"].clone()),
        ["unknown", "differs"]
    );
}

#[test]
fn a_slow_race_that_looks_steady_for_two_runs_needs_no_whole_trees() {
    // The versions take turns, so each has a zone of its own until the sixth run.
    let source = r#"fn rate(zone: u32) -> u32 { zone + 3 }
        pub fn poll() {
            let turn = (0..).find(|turn| std::fs::create_dir(format!("TURNS{turn}")).is_ok()).unwrap();
            std::thread::sleep(std::time::Duration::from_millis(600));
            rate(if turn < 5 { turn % 2 } else { turn });
        }
        #[test] fn polls() { poll(); }"#;
    let repo = Repo::library("");
    let turns = repo.outer.path().join("turn");
    repo.write("src/lib.rs", &source.replace("TURNS", turns.to_str().unwrap())).commit();
    let done = repo.edit("zone + 3", "3 + zone").spectra(&["diff", "--tests", "--format=json"]);
    assert_eq!((done.code, builds(&done)), (Some(0), 1), "{done:#?}");
    assert_eq!(done.test("polls")["verdict"], "unknown");
}

#[test]
fn a_slow_test_that_does_not_run_the_edit_runs_once() {
    let repo = Repo::library(&format!(
        r#"{PRICES} #[test] fn slow() {{ std::thread::sleep(std::time::Duration::from_secs(16)); }}"#
    ));
    let done = repo.edit("{ 3 }", "{ 1 + 2 }").spectra(&["diff", "--tests"]);
    assert!(done.code == Some(0) && done.stderr.contains("1 test on both"), "{done:#?}");
    assert_eq!(done.stderr.matches("as `cargo test` does").count(), 1, "{done:#?}");
}

#[test]
fn a_child_with_an_empty_environment_does_not_hide_an_edit() {
    let repo = Repo::empty();
    repo.write("Cargo.toml", &manifest("app"));
    repo.write("src/main.rs", "fn main() { println!(\"{}\", 3); }");
    let test = r#"#[test] fn runs() {
        let output = std::process::Command::new("env").args(["-i", env!("CARGO_BIN_EXE_app")]).output().unwrap();
        assert!(!output.stdout.is_empty());
    }"#;
    repo.write("tests/runs.rs", test).commit();
    repo.edit_file("src/main.rs", "3", "4");
    let output = repo.spectra(&["diff", "--no-prove"]);
    assert_eq!(output.code, Some(1), "{output:#?}");
}

#[test]
fn what_one_test_leaves_in_a_static_or_a_file_does_not_hide_an_edit() {
    let repo = Repo::library(
        r#"fn rate() -> u32 { 3 }
        pub fn kept() -> u32 { static RATE: std::sync::OnceLock<u32> = std::sync::OnceLock::new(); *RATE.get_or_init(rate) }
        pub fn stored() -> String {
            let made = |_| { std::fs::write("rate", rate().to_string()).unwrap(); rate().to_string() };
            std::fs::read_to_string("rate").unwrap_or_else(made)
        }
        #[test] fn first() { assert!(kept() > 0); }
        #[test] fn second() { assert!(kept() > 1); }
        #[test] fn stores() { assert!(!stored().is_empty()); }"#,
    );
    repo.edit("{ 3 }", "{ 4 }");
    let report =
        repo.spectra(&["diff", "--no-prove", "--format=json", "--", "--skip=stores"]).json();
    assert_eq!(report["roots"][0]["tests"].as_array().map(Vec::len), Some(2), "{report}");
    let output = repo.spectra(&["diff", "--no-prove", "--", "stores"]);
    assert!(output.code == Some(1) && !output.stderr.contains("as one"), "{output:#?}");
}

#[test]
fn a_finding_in_a_body_takes_one_more_build_and_is_proved_against_the_bases_program() {
    let repo = Repo::empty();
    repo.write("Cargo.toml", &manifest("app"));
    let main = r#"fn rate() -> u8 { 3 } fn fee() -> u8 { 5 }
        fn main() { println!("{}", if std::env::args().count() > 1 { rate() } else { fee() }); }"#;
    let run = r#"fn run(words: &[&str]) -> Vec<u8> {
        std::process::Command::new(env!("CARGO_BIN_EXE_app")).args(words).output().unwrap().stdout
    }"#;
    // All but the first witness run on the base after an experiment has replaced the program.
    let tests = (0..4).map(|n| {
        format!("#[test] fn rate{n}() {{ run(&[\"x\"]); }} #[test] fn fee{n}() {{ run(&[]); }}")
    });
    repo.write("src/main.rs", main)
        .write("tests/runs.rs", &format!("{run} {}", String::from_iter(tests)))
        .commit();
    repo.edit_file("src/main.rs", "{ 3 }", "{ 4 }").edit_file("src/main.rs", "{ 5 }", "{ 6 }");
    let output = repo.spectra(&["diff", "--format=json"]);
    assert_eq!((output.code, builds(&output)), (Some(1), 2), "{output:#?}");
    let roots = output.json()["roots"].as_array().unwrap().clone();
    let shown = |root: &serde_json::Value| {
        format!(
            "{} {} {}",
            root["function"],
            root["certainty"],
            root["tests"].as_array().unwrap().len()
        )
    };
    assert_eq!(
        std::collections::BTreeSet::from_iter(roots.iter().map(shown)),
        [r#""app::fee" "confirmed" 4"#, r#""app::rate" "confirmed" 4"#].map(String::from).into()
    );
}

#[test]
fn versions_get_a_build_each_if_only_whole_trees_show_that_the_base_leaves_a_file() {
    // The light runs stop at the first test, before the second has run on the base.
    let repo = Repo::library(
        r#"pub fn rate() -> u8 { 3 }
        pub fn save() { std::fs::write("saved", "").unwrap(); }
        #[test] fn a() { assert_eq!(rate(), 3); }
        #[test] fn b() { save(); let _found = std::path::Path::new("saved").exists(); }"#,
    );
    repo.edit("{ 3 }", "{ 4 }").edit(r#"std::fs::write("saved", "").unwrap();"#, "");
    let output = repo.spectra(&["diff", "--no-prove", "--format=json", "--", "--test-threads=1"]);
    assert_eq!((output.code, builds(&output)), (Some(1), 4), "{output:#?}");
    assert_eq!(output.test("b")["verdict"], "differs");
}

#[test]
#[cfg(unix)]
fn only_the_tests_that_ran_while_a_child_was_in_the_edit_are_recorded() {
    let repo = Repo::empty();
    repo.write("Cargo.toml", &manifest("app"));
    repo.write("src/main.rs", "fn rate() -> u8 { 3 } fn main() { std::env::args().skip(1).for_each(|_| println!(\"{}\", rate())); }");
    let test = |n| {
        let words = if n == 5 { r#".arg("x")"# } else { "" };
        format!(
            r#"#[test] fn t{n}() {{ std::process::Command::new(env!("CARGO_BIN_EXE_app")){words}.output().unwrap(); }}"#
        )
    };
    repo.write("tests/runs.rs", &String::from_iter((0..10).map(test))).commit();
    let diff = |to: &str| {
        repo.git(&["checkout", "."]);
        repo.edit_file("src/main.rs", "{ 3 }", to).spectra(&[
            "diff",
            "--no-prove",
            "--",
            "--test-threads=1",
        ])
    };
    let (harmless, slip) = (diff("{ 1 + 2 }"), diff("{ 4 }"));
    assert!(
        harmless.code == Some(0) && harmless.stderr.contains("1 test on both"),
        "{harmless:#?}"
    );
    assert!(slip.code == Some(1) && slip.stdout.contains("t5"), "{slip:#?}");
}

/// A library with `PRICES`, and a test program for each of these texts.
fn with_programs(programs: [(&str, &str); 2]) -> Repo {
    let repo = Repo::library(PRICES);
    for (name, test) in programs {
        repo.write(&format!("tests/{name}.rs"), &format!("#[test] fn {name}() {{ {test} }}"));
    }
    repo.commit();
    repo
}

/// How often a test program has been built with this `name`, in any scratch tree.
fn times_built(output: &Output, name: &str) -> usize {
    let commands = output.stderr.lines().filter(|line| line.contains("--list --format terse`"));
    commands.filter(|line| line.contains(&format!("/{name}-"))).count()
}

fn logged_diff(repo: &Repo) -> Output {
    run(repo.command(&["diff", "--no-prove", "--format=json"]).env("SPECTRA_LOG", "debug"))
}

#[test]
fn only_a_program_that_fails_as_it_is_recorded_gets_a_plain_build() {
    let size = "let future = async {}; assert_eq!(size_of_val(&future), 1);";
    let repo = with_programs([("size", size), ("other", "app::price(1);")]);
    let output = logged_diff(repo.edit("{ 3 }", "{ 1 + 2 }"));
    assert_eq!(output.assert_quiet().test("size")["new"], "passed");
    assert_eq!(["size", "other"].map(|name| times_built(&output, name)), [3, 1]);
}

#[test]
fn a_new_failure_needs_no_plain_build_and_no_whole_tree_of_a_program_far_from_it() {
    let repo = with_programs([("near", "assert_eq!(app::price(1), 3);"), ("far", "")]);
    let output = logged_diff(repo.edit("{ 3 }", "{ 4 }"));
    assert_eq!([&output.test("near")["new"], &output.test("far")["new"]], ["failed", "passed"]);
    assert_eq!(["near", "far"].map(|name| times_built(&output, name)), [2, 1]);
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn a_flood_on_standard_error_is_dropped_but_for_a_panic() {
    let repo = Repo::library(
        r#"pub fn flood() { (0..50_000).for_each(|_| eprintln!("x")); }
        #[test] fn talks() { flood(); panic!("{} parts in ten", std::fs::read("/proc/self/fd/2").unwrap().len() / 10_000); }"#,
    );
    let output = repo.spectra(&["trace", "talks"]);
    assert!(output.stdout.contains("3 parts in ten"), "{output:#?}");
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn only_a_backtrace_that_nobody_reads_is_dropped() {
    let repo = Repo::empty();
    repo.write("Cargo.toml", &manifest("app")).write("src/main.rs", "fn main() { panic!() }");
    let test = r#"#[test] fn panics() {
        let _ = std::panic::catch_unwind(|| panic!());
        let child = std::process::Command::new(env!("CARGO_BIN_EXE_app")).output().unwrap().stderr;
        let asked = std::backtrace::Backtrace::capture().status();
        let has_trace = |text: Vec<u8>| String::from_utf8_lossy(&text).contains("stack backtrace:");
        panic!("{:?}", ([std::fs::read("/proc/self/fd/2").unwrap(), child].map(has_trace), asked));
    }"#;
    repo.write("tests/runs.rs", test).commit();
    let output = run(repo.command(&["trace", "panics"]).env("RUST_BACKTRACE", "1"));
    assert!(output.stdout.contains("([false, true], Captured)"), "{output:#?}");
}

#[test]
fn a_test_that_sleeps_is_not_taken_for_a_deadlock() {
    let sleep = "app::price(1); std::thread::sleep(std::time::Duration::from_secs(4));";
    let output =
        logged_diff(with_programs([("sleeps", sleep), ("far", "")]).edit("{ 3 }", "{ 1 + 2 }"));
    assert_eq!(output.assert_quiet().stderr.matches(r#"ran test="sleeps""#).count(), 2);
}

#[test]
fn a_macro_that_takes_two_types_and_no_more_does_not_cost_the_light_build() {
    let repo = Repo::library(&format!(
        "{PRICES}
        macro_rules! cfg_either {{ ($a:item $b:item) => {{ #[cfg(unix)] $a #[cfg(not(unix))] $b }} }}
        cfg_either! {{
            pub struct Digit(pub u32);
            /// The other.
            pub struct Digit(pub u64);
        }}"
    ));
    let output = repo.edit("{ 3 }", "{ 1 + 2 }").spectra(&["diff", "--format=json"]);
    assert_eq!(builds(output.assert_quiet()), 1, "{output:#?}");
}

#[test]
fn a_doctest_that_expands_a_recorded_function_needs_no_plain_build() {
    let repo = Repo::library(
        "/// ```
        /// app::priced!(tea);
        /// assert_eq!(tea(), 3);
        /// ```
        #[macro_export]
        macro_rules! priced { ($name:ident) => { pub fn $name() -> u32 { 3 } } }
        priced!(coffee);
        pub fn total() -> u32 { coffee() }
        #[test] fn adds() { assert_eq!(total(), 3); }",
    );
    let output = repo.edit("{ 3 }", "{ 1 + 2 }").spectra(&["diff", "--format=json"]);
    assert!(!output.assert_quiet().stderr.contains("plain cargo"), "{output:#?}");
    assert_eq!(output.json()["passing_doctests"], 1);
}

#[test]
fn a_package_that_the_edit_cannot_reach_is_left_out_with_affected() {
    let repo = Repo::empty();
    repo.write("Cargo.toml", "[workspace]\nresolver = \"2\"\nmembers = [\"a\", \"b\", \"c\"]\n");
    for (name, more) in [("a", ""), ("b", "[dev-dependencies]\na.path = \"../a\"\n"), ("c", "")] {
        repo.write(
            &format!("{name}/Cargo.toml"),
            &format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n{more}"),
        );
        repo.write(&format!("{name}/src/lib.rs"), PRICES);
    }
    repo.write("c/build.rs", "does not compile").commit();
    repo.edit_file("a/src/lib.rs", "{ 3 }", "{ 1 + 2 }");
    let output = repo.spectra(&["diff", "--affected", "--format=json"]);
    assert_eq!(output.code, Some(0), "{output:#?}");
    assert_eq!(output.json()["tests"].as_array().map(Vec::len), Some(2));
}
