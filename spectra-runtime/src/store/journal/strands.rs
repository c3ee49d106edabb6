//! Sorts calls into those of each thread and those of each async call.
//!
//! An exit cannot be read without its entry, which an earlier poll on another thread may hold. So
//! a thread is read until it resumes a task out of turn, and then the others are.

use super::call::{Call, CallId, Ending, Site, State};
use super::events::{Event, Reader};
use crate::store::error::Malformed;
use std::collections::{HashMap, HashSet};

/// The calls of a thread or a task so far. Their parents are indexes into the same list.
#[derive(Default)]
pub(super) struct Strand {
    pub calls: Vec<Call>,
    /// The tasks that were made or first polled here, in order.
    pub tasks: Vec<Start>,
    /// A budget left out calls that none of these made.
    pub has_gap: bool,
    open: Vec<CallId>,
    follows_gap: bool,
    polls: usize,
}

/// Where a task may belong among the calls of another strand.
pub(super) struct Start {
    task: TaskId,
    before: usize,
    parent: Option<CallId>,
    origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// Its future was made here, perhaps by a call that a budget left out.
    Made { follows_gap: bool },
    /// It was first polled here, inside a recorded call or another task.
    Awaited,
    /// It was first polled here, outside all of those.
    Polled,
}

/// Its process, and its number there.
type TaskId = (u32, usize);

/// Where the calls of a task go in the tree.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Placing {
    /// Under the call that made its future, where that is known.
    WhereMade,
    /// Where it was first polled, as if it were awaited there. Any journal can be read so.
    WherePolled,
}

pub(super) struct Tasks {
    placing: Placing,
    suspended: HashMap<TaskId, Strand>,
    /// Those that go where they were made.
    made: HashSet<TaskId>,
}

pub(super) struct Thread<'t> {
    process: u32,
    reader: Reader<'t>,
    /// The site that each name stands for.
    sites: Vec<Option<u32>>,
    strand: Strand,
    /// The strands that the tasks being polled have interrupted, each with that task.
    interrupted: Vec<(Strand, usize)>,
    /// The task, and its poll, that this thread resumes once the earlier polls are read.
    waiting: Option<(usize, usize)>,
    is_done: bool,
}

pub(super) fn split(
    mut threads: Vec<Thread<'_>>,
    sites: &[Site],
    placing: Placing,
) -> Result<(Vec<Strand>, Tasks), Malformed> {
    let mut tasks = Tasks { placing, suspended: HashMap::new(), made: HashSet::new() };
    while threads.iter_mut().try_fold(false, |moved, thread| {
        Ok::<_, Malformed>(thread.advance(sites, &mut tasks)? || moved)
    })? {}
    let finish = |mut thread: Thread<'_>| {
        while thread.suspend(&mut tasks) {}
        thread.strand
    };
    Ok((threads.into_iter().map(finish).collect(), tasks))
}

impl<'t> Thread<'t> {
    pub fn new(process: u32, reader: Reader<'t>, sites: Vec<Option<u32>>) -> Thread<'t> {
        Thread {
            process,
            reader,
            sites,
            strand: Strand::default(),
            interrupted: vec![],
            waiting: None,
            is_done: false,
        }
    }

    /// Reads as far as it can, and returns whether it got anywhere.
    fn advance(&mut self, sites: &[Site], tasks: &mut Tasks) -> Result<bool, Malformed> {
        let mut moved = false;
        while !self.is_done && self.resume(tasks) {
            let strand = &mut self.strand;
            let site_of = |name: usize| {
                self.sites.get(name).copied().flatten().map(|site| (site, &sites[site as usize]))
            };
            let parent = strand.open.last().copied();
            let open = parent.map(|id| &mut strand.calls[id as usize]);
            match (
                self.reader.next(site_of, open.as_ref().map(|call| &sites[call.site as usize])),
                open,
            ) {
                (Ok(Event::Enter { site, state }), _) => {
                    strand.open.push(strand.calls.len() as CallId);
                    strand.calls.push(Call::new(
                        site,
                        parent,
                        state,
                        std::mem::take(&mut strand.follows_gap),
                    ));
                }
                (Ok(Event::Exit { ending, state }), Some(call)) => {
                    if call.ending != Ending::Cancelled {
                        (call.ending, call.exit) = (ending, state);
                    }
                    strand.follows_gap = false;
                    strand.open.pop();
                }
                (Ok(Event::Exit { .. }), None) => {}
                (Ok(Event::Gap), open) => {
                    strand.follows_gap = true;
                    *open.map_or(&mut strand.has_gap, |call| &mut call.has_gap) = true;
                }
                (Ok(Event::Resume { task, poll }), _) => self.waiting = Some((task, poll)),
                (Ok(Event::Cancel), _) => {
                    for &id in &strand.open {
                        let call = &mut strand.calls[id as usize];
                        (call.ending, call.exit) = (Ending::Cancelled, State::unseen());
                    }
                }
                (Ok(Event::Made { task }), _) if tasks.placing == Placing::WhereMade => {
                    let task = (self.process, task);
                    tasks.made.insert(task);
                    strand.start(task, Origin::Made { follows_gap: strand.follows_gap });
                }
                (Ok(Event::Made { .. }), _) => {}
                (Ok(Event::Suspend), _) => _ = self.suspend(tasks),
                (Err(error), _) if error.0 == Malformed::ENDED.0 => self.is_done = true,
                (Err(error), _) => return Err(error),
            }
            moved = true;
        }
        Ok(moved)
    }

    /// Starts the poll that this thread waits for, if any. Returns whether the thread can go on.
    #[inline]
    fn resume(&mut self, tasks: &mut Tasks) -> bool {
        let Some((number, poll)) = self.waiting else { return true };
        let task = (self.process, number);
        if tasks.suspended.get(&task).map_or(0, |strand| strand.polls) != poll {
            return false;
        }
        let mut resumed = tasks.suspended.remove(&task).unwrap_or_default();
        if poll == 0 {
            let is_outermost = self.interrupted.is_empty() && self.strand.open.is_empty();
            let is_apart = is_outermost && tasks.placing == Placing::WhereMade;
            self.strand.start(task, if is_apart { Origin::Polled } else { Origin::Awaited });
            resumed.follows_gap = std::mem::take(&mut self.strand.follows_gap);
        }
        self.interrupted.push((std::mem::replace(&mut self.strand, resumed), number));
        self.waiting = None;
        true
    }

    /// Ends the innermost poll, if there is one.
    fn suspend(&mut self, tasks: &mut Tasks) -> bool {
        let Some((outer, task)) = self.interrupted.pop() else { return false };
        self.strand.polls += 1;
        tasks.suspended.insert((self.process, task), std::mem::replace(&mut self.strand, outer));
        true
    }
}

/// A strand whose calls are being moved to a tree.
struct Moving {
    calls: std::vec::IntoIter<Call>,
    tasks: std::iter::Peekable<std::vec::IntoIter<Start>>,
    /// The index in the tree of each call moved so far.
    moved: Vec<CallId>,
    parent: Option<CallId>,
    /// Its outermost calls are tasks.
    is_task: bool,
}

impl Strand {
    fn start(&mut self, task: TaskId, origin: Origin) {
        let (before, parent) = (self.calls.len(), self.open.last().copied());
        self.tasks.push(Start { task, before, parent, origin });
    }

