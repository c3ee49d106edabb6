//! Gives the base the tests that the new version has added or edited, as far as they compile there.

use super::request::Diff;
use crate::edits::has_word;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use value_spectra::internal::CaseId;
use value_spectra_instrument::experiment::{Graft, Spliced, grafts};
use value_spectra_runner::{Build, Options, Result, Slot, Snapshot};

const TEST_FOLDERS: [&str; 4] = ["tests", "snapshots", "testdata", "test_data"];

/// The new version's test code that the base was given.
#[derive(Clone, Default)]
pub(super) struct Given {
    /// By the path of each function or test, from its crate's name: whether the base had none like it.
    names: BTreeMap<String, bool>,
    /// The packages in which any test may use some of it, such as an edited helper or a data file.
    packages: BTreeSet<String>,
}

impl Given {
    /// For a base on which any test may be one of `new`.
    pub fn everywhere(new: &Build) -> Given {
        Given { packages: all_packages(new), ..Given::default() }
    }

    /// Whether this very test was given to the base, and if so, whether it is new.
    pub fn is_added(&self, test: &CaseId) -> Option<bool> {
        paths_of(test).iter().find_map(|path| self.names.get(path)).copied()
    }

    /// Whether the function with this path was.
    pub fn has(&self, path: &str) -> bool {
        self.names.contains_key(path)
    }

    /// A phrase on any of it that is more than whole tests, and so hides a change from the comparer.
    pub fn wide_change(&self) -> Option<&str> {
        (!self.packages.is_empty()).then_some("code or data that several tests may use has changed")
    }

    /// Whether `test` may run any of it.
    pub fn may_reach(&self, test: &CaseId) -> bool {
        self.is_added(test).is_some() || self.packages.contains(&test.package)
    }
}

/// The paths by which the code of a test may go. An attribute may make several tests of one function.
fn paths_of(test: &CaseId) -> [String; 2] {
    let path = format!("{}::{}", test.target.replace('-', "_"), test.name);
    let outer = path.rsplit_once("::").map_or("", |split| split.0).to_owned();
    [path, outer]
}

fn all_packages(build: &Build) -> BTreeSet<String> {
    build.tests.iter().map(|test| test.id.package.clone()).collect()
}

fn texts(versions: [&Snapshot; 2], path: &Path) -> [String; 2] {
    versions.map(|version| version.text(path).unwrap_or_default())
}

/// A quick look, which spares most edits a build of the new version before that of the base.
pub(super) fn may_have_new_tests(versions: [&Snapshot; 2], path: &Path) -> bool {
    let has_grafts = |[before, now]: [String; 2]| {
        now.contains("test")
            && grafts(&before, &now, 2021, false).iter().any(|graft| !graft.is_frame)
    };
    let is_code = || {
        path.extension().is_some_and(|ending| ending == "rs")
            && (path.to_string_lossy().contains("test") || has_grafts(texts(versions, path)))
    };
    versions[1].has(path) && (is_test_data(path) || is_code())
}

/// Whether a file may hold what tests are given or expect, as a snapshot does.
fn is_test_data(path: &Path) -> bool {
    let folders = path.parent().into_iter().flatten();
    folders.filter_map(|name| name.to_str()).any(|name| TEST_FOLDERS.contains(&name))
        && path.extension().is_none_or(|ending| ending != "rs")
        && !path.ends_with("Cargo.toml")
        && !path.ends_with("Cargo.lock")
}

/// One file of the base, and what it is given.
struct Host {
    text: String,
    module: String,
    package: String,
    grafts: Vec<Graft>,
}

impl Host {
    /// Its text, and the lines of each graft in that.
    fn grafted(&self) -> (String, Vec<RangeInclusive<u32>>) {
        let splices = Vec::from_iter(self.grafts.iter().map(|graft| graft.splice.on_own_lines()));
        let whole = Spliced::new(&self.text, 0..self.text.len(), &splices);
        let lines = (0..splices.len()).map(|index| whole.lines_of_splice(index)).collect();
        (whole.text, lines)
    }

    /// Returns whether there were any to drop.
    fn drop_where(&mut self, is_at_fault: impl Fn(&Graft, &RangeInclusive<u32>) -> bool) -> bool {
        let (before, mut lines) = (self.grafts.len(), self.grafted().1.into_iter());
        self.grafts.retain(|graft| {
            lines.next().is_some_and(|own| graft.is_frame || !is_at_fault(graft, &own))
        });
        self.grafts.len() < before
    }
}

/// The new version's test code, on its way to the base.
pub(super) struct NewTestCode<'a> {
    diff: &'a Diff<'a>,
    /// That of the new version.
    build: &'a Build,
    hosts: BTreeMap<PathBuf, Host>,
    /// The base, with the new version's data files for tests.
    with_data: Snapshot,
    has_data: bool,
}

