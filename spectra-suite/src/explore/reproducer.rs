//! Writes a finding as a plain test that expects what the base does.

use super::finding::{Finding, Sign};
use super::seeds::{Seed, Seeds};
use super::verify::Written;
use crate::edits::{has_word, is_in_word};
use std::collections::BTreeMap;
use value_spectra::internal::batch::{Ending, Literal};
use value_spectra_compare::internal::Reproducer;
use value_spectra_instrument::explore::{Home, Kind, Slot, Writing};

/// A finding, as a test.
pub(super) struct Reproduced<'s> {
    /// The index of the finding.
    pub finding: usize,
    pub seed: &'s Seed,
    /// Without what it needs around it.
    pub function: String,
    pub test: Written,
}

impl Reproduced<'_> {
    /// The test as a report has it.
    pub fn reproducer(&self) -> Reproducer {
        Reproducer { file: self.seed.file.clone(), source: self.test.source.clone() }
    }
}

/// `text` as a literal, raw where that is easier to read.
fn quoted(text: &str) -> String {
    let is_plain = !text.chars().any(|letter| {
        letter.is_control() || (!letter.is_ascii() && letter.escape_debug().len() > 1)
    }) && !text.contains("\"#");
    if is_plain && text.contains(['"', '\\']) {
        format!("r#\"{text}\"#")
    } else {
        format!("{text:?}")
    }
}

fn written(value: &Literal, slot: &Slot) -> String {
    let signed = |text: String| {
        if text.starts_with('-') && !slot.suffix.is_empty() { format!("({text})") } else { text }
    };
    match (value, slot.kind) {
        (Literal::List(items), _) if items.is_empty() && !slot.suffix.is_empty() => {
            format!("[0{}; 0]", slot.suffix)
        }
        (Literal::List(items), _) => {
            format!("[{}]", Vec::from_iter(items.iter().map(|item| written(item, slot))).join(", "))
        }
        (Literal::Number(number), Kind::Bool) => (*number != 0).to_string(),
        (Literal::Number(number), Kind::Char) => {
            format!("{:?}", char::from_u32(*number as u32).unwrap_or_default())
        }
        (Literal::Number(number), Kind::Byte) => format!("b'{}'", (*number as u8).escape_ascii()),
        (Literal::Number(number), _) => signed(format!("{number}{}", slot.suffix)),
        (Literal::Float(number), _) => signed(format!("{number:?}{}", slot.suffix)),
        (Literal::Bytes(bytes), Kind::Bytes) => format!("b\"{}\".as_slice()", bytes.escape_ascii()),
        (Literal::Bytes(text), _) => quoted(&String::from_utf8_lossy(text)),
    }
}

/// How a test looks at the value that differs.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// It compares the value where it stands, as a person would. That does not always compile.
    Neat,
    /// It collects the value's text, and checks that at the end.
    Thorough,
}

/// Forms of a test function with this name, the most readable first.
pub(super) fn forms(seeds: &Seeds, finding: &Finding, name: &str) -> Vec<String> {
    [Style::Neat, Style::Thorough]
        .into_iter()
        .filter_map(|style| function(&seeds.all[finding.seed], finding, name, style))
        .flat_map(|form| [form.clone(), of_numbers(form, &seeds.generic)])
        .collect()
}

/// `code`, in which each `generic` type holds numbers. Shrinking may have removed all that said what it holds.
fn of_numbers(code: String, generic: &BTreeMap<String, usize>) -> String {
    generic.iter().fold(code, |code, (name, &count)| {
        let mut typed = code.clone();
        for (at, _) in code.rmatch_indices(&format!("{name}::")) {
            let end = at + name.len();
            if !code[..at].ends_with(is_in_word) && code[end + 2..].starts_with(is_in_word) {
                typed.insert_str(end, &format!("::<{}>", vec!["i32"; count].join(", ")));
            }
        }
        typed
    })
}

