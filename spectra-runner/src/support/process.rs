//! Starts processes so that a timeout or Ctrl-C ends them, and all that they started.

use super::{system, usage};
use crate::error::{Error, Result};
use process_wrap::std::{ChildWrapper, CommandWrap};
use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{ChildStdout, Command, ExitStatus, Output, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

/// A process that we may not end can delay an interrupt for so long.
const LONGEST_WAIT: Duration = Duration::from_millis(500);

type Group = Mutex<Box<dyn ChildWrapper>>;

/// The groups that are running. None, once the user has interrupted.
static GROUPS: Mutex<Option<Vec<Weak<Group>>>> = Mutex::new(Some(Vec::new()));

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Ends every process that the runner started. What is under way fails with `Interrupted`.
pub fn interrupt() {
    let groups = lock(&GROUPS).take().unwrap_or_default();
    groups.iter().filter_map(Weak::upgrade).for_each(|group| _ = lock(&group).start_kill());
}

/// Fails once the user has interrupted.
pub fn check_interrupt() -> Result<()> {
    lock(&GROUPS).as_ref().map(drop).ok_or(Error::Interrupted)
}

/// A process and all that it starts. They are ended when this is dropped.
pub(crate) struct Process {
    group: Arc<Group>,
    /// What is left of the group once its leader has ended may run on.
    pub spares_helpers: bool,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Result<Process> {
        Process::start(command, true)
    }

    /// For cargo and git, which may ask for a password. Only our own process group can read the
    /// terminal, so where there is one they stay in that, and Ctrl-C reaches them by itself.
    pub fn spawn_tool(command: &mut Command) -> Result<Process> {
        Process::start(command, File::open("/dev/tty").is_err())
    }

    fn start(command: &mut Command, has_own_group: bool) -> Result<Process> {
        check_interrupt()?;
        let mut wrapped = CommandWrap::from(std::mem::replace(command, Command::new("")));
        if has_own_group {
            #[cfg(unix)]
            wrapped.wrap(process_wrap::std::ProcessGroup::leader());
            #[cfg(windows)]
            wrapped.wrap(process_wrap::std::JobObject);
        }
        let child = wrapped.spawn();
        *command = wrapped.into_command();
        let child =
            child.map_err(|cause| Error::Start { program: command.get_program().into(), cause })?;
        let folder = command.get_current_dir().unwrap_or(Path::new(".")).display();
        tracing::debug!(process = child.id(), %folder, "started `{}`", words(command));
        // If the user has interrupted meanwhile, dropping it ends it.
        let process = Process { group: Arc::new(Mutex::new(child)), spares_helpers: false };
        let mut groups = lock(&GROUPS);
        let groups = groups.as_mut().ok_or(Error::Interrupted)?;
        groups.retain(|group| group.strong_count() > 0);
        groups.push(Arc::downgrade(&process.group));
        Ok(process)
    }

    pub fn id(&self) -> u32 {
        lock(&self.group).id()
    }

    pub fn stdout(&self) -> Option<ChildStdout> {
        lock(&self.group).stdout().take()
    }

    /// How it ended, unless it still runs after `limit`.
    pub fn status_within(&self, limit: Duration) -> Result<Option<ExitStatus>> {
        let (start, leader) = (Instant::now(), self.id());
        loop {
            // A blocking wait would hold the lock that Ctrl-C needs.
            let status = leader_status(&mut **lock(&self.group))?;
            check_interrupt()?;
            if status.is_some() || start.elapsed() >= limit {
                return Ok(status);
            }
            if !system::wait_for_exit(
                leader,
                LONGEST_WAIT.min(limit.saturating_sub(start.elapsed())),
            ) {
                let pause = start.elapsed() / 32;
                std::thread::sleep(
                    pause.clamp(Duration::from_micros(100), Duration::from_millis(20)),
                );
            }
        }
    }

    /// As [`Self::status_within`], but it also gives up once its whole group has used no processor time
    /// for as long as `idle_limit`.
    pub fn status_while_busy(
        &self,
        limit: Duration,
        idle_limit: Duration,
    ) -> Result<Option<ExitStatus>> {
        let (start, mut activity) = (Instant::now(), Activity::of(self));
        while start.elapsed() < limit && activity.idle_time() < idle_limit {
            let pause = (idle_limit / 16).min(limit.saturating_sub(start.elapsed()));
            if let Some(status) = self.status_within(pause)? {
                return Ok(Some(status));
            }
            activity.look();
        }
        Ok(None)
    }

    pub fn status(&self) -> Result<ExitStatus> {
        Ok(self.status_within(Duration::MAX)?.expect("that limit is never reached"))
    }
}

fn leader_status(group: &mut dyn ChildWrapper) -> std::io::Result<Option<ExitStatus>> {
    // A job on Windows only answers once it is empty, and a test or the linker may leave a helper running.
    if cfg!(windows) { group.inner_mut().try_wait() } else { group.try_wait() }
}

/// When a process, or any that it started, was last seen to use processor time.
pub(crate) struct Activity {
    group: u32,
    ticks: Option<u64>,
    last_busy: Instant,
}

impl Activity {
    pub fn of(process: &Process) -> Activity {
        Activity { group: process.id(), ticks: None, last_busy: Instant::now() }
    }

    /// A process counts as busy where the system cannot say.
    pub fn look(&mut self) {
        let now = usage::ticks_of_group(self.group);
        if now.is_none() || now != self.ticks {
            (self.ticks, self.last_busy) = (now, Instant::now());
        }
    }

    pub fn idle_time(&self) -> Duration {
        self.last_busy.elapsed()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if !self.spares_helpers {
            let mut group = lock(&self.group);
            // Its ports and connections are free once it has ended.
            _ = group.start_kill().and_then(|()| group.wait());
        }
    }
}

/// Collects what a process writes. Unlike a pipe, it needs no reader while the process runs.
pub(crate) struct Spool(File);

impl Spool {
    pub fn new() -> Result<Spool> {
        Ok(Spool(tempfile::tempfile()?))
    }

    pub fn writer(&self) -> Result<File> {
        Ok(self.0.try_clone()?)
    }

    pub fn bytes(mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.0.rewind()?;
        self.0.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }
}

pub(crate) fn output(command: &mut Command) -> Result<Output> {
    let (stdout, stderr) = (Spool::new()?, Spool::new()?);
    command.stdin(Stdio::null()).stdout(stdout.writer()?).stderr(stderr.writer()?);
    let process = Process::spawn_tool(command)?;
    let (status, stdout, stderr) = (process.status()?, stdout.bytes()?, stderr.bytes()?);
    if !status.success() {
        let errors = String::from_utf8_lossy(&stderr);
        tracing::debug!(process = process.id(), %status, ?errors, "failed");
    }
    Ok(Output { status, stdout, stderr })
}

/// The program and its arguments. Its environment is left out, since that may hold secrets.
fn words(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    Vec::from_iter(words.map(|word| word.to_string_lossy())).join(" ")
}

/// The standard output of a command that must succeed.
pub(crate) fn stdout(command: &mut Command) -> Result<Vec<u8>> {
    let output = output(command)?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    Err(Error::Command {
        command: words(command),
        output: format!("{}{}", String::from_utf8_lossy(&output.stderr), output.status),
    })
}

pub(crate) fn text(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8_lossy(&stdout(command)?).trim_end().to_owned())
}

/// Runs two commands that must succeed, with the output of the first as the input of the second.
pub fn pipe([from, to]: [&mut Command; 2]) -> Result<()> {
    let errors = Spool::new()?;
    from.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(errors.writer()?);
    let writer = Process::spawn(from)?;
    let piped = writer.stdout().expect("its output is piped");
    let reader = Process::spawn(to.stdin(piped).stdout(Stdio::null()).stderr(errors.writer()?))?;
    // The writer would block for ever if the reader ended while this end stayed open.
    to.stdin(Stdio::null());
    if reader.status()?.success() & writer.status()?.success() {
        return Ok(());
    }
    let command = format!("{} | {}", from.get_program().display(), to.get_program().display());
    Err(Error::Command { command, output: errors.text()? })
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_sleeping_process_is_given_up_and_one_with_a_busy_child_is_not() {
        let ends = |script: &str| {
            let process = Process::spawn(Command::new("sh").args(["-c", script])).unwrap();
            process.status_while_busy(Duration::MAX, Duration::from_secs(1)).unwrap().is_some()
        };
        assert!(!ends("sleep 600"));
        assert!(ends("(while :; do :; done) & sleep 2"));
    }
}
