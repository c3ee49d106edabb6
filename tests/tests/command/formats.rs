//! Reports for CI and for the browser.

use spectra_tests::{Repo, is_installed, run};
use std::fs;
use std::process::Command;

/// Text that would be markup or a command, were it not escaped.
const HOSTILE: &str = r#""</script><img src=x> ``` ]]> \x1b[2J\n::error::a ##[error]b""#;

/// One test in each group, and a root whose value is `HOSTILE`.
fn mixed() -> Repo {
    let repo = Repo::library(
        r#"pub fn page() -> String { title() + "." }
fn title() -> String { "plain".into() }
pub fn limit() -> u32 { 1 }
#[test] fn deviates() { page(); }
#[test] fn breaks() { assert_eq!(limit(), 1); }
#[test] fn mends() { assert_eq!(limit(), 2); }
#[test] fn stays() {}
#[test] #[ignore] fn waits() {}"#,
    );
    repo.edit("\"plain\"", HOSTILE).edit("{ 1 }", "{ 2 }");
    repo
}

fn assert_no_command(text: &str) {
    let is_command = |line: &str| line.trim_start().starts_with("::") || line.contains("##[");
    assert!(!text.contains('\x1b') && !text.lines().any(is_command), "{text}");
}

#[test]
fn markdown_junit_and_annotations_group_tests_and_keep_values_as_text() {
    let repo = mixed();
    let markdown = repo.spectra(&["diff", "--format", "markdown"]).stdout;
    for group in ["Newly failing", "Newly passing", "Passing but deviating", "Unchanged", "Skipped"]
    {
        assert!(markdown.contains(&format!("| {group} | 1 |")), "{markdown}");
    }
    let fenced = markdown.split("````").nth(1).expect("the fence outgrows the value's backticks");
    assert_eq!(fenced.matches("<img").count(), markdown.matches("<img").count());
    assert_no_command(&markdown);

    let junit = repo.spectra(&["diff", "--format", "junit"]).stdout;
    let document = roxmltree::Document::parse(&junit).unwrap();
    let case = |name| {
        let case = document.descendants().find(|node| node.attribute("name") == Some(name));
        case.unwrap().last_element_child().unwrap()
    };
    assert_eq!(
        ["breaks", "deviates", "stays", "waits"].map(|name| case(name).tag_name().name()),
        ["failure", "failure", "properties", "skipped"]
    );
    assert!(case("deviates").text().unwrap().contains("</script><img src=x> ``` ]]>"));
    assert_no_command(&junit);

    let on_github = run(repo.command(&["diff", "-q"]).env("GITHUB_ACTIONS", "true"));
    let places: Vec<_> = on_github.stderr.lines().map(|line| line.split(",title").next()).collect();
    assert_eq!(
        places,
        ["::error file=src/lib.rs,line=3,endLine=3", "::error file=src/lib.rs,line=2,endLine=2"]
            .map(Some)
    );
    assert_no_command(&on_github.stdout);
    assert_no_command(&repo.diff(&[]).stdout);
}

/// Uses the page as a reader would, and leaves what happened in its title.
const READER: &str = r##"<script>
const press = (key) => document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
const count = (selector) => document.querySelectorAll(selector).length;
const colour = () => getComputedStyle(document.body).backgroundColor;
const seen = [`images ${count("img")}`, `roots ${count(".calls .root")}`, `nodes ${count("svg g")}`];
press("j"); press("j"); seen.push(document.activeElement.id);
press("e"); seen.push(`expanded ${count("#root-1 details[open]") == 0 && count("#root-2 details[open]") > 0}`);
const light = colour(); press("t"); seen.push(`dark ${colour() != light}`);
press("/"); document.activeElement.value = "<img src=x>"; document.activeElement.dispatchEvent(new Event("input"));
seen.push(`found ${document.querySelector(".finding:not([hidden])").id} of ${count(".finding:not([hidden])")}`);
document.title = seen.join(", ");
</script></body>"##;

#[test]
fn the_page_works_in_a_browser() {
    if !is_installed("chromium") {
        return;
    }
    let repo = mixed();
    let page = repo.spectra(&["diff", "--format", "html"]).stdout;
    assert!(page.contains("default-src 'none'"), "the page may load nothing");
    let path = repo.outer.path().join("report.html");
    fs::write(&path, page.replace("</body>", READER)).unwrap();

    let mut browser = Command::new("chromium");
    browser.args(["--headless", "--disable-gpu", "--no-first-run", "--dump-dom"]);
    browser.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]);
    browser.arg(format!("--user-data-dir={}", repo.outer.path().join("profile").display()));
    browser.args(spectra_tests::is_root().then_some("--no-sandbox"));
    let shown = run(browser.arg(&path));
    assert_eq!(
        shown.stdout.split("<title>").nth(1).and_then(|rest| rest.split("</title>").next()),
        Some("images 0, roots 2, nodes 5, root-2, expanded true, dark true, found root-2 of 1"),
        "{}",
        shown.stderr
    );
}

#[test]
fn a_million_calls_give_a_small_page() {
    let repo = Repo::library(
        "pub fn sum() -> u64 { (0..1_000_000).map(step).sum() }
         fn step(n: u64) -> u64 { if n == 700_000 { 1 } else { n } }
         #[test] fn sums() { sum(); }",
    );
    repo.edit("{ 1 }", "{ 2 }");
    let page = repo.spectra(&["diff", "--exhaustive", "--format", "html"]).stdout;
    assert!(page.contains("n = 700000") && page.contains("699,999 calls with no difference"));
    assert!(page.len() < 20_000, "{} bytes", page.len());
}

#[cfg(unix)]
#[test]
fn open_hands_the_page_to_the_browser() {
    let repo = crate::changed_prices();
    let copy = repo.outer.path().join("opened");
    let browser =
        repo.script("browser", &format!("cp \"$1\" {0:?}.part && mv {0:?}.part {0:?}", copy));
    assert_eq!(run(repo.command(&["diff", "--open"]).env("BROWSER", browser)).code, Some(1));
    spectra_tests::wait_until(|| copy.exists());
    assert!(fs::read_to_string(copy).unwrap().contains("app::rate"));
}
