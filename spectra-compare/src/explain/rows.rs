//! Call trees as rows for a person to read.

use super::difference::{Difference, SHOWN_LENGTH, Text};
use crate::matcher::Matcher;
use serde::Serialize;
use std::collections::HashMap;
use value_spectra::internal::{CallId, Case, Catalog, Ending, Malformed, Tree, Value};

/// Which calls to show.
#[derive(Clone, Debug)]
pub struct Folding {
    /// Start at the calls of the functions that this matches.
    pub function: Option<Matcher>,
    /// Open this many levels. Without it, the way to each root is opened.
    pub depth: Option<usize>,
    /// Fold nothing.
    pub all: bool,
    /// How many bytes of a value to keep.
    pub width: usize,
}

impl Default for Folding {
    fn default() -> Folding {
        Folding { function: None, depth: None, all: false, width: SHOWN_LENGTH }
    }
}

/// One line of a tree.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    /// How many rows it is nested in.
    pub depth: usize,
    /// What it shows.
    #[serde(flatten)]
    pub content: Content,
}

/// Is given every call of a tree, callers first, each with its depth.
pub type Visitor<'v> = dyn FnMut(usize, Shown) + Send + 'v;

/// A call, or calls that are left out.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Content {
    Call(Box<Shown>),
    Fold { calls: usize, reason: Fold },
}

/// Why calls are left out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Fold {
    /// No value that was seen at their entries or exits differs.
    Alike,
    /// There is no room. Nothing is said of their values.
    More,
    /// They are nested in one another, on the way to a root.
    Nested,
}

/// A call on one side or both.
#[derive(Clone, Debug, Serialize)]
pub struct Shown {
    /// Its function's path.
    pub function: String,
    /// Its place among the calls of a test that is shown alone.
    pub number: Option<CallId>,
    /// Whether it is a closure in that function.
    pub is_closure: bool,
    /// Whether it is an async block in that function.
    pub is_async_block: bool,
    /// Names the task or thread that it starts.
    pub label: Option<String>,
    /// How the sides relate.
    pub mark: Mark,
    /// Whether it is the call in which a root deviates.
    pub is_root: bool,
    /// A budget left out calls that it made.
    pub has_gap: bool,
    /// Its values in the base version and in the new one.
    pub sides: [Option<Values>; 2],
    /// At its entry for a follower, else at its exit.
    pub differences: Vec<Difference>,
}

/// How the two sides of a call relate.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    /// Nothing that was seen differs.
    Alike,
    /// Its entry differs.
    Follower,
    /// Its entry does not differ, and its exit does.
    Container,
    /// Only the base version makes it.
    Removed,
    /// Only the new version makes it.
    Added,
}

/// One call's values as text.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Values {
    /// Names and values at entry.
    pub entry: Vec<(String, Text)>,
    /// What it returned, or how else it ended. Nothing for `()`.
    pub result: Option<Text>,
    /// What else it changed or wrote.
    pub changed: Vec<(String, Text)>,
}

impl Values {
    pub(super) fn new(tree: &Tree, id: CallId, width: usize) -> Values {
        let (entry, exit) = (tree.entry(id), tree.exit(id));
        let is_new = |slot: &&(&str, Value<'_>)| {
            !entry.iter().any(|earlier| {
                earlier.0 == slot.0 && earlier.1.root().nodes().eq(slot.1.root().nodes())
            })
        };
        Values {
            entry: Text::of_state(&entry, width),
            result: match tree.call(id).ending {
                Ending::Returned => {
                    Text::of_state(exit.first(), width).pop().map(|result| result.1)
                }
                Ending::Panicked => Some("<panicked>".into()),
                Ending::Left => Some("<not seen>".into()),
                Ending::Cancelled => Some("<cancelled>".into()),
                Ending::Unfinished => Some("<never returned>".into()),
            },
            changed: Text::of_state(exit.iter().skip(1).filter(is_new), width),
        }
    }
}

