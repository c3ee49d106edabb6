//! Which values a function records, and which of them can be read again at exit.

use crate::tokens::{self, before, is_punct, is_word, last_name, mentions, plain};
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::visit::Visit;
use syn::{FnArg, Ident, Lifetime, Pat, PatIdent, ReceiverKind, Safety, Signature, Type};

/// When a slot is read. The recorder's `site` module has the same list.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    Input,
    Mutable,
    Shared,
    Global,
    Written,
}

pub(crate) struct Slot {
    pub name: String,
    pub mode: Mode,
    /// The place that holds the value. Without one, the value is left out.
    pub place: Option<TokenStream>,
    /// The parameter's `#[cfg]` conditions.
    pub conditions: Vec<TokenStream>,
    pub binding: Option<Binding>,
    /// Reading it at exit may not compile.
    pub is_hopeful: bool,
}

/// A name that a parameter binds.
pub(crate) struct Binding {
    pub ident: Ident,
    /// Which parameter it is of.
    pub position: usize,
    pub mutable: bool,
    /// The body gets a reborrow, so that the parameter is still whole at exit.
    pub reborrow: bool,
    pub is_formatter: bool,
    /// It is a `&mut` with a named lifetime, and not `self`.
    pub may_outlive: bool,
}

impl Slot {
    pub fn new(name: String, mode: Mode, place: Option<TokenStream>) -> Slot {
        Slot { name, mode, place, conditions: vec![], binding: None, is_hopeful: false }
    }

    pub fn word(&self) -> String {
        let mark = match self.mode {
            Mode::Input => '=',
            Mode::Mutable => '+',
            Mode::Shared => '?',
            Mode::Global => '$',
            Mode::Written => '~',
        };
        format!(" {mark}{}", self.name)
    }

    pub fn leave_out(&mut self) {
        self.place = None;
        self.read_at_entry_only();
    }

    pub fn read_at_entry_only(&mut self) {
        (self.mode, self.is_hopeful) = (Mode::Input, false);
        if let Some(binding) = &mut self.binding {
            (binding.reborrow, binding.is_formatter) = (false, false);
        }
    }
}

/// Whether a wrong guess about borrows can be taken back.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stance {
    /// The attribute: the result must compile.
    Certain,
    /// The command: a function that does not compile is wrapped again, more lightly.
    Hopeful,
}

pub(crate) fn of_signature(signature: &Signature, body: &TokenStream, stance: Stance) -> Vec<Slot> {
    let mut slots = Vec::new();
    for (position, input) in signature.inputs.iter().enumerate() {
        let (attributes, mut found, kind) = match input {
            FnArg::Receiver(receiver) => {
                let ident = Ident::new("self", receiver.self_token.span);
                let kind = match &receiver.kind {
                    ReceiverKind::Reference(_, lifetime, Some(_)) => {
                        Kind::Exclusive(lifetime.clone())
                    }
                    ReceiverKind::Reference(..) => Kind::Shared,
                    ReceiverKind::Typed(_, ty) => Kind::of(ty),
                    _ => Kind::Owned,
                };
                (&receiver.attrs, vec![bound(ident, receiver.mutability.is_some())], kind)
            }
            FnArg::Typed(typed) => (
                &typed.attrs,
                of_pattern(&typed.pat),
                if is_plain_name(&typed.pat) { Kind::of(&typed.ty) } else { Kind::Owned },
            ),
        };
        for slot in &mut found {
            slot.binding.iter_mut().for_each(|binding| binding.position = position);
            slot.conditions = tokens::conditions(attributes);
            choose_mode(slot, &kind, signature, body, stance);
        }
        slots.append(&mut found);
    }
    slots
}

pub(crate) fn is_plain_name(pattern: &Pat) -> bool {
    matches!(pattern, Pat::Ident(PatIdent { ident, by_ref: None, subpat: None, .. }) if !plain(ident).starts_with(char::is_uppercase))
}

/// A slot for each name in `pattern`.
pub(crate) fn of_pattern(pattern: &Pat) -> Vec<Slot> {
    struct Names(Vec<Slot>);
    impl Visit<'_> for Names {
        fn visit_pat_ident(&mut self, pattern: &PatIdent) {
            // A capital starts a unit struct or a constant.
            if !plain(&pattern.ident).starts_with(char::is_uppercase) {
                self.0.push(bound(
                    pattern.ident.clone(),
                    pattern.mutability.is_some() && pattern.by_ref.is_none(),
                ));
            }
        }
    }
    let mut names = Names(vec![]);
    names.visit_pat(pattern);
    names.0
}

