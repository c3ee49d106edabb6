//! The call tree of one run, in preorder. Values stay as bytes until they are asked for.

use super::call::{Call, CallId, Ending, Site, State};
use super::events::Reader;
use super::node::Shape;
use super::observations::{self, Observation};
use super::strands::{self, Placing, Thread};
use super::streams::Stream;
use super::tokens::Cursor;
use super::value::Value;
use super::windows::{self, Window};
use crate::recorder::hash::mix;
use crate::recorder::site::Mode;
use crate::store::error::Malformed;
use std::collections::HashMap;
use std::sync::Arc;

/// The names and values of a state.
type Slots<'t> = Vec<(&'t str, Value<'t>)>;

/// The calls of one run.
#[derive(Debug, Default)]
pub struct Tree {
    /// The functions that were called.
    pub sites: Vec<Site>,
    /// The calls of each thread in turn, callers first.
    pub calls: Vec<Call>,
    /// The values that test code received, in the order of the calls.
    pub observations: Vec<Observation>,
    streams: Arc<Vec<Stream>>,
    /// For each stream.
    names: Vec<Vec<Shape>>,
    /// Its calls are in the order of requests, whichever thread made them.
    is_one_sequence: bool,
    /// The calls of another run, in which values printed themselves.
    pub(crate) printed: Option<Box<Tree>>,
}

impl Tree {
    pub(crate) fn read(
        streams: Arc<Vec<Stream>>,
        windows: Option<&[Window]>,
        placing: Placing,
    ) -> Result<Tree, Malformed> {
        let names = streams.iter().map(|stream| stream.names().map(Shape::new).collect()).collect();
        let mut tree = Tree {
            sites: vec![],
            calls: vec![],
            observations: vec![],
            streams,
            names,
            is_one_sequence: windows.is_some(),
            printed: None,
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
        let (threads, mut tasks) = strands::split(threads, &tree.sites, placing)?;
        threads.into_iter().for_each(|thread| thread.append_to(&mut tree.calls, &mut tasks));
        if let Some(windows) = windows {
            tree.calls = windows::calls_within(windows, &tree.calls, &tree.streams);
        }
        tree.observations = observations::take_from(&mut tree.calls, &tree.sites);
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
    pub fn entry(&self, id: CallId) -> Slots<'_> {
        let names = self
            .site(id)
            .slots
            .iter()
            .filter(|slot| slot.0 != Mode::Written)
            .map(|slot| slot.1.as_str());
        self.with_texts(id, self.values(&self.call(id).entry, names), Tree::entry)
    }

    /// A call's result, named `return`, and what it could change. Empty unless it returned.
    pub fn exit(&self, id: CallId) -> Slots<'_> {
        if self.call(id).ending != Ending::Returned {
            return vec![];
        }
        let names = self
            .site(id)
            .slots
            .iter()
            .filter(|slot| slot.0 != Mode::Input)
            .map(|slot| slot.1.as_str());
        let state = self.values(&self.call(id).exit, std::iter::once("return").chain(names));
        self.with_texts(id, state, Tree::exit)
    }

    /// The value of one of its observations.
    pub fn observed(&self, observation: &Observation) -> Option<Value<'_>> {
        Some(self.values(&observation.state, std::iter::once("")).pop()?.1)
    }

    fn with_texts<'t>(
        &'t self,
        id: CallId,
        mut state: Slots<'t>,
        read: fn(&'t Tree, CallId) -> Slots<'t>,
    ) -> Slots<'t> {
        let has_call = |other: &&Tree| {
            (id as usize) < other.calls.len() && other.site(id).hash == self.site(id).hash
        };
        for (name, printed) in
            self.printed.as_deref().filter(has_call).map_or(vec![], |other| read(other, id))
        {
            state
                .iter_mut()
                .filter(|slot| slot.0 == name)
                .for_each(|slot| slot.1.learn_texts(&printed));
        }
        state
    }

    fn values<'t>(&'t self, state: &State, names: impl Iterator<Item = &'t str>) -> Slots<'t> {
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
