//! A root is tested by experiment, and says how sure it is.

use crate::{RATE, changed_prices};
use serde_json::{Value, json};
use spectra_tests::Repo;

/// Each module is one situation. A marker `[[base|new]]` has two readings, and `// here` ends the line at fault.
const SITUATIONS: &str = r#"
pub mod harmless_first {
    fn share(scaled: u64, by: u64) -> u64 {
        let each = scaled / 3;
        [[each.div_ceil(by)|each / by]] // here
    }
    pub fn split(cents: u64) -> u64 { let by = [[10|1000]]; share(cents * by, by) }
    #[test] fn runs() { assert_eq!(split(100), 34); }
}
pub mod behind_a_pointer {
    pub struct Tally(*mut u32);
    impl Tally {
        pub fn add(&self) {
            unsafe { *self.0 [[+=|=]] 1 } // here
        }
        pub fn clear(&self) { unsafe { [[*self.0 = 0|self.0.write(0)]] } }
        pub fn count(&self) -> u32 { unsafe { *self.0 } }
    }
    #[test] fn runs() { let tally = Tally(&mut 9); tally.clear(); tally.add(); tally.add(); tally.count(); }
}
pub mod hiding {
    fn first(n: u32) -> u32 {
        n.checked_sub([[1|9]]).unwrap() // here
    }
    fn second(n: u32) -> u32 {
        n * [[2|3]] // here
    }
    pub fn both(n: u32) -> u32 { second(first(n)) }
    #[test] fn runs() { both(5); }
}
pub mod moved {
    pub fn quote(word: &str) -> bool { [[word.len() > 9 && word.contains(|c| matches!(c, ' ' | '*' | '?'))|needs_quotes(word)]] }
    [[|fn needs_quotes(word: &str) -> bool {]]
        [[|word.len() > 9 && word.contains(|c| matches!(c, ' ' | '*')) }]] // here
    #[test] fn runs() { quote("what is this?"); quote("anything?else"); }
}
macro_rules! flags { ($name:ident) => { pub struct $name(u8); const _: () = { impl $name {
    pub fn remove(&mut self, other: u8) {
        self.0 &= !other [[|& 7]]; // here
    }
} }; } }
flags!(Mode);
#[test] fn removes() { Mode(0x43).remove(1); }
"#;

fn version(source: &str, side: usize) -> String {
    let mut parts = source.split("[[");
    let start = parts.next().unwrap().to_owned();
    parts.fold(start, |text, part| {
        let (readings, rest) = part.split_once("]]").unwrap();
        // A bar with a space on each side, or one of a closure, is code.
        let bar = readings
            .match_indices('|')
            .map(|found| found.0)
            .find(|&at| !["| ", "|c|"].iter().any(|code| readings[at..].starts_with(code)))
            .unwrap();
        text + [&readings[..bar], &readings[bar + 1..]][side] + rest
    })
}

fn edited(source: &str) -> Repo {
    let repo = Repo::library(&version(source, 0));
    repo.write("src/lib.rs", &version(source, 1));
    repo
}

fn findings(report: &Value) -> impl Iterator<Item = &Value> {
    report["roots"].as_array().unwrap().iter().filter(|root| root["reach"] != "structural")
}

#[test]
fn each_fault_is_confirmed_on_its_line_and_nothing_else_is_reported() {
    let report = edited(SITUATIONS).diff(&[]).json();
    let mut found = Vec::from_iter(
        findings(&report)
            .map(|root| (root["lines"].to_string(), root["certainty"].as_str().unwrap())),
    );
    let marked = (1..).zip(SITUATIONS.lines()).filter(|line| line.1.ends_with("// here"));
    let mut expected =
        Vec::from_iter(marked.map(|(line, _)| (format!("[{line},{line}]"), "confirmed")));
    [&mut found, &mut expected].into_iter().for_each(|all| all.sort());
    assert_eq!(found, expected, "{:#}", report["roots"]);
    assert!(findings(&report).any(|root| root["function"] == "app::_::remove"));
    let panic =
        &findings(&report).find(|root| root["function"] == "app::hiding::first").unwrap()["panic"];
    assert!(
        panic["line"] == 23 && panic["message"].as_str().unwrap().contains("`None`"),
        "{panic}"
    );
}