fn function(
    Seed { script, .. }: &Seed,
    Finding { input, sign, earlier, reports: [base, _], .. }: &Finding,
    name: &str,
    style: Style,
) -> Option<String> {
    let texts = Vec::from_iter(
        base.seen
            .iter()
            .zip(&base.texts)
            .filter(|each| Sign::Value(each.0.0) == *sign)
            .map(|each| each.1),
    );
    let (expected, is_inline) = (texts.get(*earlier), style == Style::Neat && texts.len() == 1);
    let observation = |number, value: &str| match expected.filter(|_| is_inline) {
        _ if Sign::Value(number) != *sign => format!("_ = {value}"),
        Some(text)
            if text.parse::<i128>().is_ok()
                || text.parse::<bool>().is_ok()
                || (text.starts_with('"') && text.ends_with('"')) =>
        {
            format!("assert_eq!({value}, {text})")
        }
        Some(text) => format!("assert_eq!(format!(\"{{:?}}\", {value}), {})", quoted(text)),
        None => format!("seen.push(format!(\"{{:?}}\", {value}))"),
    };
    let writing = Writing {
        literal: &|slot| Some(written(input.get(&slot.number)?, slot)),
        way: &|number| {
            if let Literal::Number(way) = input.get(&number)? { Some(*way as u32) } else { None }
        },
        observation: &observation,
    };
    let mut lines = Vec::from_iter(
        script
            .statements
            .iter()
            .map(|each| (script.written(&each.pieces, &writing), &each.declares)),
    );
    let result = lines.pop_if(|_| script.result.is_some());
    if style == Style::Neat && *sign != Sign::Ending {
        let last = lines.iter().rposition(|line| {
            line.0.contains(if is_inline { "assert_eq!(" } else { "seen.push(" })
        })?;
        lines.truncate(last + 1);
    }
    for at in (0..lines.len()).rev().filter(|_| style == Style::Neat) {
        let is_used = |name: &String| {
            lines[at + 1..].iter().chain(&result).any(|later| has_word(&later.0, name))
        };
        if !lines[at].1.is_empty()
            && !lines[at].1.iter().any(is_used)
            && !lines[at].0.contains("assert_eq!(")
            && !lines[at].0.contains("seen.push(")
        {
            lines.remove(at);
        }
    }
    let mut body = Vec::from_iter(
        lines.into_iter().chain(result).map(|line| line.0).filter(|line| !line.is_empty()),
    )
    .join("\n");
    let mut signature =
        script.result.as_ref().map(|result| format!(" -> {result}")).unwrap_or_default();
    let must_fail =
        base.ending == Ending::Failed && (*sign == Sign::Ending || style == Style::Thorough);
    if must_fail || (!is_inline && *sign != Sign::Ending && !signature.is_empty()) {
        // A closure cannot return `impl Trait`, and a doctest's last line names its type.
        let typed =
            std::mem::take(&mut signature).replace(" -> Result<(), impl std::fmt::Debug>", "");
        let check =
            if script.result.is_some() { "is_ok_and(|result| result.is_ok())" } else { "is_ok()" };
        body = format!(
            "let has_finished = std::panic::catch_unwind(std::panic::AssertUnwindSafe(||{typed} {{\n{}}}))\n.{check};",
            Home::indented(&body)
        );
        body += if *sign == Sign::Ending { "\nassert!(!has_finished);" } else { "" };
    }
    if !is_inline && *sign != Sign::Ending {
        let check = expected.map_or(format!("seen.len(), {earlier}"), |text| {
            format!("seen[{earlier}], {}", quoted(text))
        });
        body = format!("let mut seen = Vec::<String>::new();\n{body}\nassert_eq!({check});");
    }
    Some(format!(
        "#[test]\n#[allow(unused, deprecated)]\nfn {name}(){signature} {{\n{}}}\n",
        Home::indented(&body)
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_generic_type_whose_parameters_are_not_written_gets_them() {
        let code = "app::Map::new(); BitMap::new(); Map::<u8, u8>::new(); Map::len(&m)";
        assert_eq!(
            of_numbers(code.to_owned(), &[("Map".to_owned(), 2)].into()),
            "app::Map::<i32, i32>::new(); BitMap::new(); Map::<u8, u8>::new(); Map::<i32, i32>::len(&m)"
        );
    }
}
