//! Sorts events into those of each thread and those of each async call.
//!
//! An exit cannot be read without its entry, which an earlier poll on another thread may hold. So
//! a thread is read until it resumes a task out of turn, and then the others are.

use super::error::Malformed;
use super::events::{Event, Reader};
use super::tree::Site;
use std::collections::HashMap;

/// The events of a thread or a task so far.
#[derive(Default)]
pub(super) struct Strand {
    pub events: Vec<Event>,
    /// The sites of its unfinished calls.
    open: Vec<u32>,
    polls: usize,
}

/// The suspended tasks, by process and number.
pub(super) type Tasks = HashMap<(u32, usize), Strand>;

pub(super) struct Thread<'t> {
    process: u32,
    reader: Reader<'t>,
    /// The site that each name stands for.
    sites: Vec<Option<u32>>,
    strand: Strand,
    /// The strands that the tasks being polled have interrupted, each with that task.
    interrupted: Vec<(Strand, usize)>,
    waiting: Option<Event>,
    is_done: bool,
}

pub(super) fn split(
    mut threads: Vec<Thread<'_>>,
    sites: &[Site],
) -> Result<(Vec<Vec<Event>>, Tasks), Malformed> {
    let mut tasks = Tasks::new();
    while threads.iter_mut().try_fold(false, |moved, thread| {
        Ok::<_, Malformed>(thread.advance(sites, &mut tasks)? || moved)
    })? {}
    let finish = |mut thread: Thread<'_>| {
        while thread.suspend(&mut tasks) {}
        thread.strand.events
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
        while !self.is_done {
            let site_of = |name: usize| {
                self.sites.get(name).copied().flatten().map(|site| (site, &sites[site as usize]))
            };
            let open = self.strand.open.last().map(|&site| &sites[site as usize]);
            let event =
                match self.waiting.take().map_or_else(|| self.reader.next(site_of, open), Ok) {
                    Ok(event) => event,
                    Err(error) if error.0 == Malformed::ENDED.0 => {
                        self.is_done = true;
                        break;
                    }
                    Err(error) => return Err(error),
                };
            match event {
                Event::Resume { task, poll }
                    if tasks.get(&(self.process, task)).map_or(0, |strand| strand.polls)
                        != poll =>
                {
                    self.waiting = Some(event);
                    break;
                }
                Event::Resume { task, poll } => {
                    self.strand.events.extend((poll == 0).then_some(event));
                    let resumed = tasks.remove(&(self.process, task)).unwrap_or_default();
                    self.interrupted.push((std::mem::replace(&mut self.strand, resumed), task));
                }
                Event::Suspend => _ = self.suspend(tasks),
                Event::Enter { site, .. } => self.strand.open.push(site),
                Event::Exit { .. } => _ = self.strand.open.pop(),
                Event::Gap => {}
            }
            if !matches!(event, Event::Resume { .. } | Event::Suspend) {
                self.strand.events.push(event);
            }
            moved = true;
        }
        Ok(moved)
    }

    /// Ends the innermost poll, if there is one.
    fn suspend(&mut self, tasks: &mut Tasks) -> bool {
        let Some((outer, task)) = self.interrupted.pop() else { return false };
        self.strand.polls += 1;
        tasks.insert((self.process, task), std::mem::replace(&mut self.strand, outer));
        true
    }
}
