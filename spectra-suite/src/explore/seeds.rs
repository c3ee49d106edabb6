//! Chooses the scripts to vary: the tests and doctests that come nearest an edit, calls of the API, and programs.

use super::dictionary::Dictionary;
use super::distance::{Distances, FAR};
use super::library::{api, files, host, integration_test, library, roots, std_imports};
use super::privacy::{Access, access};
use super::seed::{Hole, Host, Seed};
use crate::diff::Pass;
use crate::edits::{Part, has_word};
use std::collections::{BTreeMap, BTreeSet};
use value_spectra::internal::{CaseId, Function, Outcome};
use value_spectra_compare::internal::Test as Compared;
use value_spectra_instrument::explore::{Samples, Test, calls, doctests, program, tests};

const MAX_TESTS: usize = 60;
const MAX_DOCTESTS: usize = 30;
/// The same for masked roots, whose search is short.
const MAX_LEAD_TESTS: usize = 12;
const MAX_LEAD_DOCTESTS: usize = 8;
/// So many tests are watched as they start a program.
const MAX_STARTERS: usize = 40;

#[derive(Default)]
pub(super) struct Seeds {
    pub all: Vec<Seed>,
    /// The tests that start a program. How they do is varied, in the place of their own literals.
    pub starters: Vec<CaseId>,
    pub dictionary: Dictionary,
    /// The keys of the unedited functions whose comparisons steer the search too.
    pub guards: BTreeSet<String>,
    /// The types whose private parts were edited, or may hold a masked root's values. That their `Debug` differs is no finding.
    pub reshaped: BTreeSet<String>,
    /// By a generic type's name, how many of its parameters have no default.
    pub generic: BTreeMap<String, usize>,
}

/// What the seeds are for.
struct Aim<'a> {
    pass: &'a Pass,
    /// The keys of the functions to come near.
    functions: &'a BTreeSet<&'a String>,
    distances: Distances<'a>,
    samples: &'a Samples,
    /// They are masked roots, which only what a caller can do and see may show.
    is_leads: bool,
}

/// A test that passes on the base, and the functions that it calls.
struct Ran<'p> {
    test: &'p Compared,
    called: Vec<&'p Function>,
}

impl<'a> Aim<'a> {
    fn new(
        pass: &'a Pass,
        functions: &'a BTreeSet<&'a String>,
        samples: &'a Samples,
        is_leads: bool,
    ) -> Aim<'a> {
        Aim { pass, functions, distances: Distances::to(pass, functions), samples, is_leads }
    }

    fn tests(&self) -> Vec<Ran<'a>> {
        let pass = self.pass;
        let functions =
            BTreeMap::from_iter(pass.new.catalog.functions.iter().map(|each| (&each.key, each)));
        let passing = pass
            .comparison
            .tests
            .iter()
            .filter(|test| test.base == Outcome::Passed && test.new.ran() && !test.flaky);
        let ran = passing.map(|test| {
            let keys = pass.called.get(&test.id).into_iter().flatten();
            Ran { test, called: keys.filter_map(|key| functions.get(key).copied()).collect() }
        });
        let is_through =
            |ran: &Ran<'_>| ran.called.iter().any(|each| self.functions.contains(&each.key));
        ran.filter(|ran| !self.is_leads || is_through(ran)).collect()
    }

    /// Up to `most` of the `candidates`, each with what it calls. Each next one comes near what the others do not.
    fn nearest<T>(&self, candidates: Vec<(T, &[&Function])>, most: usize) -> Vec<T> {
        let weights = |called: &[&'_ Function]| {
            let product = called.iter().filter(|each| each.is_product());
            let distance =
                |each: &Function| self.distances.shared.get(&*each.path).copied().unwrap_or(0);
            // Otherwise the test that calls the most would be first, however far all of that is.
            let near = product.filter(|each| distance(each) < FAR || called.len() < MAX_TESTS);
            Vec::from_iter(
                near.map(|each| (each.key.clone(), 0.125f64.powi(distance(each) as i32))),
            )
        };
        let mut candidates =
            Vec::from_iter(candidates.into_iter().map(|(own, called)| (own, weights(called))));
        let (mut uses, mut chosen) = (BTreeMap::<String, u32>::new(), Vec::new());
        for _ in 0..most.min(candidates.len()) {
            let worth = |(key, weight): &(String, f64)| {
                weight / f64::from(uses.get(key).unwrap_or(&0) + 1).powi(2)
            };
            let worths = candidates.iter().map(|each| each.1.iter().map(worth).sum::<f64>());
            let best = worths.enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
            let (own, near) = candidates.remove(best.unwrap_or_default().0);
            near.into_iter().for_each(|(key, _)| *uses.entry(key).or_default() += 1);
            chosen.push(own);
        }
        chosen
    }
}

