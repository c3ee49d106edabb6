//! A real PostgreSQL server in a temporary folder, on loopback.

use crate::machine::{is_installed, wait_until};
use crate::output::run;
use postgres::{Client, NoTls};
use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;

/// Of every role. A URL has to escape it.
pub const PASSWORD: &str = "hunter@2";
/// The id of `nobody`, since the server refuses to run as root.
#[cfg(unix)]
const NOBODY: u32 = 65534;

/// It ends when this is dropped.
pub struct Server {
    process: Child,
    port: u16,
    folder: TempDir,
}

/// Debian keeps the server's programs off the `PATH`.
fn program(name: &str) -> PathBuf {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let found = versions.map(|version| version.path().join("bin").join(name));
    found.filter(|path| path.is_file()).max().unwrap_or(name.into())
}

fn command(name: &str, folder: &TempDir) -> Command {
    let mut command = Command::new(program(name));
    as_plain_user(&mut command).current_dir(folder).args(["-D", "data"]);
    command
}

fn as_plain_user(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    if crate::machine::is_root() {
        use std::os::unix::process::CommandExt;
        command.uid(NOBODY).gid(NOBODY);
    }
    command
}

impl Server {
    /// Starts one with the superuser `admin`, unless PostgreSQL is missing and may be.
    pub fn start() -> Option<Server> {
        is_installed(&program("initdb").to_string_lossy()).then_some(())?;
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("password"), PASSWORD).unwrap();
        #[cfg(unix)]
        if crate::machine::is_root() {
            for path in [folder.path(), &folder.path().join("password")] {
                std::os::unix::fs::chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
            }
        }
        let flags = [
            "-N",
            "-U",
            "admin",
            "-A",
            "scram-sha-256",
            "--pwfile=password",
            "-E",
            "UTF8",
            "--locale=C",
        ];
        let made = run(command("initdb", &folder).args(flags));
        assert_eq!(made.code, Some(0), "{made:?}");
        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut start = command("postgres", &folder);
        start.args(["-F", "-h", "127.0.0.1", "-p", &port.to_string(), "-k"]).arg(folder.path());
        let server = Server { process: start.stderr(Stdio::null()).spawn().unwrap(), port, folder };
        wait_until(|| Client::connect(&server.url("admin", "postgres"), NoTls).is_ok());
        Some(server)
    }

    /// From now on, takes only connections with TLS. Returns its certificate, which names another host.
    pub fn demand_tls(&self) -> PathBuf {
        let data = self.folder.path().join("data");
        let mut openssl = Command::new("openssl");
        openssl.current_dir(&data).args([
            "req",
            "-x509",
            "-nodes",
            "-subj",
            "/CN=example.invalid",
            "-keyout",
            "server.key",
            "-out",
            "server.crt",
        ]);
        assert_eq!(run(as_plain_user(&mut openssl)).code, Some(0));
        let mut admin = self.connect("postgres");
        fs::write(data.join("pg_hba.conf"), "hostssl all all 127.0.0.1/32 scram-sha-256\n")
            .unwrap();
        ["ALTER SYSTEM SET ssl = on", "SELECT pg_reload_conf()"]
            .iter()
            .for_each(|statement| admin.batch_execute(statement).unwrap());
        wait_until(|| Client::connect(&self.url("admin", "postgres"), NoTls).is_err());
        data.join("server.crt")
    }

    /// With the password.
    pub fn url(&self, role: &str, database: &str) -> String {
        format!(
            "postgres://{role}:{}@127.0.0.1:{}/{database}",
            PASSWORD.replace('@', "%40"),
            self.port
        )
    }

    /// The same, through the server's Unix socket.
    pub fn socket_url(&self, role: &str, database: &str) -> String {
        let (password, folder) = (PASSWORD.replace('@', "%40"), self.folder.path().display());
        format!("postgres://{role}:{password}@/{database}?host={folder}&port={}", self.port)
    }

    /// Connects as `admin`.
    pub fn connect(&self, database: &str) -> Client {
        Client::connect(&self.url("admin", database), NoTls).unwrap()
    }

    /// Creates a database, runs `sql` in it, and returns its URL.
    pub fn create(&self, name: &str, sql: &str) -> String {
        self.connect("postgres").batch_execute(&format!("CREATE DATABASE {name}")).unwrap();
        self.connect(name).batch_execute(sql).unwrap();
        self.url("admin", name)
    }

    /// The databases that were created, sorted.
    pub fn databases(&self) -> Vec<String> {
        let names = "SELECT datname::text FROM pg_database WHERE oid >= 16384 ORDER BY 1";
        self.connect("postgres").query(names, &[]).unwrap().iter().map(|row| row.get(0)).collect()
    }

    /// All of a database, as SQL.
    pub fn dump(&self, database: &str) -> String {
        let dump = run(Command::new(program("pg_dump")).arg(self.url("admin", database)));
        assert_eq!(dump.code, Some(0), "{dump:?}");
        // These lines have a random key.
        dump.stdout
            .lines()
            .filter(|line| !line.contains("restrict "))
            .collect::<Vec<_>>()
            .join("\n")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        run(command("pg_ctl", &self.folder).args(["stop", "-m", "immediate"]));
        _ = self.process.wait();
    }
}
