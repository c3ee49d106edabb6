//! Builds each seed's driver for both versions, with probes and no recorder. What does not compile is left out.

use super::seed::Seed;
use super::seeds::Seeds;
use crate::diff::{Diff, Pass};
use crate::edits::{Part, Sources, has_word, innermost, words};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};
use std::time::Duration;
use value_spectra::internal::batch::{Batch, Report, Start};
use value_spectra::internal::{CaseId, Catalog, Function};
use value_spectra_instrument::source::{Steering, append, steer};
use value_spectra_runner::{Attempt, Build, Error, Options, Result, Slot, Test};

/// After so many failed builds of one version, a script with an error is left out whole.
const PATIENT_BUILDS: usize = 5;
/// The time limit for one batch of inputs.
const BATCH_TIME: Duration = Duration::from_secs(5);

/// Both versions, ready to run any input.
pub(super) struct Rig {
    builds: [Build; 2],
    /// For each seed that compiles on both, its driver.
    pub drivers: Vec<Option<[Test; 2]>>,
    /// By a file's name in the new version, each probe's number and the bytes that it stands for.
    pub probes: BTreeMap<String, Vec<(u32, Range<usize>)>>,
    /// For each version, the lines of the product's functions, by their files.
    product_lines: [BTreeMap<String, Vec<RangeInclusive<u32>>>; 2],
    is_confined: bool,
}

/// `options`, for a build of these targets in which nothing is recorded.
pub(super) fn bare<'t>(options: &Options, targets: impl Iterator<Item = &'t CaseId>) -> Options {
    Options {
        is_bare: true,
        partition: None,
        test_arguments: vec![],
        ..options.for_tests(&targets.cloned().collect())
    }
}

/// The test that `build` has of this name, in any module.
pub(super) fn named<'b>(build: &'b Build, name: &str) -> Option<&'b Test> {
    build.tests.iter().find(|test| test.id.name.rsplit("::").next() == Some(name))
}

fn name(seed: usize) -> String {
    format!("spectra_seed_{seed}")
}

/// The files of one version, with probes and the seeds' drivers written in.
struct ProbedVersion<'d> {
    sources: Sources<'d>,
    /// By a function's file and line.
    steering: BTreeMap<(String, u32), Steering>,
    /// The files that have another text to start from.
    mixed: BTreeMap<PathBuf, String>,
    texts: BTreeMap<PathBuf, String>,
    probes: BTreeMap<String, Vec<(u32, Range<usize>)>>,
    /// The lines of each seed and of its pieces, inner ones first.
    places: Vec<(PathBuf, RangeInclusive<u32>, usize, Option<u32>)>,
}

impl<'d> ProbedVersion<'d> {
    fn new(
        pass: &'d Pass,
        side: usize,
        parts: &[Part],
        guards: &BTreeSet<String>,
    ) -> ProbedVersion<'d> {
        let catalogs: [&Catalog; 2] = [&pass.base, &pass.new.catalog];
        let twins = BTreeMap::from_iter(
            catalogs[1 - side].functions.iter().map(|each| (&each.key, &each.source)),
        );
        let steering = |function: &Function| {
            let shared = words(&function.source)
                .filter(|word| twins.get(&function.key).is_some_and(|twin| has_word(twin, word)));
            match parts.iter().any(|part| part.users.contains(&function.key)) {
                true => Steering::Values(shared.map(str::to_owned).collect()),
                false if guards.contains(&function.key) => Steering::Values(BTreeSet::new()),
                false => Steering::Branches,
            }
        };
        let functions =
            catalogs[side].functions.iter().filter(|each| each.is_product() && each.is_recorded);
        ProbedVersion {
            sources: Sources::unbuilt(&pass.versions[side], catalogs[side], &pass.new),
            steering: functions
                .map(|each| ((each.file.clone(), each.line), steering(each)))
                .collect(),
            mixed: BTreeMap::new(),
            texts: BTreeMap::new(),
            probes: BTreeMap::new(),
            places: vec![],
        }
    }

    fn write(&mut self, seeds: &[Seed], dropped: &BTreeSet<usize>) {
        let mut next = 0;
        (self.texts, self.places) = (self.mixed.clone(), vec![]);
        for file in BTreeSet::from_iter(self.steering.keys().map(|key| &key.0)) {
            let Some(source) = self.sources.get(file) else { continue };
            if let Some(steered) = steer(&source.lexed.text, source.edition, &mut next, &|line| {
                self.steering.get(&(file.clone(), line)).cloned()
            }) {
                self.texts.insert(source.path.clone(), steered.text);
                self.probes.insert(file.clone(), steered.probes);
            }
        }
        for (index, seed) in seeds.iter().enumerate() {
            let own = || {
                self.sources
                    .get(&seed.host.file)
                    .map(|source| source.lexed.text.clone())
                    .unwrap_or_default()
            };
            let text = self.texts.entry(seed.host.path.clone()).or_insert_with(own);
            if dropped.contains(&index) {
                continue;
            }
            let (driver, pieces) = seed.script.driver(&name(index));
            // With its line breaks hidden, the driver is not indented, and its pieces keep their lines.
            let settled = seed.home.settle(
                &format!("spectra_seeds_{index}"),
                &driver.replace('\n', "\0"),
                false,
            );
            let whole = append(text, &settled.replace('\0', "\n"));
            let start = whole.start()
                + settled.split('\0').next().unwrap_or_default().matches('\n').count() as u32;
            let pieces = pieces
                .into_iter()
                .map(|(number, lines)| (start + lines.start()..=start + lines.end(), Some(number)));
            self.places.extend(
                pieces
                    .chain([(whole, None)])
                    .map(|(lines, piece)| (seed.host.path.clone(), lines, index, piece)),
            );
        }
    }

    /// The file and line of the function at this place, if that has probes.
    fn function_at(&mut self, (path, line): &(PathBuf, u32)) -> Option<(String, u32)> {
        let file = self
            .probes
            .keys()
            .find(|file| self.sources.get(file).is_some_and(|source| source.path == *path))?;
        Some((file.clone(), self.sources.catalog.function_at(file, *line)?.line))
            .filter(|key| self.steering.contains_key(key))
    }
}

