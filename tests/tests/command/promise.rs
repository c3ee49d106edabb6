//! If `diff` exits with 0, then `cargo test` has no failure that the base lacks.
//!
//! One project takes a seeded series of edits, with the builds of each `diff` left for the next. Most
//! of its tests see a value that passes through no recorded call, so only their outcome can tell.

#![cfg(unix)]

use spectra_tests::{Repo, manifest, run};
use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

const FILES: [(&str, &str); 9] = [
    (
        "src/lib.rs",
        r#"#![deny(unused_variables)]
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
pub fn body() -> u32 { 3 }
pub const CONSTANT: u32 = 3;
#[derive(Default, PartialEq)] pub enum Size { #[default] Small, Large }
macro_rules! number { () => { 3 } }
pub fn express() -> u32 { 1 + 2 }
pub fn padding() -> u32 { 0 }
/// ```
/// assert_eq!(app::DOCUMENTED, 3);
/// ```
pub const DOCUMENTED: u32 = 3;
pub static IS_SPOILED: AtomicBool = AtomicBool::new(false);
pub fn spoil() { IS_SPOILED.store(false, SeqCst) }
#[test] fn a_polluter() { spoil() }
#[test] fn victim() { assert!(!IS_SPOILED.load(SeqCst)) }
#[test] fn of_body() { assert_eq!(body(), 3 + padding()) }
#[test] fn of_constant() { assert_eq!(CONSTANT, 3) }
#[test] fn of_attribute() { assert!(Size::default() == Size::Small) }
#[test] fn of_macro() { assert_eq!(number!(), 3) }
#[test] fn of_script() { assert_eq!(env!("BUILT"), "3+3") }
#[test] fn of_data() { assert_eq!(std::fs::read_to_string("data").unwrap(), "3") }
#[test] fn of_macros_data() { assert_eq!(reader::read!(), 3) }
#[test] fn of_mode() { std::process::Command::new("./hook").status().unwrap(); }
#[test] fn of_source() { assert!(include_str!("table.rs").contains("{ 3 }")) }
#[test] fn of_text() { assert!(std::fs::read_to_string("src/table.rs").unwrap().contains("{ 3 }")) }
#[test] fn of_variable() { assert!(std::env::vars().all(|each| each.0[1..] != *"PP_FAST") || express() == 3) }
#[test] fn always_fails() { assert_eq!(body(), 0) }
pub mod table;"#,
    ),
    ("src/table.rs", "pub fn row() -> u32 { 3 }"),
    (
        "build.rs",
        r#"fn main() {
            println!("cargo::rerun-if-changed=build.rs");
            println!("cargo::rustc-env=BUILT=3+{}", std::fs::read_to_string("unwatched").unwrap());
        }"#,
    ),
    (
        "reader/src/lib.rs",
        r#"#[proc_macro] pub fn read(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
            std::fs::read_to_string("for-macro").unwrap().parse().unwrap()
        }"#,
    ),
    ("examples/use.rs", "fn main() { app::padding(); }"),
    ("hook", "#!/bin/sh\n"),
    ("data", "3"),
    ("unwatched", "3"),
    ("for-macro", "3"),
];

/// Each breaks `cargo test`: a file, a text in it, and what takes its place.
const EDITS: [(&str, &str, &str); 15] = [
    ("src/lib.rs", "body() -> u32 { 3 }", "body() -> u32 { 4 }"),
    ("src/lib.rs", "CONSTANT: u32 = 3", "CONSTANT: u32 = 4"),
    ("src/lib.rs", "#[default] Small, Large", "Small, #[default] Large"),
    ("src/lib.rs", "() => { 3 }", "() => { 4 }"),
    ("src/lib.rs", "DOCUMENTED: u32 = 3", "DOCUMENTED: u32 = 4"),
    ("src/lib.rs", "store(false", "store(true"),
    ("src/lib.rs", "{ IS_SPOILED.store", "{ let unused = 0; IS_SPOILED.store"),
    VARIABLE,
    ("src/table.rs", "{ 3 }", "{ 1 + 2 }"),
    ("examples/use.rs", "padding()", "missing()"),
    ("build.rs", "=3+", "=4+"),
    ("data", "3", "4"),
    ("unwatched", "3", "4"),
    ("for-macro", "3", "4"),
    MODE,
];
/// It only matters once a variable is set, which is done for a second run.
const VARIABLE: (&str, &str, &str) = ("src/lib.rs", "{ 1 + 2 }", "{ 1 + 3 }");
const MODE: (&str, &str, &str) = ("hook", "755", "644");

fn apply(repo: &Repo, (path, from, to): (&str, &str, &str)) {
    if path == MODE.0 {
        let mode = std::fs::Permissions::from_mode(u32::from_str_radix(to, 8).unwrap());
        std::fs::set_permissions(repo.root.join(path), mode).unwrap();
    } else {
        repo.edit_file(path, from, to);
    }
}

