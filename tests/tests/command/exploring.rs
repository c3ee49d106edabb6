//! `diff --explore`.

#![cfg(target_os = "linux")]

use spectra_tests::{Output, Repo, run};
use std::process::Command;

fn cargo_test(repo: &Repo) -> Output {
    run(Command::new(env!("CARGO")).current_dir(&repo.root).args([
        "test",
        "--tests",
        "--no-fail-fast",
        "--target-dir=../target",
    ]))
}

const SLIPS: &str = r#"
pub fn shipping(cents: u32) -> u32 { if cents >= 5000 { 0 } else { 499 } }
fn initial(name: &str) -> String { name.chars().take(1).collect() }
pub struct Stack<T>(Vec<T>);
impl<T: Copy> Stack<T> {
    pub fn new() -> Stack<T> { Stack(vec![]) }
    pub fn push(&mut self, item: T) { self.0.push(item) }
    pub fn top(&self) -> Option<T> { self.0.last().copied() }
    pub fn below(&self) -> usize { self.0.len().saturating_sub(1) }
}
#[cfg(test)]
mod tests {
    use super::*;
    fn greet(name: &str) -> String { initial(name) + "." }
    #[test] fn all() { assert_eq!(shipping(100), 499); for name in ["ada", "bo"] { assert!(greet(name).len() == 2); } }
}
"#;

#[test]
fn each_slip_comes_with_a_test_that_passes_before_and_fails_after() {
    let repo = Repo::library(SLIPS);
    repo.edit(">= 5000", "> 5000")
        .edit("name.chars().take(1).collect()", "name[..1].to_owned()")
        .edit(".last()", ".first()")
        .edit(".saturating_sub(1)", ".wrapping_sub(1)");
    let output = repo.diff(&["--explore", "--seed=1", "--save-tests"]);
    let roots = output.json()["roots"].as_array().unwrap().clone();
    let mut named = Vec::from_iter(
        roots
            .iter()
            .map(|root| format!("{} {}", root["certainty"], root["function"]).replace('"', "")),
    );
    named.sort();
    assert_eq!(
        named,
        [
            "confirmed app::Stack::below",
            "confirmed app::Stack::top",
            "confirmed app::initial",
            "confirmed app::shipping"
        ],
        "{output:?}"
    );
    assert!(
        output.stderr.contains("was not saved"),
        "a private function cannot be tested from outside: {output:?}"
    );
    assert_eq!(
        repo.git(&["status", "--porcelain", "-uall"]),
        " M src/lib.rs\n?? tests/explored.rs\n"
    );
    assert!(cargo_test(&repo).stdout.contains("0 passed; 3 failed"));
    let shown = repo.spectra(&["show", roots[0]["tests"][0].as_str().unwrap()]);
    assert!(shown.stdout.contains("root"), "{shown:?}");

    let private =
        roots.iter().find(|root| root["function"] == "app::initial").unwrap()["reproducer"].clone();
    assert_eq!(private["file"], "src/lib.rs");
    let passing = cargo_test(
        repo.write("src/lib.rs", &(SLIPS.to_owned() + private["source"].as_str().unwrap())),
    );
    assert!(
        passing.code == Some(0) && passing.stdout.matches("explored_").count() >= 3,
        "{passing:?}"
    );
}

#[test]
fn equal_behaviour_is_quiet_and_a_varied_path_removes_nothing() {
    let repo = Repo::empty();
    let kept = repo.outer.path().join("0");
    std::fs::write(&kept, "").unwrap();
    let source = r#"
        pub fn nth(items: &[u32], at: usize) -> u32 { items[at] }
        pub fn spin(mut n: u8) -> u8 { while n != 0 { n &= 0xfe } n }
        pub fn keys(n: u8) -> Vec<u8> { (0..n).collect::<std::collections::HashSet<_>>().into_iter().collect() }
        pub fn purge(slot: u8) -> bool { std::fs::remove_file(format!("FOLDER/{slot}")).is_ok() }
        #[derive(Debug)] pub struct Tally(u32);
        pub fn tally(n: u16) -> Option<Tally> { (n > 7).then(|| Tally(n.into())) }
        #[test] fn all() { nth(&[4, 5], 1); spin(1); purge(9); println!("{:?}", tally(1)); }"#;
    repo.write("Cargo.toml", &spectra_tests::manifest("app"))
        .write("src/lib.rs", &source.replace("FOLDER", repo.outer.path().to_str().unwrap()))
        .commit();
    repo.edit("items[at]", "*items.get(at).expect(\"no item\")")
        .edit("n != 0", "n > 0")
        .edit("(0..n)", "(0..n).rev()")
        .edit(".is_ok()", ".err().is_none()");
    repo.edit("Tally(u32)", "Tally(i64)").edit("n.into()", "-i64::from(n)");
    let report = repo.diff(&["--explore=3s"]).assert_quiet().json();
    let lines = report["explored"]["lines"].as_array().unwrap();
    assert!(
        lines.len() == 5 && lines.iter().all(|line| line["inputs"].as_u64() > Some(0)),
        "{report}"
    );
    assert!(kept.exists());
}

