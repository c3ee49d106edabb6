//! The code that surrounds a body. It holds no `unsafe`, and no line breaks.

use crate::slots::{Mode, Slot, is_plain_name};
use crate::tokens::{conditions, mentions};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{Ident, Index, Lifetime, ReturnType, Type};

/// The recorder takes no more slots than this.
const MAX_SLOTS: usize = 32;

/// Which recorder the code is written for.
pub(crate) struct Dialect {
    pub runtime: TokenStream,
    /// The recorder sees through generic types by itself.
    pub specialized: bool,
    /// It is the attribute's: mostly nothing records, and the user's lints apply to the generated code.
    pub linked: bool,
    /// The braces of the body. Their edition decides when its last temporaries are dropped.
    pub braces: Span,
}

/// How the result is caught.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    /// A labelled block, which keeps `#[track_caller]` and the order of drops.
    Block,
    /// A closure, which also catches what macros return.
    Closure,
    /// Not at all: the body is left alone.
    Unwrapped,
}

pub(crate) struct Plan {
    /// An expression for the site's string.
    pub site: TokenStream,
    pub slots: Vec<Slot>,
    /// Globals, which the body's own items may declare. Slots refer to them by [`hoisted`].
    pub globals: Vec<TokenStream>,
    pub form: Form,
    pub output: TokenStream,
    pub hide_result: bool,
    pub is_async: bool,
    pub is_const: bool,
    pub prints: bool,
    /// It may leave its arguments unfit to read.
    pub is_unsafe: bool,
    /// An async function's parameters that are no plain names, by position.
    pub patterns: Vec<Pattern>,
}

/// A parameter that the signature takes under [`Self::name`], and that the body then binds.
pub(crate) struct Pattern {
    pub position: usize,
    pattern: syn::Pat,
    conditions: Vec<TokenStream>,
}

impl Pattern {
    pub fn name(&self) -> Ident {
        local(&format!("argument_{}", self.position))
    }

    fn all(signature: &syn::Signature) -> Vec<Pattern> {
        let pattern = |(position, input): (usize, &syn::FnArg)| match input {
            syn::FnArg::Typed(typed) if !is_plain_name(&typed.pat) => Some(Pattern {
                position,
                pattern: (*typed.pat).clone(),
                conditions: conditions(&typed.attrs),
            }),
            _ => None,
        };
        signature
            .inputs
            .iter()
            .enumerate()
            .filter(|_| signature.asyncness.is_some())
            .filter_map(pattern)
            .collect()
    }
}

fn local(name: &str) -> Ident {
    format_ident!("__spectra_{name}", span = Span::mixed_site())
}

