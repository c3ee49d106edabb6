//! What this program does when cargo starts it under another name.
//!
//! As cargo's rustc wrapper, it lets every crate find the recorder. As cargo's runner, it reports
//! how cargo would have started a test, so that we can start each one in the same way. As rustdoc, it
//! makes doctests cheaper.

use super::strict::{self, Strict};
use crate::error::Result;
use crate::support::files::{self, Resolve};
use crate::support::system;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::sync::Mutex;

pub(crate) const WRAPPER: &str = "spectra-rustc";
pub(crate) const PROBE: &str = "spectra-probe";
pub(crate) const DOC_WRAPPER: &str = "spectra-rustdoc";
/// The rustdoc that cargo would have started.
pub(crate) const INNER_RUSTDOC: &str = "SPECTRA_INNER_RUSTDOC";
/// Set, with the recorder, where a lint is to fail the build as it does under plain cargo. It holds
/// the [`Strict`] crates, as JSON.
pub(crate) const KEEPS_LINTS: &str = "SPECTRA_KEEPS_LINTS";
/// The folder of the recorder's builds, which has one folder for each platform.
pub(crate) const RECORDER: &str = "SPECTRA_RECORDER";
/// Set where test programs are to be linked to our harness.
pub(crate) const ORDERED: &str = "SPECTRA_ORDERED";
pub(crate) const RECORDER_CRATE: &str = "__spectra";
pub(crate) const HARNESS_CRATE: &str = "__spectra_harness";
/// Set, with no recorder, where the wrapper is only to turn lints off.
pub(crate) const NO_LINTS: &str = "SPECTRA_NO_LINTS";
/// The wrapper that the user configured.
pub(crate) const INNER_WRAPPER: &str = "SPECTRA_INNER_WRAPPER";
/// The file that rustdoc's output goes to. Doctests are kept beside it.
pub(crate) const DOCTEST_LOG: &str = "SPECTRA_DOCTEST_LOG";
/// Set where only doctests are to run. It holds the user's own runner, as JSON.
pub(crate) const DOCTEST_RUNNER: &str = "SPECTRA_DOCTEST_RUNNER";
/// Starts a probe's line of output.
pub(crate) const MARK: &str = "spectra-launch:";
/// The recorder's folder for crates that are built without `--target`.
pub(crate) const HOST: &str = "host";

/// The [`Redirects`], as JSON.
pub(crate) const REDIRECTS: &str = "SPECTRA_REDIRECTS";

/// The copies that the compiler gets in the place of the files that cargo names.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Redirects {
    /// By the root file that cargo names, that of the copy.
    pub roots: BTreeMap<PathBuf, PathBuf>,
    /// The copies' files are named from here, as the workspace's own are.
    pub workspace: PathBuf,
    /// A scratch tree, and its shadow.
    pub shadow: Option<[PathBuf; 2]>,
}

impl Redirects {
    /// Returns the root file that cargo named, if the compiler gets its shadow.
    fn apply(&self, words: &mut Vec<OsString>) -> std::io::Result<Option<PathBuf>> {
        let here = env::current_dir()?;
        if let Some([tree, shadow]) = &self.shadow {
            let counterpart = |path: &Path| Some(shadow.join(path.strip_prefix(tree).ok()?));
            // A link there leads back to a file that is not instrumented.
            let root = words.iter().enumerate().find_map(|(at, word)| {
                let copy = counterpart(&here.join(word)).filter(|copy| files::is_source(copy))?;
                copy.resolved().is_ok_and(|real| real.starts_with(shadow)).then_some((at, copy))
            });
            let Some((at, copy)) = root else { return Ok(None) };
            let original = here.join(&words[at]);
            let (from, to) =
                match counterpart(&here).filter(|_| Path::new(&words[at]).is_relative()) {
                    Some(folder) => (folder, Path::new("")),
                    None => (shadow.clone(), tree.as_path()),
                };
            words[at] = copy.into();
            words.push(format!("--remap-path-prefix={}={}", from.display(), to.display()).into());
            return Ok(Some(original));
        }
        let Some((at, copy)) = words
            .iter()
            .enumerate()
            .find_map(|(at, word)| Some((at, self.roots.get(&here.join(word))?)))
        else {
            return Ok(None);
        };
        words[at] = copy.into();
        words.push(format!("--remap-path-prefix={}=", self.workspace.display()).into());
        // Experiments build it many times, which cargo does not expect of a dependency.
        let output = words
            .iter()
            .skip_while(|word| *word != "--out-dir")
            .nth(1)
            .map(|folder| Path::new(folder).with_file_name("incremental"));
        words.extend(output.map(|folder| format!("-Cincremental={}", folder.display()).into()));
        Ok(None)
    }
}

