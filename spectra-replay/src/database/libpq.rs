//! What libpq adds to a URL. It is asked where it connects. It has no way to tell a password or
//! its settings for TLS, so those are read from its variables and files.

use super::tls::{self, Check};
use crate::error::{Error, Result};
use postgres::config::SslMode;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{env, fs};

/// By libpq's keyword.
#[derive(Clone, Default)]
pub(super) struct Settings(pub BTreeMap<String, String>);

const VARIABLES: [(&str, &str); 10] = [
    ("password", "PGPASSWORD"),
    ("passfile", "PGPASSFILE"),
    ("service", "PGSERVICE"),
    ("hostaddr", "PGHOSTADDR"),
    ("options", "PGOPTIONS"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
];

/// One of the user's files, by its name on Unix and on Windows.
fn own_file(unix: &str, windows: &str) -> PathBuf {
    match cfg!(windows) {
        true => PathBuf::from(env::var_os("APPDATA").unwrap_or_default())
            .join("postgresql")
            .join(windows),
        false => env::home_dir().unwrap_or_default().join(unix),
    }
}

impl Settings {
    /// Those of a URL come first, then its service's, then the environment's.
    pub fn around(given: BTreeMap<String, String>) -> Settings {
        let variable = |(key, name): &(&str, &str)| Some(((*key).to_owned(), env::var(name).ok()?));
        let mut all: BTreeMap<_, _> = VARIABLES.iter().filter_map(variable).collect();
        if let Some(name) = given.get("service").or(all.get("service")).cloned() {
            let own = env::var_os("PGSERVICEFILE")
                .map_or_else(|| own_file(".pg_service.conf", ".pg_service.conf"), PathBuf::from);
            let shared = env::var_os("PGSYSCONFDIR")
                .map(|folder| PathBuf::from(folder).join("pg_service.conf"));
            let mut sections = [own]
                .into_iter()
                .chain(shared)
                .flat_map(fs::read_to_string)
                .map(|text| service(&text, &name));
            all.extend(sections.find(|section| !section.is_empty()).unwrap_or_default());
        }
        all.extend(given);
        Settings(all)
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// `place` is a host, a port, a database and a role.
    pub fn password(&self, place: [&str; 4]) -> Option<String> {
        let file =
            self.get("passfile").map_or_else(|| own_file(".pgpass", "pgpass.conf"), PathBuf::from);
        self.get("password")
            .map(str::to_owned)
            .or_else(|| stored_password(&fs::read_to_string(file).ok()?, place))
    }

    /// Whether to use TLS over a network, and what to check of the server.
    pub fn tls(&self) -> Result<(SslMode, rustls::ClientConfig)> {
        let read = |key: &str, name: &str| {
            fs::read(
                self.get(key)
                    .map_or_else(|| own_file(&format!(".postgresql/{name}"), name), PathBuf::from),
            )
            .ok()
        };
        let is_system = self.get("sslrootcert") == Some("system");
        let mode = self.get("sslmode").unwrap_or(if is_system { "verify-full" } else { "prefer" });
        let roots = read("sslrootcert", "root.crt");
        let check = match mode {
            "verify-full" => Check::IssuerAndName,
            _ if mode == "verify-ca" || (mode == "require" && roots.is_some()) => Check::Issuer,
            _ => Check::Nothing,
        };
        let identity = read("sslcert", "postgresql.crt").zip(read("sslkey", "postgresql.key"));
        let config = tls::config(check, &roots.unwrap_or_default(), is_system, identity)
            .map_err(Error::Tls)?;
        let mode = match mode {
            "disable" => SslMode::Disable,
            "allow" | "prefer" => SslMode::Prefer,
            _ => SslMode::Require,
        };
        Ok((mode, config))
    }
}

fn service(text: &str, name: &str) -> BTreeMap<String, String> {
    let section =
        text.lines().map(str::trim).skip_while(|line| *line != format!("[{name}]")).skip(1);
    let pairs =
        section.take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once('='));
    pairs
        .filter(|pair| !pair.0.starts_with('#'))
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .collect()
}

fn stored_password(text: &str, place: [&str; 4]) -> Option<String> {
    text.lines().find_map(|line| {
        let (mut fields, mut letters) = (vec![String::new()], line.chars());
        while let Some(letter) = letters.next() {
            match letter {
                ':' => fields.push(String::new()),
                '\\' => fields.last_mut()?.extend(letters.next()),
                _ => fields.last_mut()?.push(letter),
            }
        }
        let fits = |(field, wanted): (&String, &str)| {
            field == "*" || field == wanted || (field == "localhost" && wanted.starts_with('/'))
        };
        fields.get(4).filter(|_| fields.iter().zip(place).all(fits)).cloned()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_file_gives_its_first_matching_line() {
        let text = "# a:b\nother:*:*:*:no\nlocalhost:5432:shop:*:a\\:b\\\\\n*:*:*:*:last";
        assert_eq!(stored_password(text, ["/run/pg", "5432", "shop", "me"]).unwrap(), r"a:b\");
        assert_eq!(stored_password(text, ["localhost", "5433", "shop", "me"]).unwrap(), "last");
    }

    #[test]
    fn a_service_has_only_its_own_section() {
        let found = service("[a]\nsslmode=disable\n[b]\n#x=1\npassword=p=q\n[c]\nhost=h", "b");
        assert_eq!(Vec::from_iter(found), [("password".to_owned(), "p=q".to_owned())]);
    }
}