impl<'a> NewTestCode<'a> {
    pub fn find(diff: &'a Diff<'a>, build: &'a Build) -> NewTestCode<'a> {
        let [base, new] = diff.versions;
        let differing = Vec::from_iter(base.differing_paths(new).filter(|path| new.has(path)));
        let mut hosts = BTreeMap::new();
        for file in build.sources.values() {
            if differing.contains(&&file.path) && (file.is_test || base.has(&file.path)) {
                let [text, now] = texts([base, new], &file.path);
                let grafts = grafts(&text, &now, file.edition, file.is_test);
                let (module, package) = (file.module.clone(), file.target.package.clone());
                let host = Host { text, module, package, grafts };
                hosts.extend((!host.grafts.is_empty()).then(|| (file.path.clone(), host)));
            }
        }
        let (mut data, others): (Vec<_>, Vec<_>) =
            differing.into_iter().partition(|path| is_test_data(path));
        // Where only data has changed, the versions would be one.
        data.truncate(if others.is_empty() { 0 } else { data.len() });
        let mut with_data = base.clone();
        data.iter().for_each(|path| with_data.take_file_from(new, path));
        NewTestCode { diff, build, hosts, with_data, has_data: !data.is_empty() }
    }

    fn grafts(&self) -> impl Iterator<Item = &Graft> {
        self.hosts.values().flat_map(|host| &host.grafts).filter(|graft| !graft.is_frame)
    }

    fn texts(&self) -> BTreeMap<PathBuf, String> {
        self.hosts.iter().map(|(path, host)| (path.clone(), host.grafted().0)).collect()
    }

    /// Whether any of it has this `word`.
    pub fn names(&self, word: &str) -> bool {
        self.grafts().any(|graft| has_word(&graft.splice.text, word))
    }

    /// The base with all of it, if there is any.
    pub fn give_all(&self) -> Result<Option<(Snapshot, Given)>> {
        if self.grafts().next().is_none() && !self.has_data {
            return Ok(None);
        }
        let mut given = given(&self.hosts, self.build);
        given.packages.extend(all_packages(self.build).into_iter().filter(|_| self.has_data));
        Ok(Some((self.diff.project.with_texts(&self.with_data, &self.texts())?, given)))
    }

    /// The base with as much of it as compiles in `slot`, if any does.
    pub fn give_what_compiles(
        mut self,
        slot: Slot,
        options: &Options,
    ) -> Result<Option<(Snapshot, Given)>> {
        let Diff { project, versions: [base, _], .. } = *self.diff;
        let mut builds_alone = false;
        while self.grafts().next().is_some() {
            project.progress.status("Building", &format!("{} with the new tests", base.label));
            let Err(complaints) =
                project.experiment(&self.with_data, &self.texts(), slot, options)?
            else {
                return self.give_all();
            };
            let places = BTreeSet::from_iter(complaints.into_iter().flatten());
            let mut drop_where =
                |is_at_fault: &dyn Fn(&Graft, &RangeInclusive<u32>, &Path) -> bool| {
                    self.hosts.iter_mut().fold(false, |any, (path, host)| {
                        host.drop_where(|graft, lines| is_at_fault(graft, lines, path)) | any
                    })
                };
            if drop_where(&|_, lines, path| {
                places.iter().any(|place| place.0 == path && lines.contains(&place.1))
            }) {
                continue;
            } else if !std::mem::replace(&mut builds_alone, true) {
                // The error may be in a function that has to be wrapped more lightly.
                project.build(base, slot, options)?;
            } else if !drop_where(&|graft, _, _| !graft.splice.bytes.is_empty())
                && !drop_where(&|_, _, path| places.iter().any(|place| place.0 == path))
            {
                return Ok(None);
            }
        }
        self.hosts.clear();
        self.give_all()
    }
}

fn given(hosts: &BTreeMap<PathBuf, Host>, new: &Build) -> Given {
    let tests = BTreeSet::from_iter(new.tests.iter().flat_map(|test| paths_of(&test.id)));
    let functions =
        BTreeSet::from_iter(new.catalog.functions.iter().map(|function| &function.path));
    let mut given = Given::default();
    for (host, graft) in
        hosts.values().flat_map(|host| host.grafts.iter().map(move |each| (host, each)))
    {
        let names = Vec::from_iter(graft.names.iter().map(|name| host.module.clone() + name));
        let is_added = graft.splice.bytes.is_empty();
        // An added helper or import is only used by other new code. A macro's call may write any test.
        let is_for_new_code = is_added && names.iter().all(|name| functions.contains(name));
        if !is_for_new_code && !names.iter().any(|name| tests.contains(name)) {
            given.packages.insert(host.package.clone());
        }
        given.names.extend(names.into_iter().map(|name| (name, is_added)));
    }
    given
}
