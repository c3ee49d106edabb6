use crate::{PRICES, RATE};
use spectra_tests::Repo;

const MORE: &str = "
pub fn tax(n: u32) -> u32 { n / 5 }
pub fn coin() -> bool { std::process::id() / 3 % 2 == 0 }
#[test] fn is_taxed() { tax(50); }
#[test] fn tosses() { assert!(coin()); }
";

#[test]
fn the_culprit_is_found_past_broken_commits_and_a_flaky_test() {
    let repo = Repo::library(&format!("{PRICES}{MORE}"));
    let commit = |from: &str, to: &str| {
        repo.edit(from, to).commit().git(&["rev-parse", "HEAD"]).trim().to_owned()
    };
    let good = commit("n * rate(n)", "rate(n) * n");
    let harmless = commit("n > 9", "n >= 10");
    let rate = commit("{ 3 }", "{ 4 }");
    commit("fn tax", "fn fn tax");
    commit("fn fn tax", "fn tax");
    let tax = commit("n / 5", "n / 4");
    commit("n >= 10", "n > 9");
    repo.edit("{ 2 }", "{ uncommitted }");
    let checkout =
        || [["status", "--porcelain"], ["reflog", "--all"]].map(|words| repo.git(&words));
    let before = checkout();

    let bisect = |arguments: &[&str]| {
        repo.spectra(&[&["bisect", "--format=json", &good], arguments].concat())
    };
    assert_eq!(bisect(&["HEAD"]).assert_roots(&[RATE]).json()["commit"], rate);
    assert_eq!(bisect(&["HEAD", "--function=tax"]).json()["commit"], tax);
    assert_eq!(bisect(&["HEAD", "--", "is_taxed"]).json()["commit"], tax);
    assert!(bisect(&[&harmless, "--", "is_"]).assert_quiet().json()["commit"].is_null());
    repo.spectra(&["bisect", &tax, &good]).assert_refused(&["does not come after"]);
    assert_eq!(checkout(), before);
}
