//! Each test has one verdict, and plain cargo is the judge of how it ends.

use crate::{PRICES, RATE};
use spectra_tests::{Output, Repo, manifest, run};

/// `PRICES` and `more`, in which `OUTSIDE` stands for a folder beside the repository.
fn project(more: &str) -> Repo {
    let repo = Repo::library("");
    let outside = repo.outer.path().join("outside");
    std::fs::create_dir(&outside).unwrap();
    let source = PRICES.to_owned() + &more.replace("OUTSIDE", &format!("{outside:?}"));
    repo.write("src/lib.rs", &source).commit();
    repo
}

fn harmless(repo: &Repo) -> Output {
    repo.edit("n * rate(n)", "rate(n) * n").diff(&[])
}

const TURN: &str = r#"
pub fn turn() -> usize {
    let path = std::path::Path::new(OUTSIDE).join("turns");
    let turns = std::fs::read(&path).unwrap_or_default().len();
    std::fs::write(path, vec![0; turns + 1]).unwrap();
    turns
}"#;

#[test]
fn what_is_set_aside_or_not_run_is_unknown_and_says_why() {
    let repo = project(&format!(
        "{TURN} pub fn big(n: u32) -> u32 {{ n + 1 }}
        #[test] fn noisy() {{ turn(); big(2); }} #[test] fn steady() {{ big(1); }} #[test] #[ignore] fn ignored() {{}}"
    ));
    let found = repo.edit("{ 3 }", "{ 4 }").edit("n + 1", "1 + n").diff(&[]);
    let tests = ["is_positive", "steady", "noisy", "ignored"].map(|name| found.test(name));
    assert_eq!(
        tests.each_ref().map(|test| &test["verdict"]),
        ["differs", "same", "unknown", "unknown"]
    );
    assert!(
        tests[2]["note"].as_str().unwrap().contains("vary between runs")
            && tests[1]["note"].is_null()
    );
    assert_eq!(found.json()["roots"][0]["fails"], true);
}

#[test]
fn a_new_flake_is_a_finding_each_time_and_an_old_one_is_none() {
    let repo = project(&format!(
        "{TURN} #[test] fn exact() {{ assert_eq!(price(1), 3); }} #[test] fn exactly_steady() {{ price(10); }}"
    ));
    repo.edit("{ 3 }", "{ if turn() % 3 == 0 { 3 } else { 4 } }");
    for _ in 0..2 {
        let found = repo.diff(&["--", "exact"]);
        assert_eq!(
            (found.code, &found.test("exact")["newly_flaky"]),
            (Some(1), &true.into()),
            "{found:#?}"
        );
    }
    let found = repo.commit().edit("n * rate(n)", "rate(n) * n").diff(&["--", "exact"]);
    // By chance, it may fail in each of its few runs.
    let exact = found.assert_quiet().test("exact");
    assert!(exact["flaky"] == true || exact["base"] == "failed", "{exact}");
}

#[test]
fn a_flake_that_only_the_very_first_run_shows_is_not_forgotten() {
    let repo = project(&format!("{TURN} #[test] fn exact() {{ assert_eq!(price(1), 3); }}"));
    let is_recorded = "std::env::var_os(\"SPECTRA_VERSION\").is_some()";
    repo.edit("{ 3 }", &format!("{{ if {is_recorded} || turn() % 4 > 0 {{ 3 }} else {{ 4 }} }}"));
    let found = repo.diff(&["--", "exact"]);
    assert_eq!(
        (found.code, &found.test("exact")["newly_flaky"]),
        (Some(1), &true.into()),
        "{found:#?}"
    );
}

