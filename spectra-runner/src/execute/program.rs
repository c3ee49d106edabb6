//! Runs a program on one input, in a folder of its own, and collects what it leaves.

use super::launch::{Launched, STDERR, STDOUT};
use crate::build::{Binary, Input};
use crate::error::{Error, Result};
use crate::support::files::Resolve;
use crate::support::files::relative;
use crate::support::system;
use fs_err::{self as fs, File};
use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;
use value_spectra::internal::{CaseId, Outcome, Run, digest, mix};
use walkdir::WalkDir;

/// Stands for the input among the arguments.
const PLACEHOLDER: &str = "{}";
/// A longer output is compared by its hash.
const MAX_TEXT: u64 = 4 << 20;
/// The most that is copied for each run from one folder.
const MAX_COPIED_FILES: usize = 10_000;

pub(crate) fn run(
    launched: &mut Launched<'_>,
    id: &CaseId,
    binary: &Binary,
    common: &[String],
    input: &Input,
) -> Result<Run> {
    let arguments = arguments(common, input);
    let named = arguments.iter().flat_map(|word| {
        [word.as_str()].into_iter().chain(word.split_once('=').map(|pair| pair.1))
    });
    let named: Vec<_> = named
        .map(Path::new)
        .chain(binary.files.iter().map(PathBuf::as_path))
        .filter(|path| path.is_relative())
        .collect();
    let mut folder = Folder::new(launched.folder().join("work"), &named)?;
    named.iter().try_for_each(|path| folder.copy(path, path))?;
    match &input.file {
        Some(file) if common.iter().any(|word| word.contains(PLACEHOLDER)) => {
            folder.copy(file, Path::new(&input.name))?
        }
        Some(file) => _ = launched.command.stdin(File::open(file)?.into_file()),
        None => {}
    }
    // A backtrace would show the recorder's frames, and every moved line.
    launched.command.args(&arguments).current_dir(&folder.current).env("RUST_BACKTRACE", "0");
    let (status, mut run) = launched.finish(id)?;

    let read = |path: &Path| {
        let text = launched.without_scratch_paths(&contents(path)?);
        Result::Ok(text.replace(&*folder.current.to_string_lossy(), "."))
    };
    let (outcome, status) = match status.map(|status| (status, status.code())) {
        None => (Outcome::Timeout, "timeout".to_owned()),
        Some((status, None)) => (Outcome::Crashed, status.to_string()),
        Some((_, Some(code))) => {
            (if code == 0 { Outcome::Passed } else { Outcome::Failed }, code.to_string())
        }
    };
    let errors = read(&launched.folder().join(STDERR))?;
    let is_place = |line: &&str| line.starts_with("thread '") && line.contains(" panicked at ");
    run.outputs = BTreeMap::from([
        ("status".to_owned(), status),
        (STDOUT.to_owned(), read(&launched.folder().join(STDOUT))?),
        (STDERR.to_owned(), errors.split_inclusive('\n').filter(|line| !is_place(line)).collect()),
    ]);
    for path in folder.changed()? {
        let text = if path.is_file() { read(&path)? } else { "<removed>".to_owned() };
        let name = path
            .strip_prefix(&folder.current)
            .map_or_else(|_| Path::new("..").join(relative(&path, &folder.root)), Path::to_owned);
        run.outputs.insert(format!("files[{:?}]", name.to_string_lossy()), text);
    }
    run.outcome = outcome;
    if outcome.is_failure() {
        run.stderr = launched.last_errors()?;
    }
    Ok(run)
}

fn arguments(common: &[String], input: &Input) -> Vec<String> {
    if input.file.is_some() {
        // A name must not pass for a flag.
        let path = if input.name.starts_with('-') {
            format!("./{}", input.name)
        } else {
            input.name.clone()
        };
        return common.iter().map(|word| word.replace(PLACEHOLDER, &path)).collect();
    }
    let at = common.iter().position(|word| word == PLACEHOLDER).unwrap_or(common.len());
    [&common[..at], &input.arguments, common.get(at + 1..).unwrap_or_default()].concat()
}

