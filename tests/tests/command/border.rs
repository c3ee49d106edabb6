//! All that crosses the border of the product's code is compared, and private state is only a lead.

use spectra_tests::{Output, Repo};

/// Each test with this verdict, by its name.
fn with_verdict(found: &Output, verdict: &str) -> Vec<String> {
    let report = found.json();
    let tests =
        report["tests"].as_array().unwrap().iter().filter(|test| test["verdict"] == verdict);
    tests.map(|test| test["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn what_only_a_tests_body_or_the_disk_sees_is_found() {
    let repo = Repo::library(
        r#"
#[derive(Default, Debug)] pub enum Mode { #[default] Safe, Fast }
#[macro_export] macro_rules! kib { ($n:expr) => { $n * 1024 } }
pub const LIMIT: u32 = 10;
pub fn ids(n: u32) -> Box<dyn Iterator<Item = u32>> { Box::new(0..n) }
pub fn save(path: &std::path::Path) { std::fs::write(path, "port=80").unwrap() }
pub fn line() -> String { format!("{:?} INFO", std::time::UNIX_EPOCH.elapsed().unwrap()) }
pub trait Mailer { fn send(&self); }
pub fn sign_up(mailer: &dyn Mailer) { mailer.send(); }
pub fn steady() -> u32 { 1 }
#[cfg(test)] struct Mock;
#[cfg(test)] impl Mailer for Mock { fn send(&self) {} }
#[test] fn boxed() { assert_eq!(ids(3).collect::<Vec<_>>().len(), 3); }
#[test] fn constant() { assert!(LIMIT > steady()); }
#[test] fn derived() { let _mode = Mode::default(); }
#[test] fn expanded() { let size = kib!(2); assert!(size > 0); }
#[test] fn file() {
    let path = std::env::temp_dir().join(format!("border-{}", std::process::id()));
    std::fs::create_dir(&path).unwrap();
    save(&path.join("app.conf"));
    std::fs::remove_dir_all(path).unwrap();
}
#[test] fn looped() { for id in ids(3) { _ = id; } }
#[test] fn mock() { sign_up(&Mock); }
#[test] fn timed() { line(); }
#[test] fn unaffected() { assert_eq!(steady().to_string(), "1"); }
"#,
    );
    let edits = [
        ("#[default] Safe, Fast", "Safe, #[default] Fast"),
        ("1024", "1000"),
        ("= 10;", "= 11;"),
        ("Box::new(0..n)", "Box::new((0..n).rev())"),
        ("port=80", "prot=80"),
        ("INFO", "WARN"),
        ("{ mailer.send(); }", "{ _ = mailer; }"),
    ];
    let found =
        edits.iter().fold(&repo, |repo, (from, to)| repo.edit(from, to)).diff(&["--no-prove"]);
    assert_eq!(
        with_verdict(&found, "differs"),
        ["boxed", "constant", "derived", "expanded", "file", "looped", "mock", "timed"]
    );
    assert_eq!(with_verdict(&found, "same"), ["unaffected"]);
    assert!(found.roots().iter().all(|root| root.starts_with("observable")), "{}", found.stdout);
}

#[test]
fn a_test_that_was_only_adapted_is_compared_and_one_with_other_input_is_not() {
    let repo = Repo::library(
        "pub fn rate(n: u32) -> u32 { n * 3 }
        #[test] fn adapted() { assert!(rate(2) > 0); }
        #[test] fn changed() { assert!(rate(0) < 9); }",
    );
    repo.edit(
        "fn rate(n: u32) -> u32 { n * 3 }",
        "fn price(n: u32) -> Option<u32> { Some(n * 4) }",
    );
    let found = repo
        .edit("rate(2)", "price(2).unwrap()")
        .edit("rate(0)", "price(1).unwrap()")
        .diff(&["--no-prove"]);
    assert_eq!(with_verdict(&found, "differs"), ["adapted"]);
    assert_eq!(found.difference(), ["`price(2).unwrap()`", "6", "8"]);
}

#[test]
fn private_state_is_masked_until_a_public_method_shows_it() {
    let repo = Repo::library(
        "#[derive(Debug, Hash)] pub struct Timer { left: u64 }
        impl Timer {
            pub fn new(secs: u64) -> Timer { Timer { left: secs } }
            pub fn secs(&self) -> u64 { self.left }
        }
        #[test] fn holds() { Timer::new(5).secs(); }
        #[test] fn derives() {
            use std::hash::{BuildHasher, RandomState};
            let text = format!(\"{:?}\", Timer::new(5));
            assert!(RandomState::new().hash_one(Timer::new(5)) > 0, \"{text}\");
        }",
    );
    let roots = |repo: &Repo| repo.diff(&["--no-prove", "--fail-on", "masked"]).roots();
    assert_eq!(
        roots(repo.edit("left: secs", "left: secs * 1000")),
        ["observable container app::Timer::new"]
    );
    assert_eq!(
        roots(repo.edit("{ self.left }", "{ self.left / 1000 }")),
        ["masked container app::Timer::new"]
    );
}

#[test]
fn awkward_test_code_is_observed_whole_and_what_it_reads_is_no_finding() {
    let repo = Repo::library(
        r#"
use std::{cell::RefCell, future::Future, rc::Rc, sync::{Arc, Mutex}, task::{Context, Waker}};
pub struct Plain(pub u8);
pub fn take(plain: &Plain) -> u8 { plain.0 + 0 }
#[test] fn infers() -> Result<(), std::num::ParseIntError> {
    let (number, list): (u8, Vec<_>) = ("1".parse()?, (0..2).collect());
    let mut later = Default::default();
    assert_eq!(take(&Plain(later)), 0);
    later = number;
    assert!(list.contains(&later) && "a"[..] != *"b", "{}", list.len());
    Ok(())
}
#[test] fn coerces() {
    let _: Arc<Mutex<Box<dyn Fn(&str) -> usize>>> = Arc::new(Mutex::new(Box::new(|text| text.len())));
    let cell = Rc::new(RefCell::new(Plain(1)));
    assert_eq!(take(&cell.borrow()), take(&Box::new(Plain(1))));
    let kept = &String::from("a");
    let Some(first) = kept.chars().next() else { std::process::exit(1) };
    cell.borrow_mut().0 = first as u8;
    let mut queue = vec![Some(String::new())];
    for (at, item) in queue.iter_mut().enumerate() { *item = Some(at.to_string()); }
    assert!(!queue.is_empty() && matches!(queue.pop(), Some(Some(text)) if text == "0"));
    assert_eq!(queue.pop(), None);
}
#[test] fn awaits() {
    fn sendable<T: Send>(value: T) -> T { value }
    let future = std::pin::pin!(sendable(async { take(&std::future::ready(Plain(1)).await) }));
    assert!(future.poll(&mut Context::from_waker(Waker::noop())).is_ready());
}
#[test] #[should_panic(expected = "assertion failed: take(&Plain(1)) > 1")]
fn fails() { assert!(take(&Plain(1)) > 1); }
#[test] fn reads() {
    let source = std::fs::read_to_string("src/lib.rs").unwrap();
    assert!(source.len() > take(&Plain(1)).into());
}
#[test] fn times() {
    let start = std::time::Instant::now();
    take(&Plain(1));
    assert!(start.elapsed().as_nanos() < u128::MAX);
}
"#,
    );
    // A new type can reach any test, so each is the same only if all its values were compared.
    let found = repo.edit("plain.0 + 0 }", "plain.0 } pub struct Other;").diff(&[]);
    found.assert_quiet();
    assert_eq!(with_verdict(&found, "same"), ["awaits", "coerces", "fails", "infers"]);
}

#[test]
fn a_change_that_no_function_explains_can_be_accepted() {
    let repo = Repo::library(
        "#[derive(Default)] pub enum Mode { #[default] Safe, Fast }
        pub fn one() -> u8 { 1 }
        #[test] fn defaults() { let _both = (Mode::default(), one()); }",
    );
    let found = repo.edit("#[default] Safe, Fast", "Safe, #[default] Fast").diff(&[]);
    found.assert_roots(&["observable container app::Mode"]);
    assert_eq!(found.json()["roots"][0]["seen_in"]["function"], "app::defaults");
    assert_eq!(repo.spectra(&["accept", "app::Mode", "--reason", "it is faster"]).code, Some(0));
    repo.diff(&[]).assert_quiet();
}

#[test]
fn a_port_in_an_argument_does_not_hide_the_rest_of_the_result() {
    let repo = Repo::library(
        r#"pub fn forward(request: String) -> String { request.to_lowercase() }
        #[test] fn serves() {
            let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
            forward(format!("{address} Text/HTML"));
        }"#,
    );
    repo.edit("to_lowercase", "to_uppercase");
    assert_eq!(repo.diff(&["--no-prove"]).roots(), ["observable container app::forward"]);
}
