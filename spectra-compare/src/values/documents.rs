//! Compares what leaves a program: JSON by field, other text by line. What varies between the runs
//! of either version is noise, down to the word.

use super::change::{Change, Reading};
use super::tolerance::Tolerance;
use crate::thresholds::MAX_OUTPUT_CHANGES;
use serde_json::Value;
use std::collections::BTreeSet;
use std::mem::discriminant;

/// One part in each run of one version. The first run is the one that is compared.
type Runs<'v> = Vec<Option<&'v Value>>;

/// `text` as JSON, if it is that; or else as its lines, each of which may be.
pub fn document(text: &str) -> Value {
    let line = |line: &str| container(line).unwrap_or_else(|| line.into());
    match container(text) {
        Some(json) => json,
        None if text.contains('\n') => text.split('\n').map(line).collect(),
        None => text.parse().map_or_else(|_| text.into(), Value::Number),
    }
}

fn container(text: &str) -> Option<Value> {
    text.trim_start().starts_with(['{', '[']).then(|| serde_json::from_str(text).ok())?
}

/// The fields that differ, if both texts are JSON or JSON Lines.
pub(super) fn of_texts(
    path: &str,
    texts: [&[u8]; 2],
    tolerance: &Tolerance,
) -> Option<Vec<Change<'static>>> {
    let json = |text| {
        let text = std::str::from_utf8(text).ok()?;
        text.trim_start().starts_with(['{', '[']).then(|| document(text))
    };
    let (base, new) = (json(texts[0])?, json(texts[1])?);
    let mut documents = Documents::new(tolerance, Box::new(|_| false));
    documents.compare(path, [vec![Some(&base)], vec![Some(&new)]]);
    Some(documents.changes)
}

/// Says whether the user ignores what differs at a path.
type Ignores<'a> = Box<dyn FnMut(&str) -> bool + 'a>;

/// What differs in the documents that were compared.
pub(crate) struct Documents<'a> {
    tolerance: &'a Tolerance,
    ignores: Ignores<'a>,
    /// No more changes than this are looked for.
    pub room: usize,
    pub changes: Vec<Change<'static>>,
    /// The paths that differ, and vary within a version too.
    pub noise: BTreeSet<String>,
}

