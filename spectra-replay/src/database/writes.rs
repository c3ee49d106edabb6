//! Reads what was written to a copy: from its log, or by comparing a table that was altered.

use super::changes::{Write, parse, picked};
use super::tables::Table;
use crate::error::Result;
use postgres::Client;
use postgres::fallible_iterator::FallibleIterator;
use std::collections::HashMap;
use value_spectra::internal::digest;

/// The place in the log at which each request began, with the request's index.
pub(super) type Marks = Vec<(i64, usize)>;

/// By the table's `oid`. What start-up wrote to the tables that are `altered` is left out.
pub(super) fn logged(
    client: &mut Client,
    marks: &Marks,
    altered: &[u32],
) -> Result<HashMap<u32, Vec<Write>>> {
    let query = "SELECT relation, id, old_json, new_json FROM _spectra.log
        WHERE relation <> ALL ($1) OR id > $2 ORDER BY id";
    let mut writes = HashMap::<_, Vec<_>>::new();
    for row in client.query(query, &[&altered, &marks.first().map_or(i64::MAX, |mark| mark.0)])? {
        let begun = &marks[..marks.partition_point(|mark| mark.0 < row.get(1))];
        let write =
            Write { old: row.get(2), new: row.get(3), request: begun.last().map(|mark| mark.1) };
        writes.entry(row.get(0)).or_default().push(write);
    }
    Ok(writes)
}

/// Calls `visit` with a hash of each row's `columns`, and the whole row.
fn scan(
    client: &mut Client,
    table: &Table,
    columns: &[String],
    mut visit: impl FnMut(u64, &str),
) -> Result<()> {
    let quoted =
        Vec::from_iter(columns.iter().map(|name| format!("t.\"{}\"", name.replace('"', "\"\""))));
    let query = format!(
        "SELECT to_json(ROW({}))::text, to_json(t.*)::text FROM ONLY {} t",
        quoted.join(", "),
        table.relation
    );
    let mut rows = client.query_raw(&query, [0; 0])?;
    while let Some(row) = rows.next()? {
        visit(digest(row.get::<_, &str>(0).as_bytes()), row.get(1));
    }
    Ok(())
}

/// The writes that lead from a table `before` to the same `after` a migration, in the columns
/// that both have. Either may be missing. `logged` says which request wrote what.
pub(super) fn scanned(
    (pristine, before): (&mut Client, Option<&Table>),
    (work, after): (&mut Client, Option<&Table>),
    logged: &[Write],
) -> Result<Vec<Write>> {
    let columns =
        before.zip(after).map(|(before, after)| before.shared_columns(after)).unwrap_or_default();
    let mut unmatched = HashMap::<u64, u32>::new();
    let take = |counts: &mut HashMap<u64, u32>, hash| {
        counts.get_mut(&hash).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
    };
    if let Some(before) = before {
        scan(pristine, before, &columns, |hash, _| *unmatched.entry(hash).or_default() += 1)?;
    }
    let changing = logged.iter().enumerate().filter(|(_, write)| write.old != write.new);
    let by_row: HashMap<_, _> =
        changing.filter_map(|(at, write)| Some((write.new.as_deref()?, at))).collect();
    let first_write = |last: usize| {
        let earlier = |&at: &usize| {
            by_row.get(logged[at].old.as_deref()?).copied().filter(|&earlier| earlier < at)
        };
        std::iter::successors(Some(last), earlier).last().unwrap_or(last)
    };
    let mut added = Vec::new();
    if let Some(after) = after {
        scan(work, after, &columns, |hash, row| {
            let at = by_row.get(row).copied();
            // A request may have written only to a new column.
            if at.is_some() || !take(&mut unmatched, hash) {
                added.push((at.map(|last| [first_write(last), last]), row.to_owned()));
            }
        })?;
    }
    added.sort_by_key(|row| row.0);
    let mut writes = Vec::new();
    for (places, row) in added {
        let [first, last] = [0, 1].map(|end| places.and_then(|places| logged[places[end]].request));
        writes.push(Write { old: None, new: Some(row.clone()), request: first });
        writes.extend((last != first).then(|| Write {
            old: Some(row.clone()),
            new: Some(row),
            request: last,
        }));
    }
    if let Some(before) = before.filter(|_| unmatched.values().any(|&count| count > 0)) {
        let shared = |row: &str| picked(&parse(row), &columns);
        let deleted = logged.iter().filter(|write| write.new.is_none());
        let deleters: HashMap<_, _> = deleted
            .filter_map(|write| Some((shared(write.old.as_deref()?), write.request?)))
            .collect();
        scan(pristine, before, &columns, |hash, row| {
            if take(&mut unmatched, hash) {
                writes.push(Write {
                    old: Some(row.to_owned()),
                    new: None,
                    request: deleters.get(&shared(row)).copied(),
                });
            }
        })?;
    }
    Ok(writes)
}
