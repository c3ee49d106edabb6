//! `assert_spectrum!`, in a crate of a user's.

use spectra_tests::{Output, Repo, is_installed, project, run};
use std::fs;
use std::process::Command;

const BASELINE: &str = "src/snapshots/app__prices.spectra";

fn cargo(repo: &Repo, verb: &[&str], variables: &[(&str, &str)]) -> Output {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(&repo.root).args(verb).args(["--lib", "--offline"]);
    // This folder outlasts the test, so the dependencies are built once.
    command.env("CARGO_TARGET_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/baselines"));
    ["CI", "INSTA_UPDATE", "SPECTRA_UPDATE"].iter().for_each(|name| _ = command.env_remove(name));
    run(command.envs(variables.iter().copied()))
}

#[test]
fn a_baseline_is_checked_and_updated_as_insta_does() {
    let repo = Repo::library(
        "use value_spectra::spectra;
         #[spectra] pub fn price(n: u32) -> u32 { (n * rate(n)).min(10) }
         #[spectra] fn rate(n: u32) -> u32 { if n > 9 { 2 } else { 3 } }
         #[test] fn prices() { assert_eq!(value_spectra_compare::assert_spectrum!(|| price(4)), 10); }",
    );
    let dependencies = format!(
        "[dependencies]\nvalue-spectra = {{ path = {:?}, features = ['record'] }}\n\
         value-spectra-compare.path = {:?}\n[package]",
        project().join("spectra-runtime"),
        project().join("spectra-compare")
    );
    repo.edit_file("Cargo.toml", "[package]", &dependencies);
    fs::copy(project().join("Cargo.lock"), repo.root.join("Cargo.lock")).unwrap();
    let test = |variables: &[(&str, &str)]| cargo(&repo, &["test"], variables);
    let files = || [BASELINE, &format!("{BASELINE}.new")].map(|path| repo.root.join(path).exists());

    let on_ci = test(&[("CI", "true"), ("SPECTRA_UPDATE", "always")]);
    assert!(on_ci.stdout.contains("there is no baseline"), "{on_ci:?}");
    assert_eq!(files(), [false, false]);
    assert_eq!((test(&[]).code, files()), (Some(101), [false, true]));
    assert_eq!((test(&[("INSTA_UPDATE", "always")]).code, files()), (Some(0), [true, false]));
    assert_eq!(test(&[("CI", "true")]).code, Some(0));
    if is_installed("cargo-nextest") {
        assert_eq!(cargo(&repo, &["nextest", "run"], &[("CI", "true")]).code, Some(0));
    }

    repo.edit("{ 3 }", "{ 4 }");
    let said = test(&[("SPECTRA_UPDATE", "no")]).stdout;
    assert!(
        said.contains("app::rate behaves differently") && said.contains("- 3\n          + 4"),
        "{said}"
    );
    assert_eq!(files(), [true, false]);
    assert_eq!(test(&[("SPECTRA_UPDATE", "always")]).code, Some(0));
    assert_eq!(test(&[]).code, Some(0));
}
