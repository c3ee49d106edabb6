//! Undoes some upgrades in a scratch tree, with the commands that a user would run.

use super::dependencies::{Dependencies, Dependency};
use super::options::Options;
use super::site::Site;
use crate::checkout::{Project, Slot, Snapshot};
use crate::error::Result;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// A version with some upgrades undone.
pub struct Downgraded {
    /// Its files.
    pub snapshot: Snapshot,
    /// What was done, in order: commands, and sentences that start with `#`.
    pub steps: Vec<String>,
}

/// Gives each entry for `name` in a manifest's tables of dependencies and patches what `before` has there.
fn restore(now: &mut toml::Table, before: &toml::Table, name: &str, is_list: bool) -> Vec<String> {
    let is_meant = |key: &str, entry: &toml::Value| {
        entry.get("package").and_then(toml::Value::as_str).unwrap_or(key) == name
    };
    let mut restored = Vec::new();
    if is_list {
        now.retain(|key, entry| {
            let is_added = is_meant(key, entry) && !before.contains_key(key);
            restored.extend(is_added.then(|| format!("no `{key}`")));
            !is_added
        });
        for (key, entry) in before.iter().filter(|each| is_meant(each.0, each.1)) {
            restored.extend(
                (now.insert(key.clone(), entry.clone()).as_ref() != Some(entry))
                    .then(|| format!("`{key} = {entry}`")),
            );
        }
        return restored;
    }
    for (key, inner) in now.iter_mut().filter_map(|(key, inner)| Some((key, inner.as_table_mut()?)))
    {
        let earlier = before.get(key).and_then(toml::Value::as_table).cloned().unwrap_or_default();
        if key == "patch" {
            for (source, list) in
                inner.iter_mut().filter_map(|(source, list)| Some((source, list.as_table_mut()?)))
            {
                restored.extend(restore(
                    list,
                    &earlier
                        .get(source)
                        .and_then(toml::Value::as_table)
                        .cloned()
                        .unwrap_or_default(),
                    name,
                    true,
                ));
            }
        } else {
            restored.extend(restore(inner, &earlier, name, key.ends_with("dependencies")));
        }
    }
    restored
}

impl Project<'_> {
    /// The new version with each of `upgrades`, a pair of base and new, undone; unless cargo refuses that.
    pub fn downgrade(
        &self,
        [base, new]: [&Snapshot; 2],
        known: &Dependencies,
        upgrades: &[[&Dependency; 2]],
        options: &Options,
    ) -> Result<Option<Downgraded>> {
        let (mut mixed, mut steps, mut texts) =
            (new.clone(), Vec::new(), BTreeMap::<PathBuf, String>::new());
        for path in base.differing_paths(new).filter(|path| path.ends_with("Cargo.toml")) {
            let [Some(before), Some(mut now)] =
                [base, new].map(|version| version.text(path)?.parse::<toml::Table>().ok())
            else {
                continue;
            };
            if known.all.iter().any(|each| each.inside.as_deref() == path.parent()) {
                continue;
            }
            let restored = Vec::from_iter(
                upgrades.iter().flat_map(|[_, new]| restore(&mut now, &before, new.name(), false)),
            );
            texts.extend((!restored.is_empty()).then(|| (path.clone(), now.to_string())));
            steps.extend(
                restored
                    .into_iter()
                    .map(|entry| format!("# in {}, go back to {entry}", path.display())),
            );
        }
        // Cargo takes whichever version a vendored folder has, whatever `--precise` says.
        for ([_, now], folder) in
            upgrades.iter().filter_map(|pair| Some((pair, pair[0].inside.as_ref()?)))
        {
            for own in now.inside.iter().chain([folder]) {
                mixed.take_folder_from(base, own, own);
            }
            steps.push(format!("# restore {} from {}", folder.display(), base.label));
        }
        let mixed = self.with_texts(&mixed, &texts)?;
        let is_binding = |flag: &String| flag == "--locked" || flag == "--frozen";
        let options = Options {
            cargo_global: options
                .cargo_global
                .iter()
                .filter(|flag| !is_binding(flag))
                .cloned()
                .collect(),
            ..options.clone()
        };
        let site = Site::lay(self, &mixed, Slot::New, &options)?;
        let lock = site.metadata.workspace_root.join("Cargo.lock").into_std_path_buf();
        let read = || std::fs::read_to_string(&lock);
        if !steps.is_empty() {
            // A requirement that has moved back may admit only a yanked version, which cargo takes if it is locked.
            let earlier = base.text(&known.workspace.join("Cargo.lock")).unwrap_or_default();
            if !site.cargo().update(&["--workspace"])? {
                fs_err::write(&lock, earlier)?;
                // That undoes every upgrade, which only says something if all were to be undone.
                let is_undone = |each: &Dependency| {
                    versions(&read().unwrap_or_default(), each.name())
                        .iter()
                        .all(|locked| locked.1 != each.precise())
                };
                let is_chosen =
                    |each: &Dependency| upgrades.iter().any(|pair| pair[1].name() == each.name());
                if !site.cargo().update(&["--workspace"])?
                    || known
                        .all
                        .iter()
                        .any(|each| !each.aliases.is_empty() && is_undone(each) && !is_chosen(each))
                {
                    return Ok(None);
                }
            }
        }
        steps.extend((!steps.is_empty()).then(|| "cargo update --workspace".to_owned()));
        let mut left = upgrades.to_vec();
        // An upgrade may be held in place by another, which has to move back first.
        loop {
            let (before, mut refused) = (left.len(), Vec::new());
            for [old, new] in left {
                let locked = versions(&read()?, new.name());
                let moved = locked
                    .iter()
                    .find(|each| each.1 == new.precise())
                    .or(locked.first().filter(|_| locked.len() == 1));
                let Some((version, _)) = moved.filter(|each| each.1 != old.precise()) else {
                    continue;
                };
                let spec = if locked.len() > 1 {
                    format!("{}@{version}", new.name())
                } else {
                    new.name().to_owned()
                };
                match site.cargo().update(&[&spec, "--precise", &old.precise()])? {
                    true => steps.push(format!("cargo update {spec} --precise {}", old.precise())),
                    false => refused.push([old, new]),
                }
            }
            if refused.is_empty() {
                let snapshot = self
                    .with_texts(&mixed, &[(known.workspace.join("Cargo.lock"), read()?)].into())?;
                return Ok(Some(Downgraded { snapshot, steps }));
            } else if refused.len() == before {
                return Ok(None);
            }
            left = refused;
        }
    }
}

/// Each version of `name` in a lockfile, and what `--precise` calls it.
fn versions(lock: &str, name: &str) -> Vec<(String, String)> {
    let packages = super::catalog::locked(lock).into_iter().filter(|package| package.name == name);
    packages
        .map(|package| {
            (package.version.clone(), package.commit().unwrap_or(&package.version).to_owned())
        })
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_entries_of_one_package_go_back() {
        let manifest = |a: &str, patch: &str| {
            format!(
                "[dependencies]\nb = '{a}'\n[target.x.dev-dependencies]\nold = {{ package = 'a', version = '{a}' }}\n{patch}"
            )
        };
        let (before, mut now) = (
            manifest("1", "").parse().unwrap(),
            manifest("2", "[patch.crates-io]\na.path = 'a'").parse().unwrap(),
        );
        assert_eq!(super::restore(&mut now, &before, "a", false).len(), 2);
        assert_eq!(
            now,
            manifest("1", "[patch.crates-io]").replacen("'1'", "'2'", 1).parse().unwrap()
        );
    }
}
