//! What a comparison need not run again.

use spectra_tests::{Output, Repo, run, wait_until};

const SHAPES: &str = "
const SIDES: u32 = 4;
pub fn area(n: u32) -> u32 { n * n }
pub fn perimeter(n: u32) -> u32 { n * SIDES }
pub fn unit() -> &'static str { include_str!(\"unit.txt\") }
pub fn untested() -> u32 { 1 }
#[test] fn of_area() { area(3); }
#[test] fn of_perimeter() { perimeter(3); }
#[test] fn of_unit() { unit(); }
";

fn ran(output: &Output) -> Vec<&'static str> {
    let names = ["of_area", "of_perimeter", "of_unit"].into_iter();
    names.filter(|name| output.test(name)["new"] != "skipped").collect()
}

#[test]
fn only_tests_that_reach_an_edit_run_unless_calls_cannot_trace_it() {
    let repo = Repo::library(SHAPES);
    repo.write("src/unit.txt", "cm").commit();
    let affected = |path: &str, from: &str, to: &str| {
        let output = repo.edit_file(path, from, to).diff(&["--affected"]);
        repo.git(&["checkout", "."]);
        output
    };

    let body = affected("src/lib.rs", "n * n", "n + n");
    assert_eq!(ran(body.assert_roots(&["observable container app::area"])), ["of_area"]);
    assert!(ran(affected("src/lib.rs", "{ 1 }", "{ 2 }").assert_quiet()).is_empty());
    assert_eq!(ran(&affected("src/lib.rs", "unit(); }", "unit().len(); }")), ["of_unit"]);

    for (path, from, to, function, reason) in [
        ("src/lib.rs", "= 4", "= 5", "perimeter", "the constant SIDES changed in src/lib.rs"),
        ("src/unit.txt", "cm", "mm", "unit", "src/unit.txt changed"),
    ] {
        let widened = affected(path, from, to);
        widened.assert_roots(&[&format!("observable container app::{function}")]);
        assert_eq!(ran(&widened).len(), 3);
        assert!(widened.json()["notes"].to_string().contains(reason), "{}", widened.stdout);
    }
}

#[test]
fn a_test_that_may_start_an_unrecorded_program_is_never_skipped() {
    let repo = Repo::library("pub fn flag() -> &'static str { \"--quiet\" }");
    let test = r#"#[test] fn starts() {
        assert!(std::process::Command::new(env!("CARGO_BIN_EXE_app")).env_clear().arg(app::flag()).status().unwrap().success());
    }"#;
    repo.write("src/main.rs", "fn main() { std::process::exit(0) }")
        .write("tests/cli.rs", test)
        .commit();
    let output = repo.edit_file("src/main.rs", "(0)", "(1)").diff(&["--affected", "--no-prove"]);
    assert_eq!((output.code, &output.test("starts")["new"]), (Some(1), &"failed".into()));
}

#[test]
fn a_root_is_rerun_on_a_few_tests_and_a_hang_is_waited_out_by_a_few() {
    let tests = String::from_iter((10..30).map(|n| {
        format!(
            "#[test] fn of_{n}() {{ log({n}); area({n}); }} #[test] fn to_{n}() {{ count({n}); }}"
        )
    }));
    let repo = Repo::library(&format!(
        "pub fn area(n: u32) -> u32 {{ n * n }} pub fn count(mut n: u32) {{ while n > 0 {{ n -= 1 }} }} {tests}
         #[cfg(test)] fn log(n: u32) {{ use std::io::Write; std::fs::File::options().append(true).open(env!(\"LOG\")).and_then(|mut log| write!(log, \"{{n}}\")).ok(); }}"
    ));
    repo.edit("n * n", "n + n").edit("n -= 1", "n -= 0").write("../log", "");
    let log = repo.outer.path().join("log");
    let output =
        run(repo.command(&["diff", "--format=json", "--no-prove", "--jobs=1"]).env("LOG", &log));
    let report = output.json();
    assert_eq!(
        Vec::from_iter(
            report["roots"]
                .as_array()
                .unwrap()
                .iter()
                .map(|root| root["tests"].as_array().unwrap().len())
        ),
        [20, 20]
    );
    assert_eq!(
        std::fs::read_to_string(log)
            .unwrap()
            .as_bytes()
            .chunks(2)
            .filter(|number| number == b"29")
            .count(),
        // In the first run, once on each version, and once under plain cargo.
        4
    );
    assert!(report["notes"].to_string().contains("18 of the tests that hang"), "{report}");
}

#[cfg(unix)]
#[test]
fn watching_reports_each_save_and_outlives_code_that_does_not_build() {
    let repo = Repo::library(crate::PRICES);
    let (report, errors) = (repo.root.join("report.txt"), repo.outer.path().join("errors"));
    let mut command = repo.command(&["diff", "--watch", "--no-prove", "-o", "report.txt"]);
    let mut child = command.stderr(std::fs::File::create(&errors).unwrap()).spawn().unwrap();
    let read = |path| std::fs::read_to_string(path).unwrap_or_default();
    for (round, (from, to)) in
        [("{ 3 }", "{ 3 + }"), ("3 + }", "4 }"), ("{ 4 }", "{ 4 }")].into_iter().enumerate()
    {
        wait_until(|| read(&errors).matches("Watching").count() > round);
        assert_eq!(
            [read(&errors).contains("error:"), read(&report).contains("app::rate")],
            [round > 0, round > 1]
        );
        repo.edit(from, to);
    }
    run(std::process::Command::new("kill").args(["-INT", &child.id().to_string()]));
    assert_eq!(child.wait().unwrap().code(), Some(130));
}
