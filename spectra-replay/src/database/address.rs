//! A database's URL, and the password that must not get out of it.

use super::libpq::Settings;
use crate::error::{Error, Result};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use postgres::config::SslMode;
use postgres::{Client, Config, NoTls};
use serde_json::Value;
use std::process::Command;
use std::time::Duration;
use tokio_postgres_rustls::MakeRustlsConnect;

/// A server, a role and a database.
#[derive(Clone)]
pub struct Address {
    /// As the user gave it.
    pub(crate) given: String,
    /// Once it is resolved, this leaves nothing to libpq's defaults.
    url: String,
    settings: Settings,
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
        let parts = Parts::of(url);
        if parts.hosts.contains('@') || parts.database.contains('@') {
            return Err(Error::Address("; in a password, write `@` as %40".to_owned()));
        }
        let pairs = parts
            .parameters
            .iter()
            .filter_map(|pair| pair.split_once('='))
            .chain(parts.password.map(|text| ("password", text)));
        let settings =
            Settings::around(pairs.map(|(key, value)| (key.to_owned(), decoded(value))).collect());
        let mut secrets = Vec::from_iter(
            parts.password.into_iter().chain(settings.get("password")).map(str::to_owned),
        );
        secrets.retain(|secret| !secret.is_empty());
        secrets.dedup();
        Ok(Address { given: url.to_owned(), url: url.to_owned(), settings, secrets })
    }
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn encoded(text: &str) -> String {
    const KEPT: &percent_encoding::AsciiSet =
        &NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b'.');
    utf8_percent_encode(text, KEPT).to_string()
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

    /// Asks libpq which server, role and database the URL means.
    pub(crate) fn resolved(self) -> Result<Address> {
        const PLACE: [&str; 4] = ["host", "port", "dbname", "user"];
        let parts = Parts::of(&self.url);
        let mut psql = self.command("psql", &self.without_password(None));
        psql.args([
            "--no-psqlrc",
            "--quiet",
            "--command",
            r"\echo :HOST'\n':PORT'\n':DBNAME'\n':USER",
        ]);
        let output =
            psql.stdin(std::process::Stdio::null()).output().map_err(|_| Error::Unfit {
                cause: "cannot run psql, which finds the server".to_owned(),
                hint: "install PostgreSQL's client programs, at least as new as the server"
                    .to_owned(),
            })?;
        let printed = String::from_utf8_lossy(&output.stdout);
        let Ok(place @ [host, port, database, role]) =
            <[&str; 4]>::try_from(Vec::from_iter(printed.lines()))
        else {
            return Err(Error::Unfit {
                cause: format!(
                    "cannot connect to the database: {}",
                    self.conceal(String::from_utf8_lossy(&output.stderr).trim())
                ),
                hint:
                    "check that `psql URL` connects; the password may be in PGPASSWORD or ~/.pgpass"
                        .to_owned(),
            });
        };
        let password = self.settings.password(place);
        let written = parts.password.map(str::to_owned).or(password.as_deref().map(encoded));
        let is_placed = |pair: &&str| {
            pair.split('=')
                .next()
                .is_some_and(|key| PLACE.contains(&key) || matches!(key, "password" | "service"))
        };
        let mut parameters = Vec::from_iter(
            parts.parameters.iter().copied().filter(|pair| !is_placed(pair)).map(str::to_owned),
        );
        for key in ["sslmode", "sslrootcert", "sslcert", "sslkey"] {
            let is_given = parameters.iter().any(|pair| pair.split('=').next() == Some(key));
            parameters.extend(
                self.settings
                    .get(key)
                    .filter(|_| !is_given)
                    .map(|value| format!("{key}={}", encoded(value))),
            );
        }
        let hosts = match host {
            socket if socket.starts_with('/') => {
                parameters.extend([format!("host={}", encoded(socket)), format!("port={port}")]);
                String::new()
            }
            six if six.contains(':') => format!("[{six}]:{port}"),
            _ => format!("{host}:{port}"),
        };
        let credentials =
            encoded(role) + &written.as_ref().map(|text| format!(":{text}")).unwrap_or_default();
        let parameters = parameters.iter().map(String::as_str).collect();
        let url = Parts {
            credentials: Some(&credentials),
            password: None,
            hosts: &hosts,
            database,
            parameters,
        }
        .url(&encoded(database));
        let mut settings = self.settings.clone();
        settings.0.extend(
            PLACE.into_iter().zip(place).map(|(key, value)| (key.to_owned(), value.to_owned())),
        );
        settings.0.extend(password.clone().map(|password| ("password".to_owned(), password)));
        let mut secrets =
            Vec::from_iter(written.into_iter().chain(password).filter(|secret| !secret.is_empty()));
        secrets.dedup();
        Ok(Address { given: self.given, url, settings, secrets })
    }

    /// All users can read a program's arguments.
    fn without_password(&self, database: Option<&str>) -> String {
        let mut parts = Parts::of(&self.url);
        parts.credentials = parts.credentials.and_then(|both| both.split(':').next());
        parts.parameters.retain(|pair| !pair.starts_with("password="));
        let own = parts
            .parameters
            .iter()
            .find_map(|pair| pair.strip_prefix("dbname="))
            .unwrap_or(parts.database);
        parts.url(&database.map_or(own.to_owned(), encoded))
    }

    fn command(&self, name: &str, url: &str) -> Command {
        let mut command = Command::new(name);
        command.args(["--no-password", "--dbname", url]);
        command.envs(self.secrets.last().map(|password| ("PGPASSWORD", password)));
        command
    }

    /// One of PostgreSQL's programs, for a database on this server.
    pub(crate) fn program(&self, name: &str, database: &str) -> Command {
        self.command(name, &self.without_password(Some(database)))
    }

    /// Connects to the given database, or to another on its server. The address must be resolved.
    pub(crate) fn connect(&self, database: Option<&str>) -> Result<Client> {
        let (mut config, setting) = (Config::new(), |key| self.settings.get(key));
        let (host, (mode, tls)) = (setting("host").unwrap_or_default(), self.settings.tls()?);
        config
            .host(host)
            .port(setting("port").and_then(|port| port.parse().ok()).unwrap_or_default());
        config
            .user(setting("user").unwrap_or_default())
            .dbname(database.or(setting("dbname")).unwrap_or_default());
        let seconds = setting("connect_timeout").and_then(|seconds| seconds.parse().ok());
        config.connect_timeout(Duration::from_secs(
            seconds.filter(|&seconds| seconds > 0).unwrap_or(10),
        ));
        setting("hostaddr")
            .and_then(|address| address.parse().ok())
            .into_iter()
            .for_each(|address| _ = config.hostaddr(address));
        setting("password").into_iter().for_each(|password| _ = config.password(password));
        setting("options").into_iter().for_each(|options| _ = config.options(options));
        // A Unix socket has no TLS, and rustls would refuse its path as a host's name.
        let connected = match host.starts_with('/') || mode == SslMode::Disable {
            true => config.connect(NoTls),
            false => config.ssl_mode(mode).connect(MakeRustlsConnect::new(tls)),
        };
        let mut client = connected.map_err(Error::Connect)?;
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
        for url in ["mysql://u:secret@h/d", "postgres://u:se@secret@h/d"] {
            let error = url.parse::<Address>().err().unwrap().to_string();
            assert!(!error.contains("secret"), "{error}");
        }
    }
}