/// Without [`Folding::all`], no more calls of one recording than this are shown under one caller.
const MAX_SIBLINGS: usize = 20;
/// So many of those are its last.
const LAST_SIBLINGS: usize = 5;
/// Levels of one recording that are opened by default.
const DEFAULT_DEPTH: usize = 4;

/// The call tree of one recorded test.
///
/// # Errors
/// Where its calls cannot be read.
pub fn rows_of(catalog: &Catalog, case: &Case, folding: &Folding) -> Result<Vec<Row>, Malformed> {
    Ok(Lister { is_numbered: false, ..Lister::new(catalog, &case.first().tree()?, folding) }
        .rows(None))
}

/// Lists the calls of one recorded test.
pub(super) struct Lister<'l> {
    tree: &'l Tree,
    folding: &'l Folding,
    /// The path of each site's function, and whether the site is a closure in it.
    sites: Vec<(String, bool)>,
    is_numbered: bool,
    /// The calls that start tasks, in order.
    tasks: Vec<CallId>,
}

impl<'l> Lister<'l> {
    pub fn new(catalog: &Catalog, tree: &'l Tree, folding: &'l Folding) -> Lister<'l> {
        let functions: HashMap<_, _> =
            catalog.functions.iter().map(|function| (&function.key, function)).collect();
        let describe = |site: &value_spectra::internal::Site| {
            let function = functions.get(&site.key);
            let path = function.map_or_else(
                || site.key.clone(),
                |function| function.path_as(site.instance.as_deref()),
            );
            let is_inner = function.is_some_and(|function| function.parent.is_some());
            (path, is_inner && !site.is_async_block)
        };
        Lister {
            tree,
            folding,
            sites: tree.sites.iter().map(describe).collect(),
            is_numbered: true,
            tasks: (0..tree.calls.len() as CallId).filter(|&id| tree.call(id).is_task).collect(),
        }
    }

    pub fn shown(&self, id: CallId) -> Shown {
        let (function, is_closure) = self.sites[self.tree.call(id).site as usize].clone();
        let (has_gap, sides) = (
            self.tree.call(id).has_gap,
            [None, Some(Values::new(self.tree, id, self.folding.width))],
        );
        Shown {
            function,
            number: self.is_numbered.then_some(id),
            is_closure,
            is_async_block: self.tree.site(id).is_async_block,
            label: self.label(id),
            mark: Mark::Alike,
            is_root: false,
            has_gap,
            sides,
            differences: vec![],
        }
    }

    /// Tasks are counted from one, and so are threads, of which the first needs no label.
    fn label(&self, id: CallId) -> Option<String> {
        let (parent, thread) = (self.tree.call(id).parent, self.tree.thread(id));
        match (self.tasks.binary_search(&id), parent) {
            (Ok(at), Some(parent)) if self.is_numbered => {
                Some(format!("task {}, made by #{parent}", at + 1))
            }
            (Ok(at), _) => Some(format!("task {}", at + 1)),
            (Err(_), None) if thread > 0 => Some(format!("thread {}", thread + 1)),
            (Err(_), _) => None,
        }
    }

    fn tops(&self) -> Vec<CallId> {
        let Some(pattern) = &self.folding.function else {
            return self.tree.children(None).collect();
        };
        let (is_chosen, mut covered) =
            (Vec::from_iter(self.sites.iter().map(|site| pattern.is_match(&site.0))), 0);
        let is_outermost = |&id: &CallId| {
            let is_top = id >= covered && is_chosen[self.tree.call(id).site as usize];
            covered = if is_top { self.tree.call(id).end } else { covered };
            is_top
        };
        (0..self.tree.calls.len() as CallId).filter(is_outermost).collect()
    }

    /// The last call that `id` made, but for the destructors that ran as it ended. A task
    /// counts only if it ended as `id` did, which may then have been waiting for it.
    pub fn last_callee(&self, id: CallId) -> Option<CallId> {
        let is_destructor =
            |callee: CallId| self.sites[self.tree.call(callee).site as usize].0.ends_with("::drop");
        self.tree
            .children(Some(id))
            .filter(|&callee| match self.tree.call(callee) {
                call if call.is_task => call.ending == self.tree.call(id).ending,
                call => !is_destructor(callee) || call.ending != Ending::Returned,
            })
            .last()
    }

    /// The `open` calls, each with the last few that it made. The very last is opened, since its
    /// result is often what a test found wrong. Each other thread and task follows as a tree of its
    /// own, since the cause may lie there, as it does in the server of a client that fails.
    pub fn way_to(&self, open: &[CallId]) -> Vec<Row> {
        let mut rows = Vec::new();
        let call = |depth, id| Row { depth, content: Content::Call(Box::new(self.shown(id))) };
        let fold = |depth, calls| {
            (calls > 0)
                .then_some(Row { depth, content: Content::Fold { calls, reason: Fold::More } })
        };
        for (depth, &id) in open.iter().enumerate() {
            let last = self.last_callee(id);
            let is_earlier =
                |&callee: &CallId| Some(callee) < last && !self.tree.call(callee).is_task;
            let earlier = Vec::from_iter(self.tree.children(Some(id)).filter(is_earlier));
            let (folded, shown) = earlier.split_at(earlier.len().saturating_sub(LAST_SIBLINGS));
            rows.push(call(depth, id));
            rows.extend(fold(depth + 1, folded.len()));
            rows.extend(shown.iter().map(|&callee| call(depth + 1, callee)));
        }
        let last = open.last().and_then(|&id| self.last_callee(id));
        let below = self.rows_from(Vec::from_iter(last), None, false);
        rows.extend(below.into_iter().map(|row| Row { depth: row.depth + open.len(), ..row }));
        let mut others = Vec::from_iter(self.tree.children(None).chain(self.tasks.iter().copied()));
        others.sort_unstable();
        others.dedup();
        others.retain(|id| open.binary_search(id).is_err());
        rows.extend(self.rows_from(others, None, false));
        rows
    }

    /// With `kept`, only the calls that it marks, at any depth.
    pub fn rows(&self, kept: Option<&[bool]>) -> Vec<Row> {
        self.rows_from(self.tops(), kept, true)
    }

    fn rows_from(&self, tops: Vec<CallId>, kept: Option<&[bool]>, nests_tasks: bool) -> Vec<Row> {
        let Folding { depth: asked, all, .. } = *self.folding;
        let deepest =
            asked.unwrap_or(if all || kept.is_some() { usize::MAX } else { DEFAULT_DEPTH });
        // A call, or else how many are left out. The last calls matter too, since a test stops where it fails.
        let level = |mut ids: Vec<CallId>, depth: usize| {
            ids.retain(|&id| kept.is_none_or(|kept| kept[id as usize]));
            let mut entries = Vec::from_iter(ids.into_iter().map(Ok));
            let left_out = match entries.len() {
                count if depth == deepest => 0..count,
                count if count > MAX_SIBLINGS && !all => {
                    MAX_SIBLINGS - LAST_SIBLINGS..count - LAST_SIBLINGS
                }
                _ => 0..0,
            };
            entries.splice(left_out.clone(), (!left_out.is_empty()).then_some(Err(left_out.len())));
            entries.into_iter()
        };
        let (mut rows, mut open) = (Vec::new(), vec![level(tops, 0)]);
        while let Some((depth, siblings)) = open.iter_mut().enumerate().next_back() {
            match siblings.next() {
                None => _ = open.pop(),
                Some(Err(calls)) => {
                    rows.push(Row { depth, content: Content::Fold { calls, reason: Fold::More } })
                }
                Some(Ok(id)) => {
                    let is_nested =
                        |&callee: &CallId| nests_tasks || !self.tree.call(callee).is_task;
                    let callees = self.tree.children(Some(id)).filter(is_nested);
                    open.push(level(callees.collect(), depth + 1));
                    rows.push(Row { depth, content: Content::Call(Box::new(self.shown(id))) });
                }
            }
        }
        rows
    }
}