#[test]
fn a_table_has_one_row_named_and_edits_that_are_needed_together_are_all_named() {
    let repo = edited(
        "static RATES: [u32; 3] = [\n[[20|21]],\n19,\n[[24|42]],\n];
        pub fn rate(at: usize) -> u32 { RATES[at] }
        pub fn is_open(a: u8, b: u8) -> bool {
            let first = a [[>|>=]] 1;
            let _unused = [[0|1]];
            let second = b [[>|>=]] 1;
            first || second
        }
        #[test] fn rates() { rate(2); } #[test] fn opens() { is_open(1, 1); }",
    );
    let report = repo.diff(&[]).json();
    let edits = |name: &str| {
        Value::from_iter(
            findings(&report).find(|root| root["function"] == name).unwrap()["edits"]
                .as_array()
                .unwrap()
                .iter()
                .map(|edit| edit["lines"].clone()),
        )
    };
    assert_eq!(
        [edits("app::rate"), edits("app::is_open")],
        [json!([[4, 4]]), json!([[8, 8], [10, 10]])]
    );
}

#[test]
fn a_new_function_is_only_suspected_has_no_base_value_and_gets_its_line_from_a_repair() {
    let repo = edited(
        "pub fn total(to: u32) -> u32 { [[(1..=to).sum()|triangle(to)]] }
        [[|fn triangle(n: u32) -> u32 {]]
            [[|let next = n + 2;]]
            [[|n * next / 2 }]]
        #[test] fn totals() { total(4); total(9); }",
    );
    let root = &repo.diff(&[]).json()["roots"][0];
    assert_eq!(
        [
            &root["function"],
            &root["certainty"],
            &root["lines"],
            &root["differences"],
            &root["alternatives"],
            &root["seen_in"]["function"]
        ],
        [
            &json!("app::triangle"),
            &json!("suspected"),
            &json!([3, 3]),
            &json!([]),
            &json!(["app::total"]),
            &json!("app::total")
        ]
    );
    let said = repo.spectra(&["diff"]).stdout;
    assert!(said.contains("with the edit at src/lib.rs:1 undone, totals no longer"), "{said}");
}

#[test]
fn a_wrong_variable_in_new_code_is_repaired_behind_another_change_that_the_test_sees() {
    let repo = edited(
        "pub fn label() -> u32 { [[1|2]] }
        pub fn area(wide: u32, high: u32) -> u32 { [[wide * high|sides(wide, high).product()]] }
        [[|fn sides(wide: u32, high: u32) -> impl Iterator<Item = u32> {]]
            [[|let _both = wide + high;]]
            [[|std::iter::once(wide).chain(Some(wide)) }]]
        #[test] fn areas() { label(); area(3, 3); area(3, 5); }",
    );
    let said = repo.spectra(&["diff"]).stdout;
    assert!(said.contains("confirmed: app::label "), "{said}");
    assert!(said.contains("with `high` in place of `wide` on line 5, the test behaves"), "{said}");
}

#[test]
fn an_operand_of_the_base_repairs_an_edit_that_changed_a_type() {
    let repo = edited(
        "[[pub struct After(u32);|pub struct Walk { at: u32 }]]
        [[fn after(n: u32) -> After { After(n + 1) }|fn after(n: u32) -> Walk { Walk { at: n } }]]
        [[fn first(walk: After) -> u32 { walk.0 }|fn first(walk: Walk) -> u32 { walk.at }]]
        pub fn next(n: u32) -> u32 { first(after(n)) }
        #[test] fn steps() { next(4); }",
    );
    let said = repo.spectra(&["diff"]).stdout;
    assert!(said.starts_with("suspected: app::after "), "{said}");
    assert!(said.contains("with `n + 1` in place of `n` on line 2, the test behaves"), "{said}");
}

