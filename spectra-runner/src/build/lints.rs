//! Whether lints count in a build, and which crates deny one that instrumenting may silence.

use super::instrument::Sources;
use super::strict::Strict;
use super::toolchain::Toolchain;
use crate::support::files::Resolve;
use cargo_metadata::Metadata;
use value_spectra_instrument::source::may_hide_lint;

/// Whether a lint that the sources deny fails a build.
#[derive(Clone, Copy, Hash, PartialEq)]
pub enum Lints {
    /// It does, as under cargo.
    On,
    /// It does not. An old revision may deny what today's compiler warns of.
    Off,
}

pub(super) fn strict_crates(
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
    let denying = sources
        .files
        .values()
        .filter(|file| file.outline.as_ref().map_or(true, |outline| outline.denies_hidden_lint));
    Strict::Roots(denying.flat_map(|file| &file.uses).flat_map(|by| by.target.resolved()).collect())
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
    fn a_manifest_denies_in_two_tables_and_two_forms() {
        let manifests = [
            "[lints.rust]\nunused = 'deny'",
            "[workspace.lints.rust]\ndead-code = { level = 'forbid', priority = 1 }",
            "[lints.rust]\nunused = 'warn'\nunsafe-code = 'deny'\n[lints.clippy]\nall = 'deny'",
        ];
        assert_eq!(manifests.map(super::is_denied_in), [true, true, false]);
    }
}
