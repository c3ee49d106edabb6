use crate::hazards::hazard;
use spectra_tests::Repo;

#[test]
fn clocks_addresses_and_races_are_quiet_and_a_change_beside_them_is_found() {
    let repo = hazard("noise");
    repo.commit();
    for _ in 0..3 {
        assert_ne!(
            repo.diff(&["--no-cache"]).assert_quiet().json()["noise"],
            serde_json::json!([])
        );
    }
    repo.edit("fetch_add(1", "fetch_add(2")
        .diff(&[])
        .assert_roots(&["observable container noise::ticket"]);
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn both_sides_get_one_seed_and_map_order_is_still_no_finding() {
    let repo = Repo::library(
        "pub fn keys(n: u32) -> Vec<u32> { (0..n).collect::<std::collections::HashSet<_>>().into_iter().collect() }
        #[test] fn lists() { assert_eq!(keys(20).len(), 20); }",
    );
    let has_noise = |arguments: &[&str]| {
        repo.diff(arguments).assert_quiet().json()["noise"] != serde_json::json!([])
    };
    assert_eq!([has_noise(&[]), has_noise(&["--no-seed"])], [false, true]);
    // One more map shifts the keys of the next.
    repo.edit("{ (0..n)", "{ std::hash::RandomState::new(); (0..n)");
    assert!(has_noise(&[]));
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn a_value_that_is_smaller_under_every_seed_is_a_finding() {
    let repo = Repo::library(
        "use std::hash::{BuildHasher, RandomState};
        pub fn delay() -> u64 { 10 + RandomState::new().hash_one(0) % 100 } #[test] fn delays() { delay(); }",
    );
    repo.edit("10 + ", "").diff(&[]).assert_roots(&["observable container app::delay"]);
}

#[test]
fn a_test_that_passes_and_fails_on_one_version_is_flaky() {
    let repo = Repo::library(
        r#"pub fn turn() -> usize {
            let path = std::env::var("TURNS").unwrap();
            let turns = std::fs::read_to_string(&path).unwrap_or_default() + ".";
            std::fs::write(path, &turns).unwrap();
            turns.len()
        }
        #[test] fn sometimes() { assert_ne!(turn() % 3, 2); }
        pub fn one() -> u8 { 1 } #[test] fn always() { one(); }"#,
    );
    let found = spectra_tests::run(
        repo.command(&["diff", "--format", "json"]).env("TURNS", repo.outer.path().join("turns")),
    );
    assert_eq!(found.assert_quiet().test("sometimes")["flaky"], true);
}

#[cfg(unix)]
#[test]
fn which_copy_of_a_file_a_test_meets_is_noise_and_its_contents_are_not() {
    let repo = Repo::library(
        r#"use std::{fs, os::unix::fs::MetadataExt};
        pub fn identity() -> u64 { fs::metadata("rate").unwrap().ino() }
        pub fn read() -> String {
            let (here, rate) = (std::env::current_dir().unwrap(), fs::read_to_string("rate").unwrap());
            format!("{} {} {rate}", here.display(), env!("CARGO_MANIFEST_DIR"))
        }
        #[test] fn looks() { identity(); read(); }"#,
    );
    repo.write("rate", "3").commit().diff(&[]).assert_quiet();
    assert_eq!(repo.write("rate", "4").diff(&[]).roots(), ["observable container app::read"]);
}
