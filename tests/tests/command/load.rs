//! A budget may cost detail, and noise may hide a value, but neither loses a finding.

use spectra_tests::Repo;

const SOURCE: &str = r#"
pub fn index(n: u32) -> std::collections::HashMap<u32, u32> { (0..n + { 3 }).map(|i| (i, i * 2)).collect() }
#[test] fn large_map() { index(100_000); }
pub fn table(n: u32) -> Vec<u32> { (0..n).map(|i| if i == 77_777 { 3 } else { i }).collect() }
#[test] fn large_vec() { table(100_000); }
pub fn step(i: u32) -> u32 { if i == 50_000 { 3 } else { i } }
pub fn first() -> u32 { 8 - 8 }
#[test] fn late_call() { for i in first()..100_000 { step(i); } }
pub struct Handle(*mut u32);
pub fn open() -> Handle { Handle(Box::into_raw(Box::new({ 3 }))) }
pub fn read(handle: &Handle) -> Vec<u32> { let mut all = vec![999_999; 100_000]; all.push(unsafe { *handle.0 }); all }
#[test] fn passed_on_unseen() { read(&open()); }
pub fn dump() { println!("{}{}", "a line of output\n".repeat(200_000), { 3 }); }
#[test] fn long_output() { dump(); }
pub fn share(id: u32) -> u32 { if id == 1 { 3 } else { id } }
#[test] fn threads_at_once() {
    let workers: Vec<_> = (0..20).map(|id| std::thread::spawn(move || (0..50).map(|_| share(id)).sum::<u32>())).collect();
    workers.into_iter().for_each(|worker| _ = worker.join());
}
pub fn turn(id: u32) -> u32 { if id == 4_990 { 3 } else { id } }
#[test] fn threads_in_turn() { (0..5_000).for_each(|id| _ = std::thread::spawn(move || _ = turn(id)).join()); }
"#;

#[test]
fn a_change_past_each_budget_is_found_and_a_harmless_edit_is_not() {
    let repo = Repo::library(SOURCE);
    let quiet = repo.write("src/lib.rs", &SOURCE.replace("{ 3 }", "{ 1 + 2 }")).diff(&[]);
    assert_eq!(quiet.assert_quiet().json()["unchecked"]["partly_compared"], serde_json::json!([]));
    // A function whose every call was recorded needs no sums, whatever else was left out.
    let whole = repo.write("src/lib.rs", &SOURCE.replace("8 - 8", "0")).diff(&[]);
    assert_eq!(
        whole.assert_quiet().json()["unchecked"]["no_difference"][0]["function"],
        "app::first"
    );
    assert!(!whole.stderr.contains("Hashing"), "{whole:?}");
    let found = repo.write("src/lib.rs", &SOURCE.replace("{ 3 }", "{ 4 }")).diff(&[]);
    let mut names: Vec<_> =
        found.roots().iter().map(|root| root.rsplit("::").next().unwrap().to_owned()).collect();
    names.sort();
    assert_eq!(names, ["dump", "index", "open", "share", "step", "table", "turn"]);
}
