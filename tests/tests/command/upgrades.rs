//! A finding is followed into the dependency that causes it.

use serde_json::{Value, json};
use spectra_tests::{Repo, manifest, run};
use std::process::Command;

const RATE: &str = "fn percent() -> u32 {\n3\n}\npub fn on(n: u32) -> u32 { n * percent() }\n";

fn cargo(repo: &Repo, arguments: &[&str]) {
    let output = run(Command::new(env!("CARGO")).current_dir(&repo.root).args(arguments));
    assert_eq!(output.code, Some(0), "{output:?}");
}

/// A package in a repository of its own. `more` follows its manifest.
fn package(name: &str, more: &str, source: &str) -> Repo {
    let repo = Repo::empty();
    repo.write("Cargo.toml", &(manifest(name) + more)).write("src/lib.rs", source).commit();
    repo
}

fn using(dependencies: &[(&str, &Repo)]) -> String {
    let entry = |(name, repo): &(&str, &Repo)| {
        format!("{name}.git = \"file://{}\"\n", repo.root.display().to_string().replace(' ', "%20"))
    };
    format!("[dependencies]\n{}", dependencies.iter().map(entry).collect::<String>())
}

fn locked(more: &str, source: &str) -> Repo {
    let app = package("app", more, source);
    cargo(&app, &["generate-lockfile"]);
    app.commit();
    app
}

fn first_root(app: &Repo) -> Value {
    let output = app.diff(&[]);
    assert_eq!(
        (
            output.code,
            output.json()["roots"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|root| root["reach"] != "structural")
                .count()
        ),
        (Some(1), 1),
        "{output:?}"
    );
    output.json()["roots"][0].clone()
}

#[test]
fn the_root_is_in_the_transitive_upgrade_that_matters_and_its_undo_line_works() {
    let [tax, greet] = ["tax", "greet"].map(|name| package(name, "", RATE));
    let till =
        package("till", &using(&[("tax", &tax)]), "pub fn due(n: u32) -> u32 { n + tax::on(n) }");
    let app = locked(
        &using(&[("greet", &greet), ("till", &till)]),
        "pub fn total() -> u32 { greet::on(1) + till::due(100) } #[test] fn totals() { total(); }",
    );
    tax.edit("\n3\n", "\n4\n").commit();
    greet.edit("n * percent()", "percent() * n").commit();
    cargo(&app, &["update"]);
    let (before, root) = (app.git(&["diff"]), first_root(&app));
    let place = ["function", "package", "file", "lines", "certainty"].map(|key| root[key].clone());
    assert_eq!(
        place,
        [
            json!("tax::percent"),
            json!("tax@0.1.0"),
            json!("src/lib.rs"),
            json!([2, 2]),
            json!("confirmed")
        ]
    );
    assert_eq!(
        (&root["call"]["function"], &root["call"]["differences"][0]["new"]),
        (&json!("tax::on"), &json!("400"))
    );
    assert!(app.spectra(&["show"]).stdout.contains("percent()"));
    assert_eq!(app.git(&["diff"]), before);
    cargo(&app, &Vec::from_iter(root["upgrade"]["undo"][0].as_str().unwrap().split(' ').skip(1)));
    app.diff(&[]).assert_quiet();
}

#[test]
fn a_private_layout_and_a_difference_wholly_inside_fail_no_run() {
    let source = "#[derive(Debug)] pub struct Stack { top: usize }
        impl Stack { pub fn of(n: usize) -> Self { Stack { top: n } } pub fn len(&self) -> usize { self.top } }";
    let stack = package("stack", "", source);
    let app = locked(
        &using(&[("stack", &stack)]),
        "pub fn fresh() -> stack::Stack { stack::Stack::of(2) } #[test] fn sized() { assert_eq!(fresh().len(), 2); }",
    );
    stack.edit("top: n }", "top: n + 1 }").edit("{ self.top }", "{ self.top - 1 }").commit();
    cargo(&app, &["update"]);
    let output = app.diff(&["--include=stack", "--no-prove"]);
    let root = &output.json()["roots"][0];
    assert_eq!(
        (output.code, &root["reach"], &root["package"]),
        (Some(0), &json!("structural"), &json!("stack@0.1.0"))
    );
    app.spectra(&["record", "--include=stack", "-o", "../all.spectra"]);
    assert!(
        app.spectra(&["show", "../all.spectra", "--include=stack"]).stdout.contains("of(n = 2)")
    );
    app.diff(&["--include=heap"]).assert_refused(&["no dependency named `heap`"]);
}

#[test]
fn a_changed_macro_is_named_as_its_package() {
    let source = "#[proc_macro] pub fn rate(_: proc_macro::TokenStream) -> proc_macro::TokenStream { \"3\".parse().unwrap() }";
    let rates = package("rates", "[lib]\nproc-macro = true\n", source);
    let app = locked(
        &using(&[("rates", &rates)]),
        "pub fn rate() -> u32 { rates::rate!() } #[test] fn runs() { rate(); }",
    );
    rates.edit("\"3\"", "\"4\"").commit();
    cargo(&app, &["update"]);
    let root = first_root(&app);
    assert_eq!(
        ["function", "package", "certainty"].map(|key| root[key].clone()),
        ["rates", "rates@0.1.0", "confirmed"].map(Value::from)
    );
}

#[test]
fn a_vendored_upgrade_is_followed_too() {
    let app = Repo::empty();
    app.write(
        ".cargo/config.toml",
        "source.crates-io.replace-with = 'own'\nsource.own.directory = 'vendor'\n",
    );
    app.write("vendor/tax/Cargo.toml", &manifest("tax"))
        .write("vendor/tax/src/lib.rs", RATE)
        .write("vendor/tax/.cargo-checksum.json", "{\"files\": {}}");
    app.write("Cargo.toml", &(manifest("app") + "[dependencies]\ntax = '0.1'\n"))
        .write("src/lib.rs", "pub fn due() -> u32 { tax::on(1) } #[test] fn runs() { due(); }");
    cargo(&app, &["generate-lockfile"]);
    app.commit().edit_file("vendor/tax/Cargo.toml", "0.1.0", "0.1.1").edit_file(
        "vendor/tax/src/lib.rs",
        "\n3\n",
        "\n4\n",
    );
    cargo(&app, &["update"]);
    let root = first_root(&app);
    assert_eq!(
        ["function", "package", "certainty"].map(|key| root[key].clone()),
        ["tax::percent", "tax@0.1.1", "confirmed"].map(Value::from)
    );
}