impl Seeds {
    /// Those that come nearest any edit.
    pub fn choose(pass: &Pass, parts: &[Part], samples: &Samples) -> Seeds {
        let functions = &parts.iter().flat_map(|part| &part.users).collect();
        let aim = &Aim::new(pass, functions, samples, false);
        let (mut seeds, mut tests) = (Seeds::default(), aim.tests());
        seeds.add_programs(aim, parts, &mut tests);
        seeds.add_tests(aim, parts, &tests);
        seeds.add_libraries(aim, parts);
        seeds
    }

    /// Those that may reach the `functions` with these keys through the public API.
    pub fn through(
        functions: &BTreeSet<&String>,
        pass: &Pass,
        parts: &[Part],
        samples: &Samples,
    ) -> Seeds {
        let (aim, mut seeds) = (&Aim::new(pass, functions, samples, true), Seeds::default());
        seeds.add_tests(aim, parts, &aim.tests());
        seeds.add_libraries(aim, parts);
        seeds
    }

    /// Only the tests that run any of the `functions` with these keys.
    pub fn of_tests(functions: &BTreeSet<&String>, pass: &Pass, parts: &[Part]) -> Seeds {
        let samples = &Samples::default();
        let (aim, mut seeds) = (&Aim::new(pass, functions, samples, true), Seeds::default());
        seeds.add_tests(aim, parts, &aim.tests());
        seeds
    }

    /// Whether two seeds only differ in their own inputs.
    pub fn are_alike(&self, one: usize, other: usize) -> bool {
        let [name, other_name] =
            [one, other].map(|seed| self.all[seed].program.as_ref().map(|own| &own.0));
        one == other || (name.is_some() && name == other_name)
    }

