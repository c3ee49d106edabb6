//! Chooses the scripts to vary: the tests and doctests that come nearest an edit, and calls of the API.

use super::dictionary::{Dictionary, literal};
use super::privacy::{Access, access};
use crate::diff::Pass;
use crate::edits::{Part, has_word, words};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use value_spectra::internal::batch::Literal;
use value_spectra::internal::{CaseId, Function, Outcome, digest};
use value_spectra_instrument::explore::{
    Api, ApiFile, Home, Kind, Piece, Script, calls, doctests, tests,
};
use value_spectra_runner::SourceFile;

const MAX_TESTS: usize = 60;
const MAX_DOCTESTS: usize = 30;
/// The same for masked roots, whose search is short.
const MAX_LEAD_TESTS: usize = 12;
const MAX_LEAD_DOCTESTS: usize = 8;
/// A function from which it takes more calls than this to reach an edit is as far as any.
const FAR: u32 = 6;
/// The test program that is added to a package which has none to spare.
pub(super) const OWN_TARGET: &str = "explored";

/// What can be varied at one place of a script.
#[derive(Clone, Debug)]
pub(super) enum Hole {
    Literal {
        kind: Kind,
        usual: Literal,
    },
    /// The numbers of its ways. Of a statement, the first leaves it out.
    Choice {
        ways: Vec<u32>,
        usual: u32,
        is_statement: bool,
    },
}

pub(super) struct Seed {
    /// The test that it was made of, or what it calls.
    pub origin: String,
    pub is_test: bool,
    pub script: Script,
    pub home: Home,
    /// The file at whose end it goes: in the repository, and from the workspace's root.
    pub path: PathBuf,
    pub file: String,
    /// Its test program.
    pub target: CaseId,
}

impl Seed {
    /// Equal as long as its inputs mean the same.
    pub fn key(&self) -> u64 {
        digest(format!("{:?}", self.script.statements).as_bytes())
    }

    pub fn holes(&self) -> BTreeMap<u32, Hole> {
        let script = &self.script;
        let hole = |piece: &Piece| match piece {
            Piece::Slot(slot) if !script.broken.contains(&slot.number) => {
                Some((slot.number, Hole::Literal { kind: slot.kind, usual: literal(&slot.usual) }))
            }
            Piece::Choice(own) if script.ways(own).len() > 1 => Some((
                own.number,
                Hole::Choice {
                    ways: script.ways(own),
                    usual: script.usual(own),
                    is_statement: own.is_statement,
                },
            )),
            _ => None,
        };
        script.pieces().into_iter().filter_map(hole).collect()
    }
}

#[derive(Default)]
pub(super) struct Seeds {
    pub all: Vec<Seed>,
    pub dictionary: Dictionary,
    /// The types whose private parts were edited, or may hold a masked root's values. That their `Debug` differs is no finding.
    pub reshaped: BTreeSet<String>,
    /// See [`Api::generic`].
    pub generic: BTreeMap<String, usize>,
}

/// What the seeds are for.
struct Aim<'a> {
    /// The keys of the functions to come near.
    functions: &'a BTreeSet<&'a String>,
    /// They are masked roots, which only what a caller can do and see may show.
    is_leads: bool,
}

/// By the path of each function that both versions have, how many calls by name lie between it and the aim.
fn distances(pass: &Pass, aim: &Aim<'_>) -> BTreeMap<String, u32> {
    let functions =
        Vec::from_iter(pass.new.catalog.functions.iter().filter(|each| each.is_product()));
    let mut found = BTreeMap::new();
    let mut level =
        Vec::from_iter(functions.iter().filter(|each| aim.functions.contains(&each.key)));
    for distance in 0..FAR {
        let names = BTreeSet::from_iter(level.iter().map(|each| each.name()));
        found.extend(level.iter().map(|each| (&each.path, distance)));
        let calls = |each: &Function| words(&each.source).any(|word| names.contains(word));
        level = Vec::from_iter(
            functions.iter().filter(|each| !found.contains_key(&each.path) && calls(each)),
        );
    }
    let before = BTreeSet::from_iter(pass.base.functions.iter().map(|each| &each.path));
    let shared = functions.iter().filter(|each| before.contains(&each.path));
    shared.map(|each| (each.path.clone(), found.get(&each.path).copied().unwrap_or(FAR))).collect()
}

impl Seeds {
    /// Those that come nearest any edit.
    pub fn choose(pass: &Pass, parts: &[Part]) -> Seeds {
        let functions = &parts.iter().flat_map(|part| &part.users).collect();
        Seeds::aimed(&Aim { functions, is_leads: false }, pass, parts)
    }

    /// Those that may reach the `functions` with these keys through the public API.
    pub fn through(functions: &BTreeSet<&String>, pass: &Pass, parts: &[Part]) -> Seeds {
        Seeds::aimed(&Aim { functions, is_leads: true }, pass, parts)
    }

