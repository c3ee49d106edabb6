//! Dependencies are not instrumented, so the base starts from the builds that the new version made of them.

use super::catalog::locked;
use super::options::Options;
use super::version::Build;
use crate::checkout::{Project, Scratch, Slot, Snapshot};
use crate::error::{Doing, Result};
use crate::support::files::relative;
use crate::support::parallel::{cores, in_parallel};
use std::fs;
use std::path::Path;
use walkdir::WalkDir;

/// With fewer, it is quicker to build both versions at once.
const WORTH_SHARING: usize = 4;

/// Whether a file or folder of a build with this name belongs to the package `name`.
fn is_of(file: &str, name: &str) -> bool {
    let (file, name) = (file.replace('-', "_"), name.replace('-', "_"));
    let is_hash = |rest: &str| {
        rest.split('.').next().is_some_and(|hash| {
            hash.len() == 16 && hash.bytes().all(|digit| digit.is_ascii_hexdigit())
        })
    };
    let is_own = |file: &str| {
        file == name
            || file.strip_prefix(&name).and_then(|rest| rest.strip_prefix('_')).is_some_and(is_hash)
    };
    is_own(&file) || file.strip_prefix("lib").is_some_and(is_own)
}

impl Project<'_> {
    /// Builds the base version and the new one: in turn where that spares dependencies, and else at
    /// once, since one build seldom keeps the cores busy.
    pub fn build_both(&self, [base, new]: [&Snapshot; 2], options: &Options) -> Result<[Build; 2]> {
        if self.is_worth_sharing(new)? {
            let new = self.build(new, Slot::New, options)?;
            self.share_dependencies(&new)?;
            return Ok([self.build(base, Slot::Base, options)?, new]);
        }
        let versions = [(new, Slot::New), (base, Slot::Base)];
        let job =
            |&(snapshot, slot): &(&Snapshot, Slot)| Result::Ok(self.build(snapshot, slot, options));
        let mut builds =
            in_parallel(&versions, options.build_jobs.map_or_else(cores, usize::from), job)?
                .into_iter();
        let [new, base] = [(); 2].map(|()| builds.next().expect("each version has a result"));
        let new = new?;
        Ok([base?, new])
    }

    /// Whether the base has no build yet, and would gain from the dependencies of `new`.
    fn is_worth_sharing(&self, new: &Snapshot) -> Result<bool> {
        let lock = self
            .manifest
            .ancestors()
            .skip(1)
            .find_map(|folder| new.text(&folder.join("Cargo.lock")));
        let count =
            locked(&lock.unwrap_or_default()).iter().filter(|package| !package.is_local()).count();
        Ok(count >= WORTH_SHARING && !self.base_scratch()?.stamp().exists())
    }

    fn base_scratch(&self) -> Result<Scratch> {
        Ok(Scratch::new(&self.store.subfolder(Slot::Base.name())?, &self.repository.root))
    }

    /// Gives the base, if it has no build yet, copies of what `new` has built from registries and git.
    /// Cargo goes by times for a package at a path, and could take the other version's build of one.
    pub fn share_dependencies(&self, new: &Build) -> Result<()> {
        let (from, to) = (&new.scratch, self.base_scratch()?);
        let lock = fs::read_to_string(from.tree.join(&new.workspace).join("Cargo.lock"))
            .unwrap_or_default();
        let (local, others): (Vec<_>, Vec<_>) =
            locked(&lock).into_iter().partition(|package| package.is_local());
        if to.stamp().exists() || others.is_empty() {
            return Ok(());
        }
        let own = Vec::from_iter(
            local
                .iter()
                .map(|package| &*package.name)
                .chain(new.tests.iter().map(|test| &*test.id.target))
                .collect::<std::collections::BTreeSet<_>>(),
        );
        let is_shared = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            !matches!(&*name, "incremental" | "tmp") && !own.iter().any(|own| is_of(&name, own))
        };
        for entry in WalkDir::new(&from.target).min_depth(1).into_iter().filter_entry(is_shared) {
            let entry = entry.doing("read", &from.target)?;
            let place = to.target.join(relative(entry.path(), &from.target));
            match entry.file_type() {
                kind if kind.is_dir() => fs::create_dir_all(&place),
                kind if kind.is_file() => copy_with_time(entry.path(), &place),
                _ => fs::read_link(entry.path())
                    .and_then(|target| crate::support::system::symlink(&target, &place)),
            }
            .doing("write", &place)?;
        }
        fs::copy(from.stamp(), to.stamp()).map(drop).doing("write", to.stamp())
    }
}

/// Cargo builds a package again if one that it uses is newer.
fn copy_with_time(from: &Path, to: &Path) -> std::io::Result<()> {
    let (mut original, mut copy) = (fs::File::open(from)?, fs::File::create(to)?);
    let known = original.metadata()?;
    std::io::copy(&mut original, &mut copy)?;
    copy.set_modified(known.modified()?)?;
    copy.set_permissions(known.permissions())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_packages_files_are_told_from_those_of_one_with_a_longer_name() {
        let files = [
            "my-app",
            "my-app-0123456789abcdef",
            "libmy_app-0123456789abcdef.rlib",
            "my-app-core-0123456789abcdef",
        ];
        assert_eq!(files.map(|file| super::is_of(file, "my-app")), [true, true, true, false]);
    }
}