    /// Adds a seed for each program that may run an edit, and takes the `tests` that start one.
    fn add_programs(&mut self, aim: &Aim<'_>, parts: &[Part], tests: &mut Vec<Ran<'_>>) {
        let (pass, mut starters) = (aim.pass, Vec::new());
        for (name, root) in roots(pass).filter(|(_, file)| file.target.kind == "bin") {
            let is_main =
                |each: &Function| each.file == *name && each.is_product() && each.name() == "main";
            let Some(main) = pass.new.catalog.functions.iter().find(|each| is_main(each)) else {
                continue;
            };
            let starts = |ran: &Ran<'_>| ran.called.iter().any(|each| is_main(each));
            let is_near = edited_packages(pass, parts).contains(&root.target.package)
                || aim.distances.shared.get(&*main.path).is_some_and(|&distance| distance < FAR)
                || tests
                    .iter()
                    .filter(|ran| starts(ran))
                    .flat_map(|ran| &ran.called)
                    .any(|each| aim.functions.contains(&each.key));
            let Some(host) = integration_test(pass, name, root).filter(|_| is_near) else {
                continue;
            };
            let (name, (script, holes)) = (&root.target.target, program(&root.target.target));
            let seed = Seed::new(format!("the program {name}"), script, host);
            self.all.push(Seed { program: Some((name.clone(), holes)), ..seed });
            // A test that talks to its program over a socket cannot be replaced by one run of that.
            let talks = |ran: &Ran<'_>| {
                ran.called
                    .iter()
                    .any(|each| each.is_product() && has_word(&each.source, "TcpListener"))
            };
            starters.extend(tests.extract_if(.., |ran| starts(ran) && !talks(ran)));
        }
        let candidates =
            starters.iter().map(|ran| (ran.test.id.clone(), &ran.called[..])).collect();
        self.starters = aim.nearest(candidates, MAX_STARTERS);
    }

    fn add_tests(&mut self, aim: &Aim<'_>, parts: &[Part], ran: &[Ran<'_>]) {
        let (pass, mut scripts) = (aim.pass, scripts(aim, ran));
        let (mut apis, mut candidates) = (BTreeMap::new(), Vec::new());
        for Ran { test, called } in ran {
            let is_own = |(file, own): &(&String, Test)| match own.line {
                Some(line) => called
                    .iter()
                    .any(|each| each.is_test && each.line == line && each.file == **file),
                None => {
                    let file = &pass.new.sources[*file];
                    file.target.package == test.id.package
                        && format!("{}::{}", file.module, own.path)
                            .split_once("::")
                            .is_some_and(|path| path.1 == test.id.name)
                }
            };
            let Some(at) = scripts.iter().position(is_own) else { continue };
            let (name, Test { mut script, home, .. }) = scripts.swap_remove(at);
            script.imports += std_imports(pass, &test.id);
            let host = Host { target: test.id.clone(), ..Host::of(name, &pass.new.sources[name]) };
            let seed = Seed { is_test: true, home, ..Seed::new(test.label.clone(), script, host) };
            let package = &test.id.package;
            let api = apis.entry(package).or_insert_with(|| api(pass, &library(pass, package), 1));
            let furthest = if aim.is_leads { Access::Public } else { Access::Private };
            let is_value = |hole: &Hole| !matches!(hole, Hole::Choice { is_statement: true, .. });
            if pass.versions[0].has(&seed.host.path)
                && seed.holes().values().any(is_value)
                && access(pass, (&test.id, &seed.script, &seed.home), called, &api.private)
                    <= furthest
            {
                candidates.push((seed, &called[..]));
            }
        }
        self.all
            .extend(aim.nearest(candidates, if aim.is_leads { MAX_LEAD_TESTS } else { MAX_TESTS }));
        self.fill_dictionary(aim, parts);
    }

    fn fill_dictionary(&mut self, aim: &Aim<'_>, parts: &[Part]) {
        for part in parts {
            self.dictionary.near.read(&part.source.lexed.text[part.bytes.clone()]);
            let edits = part.edits.iter().flat_map(|edit| {
                edit.literals.iter().flatten().cloned().chain(part.source.lexed.excerpt(edit.lines))
            });
            edits.for_each(|code| self.dictionary.edits.read(&code));
        }
        for guard in aim.distances.guards() {
            self.dictionary.guards.read(&guard.source);
            self.guards.insert(guard.key.clone());
        }
        // A large suite has more literals than are kept, so those of the nearest tests go first.
        for hole in
            self.all.iter().filter(|seed| seed.is_test).flat_map(|seed| seed.holes().into_values())
        {
            if let Hole::Literal { usual, .. } = hole {
                self.dictionary.tests.add(&usual);
            }
        }
        for (file, text) in files(aim.pass, |_| true) {
            let tests = text.find("test]").and_then(|at| text[..at].rfind("#[")).map_or("", |at| {
                text[at..].trim_end().strip_suffix('}').filter(|_| !file.is_test).unwrap_or(&text)
            });
            self.dictionary.read_test(if file.is_test { &text } else { tests });
        }
    }

    fn add_libraries(&mut self, aim: &Aim<'_>, parts: &[Part]) {
        let mut packages = edited_packages(aim.pass, parts);
        if packages.is_empty() {
            packages.extend(aim.pass.new.tests.iter().map(|test| &test.id.package));
        }
        packages.into_iter().for_each(|package| self.add_library(aim, package));
    }

    fn add_library(&mut self, aim: &Aim<'_>, package: &str) {
        let (pass, distances, files) =
            (aim.pass, &aim.distances.shared, &library(aim.pass, package));
        let Some((host, imports)) = host(pass, package) else { return };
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
        let mut examples = Vec::from_iter(
            files.iter().flat_map(|(file, text)| doctests(text, file.edition, aim.samples)),
        );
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
        let distance = |path: &str| distances.get(path).copied();
        let calls = calls(&api, &distance, &self.dictionary.examples, aim.samples);
        for (origin, mut script) in calls.into_iter().chain(examples) {
            script.imports += &imports;
            self.all.push(Seed::new(origin, script, host.clone()));
        }
    }
}

fn edited_packages<'p>(pass: &'p Pass, parts: &[Part]) -> BTreeSet<&'p String> {
    let files = parts.iter().filter_map(|part| pass.new.sources.get(&part.source.name));
    files.map(|file| &file.target.package).collect()
}

/// The tests that may be among those that `ran`, each with the name of its file.
fn scripts<'p>(aim: &Aim<'p>, ran: &[Ran<'_>]) -> Vec<(&'p String, Test)> {
    let (mut own_files, mut written_by_macros) = (BTreeSet::new(), BTreeSet::new());
    for Ran { test, called } in ran {
        let name = test.id.name.rsplit("::").next().unwrap_or_default();
        let own = called.iter().filter(|each| each.is_test && each.parent.is_none());
        own_files.extend(own.clone().map(|each| &each.file));
        written_by_macros
            .extend(own.map(|each| each.name()).all(|own| own != name).then_some(name));
    }
    let of_file = |(name, file): (&'p String, &'p value_spectra_runner::SourceFile)| {
        let is_wanted = own_files.contains(name) || !written_by_macros.is_empty();
        let text =
            is_wanted.then(|| aim.pass.versions[1].text(&file.path)).flatten().unwrap_or_default();
        tests(&text, file.edition, &written_by_macros, aim.samples)
            .into_iter()
            .map(move |test| (name, test))
    };
    aim.pass.new.sources.iter().flat_map(of_file).collect()
}