    /// Only the tests that run any of the `functions` with these keys.
    pub fn of_tests(functions: &BTreeSet<&String>, pass: &Pass, parts: &[Part]) -> Seeds {
        let aim = &Aim { functions, is_leads: true };
        Seeds::from_tests(aim, pass, parts, &distances(pass, aim))
    }

    fn from_tests(
        aim: &Aim<'_>,
        pass: &Pass,
        parts: &[Part],
        distances: &BTreeMap<String, u32>,
    ) -> Seeds {
        let mut seeds = Seeds::default();
        for part in parts {
            seeds.dictionary.near.read(&part.source.lexed.text[part.bytes.clone()]);
            let edits = part.edits.iter().flat_map(|edit| {
                edit.literals.iter().flatten().cloned().chain(part.source.lexed.excerpt(edit.lines))
            });
            edits.for_each(|code| seeds.dictionary.edits.read(&code));
        }
        for (file, text) in files(pass, |_| true) {
            let tests = text.find("#[test]").map_or("", |at| {
                text[at..].trim_end().strip_suffix('}').filter(|_| !file.is_test).unwrap_or(&text)
            });
            seeds.dictionary.read_test(if file.is_test { &text } else { tests });
        }
        seeds.add_tests(aim, pass, distances);
        seeds
    }

    fn aimed(aim: &Aim<'_>, pass: &Pass, parts: &[Part]) -> Seeds {
        let distances = distances(pass, aim);
        let mut seeds = Seeds::from_tests(aim, pass, parts, &distances);
        let edited = BTreeSet::from_iter(
            parts
                .iter()
                .filter_map(|part| Some(&pass.new.sources.get(&part.source.name)?.target.package)),
        );
        let packages = BTreeSet::from_iter(
            pass.new.tests.iter().map(|test| &test.id.package).chain(edited.iter().copied()),
        );
        for package in
            packages.into_iter().filter(|package| edited.is_empty() || edited.contains(package))
        {
            seeds.add_library(aim, pass, &library(pass, package), &distances);
        }
        seeds
    }

    /// Each next test is one that comes near what the others do not.
    fn add_tests(&mut self, aim: &Aim<'_>, pass: &Pass, distances: &BTreeMap<String, u32>) {
        let functions =
            BTreeMap::from_iter(pass.new.catalog.functions.iter().map(|each| (&each.key, each)));
        let (mut scripts, mut apis, mut candidates) =
            (BTreeMap::new(), BTreeMap::new(), Vec::new());
        for test in pass
            .comparison
            .tests
            .iter()
            .filter(|test| test.base == Outcome::Passed && test.new.ran() && !test.flaky)
        {
            let called = Vec::from_iter(
                pass.called
                    .get(&test.id)
                    .into_iter()
                    .flatten()
                    .filter_map(|key| functions.get(key).copied()),
            );
            if aim.is_leads && !called.iter().any(|each| aim.functions.contains(&each.key)) {
                continue;
            }
            let own = called.iter().find(|each| {
                each.is_test
                    && each.parent.is_none()
                    && each.path.ends_with(&format!("::{}", test.id.name))
            });
            let Some((own, file)) =
                own.and_then(|own| Some((own, pass.new.sources.get(&own.file)?)))
            else {
                continue;
            };
            let read =
                || tests(&pass.versions[1].text(&file.path).unwrap_or_default(), file.edition);
            let Some((script, home)) =
                scripts.entry(&own.file).or_insert_with(read).remove(&own.line)
            else {
                continue;
            };
            let near = called
                .iter()
                .filter(|each| each.is_product())
                .map(|each| (&each.key, distances.get(&each.path).copied().unwrap_or(0)));
            let seed = Seed {
                origin: test.label.clone(),
                is_test: true,
                script,
                home,
                path: file.path.clone(),
                file: own.file.clone(),
                target: test.id.clone(),
            };
            let package = &test.id.package;
            let api = apis.entry(package).or_insert_with(|| api(pass, &library(pass, package), 1));
            let furthest = if aim.is_leads { Access::Public } else { Access::Private };
            if pass.versions[0].has(&seed.path)
                && seed.holes().values().any(|hole| matches!(hole, Hole::Literal { .. }))
                && access(pass, (&test.id, &seed.script, &seed.home), &called, &api.private)
                    <= furthest
            {
                candidates.push((seed, Vec::from_iter(near)));
            }
        }
        let mut uses = BTreeMap::<&String, u32>::new();
        let most = if aim.is_leads { MAX_LEAD_TESTS } else { MAX_TESTS };
        for _ in 0..most.min(candidates.len()) {
            let worth = |near: &[(&String, u32)]| {
                near.iter()
                    .map(|(key, distance)| {
                        0.125f64.powi(*distance as i32)
                            / f64::from(uses.get(key).unwrap_or(&0) + 1).powi(2)
                    })
                    .sum::<f64>()
            };
            let best = (0..candidates.len())
                .max_by(|&a, &b| worth(&candidates[a].1).total_cmp(&worth(&candidates[b].1)));
            let (seed, near) = candidates.remove(best.unwrap_or_default());
            near.into_iter().for_each(|(key, _)| *uses.entry(key).or_default() += 1);
            self.all.push(seed);
        }
    }

