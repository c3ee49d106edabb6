//! Makes a build with instrumented sources fail for a lint wherever plain cargo's would. Instrumenting may
//! silence one, so the compiler first checks the real sources of a crate that denies such a lint.

use super::instrument::Sources;
use super::toolchain::Toolchain;
use crate::support::files::Resolve;
use cargo_metadata::Metadata;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use value_spectra_instrument::source::may_hide_lint;

/// What the compiler's wrapper says where that check fails. It has the form of a lint's error.
pub(super) const DENIED: &str = r#"{"message":"it fails a check of its real sources","code":{"code":"denied","explanation":null},"level":"error","spans":[],"children":[],"rendered":"error: it fails a check of its real sources\n"}"#;

/// Whether a lint that the sources deny fails a build.
#[derive(Clone, Copy, Hash, PartialEq)]
pub enum Lints {
    /// It does, as under cargo.
    On,
    /// It does not. An old revision may deny what today's compiler warns of.
    Off,
}

/// The crates that make an error of a lint that instrumenting may silence.
#[derive(Serialize, Deserialize)]
pub(crate) enum Strict {
    /// A flag or a manifest does.
    All,
    /// Their sources do. These are their root files.
    Roots(BTreeSet<PathBuf>),
}

impl Strict {
    pub(super) fn find(
        sources: &Sources<'_>,
        metadata: &Metadata,
        toolchain: &Toolchain,
    ) -> Strict {
        let is_denial = |flag: &String| {
            ["-D", "-F", "--deny", "--forbid"].iter().any(|start| flag.starts_with(start))
        };
        let manifests = metadata.packages.iter().map(|package| package.manifest_path.clone());
        let mut manifests = manifests.chain([metadata.workspace_root.join("Cargo.toml")]);
        if toolchain.rustflags.iter().any(is_denial)
            || manifests
                .any(|path| fs_err::read_to_string(path).map_or(true, |text| is_denied_in(&text)))
        {
            return Strict::All;
        }
        let denying = sources.files.values().filter(|file| {
            file.outline.as_ref().map_or(true, |outline| outline.denies_hidden_lint)
        });
        Strict::Roots(
            denying.flat_map(|file| &file.uses).flat_map(|by| by.target.resolved()).collect(),
        )
    }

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

fn is_denied_in(manifest: &str) -> bool {
    let manifest = toml::Value::Table(manifest.parse().unwrap_or_default());
    let tables = [Some(&manifest), manifest.get("workspace")].into_iter().flatten();
    let mut lints =
        tables.filter_map(|table| table.get("lints")?.get("rust")?.as_table()).flatten();
    lints.any(|(lint, setting)| {
        let level = setting.get("level").unwrap_or(setting).as_str();
        may_hide_lint(lint) && matches!(level, Some("deny" | "forbid"))
    })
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

    #[test]
    fn a_manifest_denies_in_two_tables_and_two_forms() {
        let manifests = [
            "[lints.rust]\nunused = 'deny'",
            "[workspace.lints.rust]\ndead-code = { level = 'forbid', priority = 1 }",
            "[lints.rust]\nunused = 'warn'\nunsafe-code = 'deny'\n[lints.clippy]\nall = 'deny'",
        ];
        assert_eq!(manifests.map(super::is_denied_in), [true, true, false]);
    }
}
