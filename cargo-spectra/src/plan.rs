//! From flags and settings to how a suite is run.

use crate::arguments::Running;
use crate::settings::Settings;
use value_spectra_runner::{Options, cores};
use value_spectra_suite::Plan;

pub fn plan(running: &Running, settings: &Settings) -> Plan {
    let mut test_threads = None;
    let mut test_arguments = Vec::new();
    let mut words = running.test_arguments.iter().cloned();
    while let Some(word) = words.next() {
        match word.strip_prefix("--test-threads") {
            Some(rest) => {
                test_threads = rest.strip_prefix('=').map(str::to_owned).or_else(|| words.next())
            }
            None => test_arguments.push(word),
        }
    }
    let options = Options {
        test_arguments,
        partition: running.partition,
        build_jobs: running.jobs,
        annotated_only: running.annotated,
        exhaustive: running.exhaustive,
        redact: settings.redact.clone(),
        ..running.cargo.options()
    };
    let test_threads = test_threads.and_then(|threads| threads.parse().ok());
    let jobs = running.jobs.map_or_else(cores, usize::from);
    Plan {
        may_need_others: true,
        options,
        jobs,
        test_threads,
        timeout: running.timeout,
        seeded: !running.no_seed,
        is_confined: false,
    }
}
