//! Reports for CI, and the way to the browser.

use spectra_tests::{Repo, run};
use std::fs;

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
