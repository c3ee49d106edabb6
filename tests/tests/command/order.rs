use serde_json::{Value, json};
use spectra_tests::{Repo, run};
use std::process::Command;

/// One victim and one brittle test. All pass in the usual order.
const STATICS: &str = "
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
static PRECISION: AtomicU32 = AtomicU32::new(2);
static USERS: std::sync::Mutex<Vec<u32>> = std::sync::Mutex::new(Vec::new());
pub fn set_precision(digits: u32) { PRECISION.store(digits, SeqCst) }
pub fn precision() -> u32 { PRECISION.load(SeqCst) }
pub fn register(id: u32) { USERS.lock().unwrap().push(id) }
pub fn users() -> usize { USERS.lock().unwrap().len() }
pub fn double(n: u32) -> u32 { n * 2 }
#[test] fn adds_a_user() { register(7); }
#[test] fn counts_users() { assert_eq!(users(), 1); }
#[test] fn prints_cents() { assert_eq!(precision(), 2); }
#[test] fn prints_more() { set_precision(5); }
";

fn order(repo: &Repo, arguments: &[&str]) -> Value {
    repo.spectra(&[&["order", "--format=json"], arguments].concat()).json()
}

/// Each finding as `test kind because_of`.
fn findings(report: &Value) -> Vec<String> {
    let describe = |each: &Value| {
        format!("{} {} {}", each["test"], each["kind"], each["because_of"]).replace('"', "")
    };
    report["dependent"].as_array().unwrap().iter().map(describe).collect()
}

const BRITTLE: &str = "counts_users brittle [adds_a_user]";
const VICTIM: &str = "prints_cents victim [prints_more]";

#[test]
fn two_hundred_tests_take_few_processes_and_the_writer_is_named() {
    let plain: String =
        (0..196).map(|n| format!("#[test] fn doubles_{n}() {{ double({n}); }}\n")).collect();
    let repo = Repo::library(&format!("{STATICS}{plain}"));
    let report = order(&repo, &[]);
    assert_eq!(findings(&report), [BRITTLE, VICTIM]);
    assert!(report["runs"].as_u64().unwrap() <= 400, "{}", report["runs"]);
    let state = &report["dependent"][1]["state"][0];
    assert_eq!(
        json!([state["name"], state["function"], state["change"]]),
        json!(["PRECISION", "app::set_precision", ["2", "5"]])
    );
    repo.spectra(&["order", "--algorithm=permutations"]).assert_refused(&["40000 orders"]);
}

#[test]
fn every_algorithm_finds_both_and_the_commands_reproduce_them() {
    let repo = Repo::library(STATICS);
    for algorithm in ["reverse", "random", "permutations"] {
        assert_eq!(findings(&order(&repo, &["--algorithm", algorithm])), [BRITTLE, VICTIM]);
    }
    for dependent in order(&repo, &[])["dependent"].as_array().unwrap() {
        let words: Vec<_> = dependent["reproduce"].as_str().unwrap().split(' ').collect();
        let mut command = if words[1] == "spectra" {
            repo.command(&words[2..])
        } else {
            let mut cargo = Command::new(env!("CARGO"));
            cargo
                .current_dir(&repo.root)
                .args(&words[1..])
                .env("CARGO_TARGET_DIR", repo.outer.path().join("target"));
            cargo
        };
        let output = run(&mut command);
        assert!(
            output.code != Some(0) && output.stdout.contains("assertion `left == right`"),
            "{output:?}"
        );
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn files_and_variables_are_shared_state_and_a_flake_is_not_blamed_on_order() {
    let repo = Repo::library(
        r#"pub fn save() { std::fs::write("saved.txt", "x").unwrap() }
        pub fn go_offline() { std::env::set_var("APP_OFFLINE", "1") }
        #[test] fn a_starts_clean() { assert!(!std::path::Path::new("saved.txt").exists()); }
        #[test] fn b_saves() { save(); }
        #[test] fn c_is_online() { assert!(std::env::var("APP_OFFLINE").is_err()); }
        #[test] fn d_goes_offline() { go_offline(); }
        #[test] fn e_tosses() { assert_eq!(std::collections::HashSet::from([1, 2]).iter().next(), Some(&1)); }"#,
    );
    let report = order(&repo, &[]);
    assert_eq!(
        findings(&report),
        ["a_starts_clean victim [b_saves]", "c_is_online victim [d_goes_offline]"]
    );
    let states = [0, 1].map(|index| &report["dependent"][index]["state"][0]);
    assert_eq!(
        states.map(|state| json!([state["kind"], state["name"], state["function"]])),
        [
            json!(["file", "saved.txt", "app::save"]),
            json!(["variable", "APP_OFFLINE", "app::go_offline"])
        ]
    );
    assert!(!repo.root.join("saved.txt").exists());
}

#[test]
fn diff_runs_a_brittle_test_after_its_setter() {
    let repo = Repo::library(&STATICS.replace("users(), 1);", "users(), 1); double(4);"));
    // Side by side, plain cargo would let it race with its setter.
    let output = repo.edit("n * 2", "n * 3").diff(&["--", "--test-threads=1"]);
    let test = output.assert_roots(&["observable container app::double"]).test("counts_users");
    assert_eq!([&test["base"], &test["new"]], ["passed", "passed"]);
}
