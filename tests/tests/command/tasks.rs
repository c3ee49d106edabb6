//! Async blocks, tasks and cancelled calls, on a small executor.

use spectra_tests::Repo;

/// `run` polls each task once, the latest first, and keeps those that are pending.
const EXECUTOR: &str = "
use std::{cell::RefCell, future::{pending, Future}, pin::{pin, Pin}, task::{Context, Waker}};
thread_local!(static TASKS: RefCell<Vec<Pin<Box<dyn Future<Output = u32>>>>> = RefCell::default());
fn poll<F: Future + ?Sized>(future: Pin<&mut F>) -> bool { future.poll(&mut Context::from_waker(Waker::noop())).is_ready() }
fn spawn(future: impl Future<Output = u32> + 'static) { TASKS.with_borrow_mut(|all| all.push(Box::pin(future))) }
fn run() -> Vec<Pin<Box<dyn Future<Output = u32>>>> {
    let mut left = Vec::new();
    while let Some(mut task) = TASKS.with_borrow_mut(Vec::pop) { if !poll(task.as_mut()) { left.push(task) } }
    left
}
";

fn repo(source: &str) -> Repo {
    Repo::library(&format!("{EXECUTOR}{source}"))
}

#[track_caller]
fn assert_shows(text: &str, phrases: &[&str]) {
    let mut rest = text;
    for phrase in phrases {
        rest = rest.split_once(phrase).unwrap_or_else(|| panic!("no `{phrase}` in\n{text}")).1;
    }
}

#[test]
fn a_dropped_future_is_cancelled_and_one_whose_poll_panics_has_panicked() {
    let repo = repo(
        "async fn wait() { pending().await }
         async fn fail() { panic!() }
         fn both() -> impl Future<Output = ()> { async { let mut held = pin!(wait()); _ = poll(held.as_mut()); fail().await } }
         #[test] fn ends() { let mut idle = Box::pin(async { wait().await }); _ = poll(idle.as_mut()); _ = poll(pin!(both())); }",
    );
    let shown = repo.spectra(&["trace", "--all-calls"]).stdout;
    assert_shows(
        &shown,
        &[
            "Its calls:",
            "ends::{async}() -> <cancelled>",
            "wait() -> <cancelled>",
            "both::{async}() -> <panicked>",
            "wait() -> <cancelled>",
            "fail() -> <panicked>",
        ],
    );
}

#[test]
fn the_trace_of_a_failure_shows_each_task_and_thread() {
    let repo = repo(
        "fn status(length: u8) -> u32 { 200 + u32::from(length) }
         async fn handle(length: u8) -> u32 { status(length) }
         async fn serve() -> u32 { spawn(handle(7)); pending().await }
         fn start() { spawn(serve()); std::thread::spawn(|| status(1)).join().unwrap(); }
         #[test] fn asks() { start(); let _left = run(); assert_eq!(status(0), 413); }",
    );
    let shown = repo.spectra(&["trace"]).stdout;
    assert_shows(
        &shown,
        &[
            "#1 │ start()",
            "status(length = 0)",
            "#2 [task 1, made by #1] serve() -> <cancelled>",
            "made by #2] handle(length = 7) -> 207",
            "[thread 2] start::{closure}() -> 201",
        ],
    );
}

#[test]
fn a_block_has_a_result_and_tasks_have_no_order() {
    let repo = repo(
        "fn weigh(n: u32) -> u32 { n + 1 }
         fn start(n: u32) { spawn(async move { n * 3 }) }
         fn fan_out() { for n in [1, 2] { spawn(async move { weigh(n) }) } }
         fn parsed(text: &str) -> Pin<Box<dyn Future<Output = Option<u8>> + Send + '_>> {
             Box::pin(async move { if text.is_empty() { return Some(0) } Some(text.parse::<u8>().ok()? + 5) })
         }
         #[test] fn starts() { start(2); run(); }
         #[test] fn fans() { fan_out(); run(); }
         #[test] fn parses() { _ = poll(Box::pin(async { parsed(\"1\").await }).as_mut()); }",
    );
    repo.spectra(&["record", "--text", "-o", "../base.txt"]);
    repo.spectra(&["record", "-o", "../base.spectra"]);
    repo.spectra(&["compare", "../base.txt", "../base.spectra", "--format=json"]).assert_quiet();

    repo.edit("[1, 2]", "[2, 1]").edit("n * 3", "n * 4").edit("+ 5", "+ 6");
    repo.diff(&["--no-prove"])
        .assert_roots(&["observable container app::parsed", "masked container app::start"]);
}

#[test]
fn a_wrapper_that_does_not_compile_is_given_up_alone() {
    let repo = Repo::library(
        "struct World; impl World { fn spawn(&self, size: u8) -> u8 { size } }
         fn grow(n: u8) -> u8 { World.spawn(n.max(3)) }
         #[test] fn grows() { grow(1); }",
    );
    let found = repo.edit("max(3)", "max(4)").diff(&["--no-prove"]);
    let report = found.assert_roots(&["observable follower app::grow"]).json();
    assert_eq!(report["capture"]["instrumented"], report["capture"]["functions"]);
}

#[test]
fn an_async_function_may_become_a_future_written_by_hand_and_a_slip_in_that_is_found() {
    let by_macro = "pub async fn take(left: &std::cell::Cell<u32>) -> u32 { left.replace(0) }";
    let by_hand = "pub fn take(left: &std::cell::Cell<u32>) -> Take<'_> { Take(left) }
        pub struct Take<'c>(&'c std::cell::Cell<u32>);
        impl Future for Take<'_> {
            type Output = u32;
            fn poll(self: Pin<&mut Self>, _: &mut Context<'_>) -> std::task::Poll<u32> { self.0.replace(0).into() }
        }";
    let repo = repo(&format!(
        "{by_macro}\n#[test] fn takes() {{ spawn(async {{ take(&3.into()).await }}); run(); }}"
    ));
    repo.edit(by_macro, by_hand).diff(&["--no-prove", "--exhaustive"]).assert_quiet();
    assert_eq!(
        repo.edit("replace(0).into", "replace(0).pow(2).into").diff(&["--no-prove"]).code,
        Some(1)
    );
}
