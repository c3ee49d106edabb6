//! A root as text.

use super::difference::{Difference, Form, Text, shortened};
use super::example::Example;
use super::line::{Line, printable};
use super::panic::Panic;
use super::root::{Certainty, Root, Seen};
use crate::locate::{Kind, Reach};
use std::fmt;

const MAX_LISTED: usize = 3;
/// How many bytes of each value a further input is listed with.
const BRIEF: usize = 60;

/// The last segment of a function's path.
pub fn short(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}

fn some_of<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    let more = names.len().saturating_sub(MAX_LISTED);
    let listed = names.take(MAX_LISTED).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{listed} and {more} more") } else { listed }
}

fn inputs(input: &[(String, Text)], form: Form) -> impl Iterator<Item = Line> {
    input.iter().enumerate().map(move |(at, (name, value))| {
        Line::value(if at == 0 { "input" } else { "" }, name, value, form)
    })
}

/// The first few of what differs in a call that is of this `kind`.
fn changes(all: &[Difference], kind: Kind, form: Form) -> Vec<Line> {
    let (shown, mut lines) = (Difference::in_form(all, form), Vec::new());
    for &difference in shown.iter().take(MAX_LISTED) {
        let (label, place) = match (kind, difference.path.as_str()) {
            (_, path) if path.starts_with('`') => ("in test", format!("{path} = ")),
            (_, path) if let Some(name) = path.strip_prefix("file ") => {
                ("wrote", format!("{name} = "))
            }
            (Kind::Follower, path) => ("passed", format!("{path} = ")),
            (_, "return") => ("result", String::new()),
            (_, "stdout") => ("printed", String::new()),
            (_, path) if path.starts_with("stdout") => ("printed", format!("{path} = ")),
            (_, path) if path.ends_with(".written") => ("wrote", String::new()),
            (_, path) => path
                .strip_prefix("return")
                .map_or(("sets", format!("{path} = ")), |field| ("result", format!("{field} = "))),
        };
        let mut pair = Line::pair(label, [&place; 2], difference);
        for field in all.iter().filter(|each| each.printed.as_deref() == Some(difference)) {
            pair.iter_mut()
                .zip(Line::at_path("", field))
                .for_each(|(line, own)| line.more.push(own.text));
        }
        lines.extend(pair);
    }
    lines.extend(
        (shown.len() > MAX_LISTED)
            .then(|| Line::new("", None, &format!("and {} more", shown.len() - MAX_LISTED))),
    );
    lines
}

/// A call's input and its first difference, on one line.
fn brief(label: &'static str, Example { input, differences, .. }: &Example, form: Form) -> Line {
    let first = Difference::in_form(differences, form)[0];
    let at = |width: usize| {
        let input = Vec::from_iter(
            input
                .iter()
                .map(|(name, value)| format!("{name} = {}", shortened(value.get(form), width))),
        );
        let [base, new] = super::difference::excerpts([&first.base, &first.new], width);
        let place = if first.path == "return" { String::new() } else { format!("{} ", first.path) };
        printable(&format!("{}: {place}was {base}, is {new}", input.join(", ")))
    };
    let (text, whole) = (at(BRIEF), at(usize::MAX / 2));
    Line { label, sign: None, more: Vec::from_iter((whole != text).then_some(whole)), text }
}

impl Root {
    /// How sure it is, and how far it got unless a test saw it.
    #[doc(hidden)]
    pub fn word(&self) -> String {
        match self.reach {
            _ if self.declaration.is_some() => "declared".to_owned(),
            Reach::Observable => self.certainty.to_string(),
            Reach::Masked => format!("{}, masked", self.certainty),
            Reach::Structural => self.reach.to_string(),
        }
    }

    /// Its file, and the first line to look at.
    #[doc(hidden)]
    pub fn place(&self) -> String {
        let package =
            self.package.as_ref().map(|package| format!("{package}/")).unwrap_or_default();
        printable(&format!(
            "{package}{}:{}",
            self.file,
            self.lines.map_or(self.line, |lines| lines[0])
        ))
    }

