//! Runs a test on a version in which some parts have another text. One build holds many variants, so
//! that most trials cost one process.

use super::overlay::{Overlay, Owner, Variant};
use crate::edits::{Part, has_word};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Instant;
use value_spectra::internal::{Case, CaseId};
use value_spectra_instrument::experiment::{is_body, remnants};
use value_spectra_runner::{Attempt, Build, Complaint, Options, Project, Result, Slot, Snapshot};

/// One build takes no more text than this. It is about as much as a middling crate.
const MAX_BYTES: usize = 400_000;
/// So many builds take none of the time, or a large crate would get no trial.
const FREE_BUILDS: usize = 4;
/// So many builds may undo a declaration. They take none of the time either.
const MAX_REDECLARED: usize = 12;

pub(super) struct Lab<'a> {
    pub parts: &'a [Part],
    project: &'a Project<'a>,
    snapshot: &'a Snapshot,
    slot: Slot,
    options: &'a Options,
    deadline: Instant,
    builds: usize,
    /// The tests whose programs are built.
    tests: BTreeSet<CaseId>,
    /// The variants to build next, the most pressing first.
    offered: Vec<Variant>,
    /// The variants that every run has.
    kept: Vec<Variant>,
    /// What does not compile.
    broken: BTreeSet<Owner>,
    built: Option<Built>,
    /// Each build that has undone a declaration, and if it failed, the parts that its errors named.
    redeclared: BTreeMap<Vec<Variant>, Option<BTreeSet<usize>>>,
}

struct Built {
    build: Build,
    numbers: BTreeMap<Variant, (usize, usize)>,
    baked: Vec<Variant>,
}

