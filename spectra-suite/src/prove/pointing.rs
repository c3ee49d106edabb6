//! Points a root that undoing edits left open at its lines, by tracing and then by repairs.

use super::lab::Lab;
use super::narrow::{Clues, Narrowed, Narrowing};
use super::repair::Repairing;
use super::search::undoing;
use super::witness::Witness;
use crate::edits::{Part, Sources, Undone};
use std::collections::BTreeSet;
use std::time::Instant;
use value_spectra_compare::internal::{Clue, Comparer, Edit, Seen};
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
}

impl Pointing<'_> {
    /// `confirmed` are the causes that the witness is known to see. Those in other functions stay
    /// undone, or no repair could make the test behave as on the base. Returns whether there was time.
    pub fn run<'c>(
        &mut self,
        root: &mut Root,
        witness: &Witness,
        confirmed: impl Iterator<Item = &'c Undone>,
        is_first: bool,
    ) -> Result<bool> {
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
        let Some(&own) = chosen.first() else { return Ok(true) };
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
            return Ok(!lab.is_out_of_time());
        };
        let (lab, traces, others, may_blame) = (&mut lab, &*traces, &*others, &may_blame);
        let mut repairing = Repairing { lab, comparer, witness, own, traces, others, may_blame };
        if let Some(narrowed) = repairing.run(is_first && is_suspected)?.or(traced) {
            let rivals = Vec::from_iter(narrowed.rivals.iter().filter_map(|&at| parts[at].path()));
            point(root, &parts[narrowed.part], narrowed);
            if root.certainty == Certainty::Suspected {
                put_first(root, rivals);
            }
        }
        Ok(!lab.is_out_of_time())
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

/// Points `root` at what narrowing found, which may be in one of its alternatives.
fn point(root: &mut Root, part: &Part, Narrowed { lines, clue, .. }: Narrowed) {
    let is_repair = matches!(clue, Clue::Repair { .. });
    if let Some(function) =
        part.function.as_ref().filter(|function| is_repair && !root.is_in(function))
    {
        let mut moved = Root::at(function);
        moved.stand_for(root);
        moved.seen_in = root.seen_in.take().or(Some(Seen::from(&*root)));
        moved.alternatives = std::iter::once(&root.function)
            .chain(&root.alternatives)
            .filter(|other| **other != moved.function)
            .cloned()
            .collect();
        (moved.reach, moved.tests, moved.panic) =
            (root.reach, root.tests.clone(), root.panic.clone());
        *root = moved;
    }
    let panics_here = root
        .panic
        .as_ref()
        .is_some_and(|panic| part.holds(&panic.file, panic.line) && part.is_edited_at(panic.line));
    // The last line that ran says less than a panic, or than the edits that were undone.
    let is_weak = (matches!(clue, Clue::Last) && has_any(part, &root.edits)) || root.clue.is_some();
    if part.holds(&root.file, root.line) && (is_repair || !(panics_here || is_weak)) {
        (root.lines, root.clue) = (Some(lines), Some(clue));
    }
}

/// Makes `rivals` the first of the root's alternatives.
fn put_first(root: &mut Root, rivals: Vec<String>) {
    let mut named = BTreeSet::from([root.function.clone()]);
    root.alternatives.splice(..0, rivals);
    root.alternatives.retain(|function| named.insert(function.clone()));
}