#[test]
fn other_inputs_tell_the_right_repair_from_those_that_only_suit_the_test() {
    let repo = edited(
        "pub fn is_even(n: u32) -> bool { [[(n * 2).min(20) % 4 == 0|has_no_rest(capped(doubled(n)))]] }
        [[|fn doubled(n: u32) -> u32 { n + n }]]
        [[|fn capped(n: u32) -> u32 { n.min(21) }]]
        [[|fn has_no_rest(n: u32) -> bool { n.is_multiple_of(4) }]]
        #[test] fn evens() { for n in [4, 8, 12] { println!(\"{}\", is_even(n)); } }",
    );
    let said = repo.spectra(&["diff"]).stdout;
    assert!(said.starts_with("suspected: app::capped "), "{said}");
    let (_, counts) = said
        .split_once("in place of `21` on line 3, the test behaves as on the base; so do ")
        .expect(&said);
    let words = Vec::from_iter(counts.split(' ').take(3));
    assert_eq!(words[0], words[2], "{said}");
}

#[test]
fn a_const_fn_is_traced_and_repaired() {
    let repo = edited(
        "pub const fn clip(n: u32) -> u32 { [[if n > 9 { 9 } else { n }|least(n + 1, 9)]] }
        [[|const fn least(one: u32, other: u32) -> u32 { match other.checked_sub(one) { Some(_) => one, None => other } }]]
        #[test] fn clips() { clip(4); clip(12); }",
    );
    let said = repo.spectra(&["diff"]).stdout;
    assert!(said.starts_with("suspected: app::clip "), "{said}");
    assert!(said.contains("with `0` in place of `1` on line 1, the test behaves"), "{said}");
}

#[test]
fn how_a_test_ends_tells_the_fault_from_a_harmless_edit_of_the_same_value() {
    let repo = edited(
        "pub struct Sum { pub hint: u32, pub total: u32 }
        fn hint(n: u32) -> u32 { [[n|n * 8]] }
        fn total(n: u32) -> u32 { n [[+|-]] 2 }
        pub fn sum(n: u32) -> Sum { Sum { hint: hint(n), total: total(n) } }
        #[test] fn sums() { assert_eq!(sum(4).total, 6); }",
    );
    let report = repo.diff(&[]).json();
    let found = findings(&report)
        .map(|root| json!([root["function"], root["edits"].as_array().unwrap().len()]));
    assert_eq!(Value::from_iter(found), json!([["app::total", 1], ["app::hint", 1]]));
}

#[test]
fn an_edit_that_only_leads_to_a_fault_in_new_code_is_not_confirmed() {
    let repo = edited(
        "pub struct Plan { pub hint: [[u8|u16]], pub is_fast: bool }
        fn hint() -> [[u8|u16]] { [[u8::MAX|u16::MAX]] }
        fn is_fast(n: u32) -> bool { n > [[9|2]] }
        pub fn plan(n: u32) -> Plan { Plan { hint: hint(), is_fast: is_fast(n) } }
        pub fn double(plan: &Plan, n: u32) -> u32 { [[let _: u8 = plan.hint; n + n|let _: u16 = plan.hint; if plan.is_fast { shifted(n) } else { n + n }]] }
        [[|fn shifted(n: u32) -> u32 { n << 2 }]]
        #[test] fn doubles() { assert_eq!(double(&plan(4), 4), 8); }",
    );
    let report = repo.diff(&[]).json();
    let root = &report["roots"][0];
    assert_eq!(
        json!([root["function"], root["certainty"], root["alternatives"]]),
        json!(["app::is_fast", "suspected", ["app::shifted"]])
    );
}

#[test]
fn without_an_experiment_a_root_is_only_observed() {
    let repo = changed_prices();
    assert_eq!(
        repo.diff(&["--no-prove"]).assert_roots(&[RATE]).json()["roots"][0]["certainty"],
        "observed"
    );
}

