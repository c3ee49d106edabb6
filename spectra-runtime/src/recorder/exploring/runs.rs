//! Runs one test on each input of a batch, in one process.

use super::{folder, probes};
use crate::recorder::batch::{
    Batch, Ending, FAILED_ASSERTION, INPUTS, OUT_OF_TIME, REPORTS, Report, Varied, Wire,
};
use crate::recorder::hash::digest;
use std::io::Write;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// A run that looks at more values is only compared as far as this.
const MAX_SEEN: usize = 2000;
/// The time for which a busy machine keeps a run waiting does not count, up to so many times its limit.
const MAX_QUEUE: u32 = 8;
const PAUSE: Duration = Duration::from_millis(10);

pub(super) struct Run {
    pub input: Varied,
    pub is_verbose: bool,
    pub report: Report,
    began: Instant,
    /// The two sides of the assertion that the latest panic was about, and its place.
    assertion: Option<[String; 2]>,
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

/// The lines of a panic's message that show what an `assert_eq!` compared.
fn compared(message: &str) -> Option<&str> {
    let (first, rest) = message.split_once('\n')?;
    let is_comparison = first.starts_with("assertion") && first.contains("left == right");
    is_comparison.then(|| rest.rfind("  left: ").map_or(rest, |at| rest[at..].trim_start()))
}

/// How long the threads of this process have waited for a processor. Only Linux tells.
fn time_in_queue() -> Duration {
    let of_thread = |thread: std::fs::DirEntry| {
        let line = std::fs::read_to_string(thread.path().join("schedstat")).ok()?;
        line.split(' ').nth(1)?.parse().ok().map(Duration::from_nanos)
    };
    std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten().filter_map(of_thread).sum()
}

/// Ends the process once a run has taken too long, which is the only way to end code without probes.
fn watch(limit: Duration) {
    let mut slow_run: Option<(Instant, Duration)> = None;
    loop {
        std::thread::sleep(PAUSE);
        let Some(began) = with_run(|run| run.began).filter(|began| began.elapsed() > PAUSE) else {
            continue;
        };
        let queued = time_in_queue();
        let (_, before) =
            *slow_run.insert(slow_run.filter(|run| run.0 == began).unwrap_or((began, queued)));
        if began.elapsed() > limit + queued.saturating_sub(before).min(limit * MAX_QUEUE) {
            std::process::exit(OUT_OF_TIME);
        }
    }
}

/// Adds what the programs that a run started have left in `file`.
fn add_programs(report: &mut Report, file: &Path) {
    let Ok(bytes) = std::fs::read(file) else { return };
    _ = std::fs::remove_file(file);
    let mut rest = &bytes[..];
    while let Some(mut program) = Report::take(&mut rest) {
        report.steps += program.steps;
        report.locals = report.locals.wrapping_add(program.locals);
        report.features.append(&mut program.features);
        report.operands.append(&mut program.operands);
        report.texts_at_edits.append(&mut program.texts_at_edits);
    }
}

/// Runs `test`, which returns whether it came to a good end, on the batch that the command has left.
pub fn explore(test: fn() -> bool) {
    let Some(folder) = folder::path() else { return };
    let bytes = std::fs::read(folder.join(INPUTS)).expect("the command has written the inputs");
    let Batch { limits: [steps, millis], is_verbose, inputs } =
        Batch::take(&mut &bytes[..]).expect("the inputs are whole");
    let mut reports =
        std::fs::File::create(folder.join(REPORTS)).expect("the folder can be written to");
    std::panic::set_hook(Box::new(|panic| {
        let sides = panic.payload().downcast_ref::<String>().and_then(|text| compared(text));
        let place = panic.location().map(|place| format!("{}:{}", place.file(), place.line()));
        with_run(|run| run.assertion = sides.zip(place).map(|both| [both.0.to_owned(), both.1]));
    }));
    std::thread::spawn(move || watch(Duration::from_millis(millis)));
    let programs = folder.join(folder::PROGRAMS);
    for input in inputs {
        let began = Instant::now();
        replace(Some(Run { input, is_verbose, report: Report::default(), began, assertion: None }));
        probes::start(steps);
        let has_finished = std::panic::catch_unwind(test).unwrap_or(false);
        let assertion = with_run(|run| run.assertion.take()).flatten().filter(|_| !has_finished);
        assertion.iter().for_each(|[sides, _]| observe(FAILED_ASSERTION, format_args!("{sides}")));
        let (mut report, mut bytes) =
            (replace(None).map(|run| run.report).unwrap_or_default(), Vec::new());
        probes::finish(&mut report);
        add_programs(&mut report, &programs);
        report.micros = began.elapsed().as_micros() as u64;
        report.failed_at =
            assertion.filter(|_| is_verbose).map_or(String::new(), |[_, place]| place);
        report.ending = match (report.steps > steps, has_finished) {
            (true, _) => Ending::Unfinished,
            (false, false) => Ending::Failed,
            (false, true) => Ending::Finished,
        };
        report.put(&mut bytes);
        reports.write_all(&bytes).expect("the folder can be written to");
    }
}
