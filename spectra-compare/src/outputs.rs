//! Compares what leaves a program: JSON by field, other text by line. What varies between the runs
//! of either version is noise, down to the word.

use crate::root::Difference;
use crate::rules::Rules;
use crate::values::excerpts;
use serde_json::Value;
use std::collections::BTreeSet;
use std::mem::discriminant;
use value_spectra::internal::{Case, digest};

/// No more differences than this are looked for.
const MAX_DIFFERENCES: usize = 64;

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

/// What differs in the outputs of one program.
pub struct Outputs<'r> {
    rules: &'r Rules,
    /// The ignore rules that are for this program and test.
    applying: Vec<usize>,
    /// In the order of the outputs.
    pub differences: Vec<Difference>,
    /// The paths that differ, and vary within a version too.
    pub noise: BTreeSet<String>,
    /// The ignore rules that set something aside.
    pub used_rules: BTreeSet<usize>,
}

impl<'r> Outputs<'r> {
    /// For rules, the outputs of `program` are values of its `main`.
    pub fn new(rules: &'r Rules, program: &str, test: &str) -> Outputs<'r> {
        let main = format!("{}::main", program.replace('-', "_"));
        let applying =
            (0..rules.ignore.len()).filter(|&rule| rules.ignore[rule].applies(&main, test));
        Outputs { applying: applying.collect(), ..Outputs::unfiltered(rules) }
    }

    fn unfiltered(rules: &'r Rules) -> Outputs<'r> {
        Outputs {
            rules,
            applying: vec![],
            differences: vec![],
            noise: BTreeSet::new(),
            used_rules: BTreeSet::new(),
        }
    }

    /// Compares the status, the output and the files of a program's runs on one input.
    pub(crate) fn of_cases(cases: [&Case; 2], rules: &'r Rules) -> Outputs<'r> {
        let mut outputs = Outputs::new(rules, &cases[1].id.target, &cases[1].id.name);
        let firsts = cases.map(|case| &case.first().outputs);
        let mut names =
            Vec::from_iter(firsts.iter().flat_map(|all| all.keys()).collect::<BTreeSet<_>>());
        names.sort_by_key(|name| ["status", "stdout"].map(|first| *name != first));
        for name in names.into_iter().filter(|name| firsts[0].get(*name) != firsts[1].get(*name)) {
            let documents = cases.map(|case| {
                Vec::from_iter(
                    case.runs.iter().map(|run| run.outputs.get(name).map(|text| document(text))),
                )
            });
            outputs.compare(
                name,
                documents.each_ref().map(|runs| runs.iter().map(Option::as_ref).collect()),
            );
        }
        outputs
    }

    /// The fields that differ, if both texts are JSON or JSON Lines.
    pub(crate) fn of_texts(
        path: &str,
        texts: [&[u8]; 2],
        rules: &Rules,
    ) -> Option<Vec<Difference>> {
        let json = |text| {
            let text = std::str::from_utf8(text).ok()?;
            text.trim_start().starts_with(['{', '[']).then(|| document(text))
        };
        let (base, new, mut outputs) =
            (json(texts[0])?, json(texts[1])?, Outputs::unfiltered(rules));
        outputs.compare(path, [vec![Some(&base)], vec![Some(&new)]]);
        Some(outputs.differences)
    }

    /// Compares one output, which a run may lack. Each side has at least one run.
    pub fn compare(&mut self, path: &str, sides: [Vec<Option<&Value>>; 2]) {
        match [sides[0][0], sides[1][0]] {
            [base, new] if base == new || self.differences.len() >= MAX_DIFFERENCES => {}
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
                if self.rules.float_tolerance > 0.0
                    && (base.is_f64() || new.is_f64())
                    && base
                        .as_f64()
                        .zip(new.as_f64())
                        .is_some_and(|(base, new)| self.rules.is_close(base, new)) => {}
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
        if varies || self.rules.is_unordered(path) {
            lists.iter_mut().flatten().for_each(sort);
        }
        let (lengths, before) =
            (lists.each_ref().map(|runs| runs[0].len()), self.differences.len());
        for index in 0..lengths[0].max(lengths[1]) {
            // After an insertion, all the rest would differ.
            if lengths[0] != lengths[1] && self.differences.len() > before {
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
        } else if let Some(&rule) =
            self.applying.iter().find(|&&rule| self.rules.ignore[rule].covers(path))
        {
            self.used_rules.insert(rule);
        } else {
            let texts = sides
                .each_ref()
                .map(|runs| runs[0].map_or("<nothing>".to_owned(), Value::to_string));
            let whole = digest(texts[1].as_bytes());
            let [base, new] = excerpts(texts);
            self.differences.push(Difference { path: path.to_owned(), base, new, whole });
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

    fn paths(rules: &Rules, base: &[&str], new: &[&str]) -> Vec<String> {
        let sides = [base, new].map(|runs| Vec::from_iter(runs.iter().map(|text| document(text))));
        let mut outputs = Outputs::new(rules, "app", "input");
        outputs.compare("out", sides.each_ref().map(|runs| runs.iter().map(Some).collect()));
        outputs.differences.into_iter().map(|difference| difference.path).collect()
    }

    #[test]
    fn json_is_compared_by_field_and_exactly() {
        let paths = |base, new| paths(&Rules::default(), &[base], &[new]);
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
        let paths = |base: [&str; 2], new: [&str; 2]| paths(&Rules::default(), &base, &new);
        assert!(paths(["at 1 sum 5", "at 3 sum 5"], ["at 2 sum 5", "at 4 sum 5"]).is_empty());
        assert_eq!(paths(["at 1 sum 5", "at 3 sum 5"], ["at 2 sum 6", "at 4 sum 6"]), ["out"]);
        assert_eq!(paths([r#"[{"t": 1}]"#, r#"[{"t": 2}]"#], ["[null]", "[null]"]), ["out[0]"]);
        assert!(paths(["[1, 2, 3]", "[3, 1, 2]"], ["[2, 1, 3]", "[2, 1, 3]"]).is_empty());
        assert_eq!(paths(["[1, 2, 3]", "[3, 1, 2]"], ["[2, 1, 4]", "[4, 2, 1]"]), ["out[2]"]);
    }

    #[test]
    fn tolerance_is_for_floats_and_order_is_by_rule() {
        let rules = Rules {
            float_tolerance: 0.01,
            unordered: vec!["out.tags".parse().unwrap()],
            ..Rules::default()
        };
        let base = r#"{"x": 1.001, "id": 1000, "tags": [1, 2], "steps": [1, 2]}"#;
        let new = r#"{"x": 1.002, "id": 1001, "tags": [2, 1], "steps": [2, 1]}"#;
        assert_eq!(paths(&rules, &[base], &[new]), ["out.id", "out.steps[0]", "out.steps[1]"]);
    }
}
