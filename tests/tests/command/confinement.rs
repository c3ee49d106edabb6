//! What varied inputs and mixed versions may do. The runner's own tests go through each rule.
#![cfg(target_os = "linux")]

use spectra_tests::Repo;
use std::process::Command;

#[test]
fn a_varied_input_changes_no_mode_or_time_outside_its_folder() {
    let repo = Repo::library(
        r#"use std::{fs, os::unix::fs::PermissionsExt};
        pub fn seal(slot: u8) -> bool {
            let path = format!("{}/{slot}", std::env::var("FOLDER").unwrap());
            _ = fs::File::open(&path).and_then(|file| file.set_modified(std::time::UNIX_EPOCH));
            fs::set_permissions(path, fs::Permissions::from_mode(0)).is_ok()
        }
        #[test] fn absent() { assert!(!seal(9)); }"#,
    );
    repo.write("../0", "").edit(".is_ok()", ".err().is_none()");
    let state = || {
        let file = repo.outer.path().join("0").metadata().unwrap();
        (file.permissions(), file.modified().unwrap())
    };
    let before = state();
    let output = spectra_tests::run(
        repo.command(&["diff", "--explore=2s", "--format=json"]).env("FOLDER", repo.outer.path()),
    );
    assert!(output.json()["explored"]["runs"].as_u64() > Some(100), "{output:?}");
    assert_eq!(state(), before);
}

#[test]
fn a_test_of_a_server_takes_part_in_experiments_where_namespaces_are_allowed() {
    let repo = Repo::library(
        r#"use std::net::{TcpListener, TcpStream};
        pub fn rate() -> u32 { 3 }
        #[test] fn serves() {
            let server = TcpListener::bind("127.0.0.1:0").unwrap();
            TcpStream::connect(server.local_addr().unwrap()).unwrap();
            rate();
        }"#,
    );
    let report = repo.edit("{ 3 }", "{ 4 }").diff(&[]).json();
    let unshared = Command::new("unshare").args(["-rnipf", "--mount-proc", "true"]).output();
    if unshared.unwrap().status.success() {
        assert_eq!(report["roots"][0]["certainty"], "confirmed", "{report}");
    } else {
        assert!(report["notes"].to_string().contains("left out of the experiments"), "{report}");
    }
}

#[test]
fn a_test_that_needs_the_world_outside_takes_part_in_experiments_only_when_unconfined() {
    let repo = Repo::library(
        r#"pub fn rate() -> u32 { 3 }
        #[test] fn logs() {
            std::fs::write(std::env::var("LOG").unwrap(), "ran").unwrap();
            rate();
        }"#,
    );
    repo.edit("{ 3 }", "{ 4 }");
    let certainty = |flags: &[&str]| {
        let mut diff = repo.command(&["diff", "--format=json"]);
        diff.args(flags).env("LOG", repo.outer.path().join("log"));
        spectra_tests::run(&mut diff).json()["roots"][0]["certainty"].clone()
    };
    assert_eq!([certainty(&[]), certainty(&["--unconfined"])], ["observed", "confirmed"]);
}
