//! A database's URL, and the password that must not get out of it.

use crate::error::{Error, Result};
use percent_encoding::percent_decode_str;
use postgres::{Client, Config, NoTls};
use serde_json::Value;
use std::process::Command;
use std::time::Duration;

/// A server, a role and a database.
#[derive(Clone)]
pub struct Address {
    /// As the user gave it.
    pub(crate) url: String,
    config: Config,
    /// The password as it stands in the URL, then as the server gets it.
    pub(crate) secrets: Vec<String>,
}

impl std::str::FromStr for Address {
    type Err = Error;

    fn from_str(url: &str) -> Result<Address> {
        let url = url.trim();
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return Err(Error::Address(String::new()));
        }
        let cause = |error: postgres::Error| {
            std::error::Error::source(&error).map(|cause| format!(": {cause}"))
        };
        let mut config: Config =
            url.parse().map_err(|error| Error::Address(cause(error).unwrap_or_default()))?;
        let parts = Parts::of(url);
        if parts.hosts.contains('@') || parts.database.contains('@') {
            return Err(Error::Address("; in a password, write `@` as %40".to_owned()));
        }
        let mut secrets = Vec::from_iter(parts.password.map(str::to_owned));
        secrets.extend(
            parts.password.map(|text| percent_decode_str(text).decode_utf8_lossy().into_owned()),
        );
        if let (None, Ok(password)) = (parts.password, std::env::var("PGPASSWORD")) {
            config.password(&password);
            secrets.push(password);
        }
        secrets.retain(|secret| !secret.is_empty());
        secrets.dedup();
        config.connect_timeout(
            config.get_connect_timeout().copied().unwrap_or(Duration::from_secs(10)),
        );
        Ok(Address { url: url.to_owned(), config, secrets })
    }
}

/// PostgreSQL's URLs may have several hosts or none, so they are not the web's.
struct Parts<'u> {
    /// With the password.
    credentials: Option<&'u str>,
    password: Option<&'u str>,
    hosts: &'u str,
    database: &'u str,
    parameters: Vec<&'u str>,
}

impl Parts<'_> {
    fn of(url: &str) -> Parts<'_> {
        let rest = url.split_once("://").map_or(url, |split| split.1);
        let (credentials, rest) =
            rest.split_once('@').map_or((None, rest), |split| (Some(split.0), split.1));
        let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (hosts, database) = path.split_once('/').unwrap_or((path, ""));
        let parameters: Vec<_> = query.split('&').filter(|pair| !pair.is_empty()).collect();
        let password = parameters.iter().find_map(|pair| pair.strip_prefix("password="));
        let password = password.or(credentials.and_then(|both| Some(both.split_once(':')?.1)));
        Parts { credentials, password, hosts, database, parameters }
    }

    fn url(&self, database: &str) -> String {
        let credentials = self.credentials.map(|text| format!("{text}@")).unwrap_or_default();
        let kept = Vec::from_iter(
            self.parameters.iter().copied().filter(|pair| !pair.starts_with("dbname=")),
        );
        let query = if kept.is_empty() { String::new() } else { format!("?{}", kept.join("&")) };
        format!("postgres://{credentials}{}/{database}{query}", self.hosts)
    }
}

impl Address {
    /// The URL of another database on the same server.
    pub(crate) fn url_of(&self, database: &str) -> String {
        Parts::of(&self.url).url(database)
    }

    /// One of PostgreSQL's programs. Its arguments, which all users can read, have no password.
    pub(crate) fn program(&self, name: &str, database: &str) -> Command {
        let mut parts = Parts::of(&self.url);
        parts.credentials = parts.credentials.and_then(|both| both.split(':').next());
        parts.parameters.retain(|pair| !pair.starts_with("password="));
        let database =
            percent_encoding::utf8_percent_encode(database, percent_encoding::NON_ALPHANUMERIC);
        let mut command = Command::new(name);
        command.args(["--no-password", "--dbname", &parts.url(&database.to_string())]);
        // Our own connections do not read these, and all must reach one server.
        for variable in ["PGHOST", "PGHOSTADDR", "PGPORT", "PGUSER", "PGSERVICE"] {
            command.env_remove(variable);
        }
        command.envs(self.secrets.last().map(|password| ("PGPASSWORD", password)));
        command
    }

    /// Connects to the given database, or to another on its server.
    pub(crate) fn connect(&self, database: Option<&str>) -> Result<Client> {
        let mut config = self.config.clone();
        database.into_iter().for_each(|name| _ = config.dbname(name));
        let mut client = config.connect(NoTls).map_err(Error::Connect)?;
        client.batch_execute("SET statement_timeout = 0; SET lock_timeout = 0; SET default_transaction_read_only = off")?;
        Ok(client)
    }

    pub(crate) fn conceal(&self, text: &str) -> String {
        self.secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "***"))
    }

    /// A service that fails to connect often prints its URL.
    pub(crate) fn concealing(&self, mut error: Error) -> Error {
        if let Error::Runner(value_spectra_runner::Error::Service { said, .. }) = &mut error {
            *said = self.conceal(said);
        }
        error
    }

    pub(crate) fn conceal_in(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.conceal(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.conceal_in(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.conceal_in(field)),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Address;

    #[test]
    fn the_copy_has_the_same_server_and_programs_get_no_password() {
        let forms = [
            (
                "postgresql://u:p%40ss@a:1,b:2/shop?sslmode=disable",
                "u:p%40ss@a:1,b:2/copy?sslmode=disable",
            ),
            (
                "postgres://u@?host=/tmp&dbname=shop&password=p%40ss",
                "u@/copy?host=/tmp&password=p%40ss",
            ),
        ];
        for (url, copy) in forms {
            let address: Address = url.parse().unwrap();
            assert_eq!(address.url_of("copy"), format!("postgres://{copy}"));
            assert_eq!(address.conceal("p%40ss or p@ss"), "*** or ***");
            let arguments =
                format!("{:?}", Vec::from_iter(address.program("pg_dump", "shop").get_args()));
            assert!(arguments.contains("/shop?") && !arguments.contains("40ss"), "{arguments}");
        }
    }

    #[test]
    fn a_bad_url_is_not_repeated() {
        for url in
            ["mysql://u:secret@h/d", "postgres://u:se@secret@h/d", "postgres://u:secret@h:x/d"]
        {
            let error = url.parse::<Address>().err().unwrap().to_string();
            assert!(!error.contains("secret"), "{error}");
        }
    }
}
