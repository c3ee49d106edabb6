//! Points a root that undoing edits left open at its lines, by tracing and then by repairs.

use super::lab::Lab;
use super::narrow::{Clues, Narrowed, Narrowing};
use super::overlay::Overlay;
use super::repair::{Cure, Repairing};
use super::rivals::{Repaired, Rivals};
use super::search::undoing;
use super::witness::Witness;
use crate::edits::{Part, Sources, Undone};
use std::collections::BTreeSet;
use std::time::Instant;
use value_spectra_compare::internal::{Clue, Comparer, Edit};
use value_spectra_compare::{Certainty, Root};
use value_spectra_runner::{Options, Project, Result, Slot, Snapshot};

/// A root's line is looked for in so many functions.
const MAX_TRACED: usize = 6;
/// Where no candidate is sure, the lines of so many other edited functions are followed too.
const MAX_FOLLOWED: usize = 150;

pub(super) struct Pointing<'a> {
    pub project: &'a Project<'a>,
    pub versions: [&'a Snapshot; 2],
    pub options: &'a Options,
    pub parts: &'a [Part],
    pub comparer: &'a Comparer<'a>,
    pub base_sources: Sources<'a>,
    pub deadline: Instant,
    /// The time has run out.
    pub is_late: bool,
}

impl Pointing<'_> {
    /// `confirmed` are the causes that the witness is known to see. Those in other functions stay
    /// undone, or no repair could make the test behave as on the base.
    pub fn run<'c>(
        &mut self,
        root: &Root,
        witness: &Witness,
        confirmed: impl Iterator<Item = &'c Undone>,
        is_grave: bool,
    ) -> Result<Option<Rivals>> {
        let Pointing { project, versions, options, parts, comparer, deadline, .. } = *self;
        let is_in_root = |&(part, _): &(usize, usize)| {
            parts[part].holds(&root.file, root.line) || has_any(&parts[part], &root.edits)
        };
        let kept: Undone =
            confirmed.filter(|edits| !edits.iter().any(is_in_root)).flatten().copied().collect();
        let may_trace = |index: usize| {
            parts[index].function.is_some()
                && parts[index].users.iter().any(|key| witness.called.contains(key))
                && kept.iter().all(|edit| edit.0 != index)
        };
        let chosen = suspects(parts, root, may_trace);
        let Some(&own) = chosen.first() else { return Ok(None) };
        let is_suspected = root.certainty == Certainty::Suspected;
        let mut others = Vec::from_iter(
            (0..parts.len()).filter(|&part| !chosen.contains(&part) && may_trace(part)),
        );
        others.sort_by_key(|&part| !parts[part].is_new);
        others.truncate(if is_suspected { MAX_FOLLOWED } else { 0 });
        let may_blame = |part: &Part, line| match has_any(part, &root.edits) {
            true => root.edits.iter().any(|edit| {
                edit.file == part.source.name && (edit.lines[0]..=edit.lines[1]).contains(&line)
            }),
            false => part.is_edited_at(line),
        };

        let paths = chosen.iter().filter_map(|&part| parts[part].path());
        let base_parts = self.originals(&Vec::from_iter(paths.chain(root.shared_caller.clone())));
        let mut base_lab =
            Lab::new(project, versions[0], Slot::Base, options, &base_parts, deadline);
        let mut lab = Lab::new(project, versions[1], Slot::New, options, parts, deadline)
            .keeping(undoing(parts, &kept));
        let reads_locals = options.redact.is_empty();
        let mut narrowing =
            Narrowing { labs: [&mut base_lab, &mut lab], comparer, witness, reads_locals };
        let all = Vec::from_iter(0..base_parts.len());
        let Some(Clues { traces, traced }) = narrowing.run([&all, &chosen], &others, &may_blame)?
        else {
            self.is_late |= lab.is_out_of_time();
            return Ok(None);
        };
        let (lab, traces, others, may_blame) = (&mut lab, &*traces, &*others, &may_blame);
        let mut repairing = Repairing { lab, comparer, witness, own, traces, others, may_blame };
        let cures = repairing.run(is_grave && is_suspected)?;
        self.is_late |= lab.is_out_of_time();
        let variants = Vec::from_iter(cures.iter().map(|cure| cure.variant.clone()));
        let Overlay { texts, numbers, .. } = Overlay::new(parts, &variants, &BTreeSet::new());
        let repaired = cures.into_iter().map(|Cure { at, variant, avoided }| Repaired {
            root: pointed(root, &parts[at.part], at),
            switch: numbers[&variant],
            avoided,
        });
        let unrepaired = traced.map_or(root.clone(), |at| pointed(root, &parts[at.part], at));
        Ok(Some(Rivals { repaired: repaired.collect(), unrepaired, texts }))
    }

    /// The base's versions of the functions with these paths, but for those inside another.
    fn originals(&mut self, paths: &[String]) -> Vec<Part> {
        let changed = self.comparer.changed_functions().filter(|([_, now], _)| {
            now.is_some_and(|now| now.is_product() && paths.contains(&now.path_as(None)))
        });
        let parts =
            changed.filter_map(|([before, _], _)| Part::of(&mut self.base_sources, before?));
        Part::outermost(parts.collect())
    }
}

fn has_any(part: &Part, edits: &[Edit]) -> bool {
    edits.iter().any(|edit| part.holds(&edit.file, edit.lines[0]))
}

/// The parts in which to look for a root's line: its own, its alternatives, and the edited
/// functions that those name.
fn suspects(parts: &[Part], root: &Root, may_trace: impl Fn(usize) -> bool) -> Vec<usize> {
    let is_named = |part: &Part| part.path().is_some_and(|path| root.alternatives.contains(&path));
    let is_own = |part: &Part| part.function.as_ref().is_some_and(|function| root.is_in(function));
    let own = parts.iter().position(is_own).or_else(|| {
        parts.iter().position(|part| part.function.is_some() && part.holds(&root.file, root.line))
    });
    let mut all = Vec::from_iter(
        own.into_iter().chain(
            (0..parts.len())
                .filter(|&part| Some(part) != own && may_trace(part) && is_named(&parts[part])),
        ),
    );
    for at in 0..MAX_TRACED {
        let Some(caller) = all.get(at).map(|&part| &parts[part]) else { break };
        let is_called = |part: &usize| {
            !all.contains(part) && may_trace(*part) && caller.names(&parts[*part].name)
        };
        let mut called = Vec::from_iter((0..parts.len()).filter(is_called));
        called.sort_by_key(|&part| !parts[part].is_new);
        all.extend(called);
    }
    all.truncate(MAX_TRACED);
    all
}

/// `root`, pointed at what narrowing found, which may be in one of its alternatives.
fn pointed(root: &Root, part: &Part, Narrowed { lines, clue, .. }: Narrowed) -> Root {
    let is_repair = matches!(clue, Clue::Repair { .. });
    let elsewhere = part.function.as_ref().filter(|function| is_repair && !root.is_in(function));
    let mut root = elsewhere.map_or_else(|| root.clone(), |function| root.moved_to(function));
    let panics_here = root
        .panic
        .as_ref()
        .is_some_and(|panic| part.holds(&panic.file, panic.line) && part.is_edited_at(panic.line));
    // The last line that ran says less than a panic, or than the edits that were undone.
    let is_weak = (matches!(clue, Clue::Last) && has_any(part, &root.edits)) || root.clue.is_some();
    if part.holds(&root.file, root.line) && (is_repair || !(panics_here || is_weak)) {
        (root.lines, root.clue) = (Some(lines), Some(clue));
    }
    root
}
