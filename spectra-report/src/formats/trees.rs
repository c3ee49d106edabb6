//! Call trees and spectra for a terminal.

use super::page::{BAD, BOLD, DIM, LABEL, Page, WARNING, signed};
use crate::model::summary::count;
use anstyle::Style;
use value_spectra_compare::Difference;
use value_spectra_compare::internal::{Content, Fold, Form, Line, Mark, Row, Shown, Text, Values};

const MAX_INDENT: usize = 30;
const MAX_DIFFERENCES: usize = 4;
/// Unless it is to be whole, a value on a call's own line is cut here. Those that differ follow in full.
const MAX_VALUE: usize = 40;

/// How the values in a tree are shown.
#[derive(Clone, Copy, Default)]
#[allow(missing_docs)]
pub struct Detail {
    /// They are not cut short.
    pub is_whole: bool,
    pub form: Form,
}

/// `Type::method`, or the name of a function.
pub(crate) fn name(call: &Shown) -> String {
    let (owner, name) = call.function.rsplit_once("::").unwrap_or(("", &call.function));
    let owner = owner
        .split_once("::<")
        .map_or(owner.rsplit("::").next().unwrap_or_default(), |qualified| qualified.1);
    let owner =
        owner.split([' ', '<']).next().filter(|owner| owner.starts_with(char::is_uppercase));
    let owner = owner.map(|owner| format!("{owner}::")).unwrap_or_default();
    format!("{owner}{name}{}", suffix(call))
}

/// What follows the name of a function, for a call of a part of it.
pub(crate) fn suffix(call: &Shown) -> &'static str {
    match call {
        Shown { is_closure: true, .. } => "::{closure}",
        Shown { is_async_block: true, .. } => "::{async}",
        _ => "",
    }
}

fn fold(calls: usize, reason: Fold) -> String {
    let counted = count(calls as u64, if reason == Fold::More { "more call" } else { "call" });
    match reason {
        Fold::Alike => format!("{counted} with no difference"),
        Fold::More => counted,
        Fold::Nested => format!("{counted}, each inside the last"),
    }
}

/// A call's arguments in brackets, its result, and what it changed. A value longer than `width`
/// is cut, and such a struct is left out, since its start seldom says anything.
pub(crate) fn signature(values: &Values, width: usize, form: Form) -> (String, String) {
    let is_long = |text: &str| text.chars().count() > width;
    let struct_name = |text: &str| {
        let name = text.split_once(" { ").filter(|_| is_long(text))?.0;
        name.chars()
            .all(|letter| letter.is_alphanumeric() || letter == '_')
            .then(|| name.to_owned())
    };
    let cut = |text: &str| match struct_name(text) {
        Some(name) => format!("{name} {{…}}"),
        None if is_long(text) => format!("{text:.width$}…"),
        None => text.to_owned(),
    };
    let named = |slots: &[(String, Text)]| {
        let slot = |(name, text): &(String, Text)| match struct_name(text.get(form)) {
            Some(_) => name.clone(),
            None => format!("{name} = {}", cut(text.get(form))),
        };
        slots.iter().map(slot).collect::<Vec<_>>().join(", ")
    };
    let result = values.result.as_ref().map(|result| format!(" -> {}", cut(result.get(form))));
    let changed =
        (!values.changed.is_empty()).then(|| format!("; sets {}", named(&values.changed)));
    (format!("({})", named(&values.entry)), result.into_iter().chain(changed).collect())
}

/// The rows of one test, under a `title`.
pub fn trees(title: &str, rows: &[Row], detail: Detail) -> String {
    let mut page = Page::default();
    page.styled(&[(BOLD, title)]);
    for Row { depth, content } in rows {
        let indent = "│ ".repeat(MAX_INDENT.min(*depth));
        match content {
            Content::Fold { calls, reason } => {
                page.styled(&[(DIM, &format!("{:>12} {indent}… {}", "", fold(*calls, *reason)))])
            }
            Content::Call(call) => page.call(call, &indent, detail),
        }
    }
    page.0
}

impl Page {
    fn call(&mut self, call: &Shown, indent: &str, Detail { is_whole: whole, form }: Detail) {
        let (style, mark) = match call.mark {
            _ if call.is_root => (BAD, "root"),
            Mark::Alike => (Style::new(), ""),
            Mark::Follower => (LABEL, "other input"),
            Mark::Container => (WARNING, "other result"),
            Mark::Removed => (signed('-'), "only base"),
            Mark::Added => (signed('+'), "only new"),
        };
        let Some(values) = call.sides.iter().flatten().next_back() else { return };
        let (arguments, mut exit) =
            signature(values, if whole { u16::MAX.into() } else { MAX_VALUE }, form);
        if call.mark == Mark::Container && !whole {
            exit.clear();
        }
        let gap = if call.has_gap { " [a budget left out calls]" } else { "" };
        let margin = call.number.map_or(mark.to_owned(), |number| format!("#{number}"));
        self.styled(&[
            (style, &format!("{margin:>12} ")),
            (DIM, indent),
            (LABEL, &call.label.as_ref().map(|label| format!("[{label}] ")).unwrap_or_default()),
            (BOLD, &name(call)),
            (Style::new(), &(arguments + &exit)),
            (DIM, gap),
        ]);
        let margin = format!("{:>12} {indent}│ ", "");
        let shown = if whole { usize::MAX } else { MAX_DIFFERENCES };
        let differences = Difference::in_form(&call.differences, form);
        for Line { sign, text, .. } in
            differences.iter().take(shown).flat_map(|each| Line::at_path("", each))
        {
            let sign = sign.unwrap_or(' ');
            self.styled(&[(DIM, &margin), (signed(sign), &format!("{sign} {text}"))]);
        }
        if differences.len() > shown {
            self.styled(&[(
                DIM,
                &format!("{margin}and {} more (-v shows them)", differences.len() - shown),
            )]);
        }
    }
}

/// A spectrum's executions, each with its count if that matters.
pub fn spectrum(title: &str, executions: impl Iterator<Item = (String, Option<u64>)>) -> String {
    let mut page = Page::default();
    page.styled(&[(BOLD, title)]);
    for (execution, count) in executions {
        let count = count.map(|count| format!("{count:>7} ")).unwrap_or_default();
        page.styled(&[(LABEL, &count), (Style::new(), &execution)]);
    }
    page.0
}