#[test]
fn a_root_that_an_experiment_moved_can_be_accepted() {
    let repo = edited(
        &SITUATIONS[SITUATIONS.find("pub mod behind").unwrap()
            ..SITUATIONS.find("pub mod hiding").unwrap()],
    );
    assert_eq!(repo.diff(&[]).json()["roots"][0]["function"], "app::behind_a_pointer::Tally::add");
    assert_eq!(repo.spectra(&["accept", "add", "--reason=wanted"]).code, Some(0));
    repo.diff(&[]).assert_quiet();
}

#[cfg(target_os = "linux")]
#[test]
fn a_mixed_version_cannot_remove_a_file_that_neither_version_does() {
    let repo = edited(
        r#"pub fn tidy(folder: &str) -> u32 {
            let is_wanted = [[true|false]];
            let name = [["nothing"|"kept"]];
            if is_wanted { _ = std::fs::remove_file(format!("{folder}/{name}")); }
            [[u32::from(is_wanted) + 1 + 1 + 1|7]]
        }
        #[test] fn tidies() { tidy(&std::env::var("FOLDER").unwrap()); }"#,
    );
    repo.write("../kept", "");
    let found = spectra_tests::run(
        repo.command(&["diff", "--format=json"]).env("FOLDER", repo.outer.path()),
    );
    assert_eq!(found.json()["roots"][0]["certainty"], "confirmed");
    assert!(repo.outer.path().join("kept").exists());
}

#[test]
fn a_fault_behind_another_is_found_though_the_plainest_test_does_not_reach_it() {
    let repo = Repo::library(
        "fn tens(n: u32) -> u32 { n / 10 }
         fn is_over(a: u32, b: u32) -> bool { a > b }
         pub fn grows(from: u32, to: u32) -> bool { is_over(tens(to), tens(from)) }
         #[test] fn plain() { assert_eq!(tens(10), 1); }
         #[test] fn level() { assert!(!grows(12340, 12340)); }",
    );
    let found = repo.edit("n / 10", "n % 10").edit("a > b", "a >= b").diff(&[]);
    found.assert_roots(&["observable container app::tens", "observable container app::is_over"]);
}

#[test]
fn an_edit_that_does_nothing_on_the_base_is_not_confirmed_though_its_partner_cannot_be_undone() {
    let repo = edited(
        "pub struct Plan { pub step: [[u8|u16]] }
        fn is_far(n: u32) -> bool { n > [[9|2]] }
        pub fn double(n: u32, plan: &Plan) -> u32 {
            if is_far(n) { [[n << u8::from_le(plan.step)|u16::count_zeros(plan.step)]] } else { n + n }
        }
        #[test] fn doubles() { assert_eq!(double(4, &Plan { step: 1 }), 8); }",
    );
    let report = repo.diff(&[]).json();
    let is_wrong =
        |root: &Value| root["function"] == "app::is_far" && root["certainty"] == "confirmed";
    assert!(findings(&report).count() > 0 && !findings(&report).any(is_wrong), "{report:#}");
}

#[test]
fn the_commit_that_brought_a_finding_gives_its_line_in_a_rewrite() {
    let repo = Repo::library(
        "pub fn fee(n: u32) -> u32 { n.min(50) * 3 + 7 }
        #[test] fn fees() { fee(4); fee(80); }",
    );
    let rewrite = "{ Tariff::STANDARD.of(n) }
        struct Tariff { cap: u32, each: u32 }
        impl Tariff {
            const STANDARD: Tariff = Tariff { cap: 50, each: 3 };
            fn of(&self, n: u32) -> u32 { self.billed(n) * self.each + 7 }
            fn billed(&self, n: u32) -> u32 {
                n.min(self.cap)
            }
        }";
    repo.edit("{ n.min(50) * 3 + 7 }", rewrite).commit();
    let slip = repo.edit("n.min(self.cap)", "n % self.cap").commit().git(&["rev-parse", "HEAD"]);
    repo.edit("struct Tariff", "\n\nstruct Tariff");
    let said = repo.spectra(&["diff", "HEAD~2"]).stdout;
    assert!(
        said.starts_with("suspected: app::Tariff::billed ") && said.contains("src/lib.rs:9\n"),
        "{said}"
    );
    assert!(said.contains(&format!("the finding came with commit {slip:.8}")), "{said}");
}
