//! Recording changes nothing that a test computes, and needs no lighter run for that.

use spectra_tests::{Repo, is_installed, run};

const SOURCE: &str = r#"
use std::{cell::{Cell, RefCell}, fmt, future::Future, ptr::NonNull, sync::Mutex, task::{Context, Waker}};
thread_local!(static LOG: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
pub struct Noisy(u8);
impl Drop for Noisy { fn drop(&mut self) { LOG.with_borrow_mut(|log| log.push(self.0)) } }
pub async fn consume(_first: Noisy, _: Noisy, (_a, _): (Noisy, Noisy)) {}
#[test] fn async_drop_order() {
    _ = std::pin::pin!(consume(Noisy(1), Noisy(2), (Noisy(3), Noisy(4)))).poll(&mut Context::from_waker(Waker::noop()));
    assert_eq!(LOG.take(), [3, 4, 2, 1]);
}

pub struct Label { shown: Cell<u32>, _owner: *const u8 }
impl fmt::Debug for Label { fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result { self.shown.set(1); f.write_str("label") } }
pub fn shown(label: &Label) -> u32 { label.shown.get() }
#[test] fn debug_has_an_effect() { assert_eq!(shown(&Label { shown: Cell::new(0), _owner: std::ptr::null() }), 0); }

pub struct Pool { free: Mutex<Vec<u32>>, _base: NonNull<u8> }
impl fmt::Debug for Pool { fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result { write!(f, "{:?}", *self.free.lock().unwrap()) } }
pub fn available(pool: &Pool) -> usize { pool.free.lock().unwrap().len() }
#[test] fn debug_takes_a_lock() { assert_eq!(available(&Pool { free: Mutex::new(vec![1]), _base: NonNull::dangling() }), 1); }

pub unsafe fn destroy(items: &mut [String]) { std::ptr::drop_in_place(items) }
#[test] fn dropped_in_place() {
    let mut all = vec!["x".repeat(64 << 20)];
    unsafe { let start = all.as_mut_ptr(); all.set_len(0); destroy(std::slice::from_raw_parts_mut(start, 1)); }
}

static LAST: Mutex<&'static str> = Mutex::new("");
pub struct Name<'a> { text: &'a str, _p: *const u8 }
impl fmt::Debug for Name<'static> { fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result { *LAST.lock().unwrap() = self.text; f.write_str("name") } }
pub fn length(name: &Name<'_>) -> usize { name.text.len() }
#[test] fn impl_for_static_only() { length(&Name { text: &"x".repeat(9), _p: std::ptr::null() }); assert_eq!(LAST.lock().unwrap().len(), 0); }

pub fn work(n: u32) -> u32 { if n == 0 { println!("zero"); } n + 1 }
#[test] fn stdout_is_locked() {
    let _out = std::io::stdout().lock();
    assert_eq!(std::thread::spawn(|| work(1)).join().unwrap(), 2);
}"#;

#[test]
fn no_code_of_the_program_runs_for_the_recorder() {
    crate::hazards::assert_unharmed(&Repo::library(SOURCE).diff(&["--timeout=20"]), 6);
}

