use spectra_tests::{Output, Repo};

const SHAPES: &str = "
const SIDES: u32 = 4;
pub fn area(n: u32) -> u32 { n * n }
pub fn perimeter(n: u32) -> u32 { n * SIDES }
pub fn unit() -> &'static str { include_str!(\"unit.txt\") }
pub fn untested() -> u32 { 1 }
#[test] fn of_area() { area(3); }
#[test] fn of_perimeter() { perimeter(3); }
#[test] fn of_unit() { unit(); }
";

fn ran(output: &Output) -> Vec<&'static str> {
    let names = ["of_area", "of_perimeter", "of_unit"].into_iter();
    names.filter(|name| output.test(name)["new"] != "skipped").collect()
}

#[test]
fn only_tests_that_reach_an_edit_run_unless_calls_cannot_trace_it() {
    let repo = Repo::library(SHAPES);
    repo.write("src/unit.txt", "cm").commit();
    let affected = |path: &str, from: &str, to: &str| {
        let output = repo.edit_file(path, from, to).diff(&["--affected"]);
        repo.git(&["checkout", "."]);
        output
    };

    let body = affected("src/lib.rs", "n * n", "n + n");
    assert_eq!(ran(body.assert_roots(&["observable container app::area"])), ["of_area"]);
    assert!(ran(affected("src/lib.rs", "{ 1 }", "{ 2 }").assert_quiet()).is_empty());
    assert_eq!(ran(&affected("src/lib.rs", "unit(); }", "unit().len(); }")), ["of_unit"]);

    for (path, from, to, function, reason) in [
        ("src/lib.rs", "= 4", "= 5", "perimeter", "the constant SIDES changed in src/lib.rs"),
        ("src/unit.txt", "cm", "mm", "unit", "src/unit.txt changed"),
    ] {
        let widened = affected(path, from, to);
        widened.assert_roots(&[&format!("observable container app::{function}")]);
        assert_eq!(ran(&widened).len(), 3);
        assert!(widened.json()["notes"].to_string().contains(reason), "{}", widened.stdout);
    }
}