    /// Adds a thread's calls to `all`, with each task's in its place.
    pub fn append_to(self, all: &mut Vec<Call>, tasks: &mut Tasks) {
        if all.is_empty() && self.tasks.is_empty() {
            return *all = self.calls;
        }
        let start = |strand: Strand, parent, is_task| Moving {
            calls: strand.calls.into_iter(),
            tasks: strand.tasks.into_iter().peekable(),
            moved: vec![],
            parent,
            is_task,
        };
        let mut pending = vec![start(self, None, false)];
        while let Some(Moving { calls, tasks: starts, moved, parent, is_task }) = pending.last_mut()
        {
            let in_tree = |own: Option<CallId>| own.map(|id| moved[id as usize]).or(*parent);
            if let Some(next) = starts.next_if(|next| next.before == moved.len()) {
                if tasks.made.contains(&next.task) != matches!(next.origin, Origin::Made { .. }) {
                    continue;
                }
                let Some(mut task) = tasks.suspended.remove(&next.task) else { continue };
                if let Some(first) = task.calls.first_mut() {
                    first.follows_gap |= next.origin == Origin::Made { follows_gap: true };
                }
                let is_task = next.origin != Origin::Awaited || (*is_task && next.parent.is_none());
                let parent = in_tree(next.parent);
                parent.into_iter().for_each(|id| all[id as usize].has_gap |= task.has_gap);
                pending.push(start(task, parent, is_task));
            } else if let Some(call) = calls.next() {
                // The first call is the test itself, even if an executor runs it.
                let is_task = *is_task && call.parent.is_none() && !all.is_empty();
                all.push(Call { parent: in_tree(call.parent), is_task, ..call });
                moved.push(all.len() as CallId - 1);
            } else {
                pending.pop();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::recorder::api::{Frame, async_block};
    use crate::store::journal::tree::Tree;
    use std::future::Future;
    use std::task::{Context, Waker};

    fn within<T>(site: &'static str, body: impl FnOnce() -> T) -> T {
        let mut frame = Frame::idle();
        frame.enter(site, &[]);
        body()
    }

    /// Each call, with its parent and whether it is a task.
    fn shape(tree: &Tree) -> Vec<(&str, Option<u32>, bool)> {
        let calls = tree.calls.iter().zip(0..);
        calls.map(|(call, id)| (&*tree.site(id).key, call.parent, call.is_task)).collect()
    }

    #[test]
    fn a_task_goes_where_it_was_made_and_an_awaited_future_where_it_is_awaited() {
        let (_, recording) = crate::record(|| {
            let inner = within("pmake", || async_block("p*inner", async {}));
            let outer = within("pspawn", || async_block("p*outer", inner));
            within("prun", || std::pin::pin!(outer).poll(&mut Context::from_waker(Waker::noop())))
        });
        let run = recording.parts().1[0].first();
        let (make, spawn, runs) =
            (("make", None, false), ("spawn", None, false), ("run", None, false));
        assert_eq!(
            shape(&run.tree().unwrap()),
            [make, spawn, ("outer", Some(1), true), ("inner", Some(2), false), runs]
        );
        assert_eq!(
            shape(&run.tree_as_polled().unwrap()),
            [make, spawn, runs, ("outer", Some(2), false), ("inner", Some(3), false)]
        );
    }
}
