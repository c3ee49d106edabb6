//! However a test ends, it keeps its calls and gets its root.

use spectra_tests::Repo;

#[test]
fn a_panic_an_abort_an_overflow_an_exit_and_a_hang() {
    let endings = [
        ("panics", "panic!()", "failed"),
        ("aborts", "std::process::abort()", "crashed"),
        ("overflows", "overflows(std::hint::black_box(n)) + 1", "crashed"),
        ("exits", "std::process::exit(3)", "crashed"),
        ("hangs", "loop { std::thread::park() }", "timeout"),
    ];
    let source = endings.map(|(name, ..)| format!("pub fn call_{name}() -> u8 {{ {name}(1) }} fn {name}(n: u8) -> u8 {{ /*{name}*/n }} #[test] fn it_{name}() {{ call_{name}(); }}\n"));
    let repo = Repo::library(&source.concat());
    endings.iter().for_each(|(name, code, _)| _ = repo.edit(&format!("/*{name}*/n"), code));
    let found = repo.diff(&[]);
    for (name, _, outcome) in endings {
        assert_eq!(found.test(&format!("it_{name}"))["new"], outcome);
        assert!(
            found
                .roots()
                .iter()
                .any(|root| root.starts_with("observable")
                    && root.ends_with(&format!(" app::{name}"))),
            "{name}: {:?}",
            found.roots()
        );
    }
    assert_eq!(found.roots().len(), endings.len());
}

#[cfg(unix)]
#[test]
fn a_forked_child_leaves_its_parents_journal_alone() {
    let repo = Repo::library(
        r#"extern "C" { fn fork() -> i32; fn wait(status: *mut i32) -> i32; fn _exit(code: i32) -> !; }
        pub fn double(n: u32) -> u32 { n * 2 }
        #[test] fn forks() {
            double(1);
            if unsafe { fork() } == 0 {
                for _ in 0..100 { double(std::process::id()); }
                unsafe { _exit(0) }
            }
            unsafe { wait(&mut 0) };
            double(2);
        }"#,
    );
    assert_eq!(repo.diff(&[]).assert_quiet().json()["capture"]["calls"], 3);
}

#[cfg(target_os = "linux")]
#[test]
fn an_interrupt_leaves_nothing_running() {
    let repo = Repo::library(
        r#"pub fn wait() {
            let mut child = std::process::Command::new("sleep").arg("600").spawn().unwrap();
            std::fs::write(std::env::var("PID_FILE").unwrap(), format!("{}\n", child.id())).unwrap();
            child.wait().unwrap();
        }
        #[test] fn waits() { wait(); }"#,
    );
    let pid_file = repo.outer.path().join("pid");
    let mut running = repo
        .command(&["diff", "-q"])
        .env("PID_FILE", &pid_file)
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    spectra_tests::wait_until(|| {
        std::fs::read_to_string(&pid_file).is_ok_and(|pid| pid.ends_with('\n'))
    });
    spectra_tests::run(
        std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", running.id())]),
    );
    assert_eq!(running.wait().unwrap().code(), Some(130));
    let status = format!("/proc/{}/status", std::fs::read_to_string(&pid_file).unwrap().trim());
    spectra_tests::wait_until(|| {
        std::fs::read_to_string(&status).map_or(true, |status| status.contains("zombie"))
    });
    repo.write("src/lib.rs", crate::PRICES).commit().diff(&[]).assert_quiet();
}

#[test]
fn a_panic_that_is_gone_does_not_hide_a_new_one() {
    let repo = Repo::library(
        "pub fn mid(a: u32, b: u32) -> u32 { a + (b - a) / 2 }
        #[test] fn reversed() { _ = std::panic::catch_unwind(|| mid(2, 1)); }
        #[test] fn large() { mid(4_000_000_000, 4_000_000_002); }",
    );
    repo.edit("a + (b - a) / 2", "(a + b) / 2");
    let report = repo.spectra(&["diff", "--no-prove", "--format=json"]).json();
    assert_eq!(report["roots"][0]["tests"], serde_json::json!(["large", "reversed"]), "{report}");
}
