//! Follows a differing value into calls that the base version has nothing to compare with.

use crate::version::Calls;
use value_spectra::internal::{CallId, Ending, Node, Value, ValueRef};

/// The innermost call under `frame`, of a function that only the new version has, that made the
/// value which reads as `text`; or else `frame`. Only calls that begin before `until` can have.
pub(crate) fn origin(calls: &Calls, frame: CallId, until: CallId, text: &str) -> CallId {
    let made_it = |id: CallId| match calls.call(id).ending {
        Ending::Panicked | Ending::Unfinished => {
            calls.call(id).ending == calls.call(frame).ending && text.starts_with('<')
        }
        _ => calls.call(id).end <= until && is_among(&calls.tree.exit(id), text),
    };
    // The differing call's own caller made the value, unless it was handed it.
    let made_argument =
        |id: CallId| until < calls.call(id).end && !is_among(&calls.tree.entry(id), text);
    let mut blamed = frame;
    loop {
        let latest = new_callees(calls, blamed, until).into_iter().rev();
        let tried = match is_common(text) {
            true if blamed != frame => 1,
            true => 64,
            false => 4096,
        };
        match latest.take(tried).find(|&id| made_it(id) || made_argument(id)) {
            Some(callee) => blamed = callee,
            None => return blamed,
        }
    }
}

/// Whether any of many calls may give this value by chance.
pub(crate) fn is_common(text: &str) -> bool {
    text.len() <= if text.starts_with('"') { "\"a\"".len() } else { "false".len() }
}

/// Whether a call left the value that reads as `text` in a slot that did not hold it at entry.
pub(crate) fn leaves(calls: &Calls, id: CallId, text: &str) -> bool {
    let entry = calls.tree.entry(id);
    calls.tree.exit(id).iter().any(|(name, value)| {
        holds(value.root(), text, 0)
            && !entry.iter().any(|before| before.0 == *name && holds(before.1.root(), text, 0))
    })
}

/// The calls of new functions that `parent` made, itself or through calls whose exit was not seen.
fn new_callees(calls: &Calls, parent: CallId, until: CallId) -> Vec<CallId> {
    let (mut found, mut id) = (Vec::new(), parent + 1);
    while id < until.min(calls.call(parent).end) {
        let is_unseen = calls.is_shared(id) && calls.call(id).ending == Ending::Left;
        found.extend((!calls.is_shared(id) && !calls.is_test(id)).then_some(id));
        id = if is_unseen { id + 1 } else { calls.call(id).end };
    }
    found
}

fn is_among(state: &[(&str, Value<'_>)], text: &str) -> bool {
    state.iter().any(|slot| holds(slot.1.root(), text, 0))
}

/// Whether `value`, or a part near its top, reads as `text`, which may be an excerpt. Bytes and
/// text with the same content are one value.
fn holds(value: ValueRef<'_>, text: &str, depth: usize) -> bool {
    let own = format!("{value:.4096}");
    let own =
        own.strip_prefix('b').filter(|_| matches!(value.node(), Node::Bytes(_))).unwrap_or(&own);
    let is_excerpt = text.starts_with('…') || text.ends_with('…');
    own == text.strip_prefix('b').filter(|rest| rest.starts_with('"')).unwrap_or(text)
        || (matches!(value.node(), Node::Bytes([]) | Node::Text([]))
            && matches!(text, "[]" | "\"\""))
        || (is_excerpt && own.contains(text.trim_matches('…')))
        || (depth < 5 && value.children().take(64).any(|child| holds(child, text, depth + 1)))
}
