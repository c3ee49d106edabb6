//! The three-way diff of rows: original, base and new.

use crate::database::{Change, Changes, TableChanges, picked};
use serde_json::{Map, Value};
use std::collections::{BTreeSet, HashMap, VecDeque};
use value_spectra_compare::Difference;
use value_spectra_compare::internal::Outputs;

/// A row that two schedules left differently.
#[derive(Clone, Debug)]
pub struct RowDifference {
    /// Its table.
    pub table: String,
    /// The row as it was copied, if it was there.
    pub original: Option<Value>,
    /// What the base version alone made of it, and what the other schedule did.
    pub sides: [Written; 2],
    /// In which columns.
    pub differences: Vec<Difference>,
}

/// A row at the end of a schedule.
#[derive(Clone, Debug)]
pub struct Written {
    /// Nothing, if it is not there.
    pub row: Option<Value>,
    /// Whether it is not the original.
    pub is_changed: bool,
    /// The index of the request that wrote it last. Start-up has none.
    pub request: Option<usize>,
}

/// The rows that differ, and a sentence for each part of the schema that only one side has.
///
/// Each side has the changes of one or more runs. The first is compared, and the others show noise.
pub fn differing_rows(
    sides: [&[&Changes]; 2],
    outputs: &mut Outputs<'_>,
) -> (Vec<RowDifference>, Vec<String>) {
    let (mut differences, mut notes) = (Vec::new(), Vec::new());
    for name in sides.iter().flat_map(|runs| runs[0].0.keys()).collect::<BTreeSet<_>>() {
        let [Some(base), Some(new)] = sides.map(|runs| runs[0].0.get(name)) else {
            let fate = if sides[0][0].0.contains_key(name) { "drops" } else { "adds" };
            notes.push(format!("the new version {fate} the table {name}, which is not compared"));
            continue;
        };
        let columns = base.table.shared_columns(&new.table);
        let all = base.table.columns.iter().chain(&new.table.columns).map(|column| &*column.name);
        let others = Vec::from_iter(
            all.filter(|name| !columns.iter().any(|shared| shared == name))
                .collect::<BTreeSet<_>>(),
        );
        if !others.is_empty() {
            notes.push(format!("the new version adds, drops or retypes columns of {name}, which are not compared: {}", others.join(", ")));
        }
        let is_keyed = base.table.key == new.table.key
            && base.table.key.iter().all(|column| columns.contains(column));
        let table = Comparing {
            name,
            key: if is_keyed { &base.table.key } else { &[] },
            columns: &columns,
        };
        let runs = sides.map(|runs| Vec::from_iter(runs.iter().filter_map(|run| run.0.get(name))));
        if !table.end_alike([base, new]) {
            table.compare(&runs, outputs, &mut differences);
        }
    }
    (differences, notes)
}

/// What a row is matched by, if it can be in this way.
type Naming<'a> = &'a dyn Fn(&Change) -> Option<String>;

struct Comparing<'a> {
    name: &'a str,
    key: &'a [String],
    columns: &'a [String],
}

impl Comparing<'_> {
    /// Without a key, different histories can leave the same rows.
    fn end_alike(&self, sides: [&TableChanges; 2]) -> bool {
        let mut balance = HashMap::<String, i64>::new();
        for (changes, sign) in sides.into_iter().zip([1, -1]) {
            for (row, sign) in
                changes.rows.iter().flat_map(|row| [(&row.current, sign), (&row.original, -sign)])
            {
                row.iter()
                    .for_each(|row| *balance.entry(picked(row, self.columns)).or_default() += sign);
            }
        }
        balance.values().all(|&count| count == 0)
    }

    /// For each of `from`, the same row in `to`. A generated key is of no use, so inserts are
    /// matched in the end by the request that made them.
    fn twins(&self, from: &[Change], to: &[Change]) -> Vec<Option<usize>> {
        fn inserted(change: &Change) -> Option<&Value> {
            change.current.as_ref().filter(|_| change.original.is_none())
        }
        let identity = if self.key.is_empty() { self.columns } else { self.key };
        let passes: [Naming<'_>; 3] = [
            &|change| Some(picked(change.original.as_ref()?, identity)),
            &|change| Some(picked(inserted(change)?, identity)),
            &|change| inserted(change).map(|_| format!("{:?}", change.first_request)),
        ];
        let (mut twins, mut is_taken) = (vec![None; from.len()], vec![false; to.len()]);
        for name in passes {
            let mut free = HashMap::<String, VecDeque<usize>>::new();
            for at in (0..to.len()).filter(|&at| !is_taken[at]) {
                name(&to[at])
                    .into_iter()
                    .for_each(|name| free.entry(name).or_default().push_back(at));
            }
            for (change, twin) in from.iter().zip(&mut twins).filter(|pair| pair.1.is_none()) {
                *twin = name(change).and_then(|name| free.get_mut(&name)?.pop_front());
                twin.iter().for_each(|&at| is_taken[at] = true);
            }
        }
        twins
    }

    fn compare(
        &self,
        runs: &[Vec<&TableChanges>; 2],
        outputs: &mut Outputs<'_>,
        found: &mut Vec<RowDifference>,
    ) {
        let firsts = runs.each_ref().map(|runs| &runs[0].rows[..]);
        let pairs = self.twins(firsts[0], firsts[1]);
        let paired: BTreeSet<_> = pairs.iter().flatten().copied().collect();
        let only_new =
            (0..firsts[1].len()).filter(|at| !paired.contains(at)).map(|at| [None, Some(at)]);
        // For each rerun, its twins of the rows in the first run of either side.
        let reruns = runs.each_ref().map(|runs| {
            Vec::from_iter(
                runs[1..]
                    .iter()
                    .map(|rerun| (&rerun.rows, firsts.map(|first| self.twins(first, &rerun.rows)))),
            )
        });
        for pair in (0..).zip(pairs).map(|(base, new)| [Some(base), new]).chain(only_new) {
            let changes = [0, 1].map(|side| pair[side].map(|at: usize| &firsts[side][at]));
            let original = changes.iter().flatten().find_map(|change| change.original.as_ref());
            let row = |change: Option<&Change>| {
                change.map_or(original, |change| change.current.as_ref()).cloned()
            };
            let values = [0, 1].map(|side| {
                let anchor = if pair[side].is_some() { side } else { 1 - side };
                let again = reruns[side]
                    .iter()
                    .map(|(rows, twins)| Some(&rows[twins[anchor][pair[anchor]?]?]));
                Vec::from_iter(
                    [changes[side]]
                        .into_iter()
                        .chain(again)
                        .map(|change| row(change).map(|row| self.shared(row))),
                )
            });
            outputs.compare(
                &format!("rows.{}", self.name),
                values.each_ref().map(|runs| runs.iter().map(Option::as_ref).collect()),
            );
            let differences = std::mem::take(&mut outputs.differences);
            if !differences.is_empty() {
                let sides = changes.map(|change| Written {
                    row: row(change),
                    is_changed: change.is_some(),
                    request: change.and_then(|change| change.last_request),
                });
                found.push(RowDifference {
                    table: self.name.to_owned(),
                    original: original.cloned(),
                    sides,
                    differences,
                });
            }
        }
    }

    fn shared(&self, row: Value) -> Value {
        match row {
            Value::Object(fields) => {
                Map::from_iter(fields.into_iter().filter(|field| self.columns.contains(&field.0)))
                    .into()
            }
            text => text,
        }
    }
}
