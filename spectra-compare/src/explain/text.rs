//! A root as text.

use super::difference::Difference;
use super::panic::Panic;
use super::root::{Certainty, Root, Seen};
use crate::locate::{Kind, Reach};
use std::fmt;

const MAX_LISTED: usize = 3;

/// A labelled line of a root's evidence.
#[derive(serde::Serialize)]
pub struct Line {
    /// Empty where it continues the line above.
    pub label: &'static str,
    /// `-` for the base version's value, `+` for the new one's.
    pub sign: Option<char>,
    /// Without control characters.
    pub text: String,
}

/// `text` with what could steer a terminal or a CI runner escaped: control characters, and the
/// marks that start GitHub's workflow commands.
pub fn printable(text: &str) -> String {
    let is_unsafe = |letter: char| {
        letter.is_control()
            || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    let mut safe = String::with_capacity(text.len());
    for letter in text.chars() {
        if is_unsafe(letter) { safe.extend(letter.escape_debug()) } else { safe.push(letter) }
    }
    if safe.trim_start().starts_with("::") {
        safe = safe.replacen(':', r"\x3a", 1);
    }
    safe.replace("##[", r"#\x23[")
}

/// The last segment of a function's path.
pub fn short(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}

fn some_of<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    let more = names.len().saturating_sub(MAX_LISTED);
    let listed = names.take(MAX_LISTED).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{listed} and {more} more") } else { listed }
}

impl Root {
    /// How sure it is, and how far it got unless a test saw it.
    #[doc(hidden)]
    pub fn word(&self) -> String {
        match self.reach {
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
                format!("{function} changes the values of {}", printable(short(&seen.function)))
            }
            _ => format!("{function} changes what a test sees"),
        }
    }

    /// The evidence, line by line, without its tests.
    #[doc(hidden)]
    pub fn evidence(&self) -> Vec<Line> {
        let mut lines = Vec::new();
        let mut add =
            |label, sign, text: String| lines.push(Line { label, sign, text: printable(&text) });
        for (index, (name, value)) in self.input.iter().enumerate() {
            add(if index == 0 { "input" } else { "" }, None, format!("{name} = {value}"));
        }
        for difference in self.differences.iter().take(MAX_LISTED) {
            let (label, place) = match (self.kind, difference.path.as_str()) {
                (Kind::Follower, path) => ("passed", format!("{path} = ")),
                (_, "return") => ("result", String::new()),
                (_, "stdout") => ("printed", String::new()),
                (_, path) if path.starts_with("stdout") => ("printed", format!("{path} = ")),
                (_, path) if path.ends_with(".written") => ("wrote", String::new()),
                (_, path) => {
                    path.strip_prefix("return").map_or(("left", format!("{path} = ")), |field| {
                        ("result", format!("{field} = "))
                    })
                }
            };
            add(label, Some('-'), format!("{place}{}", difference.base));
            add("", Some('+'), format!("{place}{}", difference.new));
        }
        if self.differences.len() > MAX_LISTED {
            add("", None, format!("and {} more", self.differences.len() - MAX_LISTED));
        }
        if let Some(Seen { function, differences }) = &self.seen_in {
            add("seen in", None, function.clone());
            for Difference { path, base, new, .. } in differences.iter().take(MAX_LISTED) {
                add("", Some('-'), format!("{path} = {base}"));
                add("", Some('+'), format!("{path} = {new}"));
            }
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
        Line {
            label: "tests",
            sign: None,
            text: printable(&some_of(self.tests.iter().map(String::as_str))),
        }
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
        self.evidence()
            .into_iter()
            .chain([self.tests_line()])
            .try_for_each(|line| write!(formatter, "\n{line}"))
    }
}

impl fmt::Display for Line {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Line { label, sign, text } = self;
        match sign {
            Some(sign) => write!(formatter, "{label:>8}  {sign} {text}"),
            None => write!(formatter, "{label:>8}  {text}"),
        }
    }
}
