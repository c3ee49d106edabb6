//! Builds both versions. The base is given the tests that the new version has added or edited, as far
//! as they compile there.

use super::request::{Diff, NewTests};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use value_spectra::internal::CaseId;
use value_spectra_instrument::experiment::{Graft, Spliced, grafts};
use value_spectra_runner::{Build, Result, Slot, Snapshot, can_confine};

/// Both versions, ready to run.
pub(super) struct Built {
    /// As they were built.
    pub versions: [Snapshot; 2],
    pub builds: [Build; 2],
    pub given: Given,
    /// Why the base was not given the new tests, where a reader should know.
    pub note: Option<String>,
}

/// The new version's test code that the base was given.
#[derive(Default)]
pub(super) struct Given {
    /// By the path of each function or test, from its crate's name: whether the base had none like it.
    names: BTreeMap<String, bool>,
    /// The packages in which any test may use some of it, such as an edited helper or a data file.
    packages: BTreeSet<String>,
}

impl Given {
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

impl Built {
    pub fn new(diff: &Diff<'_>) -> Result<Built> {
        let Diff { project, versions: [original, new], plan, .. } = *diff;
        let (mut base, mut given, mut note) = (original.clone(), Given::default(), None);
        if diff.new_tests == NewTests::WholeFolders {
            base.take_tests_from(new);
        }
        let new = new.following(&base);
        let has_new_tests = diff.new_tests == NewTests::WhereTheyCompile
            && plan.options.binary.is_none()
            && base.differing_paths(&new).any(|path| may_have_new_tests([&base, &new], path));
        let builds = if has_new_tests && (diff.is_unconfined || can_confine()) {
            let build = project.build(&new, Slot::New, &plan.options)?;
            (base, given) = give_tests(diff, &build)?.unwrap_or((base, given));
            [project.build(&base, Slot::Base, &plan.options)?, build]
        } else {
            note = has_new_tests.then(|| "added and edited tests did not run on the base, since this system cannot confine them; `--unconfined` runs them anyway".to_owned());
            project.build_both([&base, &new], &plan.options)?
        };
        if diff.new_tests == NewTests::WholeFolders
            && original.differing_paths(&base).next().is_some()
        {
            given.packages = all_packages(&builds[1]);
        }
        Ok(Built { versions: [base, new], builds, given, note })
    }
}

fn all_packages(build: &Build) -> BTreeSet<String> {
    build.tests.iter().map(|test| test.id.package.clone()).collect()
}

fn texts(versions: [&Snapshot; 2], path: &Path) -> [String; 2] {
    versions.map(|version| version.text(path).unwrap_or_default())
}

/// A quick look, which spares most edits a build of the new version before that of the base.
fn may_have_new_tests(versions: [&Snapshot; 2], path: &Path) -> bool {
    let has_grafts = |[before, now]: [String; 2]| {
        now.contains("test")
            && grafts(&before, &now, 2021, false).iter().any(|graft| !graft.is_frame)
    };
    versions[1].has(path)
        && path.extension().is_some_and(|ending| ending == "rs")
        && (path.to_string_lossy().contains("test") || has_grafts(texts(versions, path)))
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

/// The base with the new test code that compiles there, if any does. `build` is the new version's.
fn give_tests(diff: &Diff<'_>, build: &Build) -> Result<Option<(Snapshot, Given)>> {
    let Diff { project, versions: [base, new], plan, .. } = *diff;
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
    let is_test_data = |path: &&PathBuf| {
        path.iter().any(|part| part == "tests")
            && path.extension().is_none_or(|ending| ending != "rs" && ending != "toml")
    };
    let (mut with_data, data) =
        (base.clone(), Vec::from_iter(differing.into_iter().filter(is_test_data)));
    data.iter().for_each(|path| with_data.take_file_from(new, path));

    let mut builds_alone = false;
    while hosts.values().flat_map(|host| &host.grafts).any(|graft| !graft.is_frame) {
        project.progress.status("Building", &format!("{} with the new tests", base.label));
        let texts = hosts.iter().map(|(path, host)| (path.clone(), host.grafted().0)).collect();
        let Err(complaints) = project.experiment(&with_data, &texts, Slot::Base, &plan.options)?
        else {
            let mut given = given(&hosts, build);
            given.packages.extend(data.iter().take(1).flat_map(|_| all_packages(build)));
            return Ok(Some((project.with_texts(&with_data, &texts)?, given)));
        };
        let places = BTreeSet::from_iter(complaints.into_iter().flatten());
        let mut drop_where = |is_at_fault: &dyn Fn(&Graft, &RangeInclusive<u32>, &Path) -> bool| {
            hosts.iter_mut().fold(false, |any, (path, host)| {
                host.drop_where(|graft, lines| is_at_fault(graft, lines, path)) | any
            })
        };
        if drop_where(&|_, lines, path| {
            places.iter().any(|place| place.0 == path && lines.contains(&place.1))
        }) {
            continue;
        } else if !std::mem::replace(&mut builds_alone, true) {
            // The error may be in a function that has to be wrapped more lightly.
            project.build(base, Slot::Base, &plan.options)?;
        } else if !drop_where(&|graft, _, _| !graft.splice.bytes.is_empty())
            && !drop_where(&|_, _, path| places.iter().any(|place| place.0 == path))
        {
            break;
        }
    }
    Ok(None)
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