/// How cargo starts a test program.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Launch {
    pub program: PathBuf,
    pub folder: PathBuf,
    /// Its whole environment.
    pub variables: Vec<(OsString, OsString)>,
}

/// Gives this program its other names in `folder`.
pub(crate) fn install(folder: &Path) -> Result<()> {
    // Both versions may be building at once. Where a link is a copy, as on Windows, one that runs cannot be replaced.
    static INSTALLED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    let mut installed = INSTALLED.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    for name in [WRAPPER, PROBE, DOC_WRAPPER] {
        let place = folder.join(name).with_extension(env::consts::EXE_EXTENSION);
        if !(installed.contains(&place) && place.exists()) {
            files::link(&env::current_exe()?, &place)?;
            installed.push(place);
        }
    }
    Ok(())
}

/// The file of the recorder as a shared library.
pub(crate) fn shared_recorder() -> String {
    format!("{}{RECORDER_CRATE}{}", env::consts::DLL_PREFIX, env::consts::DLL_SUFFIX)
}

pub(crate) fn recorder_flags(folder: &Path) -> Vec<String> {
    let forms =
        [format!("lib{RECORDER_CRATE}.rlib"), shared_recorder()].map(|name| folder.join(name));
    let externs = forms
        .iter()
        .filter(|file| file.exists())
        .map(|file| format!("--extern={RECORDER_CRATE}={}", file.display()));
    externs.chain([format!("-Ldependency={}", folder.display())]).collect()
}

/// Does a shim's job, if this process was started as one.
pub fn run_as_shim() -> Option<ExitCode> {
    let mut arguments = env::args_os();
    let result = match Path::new(&arguments.next()?).file_stem()?.to_str()? {
        WRAPPER => wrap(arguments.collect()),
        DOC_WRAPPER => merge_doctests(arguments.collect()),
        PROBE if let Ok(runner) = env::var(DOCTEST_RUNNER) => {
            run_if_doctest(&runner, arguments.collect())
        }
        PROBE => probe(arguments.next()?.into()),
        _ => return None,
    };
    Some(result.unwrap_or_else(|error| {
        eprintln!("error: spectra could not start the program that cargo asked for: {error}");
        ExitCode::FAILURE
    }))
}

/// `words` are the compiler and its arguments.
fn wrap(mut words: Vec<OsString>) -> std::io::Result<ExitCode> {
    // Where a command line would be too long, cargo puts the arguments in a file, one to a line.
    let file = words.last().and_then(|word| word.to_str()?.strip_prefix('@')).map(PathBuf::from);
    let mut arguments = words.split_off(if file.is_some() { words.len() - 1 } else { 1 });
    if let Some(file) = &file {
        arguments = fs_err::read_to_string(file)?.lines().map(OsString::from).collect();
    }
    if let Some(check) = adapt(&mut arguments)?
        && !strict::passes_check(command_of(words.iter().cloned()), &check)?
    {
        eprintln!("{}", strict::DENIED);
        return Ok(ExitCode::FAILURE);
    }
    if let Some(file) = file {
        fs_err::write(&file, arguments.join("\n".as_ref()).as_encoded_bytes())?;
        arguments = vec![format!("@{}", file.display()).into()];
    }
    let wrapper = env::var_os(INNER_WRAPPER).filter(|wrapper| !wrapper.is_empty());
    hand_over(&mut command_of(wrapper.into_iter().chain(words).chain(arguments)))
}

/// Changes the compiler's arguments. Returns those of a check to make first, if the crate needs one.
fn adapt(words: &mut Vec<OsString>) -> std::io::Result<Option<Vec<OsString>>> {
    let mut given = words.clone();
    let value = |flag: &str| given.iter().skip_while(|word| *word != flag).nth(1).cloned();
    // Cargo also asks the compiler about itself, under the crate name `___`.
    let Some(recorder) =
        env::var_os(RECORDER).filter(|_| value("--crate-name").is_some_and(|name| name != "___"))
    else {
        if env::var_os(NO_LINTS).is_some() {
            turn_lints_off(words);
        }
        return Ok(None);
    };
    let built = value("--target")
        .map(|platform| Path::new(&recorder).join(platform))
        .filter(|folder| folder.is_dir());
    let folder = built.unwrap_or_else(|| Path::new(&recorder).join(HOST));
    words.extend(recorder_flags(&folder).into_iter().map(OsString::from));
    let redirects = env::var(REDIRECTS).ok().map(|text| serde_json::from_str(&text)).transpose()?;
    let redirects: Redirects = redirects.unwrap_or_default();
    let shadowed = redirects.apply(words)?;
    if env::var_os(ORDERED).is_some() && words.iter().any(|word| word == "--test") {
        words.push(format!("--extern=test={}/lib{HARNESS_CRATE}.rlib", folder.display()).into());
    }
    // Nobody debugs these builds. Cargo is not told, so that the user's builds of dependencies fit.
    if env::var_os(value_spectra::internal::variable::TREE.trim_end_matches('\0')).is_none() {
        words.extend(["-Cdebuginfo=0", "-Cstrip=debuginfo"].map(OsString::from));
    }
    match (env::var(KEEPS_LINTS).ok(), shadowed) {
        _ if is_tests_own(value("--crate-name")) => {}
        // An old revision may deny what today's compiler warns of, and so may any crate our code.
        (None, _) => turn_lints_off(words),
        (Some(_), None) => {}
        (Some(strict), Some(root)) if serde_json::from_str::<Strict>(&strict)?.has(&root) => {
            turn_lints_off(words);
            // The crates that it uses may be instrumented.
            given.push(format!("-Ldependency={}", folder.display()).into());
            return Ok(Some(given));
        }
        (Some(_), Some(_)) => words.push("--allow=warnings".into()),
    }
    Ok(None)
}

