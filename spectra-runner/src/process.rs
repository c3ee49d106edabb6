//! Starts processes so that a timeout or Ctrl-C ends them, and all that they started.

use crate::error::{Doing, Error, Result};
use crate::system;
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// The groups that are running. None, once the user has interrupted.
static GROUPS: Mutex<Option<Vec<u32>>> = Mutex::new(Some(Vec::new()));

fn groups() -> MutexGuard<'static, Option<Vec<u32>>> {
    GROUPS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Ends every process that the runner started. What is under way fails with `Interrupted`.
pub fn interrupt() {
    groups().take().into_iter().flatten().for_each(system::kill_group);
}

/// Fails once the user has interrupted.
pub fn check_interrupt() -> Result<()> {
    groups().as_ref().map(drop).ok_or(Error::Interrupted)
}

/// Ends a process group when it is dropped.
pub(crate) struct Group(u32);

impl Group {
    /// Lets whatever is left of the group run on.
    pub fn release(self) {
        self.forget();
        std::mem::forget(self);
    }

    fn forget(&self) {
        groups().iter_mut().for_each(|groups| groups.retain(|&leader| leader != self.0));
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        system::kill_group(self.0);
        self.forget();
    }
}

pub(crate) fn spawn(command: &mut Command) -> Result<(Child, Group)> {
    spawn_fed(command.stdin(Stdio::null()))
}

/// For a command whose standard input is set.
pub(crate) fn spawn_fed(command: &mut Command) -> Result<(Child, Group)> {
    system::isolate(command);
    let mut groups = groups();
    let groups = groups.as_mut().ok_or(Error::Interrupted)?;
    let child = command.spawn().doing("run", command.get_program())?;
    groups.push(child.id());
    let group = Group(child.id());
    Ok((child, group))
}

/// Runs `command` to its end. There is no status if it ran out of time.
pub(crate) fn status_within(command: &mut Command, limit: Duration) -> Result<Option<ExitStatus>> {
    let (mut child, group) = spawn_fed(command)?;
    let (finished, waiting) = mpsc::channel::<()>();
    let leader = group.0;
    let watchdog = std::thread::spawn(move || {
        let is_late = waiting.recv_timeout(limit) == Err(RecvTimeoutError::Timeout);
        if is_late {
            system::kill_group(leader);
        }
        is_late
    });
    let status = child.wait().doing("wait for", command.get_program())?;
    drop(finished);
    let is_late = watchdog.join().expect("the watchdog does not panic");
    check_interrupt()?;
    Ok((!is_late).then_some(status))
}

pub(crate) fn output(command: &mut Command) -> Result<Output> {
    let (child, _group) = spawn(command.stdout(Stdio::piped()).stderr(Stdio::piped()))?;
    let output = child.wait_with_output().doing("wait for", command.get_program())?;
    check_interrupt()?;
    Ok(output)
}

/// The standard output of a command that must succeed.
pub(crate) fn stdout(command: &mut Command) -> Result<Vec<u8>> {
    let output = output(command)?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let words: Vec<_> = std::iter::once(command.get_program())
        .chain(command.get_args())
        .map(|word| word.to_string_lossy())
        .collect();
    Err(Error::Command {
        command: words.join(" "),
        output: format!("{}{}", String::from_utf8_lossy(&output.stderr), output.status),
    })
}

/// Runs two commands that must succeed, with the output of the first as the input of the second.
pub fn pipe([from, to]: [&mut Command; 2]) -> Result<()> {
    let (mut writer, _group) = spawn(from.stdout(Stdio::piped()).stderr(Stdio::piped()))?;
    let piped = writer.stdout.take().expect("its output is piped");
    let (reader, _group) = spawn_fed(to.stdin(piped).stdout(Stdio::null()).stderr(Stdio::piped()))?;
    // The writer would block for ever if the reader ended while this end stayed open.
    to.stdin(Stdio::null());
    let ended = std::thread::scope(|scope| {
        let written = scope.spawn(|| writer.wait_with_output());
        let read = reader.wait_with_output();
        [written.join().expect("waiting does not panic"), read]
    });
    check_interrupt()?;
    let (mut said, mut succeeded) = (String::new(), true);
    for (output, command) in ended.into_iter().zip([&*from, &*to]) {
        let output = output.doing("wait for", command.get_program())?;
        said += &String::from_utf8_lossy(&output.stderr);
        succeeded &= output.status.success();
    }
    let command = format!("{} | {}", from.get_program().display(), to.get_program().display());
    if succeeded { Ok(()) } else { Err(Error::Command { command, output: said }) }
}

pub(crate) fn text(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8_lossy(&stdout(command)?).trim_end().to_owned())
}
