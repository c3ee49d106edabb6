//! Chooses some of a program's inputs.

use super::cover::cover;
use serde_json::Value;
use std::collections::{HashMap, HashSet};
use std::num::NonZeroUsize;
use std::str::FromStr;
use value_spectra::internal::{digest, mix};
use value_spectra_runner::{Input, Result};

/// A field with no more values than this has a bucket for each.
const FEW_VALUES: usize = 20;
/// Of a longer file, only the size and the type are looked at.
const MAX_PARSED: u64 = 1 << 20;

/// Which inputs to run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sample {
    /// The first so many.
    First(usize),
    /// So many, chosen by a seed.
    Random(usize, u64),
    /// Few that have every bucket of every field.
    Buckets,
}

impl FromStr for Sample {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Sample, Self::Err> {
        let count = |text: &str| text.parse().map(NonZeroUsize::get).ok();
        let sample = match text.split(':').collect::<Vec<_>>()[..] {
            ["first", number] => count(number).map(Sample::First),
            ["random", number] => count(number).map(|count| Sample::Random(count, 0)),
            ["random", number, seed] => count(number)
                .zip(seed.parse().ok())
                .map(|(count, seed)| Sample::Random(count, seed)),
            ["buckets"] => Some(Sample::Buckets),
            _ => None,
        };
        sample.ok_or(
            "expected `first:N`, `random:N`, `random:N:SEED` or `buckets`, with N above zero",
        )
    }
}

impl Sample {
    /// The chosen `inputs`, in their order.
    pub fn of(self, inputs: Vec<Input>) -> Result<Vec<Input>> {
        let mut chosen = Vec::from_iter(0..inputs.len());
        match self {
            Sample::First(count) => chosen.truncate(count),
            // By hash, so that the choice survives added rows and new releases.
            Sample::Random(count, seed) => {
                chosen.sort_by_cached_key(|&index| {
                    digest(format!("{seed}:{}", inputs[index].name).as_bytes())
                });
                chosen.truncate(count);
            }
            Sample::Buckets => chosen = cover(&buckets(&inputs)?).0,
        }
        let chosen = HashSet::<usize>::from_iter(chosen);
        Ok(inputs
            .into_iter()
            .enumerate()
            .filter(|input| chosen.contains(&input.0))
            .map(|input| input.1)
            .collect())
    }
}

/// One value of one input, as hashes.
struct Field {
    name: u64,
    value: u64,
    class: u64,
}

fn buckets(inputs: &[Input]) -> Result<Vec<Vec<u64>>> {
    let rows: Vec<_> = inputs.iter().map(fields).collect::<Result<_>>()?;
    let mut values = HashMap::<u64, HashSet<u64>>::new();
    for field in rows.iter().flatten() {
        let values = values.entry(field.name).or_default();
        values.extend((values.len() <= FEW_VALUES).then_some(field.value));
    }
    let bucket = |field: &Field| {
        mix(
            field.name,
            if values[&field.name].len() <= FEW_VALUES { field.value } else { field.class },
        )
    };
    Ok(rows
        .iter()
        .map(|row| Vec::from_iter(row.iter().map(bucket).collect::<HashSet<_>>()))
        .collect())
}

/// A row's fields are its flags and its other arguments by position; a file's, those of its JSON.
fn fields(input: &Input) -> Result<Vec<Field>> {
    let mut fields = Vec::new();
    let mut add = |name: &str, value: &str| {
        let [name, value, class] = [name, value, &class(value)].map(|text| digest(text.as_bytes()));
        fields.push(Field { name, value, class });
    };
    let (mut flag, mut position) = (None, 0);
    for word in &input.arguments {
        match (word.starts_with('-') && word.parse::<f64>().is_err(), flag.take()) {
            (true, _) if let Some((name, value)) = word.split_once('=') => add(name, value),
            (true, _) => add(flag.insert(word), ""),
            (false, Some(flag)) => add(flag, word),
            (false, None) => {
                position += 1;
                add(&position.to_string(), word)
            }
        }
    }
    add("count", &position.to_string());
    if let Some(file) = &input.file {
        let size = file.metadata()?.len();
        add("size", &class(&size.to_string()));
        add("type", &file.extension().unwrap_or_default().to_string_lossy());
        if size <= MAX_PARSED
            && let Ok(json) = serde_json::from_slice(&fs_err::read(file)?)
        {
            leaves("", &json, &mut add);
        }
    }
    Ok(fields)
}

fn leaves(path: &str, json: &Value, add: &mut impl FnMut(&str, &str)) {
    match json {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, field)| leaves(&format!("{path}.{name}"), field, add))
        }
        Value::Array(items) => {
            add(&format!("{path}#"), &items.len().to_string());
            items.iter().for_each(|item| leaves(&format!("{path}[]"), item, add));
        }
        Value::String(text) => add(path, text),
        _ => add(path, &json.to_string()),
    }
}

/// A number's sign, magnitude and wholeness; or a text's rough length and kinds of character.
fn class(value: &str) -> String {
    match value.parse::<f64>() {
        Ok(number) => {
            format!("{} {} {}", number < 0.0, number.abs().log10().floor(), number.fract() == 0.0)
        }
        Err(_) => {
            let kinds = [
                char::is_alphabetic,
                char::is_numeric,
                char::is_whitespace,
                |letter: char| letter.is_ascii_punctuation(),
                |letter: char| !letter.is_ascii(),
            ];
            format!(
                "{:?} {:?}",
                value.len().checked_ilog2(),
                kinds.map(|kind| value.contains(kind))
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(text: &str, rows: &[String]) -> Vec<String> {
        let input = |row: &String| Input {
            name: row.clone(),
            arguments: row.split(' ').map(str::to_owned).collect(),
            file: None,
        };
        let chosen = text.parse::<Sample>().unwrap().of(rows.iter().map(input).collect()).unwrap();
        chosen.into_iter().map(|input| input.name).collect()
    }

    #[test]
    fn buckets_keep_each_rare_value_in_few_rows() {
        let mut rows = Vec::from_iter((100..999).map(|n| format!("{} {n}", ["add", "sub"][n % 2])));
        let rare = ["mul 500", "add -5", "add 0", "sub 70000", "add 5 --round up", "add"];
        rare.iter()
            .enumerate()
            .for_each(|(index, row)| rows.insert(100 * index + 7, row.to_string()));
        assert_eq!(sample("buckets", &rows), rare);
    }

    #[test]
    fn a_random_sample_follows_its_seed() {
        let rows = Vec::from_iter((0..100).map(|n| n.to_string()));
        assert_eq!(sample("first:2", &rows), ["0", "1"]);
        assert_eq!(sample("random:5", &rows), sample("random:5:0", &rows));
        assert_ne!(sample("random:5:1", &rows), sample("random:5:2", &rows));
        assert_eq!([sample("random:5", &rows).len(), sample("random:500", &rows).len()], [5, 100]);
        assert!(["first:0", "random", "10"].iter().all(|text| text.parse::<Sample>().is_err()));
    }
}