/// Has rustdoc build all doctests as one program, as it does by itself from edition 2024 on. Each
/// still runs in a process of its own. Where that does not work, they are built one by one.
fn merge_doctests(words: Vec<OsString>) -> std::io::Result<ExitCode> {
    let rustdoc =
        || command_of(env::var_os(INNER_RUSTDOC).into_iter().chain(words.iter().cloned()));
    let mut merged = rustdoc();
    merged.args(["-Zunstable-options", "--merge-doctests=yes"]).env("RUSTC_BOOTSTRAP", "1");
    // The program that runs them needs these unstable features. No doctest may use others.
    merged.arg("--doctest-build-arg=-Zallow-features=test,rustc_attrs,coverage_attribute");
    let output = merged.stdout(Stdio::inherit()).output()?;
    if output.status.success()
        || !String::from_utf8_lossy(&output.stderr).contains("merge-doctests")
    {
        std::io::stderr().write_all(&output.stderr)?;
        return Ok(ExitCode::from(u8::from(!output.status.success())));
    }
    hand_over(&mut rustdoc())
}

fn turn_lints_off(words: &mut Vec<OsString>) {
    if !words.iter().any(|word| word.as_encoded_bytes().starts_with(b"--cap-lints")) {
        words.extend(["--cap-lints", "allow"].map(OsString::from));
    }
}

fn command_of(mut words: impl Iterator<Item = OsString>) -> Command {
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words);
    command
}

fn hand_over(command: &mut Command) -> std::io::Result<ExitCode> {
    Ok(ExitCode::from(system::become_command(command)?.code().unwrap_or(1) as u8))
}

/// Cargo has no flag for just the doctests that it runs by default. So it is asked for all its tests,
/// and the programs in its target folder are passed over here.
fn run_if_doctest(runner: &str, words: Vec<OsString>) -> std::io::Result<ExitCode> {
    let target = env::var_os("CARGO_TARGET_DIR").unwrap_or_default();
    if words.first().is_some_and(|program| Path::new(program).starts_with(target)) {
        return Ok(ExitCode::SUCCESS);
    }
    let runner: Vec<OsString> = serde_json::from_str(runner)?;
    let mut command = command_of(runner.into_iter().chain(words));
    for (name, _) in env::vars_os().filter(|variable| variable.1 == PROBE) {
        command.env_remove(name);
    }
    hand_over(command.env_remove(DOCTEST_RUNNER))
}

/// Whether a test is compiling code of its own, of which it may expect a lint.
fn is_tests_own(name: Option<OsString>) -> bool {
    let in_tree = |tree: OsString| {
        let tree = tree.to_string_lossy();
        env::var_os("CARGO_MANIFEST_DIR")
            .is_some_and(|package| tree.lines().any(|tree| Path::new(&package).starts_with(tree)))
    };
    let tree = env::var_os(value_spectra::internal::variable::TREE.trim_end_matches('\0'));
    tree.is_some_and(|tree| !in_tree(tree) || env::var_os("CARGO_CRATE_NAME") != name)
}

fn probe(mut program: PathBuf) -> std::io::Result<ExitCode> {
    let mut output: Box<dyn Write> = Box::new(std::io::stdout());
    if let Some(log) = env::var_os(DOCTEST_LOG).map(PathBuf::from) {
        // rustdoc deletes the program as soon as it has run.
        let kept = log
            .with_file_name(format!("doctest-{}", log.metadata()?.len()))
            .with_extension(env::consts::EXE_EXTENSION);
        std::fs::copy(&program, &kept)?;
        program = kept;
        output = Box::new(std::fs::OpenOptions::new().append(true).open(log)?);
    }
    let launch =
        Launch { program, folder: env::current_dir()?, variables: env::vars_os().collect() };
    writeln!(output, "{MARK}{}", serde_json::to_string(&launch)?)?;
    Ok(ExitCode::SUCCESS)
}
