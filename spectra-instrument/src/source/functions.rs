//! Wraps one function or closure in source text.

use super::globals;
use super::observing::add_observations;
use super::probes::{Spot, add_probes};
use super::rewriter::Rewriter;
use super::splice::TokenSplices;
use super::syntax::fingerprint;
use super::unit::{Kind, Level, Unit};
use crate::exits::{HiddenExits, has_own_exits};
use crate::reborrow::SelfMoves;
use crate::slots::{self, Mode, Slot, Stance};
use crate::template::{Dialect, Form, Plan};
use crate::tokens::METAVARIABLE;
use crate::tokens::{self, has_attribute, is_punct, is_word, last_name, mentions, plain};
use proc_macro2::{Group, Span, TokenStream};
use quote::{ToTokens, quote};
use std::ops::Range;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{AttrStyle, Attribute, Block, Expr, ExprClosure, FnArg, Signature};

pub(super) struct Function<'f> {
    pub attributes: &'f [Attribute],
    pub signature: &'f Signature,
    pub body: Body<'f>,
    /// The signature stands in for one that a macro assembles.
    pub is_partial: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Body<'f> {
    Parsed(&'f Block),
    /// In a `macro_rules!`, where it cannot be parsed.
    Template(&'f Group),
}

impl Function<'_> {
    fn braces(&self) -> Span {
        match self.body {
            Body::Parsed(block) => block.brace_token.span.join(),
            Body::Template(group) => group.span(),
        }
    }

    /// The bytes of the statements, after any inner attribute.
    fn statements(&self) -> Range<usize> {
        let braces = self.braces().byte_range();
        let inner = self
            .attributes
            .iter()
            .rfind(|attribute| matches!(attribute.style, AttrStyle::Inner(_)));
        // A doc comment has no end that code could follow on the same line.
        match (inner, self.body) {
            (Some(_), Body::Parsed(block)) => {
                block.stmts.first().map_or(braces.end - 1, |first| first.span().byte_range().start)
                    ..braces.end - 1
            }
            _ => braces.start + 1..braces.end - 1,
        }
    }
}

