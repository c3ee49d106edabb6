//! What the catalog says of the tables in a copy.

use crate::error::Result;
use postgres::Client;
use serde::Deserialize;

/// A table that holds rows: a plain one, or one partition.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Table {
    pub oid: u32,
    /// How SQL names it.
    pub relation: String,
    /// How a report names it, which for a partition is by the whole table.
    pub name: String,
    pub columns: Vec<Column>,
    /// The columns of its primary key, if it has one.
    pub key: Vec<String>,
    /// Changes with any `ALTER` of a column, which may rewrite rows and fire no trigger.
    pub revision: String,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub(crate) struct Column {
    pub name: String,
    /// PostgreSQL's letter for the kind of its type: numeric, text, time and so on.
    pub category: char,
}

const TABLES: &str = "
SELECT json_build_object(
    'oid', relation::bigint,
    'relation', relation::regclass::text,
    'name', coalesce(pg_partition_root(relation), relation::regclass)::text,
    'columns', ARRAY(
        SELECT json_build_object('name', attname, 'category', typcategory)
        FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
        WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
    'key', ARRAY(
        SELECT attname FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
        WHERE conrelid = relation AND contype = 'p' ORDER BY attnum),
    'revision', (
        SELECT relation || string_agg(' ' || xmin::text, '' ORDER BY attnum)
        FROM pg_attribute WHERE attrelid = relation)
)::text FROM _spectra.tables ORDER BY relation";

impl Table {
    pub fn all(client: &mut Client) -> Result<Vec<Table>> {
        let parse = |row: &postgres::Row| {
            serde_json::from_str(row.get(0)).expect("the query gives these keys")
        };
        Ok(client.query(TABLES, &[])?.iter().map(parse).collect())
    }

    /// The columns whose values can be compared with those in `other`.
    pub fn shared_columns(&self, other: &Table) -> Vec<String> {
        let shared = self.columns.iter().filter(|column| other.columns.contains(column));
        shared.map(|column| column.name.clone()).collect()
    }
}
