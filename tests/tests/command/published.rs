//! `diff --published`, against a registry that is a folder.

use spectra_tests::{Repo, manifest};

#[test]
fn the_base_is_the_newest_release_that_is_not_above_the_working_tree() {
    let source = |rate| {
        format!("pub fn rate() -> u32 {{ {rate} }}\n#[test] fn rates() {{ assert!(rate() > 0); }}")
    };
    let repo = Repo::library(&source(3));
    for (version, rate) in [("0.0.8", 1), ("0.0.9", 2), ("0.2.0", 3)] {
        let file = |name| format!("../registry/app-{version}/{name}");
        repo.write(&file("Cargo.toml"), &manifest("app").replace("0.1.0", version));
        repo.write(&file("src/lib.rs"), &source(rate))
            .write(&file(".cargo-checksum.json"), r#"{"files": {}}"#);
    }
    let folder = repo.outer.path().join("registry");
    let configuration = format!(
        "[source.crates-io]\nreplace-with = 'own'\n[source.own]\ndirectory = '{}'",
        folder.display()
    );
    repo.write(".cargo/config.toml", &configuration).commit();
    assert_eq!(repo.diff(&["--published", "--no-prove"]).difference(), ["return", "2", "3"]);
    repo.diff(&["--published=0.2.0"]).assert_quiet();
    repo.diff(&["--published=0.3.0"]).assert_refused(&["no release of app"]);
}
