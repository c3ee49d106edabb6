//! One labelled line of evidence, in which all text stays text.

use super::difference::{Difference, Form, SHOWN_LENGTH, Text, shortened};
use std::fmt;

/// A labelled line of a root's evidence.
#[derive(serde::Serialize)]
pub struct Line {
    /// Empty where it continues the line above.
    pub label: &'static str,
    /// `-` for the base version's value, `+` for the new one's.
    pub sign: Option<char>,
    /// Without control characters.
    pub text: String,
    /// What it leaves out: the rest of a value, and its fields.
    pub more: Vec<String>,
}

impl Line {
    /// With all of `text`.
    pub fn new(label: &'static str, sign: Option<char>, text: &str) -> Line {
        Line { label, sign, text: printable(text), more: vec![] }
    }

    /// With the start of `text`.
    pub fn cut(label: &'static str, sign: Option<char>, text: &str, width: usize) -> Line {
        let more = Vec::from_iter((text.len() > width).then(|| printable(text)));
        Line { more, ..Line::new(label, sign, &shortened(text, width)) }
    }

    /// `name = value`.
    pub fn value(label: &'static str, name: &str, value: &Text, form: Form) -> Line {
        let mut line = Line::cut(
            label,
            None,
            &format!("{name} = {}", value.get(form)),
            name.len() + 3 + SHOWN_LENGTH,
        );
        line.more.extend((value.get(form) != value.fields).then(|| printable(&value.fields)));
        line
    }

    /// The `-` and the `+` line of `difference`, each after its `lead`. They never look alike.
    pub fn pair(label: &'static str, leads: [&str; 2], difference: &Difference) -> [Line; 2] {
        let texts = told_apart([&difference.base, &difference.new]);
        [(0, label, '-'), (1, "", '+')].map(|(side, label, sign)| Line {
            more: difference.long.iter().map(|long| printable(&long[side])).collect(),
            ..Line::new(label, Some(sign), &format!("{}{}", leads[side], texts[side]))
        })
    }

    /// The same, where each line starts with the difference's path.
    pub fn at_path(label: &'static str, difference: &Difference) -> [Line; 2] {
        Line::pair(label, [&format!("{} = ", difference.path); 2], difference)
    }
}

/// Two texts, with what the eye would miss spelled out: blanks at an end, or a letter of another script.
pub fn told_apart(texts: [&str; 2]) -> [String; 2] {
    if texts[0].split_whitespace().eq(texts[1].split_whitespace()) && !texts[0].ends_with('"') {
        return texts.map(|text| format!("{text:?}"));
    }
    let letters = || texts[0].chars().zip(texts[1].chars()).filter(|(base, new)| base != new);
    let may_look_alike = texts[0].chars().count() == texts[1].chars().count()
        && letters().all(|(base, new)| !(base.is_ascii() && new.is_ascii()));
    match letters().next().filter(|_| may_look_alike) {
        Some((base, new)) => [(0, base), (1, new)].map(|(side, letter)| {
            format!("{}  ({letter} is U+{:04X})", texts[side], u32::from(letter))
        }),
        None => texts.map(str::to_owned),
    }
}

impl fmt::Display for Line {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Line { label, sign, text, .. } = self;
        match sign {
            Some(sign) => write!(formatter, "{label:>8}  {sign} {text}"),
            None => write!(formatter, "{label:>8}  {text}"),
        }
    }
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

#[cfg(test)]
mod tests {
    use super::told_apart;

    #[test]
    fn what_the_eye_would_miss_is_spelled_out() {
        assert_eq!(told_apart(["total", "total "]), [r#""total""#, r#""total ""#]);
        assert_eq!(told_apart(["cat", "cаt"]), ["cat  (a is U+0061)", "cаt  (а is U+0430)"]);
        assert_eq!(told_apart(["cat", "cut"]), ["cat", "cut"]);
    }
}
