//! The way to each edited line, for as long as no input has run it: the probes that an input passes
//! last before it gets there.

use super::distance::Distances;
use super::rig::Rig;
use crate::diff::Pass;
use crate::edits::{Part, Sources, is_in_word};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// One way has at most so many steps, and so many of them lie before one call.
const MAX_STEPS: usize = 48;
const STEPS_TO_A_CALL: usize = 6;

#[derive(Default)]
pub(super) struct Approach {
    /// By each probe at an edit, the steps to it, the nearest first.
    ways: BTreeMap<u32, Vec<u32>>,
    /// The file and line of each step.
    places: BTreeMap<u32, String>,
    /// The steps that some input has passed.
    reached: BTreeSet<u32>,
}

/// The probes of a function's `body` that are passed on the way to `offset`, the nearest first.
fn before(probes: &[(u32, Range<usize>)], body: &Range<usize>, offset: usize) -> Vec<(u32, usize)> {
    let earlier = probes.iter().filter(|probe| (body.start..=offset).contains(&probe.1.start));
    let (mut steps, mut branches_end) = (Vec::new(), 0);
    // Outer probes come before those inside them. What lies inside an earlier statement is another branch.
    for (number, bytes) in earlier {
        if bytes.start >= branches_end {
            steps.push((*number, bytes.start));
            branches_end = if bytes.contains(&offset) { branches_end } else { bytes.end };
        }
    }
    steps.reverse();
    steps
}

impl Approach {
    pub fn new(rig: &Rig, pass: &Pass, parts: &[Part]) -> Approach {
        let (mut approach, mut sources) =
            (Approach::default(), Sources::new(&pass.versions[1], &pass.new));
        let all = Distances::to(pass, &parts.iter().flat_map(|part| &part.users).collect());
        let callers = Vec::from_iter(all.callers().filter_map(|each| Part::of(&mut sources, each)));
        let callers =
            Vec::from_iter(parts.iter().filter(|part| part.function.is_some()).chain(&callers));
        for part in parts {
            let through_callers = approach.calls_of(part, &callers, rig);
            for (_, offset) in part.edited_lines() {
                let Some(target) = rig.probe_at(part, offset) else { continue };
                let own =
                    approach.steps(part, offset, rig).into_iter().filter(|&step| step != target);
                let way = own.chain(through_callers.iter().copied()).take(MAX_STEPS).collect();
                approach.ways.entry(target).or_insert(way);
            }
        }
        approach
    }

    fn steps(&mut self, function: &Part, offset: usize, rig: &Rig) -> Vec<u32> {
        let (source, probes) = (&function.source, rig.probes.get(&function.source.name));
        let steps = before(probes.map_or(&[], Vec::as_slice), &function.bytes, offset);
        for &(probe, start) in &steps {
            // A block's first statement starts at its brace.
            let blanks = source.lexed.text[start..]
                .find(|letter: char| !letter.is_whitespace() && letter != '{');
            let start = start + blanks.unwrap_or(0);
            let line = || source.lexed.lines(&(start..start + 1))[0];
            self.places.entry(probe).or_insert_with(|| format!("{}:{}", source.name, line()));
        }
        steps.into_iter().map(|step| step.0).collect()
    }

    /// The steps to the calls of `function` among `callers`, then those to the calls of these, and so on.
    fn calls_of(&mut self, function: &Part, callers: &[&Part], rig: &Rig) -> Vec<u32> {
        let (mut steps, mut callees, mut next) = (Vec::new(), vec![function], 0);
        while let Some(callee) = callees.get(next).filter(|_| steps.len() < MAX_STEPS).copied() {
            for &caller in callers {
                let text = &caller.source.lexed.text[caller.bytes.clone()];
                let is_word = |&at: &usize| {
                    !text[..at].ends_with(is_in_word)
                        && !text[at + callee.name.len()..].starts_with(is_in_word)
                };
                let call = text.match_indices(&callee.name).map(|found| found.0).find(is_word);
                if let Some(at) =
                    call.filter(|_| !callees.iter().any(|known| std::ptr::eq(*known, caller)))
                {
                    steps.extend(
                        self.steps(caller, caller.bytes.start + at, rig)
                            .into_iter()
                            .take(STEPS_TO_A_CALL),
                    );
                    callees.push(caller);
                }
            }
            next += 1;
        }
        steps
    }

    /// Notes that an input has passed these probes, and returns the steps among them.
    pub fn pass(&mut self, probes: impl Iterator<Item = u32>) -> BTreeSet<u32> {
        let steps = BTreeSet::from_iter(probes.filter(|probe| self.places.contains_key(probe)));
        self.reached.extend(&steps);
        steps
    }

    /// The steps to `target` that some input has passed, the nearest first.
    pub fn reached(&self, target: u32) -> impl Iterator<Item = u32> {
        let way = self.ways.get(&target).into_iter().flatten();
        way.copied().filter(|step| self.reached.contains(step))
    }

    /// A clause on why no input has run any edited line.
    pub fn obstacle(&self) -> String {
        let nearest = self.ways.keys().filter_map(|&target| self.reached(target).next());
        match nearest.map(|step| &self.places[&step]).next() {
            Some(place) => format!("the nearest came as far as {place}"),
            None => {
                "no test, public function or program that can be varied comes near one".to_owned()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_way_leads_through_earlier_statements_but_not_through_their_branches() {
        // A guard with a branch, a loop with two statements, and a last statement.
        let probes = [(1, 0..20), (2, 10..18), (3, 20..60), (4, 30..40), (5, 40..58), (6, 60..70)];
        let steps = |offset| {
            Vec::from_iter(super::before(&probes, &(0..70), offset).iter().map(|step| step.0))
        };
        assert_eq!([steps(45), steps(65)], [vec![5, 4, 3, 1], vec![6, 3, 1]]);
    }
}
