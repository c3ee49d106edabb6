use crate::{RATE, changed_prices};
use spectra_tests::Repo;

const SETTINGS: &str = ".config/spectra.toml";

#[test]
fn a_rule_sets_a_root_aside_without_moving_it_to_a_caller() {
    let repo = changed_prices();
    let with = |rest: &str| {
        repo.write(
            SETTINGS,
            &format!("[[ignore]]\nfunction = 'app::ra*'\nreason = 'new tariff'\n{rest}"),
        )
        .diff(&[])
    };
    with("").assert_quiet();
    with("value = 'return'\ntest = 'is_*'\nexpires = 2999-01-01").assert_quiet();
    for (rest, note) in [
        ("test = 'other'", "matched nothing"),
        ("value = 'return.field'", "matched nothing"),
        ("expires = 2020-01-01", "expired on 2020-01-01"),
    ] {
        assert!(
            with(rest).assert_roots(&[RATE]).json()["notes"][0].as_str().unwrap().contains(note)
        );
    }
}

#[test]
fn floats_can_be_close_and_lists_unordered() {
    let repo = Repo::library(
        "pub fn tags() -> (Vec<char>, f64) { (vec!['a', 'b'], 0.3) } #[test] fn has_tags() { tags(); }",
    );
    repo.edit("'a', 'b'], 0.3", "'b', 'a'], 0.1 + 0.2");
    assert_eq!(
        repo.write(SETTINGS, "float-tolerance = 1e-9").diff(&[]).difference()[0],
        "return.0[0]"
    );
    assert_eq!(
        repo.write(SETTINGS, "unordered = ['return.0']").diff(&[]).difference()[0],
        "return.1"
    );
    repo.write(SETTINGS, "float-tolerance = 1e-9\nunordered = ['**.0']").diff(&[]).assert_quiet();
}

#[test]
fn a_redacted_value_is_in_no_recording() {
    let repo = Repo::library(
        "#[derive(Debug)] pub struct User { name: String, token: String }
        pub fn login(name: &str, password: &str) -> User { User { name: name.into(), token: password.to_uppercase() } }
        pub fn count(users: std::iter::Once<User>) -> usize { users.count() }
        #[test] fn logs_in() { count(std::iter::once(login(\"visible\", \"hunter2\"))); }",
    );
    let recorded = |settings: &str| {
        assert_eq!(
            repo.write(SETTINGS, settings).spectra(&["record", "-o", "../run.spectra"]).code,
            Some(0)
        );
        let text = format!(
            "{:?}",
            value_spectra::Recording::load(repo.outer.path().join("run.spectra")).unwrap().trace()
        );
        ["visible", "hunter2", "HUNTER2"].map(|word| text.contains(word))
    };
    assert_eq!(recorded(""), [true, true, true]);
    assert_eq!(recorded("redact = ['password', 'User.token']"), [true, false, false]);
}
