//! The calls that a service made for each request, out of all that it made.

use super::call::{Call, CallId, Ending, State};
use super::streams::Stream;
use std::collections::HashMap;

/// What a service wrote to its journals from one request to the next.
#[derive(Clone, Debug, PartialEq)]
pub struct Window {
    /// One for each thread that wrote.
    pub spans: Vec<Span>,
    /// Otherwise the service crashed or hung, and the calls that never ended say where.
    pub is_answered: bool,
}

/// A stretch of one thread's events.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub(crate) process: u32,
    /// Among the threads of that process, from zero.
    pub(crate) thread: u32,
    pub(crate) start: u32,
    pub(crate) end: u32,
}

/// The calls that began and ended within one window, window by window. A call that spans several,
/// such as the loop that accepts connections, gives way to its callees.
pub(super) fn calls_within(windows: &[Window], calls: &[Call], streams: &[Stream]) -> Vec<Call> {
    let mut spans = HashMap::<_, Vec<_>>::new();
    for (index, window) in windows.iter().enumerate() {
        for span in &window.spans {
            spans.entry((span.process, span.thread)).or_default().push((span, index));
        }
    }
    let window_of = |state: &State| {
        let process = streams[state.stream as usize].process;
        let first = streams.partition_point(|stream| stream.process < process);
        let spans = spans.get(&(process, state.stream.checked_sub(first as u32)?))?;
        // A state stands after its event's first byte.
        let (span, window) = spans.get(spans.partition_point(|span| span.0.end < state.offset))?;
        (span.start < state.offset).then_some(*window)
    };

    // For each call that is kept, its window and its outermost caller that is kept too.
    let mut places: Vec<Option<(usize, usize)>> = Vec::with_capacity(calls.len());
    for (id, call) in calls.iter().enumerate() {
        let window = window_of(&call.entry).filter(|&window| match call.ending {
            Ending::Returned => window_of(&call.exit) == Some(window),
            Ending::Unfinished => !windows[window].is_answered,
            Ending::Panicked | Ending::Left | Ending::Cancelled => true,
        });
        let above = call.parent.and_then(|parent| places[parent as usize]);
        places.push(window.map(|own| above.filter(|above| above.0 == own).unwrap_or((own, id))));
    }
    let mut kept: Vec<_> = (0..calls.len()).filter(|&id| places[id].is_some()).collect();
    kept.sort_by_key(|&id| places[id]);
    let moved: HashMap<_, _> = kept.iter().copied().zip(0 as CallId..).collect();
    let keep = |&id: &usize| {
        let parent = calls[id].parent.map(|parent| parent as usize);
        let parent = parent.filter(|&parent| places[parent] == places[id]);
        // The outermost calls are in the order of their requests.
        let is_task = calls[id].is_task && parent.is_some();
        Call { parent: parent.map(|parent| moved[&parent]), is_task, ..calls[id] }
    };
    kept.iter().map(keep).collect()
}
