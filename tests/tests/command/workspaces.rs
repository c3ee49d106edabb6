//! Layouts that `fixtures/hazards/layout` does not have.

use crate::{PRICES, RATE};
use spectra_tests::{Repo, manifest, run};

#[test]
fn below_the_git_root_with_a_dependency_outside_it_and_a_submodule() {
    let module = Repo::empty();
    module.write("rate.rs", "pub fn rate() -> u32 { outside::one() + 1 }").commit();
    let repo = Repo::empty();
    repo.write("../outside/Cargo.toml", &manifest("outside"))
        .write("../outside/src/lib.rs", "pub fn one() -> u32 { 1 }");
    repo.write(
        "rust/Cargo.toml",
        &(manifest("app") + "[dependencies]\noutside = { path = \"../../outside\" }\n"),
    );
    repo.write("rust/src/lib.rs", "#![deny(warnings)] use std::fmt; #[path = \"vendor/rate.rs\"] pub mod rate; #[test] fn rates() { rate::rate(); }");
    repo.git(&["submodule", "add", "-q", module.root.to_str().unwrap(), "rust/src/vendor"]);
    repo.commit().edit_file("rust/src/vendor/rate.rs", "+ 1", "+ 2");
    let found =
        run(repo.command(&["diff", "--format", "json"]).current_dir(repo.root.join("rust/src")));
    assert_eq!(
        found.assert_roots(&["observable container app::rate::rate"]).json()["roots"][0]["file"],
        "src/vendor/rate.rs"
    );
}

#[cfg(unix)]
#[test]
fn keeps_the_users_wrapper_and_runner() {
    use std::os::unix::fs::PermissionsExt;
    let repo = Repo::library(&format!(
        "{PRICES} #[test] fn wrapped() {{ assert_eq!((env!(\"THROUGH\"), &*std::env::var(\"THROUGH\").unwrap()), (\"script\", \"script\")); }}"
    ));
    repo.write("tools/through", "#!/bin/sh\nTHROUGH=script exec \"$@\"\n");
    std::fs::set_permissions(repo.root.join("tools/through"), PermissionsExt::from_mode(0o755))
        .unwrap();
    repo.write(".cargo/config.toml", "[build]\nrustc-wrapper = 'tools/through'\n[target.'cfg(unix)']\nrunner = 'tools/through'\n").commit();
    assert_eq!(
        repo.edit("{ 3 }", "{ 4 }").diff(&[]).assert_roots(&[RATE]).test("wrapped")["new"],
        "passed"
    );
}

#[test]
fn follows_a_test_into_the_program_that_it_starts() {
    let repo = Repo::library("pub fn rate() -> u32 { 3 }");
    repo.write("src/main.rs", "fn main() { std::process::exit(i32::from(app::rate() == 0)); }");
    let test = r#"#[test] fn runs() {
        let is_recorded = std::env::var("SPECTRA_JOURNAL").is_ok();
        assert_eq!(std::env::var("INSTA_UPDATE").is_ok_and(|value| value == "no"), is_recorded);
        assert!(std::process::Command::new(env!("CARGO_BIN_EXE_app")).status().unwrap().success());
    }"#;
    let found = repo
        .write("tests/cli.rs", test)
        .commit()
        .edit("{ 3 }", "{ 4 }")
        .diff(&["--fail-on=masked"]);
    assert_eq!(found.assert_roots(&["masked container app::rate"]).test("runs")["new"], "passed");
}

#[test]
fn doctests_of_edition_2024_keep_their_names_and_their_panics() {
    let repo = Repo::library(
        "/// ```\n/// app::half(4);\n/// ```\n/// ```should_panic\n/// app::half(3);\n/// ```\n/// ```no_run\n/// loop {}\n/// ```\npub fn half(n: u8) -> u8 { assert!(n % 2 == 0); n / 2 }",
    );
    repo.edit_file("Cargo.toml", "2021", "2024")
        .commit()
        .edit("n / 2", "n / 4")
        .edit("/// ```\n/// app::half(4)", "\n\n/// ```\n/// app::half(4)");
    let found = repo.diff(&["--doc"]);
    found.assert_roots(&["observable container app::half"]);
    assert_eq!(
        ["src/lib.rs - half", "src/lib.rs - half (2)"].map(|name| found.test(name)["new"].clone()),
        ["passed", "passed"]
    );
}
