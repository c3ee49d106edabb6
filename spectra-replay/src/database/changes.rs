//! From a log of writes to the rows that ended up different.

use super::tables::Table;
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};

/// An insert, an update or a delete. Its rows are JSON.
pub(crate) struct Write {
    pub old: Option<String>,
    pub new: Option<String>,
    /// Start-up has none.
    pub request: Option<usize>,
}

/// How a database differs from the one that was copied.
pub struct Changes(pub(crate) BTreeMap<String, TableChanges>);

pub(crate) struct TableChanges {
    pub table: Table,
    /// In the order in which they were first written.
    pub rows: Vec<Change>,
}

/// One row. It has an original, or is there now, or both.
pub(crate) struct Change {
    pub original: Option<Value>,
    pub current: Option<Value>,
    /// The requests that wrote it first and last.
    pub first_request: Option<usize>,
    pub last_request: Option<usize>,
}

/// A row that is nested too deeply to parse is compared as text.
pub(crate) fn parse(row: &str) -> Value {
    serde_json::from_str(row).unwrap_or_else(|_| row.into())
}

/// The values of `columns` in `row`, as one text.
pub(crate) fn picked(row: &Value, columns: &[String]) -> String {
    Value::from_iter(columns.iter().map(|column| row.get(column).unwrap_or(row).clone()))
        .to_string()
}

/// The indexes of the first and the last write of a row.
#[derive(Clone, Copy)]
struct Life<'w> {
    original: Option<&'w str>,
    current: Option<&'w str>,
    first: usize,
    last: usize,
}

/// Follows each row that is new back to the row that it was. Nested triggers log out of order, so
/// which rows came and went is decided by counting alone.
fn lives(writes: &[Write]) -> Vec<Life<'_>> {
    let (mut balance, mut makers) =
        (HashMap::<&str, i64>::new(), HashMap::<&str, Vec<usize>>::new());
    for (at, Write { old, new, .. }) in writes.iter().enumerate() {
        old.iter().for_each(|row| *balance.entry(row).or_default() -= 1);
        new.iter().for_each(|row| *balance.entry(row).or_default() += 1);
        new.iter().for_each(|row| makers.entry(row).or_default().push(at));
    }
    let mut settle = |row: &str, sign: i64| {
        balance
            .get_mut(row)
            .filter(|count| count.signum() == sign)
            .map(|count| *count -= sign)
            .is_some()
    };
    let mut lives = Vec::new();
    for (last, write) in writes.iter().enumerate().rev() {
        let Some(current) = write.new.as_deref().filter(|row| settle(row, 1)) else { continue };
        let mut life = Life { original: None, current: Some(current), first: last, last };
        let mut row = Some(current);
        while let Some(at) = row.and_then(|row| makers.get_mut(row)?.pop()) {
            (life.first, row) = (at, writes[at].old.as_deref());
            life.original = row.take_if(|row| settle(row, -1));
        }
        lives.push(life);
    }
    for (at, write) in writes.iter().enumerate().rev() {
        let original = write.old.as_deref().filter(|row| settle(row, -1));
        lives.extend(original.map(|_| Life { original, current: None, first: at, last: at }));
    }
    lives
}

impl TableChanges {
    pub fn new(table: Table, writes: &[Write]) -> TableChanges {
        let mut lives = lives(writes);
        if !table.key.is_empty() {
            lives = by_key(&lives, &table.key);
        }
        lives.sort_by_key(|life| (life.first, life.original, life.current));
        let change = |life: Life<'_>| Change {
            original: life.original.map(parse),
            current: life.current.map(parse),
            first_request: writes[life.first].request,
            last_request: writes[life.last].request,
        };
        TableChanges { table, rows: lives.into_iter().map(change).collect() }
    }
}

/// Where there is a key, it says which row is which, whatever the statements were.
fn by_key<'w>(lives: &[Life<'w>], key: &[String]) -> Vec<Life<'w>> {
    let key_of = |row: &str| picked(&parse(row), key);
    let present = lives.iter().filter(|life| life.current.is_some());
    let mut joined: Vec<_> = present.map(|life| Life { original: None, ..*life }).collect();
    let mut places: HashMap<_, _> =
        joined.iter().zip(0..).filter_map(|(life, at)| Some((key_of(life.current?), at))).collect();
    for (life, original) in lives.iter().filter_map(|life| Some((life, life.original?))) {
        match places.remove(&key_of(original)) {
            Some(at) => joined[at as usize].original = Some(original),
            None => joined.push(Life { current: None, ..*life }),
        }
    }
    joined
}
