//! A call tree whose sites are resolved to functions.

use super::key::Key;
use crate::change::{CodeChange, FunctionId};
use crate::side::Side;
use std::ops::Range;
use value_spectra::internal::{
    Call, CallId, Ending, Function, Malformed, Node, Outcome, Run, Site, Tree, digest, mix,
};

pub(crate) struct Calls {
    pub tree: Tree,
    sites: Vec<Option<Resolved>>,
    /// For each site, its [`Key::function`]. It also tells apart the copies that a macro makes.
    identities: Vec<u64>,
    /// The run stopped for a reason of its own, so a call that never ended says something.
    pub was_stopped: bool,
    /// Both versions were recorded with their tasks.
    knows_tasks: bool,
    /// Without any task, no caller needs to be searched for one.
    pub(super) has_tasks: bool,
}

#[derive(Clone, Copy)]
struct Resolved {
    id: FunctionId,
    is_shared: bool,
    is_closure: bool,
    may_have_changed: bool,
}

impl Calls {
    pub fn new(run: &Run, side: Side, code: &CodeChange<'_>) -> Result<Calls, Malformed> {
        // Trees only align if their tasks are placed by one rule.
        let knows_tasks = code.catalogs.iter().all(|catalog| catalog.knows_tasks);
        let tree = if knows_tasks { run.tree()? } else { run.tree_as_polled()? };
        let resolve = |site: &Site| {
            let id = code.id(side, &site.key)?;
            let function = code.function(id);
            Some(Resolved {
                id,
                is_shared: code.is_shared(id),
                // A closure may be called with one entry at any time. A block runs once for each
                // time that it is made, so it counts as a function whose input is hidden.
                is_closure: function.parent.is_some() && !site.is_async_block,
                may_have_changed: code.may_have_changed(id),
            })
        };
        let sites = tree.sites.iter().map(resolve).collect();
        let identify = |site: &Site| match code.id(side, &site.key) {
            Some(id) => {
                let Function { key, path, .. } = code.function(id);
                let texts = [key, path, site.instance.as_deref().unwrap_or_default()];
                let start = if code.is_async_in_one(id) { side as u64 } else { 0 };
                texts.map(|text| digest(text.as_bytes())).into_iter().fold(start, mix)
            }
            None => digest(site.key.as_bytes()),
        };
        let identities = tree.sites.iter().map(identify).collect();
        Ok(Calls {
            knows_tasks,
            has_tasks: tree.calls.iter().any(|call| call.is_task),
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

    pub fn ids(&self) -> Range<CallId> {
        self.below(None)
    }

    /// The calls that led to `id`, nearest first.
    pub fn callers(&self, id: CallId) -> impl Iterator<Item = CallId> {
        std::iter::successors(self.call(id).parent, |&id| self.call(id).parent)
    }

    /// Whether `inner` is `outer`, or lies below it.
    pub fn encloses(&self, outer: CallId, inner: CallId) -> bool {
        (outer..self.call(outer).end).contains(&inner)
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

    #[inline]
    pub fn is_test(&self, id: CallId) -> bool {
        self.tree.site(id).is_test
    }

    #[inline]
    pub fn key(&self, id: CallId) -> Key {
        let call = self.call(id);
        Key { function: self.identities[call.site as usize], entry: call.entry.hash }
    }

    /// How a call ended, unless that is not known.
    pub fn ending(&self, id: CallId) -> Option<Ending> {
        Some(self.call(id).ending).filter(|ending| match ending {
            Ending::Unfinished => self.was_stopped,
            // An older recording has a panic where a call was cancelled during another's.
            Ending::Cancelled => self.knows_tasks,
            _ => true,
        })
    }

    /// The calls that `parent` made. With `shared_only`, a call of a function that only this
    /// version has is replaced by the calls that it made.
    pub(super) fn children(
        &self,
        parent: Option<CallId>,
        shared_only: bool,
    ) -> impl Iterator<Item = CallId> {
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
    pub(super) fn siblings(
        &self,
        mut rest: Range<CallId>,
        shared_only: bool,
    ) -> impl Iterator<Item = CallId> {
        std::iter::from_fn(move || {
            let id = rest.find(|&id| !shared_only || self.is_shared(id))?;
            rest.start = self.call(id).end;
            Some(id)
        })
    }

    fn below(&self, parent: Option<CallId>) -> Range<CallId> {
        parent.map_or(0..self.tree.calls.len() as CallId, |id| id + 1..self.call(id).end)
    }
}
