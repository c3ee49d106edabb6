use crate::{PRICES, RATE, changed_prices};
use spectra_tests::{Repo, project};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

#[test]
fn the_example_has_both_kinds_of_root_and_prints_what_the_readme_shows() {
    let repo = Repo::shipping();
    let found = repo.diff(&[]);
    found.assert_roots(&[
        "observable follower shipping::arrival_day",
        "masked container shipping::billed_kilos",
    ]);
    assert!(
        found.json()["tests"]
            .as_array()
            .unwrap()
            .iter()
            .all(|test| test["base"] == "passed" && test["new"] == "passed")
    );
    // Only Linux can confine the search that finds the sample's parcel.
    if !cfg!(target_os = "linux") {
        return;
    }
    let printed = repo.spectra(&["report"]).stdout;
    assert!(
        printed.contains("Summary")
            && fs::read_to_string(project().join("README.md")).unwrap().contains(&printed),
        "{printed}"
    );
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, (Vec<u8>, std::time::SystemTime)> {
    let files = walkdir::WalkDir::new(folder)
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file());
    files
        .map(|file| {
            (
                file.path().to_owned(),
                (fs::read(file.path()).unwrap(), file.metadata().unwrap().modified().unwrap()),
            )
        })
        .collect()
}

#[test]
fn takes_staged_and_untracked_files_and_touches_nothing() {
    let repo = Repo::library(&format!(
        "{PRICES} #[test] fn writes() {{ std::fs::write(\"src/left.txt\", \"\").unwrap(); }}"
    ));
    repo.git(&["rm", "-q", "Cargo.lock"]);
    repo.commit().edit("{ 3 }", "{ extra::RATE }").edit("pub fn price", "mod extra; pub fn price");
    repo.git(&["add", "-A"]);
    repo.write("src/extra.rs", "pub const RATE: u32 = 5;");
    let before = contents(&repo.root);
    let found = repo.diff(&[]);
    assert_eq!(found.assert_roots(&[RATE]).difference(), ["return", "3", "5"]);
    assert!(contents(&repo.root) == before);
}

#[test]
fn compares_two_revisions_or_from_a_merge_base() {
    let repo = Repo::library(PRICES);
    repo.git(&["branch", "topic"]);
    repo.edit("{ 3 }", "{ 4 }").commit().git(&["checkout", "-q", "topic"]);
    repo.diff(&["main..."]).assert_quiet();
    assert_eq!(repo.diff(&["main"]).difference(), ["return", "4", "3"]);
    assert_eq!(repo.diff(&["topic", "main"]).difference(), ["return", "3", "4"]);
    assert_eq!(repo.diff(&["topic..main"]).difference(), ["return", "3", "4"]);
}

#[test]
fn report_writes_the_last_comparison_again_until_that_is_outdated_or_cleaned() {
    let repo = changed_prices().with_empty_cache();
    repo.spectra(&["report"]).assert_refused(&["nothing has been compared"]);
    let first = repo.diff(&[]);
    repo.edit("{ 4 }", "{ broken }");
    let again = repo.spectra(&["report", "--format", "json"]);
    assert_eq!((again.code, &again.stdout, &*again.stderr), (Some(1), &first.stdout, ""));
    for format in ["human", "markdown", "junit", "html"] {
        assert!(
            repo.spectra(&["report", "--format", format]).stdout.contains("app::rate"),
            "{format}"
        );
    }
    repo.diff(&[]).assert_refused(&["does not build"]);
    repo.spectra(&["report"]).assert_refused(&["has no result"]);
    assert_eq!(repo.spectra(&["clean"]).code, Some(0));
    assert!(contents(&repo.outer.path().join("cache")).values().all(|file| file.0.is_empty()));
}

#[test]
fn record_and_compare_find_what_diff_does_whole_or_in_parts() {
    let repo = Repo::library(&(0..6).fold(PRICES.to_owned(), |source, n| {
        format!("{source} #[test] fn of_{n}() {{ price({n} * 3); }}")
    }));
    repo.edit("{ 3 }", "{ 4 }");
    fs::create_dir(repo.outer.path().join("parts")).unwrap();
    let recorded =
        repo.spectra(&["record", "HEAD", "-o", "../base.spectra", "--format", "json"]).json();
    assert_eq!(
        (&recorded["format"], &recorded["capture"]["functions"], &recorded["capture"]["calls"]),
        (&1.into(), &2.into(), &21.into())
    );
    for part in ["1", "2"] {
        let output = repo.spectra(&[
            "record",
            "-o",
            &format!("../parts/{part}"),
            "--partition",
            &format!("hash:{part}/2"),
        ]);
        assert!(
            output.stdout.contains("Recorded") && !output.stdout.contains("of 7 tests"),
            "{output:?}"
        );
    }
    let (merged, whole) = (
        repo.spectra(&["compare", "../base.spectra", "../parts", "--format", "json"]),
        repo.diff(&["--no-prove"]).json(),
    );
    merged.assert_roots(&[RATE]);
    for key in ["roots", "tests", "capture"] {
        assert_eq!(merged.json()[key], whole[key]);
    }
    for whole in ["../base.spectra", "../parts/1"] {
        repo.spectra(&["compare", whole, "../parts/1"]).assert_refused(&["lacks share 2 of 2"]);
    }
    let same = repo.spectra(&["compare", "../base.spectra", "../base.spectra"]);
    assert!(same.code == Some(0) && same.stdout.contains("cannot be run again"), "{same:?}");
    repo.spectra(&["compare", "Cargo.toml", "../base.spectra"])
        .assert_refused(&["Cargo.toml is not a spectra recording"]);
}