impl Rig {
    /// Marks in `seeds` what does not compile. With `mixed` texts for some of its files, the new version has no probes.
    pub fn build(
        diff: &Diff<'_>,
        pass: &Pass,
        parts: &[Part],
        Seeds { all: seeds, starters, guards, .. }: &mut Seeds,
        mixed: Option<&BTreeMap<PathBuf, String>>,
    ) -> Result<Rig> {
        let (project, options, is_confined) =
            (diff.project, &diff.plan.options, !diff.is_unconfined);
        let mut dropped = BTreeSet::new();
        let mut build = |side: usize, slot| {
            let mut probed = ProbedVersion::new(pass, side, parts, guards);
            if let Some(mixed) = mixed.filter(|_| side == 1) {
                (probed.mixed, probed.steering) = (mixed.clone(), BTreeMap::new());
            }
            project.progress.status(
                "Building",
                &format!("{} with tests that can be varied", pass.versions[side].label),
            );
            for round in 0.. {
                probed.write(seeds, &dropped);
                let kept = seeds
                    .iter()
                    .enumerate()
                    .filter(|each| !dropped.contains(&each.0))
                    .map(|each| &each.1.host.target)
                    .chain(starters.iter().filter(|_| side == 1));
                let complaints = match project.experiment(
                    &pass.versions[side],
                    &probed.texts,
                    slot,
                    &bare(options, kept),
                )? {
                    Ok(build) => return Ok((build, probed.probes)),
                    Err(complaints) => complaints,
                };
                tracing::debug!(side, round, ?complaints, "scripts do not compile");
                let (mut faults, mut functions) = (BTreeSet::new(), BTreeSet::new());
                for places in &complaints {
                    let own = |(path, line): &(PathBuf, u32)| {
                        probed.places.iter().find(|each| each.0 == *path && each.1.contains(line))
                    };
                    match places.iter().find_map(own) {
                        Some(&(_, _, seed, piece)) => {
                            _ = faults.insert((seed, piece.filter(|_| round < PATIENT_BUILDS)))
                        }
                        None => functions
                            .extend(places.iter().find_map(|place| probed.function_at(place))),
                    }
                }
                for key in &functions {
                    if let Some(Steering::Values(_)) = probed.steering.remove(key) {
                        probed.steering.insert(key.clone(), Steering::Statements);
                    }
                }
                // Cargo does not find a new test program in every package.
                if faults.is_empty() && functions.is_empty() {
                    let added = (0..seeds.len()).filter(|seed| {
                        !dropped.contains(seed) && !pass.versions[side].has(&seeds[*seed].host.path)
                    });
                    faults.extend(added.map(|seed| (seed, Some(0))));
                    dropped.extend(faults.iter().map(|fault| fault.0));
                }
                for (seed, piece) in &faults {
                    let script = &mut seeds[*seed].script;
                    let is_mended = match piece {
                        Some(piece) => script.broken.insert(*piece),
                        None => round < PATIENT_BUILDS && script.fix_lengths(),
                    };
                    if !is_mended {
                        dropped.insert(*seed);
                    }
                }
                if faults.is_empty() && functions.is_empty() {
                    break;
                }
            }
            Err(Error::Unexplorable(pass.versions[side].label.clone()))
        };
        let ((new, probes), (base, _)) = (build(1, Slot::New)?, build(0, Slot::Base)?);
        let drivers = (0..seeds.len()).map(|seed| {
            Some([named(&base, &name(seed))?.clone(), named(&new, &name(seed))?.clone()])
        });
        let product_lines = [&pass.base, &pass.new.catalog].map(|catalog| {
            let mut lines = BTreeMap::<_, Vec<_>>::new();
            for function in catalog.functions.iter().filter(|each| each.is_product()) {
                lines
                    .entry(function.file.clone())
                    .or_default()
                    .push(function.line..=function.last_line);
            }
            lines
        });
        Ok(Rig {
            drivers: drivers.collect(),
            builds: [base, new],
            probes,
            product_lines,
            is_confined,
        })
    }