/// The place of the global with this index in [`Plan::globals`].
pub(crate) fn hoisted(index: usize) -> TokenStream {
    let (globals, index) = (local("globals"), Index::from(index));
    quote!(#globals.#index)
}

/// The type to give the result, or nothing where naming it would get in the way.
pub(crate) fn output_type(output: &ReturnType) -> Option<TokenStream> {
    struct Erase;
    impl VisitMut for Erase {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            match ty {
                Type::ImplTrait(_) => *ty = syn::parse_quote!(_),
                _ => visit_mut::visit_type_mut(self, ty),
            }
        }
    }
    let ReturnType::Type(_, ty) = output else { return Some(quote!(())) };
    // A returned closure takes its signature from the `impl Fn` that it is returned as.
    let returns_closure =
        mentions(ty, "impl") && ["Fn", "FnMut", "FnOnce"].iter().any(|name| mentions(ty, name));
    if returns_closure || quote!(#ty).to_string() == "!" {
        return None;
    }
    let mut ty = ty.clone();
    Erase.visit_type_mut(&mut ty);
    Some(quote!(#ty))
}

impl Plan {
    pub fn new(slots: Vec<Slot>, signature: &syn::Signature) -> Plan {
        let output = output_type(&signature.output);
        Plan {
            site: TokenStream::new(),
            slots,
            globals: vec![],
            form: if output.is_some() { Form::Block } else { Form::Unwrapped },
            output: output.unwrap_or_else(|| quote!(_)),
            hide_result: false,
            is_async: signature.asyncness.is_some(),
            is_const: signature.constness.is_some(),
            prints: false,
            is_unsafe: matches!(signature.safety, syn::Safety::Unsafe(_)),
            patterns: Pattern::all(signature),
        }
    }

    pub fn add_global(&mut self, name: String, mode: Mode, expression: TokenStream) {
        self.slots.push(Slot::new(name, mode, Some(hoisted(self.globals.len()))));
        self.globals.push(expression);
    }

    /// Settles the slots, and returns their part of the site's string.
    pub fn finish(&mut self, dialect: &Dialect) -> String {
        let tees =
            dialect.specialized && self.form != Form::Unwrapped && !self.is_const && !self.is_async;
        let mut written = Vec::new();
        for slot in &mut self.slots {
            match &mut slot.binding {
                _ if self.form == Form::Unwrapped => slot.read_at_entry_only(),
                Some(binding) if binding.is_formatter && tees && slot.conditions.is_empty() => {
                    let tee = local(&format!("tee_{}", slot.name));
                    written.push(Slot::new(
                        format!("{}.written", slot.name),
                        Mode::Written,
                        Some(quote!(#tee)),
                    ));
                }
                Some(binding) => binding.is_formatter = false,
                None => {}
            }
        }
        if self.prints {
            let printed = local("printed");
            written.push(Slot::new("stdout".into(), Mode::Written, Some(quote!(#printed))));
        }
        self.slots.append(&mut written);
        self.slots.iter().take(MAX_SLOTS).map(Slot::word).collect()
    }
}

impl Dialect {
    pub fn of_attribute() -> Dialect {
        let runtime = quote!(::value_spectra::__private);
        Dialect { runtime, specialized: false, linked: true, braces: Span::call_site() }
    }

    fn label(&self) -> Lifetime {
        Lifetime::new("'__spectra_body", self.braces)
    }

    /// What the recorder is given for `reference`.
    pub fn part(&self, reference: TokenStream) -> TokenStream {
        let runtime = &self.runtime;
        if self.specialized { reference } else { quote!(#runtime::part!(#reference)) }
    }

    pub fn global(&self, path: &syn::Path) -> TokenStream {
        let runtime = &self.runtime;
        quote!(#runtime::part!(global #path))
    }

    /// The statements that replace a function's `body`.
    pub fn function(&self, plan: &Plan, body: TokenStream) -> TokenStream {
        let recorded = self.recorded(plan, body);
        if !plan.is_async {
            return recorded;
        }
        let Dialect { runtime, .. } = self;
        let (result, output) = (local("result"), &plan.output);
        // Each argument moves in whole, and is dropped in the order it would have been.
        let is_bound = |position| plan.patterns.iter().any(|pattern| pattern.position == position);
        let names = plan.slots.iter().filter_map(|slot| {
            let (binding, conditions) = (
                slot.binding.as_ref().filter(|binding| !is_bound(binding.position))?,
                &slot.conditions,
            );
            let (name, mutable) =
                (&binding.ident, (binding.mutable && !binding.reborrow).then(|| quote!(mut)));
            Some((
                binding.position,
                match name == "self" {
                    true => quote!(let _ = &#name;),
                    false => quote!(#(#[cfg(#conditions)])* let #mutable #name = #name;),
                },
            ))
        });
        let patterns = plan.patterns.iter().map(|each @ Pattern { pattern, conditions, .. }| {
            let (name, attributes) = (each.name(), quote!(#(#[cfg(#conditions)])*));
            (each.position, quote!(#attributes #[allow(unused_mut)] let mut #name = #name; #attributes let #pattern = #name;))
        });
        let arguments = std::collections::BTreeMap::from_iter(names.chain(patterns)).into_values();
        quote! {
            #runtime::task(async move {
                if false { let #result: #output = #runtime::never(); return #result; }
                #(#arguments)*
                #recorded
            }).await
        }
    }

    fn recorded(&self, plan: &Plan, body: TokenStream) -> TokenStream {
        let runtime = &self.runtime;
        let Plan { site, output, globals, .. } = plan;
        let (frame, result, label, hoisted) =
            (local("frame"), local("result"), self.label(), local("globals"));
        let kind = if plan.is_const { quote!(ConstFrame) } else { quote!(Frame) };
        let inputs = self.slots(
            plan.slots.iter().take(MAX_SLOTS).filter(|slot| slot.mode != Mode::Written),
            true,
        );
        let outputs = self.slots(
            plan.slots.iter().take(MAX_SLOTS).filter(|slot| slot.mode != Mode::Input),
            !plan.is_unsafe,
        );
        let mut start = quote!(let mut #frame = #runtime::#kind::idle(););
        let mut entry = quote!(#frame.enter(#site, #inputs););
        if self.linked {
            entry = quote!(if #runtime::may_record() { #entry });
        }
        if !globals.is_empty() {
            start.extend(quote!(let #hoisted;));
            entry = quote!(#hoisted = (#(#globals,)*); #entry);
        }
        if plan.form == Form::Unwrapped {
            return quote!(#start #entry #body);
        }
        let (outside, inside) = self.lend(plan);
        // Inside the block, the entry sees the statics that the body declares.
        let (early, late) = if plan.form == Form::Block && !globals.is_empty() && outside.is_empty()
        {
            (None, Some(entry))
        } else {
            (Some(entry), None)
        };
        // This keeps the label used, and what follows reachable.
        let reachable = self.linked.then(|| quote!(if false { break #label #runtime::never(); }));
        let block = |statements| quote_spanned!(self.braces=> { #statements });
        let value = if plan.form == Form::Closure {
            let block = block(quote!(#inside #body));
            quote!(#runtime::once(|| -> #output #block))
        } else {
            let block = block(quote!(#late #reachable #inside #body));
            quote!(#label: #block)
        };
        let seen =
            if plan.hide_result { quote!(&#runtime::Absent) } else { self.part(quote!(&#result)) };
        quote! {
            #start #early #outside
            let #result: #output = #value;
            if #frame.on { #frame.exit(#seen, #outputs); }
            #result
        }
    }

    /// Statements before the body's block and at its start, which lend the body its arguments.
    fn lend(&self, plan: &Plan) -> (TokenStream, TokenStream) {
        let (runtime, frame) = (&self.runtime, local("frame"));
        let (mut outside, mut inside) = (TokenStream::new(), TokenStream::new());
        if plan.prints {
            let printed = local("printed");
            outside.extend(quote!(let #printed = #runtime::Printed::start(&#frame);));
        }
        for (slot, binding) in
            plan.slots.iter().filter_map(|slot| Some((slot, slot.binding.as_ref()?)))
        {
            let (name, conditions, mutable) =
                (&binding.ident, &slot.conditions, binding.mutable.then(|| quote!(mut)));
            if binding.is_formatter {
                let tee = local(&format!("tee_{}", slot.name));
                outside.extend(quote!(let mut #tee = #runtime::Tee::new(&#frame, #name);));
                inside.extend(quote!(let #mutable #name = &mut #tee.formatter();));
            } else if binding.reborrow {
                inside.extend(quote!(#(#[cfg(#conditions)])* let #mutable #name = &mut *#name;));
            } else if binding.may_outlive && slot.mode == Mode::Input && plan.form == Form::Closure
            {
                // A closure would only borrow the parameter, for less than its lifetime.
                inside.extend(quote!(#(#[cfg(#conditions)])* let #mutable #name = #name;));
            }
        }
        (outside, inside)
    }

    fn slots<'s>(
        &self,
        slots: impl Iterator<Item = &'s Slot>,
        reads_arguments: bool,
    ) -> TokenStream {
        let runtime = &self.runtime;
        let parts = slots.map(|Slot { place, conditions, binding, .. }| {
            let absent = quote!(&#runtime::Absent);
            match place.as_ref().filter(|_| reads_arguments || binding.is_none()).map(|place| self.part(quote!(&#place))) {
                None => absent,
                Some(part) if conditions.is_empty() => part,
                Some(part) => quote!(#[cfg(all(#(#conditions),*))] (#part), #[cfg(not(all(#(#conditions),*)))] (#absent)),
            }
        });
        quote!(&[#(#parts),*])
    }

    /// The expression that replaces a closure's `body`.
    pub fn closure(&self, site: &str, slots: &[Slot], body: TokenStream) -> TokenStream {
        let (runtime, frame, label) = (&self.runtime, local("frame"), self.label());
        let slots = &slots[..slots.len().min(MAX_SLOTS)];
        let site: String =
            std::iter::once(site.to_owned()).chain(slots.iter().map(Slot::word)).collect();
        let inputs = self.slots(slots.iter(), true);
        quote!({
            let mut #frame = #runtime::Frame::idle();
            #frame.enter(#site, #inputs);
            #frame.result(#label: { #body })
        })
    }

    /// What replaces the keyword `return`.
    pub fn leave(&self) -> TokenStream {
        let label = self.label();
        quote!(break #label)
    }

    /// What replaces `operand?`.
    pub fn question(&self, operand: TokenStream) -> TokenStream {
        let (runtime, value, label) = (&self.runtime, local("value"), self.label());
        quote!((match #runtime::Branch::branch(#operand) {
            #runtime::Step::Go(#value) => #value,
            #runtime::Step::Stop(#value) => break #label #runtime::FromResidual::from_residual(#value),
        }))
    }
}
