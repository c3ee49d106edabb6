//! The pages, as a reader uses them in a browser.

use spectra_tests::{Browser, Repo};

const SHOP: &str = r#"pub struct Cents(u64);
impl std::fmt::Display for Cents {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result { write!(f, "${}.{:02}", self.0 / 100, self.0 % 100) }
}
fn step(n: u64) -> u64 {
    let odd = n % 2;
    if n == 3000 { return 1; }
    if n == 9999 {
        return odd;
    }
    n
}
pub fn total(note: &str) -> Cents { Cents((0..5000).map(step).sum::<u64>() + note.len() as u64) }
pub fn title() -> &'static str { "plain" }
#[test] fn totals() { total(&format!("{}the end", "long ".repeat(50))); }
#[test] fn titles() { assert!(title() == "plain", "not a plain title"); }
#[test] fn aborts() { if title() != "plain" { std::process::abort() } }
"#;

const FOCUSED: &str = "document.activeElement.id";
const STEP: &str = "[id='root/app::step']";

fn text_of(selector: &str) -> String {
    format!(
        "[...document.querySelectorAll({selector:?})].map((each) => each.innerText.trim()).join('|')"
    )
}

fn shows(selector: &str, text: &str) -> String {
    format!("{}.includes({text:?})", text_of(selector))
}

#[test]
fn a_reader_can_open_follow_search_and_come_back() {
    let Some(mut browser) = Browser::start(800) else { return };
    let repo = Repo::library(SHOP);
    repo.edit("return 1;", "return 2;")
        .edit("return odd;", "return odd + 1;")
        .edit("{ \"plain\" }", "{ \"</script><img src=x>\" }");
    let page = repo.outer.path().join("report.html");
    repo.spectra(&["diff", "--exhaustive", "--format=html", "-o", page.to_str().unwrap()]);
    browser.open(&page);
    browser.expect("document.querySelectorAll('img').length", 0);
    browser.expect("document.documentElement.scrollWidth <= innerWidth", true);
    browser.expect(&text_of(&format!("{STEP} tr.marked th")), "|7");
    browser.expect(&text_of(&format!("{STEP} tr.never th")), "9");

    // Values expand, and so do folds.
    browser.expect(&shows(&format!("{STEP} .evidence"), "+ Cents($124947.59)"), true);
    browser.expect(&shows(&format!("{STEP} .evidence"), "the end"), false);
    browser.click(&format!("{STEP} .more summary"));
    browser.expect(&shows(&format!("{STEP} .evidence"), "the end"), true);
    let folds = format!("{STEP} .fold");
    browser.expect(
        &text_of(&folds),
        "… 3,000 calls with no difference|… 1,999 calls with no difference",
    );
    browser.click(&folds);
    browser.expect(&shows(&format!("{STEP} .calls"), "step(n = 2999) -> 2999"), true);

    // The keyboard keeps its place, and a call's address survives a reload.
    browser.press("ArrowDown");
    browser.press("Enter");
    browser.expect("location.hash", "#call/totals/app::step/2");
    browser.press("t");
    browser.reload();
    browser.expect("document.activeElement.innerText.includes('n at entry\\n1\\n')", true);
    browser.expect("getComputedStyle(document.body).backgroundColor", "rgb(20, 23, 28)");

    // Roots and tests lead to each other, and Back leads back.
    browser.click("a[href='#root/app::title']");
    browser.click("[id='root/app::title'] a[href='#test/titles']");
    browser.expect(FOCUSED, "test/titles");
    browser.expect(&shows("[id='test/titles']", "not a plain title"), true);
    browser.expect(&shows("[id='test/aborts']", "SIGABRT"), true);
    browser.read("history.back()");
    browser.expect(FOCUSED, "root/app::title");
    browser.click("header a");
    browser.expect(&shows("#unchecked", "return odd + 1;"), true);

    // A search looks into folded calls.
    "/4321".chars().for_each(|key| browser.press(&key.to_string()));
    browser.expect(&shows(&format!("{STEP} .calls"), "step(n = 4321)"), true);
    browser.expect(&text_of(&format!("{STEP} mark")), "4321|4321|4321|4321");
    browser.expect("document.querySelectorAll('.finding:not([hidden])').length", 1);
    browser.press("Escape");
    browser
        .expect("search.value + document.querySelectorAll('mark, .finding[hidden]').length", "0");
    browser.expect(FOCUSED, "unchecked");

    repo.spectra(&["trace", "titles", "--format=html", "-o", page.to_str().unwrap()]);
    browser.open(&page);
    browser.expect(&shows("main", "not a plain title"), true);
    browser.press("c");
    browser.press("ArrowDown");
    browser.expect(
        "document.activeElement.innerText.includes('title() -> \"</script><img src=x>\"')",
        true,
    );
}

/// Whether the start of the focused row is in the window, and nothing covers it.
const IS_IN_VIEW: &str = "(({x, y}) => document.activeElement.contains(document.elementFromPoint(x + 9, y + 9)))(document.activeElement.getBoundingClientRect())";