fn prepare<'c>(command: &'c mut Command, variable: Option<&str>) -> &'c mut Command {
    command.env("RUST_TEST_THREADS", "1").envs(variable.map(|name| (name, "1")))
}

/// What fails in the working tree under a `cargo test` that starts from nothing.
fn failures(repo: &Repo, variable: Option<&str>) -> BTreeSet<String> {
    let (target, mut cargo) = (tempfile::tempdir().unwrap(), Command::new(env!("CARGO")));
    cargo.current_dir(&repo.root).args(["test", "--no-fail-fast"]);
    let output = run(prepare(&mut cargo, variable).env("CARGO_TARGET_DIR", target.path()));
    let tests = output.stdout.lines().filter(|line| line.ends_with("... FAILED"));
    let builds = output.stderr.lines().filter(|line| line.starts_with("error: could not compile"));
    tests.chain(builds).map(str::to_owned).collect()
}

/// With any of these in the library, plain cargo builds it too. Without them, the light build stands in.
const STRICT: [&str; 4] = ["#![deny", "fn of_source", "fn always_fails", "fn of_script"];

/// Each breaks `cargo test` in a way that instrumented sources could hide.
const HIDDEN: [(&str, &str, &str); 5] = [
    (
        "src/lib.rs",
        "pub fn spoil() {",
        "#[deny(unused_variables)] pub fn other(n: u8) {} pub fn spoil() {",
    ),
    ("src/lib.rs", "{ IS_SPOILED.store", "{ let _: u8 = 256; IS_SPOILED.store"),
    (
        "src/lib.rs",
        "/// assert_eq!(app::DOC",
        "/// #![feature(never_type)]\n/// assert_eq!(app::DOC",
    ),
    ("src/table.rs", "{ 3 }", "{ 1 + 2 }"),
    ("src/lib.rs", "store(false", "store(true"),
];

fn check(seed: u64, edits: &[(&str, &str, &str)], is_strict: bool) {
    let (repo, mut random) = (Repo::empty(), fastrand::Rng::with_seed(seed));
    repo.write("Cargo.toml", &(manifest("app") + "[dependencies]\nreader.path = \"reader\"\n"));
    repo.write("reader/Cargo.toml", &(manifest("reader") + "[lib]\nproc-macro = true\n"));
    FILES.iter().for_each(|(path, text)| _ = repo.write(path, text));
    if !is_strict {
        let lines =
            FILES[0].1.lines().filter(|line| !STRICT.iter().any(|text| line.contains(text)));
        repo.write("src/lib.rs", &Vec::from_iter(lines).join("\n"))
            .write("build.rs", "fn main() {}");
    }
    apply(&repo, (MODE.0, "", MODE.1));
    let of_base = failures(&repo, Some("APP_FAST"));
    assert_eq!(of_base.len(), usize::from(is_strict), "{of_base:?}");
    repo.commit();

    let holds = |variable, what: &str| {
        let output = run(prepare(&mut repo.command(&["diff", "--no-prove"]), variable));
        let is_unbroken = failures(&repo, variable).is_subset(&of_base);
        assert_eq!(output.code == Some(0), is_unbroken, "seed {seed}, {what}: {output:#?}");
        is_unbroken
    };
    let (mut edits, mut padding) = (edits.to_vec(), "{ 0 }".to_owned());
    random.shuffle(&mut edits);
    for edit @ (path, from, to) in edits {
        if random.bool() {
            let harmless = format!("{{ {0} - {0} }}", random.u8(..));
            repo.edit(&std::mem::replace(&mut padding, harmless.clone()), &harmless);
        }
        apply(&repo, edit);
        assert_eq!(holds(None, to), edit == VARIABLE, "{to} must break `cargo test`");
        assert!(edit != VARIABLE || !holds(Some("APP_FAST"), to));
        apply(&repo, (path, to, from));
    }
    assert!(holds(None, "no edit that matters"));
}

#[test]
fn exit_0_means_no_new_failure_after_an_edit_to_the_library() {
    check(1, &[&EDITS[..4], &[EDITS[5], EDITS[7]]].concat(), false);
}

#[test]
fn exit_0_means_no_new_failure_where_only_plain_builds_can_tell() {
    check(2, &[&[EDITS[6], EDITS[8]], &EDITS[10..]].concat(), true);
}

#[test]
fn exit_0_means_no_new_failure_where_the_light_build_stands_in_for_a_plain_one() {
    check(3, &[&HIDDEN[..], &[EDITS[4], EDITS[9]]].concat(), false);
}

#[test]
#[ignore = "it takes minutes, so `.ci/systems` runs it"]
fn exit_0_means_no_new_failure_in_other_orders() {
    (3..6).for_each(|seed| check(seed, &EDITS, true));
    check(6, &[&EDITS[..6], &EDITS[7..10], &[EDITS[11]], &EDITS[13..]].concat(), false);
}
