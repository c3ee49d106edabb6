//! Which packages an edit can reach, so that `--affected` need not build the others.

use super::modules;
use super::options::Options;
use super::site::Site;
use crate::checkout::{Project, Slot, Snapshot};
use crate::error::Result;
use cargo_metadata::{Metadata, Package};
use std::collections::BTreeSet;

impl Project<'_> {
    /// `options` without the selected packages that neither have an edited source nor use a package that
    /// has; and the names of those. Any other kind of change may reach them all.
    pub fn without_unreached(
        &self,
        [base, new]: [&Snapshot; 2],
        options: &Options,
    ) -> Result<(Options, Vec<String>)> {
        let has = |start: &str| options.cargo.iter().any(|flag| flag.starts_with(start));
        let all = (options.clone(), vec![]);
        // Cargo refuses a feature or a target that none of the remaining packages has.
        let is_general = |flag: &String| flag == "--tests" || flag == "--all-targets";
        if has("--package")
            || has("--features")
            || options.binary.is_some()
            || options.doc
            || !options.targets.iter().all(is_general)
        {
            return Ok(all);
        }
        let Site { metadata, scratch, .. } = &Site::lay(self, new, Slot::LightNew, options)?;
        if metadata.workspace_members.len() == 1 {
            return Ok(all);
        }
        let files = modules::find(metadata, |_| true, new, scratch, &mut Default::default())?;
        let mut edited = BTreeSet::new();
        for path in base.differing_paths(new) {
            let Some(file) = files.get(path) else { return Ok(all) };
            edited.extend(file.uses.iter().map(|by| metadata.packages[by.package].name.as_str()));
        }
        let reached = with_dependents(edited, metadata);
        let selected = options.selected(metadata).into_iter();
        let (kept, left_out): (Vec<_>, Vec<_>) =
            selected.partition(|package| reached.contains(package.name.as_str()));
        if kept.is_empty() || left_out.is_empty() {
            return Ok(all);
        }
        let mut narrowed = options.clone();
        narrowed.cargo.retain(|flag| flag != "--workspace" && !flag.starts_with("--exclude="));
        narrowed.cargo.extend(kept.iter().map(|package| format!("--package={}", package.name)));
        Ok((narrowed, left_out.iter().map(|package| package.name.to_string()).collect()))
    }
}

fn with_dependents<'m>(
    mut reached: BTreeSet<&'m str>,
    metadata: &'m Metadata,
) -> BTreeSet<&'m str> {
    for _ in &metadata.packages {
        let depends = |package: &&Package| {
            package.dependencies.iter().any(|each| reached.contains(each.name.as_str()))
        };
        reached.extend(Vec::from_iter(
            metadata.packages.iter().filter(depends).map(|package| package.name.as_str()),
        ));
    }
    reached
}
