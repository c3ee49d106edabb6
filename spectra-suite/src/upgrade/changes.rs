//! Which dependency of the base became which of the new version.

use crate::diff::Diff;
use crate::edits::has_word;
use std::collections::BTreeSet;
use value_spectra_instrument::source::revealing_structs;
use value_spectra_runner::{Dependencies, Dependency, Result, Slot, cores, in_parallel};

pub(crate) struct Changes {
    /// Of the base, and of the new version.
    pub dependencies: [Dependencies; 2],
    /// Each is an index into both.
    pub upgrades: Vec<[usize; 2]>,
}

impl Changes {
    /// Cargo is only asked if the lockfiles differ, or if the answer `is_needed` anyway.
    pub fn between(diff: &Diff<'_>, is_needed: bool) -> Result<Option<Changes>> {
        let Diff { project, versions: [base, new], plan, .. } = *diff;
        let is_relocked = |path: &std::path::PathBuf| {
            path.ends_with("Cargo.lock") && base.has(path) && new.has(path)
        };
        if !is_needed && !base.differing_paths(new).any(is_relocked) {
            return Ok(None);
        }
        let dependencies = [
            project.dependencies(base, Slot::Base, &plan.options)?,
            project.dependencies(new, Slot::New, &plan.options)?,
        ];
        let [before, now] = dependencies.each_ref().map(|each| &each.all);
        let only = |own: &[Dependency], other: &[Dependency]| {
            Vec::from_iter(
                (0..own.len()).filter(|&at| other.iter().all(|each| !each.is_same_as(&own[at]))),
            )
        };
        let (gone, mut upgrades) = (only(before, now), Vec::new());
        for new in only(now, before) {
            // One user of a package may have moved on while another stays.
            let named = (0..before.len()).filter(|&old| before[old].name() == now[new].name());
            upgrades.extend(
                named
                    .min_by_key(|old| (!gone.contains(old), before[*old].distance(&now[new])))
                    .map(|old| [old, new]),
            );
        }
        Ok(Some(Changes { dependencies, upgrades }))
    }

    /// The two versions of the upgrade with this index.
    pub fn versions(&self, upgrade: usize) -> [&Dependency; 2] {
        [0, 1].map(|side| &self.dependencies[side].all[self.upgrades[upgrade][side]])
    }

    /// The structs of the upgraded packages whose `Debug` shows private fields.
    pub fn private_types(&self) -> Result<BTreeSet<String>> {
        let libraries = (0..self.upgrades.len())
            .flat_map(|upgrade| self.versions(upgrade))
            .filter_map(Dependency::library);
        let files = libraries.flat_map(|(folder, edition)| {
            walkdir::WalkDir::new(folder)
                .into_iter()
                .flatten()
                .map(move |entry| (entry.into_path(), edition))
        });
        let files = Vec::from_iter(
            files.filter(|file| file.0.extension().is_some_and(|ending| ending == "rs")),
        );
        let read = |(path, edition): &(std::path::PathBuf, u16)| {
            Result::Ok(revealing_structs(
                &std::fs::read_to_string(path).unwrap_or_default(),
                *edition,
            ))
        };
        Ok(in_parallel(&files, cores(), read)?.into_iter().flatten().collect())
    }

    /// The upgrades, those that `text` leads to in the fewest steps first; and how many it leads to.
    pub fn near(&self, text: &str) -> (Vec<usize>, usize) {
        let all = &self.dependencies[1].all;
        let mut order = Vec::from_iter(
            (0..all.len()).filter(|&at| all[at].aliases.iter().any(|alias| has_word(text, alias))),
        );
        for at in 0.. {
            let Some(&user) = order.get(at) else { break };
            order
                .extend(Vec::from_iter(all[user].uses.iter().filter(|used| !order.contains(used))));
        }
        let place = |upgrade: &usize| {
            order.iter().position(|&each| each == self.upgrades[*upgrade][1]).unwrap_or(usize::MAX)
        };
        let mut upgrades = Vec::from_iter(0..self.upgrades.len());
        upgrades.sort_by_key(place);
        let near = upgrades.partition_point(|upgrade| place(upgrade) < usize::MAX);
        (upgrades, near)
    }

    /// `chosen`, and each upgrade of a package that uses one of them, which may hold it in place.
    pub fn with_users(&self, chosen: &[usize]) -> Vec<usize> {
        let (all, mut found) = (&self.dependencies[1].all, chosen.to_vec());
        for at in 0.. {
            let Some(used) = found.get(at).map(|&upgrade| self.upgrades[upgrade][1]) else { break };
            found.extend(Vec::from_iter((0..self.upgrades.len()).filter(|user| {
                !found.contains(user) && all[self.upgrades[*user][1]].uses.contains(&used)
            })));
        }
        found
    }
}
