//! The call tree of one run, in preorder. Values stay as bytes until they are asked for.

use super::error::Malformed;
use super::events::Reader;
use super::strands::{self, Thread};
use super::streams::Stream;
use super::tokens::Cursor;
use super::value::{Shape, Value};
use super::windows::{self, Window};
use crate::recorder::hash::{digest, mix};
use crate::recorder::site::{self, Mode, Role};
use std::collections::HashMap;
use std::sync::Arc;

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
    /// How many values its entry and its exit have.
    pub(super) counts: [usize; 2],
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
// So that a call fits in a cache line.
#[repr(C, packed(2))]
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
    streams: Arc<Vec<Stream>>,
    /// For each stream.
    names: Vec<Vec<Shape>>,
    /// Its calls are in the order of requests, whichever thread made them.
    is_one_sequence: bool,
}

impl Call {
    #[inline]
    pub(super) fn new(site: u32, parent: Option<CallId>, entry: State, follows_gap: bool) -> Call {
        let exit = State { hash: 3, is_partial: true, ..State::default() };
        Call {
            site,
            end: 0,
            parent,
            entry,
            exit,
            ending: Ending::Unfinished,
            follows_gap,
            has_gap: false,
            hash: 0,
        }
    }
}

impl Tree {
    pub(super) fn read(
        streams: Arc<Vec<Stream>>,
        windows: Option<&[Window]>,
    ) -> Result<Tree, Malformed> {
        let names = streams.iter().map(|stream| stream.names().map(Shape::new).collect()).collect();
        let mut tree = Tree {
            sites: vec![],
            calls: vec![],
            streams,
            names,
            is_one_sequence: windows.is_some(),
        };
        let mut numbers = HashMap::new();
        let mut threads = Vec::new();
        for (index, (stream, names)) in tree.streams.iter().zip(&tree.names).enumerate() {
            let mut number = |name: &Shape| {
                *numbers.entry(name.hash).or_insert_with(|| {
                    tree.sites.push(Site::new(&name.text));
                    tree.sites.len() as u32 - 1
                })
            };
            let sites = names
                .iter()
                .map(|name| name.text.starts_with(['p', 'd', 't']).then(|| number(name)));
            threads.push(Thread::new(
                stream.process,
                Reader::new(index as u32, &stream.events, names),
                sites.collect(),
            ));
        }
        let (threads, mut tasks) = strands::split(threads, &tree.sites)?;
        threads.into_iter().for_each(|thread| thread.append_to(&mut tree.calls, &mut tasks));
        if let Some(windows) = windows {
            tree.calls = windows::calls_within(windows, &tree.calls, &tree.streams);
        }
        tree.sum_up();
        Ok(tree)
    }

    /// Sets each call's `end` and `hash`, callees first.
    fn sum_up(&mut self) {
        for id in (0..self.calls.len()).rev() {
            let call = &mut self.calls[id];
            let own = [self.sites[call.site as usize].hash, call.entry.hash, call.exit.hash];
            (call.end, call.hash) =
                (call.end.max(id as CallId + 1), own.into_iter().fold(call.hash, mix));
            let (end, hash) = (call.end, call.hash);
            if let Some(parent) = call.parent {
                let parent = &mut self.calls[parent as usize];
                (parent.end, parent.hash) = (parent.end.max(end), mix(parent.hash, hash));
            }
        }
    }

    /// The call with this index.
    #[inline]
    pub fn call(&self, id: CallId) -> &Call {
        &self.calls[id as usize]
    }

    /// The site of the call with this index.
    #[inline]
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
        if self.is_one_sequence { 0 } else { self.call(id).entry.stream }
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
        let (events, shapes) =
            (&self.streams[state.stream as usize].events, &self.names[state.stream as usize]);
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
        let all_but = |other: Mode| site::slots(text).filter(|slot| slot.0 != other).count();
        Site {
            counts: [all_but(Mode::Written), all_but(Mode::Input) + 1],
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
