//! What `diff` costs after an edit, and on suites that are hard for it.

use crate::published::{REGEX_SYNTAX, cargo, succeed};
use crate::{table, usage};
use anyhow::{Context, Result, ensure};
use spectra_tests::Repo;

const TURNS: usize = 3;

pub fn run_all() -> Result<()> {
    after_an_edit()?;
    hard_suites()?;
    exploring()
}

/// The seconds of a `diff` that must end with `code`.
fn diff(repo: &Repo, code: i32) -> Result<f64> {
    let (output, seconds) = usage::seconds(|| repo.diff(&[]));
    ensure!(output.code == Some(code), "{output:?}");
    Ok(seconds)
}

fn after_an_edit() -> Result<()> {
    table::heading(
        "After an edit",
        &["On regex-syntax", "`cargo test --tests`, s", "`diff`, s", "Ratio"],
    );
    let repo = REGEX_SYNTAX.repository()?;
    let both = || {
        let (tested, plain) = usage::seconds(|| succeed(&mut cargo(&repo, &["test", "--tests"])));
        tested.and_then(|_| Ok([plain, diff(&repo, 0)?]))
    };
    let row = |name: &str, turns: Vec<[f64; 2]>| {
        let [plain, own] =
            [0, 1].map(|side| table::median(turns.iter().map(|turn| turn[side]).collect()));
        table::row([
            name.to_owned(),
            format!("{plain:.1}"),
            format!("{own:.1}"),
            format!("{:.2}", own / plain),
        ]);
    };
    for (name, file, anchor) in [
        ("an edit that few tests reach", "src/utf8.rs", "pub fn reverse(&mut self) {"),
        (
            "one that most tests reach, once for each pattern",
            "src/ast/parse.rs",
            "fn parse_with_comments(&self) -> Result<ast::WithComments> {",
        ),
        ("the same, once for each character", "src/ast/parse.rs", "fn bump(&self) -> bool {"),
    ] {
        let turn = |turn: usize| {
            repo.git(&["checkout", "."]);
            repo.edit_file(file, anchor, &format!("{anchor} let _turn = {turn};"));
            both()
        };
        turn(0)?;
        row(name, (1..=TURNS).map(turn).collect::<Result<_>>()?);
    }
    Ok(())
}

fn suite(product: &str, count: usize, call: impl Fn(usize) -> String) -> Repo {
    let tests = (0..count).map(|n| format!("#[test] fn of_{n}() {{ {}; }}\n", call(n)));
    Repo::library(&(product.to_owned() + &String::from_iter(tests)))
}

fn hard_suites() -> Result<()> {
    table::heading("Hard suites", &["Suite", "Seconds"]);
    let row = |name: &str, seconds: f64| table::row([name.to_owned(), format!("{seconds:.1}")]);
    let repo =
        suite("pub fn rate(n: u32) -> u32 {\n if n >= 999 { n + 1 } else { n }\n}\n", 200, |n| {
            format!("rate({n})")
        });
    diff(&repo, 0)?;
    for (name, least) in
        [("200 tests, of which one shows an edit", 199), ("200 tests, of which all show it", 0)]
    {
        let turn = |turn: usize| {
            repo.git(&["checkout", "."]);
            diff(repo.edit("999 { n + 1", &format!("{least} {{ n + {}", turn + 2)), 1)
        };
        row(name, table::median((0..TURNS).map(turn).collect::<Result<_>>()?));
    }
    let repo = suite("pub fn twice(n: u32) -> u32 { n * 2 }\n", 2000, |n| format!("twice({n})"))
        .with_empty_cache();
    let time = usage::processor_time(|| diff(repo.edit("n * 2", "n + n"), 0))?;
    row("2,000 tiny tests with nothing cached, in processor time", time.as_secs_f64());
    let repo = suite("pub fn count(mut n: u32) {\n while n > 0 { n -= 1 }\n}\n", 100, |n| {
        format!("count({n} + 1)")
    });
    row("100 tests that hang after an edit", diff(repo.edit("n -= 1", "n -= 0"), 1)?);
    Ok(())
}

fn exploring() -> Result<()> {
    table::heading("Exploring", &["Test", "Inputs a second, on one core"]);
    let product = "pub fn mean(a: u8, b: u8) -> u32 { (u32::from(a) + u32::from(b)) / 2 }\n";
    let repo = suite(product, 1, |_| "assert_eq!(mean(2, 4), 3)".to_owned());
    let report = repo.edit("/ 2", ">> 1").diff(&["--explore=5s", "--jobs=1"]).json();
    let [runs, seconds] = ["runs", "seconds"].map(|key| report["explored"][key].as_f64());
    let (runs, seconds) = runs.zip(seconds).context("nothing was explored")?;
    table::row(["one call of a small function".to_owned(), format!("{:.0}", runs / seconds)]);
    Ok(())
}
