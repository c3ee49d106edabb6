//! A change in each kind of function and value must be seen where it happens.

use spectra_tests::Repo;

const SOURCE: &str = r#"
use std::{cell::Cell, fmt, sync::atomic::{AtomicU32, Ordering}};

pub struct Node { pub value: u32, pub next: Option<Box<Node>> }
pub fn list(len: u32) -> Option<Box<Node>> {
    let mut next = None;
    for at in (0..len).rev() { next = Some(Box::new(Node { value: at, next })); }
    next
}
#[test] fn deep() { list(1200); }

pub struct NoTraits(u8);
pub fn pick<T>(a: T, b: T) -> T { drop(b); a }
#[test] fn generic() { pick(NoTraits(1), NoTraits(2)); }

pub struct Money(u32);
impl fmt::Display for Money { fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result { write!(f, "${}", self.0) } }
#[test] fn formats() { assert!(Money(5).to_string().contains('5')); }

pub fn greet<W: fmt::Write>(mut out: W) -> fmt::Result { out.write_str("hi") }
#[test] fn writes() { greet(&mut String::new()).unwrap(); }

pub const fn square(n: usize) -> usize { n * n }
#[test] fn constant() { square([0; square(2)].len() - 1); }

macro_rules! scaled { ($name:ident, $by:expr) => { pub fn $name(n: u8) -> u8 { n * $by } }; }
scaled!(triple, 3);
#[test] fn generated() { triple(2); }

static ISSUED: AtomicU32 = AtomicU32::new(0);
pub fn issue() { ISSUED.fetch_add(1, Ordering::Relaxed); }
#[test] fn global() { issue(); issue(); }

thread_local!(static DEPTH: Cell<u8> = Cell::new(0));
pub fn enter() { DEPTH.set(7); }
#[test] fn local() { enter(); }

pub fn shifted(by: u8) -> impl Fn(u8) -> u8 { move |n| n + by }
#[test] fn closure() { shifted(1)(5); }

pub fn shout(word: &str) { println!("{word}!"); }
#[test] fn prints() { shout("hey"); }

pub fn bump(cell: &Cell<u8>) { cell.set(cell.get() + 10); }
#[test] fn shared() { bump(&Cell::new(0)); }

pub async fn outer(n: u8) -> u8 { pause().await; inner(n).await + 1 }
async fn inner(n: u8) -> u8 { pause().await; n + 20 }
fn pause() -> impl std::future::Future<Output = ()> {
    let mut paused = false;
    std::future::poll_fn(move |_| if std::mem::replace(&mut paused, true) { ().into() } else { std::task::Poll::Pending })
}
#[test] fn hops() {
    use std::{future::Future, task::{Context, Waker}};
    let mut future = Box::pin(outer(1));
    let mut poll = || future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready();
    while !std::thread::scope(|scope| scope.spawn(&mut poll).join().unwrap()) {}
}

pub enum Pairs<T: 'static> { One(T), More(&'static Pairs<(T, T)>) }
pub fn single() -> Pairs<u8> { Pairs::One(1) }
#[test] fn doubles() { single(); }

pub fn keep<'a>(slot: &'a mut u8, pool: &mut Vec<&'a mut u8>) { *slot += 30; pool.push(slot); }
#[test] fn degrades() { keep(&mut 1, &mut vec![]); }

macro_rules! give { ($value:expr) => { return $value } }
pub fn keep_rest<'a>(mut slots: &'a mut [u8], pool: &mut Vec<&'a mut [u8]>) -> u8 { skip(&mut slots); pool.push(slots); give!(40) }
fn skip(slots: &mut &mut [u8]) { *slots = &mut std::mem::take(slots)[1..] }
#[test] fn keeps_rest() { keep_rest(&mut [1, 2], &mut vec![]); }
"#;

