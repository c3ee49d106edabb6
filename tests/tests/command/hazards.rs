//! Each crate of `fixtures/hazards`, compared with itself.

use spectra_tests::{Output, Repo};

pub fn hazard(name: &str) -> Repo {
    let repo = Repo::empty();
    repo.copy(&format!("tests/fixtures/hazards/{name}"));
    repo
}

#[track_caller]
pub fn assert_unharmed(output: &Output, passing: usize) {
    let report = output.assert_quiet().json();
    let is_sound = |test: &&serde_json::Value| {
        let has_no_remark =
            test["note"].is_null() || test["note"] == "it calls nothing that is recorded";
        test["base"] == "passed" && test["new"] == "passed" && has_no_remark
    };
    assert_eq!(
        report["tests"].as_array().unwrap().iter().filter(is_sound).count(),
        passing,
        "{report:#}"
    );
    assert_eq!(
        (&report["roots"], &report["notes"]),
        (&serde_json::json!([]), &serde_json::json!([]))
    );
    assert_eq!(report["capture"]["instrumented"], report["capture"]["functions"]);
}

#[test]
fn signatures() {
    assert_unharmed(&hazard("signatures").commit().diff(&[]), 25);
}

#[test]
fn values() {
    assert_unharmed(&hazard("values").commit().diff(&[]), 11);
}

#[cfg(unix)]
#[test]
fn layout() {
    let repo = hazard("layout");
    std::fs::rename(repo.root.join("gitignore"), repo.root.join(".gitignore")).unwrap();
    for (link, target) in [
        ("app/banner.link", "../shared/banner.txt"),
        ("legacy/source/clamp.rs", "../../shared/clamp.rs"),
        ("tiny/src/clamp.rs", "../../shared/clamp.rs"),
    ] {
        std::os::unix::fs::symlink(target, repo.root.join(link)).unwrap();
    }
    assert_unharmed(&repo.commit().diff(&["--workspace", "--locked", "--offline"]), 9);
    let doctest = repo
        .edit_file("tiny/src/lib.rs", "all ^ byte", "all & byte")
        .diff(&["-p", "tiny", "--doc"]);
    assert_eq!(
        doctest
            .assert_roots(&["observable container tiny::checksum"])
            .test("tiny/src/lib.rs - checksum")["new"],
        "failed"
    );
}

#[test]
fn types_that_grow_with_each_level_of_their_recursion_lose_only_their_view() {
    let repo = Repo::library(
        "pub enum Nested<T: 'static> { Leaf(T), Deeper(&'static Layer<T>) }
        pub struct Layer<T: 'static>(Nested<Option<T>>);
        pub fn is_leaf(nested: &Nested<u8>, flip: bool) -> bool { matches!(nested, Nested::Leaf(_)) != flip }
        #[test] fn nests() { is_leaf(&Nested::Leaf(1), false); }",
    );
    let found = repo.edit("!= flip", "== flip").diff(&[]);
    let report = found.assert_roots(&["observable container app::is_leaf"]).json();
    assert_eq!(report["notes"], serde_json::json!([]));
}

#[cfg(unix)]
#[test]
#[ignore = "it takes a minute, so `.ci/systems` runs it"]
fn the_stable_recorder_takes_over_where_a_compiler_refuses_the_other() {
    for (name, passing) in [("signatures", 25), ("values", 11)] {
        let repo = hazard(name).with_empty_cache();
        let library = std::fs::read_to_string(repo.root.join("src/lib.rs")).unwrap();
        repo.write("src/lib.rs", &format!("{library}pub mod prices;"));
        repo.write("src/prices.rs", crate::PRICES).commit();
        repo.edit_file("src/prices.rs", "{ 3 }", "{ 4 }");
        let rustc = repo.script("rustc", "unset RUSTC_BOOTSTRAP; exec rustc \"$@\"");
        let found =
            spectra_tests::run(repo.command(&["diff", "--format=json"]).env("RUSTC", rustc));
        let report =
            found.assert_roots(&[&format!("observable container {name}::prices::rate")]).json();
        let tests = report["tests"].as_array().unwrap();
        assert_eq!(tests.iter().filter(|test| test["new"] == "passed").count(), passing + 1);
        assert!(
            report["notes"][0].as_str().is_some_and(|note| note.starts_with("generic values")),
            "{report:#}"
        );
    }
}
