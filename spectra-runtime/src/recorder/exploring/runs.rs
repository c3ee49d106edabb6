//! Runs one test on each input of a batch, in one process.

use super::probes;
use crate::recorder::batch::{Batch, Ending, INPUTS, OUT_OF_TIME, REPORTS, Report, Varied, Wire};
use crate::recorder::hash::digest;
use crate::recorder::wire::variable;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// A run that looks at more values is only compared as far as this.
const MAX_SEEN: usize = 2000;

pub(super) struct Run {
    pub input: Varied,
    pub is_verbose: bool,
    pub report: Report,
    deadline: Instant,
}

static RUN: Mutex<Option<Run>> = Mutex::new(None);

fn replace(run: Option<Run>) -> Option<Run> {
    std::mem::replace(&mut *RUN.lock().unwrap_or_else(PoisonError::into_inner), run)
}

pub(super) fn with_run<T>(action: impl FnOnce(&mut Run) -> T) -> Option<T> {
    RUN.lock().unwrap_or_else(PoisonError::into_inner).as_mut().map(action)
}

/// Notes a value that the test looks at, at the place with this number.
pub fn observe(place: u32, value: std::fmt::Arguments<'_>) {
    let text = value.to_string();
    with_run(|Run { report, is_verbose, .. }| {
        if report.seen.len() < MAX_SEEN {
            report.seen.push((place, digest(text.as_bytes())));
            report.texts.extend(is_verbose.then_some(text));
        }
    });
}

/// Runs `test`, which returns whether it came to a good end, on the batch that the command has left.
pub fn explore(test: fn() -> bool) {
    let Some(folder) = std::env::var_os(variable::BATCH.trim_end_matches('\0')).map(PathBuf::from)
    else {
        return;
    };
    let bytes = std::fs::read(folder.join(INPUTS)).expect("the command has written the inputs");
    let Batch { limits: [steps, millis], is_verbose, inputs } =
        Batch::take(&mut &bytes[..]).expect("the inputs are whole");
    let mut reports =
        std::fs::File::create(folder.join(REPORTS)).expect("the folder can be written to");
    std::panic::set_hook(Box::new(|_| ()));
    // Code without probes can only be ended from outside.
    std::thread::spawn(|| {
        while with_run(|run| Instant::now() > run.deadline) != Some(true) {
            std::thread::sleep(Duration::from_millis(10));
        }
        std::process::exit(OUT_OF_TIME);
    });
    for input in inputs {
        replace(Some(Run {
            input,
            is_verbose,
            report: Report::default(),
            deadline: Instant::now() + Duration::from_millis(millis),
        }));
        probes::start(steps);
        let has_finished = std::panic::catch_unwind(test).unwrap_or(false);
        let (mut report, mut bytes) =
            (replace(None).map(|run| run.report).unwrap_or_default(), Vec::new());
        report.ending = match (probes::finish(&mut report), has_finished) {
            (false, _) => Ending::Unfinished,
            (true, false) => Ending::Failed,
            (true, true) => Ending::Finished,
        };
        report.put(&mut bytes);
        reports.write_all(&bytes).expect("the folder can be written to");
    }
}