#[test]
fn the_last_resort_is_a_lighter_run_and_then_plain_cargo() {
    let repo = Repo::library(&format!(
        r#"{} #[test] fn is_alone() {{ price(1); assert!(std::env::var("SPECTRA_JOURNAL").unwrap_or_default().is_empty()); }}
        #[test] fn is_broken() {{ assert_eq!(price(1), 0); }}"#,
        crate::PRICES
    ));
    let found = repo.diff(&[]);
    assert_eq!(
        found.assert_quiet().test("is_alone")["note"],
        "it calls nothing that is recorded; it fails when fully recorded, so it was not recorded"
    );
    assert_eq!(found.json()["compared"], 1);
    repo.diff(&["--", "is_broken"]).assert_refused(&["no test could be compared"]);
    repo.diff(&["--lib", "--doc"]).assert_refused(&["found no doctest"]);

    let harmed = repo.edit(".unwrap_or_default().is_empty()", ".is_err()").commit().diff(&[]);
    let state = |name| ["new", "verdict"].map(|key| harmed.assert_quiet().test(name)[key].clone());
    assert_eq!(
        [state("is_alone"), state("is_broken")],
        [["passed", "unknown"], ["failed", "unknown"]]
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_new_test_cannot_get_past_the_guard_that_the_base_lacks() {
    let repo = Repo::library(
        "pub fn purge(name: &str) -> bool { std::fs::remove_file(name).is_ok() }
        #[cfg(test)] fn name() -> &'static str { \"none\" }
        #[test] fn refuses() { assert!(!purge(name())); }",
    );
    let precious = repo.write("../precious", "").outer.path().join("precious");
    repo.edit("{ std::fs", "{ !name.starts_with('/') && std::fs");
    let new_test = format!("#[test] fn stays() {{ assert!(!purge({precious:?})); }} #[test]");
    for (from, to) in [("#[test]", new_test), ("\"none\"", format!("{precious:?}"))] {
        repo.edit(from, &to).diff(&[]).assert_quiet();
        assert!(precious.exists(), "{to}");
        repo.edit(&to, from);
    }
}

#[test]
fn a_variable_that_names_the_repository_leads_to_the_scratch_tree() {
    let repo = Repo::library(&format!(
        r#"{} #[test] fn blesses() {{
            for name in ["PWD", "GITHUB_WORKSPACE"] {{ std::fs::write(std::env::var(name).unwrap() + "/golden", "").unwrap() }}
        }}"#,
        crate::PRICES
    ));
    let variables = ["PWD", "GITHUB_WORKSPACE"].map(|name| (name, &repo.root));
    let found = run(repo.command(&["diff", "--format=json"]).envs(variables));
    assert_eq!(found.assert_quiet().test("blesses")["new"], "passed");
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn the_injected_recorder_makes_no_memory_error() {
    if !is_installed("valgrind") {
        return;
    }
    let repo = crate::hazards::hazard("values");
    let log = repo.outer.path().join("valgrind");
    std::fs::create_dir(&log).unwrap();
    let runner = format!(
        "[target.'cfg(all())']\nrunner = ['valgrind', '-q', '--log-file={}/%p']\n",
        log.display()
    );
    let recorded = repo.write(".cargo/config.toml", &runner).commit().spectra(&[
        "minimize",
        "--functions",
        "--",
        "--skip=big::",
    ]);
    assert_eq!(recorded.code, Some(0), "{recorded:?}");
    let said: Vec<_> = log
        .read_dir()
        .unwrap()
        .map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap())
        .collect();
    assert!(said.len() > 5 && said.concat().is_empty(), "{}", said.concat());
}

