use crate::PRICES;
use spectra_tests::{Repo, manifest};

#[test]
fn without_a_workspace_a_repository_or_a_commit() {
    let repo = Repo::empty();
    repo.diff(&[]).assert_refused(&["no Cargo.toml", "--manifest-path"]);
    repo.write("Cargo.toml", &manifest("app"))
        .write("src/lib.rs", PRICES)
        .diff(&[])
        .assert_refused(&["no commits", "commit the base"]);
    std::fs::remove_dir_all(repo.root.join(".git")).unwrap();
    repo.diff(&[]).assert_refused(&["not in a git repository", "git init"]);
}

#[test]
fn an_unknown_revision_or_one_that_a_shallow_clone_lacks() {
    let repo = Repo::library(PRICES);
    repo.commit().diff(&["mian"]).assert_refused(&["unknown revision `mian`", "git fetch"]);
    let clone = Repo::empty();
    clone.git(&["pull", "-q", "--depth=1", &format!("file://{}", repo.root.display())]);
    clone.diff(&["HEAD~1"]).assert_refused(&["shallow", "HEAD~1", "--unshallow"]);
}

#[test]
fn a_side_that_does_not_build_shows_the_users_own_code() {
    let repo = Repo::library(PRICES);
    let broken = repo.edit("{ 3 }", "{ \"three\" }").diff(&[]);
    broken.assert_refused(&["the working tree does not build", "mismatched types", "src/lib.rs:3"]);
    assert!(!broken.stderr.contains("__spectra"), "{}", broken.stderr);
    repo.commit().edit("\"three\"", "3").diff(&[]).assert_refused(&["HEAD (", "does not build"]);
    // The failed attempts must not leave the function degraded.
    assert_eq!(
        repo.commit().diff(&[]).assert_quiet().json()["unchecked"]["limited"],
        serde_json::json!([])
    );
}

#[test]
fn no_tests_or_nothing_recorded_is_never_success() {
    let repo = Repo::library("pub fn one() -> u8 { 1 }");
    repo.diff(&[]).assert_refused(&["no tests to run"]);
    repo.edit("one", "uno")
        .write("tests/new.rs", "#[test] fn adds() { let _: fn() -> u8 = app::uno; }")
        .diff(&[])
        .assert_refused(&["no test runs on both"]);
    repo.commit().diff(&[]).assert_refused(&["nothing was recorded"]);
    repo.spectra(&["record", "-o", "run.spectra"]).assert_refused(&["nothing was recorded"]);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_bad_option_is_refused_before_any_work() {
    let repo = Repo::library(PRICES);
    repo.diff(&["--partition", "hash:3/2"]).assert_refused(&["hash:M/N"]);
    repo.diff(&["--timeout", "0"]).assert_refused(&["above zero"]);
    repo.diff(&["--output", "missing/report.json"]).assert_refused(&["there is no folder missing"]);
    repo.write(".config/spectra.toml", "\nfloat-tolerence = 0.1").diff(&[]).assert_refused(&[
        "spectra.toml",
        "line 2",
        "float-tolerance",
    ]);
}
