//! Gives the base the tests that the new version has added or edited, as far as they compile there.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use value_spectra::internal::CaseId;
use value_spectra_instrument::experiment::{Graft, grafts};
use value_spectra_runner::{Options, Project, Result, Slot, Snapshot};

/// The base version, with the new version's tests.
pub(super) struct Lent {
    pub base: Snapshot,
    /// The base as it is.
    pub original: Snapshot,
    /// By the path of each item that the base was given, from its crate's name: whether it is new.
    names: BTreeMap<String, bool>,
}

/// One file of the base, and what it is given.
struct Host {
    text: String,
    module: String,
    grafts: Vec<Graft>,
}

impl Host {
    /// Its text, and the lines of each graft in that.
    fn grafted(&self) -> (String, Vec<RangeInclusive<u32>>) {
        let (mut text, mut lines, mut copied, mut line) = (String::new(), Vec::new(), 0, 1);
        let mut write = |part: &str| {
            text.extend([part, "\n"]);
            let first = line;
            line += part.matches('\n').count() as u32 + 1;
            first..=line - 1
        };
        for Graft { splice, .. } in &self.grafts {
            write(&self.text[copied..splice.bytes.start]);
            lines.push(write(&splice.text));
            copied = splice.bytes.end;
        }
        write(&self.text[copied..]);
        (text, lines)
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

impl Lent {
    /// The base as it is.
    pub fn nothing(base: &Snapshot) -> Lent {
        Lent { base: base.clone(), original: base.clone(), names: BTreeMap::new() }
    }

    pub fn new(
        project: &Project<'_>,
        [base, new]: [&Snapshot; 2],
        options: &Options,
    ) -> Result<Lent> {
        let differing = Vec::from_iter(base.differing_paths(new).filter(|path| new.has(path)));
        let texts = |path: &Path| [base, new].map(|version| version.text(path).unwrap_or_default());
        let may_have_tests = |path: &&PathBuf| {
            let is_source = path.extension().is_some_and(|ending| ending == "rs");
            let has_grafts = |[before, now]: [String; 2]| {
                now.contains("test")
                    && grafts(&before, &now, 2021, false).iter().any(|graft| !graft.is_frame)
            };
            is_source && (path.to_string_lossy().contains("test") || has_grafts(texts(path)))
        };
        if options.binary.is_some() || !differing.iter().any(may_have_tests) {
            return Ok(Lent::nothing(base));
        }
        let build = project.build(new, Slot::New, options)?;

        let mut hosts = BTreeMap::new();
        for file in build.sources.values().filter(|file| {
            differing.contains(&&file.path) && (file.is_test || base.has(&file.path))
        }) {
            let [text, now] = texts(&file.path);
            let mut grafts = grafts(&text, &now, file.edition, file.is_test);
            grafts.sort_by_key(|graft| (graft.splice.bytes.start, graft.splice.bytes.end));
            hosts.extend(
                (!grafts.is_empty()).then(|| {
                    (file.path.clone(), Host { text, module: file.module.clone(), grafts })
                }),
            );
        }
        let mut stocked = base.clone();
        let is_fixture = |path: &&&PathBuf| {
            path.iter().any(|part| part == "tests")
                && path.extension().is_none_or(|ending| ending != "rs" && ending != "toml")
        };
        differing.iter().filter(is_fixture).for_each(|path| stocked.take_file_from(new, path));
        let mut builds_alone = false;
        while hosts.values().flat_map(|host| &host.grafts).any(|graft| !graft.is_frame) {
            project.progress.status("Building", &format!("{} with the new tests", base.label));
            let texts = hosts.iter().map(|(path, host)| (path.clone(), host.grafted().0)).collect();
            let Err(complaints) = project.experiment(&stocked, &texts, Slot::Base, options)? else {
                let names = hosts
                    .values()
                    .flat_map(|host| host.grafts.iter().map(move |graft| (host, graft)));
                let names = names.flat_map(|(host, graft)| {
                    graft
                        .names
                        .iter()
                        .map(|name| (host.module.clone() + name, graft.splice.bytes.is_empty()))
                });
                return Ok(Lent {
                    base: project.with_texts(&stocked, &texts)?,
                    original: base.clone(),
                    names: names.collect(),
                });
            };
            let places = BTreeSet::from_iter(complaints.into_iter().flatten());
            let mut drop_where =
                |is_at_fault: &dyn Fn(&Graft, &RangeInclusive<u32>, &Path) -> bool| {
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
                project.build(base, Slot::Base, options)?;
            } else if !drop_where(&|graft, _, _| !graft.splice.bytes.is_empty())
                && !drop_where(&|_, _, path| places.iter().any(|place| place.0 == path))
            {
                break;
            }
        }
        Ok(Lent::nothing(base))
    }

    /// Whether the base was given this test, and if so, whether it is new.
    pub fn is_added(&self, test: &CaseId) -> Option<bool> {
        let path = format!("{}::{}", test.target.replace('-', "_"), test.name);
        // An attribute may make several tests of one function.
        self.names.get(&path).or_else(|| self.names.get(path.rsplit_once("::")?.0)).copied()
    }

    /// Whether the base was given the function with this path.
    pub fn has(&self, path: &str) -> bool {
        self.names.contains_key(path)
    }
}