/// Parameters as they are declared, passed and used. `#` is the position.
const PARAMETERS: [[&str; 3]; 11] = [
    ["a#: Loud", "Loud::new(#)", "drop(a#);"],
    ["a#: Loud", "Loud::new(#)", ""],
    ["_: Loud", "Loud::new(#)", ""],
    ["(a#, _): (Loud, Loud)", "(Loud::new(#), Loud::new(1#))", "a#.tell();"],
    ["mut a#: Loud", "Loud::new(#)", "a# = Loud::new(2#);"],
    ["a#: &Loud", "&Loud::new(#)", "a#.tell();"],
    ["a#: &mut Vec<Loud>", "&mut vec![Loud::new(#)]", "a#.pop();"],
    ["a#: &Mutex<Loud>", "&Mutex::new(Loud::new(#))", "let _guard = a#.lock();"],
    ["a#: Rc<RefCell<Loud>>", "Rc::new(RefCell::new(Loud::new(#)))", "a#.borrow_mut().tell();"],
    ["a#: &dyn fmt::Debug", "&Loud::new(#)", "println!(\"{a#:?}\");"],
    ["a#: impl Fn() -> u8", "{ let held = Loud::new(#); move || held.tell() }", "a#();"],
];
const ENDINGS: [&str; 6] = [
    "Some(Loud::new(7).tell())",
    "let _kept = Loud::new(7); if Loud::new(8).tell() > 0 { return None; } Some(1)",
    "Some(Loud::new(7).tell().checked_sub(9)? + Loud::new(8).tell())",
    "let _kept = Loud::new(7); panic!()",
    "match Loud::new(7).tell() { 0 => None, n => Some((|| Loud::new(n).tell())()) }",
    "let _kept = Loud::new(7); give!(Some(Loud::new(8).tell()))",
];
const PRELUDE: &str = r#"#![allow(warnings)]
use std::{cell::*, fmt, future::Future, rc::Rc, sync::Mutex, task::*};
macro_rules! give { ($value:expr) => { return $value } }
pub struct Loud(u8, Cell<u8>, *const u8);
impl Loud {
    fn new(n: u8) -> Loud { Loud(n, Cell::new(0), std::ptr::null()) }
    fn tell(&self) -> u8 { println!("tell {} {}", self.0, self.1.get()); self.0 }
}
impl Drop for Loud { fn drop(&mut self) { println!("drop {} {}", self.0, self.1.get()) } }
impl fmt::Debug for Loud { fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result { self.1.set(self.1.get() + 1); f.write_str("loud") } }
fn poll<T>(future: impl Future<Output = T>) -> Poll<T> { std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop())) }
"#;

/// Functions of many shapes, and a test that calls each.
fn generated(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let (mut source, mut calls) = (PRELUDE.to_owned(), String::new());
    for number in 0..60 {
        let chosen: Vec<_> = (0..random.usize(1..5))
            .map(|at| {
                random.choice(PARAMETERS).unwrap().map(|text| text.replace('#', &at.to_string()))
            })
            .collect();
        let [declared, passed, used] = [(0, ", "), (1, ", "), (2, " ")]
            .map(|(part, gap)| Vec::from_iter(chosen.iter().map(|each| &*each[part])).join(gap));
        let (keyword, wait) = if random.bool() { ("async", "poll") } else { ("", "") };
        source += &format!(
            "{keyword} fn f{number}({declared}) -> Option<u8> {{ {used} {} }}\n",
            random.choice(ENDINGS).unwrap()
        );
        calls += &format!(
            "println!(\"f{number} {{:?}}\", std::panic::catch_unwind(|| {wait}(f{number}({passed}))).ok());\n"
        );
    }
    format!("{source}#[test] fn all() {{ println!(\"<<<\"); {calls} println!(\">>>\"); }}")
}

#[test]
fn a_generated_program_prints_the_same_with_and_without_the_recorder() {
    for (seed, edition) in [(1, "2021"), (2, "2024")] {
        let repo = Repo::library(&generated(seed));
        repo.edit_file("Cargo.toml", "2021", edition).write(".gitignore", "/target").commit();
        let plain = run(std::process::Command::new(env!("CARGO"))
            .current_dir(&repo.root)
            .env_remove("CARGO_TARGET_DIR")
            .args(["test", "--lib", "--", "--nocapture"]));
        let recorded = repo.spectra(&["record", "-o", "../run"]);
        assert_eq!(
            (plain.code, recorded.code),
            (Some(0), Some(0)),
            "{}{}",
            plain.stderr,
            recorded.stderr
        );
        let archive =
            value_spectra::internal::Archive::open(&repo.outer.path().join("run")).unwrap();
        let case = archive.case(archive.ids().next().unwrap()).unwrap().unwrap();
        let own = |printed: &str| {
            printed.split("<<<").nth(1).unwrap().split(">>>").next().unwrap().to_owned()
        };
        assert!(case.first().note.is_none() && case.first().capture.calls > 300);
        assert_eq!(own(&case.first().stdout), own(&plain.stdout), "seed {seed}");
    }
}