#[test]
fn tests_that_take_turns_or_name_things_at_random_are_compared() {
    let repo = project(
        r#"#[cfg(test)] fn round_trip(own: u32) {
            static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
            let (_turn, path) = (TURN.lock(), std::path::Path::new(OUTSIDE).join("shared"));
            std::fs::write(&path, price(own).to_string()).unwrap();
            std::thread::sleep(std::time::Duration::from_millis(50));
            assert_eq!(std::fs::read_to_string(path).unwrap(), (own * 3).to_string());
        }
        #[test] fn one() { round_trip(1) } #[test] fn two() { round_trip(2) }
        #[test] fn unique() {
            let name = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0);
            std::fs::create_dir(std::path::Path::new(OUTSIDE).join(name.to_string())).unwrap();
            assert_eq!(price(1), 3);
        }"#,
    );
    let verdicts =
        |found: &Output| ["one", "two", "unique"].map(|name| found.test(name)["verdict"].clone());
    // The random name is a value that the test receives, and it varies.
    assert_eq!(verdicts(harmless(&repo).assert_quiet()), ["same", "same", "unknown"]);
    assert_eq!(
        verdicts(repo.edit("{ 3 }", "{ 4 }").diff(&[]).assert_roots(&[RATE])),
        ["differs"; 3]
    );
}

#[test]
fn a_test_that_ends_the_shared_process_is_named() {
    let repo = project(
        "use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
        static USERS: AtomicU32 = AtomicU32::new(0);
        pub fn enter() { if USERS.fetch_add(1, SeqCst) == 9 { std::process::abort() } }
        #[test] fn a_first() { enter() } #[test] fn second() { enter() }",
    );
    let found = repo.edit("== 9", "== 1").diff(&["--", "--test-threads=1"]);
    let outcomes = ["a_first", "second", "is_positive"].map(|name| found.test(name)["new"].clone());
    assert_eq!((found.code, outcomes), (Some(1), ["passed", "crashed", "passed"].map(Into::into)));
}

#[test]
fn what_differs_between_any_two_builds_is_no_finding() {
    let repo = project(
        r#"pub fn built() -> &'static str { (env!("BUILT")) } #[test] fn banner() { built(); }"#,
    );
    let script =
        r#"fn main() { println!("cargo::rustc-env=BUILT={:?}", std::time::SystemTime::now()) }"#;
    harmless(repo.write("build.rs", script).commit()).assert_quiet();
    repo.edit(r#"(env!("BUILT"))"#, r#"env!("BUILT")"#)
        .edit("{ 3 }", "{ 4 }")
        .diff(&[])
        .assert_roots(&[RATE]);
}

#[test]
fn a_package_in_the_repository_is_the_users_code_and_a_vendored_one_is_never_stale() {
    let repo = project(
        "pub fn total() -> u32 { own::n() + patched::n() + vendored::n() } #[test] fn totals() { total(); }",
    );
    for (folder, name) in [("own", "own"), ("patched", "patched"), ("vendor/vendored", "vendored")]
    {
        repo.write(&format!("{folder}/Cargo.toml"), &manifest(name));
        repo.write(&format!("{folder}/src/lib.rs"), "pub fn n() -> u32 { 1 }");
    }
    let tables = "[dependencies]\nown.path = 'own'\npatched = '0.1'\nvendored = '0.1'\n[patch.crates-io]\npatched.path = 'patched'\n";
    repo.write("Cargo.toml", &(manifest("app") + tables))
        .write("vendor/vendored/.cargo-checksum.json", r#"{"files": {}}"#)
        .write(
            ".cargo/config.toml",
            "[source]\ncrates-io.replace-with = 'here'\nhere.directory = 'vendor'\n",
        )
        .commit();
    for (folder, root) in
        [("own", "own::n"), ("patched", "patched::n"), ("vendor/vendored", "app::total")]
    {
        let found = repo.edit_file(&format!("{folder}/src/lib.rs"), "1", "2").diff(&["--no-prove"]);
        found.assert_roots(&[&format!("observable container {root}")]);
        repo.git(&["checkout", "."]);
    }
}

#[test]
fn a_lint_that_both_versions_break_is_turned_off() {
    let repo = project("#[deny(unused_variables)] pub fn idle(unused: u32) {}");
    assert!(harmless(&repo).assert_quiet().stdout.contains("its lints were turned off"));
}

#[test]
fn an_edit_that_never_ran_is_not_called_free_of_deviations() {
    let repo = project("pub fn untested() -> u32 { 1 }");
    let found = run(repo.edit("{ 1 }", "{ 2 }").command(&["diff"]).env("SPECTRA_LOG", "debug"));
    assert!(
        found.code == Some(0) && found.stdout.contains("Summary the edit never ran"),
        "{found:?}"
    );
    assert!(
        found.stderr.contains("--message-format json") && found.stderr.contains("outcome=Passed")
    );
}
