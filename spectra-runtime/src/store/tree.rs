//! The call tree of one run, in preorder. Values stay as bytes until they are asked for.

use super::case::Stream;
use super::error::Malformed;
use super::events::{Event, Reader};
use super::polls::{self, Tasks, Thread};
use super::tokens::Cursor;
use super::value::{Shape, Value};
use crate::recorder::hash::{digest, mix};
use crate::recorder::site::{self, Mode, Role};
use std::collections::HashMap;

/// The index of a call in its tree.
pub type CallId = u32;

/// A function as a journal describes it.
#[derive(Debug)]
pub struct Site {
    /// The key of its function in the catalog.
    pub key: String,
    /// The name that a macro gave this copy of the function.
    pub instance: Option<String>,
    /// Whether it is test code.
    pub is_test: bool,
    /// Its arguments, globals and written text.
    pub slots: Vec<(Mode, String)>,
    pub(super) slots_hash: u64,
    hash: u64,
}

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// With a result.
    Returned,
    /// By unwinding.
    Panicked,
    /// Without its result being seen.
    Left,
    /// Never: the process or the recording ended first.
    Unfinished,
}

/// The values at a call's entry or exit.
#[derive(Clone, Copy, Debug, Default)]
pub struct State {
    /// Equal where all that was captured is equal.
    pub hash: u64,
    /// Some of it is opaque or left out.
    pub is_partial: bool,
    /// A budget left some of it out.
    pub has_skipped: bool,
    pub(super) stream: u32,
    pub(super) offset: u32,
}

/// One execution.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    /// An index into [`Tree::sites`].
    pub site: u32,
    /// The index after its last descendant.
    pub end: CallId,
    /// The call that made it. A call that starts a thread has none.
    pub parent: Option<CallId>,
    /// Its entry state.
    pub entry: State,
    /// Its exit state.
    pub exit: State,
    /// How it ended.
    pub ending: Ending,
    /// A budget left out calls that its parent made just before it. They may include its true caller.
    pub follows_gap: bool,
    /// A budget left out calls that it made.
    pub has_gap: bool,
    /// Equal where this call and all below it are equal.
    pub hash: u64,
}

/// The calls of one run.
#[derive(Debug, Default)]
pub struct Tree {
    /// The functions that were called.
    pub sites: Vec<Site>,
    /// The calls of each thread in turn, callers first.
    pub calls: Vec<Call>,
    streams: Vec<(Vec<u8>, Vec<Shape>)>,
}

impl Tree {
    pub(super) fn read(streams: Vec<Stream>) -> Result<Tree, Malformed> {
        let mut tree = Tree::default();
        let processes: Vec<_> = streams.iter().map(|stream| stream.process).collect();
        let mut sites = HashMap::new();
        let mut site_numbers = Vec::new();
        for stream in streams {
            let names: Vec<_> = stream.names().map(Shape::new).collect();
            let mut number = |name: &Shape| {
                *sites.entry(name.hash).or_insert_with(|| {
                    tree.sites.push(Site::new(&name.text));
                    tree.sites.len() as u32 - 1
                })
            };
            site_numbers.push(
                names
                    .iter()
                    .map(|name| name.text.starts_with(['p', 'd', 't']).then(|| number(name)))
                    .collect(),
            );
            tree.streams.push((stream.events, names));
        }
        let threads = tree.streams.iter().zip(site_numbers).enumerate();
        let threads = threads.map(|(index, ((events, names), sites))| {
            Thread::new(processes[index], Reader::new(index as u32, events, names), sites)
        });
        let (threads, mut tasks) = polls::split(threads.collect(), &tree.sites)?;
        for (events, process) in threads.into_iter().zip(processes) {
            tree.grow(events, process, &mut tasks);
        }
        Ok(tree)
    }