impl<'a> Lab<'a> {
    /// It builds over what `slot` holds, and starts nothing after `deadline`.
    pub fn new(
        project: &'a Project<'a>,
        snapshot: &'a Snapshot,
        slot: Slot,
        options: &'a Options,
        parts: &'a [Part],
        deadline: Instant,
    ) -> Lab<'a> {
        Lab {
            parts,
            project,
            snapshot,
            slot,
            options,
            deadline,
            builds: 0,
            tests: BTreeSet::new(),
            offered: vec![],
            kept: vec![],
            broken: BTreeSet::new(),
            built: None,
            redeclared: BTreeMap::new(),
        }
    }

    /// Adds these variants to every run.
    pub fn keeping(self, kept: Vec<Variant>) -> Lab<'a> {
        Lab { kept, ..self }
    }

    pub fn is_out_of_time(&self) -> bool {
        Instant::now() >= self.deadline
    }

    /// Has the next build include the programs of these tests.
    pub fn expect(&mut self, tests: impl IntoIterator<Item = CaseId>) {
        self.tests.extend(tests);
    }

    /// Whether it builds the program of this test anyway.
    pub fn expects(&self, test: &CaseId) -> bool {
        self.tests.iter().any(|own| {
            (&own.package, &own.target) == (&test.package, &test.target) && own.kind != "doc"
        })
    }

    /// Has the next build include these variants, as far as there is room.
    pub fn offer(&mut self, variants: impl IntoIterator<Item = Variant>) {
        let (mut seen, earlier) = (BTreeSet::new(), std::mem::take(&mut self.offered));
        for variant in variants.into_iter().filter(|variant| !variant.is_baked) {
            // A syntax error would hide every other error in its file.
            if !earlier.contains(&variant)
                && !is_body(
                    &format!("{{ {} }}", variant.text),
                    self.parts[variant.part].source.edition,
                )
            {
                self.broken.insert(Owner::Variant(variant.clone()));
            }
            self.offered.push(variant);
        }
        self.offered.extend(earlier);
        self.offered.retain(|variant| seen.insert(variant.clone()));
    }

    /// Drops the variants that were offered, so that the next build is small.
    pub fn clear(&mut self) {
        self.offered.clear();
    }

    pub fn is_broken(&self, variant: &Variant) -> bool {
        // One expression is not worth a build of its own.
        let wider = [variant.switch(), Owner::Around(variant.part)];
        self.broken.contains(&Owner::Variant(variant.clone()))
            || (!variant.is_whole(self.parts)
                && wider.iter().any(|owner| self.broken.contains(owner)))
    }

    /// One run of `test` with `variants`, unless they do not compile, or the time is up.
    pub fn run(
        &mut self,
        test: &CaseId,
        attempt: &Attempt,
        variants: &[Variant],
    ) -> Result<Option<Case>> {
        let variants = [variants, &self.kept].concat();
        if variants.iter().any(|variant| self.parts[variant.part].declares.is_some()) {
            return self.run_redeclared(test, attempt, &variants);
        }
        loop {
            if self.is_out_of_time() || variants.iter().any(|variant| self.is_broken(variant)) {
                return Ok(None);
            }
            let is_baked =
                |variant: &&Variant| variant.is_baked || self.broken.contains(&variant.switch());
            let (baked, switched): (Vec<_>, Vec<_>) = variants.iter().partition(is_baked);
            let baked = Vec::from_iter(
                baked.into_iter().map(|variant| Variant { is_baked: true, ..variant.clone() }),
            );
            if let Some(Built { build, numbers, .. }) =
                self.built.as_ref().filter(|built| built.baked == baked)
                && let Some(chosen) =
                    switched.iter().map(|variant| numbers.get(variant).copied()).collect()
                && let Some(own) = build.test(test)
            {
                return Ok(Some(Case {
                    id: test.clone(),
                    runs: vec![build.run(own, &Attempt { variants: chosen, ..attempt.clone() })?],
                }));
            }
            self.tests.insert(test.clone());
            if baked.iter().any(|variant| self.is_broken(variant))
                || !self.build(baked, &switched)?
            {
                return Ok(None);
            }
            if self.built.as_ref().is_some_and(|built| built.build.test(test).is_none()) {
                return Ok(None);
            }
        }
    }

    /// The parts that the compiler's errors named, if `variants` undo a declaration and did not build.
    pub fn obstacles(&self, variants: &[Variant]) -> Option<&BTreeSet<usize>> {
        self.redeclared.get(&self.all_baked(&[variants, &self.kept].concat()))?.as_ref()
    }

    /// Under another declaration, only one text of a body may compile, so none stands behind a switch.
    fn all_baked(&self, variants: &[Variant]) -> Vec<Variant> {
        let is_inside = |inner: &Variant| {
            variants.iter().any(|outer| {
                outer.part != inner.part && self.parts[outer.part].encloses(&self.parts[inner.part])
            })
        };
        let outermost = variants.iter().filter(|variant| !is_inside(variant));
        Vec::from_iter(BTreeSet::from_iter(
            outermost.map(|variant| Variant { is_baked: true, ..variant.clone() }),
        ))
    }

    fn run_redeclared(
        &mut self,
        test: &CaseId,
        attempt: &Attempt,
        variants: &[Variant],
    ) -> Result<Option<Case>> {
        let baked = self.all_baked(variants);
        if !self
            .built
            .as_ref()
            .is_some_and(|built| built.baked == baked && built.build.test(test).is_some())
        {
            let is_worth_it = match self.redeclared.get(&baked) {
                Some(obstacles) => obstacles.is_none(),
                None => {
                    self.redeclared.len() < MAX_REDECLARED
                        && baked.iter().all(|variant| variant.is_whole(self.parts))
                }
            };
            if !is_worth_it || self.is_out_of_time() {
                return Ok(None);
            }
            self.tests.insert(test.clone());
            let (overlay, began) =
                (Overlay::new(self.parts, &baked, &self.remnants(&baked)), Instant::now());
            let built = self.experiment(&overlay)?;
            let obstacles =
                built.as_ref().err().map(|errors| overlay.parts_at(self.parts, &errors.concat()));
            if self.redeclared.insert(baked.clone(), obstacles).is_none() {
                self.deadline += began.elapsed();
            }
            self.built = built.ok().map(|build| Built { build, numbers: BTreeMap::new(), baked });
        }
        let build = self.built.as_ref().map(|built| &built.build);
        let run =
            build.and_then(|build| Some(build.run(build.test(test)?, attempt))).transpose()?;
        Ok(run.map(|run| Case { id: test.clone(), runs: vec![run] }))
    }

    fn experiment(
        &mut self,
        overlay: &Overlay,
    ) -> Result<std::result::Result<Build, Vec<Complaint>>> {
        self.built = None;
        self.project.progress.detail("building a mixed version");
        self.project.experiment(
            self.snapshot,
            &overlay.texts,
            self.slot,
            &self.options.for_tests(&self.tests),
        )
    }

    /// Tries one build. Returns whether that succeeded, or showed what to leave out of the next.
    fn build(&mut self, baked: Vec<Variant>, needed: &[&Variant]) -> Result<bool> {
        let start = needed
            .first()
            .and_then(|first| self.offered.iter().position(|offered| offered == *first))
            .unwrap_or(0);
        let others = self.offered[start..].iter().chain(&self.offered[..start]);
        let others = others.filter(|variant| {
            !needed.contains(variant)
                && !self.is_broken(variant)
                && !self.broken.contains(&variant.switch())
        });
        let mut room = MAX_BYTES;
        let fitting = others.take_while(|variant| {
            room.checked_sub(variant.text.len()).map(|left| room = left).is_some()
        });
        let mut variants =
            Vec::from_iter(needed.iter().copied().chain(fitting).chain(&baked).cloned());
        // In a steady order, the compiler can reuse more.
        variants.sort();
        let remnants = self.remnants(&variants);
        let overlay = Overlay::new(self.parts, &variants, &remnants);
        let began = Instant::now();
        let built = self.experiment(&overlay)?;
        self.builds += 1;
        if self.builds <= FREE_BUILDS {
            self.deadline += began.elapsed();
        }
        match built {
            Ok(build) => self.built = Some(Built { build, numbers: overlay.numbers, baked }),
            Err(complaints) => {
                let mut at_fault = Vec::from_iter(
                    complaints.iter().filter_map(|places| overlay.at_fault(places)).cloned(),
                );
                // A switch is only given up when nothing else is wrong, since a variant can break it.
                let least = at_fault.iter().map(Owner::breadth).min();
                at_fault.retain(|owner| Some(owner.breadth()) == least);
                // An error elsewhere comes from what is not behind a switch.
                if at_fault.is_empty() && baked.is_empty() {
                    at_fault.extend(
                        remnants.into_iter().map(|(path, text)| Owner::Remnant(path, text)),
                    );
                }
                let known = self.broken.len();
                self.broken.extend(at_fault);
                if self.broken.len() == known && baked.is_empty() {
                    self.broken.extend(variants.into_iter().map(Owner::Variant));
                }
                return Ok(self.broken.len() > known);
            }
        }
        Ok(true)
    }

    /// The base's items that the undone edits of these variants may need.
    fn remnants(&self, variants: &[Variant]) -> BTreeSet<(PathBuf, String)> {
        let mut names = BTreeMap::new();
        for variant in variants.iter().filter(|variant| variant.is_whole(self.parts)) {
            let Part { base: Some(base), source, edits, .. } = &self.parts[variant.part] else {
                continue;
            };
            let removed = edits.iter().flat_map(|edit| &edit.names[0]);
            for name in removed.filter(|name| has_word(&variant.text, name)) {
                let own = names.entry((&base.path, &source.path));
                own.or_insert((base, source, BTreeSet::new())).2.insert(name.clone());
            }
        }
        let all = names.into_values().flat_map(|(base, new, names)| {
            remnants(&base.lexed, &new.lexed, names)
                .into_iter()
                .map(|text| (new.path.clone(), text))
        });
        all.filter(|(path, text)| {
            !self.broken.contains(&Owner::Remnant(path.clone(), text.clone()))
        })
        .collect()
    }
}
