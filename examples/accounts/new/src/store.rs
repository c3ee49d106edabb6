//! The table of accounts.

use tokio_postgres::{Client, Error};

/// Run at every start.
pub const MIGRATION: &str = "
    ALTER TABLE accounts ADD COLUMN IF NOT EXISTS folded_name text;
    UPDATE accounts SET folded_name = lower(name) WHERE folded_name IS NULL";

/// Reads a sum such as `12.50`.
pub fn cents(sum: &str) -> Option<i64> {
    let (whole, fraction) = sum.split_once('.').unwrap_or((sum, "0"));
    // Fault: it corrupts data. `12.5` becomes 1205 cents.
    Some(whole.parse::<i64>().ok()? * 100 + fraction.parse::<i64>().ok()?)
}

fn frozen_standing() -> &'static str {
    // Fault: the base version cannot read this.
    "suspended"
}

pub fn is_frozen(standing: &str) -> Option<bool> {
    match standing {
        "open" => Some(false),
        "frozen" | "suspended" => Some(true),
        _ => None,
    }
}

/// Returns the new account's id.
pub async fn insert(database: &Client, name: &str) -> Result<String, Error> {
    let insert =
        "INSERT INTO accounts (name, folded_name) VALUES ($1, lower($1)) RETURNING id::text";
    Ok(database.query_one(insert, &[&name]).await?.get(0))
}

pub async fn find(database: &Client, name: &str) -> Option<(i64, String)> {
    // Fault: it assumes that every row has a folded name, but the base version writes none.
    let query = "SELECT cents, standing FROM accounts WHERE folded_name = lower($1)";
    let row = database.query_opt(query, &[&name]).await.ok()??;
    Some((row.get(0), row.get(1)))
}

pub async fn deposit(database: &Client, name: &str, cents: i64) -> Result<u64, Error> {
    let update = "UPDATE accounts SET cents = cents + $2 WHERE name = $1";
    database.execute(update, &[&name, &cents]).await
}

pub async fn freeze(database: &Client, name: &str) -> Result<u64, Error> {
    let update = "UPDATE accounts SET standing = $2 WHERE name = $1";
    database.execute(update, &[&name, &frozen_standing()]).await
}