impl<'a> Documents<'a> {
    pub fn new(tolerance: &'a Tolerance, ignores: Ignores<'a>) -> Documents<'a> {
        Documents {
            tolerance,
            ignores,
            room: MAX_OUTPUT_CHANGES,
            changes: vec![],
            noise: BTreeSet::new(),
        }
    }

    /// Compares one output, which a run may lack. Each side has at least one run.
    pub fn compare(&mut self, path: &str, sides: [Vec<Option<&Value>>; 2]) {
        match [sides[0][0], sides[1][0]] {
            [base, new] if base == new || self.changes.len() >= self.room => {}
            [Some(Value::Object(base)), Some(Value::Object(new))] => {
                for key in base.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
                    let parts = sides
                        .each_ref()
                        .map(|runs| runs.iter().map(|run| (*run)?.get(key)).collect());
                    self.compare(&field(path, key), parts);
                }
            }
            [Some(Value::Array(_)), Some(Value::Array(_))] => self.lists(path, &sides),
            [Some(Value::Number(base)), Some(Value::Number(new))]
                if self.tolerance.floats > 0.0
                    && (base.is_f64() || new.is_f64())
                    && base
                        .as_f64()
                        .zip(new.as_f64())
                        .is_some_and(|(base, new)| self.tolerance.is_close(base, new)) => {}
            _ => self.leaves(path, &sides),
        }
    }

    fn lists(&mut self, path: &str, sides: &[Runs<'_>; 2]) {
        fn items(run: Option<&Value>) -> Vec<&Value> {
            run.and_then(Value::as_array).into_iter().flatten().collect()
        }
        let sort = |items: &mut Vec<&Value>| items.sort_by_cached_key(ToString::to_string);
        let is_shuffled = |runs: &Vec<Vec<&Value>>| {
            runs[1..].iter().filter(|run| **run != runs[0]).any(|run| {
                let mut pair = [run.clone(), runs[0].clone()];
                pair.iter_mut().for_each(sort);
                pair[0] == pair[1]
            })
        };
        let mut lists =
            sides.each_ref().map(|runs| Vec::from_iter(runs.iter().copied().map(items)));
        let varies = lists.iter().any(is_shuffled);
        self.noise.extend(varies.then(|| format!("the order of {path}")));
        if varies || self.tolerance.is_unordered(path) {
            lists.iter_mut().flatten().for_each(sort);
        }
        let (lengths, before) = (lists.each_ref().map(|runs| runs[0].len()), self.changes.len());
        for index in 0..lengths[0].max(lengths[1]) {
            // After an insertion, all the rest would differ.
            if lengths[0] != lengths[1] && self.changes.len() > before {
                break;
            }
            let parts = lists
                .each_ref()
                .map(|runs| runs.iter().map(|run| run.get(index).copied()).collect());
            self.compare(&format!("{path}[{index}]"), parts);
        }
    }

    fn leaves(&mut self, path: &str, sides: &[Runs<'_>; 2]) {
        let kinds = sides
            .each_ref()
            .map(|runs| Vec::from_iter(runs.iter().map(|run| run.map(discriminant))));
        if !(differ_steadily(sides) || differ_steadily(&kinds) || differ_in_a_word(sides)) {
            self.noise.insert(path.to_owned());
        } else if !(self.ignores)(path) {
            let sides = sides.each_ref().map(|runs| Reading::Output(runs[0].cloned()));
            self.changes.push(Change::new(path, sides));
        }
    }
}

/// The path of a key, as a selector spells it.
fn field(path: &str, key: &str) -> String {
    match !key.is_empty() && key.chars().all(|letter| letter.is_alphanumeric() || letter == '_') {
        true => format!("{path}.{key}"),
        false => format!("{path}[{key:?}]"),
    }
}

fn differ_steadily<T: PartialEq>(sides: &[Vec<T>; 2]) -> bool {
    sides[0][0] != sides[1][0] && sides.iter().all(|runs| runs.iter().all(|run| *run == runs[0]))
}

/// Finds a real change in a line that also has a timestamp.
fn differ_in_a_word(sides: &[Runs<'_>; 2]) -> bool {
    fn words<'v>(run: &Option<&'v Value>) -> Vec<&'v str> {
        let text = run.and_then(Value::as_str).unwrap_or_default();
        let words = text.split(|letter: char| letter.is_whitespace() || ",;=&\"".contains(letter));
        words.filter(|word| !word.is_empty()).collect()
    }
    let lines = sides.each_ref().map(|runs| Vec::from_iter(runs.iter().map(words)));
    let at = |index: usize| {
        lines.each_ref().map(|runs| Vec::from_iter(runs.iter().map(|words| words.get(index))))
    };
    let counts = lines.each_ref().map(|runs| Vec::from_iter(runs.iter().map(Vec::len)));
    differ_steadily(&counts) || (0..counts[0][0]).any(|index| differ_steadily(&at(index)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(tolerance: &Tolerance, base: &[&str], new: &[&str]) -> Vec<String> {
        let sides = [base, new].map(|runs| Vec::from_iter(runs.iter().map(|text| document(text))));
        let mut outputs = Documents::new(tolerance, Box::new(|_| false));
        outputs.compare("out", sides.each_ref().map(|runs| runs.iter().map(Some).collect()));
        outputs.changes.into_iter().map(|change| change.path).collect()
    }

    #[test]
    fn json_is_compared_by_field_and_exactly() {
        let paths = |base, new| paths(&Tolerance::default(), &[base], &[new]);
        assert!(paths(r#"{"a": 1, "b": [2]}"#, "{\"b\":[2],\n\"a\":1}").is_empty());
        assert_eq!(
            paths(r#"{"a b": 1, "c": [2, 3]}"#, r#"{"c": [2, 4]}"#),
            [r#"out["a b"]"#, "out.c[1]"]
        );
        assert_eq!(paths("[0.10000000000000000001]", "[0.10000000000000000002]"), ["out[0]"]);
        assert_eq!(paths("log\n{\"n\": 1}\n", "log\n{\"n\": 2}\n"), ["out[1].n"]);
        assert_eq!(paths("a\nb\nc\n", "a\nx\nb\nc\n"), ["out[1]"]);
        assert_eq!(paths("a\nb\n", "a\nb"), ["out[2]"]);
    }

    #[test]
    fn a_change_beside_noise_is_found() {
        let paths = |base: [&str; 2], new: [&str; 2]| paths(&Tolerance::default(), &base, &new);
        assert!(paths(["at 1 sum 5", "at 3 sum 5"], ["at 2 sum 5", "at 4 sum 5"]).is_empty());
        assert_eq!(paths(["at 1 sum 5", "at 3 sum 5"], ["at 2 sum 6", "at 4 sum 6"]), ["out"]);
        assert_eq!(paths([r#"[{"t": 1}]"#, r#"[{"t": 2}]"#], ["[null]", "[null]"]), ["out[0]"]);
        assert!(paths(["[1, 2, 3]", "[3, 1, 2]"], ["[2, 1, 3]", "[2, 1, 3]"]).is_empty());
        assert_eq!(paths(["[1, 2, 3]", "[3, 1, 2]"], ["[2, 1, 4]", "[4, 2, 1]"]), ["out[2]"]);
    }

    #[test]
    fn tolerance_is_for_floats_and_order_is_by_selector() {
        let tolerance = Tolerance {
            floats: 0.01,
            unordered: vec!["out.tags".parse().unwrap()],
            ..Tolerance::default()
        };
        let base = r#"{"x": 1.001, "id": 1000, "tags": [1, 2], "steps": [1, 2]}"#;
        let new = r#"{"x": 1.002, "id": 1001, "tags": [2, 1], "steps": [2, 1]}"#;
        assert_eq!(paths(&tolerance, &[base], &[new]), ["out.id", "out.steps[0]", "out.steps[1]"]);
    }
}
