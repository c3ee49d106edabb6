//! What each release stored still opens and still means the same. The files in `fixtures/format-N`
//! were written by the release of that format, which is commit 5fba94b for 1 and b9b3e25 for 2.
//! None is written again.

use spectra_tests::{Repo, project};

const BASE: &str = include_str!("../../fixtures/format-1/base.rs");
/// `cargo spectra accept --all` wrote each, for the edits of `edited`.
const SETTINGS: [&str; 2] = [
    include_str!("../../fixtures/format-1/spectra.toml"),
    include_str!("../../fixtures/format-2/spectra.toml"),
];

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
    for settings in SETTINGS {
        repo.write(".config/spectra.toml", settings).diff(&[]).assert_quiet();
    }
    repo.edit("/ 4 * 4", "/ 3 * 3").diff(&[]).assert_roots(&["observable container app::rounded"]);
}

#[test]
fn a_recording_compares_with_one_made_today() {
    let repos = [Repo::library(BASE), edited()];
    repos.iter().for_each(|repo| _ = repo.spectra(&["record", "-o", "../today.spectra"]));
    let fixture = |file| project().join("tests/fixtures").join(file);
    let share = fixture("format-2/shares/2.spectra");
    repos[0]
        .spectra(&["compare", share.to_str().unwrap(), "../today.spectra"])
        .assert_refused(&["lacks the share with"]);
    for file in
        ["format-1/base.spectra", "format-2/base.spectra", "format-2/base.txt", "format-2/shares"]
    {
        let stored = fixture(file);
        let command = ["compare", "--format", "json", stored.to_str().unwrap(), "../today.spectra"];
        repos[0].spectra(&command).assert_quiet();
        assert_eq!(repos[1].spectra(&command).roots().len(), 5, "{file}");
    }
}
