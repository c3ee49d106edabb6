//! What cargo and git allow, beyond a plain checkout.

use crate::{PRICES, RATE, changed_prices};
use spectra_tests::{Repo, manifest, run};

#[test]
fn a_test_finds_git_the_target_folder_and_an_included_runner() {
    let repo = Repo::library(&format!(
        r#"{PRICES} #[test] fn at_home() {{
            std::fs::write("target/note", std::env::var("THROUGH").unwrap()).unwrap();
            assert!(std::process::Command::new("git").args(["rev-parse", "HEAD"]).output().unwrap().status.success());
        }}"#
    ));
    repo.write(".cargo/config.toml", "include = ['more.toml']\n[term]\nquiet = true\n");
    repo.write(".cargo/more.toml", "[target.'cfg(all())']\nrunner = 'env THROUGH=1'\n").commit();
    let found = repo.edit("{ 3 }", "{ 4 }").diff(&["--target", "host-tuple"]);
    assert_eq!(found.assert_roots(&[RATE]).test("at_home")["new"], "passed");
}

#[test]
fn a_filter_a_sparse_checkout_and_a_removed_submodule_are_no_change() {
    let module = Repo::empty();
    module.write("one.rs", "pub fn one() -> u32 { 1 }").commit();
    let reads = r#"pub fn size() -> usize { std::fs::read("data").unwrap().len() + std::path::Path::new("far").exists() as usize } #[test] fn sizes() { size(); }"#;
    let repo = Repo::library(&format!("{PRICES}{reads}\npub mod vendor {{ pub mod one; }}"));
    repo.git(&["config", "core.autocrlf", "true"]);
    repo.git(&[
        "submodule",
        "add",
        "-q",
        "--name",
        "other",
        module.root.to_str().unwrap(),
        "src/vendor",
    ]);
    repo.write("data", "a\nb\n").write("far/file", "").commit();
    repo.git(&["rm", "-q", "src/vendor"]);
    repo.git(&["sparse-checkout", "set", "src"]);
    repo.edit("pub mod vendor { pub mod one; }", "").diff(&[]).assert_quiet();
}

#[test]
fn a_repository_inside_a_workspace_leaves_that_alone() {
    let repo = changed_prices();
    repo.write("../Cargo.toml", "[workspace]\nresolver = '2'\nmembers = ['work tree']\n[workspace.package]\nedition = '2021'\n");
    repo.write("../Cargo.lock", "").edit_file(
        "Cargo.toml",
        "edition = \"2021\"",
        "edition.workspace = true",
    );
    repo.diff(&[]).assert_roots(&[RATE]);
    assert_eq!(std::fs::read(repo.outer.path().join("Cargo.lock")).unwrap(), b"");
}

#[test]
fn two_dylibs_share_one_recorder() {
    let repo = Repo::library("#[test] fn both() { one::f(); two::f(); }");
    repo.write(
        "Cargo.toml",
        &(manifest("app") + "[dependencies]\none.path = 'one'\ntwo.path = 'two'\n[workspace]\n"),
    );
    for name in ["one", "two"] {
        repo.write(
            &format!("{name}/Cargo.toml"),
            &(manifest(name) + "[lib]\ncrate-type = ['dylib']\n"),
        );
        repo.write(&format!("{name}/src/lib.rs"), "pub fn f() -> u32 { 1 }");
    }
    repo.commit()
        .edit_file("two/src/lib.rs", "1", "2")
        .diff(&[])
        .assert_roots(&["observable container two::f"]);
}

#[test]
fn a_doctest_that_must_not_compile_and_now_does_is_a_failing_test() {
    let repo = Repo::library(
        "/// ```compile_fail\n/// app::hidden();\n/// ```\n/// ```\n/// app::rate();\n/// ```\npub fn rate() {}\nfn hidden() {}",
    );
    let found = repo.edit("fn hidden", "pub fn hidden").diff(&["--doc"]);
    let test = found.test("src/lib.rs - rate - compile fail");
    assert_eq!(
        (found.code, &test["package"], &test["base"], &test["new"]),
        (Some(1), &"app".into(), &"passed".into(), &"failed".into())
    );
}

#[cfg(unix)]
#[test]
fn an_old_rust_is_refused_in_a_line() {
    let repo = changed_prices();
    let rustc = repo.script("rustc", "rustc \"$@\" | sed 's/^release: .*/release: 1.75.0/'");
    run(repo.command(&["diff"]).env("RUSTC", rustc))
        .assert_refused(&["needs Rust 1.80 or later", "uses 1.75.0"]);
}

#[test]
#[ignore = "`.ci/systems` installs the toolchains, and runs this"]
fn other_toolchains_find_the_root() {
    for toolchain in std::env::split_paths(&std::env::var_os("SPECTRA_TOOLCHAINS").unwrap()) {
        let repo = changed_prices();
        let tool = |name| toolchain.join("bin").join(name);
        let with_tools = |arguments| {
            run(repo.command(arguments).env("CARGO", tool("cargo")).env("RUSTC", tool("rustc")))
        };
        with_tools(&["diff", "--format=json"][..]).assert_roots(&[RATE]);
        let ordered = with_tools(&["order", "--run", "is_positive"][..]);
        assert_eq!(ordered.code, Some(0), "{ordered:?}");
    }
}

#[cfg(unix)]
#[test]
fn a_backslash_in_the_path_and_arguments_in_a_file_change_nothing() {
    let mut repo = Repo::library(&format!(
        r#"{PRICES} pub fn place() -> String {{ format!("{{:?}}", std::env::current_dir()) }} #[test] fn places() {{ place(); }}"#
    ));
    let moved = repo.outer.path().join("a\\b");
    std::fs::rename(std::mem::replace(&mut repo.root, moved.clone()), moved).unwrap();
    // Cargo then does what it does for a command line that is too long.
    let mut command = repo.edit("{ 3 }", "{ 4 }").command(&["diff", "--format=json"]);
    let found = run(command.env("__CARGO_TEST_FORCE_ARGFILE", "1"));
    assert_eq!(found.assert_roots(&[RATE]).test("places")["verdict"], "same");
}

#[test]
fn a_build_script_that_hides_its_inputs_is_not_stale() {
    let repo = Repo::library(&format!(
        r#"{PRICES} #[test] fn built() {{ assert_eq!(env!("LEVEL"), "1"); }}"#
    ));
    let level = repo.write("../level", "1").outer.path().join("level");
    let script = format!(
        r#"fn main() {{ println!("cargo::rustc-env=LEVEL={{}}", std::fs::read_to_string({level:?}).unwrap()) }}"#
    );
    repo.write("build.rs", &script).commit();
    let outcome = || repo.diff(&[]).assert_quiet().test("built")["new"].clone();
    assert_eq!(outcome(), "passed");
    repo.write("../level", "2");
    assert_eq!(outcome(), "failed");
}
