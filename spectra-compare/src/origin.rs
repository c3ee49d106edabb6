//! Follows a differing value into calls that the base version has nothing to compare with.

use crate::calls::Calls;
use crate::evidence::{Evidence, Moment, Pair};
use crate::identity::{BASE, NEW};
use value_spectra::internal::{CallId, Ending, Mode, Node, Value, ValueRef};

/// The innermost call under the new version's frame in `pair` that has nothing to be compared with,
/// and made the value which reads as `text`; or else that frame. It must begin before `until`.
pub(crate) fn origin(evidence: &Evidence<'_>, pair: Pair, until: CallId, text: &str) -> CallId {
    let (calls, frame) = (evidence.trees()[NEW], pair[NEW]);
    // A caller may put an error of its own in the place of the one that it got.
    let failed_last = |id: CallId| {
        let is_error = |result: &(&str, Value<'_>)| matches!(result.1.root().node(), Node::Record(shape) if shape.name().1 == Some("Err"));
        text.starts_with("Err(")
            && calls.call(id).end == until
            && calls.tree.exit(id).first().is_some_and(is_error)
    };
    let made_it = |id: CallId| match calls.call(id).ending {
        Ending::Panicked | Ending::Unfinished => {
            calls.call(id).ending == calls.call(frame).ending
                && text.starts_with('<')
                && !refused_its_input(evidence, id)
        }
        _ => {
            calls.call(id).end <= until && (is_among(&calls.tree.exit(id), text) || failed_last(id))
        }
    };
    // The differing call's own caller made the value, unless it was handed it.
    let made_argument =
        |id: CallId| until < calls.call(id).end && !is_among(&calls.tree.entry(id), text);
    let mut blamed = frame;
    loop {
        let latest = new_callees(evidence, [pair[BASE], blamed], until, text).into_iter().rev();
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

/// Whether a call panicked in the assertions that open its function. They state what its caller owes.
pub(crate) fn refused_its_input(evidence: &Evidence<'_>, id: CallId) -> bool {
    let refused = || {
        let (file, line) = evidence.versions[NEW].panic.as_ref()?;
        let function = evidence.differ.identities.function(evidence.trees()[NEW].function(id)?);
        let lines = function.source.lines().take((line.checked_sub(function.line)? + 1) as usize);
        let opening: Vec<_> =
            lines.skip_while(|line| !line.ends_with('{')).skip(1).map(str::trim).collect();
        let is_assertion =
            |line: &&str| line.starts_with("assert") || line.starts_with("debug_assert");
        let is_blank = |line: &&str| line.is_empty() || line.starts_with("//");
        Some(
            function.file.ends_with(file)
                && opening.last().is_some_and(is_assertion)
                && opening.iter().all(|line| is_assertion(line) || is_blank(line)),
        )
    };
    refused() == Some(true)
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

/// The calls that `parent` made of new functions, itself or through calls whose exit was not seen;
/// and those that left `text` in a new argument, for an input that `in_base` gave them too.
fn new_callees(
    evidence: &Evidence<'_>,
    [in_base, parent]: Pair,
    until: CallId,
    text: &str,
) -> Vec<CallId> {
    let [base, calls] = evidence.trees();
    let fills_new_slot = |id: CallId| {
        let is_new = |name: &str| !base.has_slot(calls.key(id).function, name);
        calls.tree.site(id).slots.iter().any(|slot| slot.0 == Mode::Mutable && is_new(&slot.1))
            && calls
                .tree
                .exit(id)
                .iter()
                .skip(1)
                .any(|slot| is_new(slot.0) && holds(slot.1.root(), text, 0))
            && (in_base..base.call(in_base).end)
                .filter(|&old| base.key(old).function == calls.key(id).function)
                .take(64)
                .any(|old| evidence.contrast([old, id], Moment::Entry).differences.is_empty())
    };
    let (mut found, mut id) = (Vec::new(), parent + 1);
    while id < until.min(calls.call(parent).end) {
        let is_unseen = calls.is_shared(id) && calls.call(id).ending == Ending::Left;
        found.extend(
            ((!calls.is_shared(id) || fills_new_slot(id)) && !calls.is_test(id)).then_some(id),
        );
        id = if is_unseen { id + 1 } else { calls.call(id).end };
    }
    found
}

fn is_among(state: &[(&str, Value<'_>)], text: &str) -> bool {
    state.iter().any(|slot| holds(slot.1.root(), text, 0))
}

/// Whether `value`, or a part near its top, reads as `text`, which may be an excerpt. Bytes and
/// text with the same content are one value.
pub(crate) fn holds(value: ValueRef<'_>, text: &str, depth: usize) -> bool {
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