/// A file's text; or, if it is long or no text, its length and hash.
fn contents(path: &Path) -> std::io::Result<String> {
    let (mut file, mut hash, mut length) = (File::open(path)?, 0, 0);
    loop {
        let mut bytes = Vec::new();
        let read = (&mut file).take(MAX_TEXT).read_to_end(&mut bytes)? as u64;
        (hash, length) = (mix(hash, digest(&bytes)), length + read);
        if read < MAX_TEXT {
            let text = String::from_utf8(bytes).ok().filter(|_| length == read);
            return Ok(
                text.unwrap_or_else(|| format!("<{length} bytes with the hash {hash:016x}>"))
            );
        }
    }
}

/// Where one run works. It holds copies, so that the user's files stay as they are.
struct Folder {
    root: PathBuf,
    /// As far below the root as any path climbs.
    current: PathBuf,
    /// Each has the time of the epoch, until it is written to.
    copies: BTreeSet<PathBuf>,
}

impl Folder {
    fn new(root: PathBuf, named: &[&Path]) -> Result<Folder> {
        let climbs =
            |path: &&Path| path.components().filter(|part| *part == Component::ParentDir).count();
        let current = (0..named.iter().map(climbs).max().unwrap_or(0))
            .fold(root.clone(), |folder, _| folder.join("_"));
        fs::create_dir_all(&current)?;
        Ok(Folder { root, current, copies: BTreeSet::new() })
    }

    /// Copies what is at `from`, if anything. Otherwise the program may mean to write there.
    fn copy(&mut self, from: &Path, to: &Path) -> Result<()> {
        let to = self.current.join(to);
        if let Some(parent) =
            to.parent().filter(|_| from.exists() || from.parent().is_some_and(Path::is_dir))
        {
            fs::create_dir_all(parent)?;
        }
        if !from.exists() {
            return Ok(());
        }
        let is_wanted = |entry: &walkdir::DirEntry| {
            entry.file_name() != ".git" && !entry.path().join("CACHEDIR.TAG").exists()
        };
        let entries = WalkDir::new(from).follow_links(true).into_iter().filter_entry(is_wanted);
        let entries = entries.take(MAX_COPIED_FILES + 1).collect::<walkdir::Result<Vec<_>>>()?;
        if entries.len() > MAX_COPIED_FILES {
            let cause = format!(
                "it has over {MAX_COPIED_FILES} files to copy for each run; an absolute path is passed as it is"
            );
            return Err(Error::Input { path: from.to_owned(), cause });
        }
        for entry in entries {
            let copy =
                if entry.depth() == 0 { to.clone() } else { to.join(relative(entry.path(), from)) };
            if entry.file_type().is_dir() {
                fs::create_dir_all(&copy)?;
            } else if entry.file_type().is_file() && !copy.exists() {
                // Under a coarse clock, a write just after the copy would leave its time as it is.
                let age = |_| system::open_for_times(&copy)?.set_modified(SystemTime::UNIX_EPOCH);
                fs::copy(entry.path(), &copy).and_then(age)?;
                self.copies.insert(copy.resolved()?);
            }
        }
        Ok(())
    }

    /// The files that were written or removed.
    fn changed(&self) -> Result<Vec<PathBuf>> {
        let mut changed: Vec<_> =
            self.copies.iter().filter(|copy| !copy.exists()).cloned().collect();
        for entry in WalkDir::new(&self.root) {
            let entry = entry?;
            let time = || entry.metadata().ok()?.modified().ok();
            if entry.file_type().is_file()
                && !(self.copies.contains(entry.path()) && time() == Some(SystemTime::UNIX_EPOCH))
            {
                changed.push(entry.into_path());
            }
        }
        Ok(changed)
    }
}
