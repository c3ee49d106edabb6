//! Writes a finding as a plain test that expects what the base does.

use super::dictionary::literal;
use super::finding::{Finding, Sign};
use super::seed::Seed;
use super::seeds::Seeds;
use super::verify::Written;
use crate::edits::{has_word, is_in_word, words};
use std::collections::BTreeMap;
use value_spectra::internal::batch::{Ending, FAILED_ASSERTION, Literal, Report, Varied};
use value_spectra_compare::Root;
use value_spectra_compare::internal::Reproducer;
use value_spectra_instrument::explore::{Home, Kind, Piece, Script, Slot, Writing};

/// A finding, as a test.
pub(super) struct Reproduced<'s> {
    /// The index of the finding.
    pub finding: usize,
    pub seed: &'s Seed,
    /// Without what it needs around it.
    pub function: String,
    pub test: Written,
    /// The same test, where it expects what the new version does.
    pub reversed: Option<String>,
}

impl Reproduced<'_> {
    /// The test as a report has it.
    pub fn reproducer(&self) -> Reproducer {
        Reproducer { file: self.seed.host.file.clone(), source: self.test.source.clone() }
    }

    /// Makes it the test that shows `root`.
    pub fn attach_to(&self, root: &mut Root) {
        root.reproducer = Some(self.reproducer());
        root.declaring_test = self.declaring_test();
    }

    pub fn declaring_test(&self) -> Option<Reproducer> {
        Some(Reproducer { source: self.reversed.clone()?, ..self.reproducer() })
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
        (Literal::Bytes(bytes), Kind::Content) if std::str::from_utf8(bytes).is_err() => {
            format!("b\"{}\"", bytes.escape_ascii())
        }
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

/// Forms of a test function with this name, the most readable first. Each comes with the one that expects
/// what the new version does.
pub(super) fn forms(seeds: &Seeds, finding: &Finding, name: &str) -> Vec<(String, Option<String>)> {
    let mut reversed = finding.clone();
    reversed.reports.reverse();
    let write = |finding: &Finding, style| match (&seeds.all[finding.seed].script, finding.sign) {
        _ if finding.reports[0].ending >= Ending::Unfinished => None,
        (script, Sign::Value(FAILED_ASSERTION)) => through_helper(script, finding, name, style),
        (script, _) => function(script, finding, name, style),
    };
    let typed = |form: String| of_numbers(form, &seeds.generic);
    [Style::Neat, Style::Thorough]
        .into_iter()
        .filter_map(|style| Some((write(finding, style)?, write(&reversed, style))))
        .flat_map(|(form, other)| [(form.clone(), other.clone()), (typed(form), other.map(typed))])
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

/// The statements of `script` on `input`, each with the locals that it declares. The slot `mended` has another text.
fn statements<'s>(
    script: &'s Script,
    input: &Varied,
    mended: Option<(u32, &str)>,
    observation: &dyn Fn(u32, &str) -> String,
) -> Vec<(String, &'s Vec<String>)> {
    let writing = Writing {
        literal: &|slot| match mended {
            Some((number, text)) if number == slot.number => Some(text.to_owned()),
            _ => Some(written(input.get(&slot.number)?, slot)),
        },
        way: &|number| {
            if let Literal::Number(way) = input.get(&number)? { Some(*way as u32) } else { None }
        },
        observation,
    };
    script
        .statements
        .iter()
        .map(|each| (script.written(&each.pieces, &writing), &each.declares))
        .collect()
}

fn joined<'s>(lines: impl IntoIterator<Item = (String, &'s Vec<String>)>) -> String {
    Vec::from_iter(lines.into_iter().map(|line| line.0).filter(|line| !line.is_empty())).join("\n")
}

/// How the code of a test ends on the base.
#[derive(Clone, Copy, PartialEq)]
enum Expected<'e> {
    Success,
    Failure,
    /// A panic whose message ends so.
    Message(&'e str),
}