    /// Adds a thread's calls, with each task's polls in the place of its first.
    fn grow(&mut self, events: Vec<Event>, process: u32, tasks: &mut Tasks) {
        let mut open: Vec<CallId> = Vec::new();
        let mut pending = vec![(events.into_iter(), 0)];
        let mut gap = false;
        while let Some((events, floor)) = pending.last_mut() {
            match events.next() {
                Some(Event::Enter { site, state }) => {
                    let exit = State { hash: 3, is_partial: true, ..State::default() };
                    let (parent, follows_gap) = (open.last().copied(), std::mem::take(&mut gap));
                    open.push(self.calls.len() as CallId);
                    self.calls.push(Call {
                        site,
                        end: 0,
                        parent,
                        entry: state,
                        exit,
                        ending: Ending::Unfinished,
                        follows_gap,
                        has_gap: false,
                        hash: 0,
                    });
                }
                Some(Event::Exit { ending, state }) if open.len() > *floor => {
                    let call = &mut self.calls[open[open.len() - 1] as usize];
                    (call.ending, call.exit, gap) = (ending, state, false);
                    self.close(&mut open);
                }
                Some(Event::Gap) => {
                    gap = true;
                    if let Some(&call) = open.last() {
                        self.calls[call as usize].has_gap = true;
                    }
                }
                Some(Event::Resume { task, .. }) => {
                    let events = tasks.remove(&(process, task)).unwrap_or_default().events;
                    pending.push((events.into_iter(), open.len()));
                }
                Some(Event::Exit { .. } | Event::Suspend) => {}
                None => {
                    while open.len() > *floor {
                        self.close(&mut open);
                    }
                    pending.pop();
                }
            }
        }
    }

    fn close(&mut self, open: &mut Vec<CallId>) {
        let Some(id) = open.pop() else { return };
        let end = self.calls.len() as CallId;
        let call = &mut self.calls[id as usize];
        call.end = end;
        call.hash = [self.sites[call.site as usize].hash, call.entry.hash, call.exit.hash]
            .into_iter()
            .fold(call.hash, mix);
        let hash = call.hash;
        if let Some(&parent) = open.last() {
            let parent = &mut self.calls[parent as usize];
            parent.hash = mix(parent.hash, hash);
        }
    }

    /// The call with this index.
    pub fn call(&self, id: CallId) -> &Call {
        &self.calls[id as usize]
    }

    /// The site of the call with this index.
    pub fn site(&self, id: CallId) -> &Site {
        &self.sites[self.call(id).site as usize]
    }

    /// The calls that `parent` made; or, without one, those that start threads.
    pub fn children(&self, parent: Option<CallId>) -> impl Iterator<Item = CallId> + '_ {
        let (first, end) =
            parent.map_or((0, self.calls.len() as CallId), |id| (id + 1, self.call(id).end));
        let within = move |id: CallId| (id < end).then_some(id);
        std::iter::successors(within(first), move |&id| within(self.call(id).end))
    }

    /// The thread on which a call began.
    pub fn thread(&self, id: CallId) -> u32 {
        self.call(id).entry.stream
    }

    /// A call's arguments and globals at entry.
    pub fn entry(&self, id: CallId) -> Vec<(&str, Value<'_>)> {
        let names = self
            .site(id)
            .slots
            .iter()
            .filter(|slot| slot.0 != Mode::Written)
            .map(|slot| slot.1.as_str());
        self.values(&self.call(id).entry, names)
    }

    /// A call's result, named `return`, and what it could change. Empty unless it returned.
    pub fn exit(&self, id: CallId) -> Vec<(&str, Value<'_>)> {
        if self.call(id).ending != Ending::Returned {
            return vec![];
        }
        let names = self
            .site(id)
            .slots
            .iter()
            .filter(|slot| slot.0 != Mode::Input)
            .map(|slot| slot.1.as_str());
        self.values(&self.call(id).exit, std::iter::once("return").chain(names))
    }

    fn values<'t>(
        &'t self,
        state: &State,
        names: impl Iterator<Item = &'t str>,
    ) -> Vec<(&'t str, Value<'t>)> {
        let (events, shapes) = &self.streams[state.stream as usize];
        let mut cursor = Cursor::new(events, state.offset as usize);
        names
            .filter_map(|name| {
                Some((
                    name,
                    Value::read(&mut cursor, events, shapes)
                        .expect("values are checked when the tree is read")?,
                ))
            })
            .collect()
    }
}

impl Site {
    fn new(text: &str) -> Site {
        let (role, head) = site::head(text);
        let (key, instance) =
            head.split_once('@').map_or((head, None), |(key, name)| (key, Some(name.to_owned())));
        Site {
            key: key.to_owned(),
            instance,
            is_test: role == Role::Test,
            slots: site::slots(text).map(|(mode, name)| (mode, name.to_owned())).collect(),
            slots_hash: site::slots(text)
                .fold(0, |hash, slot| mix(hash, digest(slot.1.as_bytes()))),
            hash: digest(head.as_bytes()),
        }
    }
}