    /// What the function does differently.
    #[doc(hidden)]
    pub fn headline(&self) -> String {
        let function = printable(&self.function);
        match (self.kind, &self.stretch) {
            _ if self.package.is_some() && !function.contains("::") => {
                format!("the upgrade of {function} changes what a test sees")
            }
            _ if self.lost_calls.contains(&self.function) => {
                format!("{function} is no longer called")
            }
            _ if self.is_in_test => format!("the test code in {function} receives another value"),
            _ if self.panic.as_ref().is_some_and(|panic| {
                panic.file == self.file
                    && self.lines.is_some_and(|[first, last]| (first..=last).contains(&panic.line))
            }) =>
            {
                format!("{function} now panics")
            }
            (Kind::Follower, Some(stretch)) if !self.differences.is_empty() => {
                format!(
                    "{function} calls {} with different values",
                    printable(short(&stretch.call))
                )
            }
            (Kind::Follower, _) => format!("{function} makes different calls"),
            _ if self.has_same_input => {
                format!("{function} behaves differently for the same input")
            }
            _ if !self.differences.is_empty() => format!("{function} gives another result"),
            _ if let Some(seen) =
                self.seen_in.as_ref().filter(|seen| seen.function != self.function) =>
            {
                format!("{function} changes the values of {}", printable(&seen.function))
            }
            _ => format!("{function} changes what a test sees"),
        }
    }

    /// The evidence, line by line, without its tests.
    #[doc(hidden)]
    pub fn evidence(&self, form: Form) -> Vec<Line> {
        let mut lines = Vec::new();
        if let Some(outer) = &self.test_call {
            lines.push(Line::new("test", None, &format!("calls {}", outer.function)));
            lines.extend(inputs(&outer.input, form));
            lines.extend(changes(&outer.differences, Kind::Container, form));
            if !(self.arguments.is_empty() && self.differences.is_empty()) {
                lines.push(Line::new("root", None, &self.function));
            }
        }
        lines.extend(inputs(&self.arguments, form));
        lines.extend(changes(&self.differences, self.kind, form));
        let is_outer = |seen: &&Seen| {
            self.test_call.as_ref().is_some_and(|outer| {
                (&outer.function, &outer.differences) == (&seen.function, &seen.differences)
            })
        };
        if let Some(Seen { function, differences }) =
            self.seen_in.as_ref().filter(|seen| !is_outer(seen))
        {
            lines.push(Line::new("seen in", None, function));
            lines.extend(
                Difference::in_form(differences, form)
                    .into_iter()
                    .take(MAX_LISTED)
                    .flat_map(|each| Line::at_path("", each)),
            );
        }
        lines.extend(
            self.other_inputs
                .iter()
                .enumerate()
                .map(|(at, other)| brief(if at == 0 { "also" } else { "" }, other, form)),
        );
        let mut add = |label, sign, text: String| lines.push(Line::new(label, sign, &text));
        if self.more_inputs > 0 {
            add("", None, format!("and at least {} more", self.more_inputs));
        }
        if self.are_values_of_trial && !(self.differences.is_empty() && self.seen_in.is_none()) {
            add("", None, "(- is the new version with this edit undone)".to_owned());
        }
        if let Some(Panic { message, file, line }) = &self.panic {
            add("panics", None, format!("at {file}:{line}: {}", message.replace('\n', " ")));
        }
        if let Some(stretch) = self.stretch.as_ref().filter(|_| self.lines.is_none()) {
            let start = stretch
                .after
                .as_ref()
                .map(|after| format!("after it calls {} and ", short(after)))
                .unwrap_or_default();
            add(
                "look",
                None,
                format!("at the code {start}before it calls {}", short(&stretch.call)),
            );
        }
        for function in
            self.lost_calls.iter().filter(|each| **each != self.function).take(MAX_LISTED)
        {
            add("lost", None, format!("only the base calls {function}"));
        }
        if let Some(caller) = &self.shared_caller {
            add("new", None, format!("in this version; both versions have its caller {caller}"));
        }
        self.owes
            .iter()
            .filter(|_| self.edits.is_empty())
            .take(MAX_LISTED)
            .for_each(|cause| add("uses", None, cause.clone()));
        self.alternatives.iter().for_each(|other| add("or", None, other.clone()));
        if !self.via.is_empty() {
            let mut via: Vec<_> = self.via.iter().map(|path| short(path)).collect();
            via.dedup();
            if via.len() > 7 {
                via.splice(2..via.len() - 4, ["…"]);
            }
            add("via", None, via.join(" > "));
        }
        lines
    }

    /// The line that names its tests.
    #[doc(hidden)]
    pub fn tests_line(&self) -> Line {
        Line::new("tests", None, &some_of(self.tests.iter().map(String::as_str)))
    }
}

impl fmt::Display for Reach {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Reach::Structural => "structural",
            Reach::Masked => "masked",
            Reach::Observable => "observable",
        })
    }
}

impl fmt::Display for Certainty {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Certainty::Suspected => "suspected",
            Certainty::Observed => "observed",
            Certainty::Confirmed => "confirmed",
        })
    }
}

impl fmt::Display for Root {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}\n  --> {}", self.word(), self.headline(), self.place())?;
        self.evidence(Form::Printed)
            .into_iter()
            .chain([self.tests_line()])
            .try_for_each(|line| write!(formatter, "\n{line}"))
    }
}
