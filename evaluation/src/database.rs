//! What a reset and a diff cost as a database grows.

use crate::table;
use anyhow::{Context, Result, ensure};
use postgres::{Client, NoTls};
use spectra_tests::Server;
use std::time::Instant;
use value_spectra_compare::internal::{Criteria, Outputs};
use value_spectra_replay::{Branch, Source, differing_rows};

const REPEATS: usize = 9;
/// 100 rows in all.
const WRITES: &str = "UPDATE orders SET cents = cents + 1 WHERE id <= 60;
    DELETE FROM orders WHERE id BETWEEN 61 AND 80;
    INSERT INTO orders SELECT -n, 'new', n, now() FROM generate_series(1, 20) n";
const FULL: &str = "SELECT count(*) FROM ((TABLE orders EXCEPT ALL TABLE copied)
    UNION ALL (TABLE copied EXCEPT ALL TABLE orders)) rows";

fn timed<T>(times: &mut Vec<f64>, action: impl FnOnce() -> Result<T>) -> Result<T> {
    let start = Instant::now();
    action().inspect(|_| times.push(start.elapsed().as_secs_f64() * 1e3))
}

pub fn run_all() -> Result<()> {
    let server = Server::start().context("PostgreSQL is not installed")?;
    table::heading(
        "100 changed rows, in ms",
        &["Rows", "Copy", "Reset", "Diff", "Full comparison"],
    );
    for rows in [100_000, 1_000_000] {
        let (name, mut times) = (format!("rows_{rows}"), [const { Vec::new() }; 4]);
        let fill = format!("CREATE TABLE orders (id int PRIMARY KEY, customer text, cents bigint, placed timestamptz);
            INSERT INTO orders SELECT n, md5(n::text), n, now() FROM generate_series(1, {rows}) n");
        let source = Source::open(server.create(&name, &fill).parse()?)?;
        let mut branch = timed(&mut times[0], || Ok(Branch::copy(source)?))?;
        let untouched = branch.changes()?;
        let mut given = server.connect(&name);
        given.batch_execute(&format!("CREATE TABLE copied AS TABLE orders; {WRITES}; ANALYZE"))?;
        for _ in 0..REPEATS {
            branch.begin(0)?;
            Client::connect(&branch.url(), NoTls)?.batch_execute(WRITES)?;
            let found = timed(&mut times[2], || {
                let (changes, criteria) = (branch.changes()?, Criteria::default());
                Ok(differing_rows(
                    [&[&untouched], &[&changes]],
                    &mut Outputs::new(&criteria, "", ""),
                )
                .0)
            })?;
            timed(&mut times[1], || Ok(branch.reset()?))?;
            let versions: i64 = timed(&mut times[3], || Ok(given.query_one(FULL, &[])?.get(0)))?;
            ensure!((found.len(), versions) == (100, 160), "a comparison missed rows");
        }
        ensure!(branch.slow_resets.is_empty(), "{:?}", branch.slow_resets);
        let figures = times.map(|times| format!("{:.1}", table::median(times)));
        table::row([rows.to_string()].into_iter().chain(figures));
    }
    Ok(())
}
