//! What each release stored still opens and still means the same. The files in
//! `fixtures/format-1` were written by commit 5fba94b, and are never written again.

use spectra_tests::{Repo, project};

const BASE: &str = include_str!("../../fixtures/format-1/base.rs");
/// `cargo spectra accept --all` wrote it, for the edits of `edited`.
const SETTINGS: &str = include_str!("../../fixtures/format-1/spectra.toml");

/// A change to state, to an argument, in a long loop, to a panic, and to a long value.
fn edited() -> Repo {
    let repo = Repo::library(BASE);
    repo.edit("cents + 0", "cents + 1")
        .edit("grams / 500", "grams / 400")
        .edit("/ 5 * 5", "/ 4 * 4");
    repo.edit("cents.checked_div(people).unwrap_or(0)", "cents / people")
        .edit("one line", "a line");
    repo
}

#[test]
fn acceptances_still_match_and_cover_no_later_change() {
    let repo = edited();
    assert_eq!(repo.diff(&[]).roots().len(), 5);
    repo.write(".config/spectra.toml", SETTINGS).diff(&[]).assert_quiet();
    repo.edit("/ 4 * 4", "/ 3 * 3").diff(&[]).assert_roots(&["observable container app::rounded"]);
}

#[test]
fn a_recording_compares_with_one_made_today() {
    let stored = project().join("tests/fixtures/format-1/base.spectra");
    let against = |repo: Repo| {
        repo.spectra(&["record", "-o", "../today.spectra"]);
        repo.spectra(&["compare", "--format", "json", stored.to_str().unwrap(), "../today.spectra"])
    };
    against(Repo::library(BASE)).assert_quiet();
    assert_eq!(against(edited()).roots().len(), 5);
}
