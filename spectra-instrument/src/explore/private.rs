//! What only a library's own code can name, and whether a test names any of it.

use crate::tokens::plain;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::collections::BTreeSet;

/// The private parts of a library, by the visibility that its source gives them.
#[derive(Default)]
pub struct Private {
    /// The paths of its functions and methods, as the catalog has them.
    pub(super) functions: BTreeSet<String>,
    /// The names of the types that another crate cannot name.
    pub(super) types: BTreeSet<String>,
    /// The names of the types that another crate cannot spell out.
    pub(super) closed: BTreeSet<String>,
    /// The names of the private fields of the types that it can name.
    pub(super) fields: BTreeSet<String>,
}

/// A name in some code, and what stands around it.
struct Mention {
    name: String,
    /// The name before it in a path.
    owner: Option<String>,
    follows_dot: bool,
    /// The brackets that follow it.
    opens: Option<Delimiter>,
}

fn mentions(code: TokenStream, all: &mut Vec<Mention>) {
    let tokens = Vec::from_iter(code);
    for (at, token) in tokens.iter().enumerate() {
        let before = |steps: usize| tokens.get(at.checked_sub(steps)?);
        let is = |steps, sign| matches!(before(steps), Some(TokenTree::Punct(own)) if own.as_char() == sign);
        match token {
            TokenTree::Group(group) => mentions(group.stream(), all),
            TokenTree::Ident(name) => all.push(Mention {
                name: plain(name),
                owner: match before(3) {
                    Some(TokenTree::Ident(owner)) if is(1, ':') && is(2, ':') => Some(plain(owner)),
                    _ => None,
                },
                follows_dot: is(1, '.') && !is(2, '.'),
                opens: match tokens.get(at + 1) {
                    Some(TokenTree::Group(group)) => Some(group.delimiter()),
                    _ => None,
                },
            }),
            _ => {}
        }
    }
}

fn read(code: &str) -> Vec<Mention> {
    let mut all = Vec::new();
    mentions(code.parse().unwrap_or_default(), &mut all);
    all
}

impl Private {
    /// Of the functions that ran under a test with this `code`, the private ones that it names itself.
    pub fn called_by<'p>(&self, code: &str, ran: &[&'p str]) -> Vec<&'p str> {
        let mentions = read(code);
        let is_named = |path: &str| {
            let name = path.rsplit("::").next().unwrap_or(path);
            mentions.iter().filter(|each| each.name == name).any(|each| match &each.owner {
                // Many types have a `new`.
                Some(owner) if owner.starts_with(char::is_uppercase) => path
                    .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
                    .any(|word| word == owner),
                _ => true,
            })
        };
        ran.iter()
            .copied()
            .filter(|path| self.functions.contains(*path) && is_named(path))
            .collect()
    }

    /// Whether `code` names a private type or field, or spells out a value that has such a field.
    pub fn has_data_in(&self, code: &str) -> bool {
        read(code).iter().any(|Mention { name, follows_dot, opens, .. }| {
            let is_field = *follows_dot && *opens != Some(Delimiter::Parenthesis);
            self.types.contains(name)
                || (opens.is_some() && self.closed.contains(name))
                || (is_field && self.fields.contains(name))
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::explore::{Api, ApiFile};

    fn api() -> Api {
        let text = "pub struct Timer { left: u64 } struct Clock(u8);
            impl Timer { pub fn new() -> Timer {} pub fn left(&self) -> u64 {} fn tick(&self) {} }
            impl Clock { pub fn new() -> Clock {} }
            mod inner { pub fn slot() {} pub fn bucket() {} } pub use inner::bucket;";
        Api::read(&[ApiFile { text, edition: 2021, module: "app" }])
    }

    #[test]
    fn a_private_function_counts_only_where_the_test_names_it() {
        let ran = [
            "app::Timer::new",
            "app::Timer::tick",
            "app::Clock::new",
            "app::inner::slot",
            "app::inner::bucket",
        ];
        let called = |code| api().private.called_by(code, &ran);
        assert!(called("Timer::new(); bucket(); \"slot\";").is_empty());
        assert_eq!(called("t.tick(); inner::slot();"), ["app::Timer::tick", "app::inner::slot"]);
        assert_eq!(called("Clock::new();"), ["app::Clock::new"]);
    }

    #[test]
    fn a_private_field_is_told_from_a_method_of_its_name() {
        let codes = ["Timer::new().left()", "timer.left", "Timer { left: 1 }", "Clock::default()"];
        assert_eq!(codes.map(|code| api().private.has_data_in(code)), [false, true, true, true]);
    }
}