    fn add_library(
        &mut self,
        aim: &Aim<'_>,
        pass: &Pass,
        files: &[(&SourceFile, String)],
        distances: &BTreeMap<String, u32>,
    ) {
        let Some((path, file, target)) = host(pass, files) else { return };
        let (before, api) = (api(pass, files, 0), api(pass, files, 1));
        for (own, other) in [(&before, &api), (&api, &before)] {
            self.reshaped.extend(
                own.layouts
                    .iter()
                    .filter(|(name, layout)| {
                        aim.is_leads || other.layouts.get(*name) != Some(layout)
                    })
                    .map(|each| each.0.clone()),
            );
        }
        self.generic.extend(api.generic.clone());
        let mut examples =
            Vec::from_iter(files.iter().flat_map(|(file, text)| doctests(text, file.edition)));
        examples.iter().for_each(|example| self.dictionary.read_test(&example.0));
        examples.sort_by_cached_key(|(text, _)| {
            distances
                .iter()
                .filter(|each| has_word(text, each.0.rsplit("::").next().unwrap_or_default()))
                .map(|each| *each.1)
                .min()
                .unwrap_or(FAR)
        });
        let examples = examples
            .into_iter()
            .take(if aim.is_leads { MAX_LEAD_DOCTESTS } else { MAX_DOCTESTS })
            .map(|(_, script)| ("a doctest".to_owned(), script));
        for (origin, script) in
            calls(&api, &|path| distances.get(path).copied(), &self.dictionary.examples)
                .into_iter()
                .chain(examples)
        {
            self.all.push(Seed {
                origin,
                is_test: false,
                script,
                home: Home::default(),
                path: path.clone(),
                file: file.clone(),
                target: target.clone(),
            });
        }
    }
}

/// The `chosen` files of the new version, each with its text.
fn files(pass: &Pass, chosen: impl Fn(&SourceFile) -> bool) -> Vec<(&SourceFile, String)> {
    let own = pass.new.sources.values().filter(|file| chosen(file));
    own.filter_map(|file| Some((file, pass.versions[1].text(&file.path)?))).collect()
}

fn library<'p>(pass: &'p Pass, package: &str) -> Vec<(&'p SourceFile, String)> {
    files(pass, |file| file.target.package == package && file.target.kind == "lib" && !file.is_test)
}

/// What the library with these `files` makes public in one version.
fn api(pass: &Pass, files: &[(&SourceFile, String)], version: usize) -> Api {
    let texts = Vec::from_iter(
        files.iter().filter_map(|(file, _)| Some((file, pass.versions[version].text(&file.path)?))),
    );
    Api::read(&Vec::from_iter(texts.iter().map(|(file, text)| ApiFile {
        text,
        edition: file.edition,
        module: &file.module,
    })))
}

/// The integration test that takes a library's scripts: the smallest that was built, or else a new one.
fn host(pass: &Pass, files: &[(&SourceFile, String)]) -> Option<(PathBuf, String, CaseId)> {
    let (name, root) = pass.new.sources.iter().find(|(_, file)| {
        files.first().is_some_and(|own| own.0.target == file.target) && !file.module.contains("::")
    })?;
    let is_built = |file: &SourceFile| {
        pass.new.tests.iter().any(|test| {
            CaseId { name: String::new(), ..test.id.clone() } == file.target
                && test.shares_process_with(test)
        })
    };
    let spare = pass.new.sources.iter().filter(|(_, file)| {
        file.target.package == root.target.package
            && file.target.kind == "test"
            && !file.module.contains("::")
            && is_built(file)
            && pass.versions[0].has(&file.path)
    });
    if let Some((name, file)) =
        spare.min_by_key(|(_, file)| pass.versions[1].text(&file.path).map(|text| text.len()))
    {
        return Some((file.path.clone(), name.clone(), file.target.clone()));
    }
    let depth = root
        .path
        .ancestors()
        .position(|folder| pass.versions[1].has(&folder.join("Cargo.toml")))?;
    let (own, steps) = (format!("tests/{OWN_TARGET}.rs"), Vec::from_iter(name.split('/')));
    let file = [&steps[..steps.len().saturating_sub(depth)], &[&own]].concat().join("/");
    Some((
        root.path.ancestors().nth(depth)?.join(own),
        file,
        CaseId { target: OWN_TARGET.to_owned(), kind: "test".to_owned(), ..root.target.clone() },
    ))
}
