//! A call tree whose sites are resolved to functions, and how two of them align.

use crate::align::{Key, Step, align, match_as_sets};
use crate::identity::{BASE, FunctionId, Identities, NEW, Side};
use crate::threads::on_both_sides;
use std::ops::Range;
use value_spectra::internal::{
    Call, CallId, Ending, Function, Malformed, Mode, Node, Outcome, Run, Site, Tree, digest, mix,
};

pub(crate) struct Calls {
    pub tree: Tree,
    sites: Vec<Option<Resolved>>,
    /// For each site, its [`Key::function`]. It also tells apart the copies that a macro makes.
    identities: Vec<u64>,
    /// The run stopped for a reason of its own, so a call that never ended says something.
    pub was_stopped: bool,
}

#[derive(Clone, Copy)]
struct Resolved {
    id: FunctionId,
    is_shared: bool,
    is_closure: bool,
    may_have_changed: bool,
}

/// Two calls of one function, or a call that only one side made.
pub(crate) type Aligned = [Option<CallId>; 2];

impl Calls {
    pub fn new(run: &Run, side: Side, identities: &Identities<'_>) -> Result<Calls, Malformed> {
        let tree = run.tree()?;
        let resolve = |site: &Site| {
            let id = identities.id(side, &site.key)?;
            let function = identities.function(id);
            Some(Resolved {
                id,
                is_shared: identities.is_shared(id),
                is_closure: function.parent.is_some(),
                may_have_changed: identities.may_have_changed(id),
            })
        };
        let sites = tree.sites.iter().map(resolve).collect();
        let identify = |site: &Site| match identities.id(side, &site.key) {
            Some(id) => {
                let Function { key, path, .. } = identities.function(id);
                let texts = [key, path, site.instance.as_deref().unwrap_or_default()];
                texts.map(|text| digest(text.as_bytes())).into_iter().fold(0, mix)
            }
            None => digest(site.key.as_bytes()),
        };
        let identities = tree.sites.iter().map(identify).collect();
        Ok(Calls {
            tree,
            sites,
            identities,
            was_stopped: run.outcome != Outcome::Passed && !run.is_cut_short,
        })
    }

    #[inline]
    pub fn call(&self, id: CallId) -> &Call {
        self.tree.call(id)
    }

    #[inline]
    fn resolved(&self, id: CallId) -> Option<Resolved> {
        self.sites[self.call(id).site as usize]
    }

    pub fn function(&self, id: CallId) -> Option<FunctionId> {
        self.resolved(id).map(|resolved| resolved.id)
    }

    #[inline]
    pub fn is_shared(&self, id: CallId) -> bool {
        self.resolved(id).is_some_and(|resolved| resolved.is_shared)
    }

    #[inline]
    pub fn is_closure(&self, id: CallId) -> bool {
        self.resolved(id).is_some_and(|resolved| resolved.is_closure)
    }

    #[inline]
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
        self.tree.sites.iter().zip(&self.identities).any(|(site, &identity)| {
            identity == function && site.slots.iter().any(|slot| slot.1 == name)
        })
    }

    #[inline]
    pub fn is_test(&self, id: CallId) -> bool {
        self.tree.site(id).is_test
    }

    #[inline]
    pub fn key(&self, id: CallId) -> Key {
        let call = self.call(id);
        Key { function: self.identities[call.site as usize], entry: call.entry.hash }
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
    fn children(&self, parent: Option<CallId>, shared_only: bool) -> impl Iterator<Item = CallId> {
        self.siblings(self.below(parent), shared_only)
    }

    /// The calls that `parent` made; and after each of a function that only this version has, its own.
    pub fn passed(&self, parent: Option<CallId>) -> impl Iterator<Item = CallId> {
        let mut rest = self.below(parent);
        std::iter::from_fn(move || {
            let id = rest.next()?;
            rest.start = if self.is_shared(id) { self.call(id).end } else { rest.start };
            Some(id)
        })
    }

    /// As [`Self::children`], for the `rest` of what lies below their parent.
    fn siblings(&self, mut rest: Range<CallId>, shared_only: bool) -> impl Iterator<Item = CallId> {
        std::iter::from_fn(move || {
            let id = rest.find(|&id| !shared_only || self.is_shared(id))?;
            rest.start = self.call(id).end;
            Some(id)
        })
    }

    fn below(&self, parent: Option<CallId>) -> Range<CallId> {
        parent.map_or(0..self.tree.calls.len() as CallId, |id| id + 1..self.call(id).end)
    }

    fn row(&self, ids: impl Iterator<Item = CallId>) -> Row {
        ids.map(|id| (id, self.key(id))).unzip()
    }
}

/// Aligns the calls that two parents made. Without parents, it aligns the calls that start
/// threads: those of the first thread in order, the others as sets.
pub(crate) fn aligned(
    trees: [&Calls; 2],
    parents: Option<[CallId; 2]>,
    shared_only: bool,
) -> Vec<Aligned> {
    let children = |side: Side| trees[side].children(parents.map(|pair| pair[side]), shared_only);
    let Some(parents) = parents else {
        let on_first = |is_first: bool| {
            [BASE, NEW].map(|side| {
                trees[side].row(
                    children(side).filter(|&id| (trees[side].tree.thread(id) == 0) == is_first),
                )
            })
        };
        return [by(align, on_first(true)), by(match_as_sets, on_first(false))].concat();
    };
    // Most rows are equal for most of the way, and need no keys there.
    let (mut equal, mut left, mut right) = (Vec::new(), children(BASE), children(NEW));
    let parting = loop {
        match [left.next(), right.next()] {
            step @ [Some(base), Some(new)] if trees[BASE].key(base) == trees[NEW].key(new) => {
                equal.push(step)
            }
            [None, None] => return equal,
            step => break step,
        }
    };
    let end = |side: Side| trees[side].call(parents[side]).end;
    let rest = |side: Side| {
        let calls = trees[side];
        calls.row(calls.siblings(parting[side].unwrap_or(end(side))..end(side), shared_only))
    };
    let length = parting[BASE].map_or(0, |id| end(BASE) - id);
    let mut steps = by(align, on_both_sides(length.into(), rest));
    steps.splice(..0, equal);
    steps
}

/// Calls, and their keys.
type Row = (Vec<CallId>, Vec<Key>);

fn by(method: fn(&[Key], &[Key]) -> Vec<Step>, rows: [Row; 2]) -> Vec<Aligned> {
    let call = |step: Step, side: Side| step[side].map(|index| rows[side].0[index as usize]);
    let steps = method(&rows[BASE].1, &rows[NEW].1);
    steps.into_iter().map(|step| [call(step, BASE), call(step, NEW)]).collect()
}
