use serde_json::json;
use spectra_tests::Repo;

/// `is_warm` is false on every third run, as counted in a file outside the repository.
const CACHE: &str = r#"
fn turn() -> usize {
    let path = "COUNTER";
    let turns = std::fs::read(path).unwrap_or_default().len();
    std::fs::write(path, vec![0; turns + 1]).unwrap();
    turns
}
pub fn is_warm() -> bool { turn() % 3 != 1 }
pub fn latency(is_warm: bool) -> u32 { if is_warm { 1 } else { 90 } }
#[test] fn is_quick() { assert!(latency(is_warm()) < 10); }
#[test] fn is_steady() { latency(true); }
#[test] fn is_broken() { assert_eq!(latency(true), 0); }
"#;

#[test]
fn a_flake_is_explained_remembered_and_no_regression() {
    let repo = Repo::library("");
    let counter = repo.outer.path().join("counter");
    repo.write("src/lib.rs", &CACHE.replace("COUNTER", counter.to_str().unwrap())).commit();

    let output = repo.spectra(&["flaky", "--format=json"]);
    let found = output.json();
    assert_eq!((output.code, &found["failing"]), (Some(1), &json!(["is_broken"])));
    assert_eq!(found["flaky"].as_array().unwrap().len(), 1);
    let flake = &found["flaky"][0];
    assert_eq!([&flake["test"], &flake["failures"]], [&json!("is_quick"), &json!(3)]);
    assert_eq!(flake["function"], "app::is_warm", "{found:#}");

    assert_eq!(repo.diff(&[]).assert_quiet().test("is_quick")["known_flake"], true);
    assert_eq!(repo.spectra(&["flaky", "--", "is_steady"]).code, Some(0));
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn varied_seeds_expose_a_test_that_relies_on_map_order() {
    let repo = Repo::library(
        "pub fn first(keys: [u8; 2]) -> u8 { *std::collections::HashSet::from(keys).iter().next().unwrap() }
         #[test] fn is_one() { assert_eq!(first([1, 2]), 1); }",
    );
    let report = repo.spectra(&["flaky"]).stdout;
    for phrase in ["flaky: is_one failed", "app::first behaves differently", "- 1", "+ 2"] {
        assert!(report.contains(phrase), "{report}");
    }
}