/// A `#[test]` function with this `name`, in which `body` returns `result`.
fn test(
    script: &Script,
    name: &str,
    (body, result): (&str, &str),
    expected: Expected<'_>,
) -> String {
    let Script { attributes, imports, helpers, .. } = script;
    let (mut body, mut result) = (body.to_owned(), result);
    let mut names = helpers.split("fn ").skip(1).filter_map(|rest| words(rest).next());
    // Shrinking may have removed each call of them.
    let helpers = if names.any(|own| has_word(&body, own)) { &**helpers } else { "" };
    if !attributes.is_empty() || expected != Expected::Success {
        body = format!(
            "{attributes}{} run(){result} {{\n{}}}\n",
            script.keyword(),
            Home::indented(&body)
        );
        body += &match expected {
            Expected::Success => "run()".to_owned(),
            Expected::Failure if result.is_empty() => {
                "assert!(std::panic::catch_unwind(run).is_err());".to_owned()
            }
            Expected::Failure => {
                "assert!(!std::panic::catch_unwind(run).is_ok_and(|result| result.is_ok()));"
                    .to_owned()
            }
            Expected::Message(end) => format!(
                "let panic = std::panic::catch_unwind(run).err().unwrap();\n\
                 assert!(panic.downcast_ref::<String>().unwrap().ends_with({}));",
                quoted(end)
            ),
        };
        result = if expected == Expected::Success { result } else { "" };
    }
    let is_nested = script.nests_test || has_word(attributes, "test");
    let allowed =
        if is_nested { "unused, deprecated, unnameable_test_items" } else { "unused, deprecated" };
    // Items may stand anywhere in a block, but for after the value that it ends with.
    let parts =
        if body.ends_with(';') { [imports, &body, helpers] } else { [imports, helpers, &body] };
    let body = Home::indented(&parts.map(|part| format!("{part}\n")).concat());
    format!("#[test]\n#[allow({allowed})]\nfn {name}(){result} {{\n{body}}}\n")
}

/// A test whose helper or macro makes the assertion. Its neat form gives that the value which the base has, in the
/// place of the literal that the test expected. The thorough one expects the assertion to fail as it does on the base.
fn through_helper(script: &Script, finding: &Finding, name: &str, style: Style) -> Option<String> {
    let Finding { input, reports, .. } = finding;
    let failed =
        |report: &'_ Report| report.seen.last().is_some_and(|last| last.0 == FAILED_ASSERTION);
    let side = reports.iter().position(failed)?;
    let message = reports[side].texts.last()?;
    let (expected, mended) = match (style, side) {
        (Style::Thorough, 0) => (Expected::Message(message), None),
        (Style::Thorough, _) => return None,
        (Style::Neat, _) => {
            let (left, right) = message.strip_prefix("left: ")?.split_once("\n right: ")?;
            let pieces = script.pieces();
            let slot = |number: &u32| {
                pieces.iter().find_map(|piece| {
                    if let Piece::Slot(own) = piece {
                        Some(own).filter(|own| own.number == *number)
                    } else {
                        None
                    }
                })
            };
            let holding = |text: &str| {
                let mut read = reports[side].read.iter().rev().filter_map(slot);
                read.find(|own| {
                    shown(input.get(&own.number).unwrap_or(&literal(&own.usual)), own) == text
                })
            };
            let (slot, value) =
                holding(right).map(|own| (own, left)).or(holding(left).map(|own| (own, right)))?;
            // A base that has failed no assertion has panicked before it.
            (
                if side == 0 { Expected::Success } else { Expected::Failure },
                Some((slot.number, value)),
            )
        }
    };
    let body = joined(statements(script, input, mended, &|_, value| format!("_ = {value}")));
    let result = script.result.as_ref().map(|result| format!(" -> {result}")).unwrap_or_default();
    Some(test(script, name, (&body, &result), expected))
}

/// As `Debug` shows the value of a slot.
fn shown(value: &Literal, slot: &Slot) -> String {
    match value {
        Literal::Bytes(text) => format!("{:?}", String::from_utf8_lossy(text)),
        other => written(other, &Slot { suffix: String::new(), ..slot.clone() }),
    }
}

fn function(
    script: &Script,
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
    let mut lines = statements(script, input, None, &observation);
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
    let mut body = joined(lines.into_iter().chain(result));
    let mut signature =
        script.result.as_ref().map(|result| format!(" -> {result}")).unwrap_or_default();
    let must_fail =
        base.ending == Ending::Failed && (*sign == Sign::Ending || style == Style::Thorough);
    if must_fail && *sign == Sign::Ending {
        return Some(test(script, name, (&body, &signature), Expected::Failure));
    } else if must_fail || (!is_inline && *sign != Sign::Ending && !signature.is_empty()) {
        if script.is_async {
            return None;
        }
        // A closure cannot return `impl Trait`, and a doctest's last line names its type.
        let typed =
            std::mem::take(&mut signature).replace(" -> Result<(), impl std::fmt::Debug>", "");
        body = format!(
            "_ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(||{typed} {{\n{}}}));",
            Home::indented(&body)
        );
    }
    if !is_inline && *sign != Sign::Ending {
        let check = expected.map_or(format!("seen.len(), {earlier}"), |text| {
            format!("seen[{earlier}], {}", quoted(text))
        });
        body = format!("let mut seen = Vec::<String>::new();\n{body}\nassert_eq!({check});");
    }
    Some(test(script, name, (&body, &signature), Expected::Success))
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