impl Rewriter<'_> {
    /// Returns the index of the function's unit, if its closures are to be recorded too.
    pub fn wrap_function(&mut self, function: &Function<'_>) -> Option<usize> {
        let Function { signature, .. } = function;
        if self.settings.annotated_only && self.scope.annotation.is_none() && !self.scope.is_test {
            return None;
        }
        let body = match function.body {
            Body::Parsed(block) => block.to_token_stream(),
            Body::Template(group) => group.to_token_stream(),
        };
        let whole = signature.ident.span().join(function.braces()).unwrap_or(function.braces());
        let Signature { inputs, output, .. } = signature;
        // With its trailing comma, a list of one would read as a tuple.
        let inputs = inputs.iter();
        let mut unit = self.unit(
            Kind::Function,
            signature.ident.span(),
            whole,
            fingerprint(&quote!((#(#inputs),*) #output #body)),
        );
        unit.body = function.braces().byte_range();
        unit.constants = globals::constant_names(body.clone());
        if let Some(name) = self.scope.annotation.as_ref().and_then(|options| options.name.as_ref())
        {
            unit.path = format!(
                "{}::{}",
                unit.path.rsplit_once("::").map_or("", |split| split.0),
                name.value()
            );
        }
        match self.reason_not_to_wrap(function) {
            _ if !self.is_selected(function, &body, &unit) => {
                unit.level = Level::Off;
                if let Some(guard) = self.debug_guard() {
                    self.splices.wrap(function.statements(), |body| quote!(#guard #body));
                }
            }
            Some(reason) => (unit.level, unit.reason) = (Level::Off, Some(reason.to_owned())),
            None if unit.level == Level::Off => {}
            None => {
                let plan = self.plan(function, &body, &unit);
                unit.is_enclosed = plan.form == Form::Closure;
                unit.is_hopeful = plan.slots.iter().any(|slot| slot.is_hopeful);
                self.apply(function, &plan, &mut unit);
            }
        }
        // A closure's values may be the ones that the function was told to leave out.
        let is_private = self
            .scope
            .annotation
            .as_ref()
            .is_some_and(|options| options.skip_all || !options.skip.is_empty())
            || self.redacts_any(function, &unit);
        let with_closures =
            unit.level != Level::Off && !is_private && !self.settings.annotated_only;
        self.units.push(unit);
        with_closures.then(|| self.units.len() - 1)
    }

    /// Nothing names a `drop`, so any edit may call one more or one less.
    fn is_selected(&self, function: &Function<'_>, body: &TokenStream, unit: &Unit) -> bool {
        self.settings.selection.is_none_or(|selection| {
            unit.is_test
                || self.scope.implements.as_deref() == Some("Drop")
                || selection.has(&self.scope, function.signature, body, unit.fingerprint)
        })
    }

    /// In a hand-written `Debug`, what keeps it from running while the recorder formats a foreign value.
    fn debug_guard(&self) -> Option<TokenStream> {
        let runtime = &self.dialect.runtime;
        (self.scope.implements.as_deref() == Some("Debug")).then(
            || quote!(if #runtime::declines_debug() { return #runtime::Err(#runtime::FmtError); }),
        )
    }

    fn reason_not_to_wrap(&self, function: &Function<'_>) -> Option<&'static str> {
        let is_naked = function.attributes.iter().any(|attribute| {
            mentions(&attribute.meta, "naked") && !attribute.path().is_ident("doc")
        });
        if is_naked || has_attribute(function.attributes, &["panic_handler", "alloc_error_handler"])
        {
            Some("it runs below the level of ordinary Rust")
        } else if self.scope.implements.as_deref() == Some("GlobalAlloc") {
            Some("an allocator's calls are no part of a program's behaviour")
        } else if function.signature.constness.is_none() {
            None
        } else if !self.settings.specialized {
            Some("this compiler cannot record a const fn")
        } else {
            matches!(function.body, Body::Parsed(block) if self.has_hidden_exits(block))
                .then_some("a macro returns from this const fn")
        }
    }

    fn redacts_any(&self, function: &Function<'_>, unit: &Unit) -> bool {
        let slots = slots::of_signature(function.signature, &TokenStream::new(), Stance::Certain);
        slots
            .iter()
            .map(|slot| slot.name.as_str())
            .chain(["return"])
            .any(|name| (self.settings.redacts)(&format!("{}.{name}", unit.path)))
    }

    fn has_hidden_exits(&self, block: &Block) -> bool {
        let mut hidden = HiddenExits {
            returning: &|name| self.settings.knowledge.returning_macros.contains(name),
            found: false,
        };
        hidden.visit_block(block);
        hidden.found
    }

    fn plan(&self, function: &Function<'_>, body: &TokenStream, unit: &Unit) -> Plan {
        let Function { signature, attributes, .. } = function;
        let is_drop = self.scope.implements.as_deref() == Some("Drop");
        let options = self.scope.annotation.clone().unwrap_or_default();
        let redacts = |name: &str| (self.settings.redacts)(&format!("{}.{name}", unit.path));
        let stance = if unit.level == Level::Full { Stance::Hopeful } else { Stance::Certain };
        let mut plan = Plan::new(slots::of_signature(signature, body, stance), signature);
        if function.is_partial {
            plan.slots.push(Slot::new("arguments".into(), Mode::Input, None));
        }
        let moves_self = matches!(function.body, Body::Parsed(block) if mentions(body, "move") && SelfMoves::find(block).uncertain);
        for slot in &mut plan.slots {
            slot.name = slot.name.replace(METAVARIABLE, "");
            if options.skips(&slot.name) || redacts(&slot.name) {
                slot.leave_out();
            } else if unit.level > Level::Certain
                || is_drop
                || (moves_self && slot.name == "self" && slot.mode == Mode::Mutable)
            {
                slot.read_at_entry_only();
            }
        }
        plan.hide_result = redacts("return");
        let wants_closure = match function.body {
            Body::Parsed(block) => self.has_hidden_exits(block),
            Body::Template(_) => true,
        };
        if unit.level == Level::Entry && !plan.is_const {
            plan.form = Form::Unwrapped;
        } else if plan.form == Form::Block
            && unit.level <= Level::Result
            && wants_closure
            && !plan.is_async
            && !plan.is_const
            && !has_attribute(attributes, &["track_caller"])
        {
            plan.form = Form::Closure;
        }
        if unit.level <= Level::Certain && !plan.is_const && plan.form != Form::Unwrapped {
            let prints = |row: &[_], at| {
                (is_word(row.get(at), "print") || is_word(row.get(at), "println"))
                    && is_punct(row.get(at + 1), '!')
            };
            plan.prints = !unit.is_test
                && !plan.is_async
                && !redacts("stdout")
                && tokens::any(body.clone(), &mut { prints });
            if let Body::Parsed(block) = function.body {
                self.add_globals(&mut plan, block, &options.globals, &redacts);
            }
        }
        let head =
            head(unit, is_drop || plan.is_unsafe, plan.is_unsafe || mentions(body, "unsafe"));
        let (slots, name, runtime) =
            (plan.finish(&self.dialect), &signature.ident, &self.dialect.runtime);
        plan.site = match plain(name).starts_with(METAVARIABLE) {
            true => quote!(#runtime::concat!(#head, "@", #runtime::stringify!(#name), #slots)),
            false => format!("{head}{slots}").to_token_stream(),
        };
        plan
    }

    fn add_globals(
        &self,
        plan: &mut Plan,
        body: &Block,
        listed: &[syn::Path],
        redacts: &dyn Fn(&str) -> bool,
    ) {
        let runtime = &self.dialect.runtime;
        for path in listed.iter().filter(|path| !redacts(&last_name(path))) {
            plan.add_global(last_name(path), Mode::Mutable, self.dialect.global(path));
        }
        let has_formatter = plan
            .slots
            .iter()
            .any(|slot| slot.binding.as_ref().is_some_and(|binding| binding.is_formatter));
        let sees_local = plan.form == Form::Block && !plan.prints && !has_formatter;
        for globals::Named { path, kind, is_local } in
            globals::named_in(body, &self.settings.knowledge.globals)
        {
            let name = last_name(&path);
            if (is_local && !sees_local)
                || redacts(&name)
                || listed.iter().any(|path| last_name(path) == name)
            {
                continue;
            }
            match kind {
                globals::Kind::Shared => {
                    plan.add_global(name, Mode::Global, self.dialect.global(&path))
                }
                globals::Kind::Hidden => {
                    plan.add_global(name, Mode::Mutable, quote!(#runtime::Absent))
                }
                // A raw pointer held across an await would make the future not `Send`.
                globals::Kind::Racy if plan.is_async => {}
                globals::Kind::Racy => plan.add_global(
                    name,
                    Mode::Global,
                    quote!(#runtime::RacyStatic(&raw const #path)),
                ),
            }
        }
    }

    fn apply(&mut self, function: &Function<'_>, plan: &Plan, unit: &mut Unit) {
        let is_edited = self
            .settings
            .earlier
            .is_some_and(|text| !text.contains(&self.source[unit.bytes.clone()]));
        let guard = self.debug_guard();
        let Rewriter { splices, dialect, .. } = self;
        let runtime = &dialect.runtime;
        splices.wrap(function.statements(), |body| {
            guard.into_iter().chain([dialect.function(plan, body)]).collect()
        });
        for pattern in &plan.patterns {
            if let FnArg::Typed(typed) = &function.signature.inputs[pattern.position] {
                splices.replace(typed.pat.span().byte_range(), &pattern.name().into_token_stream());
            }
        }
        let Body::Parsed(block) = function.body else { return };
        if is_edited && !unit.is_test && unit.level < Level::Entry {
            // A key has 48 bits.
            let first = u64::from_str_radix(&unit.key, 16).unwrap_or_default() << 16;
            add_probes(block, splices, &mut |spot| {
                let Spot::Code { covers, .. } = spot else { return None };
                let number = first + 1 + unit.probes.len() as u64;
                unit.probes.push((number, covers));
                Some(quote!(#runtime::reach(#number)))
            });
        }
        if self.settings.observes_tests
            && unit.is_test
            && unit.level <= Level::Certain
            && !plan.is_const
            && !plan.is_unsafe
        {
            add_observations(
                block,
                self.source,
                &unit.key,
                self.settings.selection.is_some(),
                runtime,
                splices,
            );
        }
        if plan.form == Form::Block {
            Exits { splices, dialect }.visit_block(block);
        }
        if plan.slots.iter().any(|slot| slot.name == "self" && slot.mode == Mode::Mutable) {
            for (_, span) in SelfMoves::find(block).places {
                splices.wrap(span.byte_range(), |receiver| quote!((&mut *#receiver)));
            }
        }
    }

    pub fn wrap_closure(&mut self, closure: &ExprClosure, unit: &Unit) {
        let Rewriter { splices, dialect, .. } = self;
        let slots: Vec<_> = closure.inputs.iter().flat_map(slots::of_pattern).collect();
        let site = head(unit, false, mentions(&closure.body, "unsafe"));
        splices.wrap(closure.body.span().byte_range(), |body| dialect.closure(&site, &slots, body));
        Exits { splices, dialect }.visit_expr(&closure.body);
    }
}

/// The first word of the text that names a unit to the recorder: its role, and then its key.
pub(super) fn head(unit: &Unit, is_delicate: bool, has_unsafe_code: bool) -> String {
    let role = match (unit.is_test, is_delicate) {
        (true, _) => 't',
        (false, true) => 'd',
        (false, false) => 'p',
    };
    let block = if unit.kind == Kind::AsyncBlock { "*" } else { "" };
    format!("{role}{}{block}{}", if has_unsafe_code { "!" } else { "" }, unit.key)
}

struct Exits<'a> {
    splices: &'a mut TokenSplices,
    dialect: &'a Dialect,
}

impl Visit<'_> for Exits<'_> {
    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            _ if has_own_exits(expression) => return,
            Expr::Return(exit) => {
                self.splices.replace(exit.return_token.span.byte_range(), &self.dialect.leave())
            }
            Expr::Try(exit) => {
                let mark = exit.question_token.span.byte_range();
                // Attributes of the statement stay outside.
                let start = first_token(&exit.expr).byte_range().start;
                self.splices.wrap(start..mark.end, |operand| self.dialect.question(operand));
                self.splices.replace(mark, &TokenStream::new());
            }
            _ => {}
        }
        visit::visit_expr(self, expression);
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}

/// The first token of `expression`, after any attributes.
fn first_token(expression: &Expr) -> Span {
    let mut tokens = expression.to_token_stream().into_iter();
    loop {
        match tokens.next() {
            Some(token) if is_punct(Some(&token), '#') => _ = tokens.next(),
            token => return token.map_or_else(Span::call_site, |token| token.span()),
        }
    }
}
