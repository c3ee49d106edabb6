//! The given database, and the databases that we create beside it.

use super::address::Address;
use crate::error::{Error, Result};
use postgres::Client;
use std::process::Command;
use value_spectra_runner::{self as runner, pipe};

/// Starts the name of each database that we create, and of the session that owns it.
const PREFIX: &str = "spectra_replay_";
/// `DROP DATABASE` can end sessions from this version on.
const MIN_VERSION: i32 = 130_000;

/// A database that can be copied. What was created beside it is removed when this is dropped.
pub struct Source {
    pub(crate) address: Address,
    /// It only reads this database. Creating another changes nothing in it.
    client: Client,
    /// The name of the copy that services write to.
    pub(super) work: String,
    /// The name of the copy that stays as it is.
    pub(super) pristine: String,
    has_created: bool,
    /// The extensions that the role may not create.
    pub(crate) left_out: Vec<String>,
}

fn unfit(cause: String, hint: impl Into<String>) -> Result<()> {
    Err(Error::Unfit { cause, hint: hint.into() })
}

impl Source {
    /// Connects, and checks all that a copy will need. It creates nothing.
    pub fn open(address: Address) -> Result<Source> {
        let address = address.resolved()?;
        let work = format!("{PREFIX}{:016x}", fastrand::u64(..));
        let mut client = address.connect(None)?;
        client.batch_execute(&format!("SET application_name = '{work}'"))?;
        let mut source = Source {
            address,
            client,
            pristine: format!("{work}_pristine"),
            work,
            has_created: false,
            left_out: vec![],
        };
        source.check().map(|()| source)
    }

    fn check(&mut self) -> Result<()> {
        let facts = "SELECT quote_ident(rolname), rolsuper OR rolcreatedb, pg_is_in_recovery(),
            current_setting('server_version_num')::int FROM pg_roles WHERE rolname = current_user";
        let facts = self.client.query_one(facts, &[])?;
        let role: &str = facts.get(0);
        if facts.get::<_, i32>(3) < MIN_VERSION {
            return unfit(
                "the server is too old".to_owned(),
                "replay needs PostgreSQL 13 or later",
            );
        }
        if facts.get(2) {
            return unfit(
                "the server is a standby, on which no copy can be made".to_owned(),
                "restore a dump to another server, and name that",
            );
        }
        if !facts.get::<_, bool>(1) {
            return unfit(
                format!("the role {role} lacks the privilege CREATEDB, which a private copy needs"),
                format!("have an administrator run `ALTER ROLE {role} CREATEDB`"),
            );
        }
        let unreadable = "SELECT c.oid::regclass::text FROM pg_class c
            WHERE c.oid >= 16384 AND relkind IN ('r', 'p', 'S') AND relpersistence <> 't'
              AND (NOT has_table_privilege(c.oid, 'SELECT') OR NOT has_schema_privilege(relnamespace, 'USAGE')
                OR row_security_active(c.oid)) ORDER BY 1 LIMIT 5";
        let names: Vec<String> =
            self.client.query(unreadable, &[])?.iter().map(|row| row.get(0)).collect();
        if !names.is_empty() {
            return unfit(
                format!(
                    "the role {role} lacks the privilege to SELECT all of {}",
                    names.join(", ")
                ),
                format!(
                    "use their owner's role, or have an administrator run `GRANT pg_read_all_data TO {role}`; row security needs BYPASSRLS too"
                ),
            );
        }
        for program in ["pg_dump", "pg_restore"] {
            if !Command::new(program)
                .arg("--version")
                .output()
                .is_ok_and(|output| output.status.success())
            {
                return unfit(
                    format!("cannot run {program}, which makes the copy"),
                    "install PostgreSQL's client programs, at least as new as the server",
                );
            }
        }
        Ok(())
    }

