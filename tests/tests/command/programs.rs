//! `--bin` with `--inputs`.

use serde_json::json;
use spectra_tests::{Repo, manifest};

/// Prints JSON with a timestamp; or with `tally`, writes the length of a file or of its input.
const QUOTE: &str = r##"
fn price(n: u32) -> u32 { if n > 9 { n * 2 } else { n * 3 } }
fn save(length: usize) { std::fs::write("out.txt", format!("{length} bytes")).unwrap() }
fn main() {
    let words: Vec<_> = std::env::args().skip(1).collect();
    if words[0] == "tally" {
        let text = words.get(1).map_or_else(|| std::io::read_to_string(std::io::stdin()), std::fs::read_to_string);
        words.get(1).map(|path| std::fs::write(path, "spoilt").unwrap());
        return save(text.unwrap().len());
    }
    let Ok(n) = words[0].parse() else { std::process::exit(3) };
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_nanos();
    println!(r#"{{"at": {now}, "price": {}, "unit": "kg"}}"#, price(n));
}"##;
const ROWS: [&str; 4] = ["--bin", "app", "--inputs", "rows.txt"];

fn program(rows: &str) -> Repo {
    let repo = Repo::empty();
    repo.write("Cargo.toml", &manifest("app")).write("src/main.rs", QUOTE).write("rows.txt", rows);
    repo.write("data/a", "one").write("data/b", "three").commit();
    repo
}

#[test]
fn a_field_that_changes_beside_a_timestamp_is_traced_to_its_function() {
    let repo = program(&format!("many\n{}", String::from_iter((5..40).map(|n| format!("{n}\n")))));
    repo.diff(&ROWS).assert_quiet();
    repo.edit_file("src/main.rs", "n * 2", "n * 4");
    let output = repo.diff(&ROWS);
    output.assert_roots(&["observable container app::price"]);
    assert_eq!(output.json()["roots"][0]["tests"].as_array().unwrap().len(), 30);
    assert_eq!(output.difference(), ["return", "20", "40"]);
    assert_eq!(
        output.test("10")["outputs"],
        json!([{"path": "stdout.price", "base": "20", "new": "40"}])
    );
    assert_eq!(output.stderr.matches("Found app::price").count(), 1, "{}", output.stderr);

    repo.diff(&[&ROWS[..], &["--sample=first:6"]].concat()).assert_quiet();
    let kept = repo.spectra(&[&["minimize", "--functions"], &ROWS[..]].concat());
    assert_eq!(kept.stdout, "5\n");

    // The parts of a recording give the same result.
    std::fs::create_dir(repo.outer.path().join("parts")).unwrap();
    for flags in [
        &["HEAD", "-o../base"][..],
        &["--partition=hash:1/2", "-o../parts/1"],
        &["--partition=hash:2/2", "-o../parts/2"],
    ] {
        assert_eq!(repo.spectra(&[&["record"], flags, &ROWS].concat()).code, Some(0));
    }
    let merged = repo.spectra(&["compare", "../base", "../parts", "--format=json"]);
    assert_eq!(merged.json()["roots"][0]["tests"], output.json()["roots"][0]["tests"]);

    assert_eq!(repo.spectra(&["accept", "--reason=dearer"]).code, Some(0));
    repo.diff(&ROWS).assert_quiet();
}

#[test]
fn a_status_counts_and_a_rule_covers_only_its_field() {
    let repo = program("many\n4\n");
    repo.edit_file("src/main.rs", "kg", "lb");
    assert_eq!(repo.diff(&ROWS).test("4")["outputs"][0]["path"], "stdout.unit");
    repo.write(
        ".config/spectra.toml",
        "[[ignore]]\nfunction = 'main'\nvalue = 'stdout.unit'\nreason = 'x'",
    );
    repo.diff(&ROWS).assert_quiet();
    repo.edit_file("src/main.rs", "exit(3)", "exit(4)");
    let output = repo.diff(&ROWS);
    assert_eq!(
        (output.code, &output.test("many")["outputs"]),
        (Some(1), &json!([{"path": "status", "base": "3", "new": "4"}]))
    );
}

#[test]
fn written_files_are_compared_and_the_users_files_stay_as_they_are() {
    let repo = program("tally data/a\ntally '../work tree/data/b'\n");
    repo.edit_file("src/main.rs", "} bytes", "} B");
    let folder = ["--bin", "app", "--inputs", "data", "--", "tally"];
    let ways =
        [(&ROWS[..], "tally data/a"), (&folder, "a"), (&[&folder[..], &["{}"]].concat(), "a")];
    for (arguments, name) in ways {
        let output = repo.diff(arguments);
        output.assert_roots(&["observable container app::save"]);
        let expected =
            json!([{"path": "files[\"out.txt\"]", "base": "\"3 bytes\"", "new": "\"3 B\""}]);
        assert_eq!(output.test(name)["outputs"], expected);
    }
    assert_eq!(repo.git(&["status", "--porcelain"]), " M src/main.rs\n");
    repo.diff(&["--bin", "app", "--lib", "--inputs", "data"]).assert_refused(&["one binary"]);
    repo.diff(&["--bin", "ap", "--inputs", "data"]).assert_refused(&["no bin target named `ap`"]);
}