    /// Whether a place such as `src/lib.rs:3` lies in the product or in a dependency of one version.
    pub fn is_outside_tests(&self, side: usize, place: &str) -> bool {
        let Some((file, line)) = place.rsplit_once(':') else { return false };
        let mut functions =
            self.product_lines[side].get(&file.replace('\\', "/")).into_iter().flatten();
        Path::new(file).is_absolute()
            || functions.any(|lines| line.parse().is_ok_and(|line| lines.contains(&line)))
    }

    /// How a test of the user's starts programs on the new version.
    pub fn starts(&self, test: &CaseId) -> Result<Vec<Start>> {
        let attempt =
            Attempt { is_confined: self.is_confined, ..Attempt::new(Some(1), BATCH_TIME) };
        let build = &self.builds[1];
        build.test(test).map_or(Ok(vec![]), |test| build.starts(test, &attempt))
    }

    /// The probe that stands for the byte at `offset` of a part's file.
    pub fn probe_at(&self, part: &Part, offset: usize) -> Option<u32> {
        innermost(self.probes.get(&part.source.name)?, offset)
    }

    /// The probe that every call of a function passes.
    pub fn first_probe(&self, function: &Part) -> Option<u32> {
        let all = self.probes.get(&function.source.name)?.iter();
        let own = all.filter(|probe| function.bytes.contains(&probe.1.start));
        own.min_by_key(|probe| probe.1.start).map(|probe| probe.0)
    }

    /// The probes at the edits. Those of a constant are where it is used.
    pub fn targets(&self, pass: &Pass, parts: &[Part]) -> BTreeSet<u32> {
        let (mut targets, mut sources) =
            (BTreeSet::new(), Sources::new(&pass.versions[1], &pass.new));
        for part in parts {
            targets.extend(
                part.edited_lines()
                    .into_iter()
                    .filter_map(|(_, offset)| self.probe_at(part, offset)),
            );
            for user in pass
                .new
                .catalog
                .functions
                .iter()
                .filter(|each| part.function.is_none() && part.users.contains(&each.key))
            {
                let Some(own) = Part::of(&mut sources, user) else { continue };
                let uses = own.source.lexed.text[own.bytes.clone()]
                    .match_indices(part.name.trim_end_matches('!'))
                    .map(|found| found.0);
                targets.extend(
                    uses.max().or(Some(0)).and_then(|at| self.probe_at(&own, own.bytes.start + at)),
                );
            }
        }
        targets
    }

    /// The reports of one version. Runs with equal `random` draw equal random numbers.
    pub fn run(&self, seed: usize, side: usize, batch: &Batch, random: u64) -> Result<Vec<Report>> {
        self.run_as(seed, side, batch, Attempt::new(Some(random), BATCH_TIME))
    }

    /// The reports of a mixed new version, with one `switch` set.
    pub fn run_variant(
        &self,
        seed: usize,
        batch: &Batch,
        switch: (usize, usize),
    ) -> Result<Vec<Report>> {
        let attempt = Attempt { variants: vec![switch], ..Attempt::new(Some(1), BATCH_TIME) };
        self.run_as(seed, 1, batch, attempt)
    }

    fn run_as(
        &self,
        seed: usize,
        side: usize,
        batch: &Batch,
        attempt: Attempt,
    ) -> Result<Vec<Report>> {
        let driver = self.drivers[seed].as_ref().expect("only a seed with a driver is run");
        let attempt = Attempt { is_confined: self.is_confined, ..attempt };
        self.builds[side].run_batch(&driver[side], batch, &attempt)
    }

    /// The reports of both, for as many of the first inputs as both came to.
    pub fn run_both(&self, seed: usize, batch: &Batch, random: u64) -> Result<Vec<[Report; 2]>> {
        let new = self.run(seed, 1, batch, random)?;
        let base = self.run(
            seed,
            0,
            &Batch { inputs: batch.inputs[..new.len()].to_vec(), ..*batch },
            random,
        )?;
        Ok(base.into_iter().zip(new).map(Into::into).collect())
    }
}