#[test]
fn each_change_is_its_own_root_with_its_values() {
    let deep = format!("return{}.value", ".next".repeat(999));
    let changes = [
        (
            "value: at,",
            "value: at + u32::from(at == 999),",
            "app::list",
            [deep.as_str(), "999", "1000"],
        ),
        ("drop(b); a", "drop(a); b", "app::pick", ["return.0", "1", "2"]),
        ("\"${}\"", "\"{}$\"", "app::<Money as Display>::fmt", ["f.written", "\"$5\"", "\"5$\""]),
        ("\"hi\"", "\"ho\"", "app::greet", ["out", "\"hi\"", "\"ho\""]),
        ("n * n", "n + n", "app::square", ["return", "9", "6"]),
        ("n * $by", "n + $by", "app::triple", ["return", "6", "5"]),
        ("fetch_add(1", "fetch_add(2", "app::issue", ["ISSUED", "1", "2"]),
        ("set(7)", "set(8)", "app::enter", ["DEPTH", "7", "8"]),
        ("n + by", "n - by", "app::shifted", ["return", "6", "4"]),
        ("{word}!", "{word}?", "app::shout", ["stdout", "\"hey!\\n\"", "\"hey?\\n\""]),
        ("+ 10", "+ 11", "app::bump", ["cell", "10", "11"]),
        ("+= 30", "+= 31", "app::keep", ["pool[0]", "31", "32"]),
        ("give!(40)", "give!(41)", "app::keep_rest", ["return", "40", "41"]),
        ("n + 20", "n + 21", "app::inner", ["return", "21", "22"]),
    ];
    let repo = Repo::library(SOURCE);
    changes.iter().for_each(|change| _ = repo.edit(change.0, change.1));
    let found = repo.diff(&["--fail-on", "masked"]);
    let report = found.json();
    for (_, _, function, expected) in changes {
        let root =
            report["roots"].as_array().unwrap().iter().find(|root| root["function"] == function);
        let difference = &root.unwrap_or_else(|| panic!("no {function} in {:?}", found.roots()))["differences"]
            [0];
        assert_eq!(["path", "base", "new"].map(|key| difference[key].as_str().unwrap()), expected);
    }
    assert_eq!(found.roots().len(), changes.len(), "{:?}", found.roots());
    let limited = report["unchecked"]["limited"].as_array().unwrap();
    assert!(
        limited.len() == 1
            && limited[0]["function"] == "app::keep"
            && limited[0]["reason"].as_str().unwrap().contains("cannot borrow"),
        "{limited:?}"
    );
}

#[test]
fn a_budget_is_reported_and_never_costs_the_root() {
    let repo = Repo::library(
        "pub fn sum(to: u64) -> u64 { (0..to).map(weight).sum() }
        fn weight(n: u64) -> u64 { n % 7 }
        #[test] fn sums() { sum(100_000); }",
    );
    assert!(repo.spectra(&["diff"]).stdout.contains("198,000 values left out by the budget"));
    assert_eq!(repo.diff(&["--exhaustive"]).json()["capture"]["skipped"], 0);
    let found = repo.edit("n % 7", "n % 7 + u64::from(n == 90_000)").diff(&[]);
    assert_eq!(
        found.assert_roots(&["observable container app::weight"]).json()["roots"][0]["input"][0][1],
        "90000"
    );
}

#[test]
fn a_test_prints_to_standard_error_in_its_own_order() {
    let repo = Repo::library(
        r#"pub fn size() -> usize { 3 }
        struct Loud;
        impl std::fmt::Display for Loud {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result { eprint!("b"); f.write_str("c") }
        }
        #[test] fn prints() { eprintln!("a{}{}", Loud, size()); }
        #[test] fn listens() {
            let mut again = std::process::Command::new(std::env::current_exe().unwrap());
            assert_eq!(again.args(["prints", "--nocapture"]).output().unwrap().stderr, b"abc3\n");
        }"#,
    );
    assert_eq!(repo.diff(&[]).assert_quiet().test("listens")["new"], "passed");
}
