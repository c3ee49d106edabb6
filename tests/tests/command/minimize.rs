use spectra_tests::{Repo, is_installed, run};
use std::process::Command;

#[test]
fn the_list_keeps_every_execution_and_both_runners_take_it() {
    let repo = Repo::library(
        "pub fn double(n: u32) -> u32 { n * 2 }
         pub fn half(n: u32) -> u32 { n / 2 }
         #[test] fn one() { double(1); }
         #[test] fn one_and_two() { double(1); double(2); }
         #[test] fn three() { double(3); half(3); }
         #[test] fn two() { double(2); }",
    );
    let names = repo.spectra(&["minimize"]).stdout;
    assert_eq!(names, "one_and_two\nthree\n");
    assert_eq!(repo.spectra(&["minimize", "--functions"]).stdout, "three\n");

    let said = |runner: &[&str]| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(&repo.root).env("CARGO_TARGET_DIR", repo.outer.path().join("target"));
        let output = run(cargo.args(runner).args(["--lib", "--", "--exact"]).args(names.lines()));
        output.stdout + &output.stderr
    };
    assert!(said(&["test"]).contains("2 passed; 0 failed; 0 ignored; 0 measured; 2 filtered"));
    if is_installed("cargo-nextest") {
        assert!(said(&["nextest", "run"]).contains("2 tests run: 2 passed, 2 skipped"));
    }
}
