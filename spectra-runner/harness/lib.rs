//! Stands in for the `test` crate, so that a test program runs its tests in a given order.
//!
//! The runner compiles this alone, beside the recorder. libtest still runs each test.

#![feature(test)]

extern crate test as libtest;

#[cfg(all(target_os = "linux", target_env = "gnu", not(target_feature = "crt-static")))]
mod watch;

pub use libtest::*;
use std::io::Write;

/// What the compiler's `main` calls. `SPECTRA_ORDER` is a folder whose file `order` names the
/// tests, and whose file `outcomes` gets a byte as each ends.
pub fn test_main_static(tests: &[&TestDescAndFn]) {
    let Some(folder) = std::env::var_os("SPECTRA_ORDER").map(std::path::PathBuf::from) else {
        return libtest::test_main_static(tests);
    };
    // A test may start its own program again, and means it to run as usual.
    std::env::remove_var("SPECTRA_ORDER");
    let order = std::fs::read_to_string(folder.join("order")).expect("the order is written");
    let mut outcomes = std::fs::File::create(folder.join("outcomes")).expect("the folder exists");
    let arguments: Vec<_> = std::env::args().collect();
    let options = test::parse_opts(&arguments).and_then(Result::ok).expect("the flags are known");
    #[cfg(all(target_os = "linux", target_env = "gnu", not(target_feature = "crt-static")))]
    watch::start();
    for name in order.lines() {
        let test = tests.iter().find(|test| test.desc.name.as_slice() == name);
        let TestDescAndFn { desc, testfn } = test.expect("the test was listed");
        let testfn = match *testfn {
            StaticTestFn(function) => StaticTestFn(function),
            StaticBenchFn(function) => TestFn::StaticBenchAsTestFn(function),
            _ => unreachable!("the compiler only lists static tests"),
        };
        let one = vec![TestDescAndFn { desc: desc.clone(), testfn }];
        // Newer versions of libtest take a list that knows whether it is sorted.
        #[cfg(test_list)]
        let one = TestList::new(one, TestListOrder::Sorted);
        let passed = run_tests_console(&options, one);
        outcomes.write_all(&[u8::from(passed.unwrap_or(false))]).expect("a byte can be written");
    }
}