    /// Fills the pristine copy. A template would be quicker, but shuts the database's users out.
    pub(super) fn dump(&mut self) -> Result<()> {
        self.remove_abandoned()?;
        let facts = "SELECT datname::text, current_setting('is_superuser')::bool,
            format('ENCODING %L LC_COLLATE %L LC_CTYPE %L', pg_encoding_to_char(encoding), datcollate, datctype)
              || CASE to_jsonb(d) ->> 'datlocprovider'
                WHEN 'i' THEN format(' LOCALE_PROVIDER icu ICU_LOCALE %L', coalesce(to_jsonb(d) ->> 'daticulocale', to_jsonb(d) ->> 'datlocale'))
                WHEN 'b' THEN format(' LOCALE_PROVIDER builtin BUILTIN_LOCALE %L', to_jsonb(d) ->> 'datlocale')
                WHEN 'c' THEN ' LOCALE_PROVIDER libc' ELSE '' END
            FROM pg_database d WHERE datname = current_database()";
        let facts = self.client.query_one(facts, &[])?;
        self.create(&self.pristine.clone(), &format!("template0 {}", facts.get::<_, &str>(2)))?;
        let (mut dump, mut restore) = (
            self.address.program("pg_dump", facts.get(0)),
            self.address.program("pg_restore", &self.pristine),
        );
        dump.args([
            "--format=custom",
            "--compress=0",
            "--no-subscriptions",
            "--no-publications",
            "--no-comments",
            "--no-tablespaces",
        ]);
        // Its messages are read below.
        restore.arg("--no-tablespaces").env("LC_ALL", "C");
        if !facts.get::<_, bool>(1) {
            restore.args(["--no-owner", "--no-privileges"]);
        }
        dump.env("LC_ALL", "C");
        match pipe([&mut dump, &mut restore]) {
            Err(runner::Error::Command { output, .. })
                if let Some(extensions) = harmless_failures(&output) =>
            {
                self.left_out = extensions
            }
            piped => piped?,
        }
        Ok(())
    }

    /// Makes the working copy afresh. Nobody may be connected to the pristine one.
    pub(super) fn clone_pristine(&mut self) -> Result<()> {
        drop_database(&mut self.client, &self.work)?;
        self.create(&self.work.clone(), &self.pristine.clone())
    }

    /// Creates a database with the settings of the given one, such as its `search_path`.
    fn create(&mut self, name: &str, template: &str) -> Result<()> {
        self.has_created = true;
        self.client.batch_execute(&format!("CREATE DATABASE {name} TEMPLATE {template}"))?;
        Ok(self.client.batch_execute(&include_str!("settings.sql").replace("$database", name))?)
    }

    /// Removes what a replay left that was killed: databases whose session is gone.
    fn remove_abandoned(&mut self) -> Result<()> {
        let abandoned = format!("SELECT datname::text FROM pg_database
            WHERE datname ~ '^{PREFIX}[0-9a-f]{{16}}(_pristine)?$' AND datname <> current_database()
              AND pg_get_userbyid(datdba) = current_user
              AND replace(datname, '_pristine', '') NOT IN (SELECT application_name FROM pg_stat_activity WHERE application_name IS NOT NULL)");
        self.client
            .query(&abandoned, &[])?
            .iter()
            .try_for_each(|row| drop_database(&mut self.client, row.get(0)))
    }

    pub(super) fn remove_copies(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.has_created) {
            return Ok(());
        }
        // The first connection may be what failed.
        let mut fresh = self.address.connect(None);
        let client = fresh.as_mut().unwrap_or(&mut self.client);
        let removed = [&self.work, &self.pristine].map(|name| drop_database(client, name));
        removed.into_iter().collect()
    }
}

/// If all that failed in a restore was a setting that an older server lacks, or the creation of an
/// extension that no table needs, the names of those extensions.
fn harmless_failures(said: &str) -> Option<Vec<String>> {
    let commands = || said.lines().filter_map(|line| line.strip_prefix("Command was: "));
    let extensions = commands().filter_map(|command| {
        command.strip_prefix("CREATE EXTENSION IF NOT EXISTS ")?.split(' ').next()
    });
    let extensions: Vec<_> = extensions.map(str::to_owned).collect();
    let harmless =
        extensions.len() + commands().filter(|command| command.starts_with("SET ")).count();
    let ignored =
        said.lines().last()?.strip_prefix("pg_restore: warning: errors ignored on restore: ")?;
    (ignored.parse() == Ok(harmless) && !said.contains("pg_dump: error")).then_some(extensions)
}

fn drop_database(client: &mut Client, name: &str) -> Result<()> {
    // A plain role cannot end an autovacuum worker, which `FORCE` asks of it. Without, the server does.
    let mut drop = |how| client.batch_execute(&format!("DROP DATABASE IF EXISTS {name} {how}"));
    drop("WITH (FORCE)")
        .or_else(|_| drop(""))
        .map_err(|cause| Error::Remove(name.to_owned(), cause))
}

impl Drop for Source {
    fn drop(&mut self) {
        // Another error is on its way, and the next replay removes what is left.
        _ = self.remove_copies();
    }
}
