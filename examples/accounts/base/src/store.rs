//! The table of accounts.

use tokio_postgres::{Client, Error};

/// Run at every start.
pub const MIGRATION: &str = "";

/// Reads a sum such as `12.50`.
pub fn cents(sum: &str) -> Option<i64> {
    let (whole, fraction) = sum.split_once('.').unwrap_or((sum, "0"));
    Some(whole.parse::<i64>().ok()? * 100 + format!("{fraction:0<2}").parse::<i64>().ok()?)
}

fn frozen_standing() -> &'static str {
    "frozen"
}

pub fn is_frozen(standing: &str) -> Option<bool> {
    match standing {
        "open" => Some(false),
        "frozen" => Some(true),
        _ => None,
    }
}

/// Returns the new account's id.
pub async fn insert(database: &Client, name: &str) -> Result<String, Error> {
    let insert = "INSERT INTO accounts (name) VALUES ($1) RETURNING id::text";
    Ok(database.query_one(insert, &[&name]).await?.get(0))
}

pub async fn find(database: &Client, name: &str) -> Option<(i64, String)> {
    let query = "SELECT cents, standing FROM accounts WHERE lower(name) = lower($1)";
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
