//! Keeps one version of a service running, and tells its calls apart by request.

use super::attempt::{Attempt, Detail};
use super::launch::{Launched, journal};
use crate::build::Build;
use crate::error::{Error, Result};
use crate::support::process::{self, Process};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::time::{Duration, Instant};
use value_spectra::internal::{Outcome, Run, Watch, Window, variable};

/// A service is at rest when it has made no call for this long.
const REST: Duration = Duration::from_millis(1);
/// One that works in the background never is.
const MAX_WAIT_FOR_REST: Duration = Duration::from_millis(50);

/// How to start a service. `{port}` in a value stands for its port.
#[derive(Clone, Debug)]
pub struct Start {
    /// Its arguments.
    pub arguments: Vec<String>,
    /// The variables that it gets besides ours.
    pub variables: Vec<(String, String)>,
    /// The spellings of a password, which must not be recorded.
    pub secrets: Vec<String>,
    /// How long it may take to listen.
    pub timeout: Duration,
}

/// A service on loopback. It ends when this is dropped.
pub struct Service<'b> {
    /// Where it listens.
    pub port: u16,
    /// Dropped before the folder that it writes to.
    process: Option<Process>,
    launched: Launched<'b>,
    label: &'b str,
    timeout: Duration,
    watch: Watch,
    windows: Vec<Window>,
    outcome: Outcome,
}

impl<'b> Service<'b> {
    /// Starts the binary of `build`, and waits until it listens.
    pub fn start(build: &'b Build, start: &Start, detail: Detail) -> Result<Service<'b>> {
        let free =
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|listener| listener.local_addr());
        let port = free?.port();
        let fill = |text: &String| text.replace("{port}", &port.to_string());
        // With one seed, the two versions would generate the same ids in one database.
        let mut launched = Launched::new(
            build,
            &build.tests[0].program,
            &Attempt { detail, ..Attempt::new(None, start.timeout) },
        )?;
        launched.command.args(start.arguments.iter().map(fill));
        launched.command.envs(start.variables.iter().map(|(name, value)| (name, fill(value))));
        launched.command.env(variable::SECRET.trim_end_matches('\0'), start.secrets.join("\n"));
        let mut service = Service {
            port,
            process: None,
            watch: Watch::new(launched.folder()),
            launched,
            label: &build.catalog.label,
            timeout: start.timeout,
            windows: vec![],
            outcome: Outcome::Passed,
        };
        service.launch().map(|()| service)
    }

    fn launch(&mut self) -> Result<()> {
        let process = self.process.insert(Process::spawn(&mut self.launched.command)?);
        let began = Instant::now();
        while TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).is_err() {
            let failure = match process.status_within(Duration::ZERO)? {
                Some(status) => format!("ended with {status} before it listened"),
                None if began.elapsed() > self.timeout => {
                    format!("did not listen within {:?}", self.timeout)
                }
                None => {
                    std::thread::sleep(Duration::from_millis(2));
                    continue;
                }
            };
            return Err(Error::Service {
                label: self.label.to_owned(),
                failure,
                said: self.launched.last_errors()?,
            });
        }
        self.rest()
    }

    /// Waits for it to finish what it does after a response.
    fn rest(&mut self) -> Result<()> {
        let began = Instant::now();
        while self.watch.has_moved()? && began.elapsed() < MAX_WAIT_FOR_REST {
            std::thread::sleep(REST);
        }
        process::check_interrupt()
    }

    /// Does `send`, which says how the request ended, and notes the calls made meanwhile. A
    /// service that crashed or hung is started again.
    pub fn serve(&mut self, send: impl FnOnce(u16) -> Outcome) -> Result<()> {
        self.watch.has_moved()?;
        self.watch.take_spans();
        let outcome = send(self.port);
        self.rest()?;
        self.windows.push(Window {
            spans: self.watch.take_spans(),
            is_answered: outcome == Outcome::Passed,
        });
        if outcome.is_failure() {
            self.outcome = outcome;
            // A handler that panics may or may not take the process with it.
            std::thread::sleep(MAX_WAIT_FOR_REST);
            let is_alive = self
                .process
                .as_ref()
                .is_some_and(|process| matches!(process.status_within(Duration::ZERO), Ok(None)));
            if outcome == Outcome::Timeout || !is_alive {
                self.process = None;
                self.launch()?;
            }
        }
        Ok(())
    }

    /// Ends it. The run has a window for each request that it was sent.
    pub fn finish(mut self) -> Result<Run> {
        self.process = None;
        let mut run = Run::new(self.outcome, journal(self.launched.folder(), self.label)?);
        run.windows = Some(self.windows);
        Ok(run)
    }
}
