//! What one recorded test shows by itself: where it stopped, and the calls that a question keeps.

use super::difference::{Form, Text, WHOLE_LENGTH};
use super::rows::{Folding, Lister, Row, Shown, Visitor};
use serde::Serialize;
use value_spectra::internal::{CallId, Case, Catalog, Ending, Malformed, Node, Tree, Value};

/// Which calls to keep, with the way to each.
#[derive(Clone, Debug, Default)]
pub struct Question {
    /// Those that returned `Err`, or panicked.
    pub failed: bool,
    /// Those in whose values this text, or this number, appears.
    pub value: Option<String>,
}

/// One test's calls.
#[derive(Debug, Serialize)]
pub struct Answer {
    /// The calls that were open when it stopped, outermost first.
    pub open: Vec<Shown>,
    /// The first call that gave the value which was asked for, and was not given it.
    pub origin: Option<Shown>,
    /// The tree.
    pub rows: Vec<Row>,
}

fn holds(state: &[(&str, Value<'_>)], wanted: &str) -> bool {
    let is_number = wanted.parse::<f64>().is_ok();
    let in_text = |text: &str| match is_number {
        true => text
            .split(|letter: char| !letter.is_ascii_digit() && !matches!(letter, '.' | '-'))
            .any(|word| word == wanted),
        false => text.contains(wanted),
    };
    // As a report shows it, a type's own text stands after the type's name.
    let is_shown_so = |slot: &(&str, Value<'_>)| {
        slot.1.texts().next().is_some()
            && Text::of_state([slot], WHOLE_LENGTH)
                .iter()
                .any(|text| text.1.get(Form::Printed) == wanted)
    };
    let printed = state.iter().flat_map(|slot| slot.1.texts()).map(Node::Shown);
    state.iter().any(is_shown_so)
        || state.iter().flat_map(|slot| slot.1.root().nodes()).chain(printed).any(|node| match node
        {
            Node::Text(bytes)
            | Node::Bytes(bytes)
            | Node::Shown(bytes)
            | Node::Debug { text: bytes, .. } => in_text(&String::from_utf8_lossy(bytes)),
            Node::Record(shape) => shape.name().1.unwrap_or(shape.name().0) == wanted,
            leaf => Value::leaf(leaf).root().to_string().trim_matches('\'') == wanted,
        })
}

fn has_failed(tree: &Tree, id: CallId) -> bool {
    let is_error = |slot: &(&str, Value<'_>)| matches!(slot.1.root().node(), Node::Record(shape) if shape.name() == ("Result", Some("Err")));
    tree.call(id).ending == Ending::Panicked || tree.exit(id).first().is_some_and(is_error)
}

/// Answers `question` of one recorded test.
///
/// # Errors
/// Where its calls cannot be read.
pub fn answer(
    catalog: &Catalog,
    case: &Case,
    question: &Question,
    folding: &Folding,
) -> Result<Answer, Malformed> {
    let tree = case.first().tree()?;
    let (lister, ids) = (Lister::new(catalog, &tree, folding), 0..tree.calls.len() as CallId);
    let is_open =
        |id: &CallId| matches!(tree.call(*id).ending, Ending::Panicked | Ending::Unfinished);
    let outermost = tree.children(None).find(is_open).filter(|_| case.first().outcome.is_failure());
    let open = Vec::from_iter(std::iter::successors(outermost, |&id| {
        lister.last_callee(id).filter(is_open)
    }));
    let has_value = |id: CallId, wanted: &str| {
        [tree.entry(id), tree.exit(id)].map(|state| holds(&state, wanted))
    };
    let origin = question.value.as_ref().and_then(|wanted| {
        ids.clone()
            .filter(|&id| has_value(id, wanted) == [false, true])
            .min_by_key(|&id| (tree.call(id).end, std::cmp::Reverse(id)))
    });
    let mut kept = None;
    if question.failed || question.value.is_some() {
        let kept = kept.insert(vec![false; ids.len()]);
        for id in ids.rev() {
            let is_wanted = (!question.failed || has_failed(&tree, id))
                && question.value.iter().all(|wanted| has_value(id, wanted).contains(&true));
            kept[id as usize] |= is_wanted;
            if let Some(parent) = tree.call(id).parent {
                kept[parent as usize] |= kept[id as usize];
            }
        }
    }
    Ok(Answer {
        open: open.iter().map(|&id| lister.shown(id)).collect(),
        origin: origin.map(|id| lister.shown(id)),
        rows: match (kept, folding) {
            (None, Folding { function: None, depth: None, all: false, .. }) if !open.is_empty() => {
                lister.way_to(&open)
            }
            (kept, _) => lister.rows(kept.as_deref()),
        },
    })
}

/// Gives `visitor` every call of one recorded test.
///
/// # Errors
/// Where its calls cannot be read.
pub fn visit(
    catalog: &Catalog,
    case: &Case,
    width: usize,
    visitor: &mut Visitor<'_>,
) -> Result<(), Malformed> {
    let (tree, folding) = (case.first().tree()?, Folding { width, ..Folding::default() });
    let (lister, mut ends) = (Lister::new(catalog, &tree, &folding), Vec::new());
    for id in 0..tree.calls.len() as CallId {
        while ends.pop_if(|end| *end <= id).is_some() {}
        visitor(ends.len(), lister.shown(id));
        ends.push(tree.call(id).end);
    }
    Ok(())
}
