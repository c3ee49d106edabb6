//! Makes a build with instrumented sources fail for a lint wherever plain cargo's would. Instrumenting may
//! silence one, so the compiler first checks the real sources of a crate that denies such a lint.

use crate::support::files::Resolve;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// What the compiler's wrapper says where that check fails. It has the form of a lint's error.
pub(super) const DENIED: &str = r#"{"message":"it fails a check of its real sources","code":{"code":"denied","explanation":null},"level":"error","spans":[],"children":[],"rendered":"error: it fails a check of its real sources\n"}"#;

/// The crates that make an error of a lint that instrumenting may silence.
#[derive(Serialize, Deserialize)]
pub(crate) enum Strict {
    /// A flag or a manifest does.
    All,
    /// Their sources do. These are their root files.
    Roots(BTreeSet<PathBuf>),
}

impl Strict {
    /// Whether the crate with this `root` file is one.
    pub(super) fn has(&self, root: &Path) -> bool {
        match self {
            Strict::All => true,
            Strict::Roots(roots) => root.resolved().map_or(true, |root| roots.contains(&root)),
        }
    }
}

/// Whether the `compiler` accepts a crate with cargo's `arguments`. It makes no code, and leaves nothing.
pub(super) fn passes_check(mut compiler: Command, arguments: &[OsString]) -> std::io::Result<bool> {
    let folder = tempfile::tempdir()?;
    // Some lints only run as that form is made.
    compiler.args(without_outputs(arguments)).args(["--emit=mir", "--out-dir"]).arg(folder.path());
    Ok(compiler.stdout(Stdio::null()).stderr(Stdio::null()).status()?.success())
}

fn without_outputs(arguments: &[OsString]) -> Vec<&OsString> {
    let starts =
        |word: &OsString, start: &str| word.as_encoded_bytes().starts_with(start.as_bytes());
    let (mut kept, mut words) = (Vec::new(), arguments.iter().peekable());
    while let Some(word) = words.next() {
        let is_state =
            word == "-C" && words.peek().is_some_and(|next| starts(next, "incremental="));
        if word == "--out-dir" || is_state {
            words.next();
        } else if !starts(word, "--emit=") {
            kept.push(word);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_check_writes_to_none_of_cargos_files() {
        let line =
            "a.rs --emit=dep-info,link -C opt-level=1 --out-dir deps -C incremental=i -L deps";
        let words = Vec::from_iter(line.split(' ').map(std::ffi::OsString::from));
        assert_eq!(super::without_outputs(&words), ["a.rs", "-C", "opt-level=1", "-L", "deps"]);
    }
}
