//! Progress and errors, on standard error.

use crate::arguments::Arguments;
use crate::heartbeat::Heartbeat;
use anstyle::{AnsiColor, Style};
use clap::ColorChoice;
use indicatif::{ProgressBar, ProgressStyle};
use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use value_spectra_compare::internal::printable;
use value_spectra_runner::Progress;

const STATUS: Style = AnsiColor::Green.on_default().bold();
const ERROR: Style = AnsiColor::Red.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();
const HINT: Style = AnsiColor::Cyan.on_default().bold();

pub struct Terminal {
    quiet: bool,
    /// One line that is redrawn. It stays hidden where standard error is no terminal.
    activity: ProgressBar,
    /// What is printed now and then in its place.
    heartbeat: Arc<Mutex<Heartbeat>>,
}

impl Terminal {
    pub fn new(arguments: &Arguments) -> Terminal {
        match arguments.color {
            ColorChoice::Auto => {}
            ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
            ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
        }
        let activity =
            if arguments.quiet { ProgressBar::hidden() } else { ProgressBar::no_length() };
        activity.set_style(
            ProgressStyle::with_template("{elapsed:>12} {wide_msg}")
                .expect("the template is valid"),
        );
        let heartbeat = Arc::new(Mutex::new(Heartbeat::new(None)));
        if activity.is_hidden() && !arguments.quiet {
            let heartbeat = heartbeat.clone();
            std::thread::spawn(move || {
                loop {
                    std::thread::sleep(Duration::from_secs(1));
                    let line = lock(&heartbeat).line(Instant::now());
                    line.inspect(|line| say(&format!("{:>12} {}", "", printable(line))));
                }
            });
        }
        Terminal { quiet: arguments.quiet, activity, heartbeat }
    }

    /// Makes room for the result.
    pub fn finish(&self) {
        *lock(&self.heartbeat) = Heartbeat::new(None);
        self.activity.finish_and_clear();
    }

    /// Undoes [`Self::finish`].
    pub fn restart(&self) {
        self.activity.reset();
    }

    pub fn warn(&self, message: &str) {
        say(&format!("{WARNING}warning{WARNING:#}: {}", printable(message)));
    }

    /// Passes on commands for a CI runner, which reads them here as it would on standard output.
    pub fn annotate(&self, commands: &str) {
        commands.lines().for_each(say);
    }

    pub fn error(&self, message: &str, hint: Option<&str>) {
        self.finish();
        let message: Vec<_> = message.lines().map(printable).collect();
        let hint = hint
            .map(|hint| format!("\n{HINT}help{HINT:#}: {}", printable(hint)))
            .unwrap_or_default();
        say(&format!("{ERROR}error{ERROR:#}: {}{hint}", message.join("\n")));
    }
}

fn lock(heartbeat: &Mutex<Heartbeat>) -> MutexGuard<'_, Heartbeat> {
    heartbeat.lock().unwrap_or_else(PoisonError::into_inner)
}

fn say(line: &str) {
    // There is nowhere left to report that standard error is closed.
    let _ = writeln!(anstream::stderr(), "{line}");
}

impl Progress for Terminal {
    fn status(&self, verb: &str, subject: &str) {
        *lock(&self.heartbeat) = Heartbeat::new(Some(Instant::now()));
        if !self.quiet {
            self.activity
                .suspend(|| say(&format!("{STATUS}{verb:>12}{STATUS:#} {}", printable(subject))));
        }
    }

    fn detail(&self, text: &str) {
        lock(&self.heartbeat).detail(text);
        self.activity.set_message(printable(text));
    }

    fn advance(&self, done: usize, total: usize) {
        lock(&self.heartbeat).advance(done, total);
        self.activity.set_message(format!("{done} of {total} tests"));
    }

    fn running(&self, test: &str, is_running: bool) {
        let running = &mut lock(&self.heartbeat).running;
        match is_running {
            true => running.insert(test.to_owned(), Instant::now()),
            false => running.remove(test),
        };
    }
}