#[test]
fn a_seed_repeats_a_search() {
    let repo = Repo::library(
        "pub fn mid(a: u32, b: u32) -> u32 { a / 2 + b / 2 } #[test] fn even() { mid(2, 4); }",
    );
    repo.edit("a / 2 + b / 2", "(a + b) / 2");
    let [first, second] =
        [(); 2].map(|()| repo.diff(&["--explore", "--seed=7", "--no-prove"]).json());
    assert!(first["roots"][0]["reproducer"].is_object());
    assert_eq!(
        (&first["explored"]["runs"], &first["roots"]),
        (&second["explored"]["runs"], &second["roots"])
    );
}

#[test]
fn a_new_hang_is_a_finding() {
    let repo = Repo::library(
        "fn even(mut n: u8) -> bool { while n > 1 { n -= 2 } n == 0 } #[test] fn four() { even(4); }",
    );
    repo.edit("n > 1 { n -= 2 }", "n != 0 { n = n.wrapping_sub(2) }");
    let root = repo.diff(&["--explore", "--no-prove", "--timeout=0.5"]).json()["roots"][0].clone();
    assert!(
        root["function"] == "app::even"
            && root["reproducer"]["source"].as_str().unwrap().contains("even(1)"),
        "{root}"
    );
}

#[test]
fn an_input_that_only_tells_the_scratch_folders_apart_is_no_finding() {
    let repo = Repo::library(
        "pub fn is_here(n: u8) -> bool { n > 100 && std::env::current_exe().unwrap().iter().any(|part| part == \"new\") }
         #[test] fn small() { assert!(!is_here(1)); }",
    );
    let output = repo.edit("n > 100", "100 < n").diff(&["--explore=5s", "--seed=1"]);
    assert!(output.assert_quiet().stderr.contains("that each new test passes"), "{output:?}");
    let notes = output.json()["notes"].to_string();
    assert!(notes.contains("differed on a varied input of app::is_here"), "{output:?}");
}

/// The source of the first root's test, once that root is known to be `function`.
#[track_caller]
fn reproducer(repo: &Repo, function: &str) -> String {
    let output = repo.diff(&["--explore=20s", "--seed=1"]);
    let root = &output.json()["roots"][0];
    assert_eq!(root["function"], function, "{output:?}");
    root["reproducer"]["source"].as_str().unwrap().to_owned()
}

#[test]
fn a_row_of_a_table_is_varied_and_written_with_the_value_that_the_base_gives() {
    let repo = Repo::library(
        r#"fn fee(grams: u32) -> u32 { if grams > 500 { 7 } else { grams / 100 } }
        macro_rules! fees { ($($name:ident: $grams:literal => $fee:literal,)*) => {
            $(#[test] fn $name() { assert_eq!(fee($grams), $fee); })*
        } }
        fees! { light: 100 => 1, heavy: 900 => 7, }"#,
    );
    let source = reproducer(repo.edit("> 500", ">= 500"), "app::fee");
    assert!(source.contains(": 500 => 5,"), "{source}");
}

#[test]
fn a_program_is_started_as_its_test_starts_it_and_a_changed_error_is_found() {
    let repo = Repo::library("");
    let program = r#"fn main() {
        let text = std::fs::read_to_string(std::env::args().nth(1).unwrap()).unwrap();
        let count: u32 = text.strip_prefix("repeat ").unwrap().parse().unwrap();
        if count > 40 { eprintln!("too many"); std::process::exit(2) }
        println!("{}", std::env::var("WORD").unwrap().repeat(count as usize));
    }"#;
    let test = r#"#[test] fn repeats() {
        let file = std::env::temp_dir().join(format!("order-{}", std::process::id()));
        std::fs::write(&file, "repeat 2").unwrap();
        let output = std::process::Command::new(env!("CARGO_BIN_EXE_app")).arg(&file).env("WORD", "a").output();
        std::fs::remove_file(file).unwrap();
        assert_eq!(output.unwrap().stdout, b"aa\n");
    }"#;
    repo.write("src/main.rs", program).write("tests/cli.rs", test).commit();
    let source = reproducer(repo.edit_file("src/main.rs", "too many", "too much"), "app::main");
    assert!(source.contains(r#""repeat "#) && source.contains(r#""too many\n""#), "{source}");
}

#[test]
fn an_async_function_behind_a_guard_is_reached_where_cargo_finds_no_new_test() {
    let repo = Repo::library(
        r#"#![no_std]
        pub async fn route(verb: &str, size: u32) -> u16 { if verb == "PATCH" && size == 9000 { patch() } else { 404 } }
        fn patch() -> u16 { 204 }
        #[test] fn nothing() {}"#,
    );
    repo.write("Cargo.toml", &(spectra_tests::manifest("app") + "autotests = false\n")).commit();
    let source = reproducer(repo.edit("204", "200"), "app::patch");
    assert!(source.contains(r#"block_on(app::route("PATCH", 9000u32))"#), "{source}");
}

#[test]
fn a_search_that_never_arrives_says_how_far_it_came_and_counts_no_input() {
    let repo = Repo::library(
        "pub fn rate(n: u8) -> u8 {\nif n / 2 > 200 {\nreturn 3;\n}\n1 } #[test] fn one() { rate(1); }",
    );
    let output = repo.edit("3;", "4;").spectra(&["diff", "--explore"]);
    let says = |text| output.stdout.contains(text);
    assert!(
        says("the nearest came as far as src/lib.rs:2") && says(" 0 varied inputs"),
        "{output:?}"
    );
}
