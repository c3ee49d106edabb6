//! Text for a terminal, with colours as ANSI escapes. All that is put in stays text.

use crate::model::marks::differing_parts;
use anstyle::{AnsiColor, Style};
use value_spectra_compare::internal::{Line, printable};

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const LABEL: Style = AnsiColor::Blue.on_default().bold();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();

/// The colour of what has this sign.
pub(crate) fn signed(sign: char) -> Style {
    if sign == '-' { AnsiColor::Red } else { AnsiColor::Green }.on_default()
}

#[derive(Default)]
pub(crate) struct Page(pub String);

impl Page {
    /// One line, in parts.
    pub fn styled(&mut self, parts: &[(Style, &str)]) {
        parts
            .iter()
            .for_each(|(style, text)| self.0 += &format!("{style}{}{style:#}", printable(text)));
        self.0.push('\n');
    }

    pub fn heading(&mut self, style: Style, word: &str, text: &str) {
        self.styled(&[(style, word), (BOLD, ": "), (BOLD, text)]);
    }

    pub fn line(&mut self, Line { label, sign, text, .. }: &Line) {
        let label = format!("{label:>8}  ");
        match *sign {
            Some(sign) => {
                self.styled(&[(LABEL, &label), (signed(sign), &format!("{sign} {text}"))])
            }
            None => self.note(label.trim(), text),
        }
    }

    /// Where a base's line is followed by the new version's, what differs in them is underlined.
    pub fn lines(&mut self, lines: &[Line]) {
        for (line, part) in lines.iter().zip(differing_parts(lines)) {
            match line.sign.zip(part) {
                Some((sign, [before, part, after])) => self.styled(&[
                    (LABEL, &format!("{:>8}  ", line.label)),
                    (signed(sign), &format!("{sign} {before}")),
                    (signed(sign).bold().underline(), part),
                    (signed(sign), after),
                ]),
                None => self.line(line),
            }
        }
    }

    pub fn note(&mut self, label: &str, text: &str) {
        self.styled(&[(LABEL, &format!("{label:>8}  ")), (Style::new(), text)]);
    }

    pub fn gap(&mut self) {
        self.0.push('\n');
    }

    pub fn status(&mut self, style: Style, word: &str, text: &str) {
        self.styled(&[(style, &format!("{word:>12} ")), (Style::new(), text)]);
    }

    /// One line for each item, the word on the first.
    pub fn statuses(&mut self, style: Style, word: &str, items: &[String]) {
        let words = std::iter::once(word).chain(std::iter::repeat(""));
        words.zip(items).for_each(|(word, item)| self.status(style, word, item));
    }

    /// As [`Self::list`], for a command that has no `--verbose`.
    pub fn some(&mut self, word: &str, items: &[String], limit: usize) {
        let more = (items.len() > limit)
            .then(|| format!("and {} more (--format json lists them)", items.len() - limit));
        self.list(word, items.iter().take(limit).cloned().chain(more), usize::MAX);
    }

    /// One status line for each item, the word on the first.
    pub fn list(&mut self, word: &str, items: impl IntoIterator<Item = String>, limit: usize) {
        let mut items = items.into_iter().enumerate();
        items.by_ref().take(limit).for_each(|(index, item)| {
            self.status(WARNING, if index == 0 { word } else { "" }, &item)
        });
        match items.count() {
            0 => {}
            more => self.status(WARNING, "", &format!("and {more} more (-v lists them)")),
        }
    }
}

/// A command as a POSIX shell takes it.
pub(crate) fn command<'w>(words: impl IntoIterator<Item = &'w str>) -> String {
    shlex::try_join(words).unwrap_or_default()
}
