//! A private copy that can be set back, and that says what was written to it.

use super::address::Address;
use super::changes::{Changes, TableChanges, Write};
use super::source::Source;
use super::tables::Table;
use super::writes::{self, Marks};
use crate::error::Result;
use postgres::Client;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;
use value_spectra_runner::check_interrupt;

/// The copy is removed when this is dropped.
pub struct Branch {
    work: Work,
    source: Source,
    marks: Marks,
    /// Why a reset had to copy everything.
    pub slow_resets: BTreeSet<String>,
}

/// The working copy, and what it was like when it was made.
struct Work {
    client: Client,
    tables: Vec<Table>,
    definitions: String,
    /// The statements that set each sequence back.
    rewind: String,
}

impl Work {
    fn new(source: &mut Source) -> Result<Work> {
        check_interrupt()?;
        source.clone_pristine()?;
        let mut client = source.address.connect(Some(&source.work))?;
        let sequences = "SELECT format('SELECT format(''SELECT setval(%s, %%s, %%L);'', last_value, is_called) FROM %s', oid, oid::regclass)
            FROM pg_class WHERE relkind = 'S' AND pg_has_role(relowner, 'USAGE')";
        let mut rewind = String::new();
        for sequence in client.query(sequences, &[])? {
            rewind += client.query_one(sequence.get::<_, &str>(0), &[])?.get(0);
        }
        let definitions = client.query_one("SELECT hash FROM _spectra.definitions", &[])?.get(0);
        Ok(Work { tables: Table::all(&mut client)?, client, definitions, rewind })
    }

    /// A statement of a service that was killed may still be on its way to a commit.
    fn end_other_sessions(&mut self) -> Result<()> {
        let end = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database()
            AND pid <> pg_backend_pid() AND backend_type = 'client backend' AND usename = session_user";
        while !self.client.query(end, &[])?.is_empty() {
            check_interrupt()?;
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    }
}

impl Branch {
    /// Copies the whole of `source`.
    pub fn copy(mut source: Source) -> Result<Branch> {
        source.dump()?;
        source.address.connect(Some(&source.pristine))?.batch_execute(include_str!("log.sql"))?;
        Ok(Branch {
            work: Work::new(&mut source)?,
            source,
            marks: vec![],
            slow_resets: BTreeSet::new(),
        })
    }

    /// Where a service finds it.
    pub fn url(&self) -> String {
        self.source.address.url_of(self.name())
    }

    pub(crate) fn name(&self) -> &str {
        &self.source.work
    }

    pub(crate) fn left_out(&self) -> &[String] {
        &self.source.left_out
    }

    pub(crate) fn address(&self) -> &Address {
        &self.source.address
    }

    /// Lays what is written from now on to the request with this index.
    pub fn begin(&mut self, request: usize) -> Result<()> {
        if self.marks.is_empty() {
            // A migration may have made tables.
            self.work.client.batch_execute("SELECT _spectra.attach()")?;
        }
        let mark = self.work.client.query_one("SELECT nextval('_spectra.log_id_seq')", &[])?;
        self.marks.push((mark.get(0), request));
        Ok(())
    }

    /// Ends the other sessions, and says how the rows differ from those that were copied.
    pub fn changes(&mut self) -> Result<Changes> {
        self.work.end_other_sessions()?;
        let Work { client, tables: copied, .. } = &mut self.work;
        let present = Table::all(client)?;
        let mut relations = BTreeMap::<&str, [Option<&Table>; 2]>::new();
        for (moment, tables) in [&*copied, &present].into_iter().enumerate() {
            tables.iter().for_each(|table| {
                relations.entry(&table.relation).or_default()[moment] = Some(table)
            });
        }
        let is_altered = |[before, after]: &[Option<&Table>; 2]| {
            before.map(|table| &table.revision) != after.map(|table| &table.revision)
        };
        let altered: Vec<_> = relations
            .values()
            .filter(|pair| is_altered(pair))
            .filter_map(|pair| Some(pair[1]?.oid))
            .collect();
        let mut logged = writes::logged(client, &self.marks, &altered)?;
        let pristine = relations
            .values()
            .any(is_altered)
            .then(|| self.source.address.connect(Some(&self.source.pristine)));
        let mut pristine = pristine.transpose()?;

        let mut tables: BTreeMap<&str, (&Table, Vec<Write>)> =
            present.iter().map(|table| (&*table.name, (table, vec![]))).collect();
        for pair @ [before, after] in relations.into_values() {
            // A partition that was dropped takes rows from a table that is still there.
            let Some((_, all)) = after.or(before).and_then(|table| tables.get_mut(&*table.name))
            else {
                continue;
            };
            let mut own = after.and_then(|table| logged.remove(&table.oid)).unwrap_or_default();
            if let Some(pristine) = pristine.as_mut().filter(|_| is_altered(&pair)) {
                own = writes::scanned((pristine, before), (client, after), &own)?;
            }
            all.append(&mut own);
        }
        let net = |(name, (table, writes)): (&str, (&Table, Vec<Write>))| {
            let mut changes = TableChanges::new(table.clone(), &writes);
            let rows =
                changes.rows.iter_mut().flat_map(|row| [&mut row.original, &mut row.current]);
            rows.flatten().for_each(|row| self.source.address.conceal_in(row));
            (name.to_owned(), changes)
        };
        Ok(Changes(tables.into_iter().map(net).collect()))
    }

    /// Gives it the data that was copied: by the log if possible, or else by another copy.
    pub fn reset(&mut self) -> Result<()> {
        self.marks.clear();
        self.work.end_other_sessions()?;
        match self.work.client.execute("SELECT _spectra.undo($1)", &[&self.work.definitions]) {
            Ok(_) => Ok(self.work.client.batch_execute(&self.work.rewind)?),
            Err(error) => {
                let Some(reason) = error.as_db_error() else { return Err(error.into()) };
                self.slow_resets.insert(reason.message().to_owned());
                // Our own session in the old copy must end first.
                self.work.client = self.source.address.connect(None)?;
                Work::new(&mut self.source).map(|work| self.work = work)
            }
        }
    }

    /// Removes the copy, and says if that fails.
    pub fn remove(self) -> Result<()> {
        let Branch { work, mut source, .. } = self;
        drop(work);
        source.remove_copies()
    }
}