#[test]
fn selects_as_cargo_does() {
    let repo = Repo::library(&format!(
        "{PRICES} #[test] #[ignore] fn slow() {{ price(20); }} #[cfg(feature = \"more\")] #[test] fn more() {{ price(30); }}"
    ));
    repo.edit_file("Cargo.toml", "[package]", "[features]\nmore = []\n[package]")
        .write("tests/outer.rs", "#[test] fn outer() { app::price(10); }");
    repo.commit().edit("{ 3 }", "{ 4 }");
    assert_eq!(repo.diff(&[]).assert_roots(&[RATE]).test("slow")["new"], "ignored");
    assert_eq!(
        repo.diff(&["--test", "outer"]).assert_quiet().json()["tests"].as_array().unwrap().len(),
        1
    );
    let filtered = repo.diff(&[
        "--lib",
        "-F",
        "more",
        "--",
        "--skip",
        "positive",
        "--include-ignored",
        "--test-threads",
        "1",
    ]);
    assert_eq!(
        ["is_positive", "slow", "more"]
            .map(|name| filtered.assert_quiet().test(name)["new"].clone()),
        ["skipped", "passed", "passed"]
    );
}

#[test]
fn the_threshold_and_the_spectrum_can_be_chosen() {
    let repo = Repo::library(PRICES);
    repo.edit("n * rate(n)", "n * rate(n).min(rate(n))");
    let codes =
        [&[][..], &["--fail-on", "structural"], &["--spectrum", "hit"], &["--spectrum", "count"]]
            .map(|arguments| repo.diff(arguments).code);
    assert_eq!(codes, [0, 1, 0, 1].map(Some));
}

#[test]
fn recorded_text_cannot_steer_the_terminal() {
    let repo = Repo::library(
        r#"pub fn title() -> String { "a".into() } #[test] fn prints() { println!("{}", title()); }"#,
    );
    let printed = repo.edit("\"a\"", r#""\x1b[2J\n::error::b""#).spectra(&["diff"]).stdout;
    assert!(
        printed.contains(r"\u{1b}[2J\n::error::b")
            && !printed.contains('\x1b')
            && !printed.contains("\n::error"),
        "{printed}"
    );
}

#[test]
fn two_runs_at_once_both_succeed() {
    let repo = changed_prices();
    std::thread::scope(|scope| {
        [(); 2]
            .map(|()| scope.spawn(|| _ = repo.diff(&[]).assert_roots(&[RATE])))
            .map(|run| run.join().unwrap())
    });
}

#[test]
#[ignore = "it spends a minute on compiling dependencies, so `.ci/systems` runs it"]
fn honours_the_attribute_and_records_nothing_twice() {
    let repo = Repo::library(
        "use value_spectra::{spectra, Capture};
        #[derive(Capture)] pub struct User { pub id: u32, #[spectra(skip)] pub pin: u32 }
        #[spectra(skip(password), name = \"sign_in\")]
        pub fn login(user: &User, password: &str) -> Option<u32> { Some(length(password).checked_add(user.id)? + 1) }
        fn length(text: &str) -> u32 { text.len() as u32 }
        #[test] fn logs_in() {
            let recording = value_spectra::record(|| login(&User { id: 1, pin: 4321 }, \"hunter2\")).1;
            assert_eq!(recording.trace().len(), 1);
        }",
    );
    let dependency = format!(
        "[dependencies]\nvalue-spectra = {{ path = {:?}, features = [\"record\"] }}\n[package]",
        project().join("spectra-runtime")
    );
    fs::copy(project().join("Cargo.lock"), repo.root.join("Cargo.lock")).unwrap();
    repo.edit_file("Cargo.toml", "[package]", &dependency).commit().edit("+ 1)", "+ 2)");
    for (arguments, functions, calls) in
        [(&["--offline"][..], 2, 4), (&["--offline", "--annotated"], 1, 2)]
    {
        let report =
            repo.diff(arguments).assert_roots(&["observable container app::sign_in"]).json();
        assert_eq!(
            report["roots"][0]["input"],
            serde_json::json!([["user", "User { id: 1, pin: _ }"]])
        );
        // The test is a call too, and so is its closure unless `--annotated`.
        assert_eq!(
            (&report["capture"]["functions"], &report["capture"]["calls"]),
            (&functions.into(), &calls.into())
        );
    }
}
