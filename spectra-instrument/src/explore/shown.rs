//! Code that shows a value of a type through the public API.

use super::api::Api;
use super::types::Type;

/// The most items of an iterator that are compared.
const MAX_ITEMS: usize = 200;
/// The most types that nest in a value that is shown.
const MAX_DEPTH: usize = 3;

/// What follows a value of this type so that its `Debug` shows only what is public, if anything can.
pub(super) fn shown(api: &Api, of: &Type, depth: usize) -> Option<String> {
    let inner = |of: &Type| shown(api, of, depth + 1).filter(|_| depth < MAX_DEPTH);
    let mapped = |of: &Type| match inner(of) {
        Some(after) if after.is_empty() => after,
        Some(after) => format!(".map(|value| value{after})"),
        None => ".map(|_| ())".to_owned(),
    };
    let collected = |item: &Type| format!(".take({MAX_ITEMS}){}.collect::<Vec<_>>()", mapped(item));
    let listed = |item: &Type| {
        if mapped(item).is_empty() { String::new() } else { format!(".iter(){}", collected(item)) }
    };
    match of {
        _ if depth > MAX_DEPTH => None,
        Type::Reference { is_mutable: true, to } if matches!(**to, Type::Own(_)) => None,
        Type::Reference { to, .. } => inner(to),
        Type::Slice(item) | Type::Array(item, _) => Some(listed(item)),
        Type::Tuple(all) => all
            .iter()
            .all(|each| inner(each).is_some_and(|after| after.is_empty()))
            .then(String::new),
        Type::Bounded(traits) => match traits.first() {
            Some(Type::Named(name, item)) if name.ends_with("Iterator") => {
                item.first().map(collected)
            }
            Some(Type::Named(name, _)) if name == "Display" => Some(".to_string()".to_owned()),
            _ => Some(String::new()),
        },
        &Type::Own(index) => match &api.types[index] {
            data if let Some(item) = &data.item => Some(collected(item)),
            data if data.has("Display") => Some(".to_string()".to_owned()),
            data => (data.traits[0].contains("Debug")
                || (data.has("Debug") && !data.shapes.is_empty()))
            .then(String::new),
        },
        Type::Named(name, arguments) => Some(match (&**name, &arguments[..]) {
            ("Option", [item]) => mapped(item),
            ("Result", [item, error]) if !matches!(error, Type::Named(..)) => {
                mapped(item) + &mapped(error).replacen(".map", ".map_err", 1)
            }
            ("Result", [item, ..]) => mapped(item) + ".map_err(|error| error.to_string())",
            ("Vec" | "VecDeque" | "BTreeSet", [item]) => listed(item),
            ("Box" | "Rc" | "Arc" | "Cow", [item]) => inner(item)?,
            _ => String::new(),
        }),
        Type::Unknown => None,
    }
}
