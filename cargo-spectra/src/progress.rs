//! Progress and errors, on standard error.

use crate::arguments::Arguments;
use anstyle::{AnsiColor, Style};
use clap::ColorChoice;
use indicatif::{ProgressBar, ProgressStyle};
use std::io::Write;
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
        Terminal { quiet: arguments.quiet, activity }
    }

    /// Makes room for the result.
    pub fn finish(&self) {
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

fn say(line: &str) {
    // There is nowhere left to report that standard error is closed.
    let _ = writeln!(anstream::stderr(), "{line}");
}

impl Progress for Terminal {
    fn status(&self, verb: &str, subject: &str) {
        if !self.quiet {
            self.activity
                .suspend(|| say(&format!("{STATUS}{verb:>12}{STATUS:#} {}", printable(subject))));
        }
    }

    fn detail(&self, text: &str) {
        self.activity.set_message(printable(text));
    }

    fn advance(&self, done: usize, total: usize) {
        self.activity.set_message(format!("{done} of {total} tests"));
    }
}
