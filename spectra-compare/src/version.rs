//! One test on one version: its call tree, and what its other runs show to be noise.

use crate::align::{Key, align, match_as_sets};
use crate::identity::{FunctionId, Identities, Side};
use value_spectra::internal::{
    Call, CallId, Case, Ending, Malformed, Mode, Node, Outcome, Run, Tree, digest, mix,
};

/// A tree whose sites are resolved to functions.
pub(crate) struct Calls {
    pub tree: Tree,
    sites: Vec<Option<Resolved>>,
    /// The run stopped for a reason of its own, so a call that never ended says something.
    pub was_stopped: bool,
}

#[derive(Clone, Copy)]
struct Resolved {
    id: FunctionId,
    /// Also tells apart the copies that a macro makes.
    identity: u64,
    is_shared: bool,
    is_closure: bool,
    may_have_changed: bool,
}

/// Two calls of one function, or a call that only one side made.
pub(crate) type Aligned = [Option<CallId>; 2];

impl Calls {
    fn new(run: &Run, side: Side, identities: &Identities<'_>) -> Result<Calls, Malformed> {
        let tree = run.tree()?;
        let resolve = |site: &value_spectra::internal::Site| {
            let id = identities.id(side, &site.key)?;
            let function = identities.function(id);
            let identity = [&function.key, &function.path]
                .map(|text| digest(text.as_bytes()))
                .into_iter()
                .fold(0, mix);
            Some(Resolved {
                id,
                identity: mix(
                    identity,
                    digest(site.instance.as_deref().unwrap_or_default().as_bytes()),
                ),
                is_shared: identities.is_shared(id),
                is_closure: function.parent.is_some(),
                may_have_changed: identities.may_have_changed(id),
            })
        };
        let sites = tree.sites.iter().map(resolve).collect();
        Ok(Calls { tree, sites, was_stopped: run.outcome != Outcome::Passed && !run.is_cut_short })
    }

    pub fn call(&self, id: CallId) -> &Call {
        self.tree.call(id)
    }

    fn resolved(&self, id: CallId) -> Option<Resolved> {
        self.sites[self.call(id).site as usize]
    }

    pub fn function(&self, id: CallId) -> Option<FunctionId> {
        self.resolved(id).map(|resolved| resolved.id)
    }

    pub fn is_shared(&self, id: CallId) -> bool {
        self.resolved(id).is_some_and(|resolved| resolved.is_shared)
    }

    pub fn is_closure(&self, id: CallId) -> bool {
        self.resolved(id).is_some_and(|resolved| resolved.is_closure)
    }

    pub fn is_leaf(&self, id: CallId) -> bool {
        self.call(id).end == id + 1
    }

    /// Whether the code of this call's function may differ between the versions.
    pub fn may_have_changed(&self, id: CallId) -> bool {
        self.resolved(id).is_none_or(|resolved| resolved.may_have_changed)
    }

    /// Whether that holds for this call, or for one below it.
    pub fn runs_edited_code(&self, id: CallId) -> bool {
        (id..self.call(id).end).any(|id| self.may_have_changed(id))
    }

    /// Whether a call's result is `()`, `Ok(())` or not seen.
    pub fn says_nothing(&self, id: CallId) -> bool {
        let is_blank = |node: Node<'_>| {
            matches!(node, Node::Unit | Node::Opaque(_) | Node::Skipped)
                || matches!(node, Node::Record(shape) if shape.name().1 == Some("Ok"))
        };
        self.tree.exit(id).first().is_none_or(|result| result.1.root().nodes().all(is_blank))
    }

    /// Whether the function with this [`Key::function`] has such a slot. It has none unless it ran.
    pub fn has_slot(&self, function: u64, name: &str) -> bool {
        self.tree.sites.iter().zip(&self.sites).any(|(site, resolved)| {
            resolved.is_some_and(|resolved| resolved.identity == function)
                && site.slots.iter().any(|slot| slot.1 == name)
        })
    }

    pub fn is_test(&self, id: CallId) -> bool {
        self.tree.site(id).is_test
    }

    pub fn key(&self, id: CallId) -> Key {
        let function = self.resolved(id).map_or_else(
            || digest(self.tree.site(id).key.as_bytes()),
            |resolved| resolved.identity,
        );
        Key { function, entry: self.call(id).entry.hash }
    }

    /// Whether it called a function that the other version does not have.
    pub fn has_unshared_function(&self) -> bool {
        self.sites.iter().flatten().any(|site| !site.is_shared && !site.is_closure)
    }

    pub fn may_mutate(&self, id: CallId) -> bool {
        self.tree.site(id).slots.iter().any(|slot| slot.0 == Mode::Mutable)
    }

    /// The innermost call below `id` that panicked or hung with it. Destructors may follow that.
    pub fn failed_callee(&self, id: CallId) -> Option<CallId> {
        let ending = self
            .ending(id)
            .filter(|ending| matches!(ending, Ending::Panicked | Ending::Unfinished))?;
        let last = |&id: &CallId| {
            self.tree.children(Some(id)).filter(|&id| self.call(id).ending == ending).last()
        };
        std::iter::successors(last(&id), last).last()
    }

    /// How a call ended, unless that is not known.
    pub fn ending(&self, id: CallId) -> Option<Ending> {
        Some(self.call(id).ending)
            .filter(|&ending| ending != Ending::Unfinished || self.was_stopped)
    }

    /// The calls that `parent` made. With `shared_only`, a call of a function that only this
    /// version has is replaced by the calls that it made.
    fn children(&self, parent: Option<CallId>, shared_only: bool) -> Vec<CallId> {
        match shared_only {
            true => self.passed(parent).filter(|&id| self.is_shared(id)).collect(),
            false => self.tree.children(parent).collect(),
        }
    }

    /// The calls that `parent` made; and after each of a function that only this version has, its own.
    pub fn passed(&self, parent: Option<CallId>) -> impl Iterator<Item = CallId> {
        let (first, end) =
            parent.map_or((0, self.tree.calls.len() as CallId), |id| (id + 1, self.call(id).end));
        let within = move |id: CallId| (id < end).then_some(id);
        std::iter::successors(within(first), move |&id| {
            within(if self.is_shared(id) { self.call(id).end } else { id + 1 })
        })
    }
}