fn bound(ident: Ident, mutable: bool) -> Slot {
    let slot = Slot::new(plain(&ident), Mode::Input, Some(quote!(#ident)));
    Slot {
        binding: Some(Binding {
            ident,
            position: 0,
            mutable,
            reborrow: false,
            is_formatter: false,
            may_outlive: false,
        }),
        ..slot
    }
}

enum Kind {
    Exclusive(Option<Lifetime>),
    Formatter,
    Shared,
    /// By value, but it may be a `&mut` underneath: a generic writer, or a pinned reference.
    Handle,
    Owned,
}

impl Kind {
    fn of(ty: &Type) -> Kind {
        let named =
            |ty: &Type, name: &str| matches!(ty, Type::Path(path) if last_name(&path.path) == name);
        match ty {
            Type::Group(group) => Kind::of(&group.elem),
            Type::Paren(paren) => Kind::of(&paren.elem),
            Type::Reference(reference) => match (&reference.mutability, &*reference.elem) {
                (Some(_), target) if named(target, "Formatter") && lifetimes(ty).is_empty() => {
                    Kind::Formatter
                }
                (Some(_), _) => Kind::Exclusive(reference.lifetime.clone()),
                (None, Type::Slice(slice)) if named(&slice.elem, "u8") => Kind::Owned,
                (None, target) if named(target, "str") => Kind::Owned,
                (None, _) => Kind::Shared,
            },
            Type::ImplTrait(_) => Kind::Handle,
            Type::Path(path)
                if named(ty, "Pin")
                    || path.path.get_ident().is_some_and(|name| {
                        plain(name).len() <= 2 && plain(name).starts_with(char::is_uppercase)
                    }) =>
            {
                Kind::Handle
            }
            Type::Path(path) if last_name(&path.path).contains("Write") => Kind::Handle,
            _ => Kind::Owned,
        }
    }
}

fn choose_mode(
    slot: &mut Slot,
    kind: &Kind,
    signature: &Signature,
    body: &TokenStream,
    stance: Stance,
) {
    let Some(binding) = &mut slot.binding else { return };
    let is_self = binding.ident == "self";
    binding.may_outlive = !is_self && matches!(kind, Kind::Exclusive(Some(_)));
    let output = &signature.output;
    let borrows_self = signature.receiver().is_some_and(mentions_reference);
    let result_may_borrow =
        mentions(output, "impl") || (has_elided_lifetime(output) && (is_self || !borrows_self));
    match kind {
        Kind::Exclusive(_) | Kind::Formatter if result_may_borrow => {}
        Kind::Exclusive(Some(lifetime))
            if lifetime.ident != "_" && !is_free(lifetime, signature) =>
        {
            // A lifetime that the function does not declare is one of `Self`, which is there to keep a
            // reference. A wrong guess costs a build.
            let is_handed_on = || !is_self && !is_only_borrowed(&binding.ident, body);
            let may_be_kept = lifetimes(output).contains(&plain(&lifetime.ident))
                || (!declares(signature, lifetime) && (mentions(output, "Self") || is_handed_on()));
            if stance == Stance::Hopeful && !may_be_kept && !binding.mutable {
                (slot.mode, slot.is_hopeful) = (Mode::Mutable, true);
            }
        }
        // A reassigned `self` no longer refers to what the caller lent.
        Kind::Exclusive(_) if is_self && binding.mutable => {}
        Kind::Exclusive(_) => (slot.mode, binding.reborrow) = (Mode::Mutable, !is_self),
        Kind::Formatter => binding.is_formatter = true,
        // Unsafe code may free what a shared reference points to.
        Kind::Shared if !binding.mutable && !matches!(signature.safety, Safety::Unsafe(_)) => {
            slot.mode = Mode::Shared
        }
        Kind::Handle
            if stance == Stance::Hopeful
                && binding.mutable
                && !result_may_borrow
                && is_only_borrowed(&binding.ident, body) =>
        {
            (slot.mode, slot.is_hopeful) = (Mode::Shared, true);
        }
        _ => {}
    }
}

fn mentions_reference(syntax: &impl ToTokens) -> bool {
    tokens::any(syntax.to_token_stream(), &mut |row, at| is_punct(row.get(at), '&'))
}

fn has_elided_lifetime(syntax: &impl ToTokens) -> bool {
    tokens::any(syntax.to_token_stream(), &mut |row, at| {
        (is_punct(row.get(at), '&') && !is_punct(row.get(at + 1), '\''))
            || (is_punct(row.get(at), '\'') && is_word(row.get(at + 1), "_"))
    })
}

/// Each use of a named lifetime.
pub(crate) fn lifetimes(syntax: &impl ToTokens) -> Vec<String> {
    let mut names = Vec::new();
    tokens::any(syntax.to_token_stream(), &mut |row, at| {
        if let (true, Some(TokenTree::Ident(name))) = (is_punct(row.get(at), '\''), row.get(at + 1))
        {
            names.extend((name != "_").then(|| name.to_string()));
        }
        false
    });
    names
}

/// Whether the function declares `lifetime` and uses it once, so that it might as well be elided.
fn is_free(lifetime: &Lifetime, signature: &Signature) -> bool {
    declares(signature, lifetime)
        && lifetimes(signature).iter().filter(|name| lifetime.ident == name).count() == 2
}

fn declares(signature: &Signature, lifetime: &Lifetime) -> bool {
    signature.generics.lifetimes().any(|parameter| parameter.lifetime == *lifetime)
}

/// Whether every use of `name` in `body` is one that does not move it.
fn is_only_borrowed(name: &Ident, body: &TokenStream) -> bool {
    const BORROWING: [&str; 9] =
        ["write", "flush", "read", "put", "push", "as_", "by_ref", "next", "poll_"];
    let name = name.to_string();
    let mut written_to = 0;
    let mut others = 0;
    tokens::any(body.clone(), &mut |row, at| {
        if let (TokenTree::Group(group), true) =
            (&row[at], ["write", "writeln"].iter().any(|word| is_word(before(row, at, 2), word)))
        {
            written_to += usize::from(is_word(group.stream().into_iter().next().as_ref(), &name));
        }
        let is_borrowed = is_punct(before(row, at, 1), '&')
            || is_punct(before(row, at, 1), '*')
            || (is_word(before(row, at, 1), "mut") && is_punct(before(row, at, 2), '&'));
        let member = match (is_punct(row.get(at + 1), '.'), row.get(at + 2), row.get(at + 3)) {
            (true, Some(method), Some(TokenTree::Group(_))) => {
                BORROWING.iter().any(|start| method.to_string().starts_with(start))
            }
            (is_member, ..) => is_member,
        };
        others += usize::from(is_word(row.get(at), &name) && !is_borrowed && !member);
        false
    });
    others == written_to && !mentions(body, "move")
}

/// The locals that have a new value after `statement`.
pub(crate) fn assigned(statement: &syn::Stmt) -> Vec<syn::Ident> {
    use syn::{Expr, Stmt};
    let name = |place: &Expr| {
        if let Expr::Path(path) = place { path.path.get_ident().cloned() } else { None }
    };
    match statement {
        Stmt::Local(local) if local.init.is_some() && local.attrs.is_empty() => {
            of_pattern(&local.pat)
                .into_iter()
                .filter_map(|slot| Some(slot.binding?.ident))
                .collect()
        }
        Stmt::Expr(Expr::Assign(assignment), Some(_)) if assignment.attrs.is_empty() => {
            Vec::from_iter(name(&assignment.left))
        }
        // Only a compound assignment is of use as a statement.
        Stmt::Expr(Expr::Binary(change), Some(_)) if change.attrs.is_empty() => {
            Vec::from_iter(name(&change.left))
        }
        _ => vec![],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_that_self_may_keep_is_not_read_at_exit() {
        for (function, is_read) in [
            ("fn add(to: &'a mut u8) { *to += 1 }", true),
            ("fn add<'a>(to: &'a mut u8, by: &'a u8) { helper(to, by) }", true),
            ("fn add(&'a mut self) { helper(self) }", true),
            ("fn new(map: &'a mut Map) -> Self { Self(map.core.drain()) }", false),
            ("fn parse(text: &'a mut Text) -> Tree { Self::new(text).parse() }", false),
            ("fn first<'a>(all: &'a mut [u8]) -> &'a u8 { &all[0] }", false),
        ] {
            let syn::ItemFn { sig, block, .. } = syn::parse_str(function).unwrap();
            let slots = of_signature(&sig, &block.to_token_stream(), Stance::Hopeful);
            assert_eq!(slots[0].mode == Mode::Mutable, is_read, "{function}");
        }
    }
}