#[test]
fn a_reviewer_reads_the_edit_by_file_and_finds_every_call_and_difference() {
    let Some(mut browser) = Browser::start(1200) else { return };
    let repo = Repo::library(
        r#"pub struct Words(u32);
        impl Iterator for Words { type Item = u32; fn next(&mut self) -> Option<u32> { self.0 += 1; Some(word(self.0)) } }
        fn word(n: u32) -> u32 {
            let small = n % 1000;
            if n > 5000 {
                return 0;
            }
            if n % 40 == 0 { small * 2 } else { small }
        }
        fn line(words: &mut Words) { words.next(); }
        pub fn read(notes: &[(u32, String)], lines: u32) -> u32 { let mut words = Words(0); (0..lines).for_each(|_| line(&mut words)); word(notes.len() as u32) }
        #[test] fn long() { read(&vec![(7, "a long note".to_owned()); 3000], 200); }
        #[test] fn short() { read(&vec![(7, "only here".to_owned()); 40], 0); }"#,
    );
    repo.edit("n % 1000", "n.rem_euclid(1000)").edit("return 0", "return 1").edit("* 2", "* 3 + 1");
    let page = repo.outer.path().join("report.html");
    repo.spectra(&["diff", "--exhaustive", "--format=html", "-o", page.to_str().unwrap()]);
    browser.open(&page);
    browser.expect(
        &text_of("#files tr.new .fate"),
        "ran with no difference|never ran|changed behaviour",
    );
    browser.expect(
        &text_of("#files > p .fate"),
        "1 changed behaviour|1 never ran|1 ran with no difference",
    );
    browser.expect("[...CSS.highlights.get('differs')].map(String).includes('121')", true);
    browser.click("#files a[href^='#function']");
    browser.expect("document.activeElement.innerText.includes('word(')", true);

    // Closed rows and folds say what they hide, and a key steps to it.
    browser.click("[id='test/long'] a");
    browser.expect(&shows("[id='test/long'] .calls", "difference"), true);
    browser.read("location.hash = '#call/long/app::word/1'");
    browser.expect("document.activeElement.innerText.includes('word(n = 1)')", true);
    let mut steps = 0;
    while browser.read("document.activeElement.innerText.includes('word(n = 200)')") != true {
        let before = browser.read("document.activeElement.dataset.id");
        browser.press("d");
        browser.expect(
            &format!("document.activeElement.dataset.id != {before} && {IS_IN_VIEW}"),
            true,
        );
        steps += 1;
    }
    assert!(steps >= 5, "{steps}");
    browser.expect(&shows("[id='test/long'] .fold", "hide"), false);

    // A value of many screens is indented, and its call stays in view.
    browser.read("location.hash = '#call/long/app::read/1'");
    browser.expect(
        "document.activeElement.innerText.includes('[\\n  (7, \"a long note\"),\\n')",
        true,
    );
    browser.expect(IS_IN_VIEW, true);
    browser.read("history.back()");
    browser.expect(
        &format!("document.activeElement.innerText.includes('word(n = 1)') && {IS_IN_VIEW}"),
        true,
    );
    browser.press("e");
    browser.expect(
        &format!("document.querySelectorAll('.side dl').length > 20 && {IS_IN_VIEW}"),
        true,
    );
    browser.read("location.hash = '#call/long/app::word/999'");
    browser.expect(&shows("#notice", "no such call"), true);

    // A search counts the calls of every tree, and goes on to the last.
    browser.open(&page);
    "/Words::next".chars().for_each(|key| browser.press(&key.to_string()));
    browser.expect(&text_of("#matches"), "0 in the text, and 200 calls");
    browser.press("Enter");
    browser.expect("document.activeElement.innerText.includes('Words(0)')", true);
    browser.press("N");
    browser.expect("document.activeElement.innerText.includes('Words(199)')", true);
}

#[test]
fn values_stand_as_their_types_print_them_after_what_the_test_passed() {
    let repo = Repo::library(&format!("{SHOP} pub fn tax(net: Cents) -> Cents {{ Cents(net.0 + share(&net)) }} fn share(net: &Cents) -> u64 {{ net.0 / 5 }}
        #[test] fn taxes() {{ for net in [90000, 500, 7000, 100, 2000, 3000] {{ tax(Cents(net)); }} }}"));
    repo.edit("/ 5 }", "/ 4 }");
    let report = repo.spectra(&["diff", "--no-prove", "--", "taxes"]).stdout;
    let expected = "    test  calls app::tax
   input  net = Cents($900.00)
  result  - Cents($1080.00)
          + Cents($1125.00)
    root  app::share
   input  net = Cents($900.00)
  result  - 18000
          + 22500
    also  net = Cents($5.00): was 100, is 125
          net = Cents($1.00): was 20, is 25
          net = Cents($70.00): was 1400, is 1750
          and at least 2 more
";
    assert!(report.contains(expected), "{report}");
    assert!(repo.spectra(&["show"]).stdout.contains("share(net = Cents($900.00))"));
    assert!(repo.spectra(&["show", "--fields"]).stdout.contains("share(net = Cents(90000))"));
    assert!(
        repo.spectra(&["trace", "taxes", "--value=Cents($6.25)"])
            .stdout
            .contains("first came from:\n  tax(net = Cents($5.00))")
    );

    repo.write(".config/spectra.toml", "redact = ['app::total.note']");
    assert!(!repo.spectra(&["diff", "--no-prove", "--", "taxes"]).stdout.contains('$'));
}