/// Aligns the calls that two parents made. Without parents, it aligns the calls that start
/// threads: those of the first thread in order, the others as sets.
pub(crate) fn aligned(
    trees: [&Calls; 2],
    parents: Option<[CallId; 2]>,
    shared_only: bool,
) -> Vec<Aligned> {
    let rows =
        [0, 1].map(|side| trees[side].children(parents.map(|parents| parents[side]), shared_only));
    let by = |method: fn(&[Key], &[Key]) -> Vec<_>, rows: [&[CallId]; 2]| -> Vec<Aligned> {
        let [left, right] =
            [0, 1].map(|side| rows[side].iter().map(|&id| trees[side].key(id)).collect::<Vec<_>>());
        method(&left, &right)
            .into_iter()
            .map(|step: [Option<usize>; 2]| {
                [0, 1].map(|side| step[side].map(|index| rows[side][index]))
            })
            .collect()
    };
    if parents.is_some() {
        return by(align, [&rows[0], &rows[1]]);
    }
    let [left, right] = [0, 1].map(|side| {
        rows[side].split_at(rows[side].partition_point(|&id| trees[side].tree.thread(id) == 0))
    });
    [by(align, [left.0, right.0]), by(match_as_sets, [left.1, right.1])].concat()
}

pub(crate) struct Version {
    pub calls: Calls,
    pub reruns: Vec<Rerun>,
    /// How often it ran, with or without a difference.
    pub runs: usize,
    /// The file and line of the last panic, if the test failed.
    pub panic: Option<(String, u32)>,
}

/// Another run of the same version, which differs from the first.
pub(crate) struct Rerun {
    pub calls: Calls,
    pub has_same_seed: bool,
    /// For each call of the first run.
    twins: Vec<Twin>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Twin {
    /// The same call, in the other run.
    Found { id: CallId, calls_vary: bool },
    /// The other run did not make this call.
    Missing,
    /// The other run, with another seed, gave the product other input here. It says nothing.
    Unrelated,
}

impl Version {
    pub fn new(case: &Case, side: Side, identities: &Identities<'_>) -> Result<Version, Malformed> {
        let first = case.first();
        let calls = Calls::new(first, side, identities)?;
        let mut seen = vec![first.digest];
        let mut reruns = Vec::new();
        for run in case.runs.iter().filter(|run| run.outcome == first.outcome) {
            if !seen.contains(&run.digest) {
                seen.push(run.digest);
                reruns.push(Rerun::new(
                    &calls,
                    Calls::new(run, side, identities)?,
                    run.seed == first.seed,
                ));
            }
        }
        Ok(Version { calls, reruns, runs: case.runs.len(), panic: last_panic(&first.stderr) })
    }

    pub fn twins(&self, id: CallId) -> impl Iterator<Item = (&Calls, Twin)> {
        self.reruns.iter().map(move |rerun| (&rerun.calls, rerun.twins[id as usize]))
    }

    /// Whether the calls that this call makes vary between runs.
    pub fn calls_vary(&self, id: CallId) -> bool {
        self.twins(id)
            .any(|twin| matches!(twin.1, Twin::Missing | Twin::Found { calls_vary: true, .. }))
    }
}

/// Reads `panicked at src/lib.rs:12:5:`.
fn last_panic(stderr: &str) -> Option<(String, u32)> {
    let mut place = stderr.rsplit_once(" panicked at ")?.1.lines().next()?.rsplitn(4, ':').skip(2);
    let line = place.next()?.parse().ok()?;
    Some((place.next()?.to_owned(), line))
}

impl Rerun {
    fn new(first: &Calls, calls: Calls, has_same_seed: bool) -> Rerun {
        let mut twins = vec![Twin::Missing; first.tree.calls.len()];
        let mut pending = vec![None];
        while let Some(parents) = pending.pop() {
            let steps = aligned([first, &calls], parents, false);
            let is_given_input = !has_same_seed
                && parents.is_none_or(|[parent, _]: [CallId; 2]| first.is_test(parent));
            if let Some([parent, id]) = parents {
                twins[parent as usize] = Twin::Found {
                    id,
                    calls_vary: !is_given_input && steps.iter().any(|step| step.contains(&None)),
                };
            }
            for step in steps {
                let [Some(own), twin] = step else { continue };
                let subtree = &mut twins[own as usize..first.call(own).end as usize];
                match twin {
                    Some(twin)
                        if first.call(own).hash == calls.call(twin).hash
                            && calls.call(twin).end - twin == subtree.len() as CallId =>
                    {
                        subtree
                            .iter_mut()
                            .zip(twin..)
                            .for_each(|(slot, id)| *slot = Twin::Found { id, calls_vary: false });
                    }
                    Some(twin) if !is_given_input || first.key(own) == calls.key(twin) => {
                        pending.push(Some([own, twin]))
                    }
                    _ if is_given_input => subtree.fill(Twin::Unrelated),
                    _ => {}
                }
            }
        }
        Rerun { calls, has_same_seed, twins }
    }
}
