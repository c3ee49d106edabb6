//! Expands `#[spectra]`.

use crate::exits::{HiddenExits, has_own_exits};
use crate::options::{Options, is_ours};
use crate::reborrow::{SelfMoves, is_self};
use crate::slots::{self, Mode, Stance};
use crate::template::{Dialect, Form, Plan};
use crate::tokens::{has_attribute, last_name, plain};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Error, Expr, ImplItem, Item, Result, Signature, Stmt, TraitItem};

const PLACES: &str =
    "#[spectra] goes on a function, a method, an impl block, a trait or an inline module";

/// Expands the attribute. Without `record`, it checks the options and returns `item` as it is.
pub fn expand_attribute(options: TokenStream, item: TokenStream, record: bool) -> TokenStream {
    // The compiler explains a half-typed body better than we can.
    let Ok(mut parsed) = syn::parse2::<Item>(item.clone()) else { return item };
    match Options::parse(options).and_then(|options| annotate(&mut parsed, &options)) {
        Ok(()) if record => parsed.into_token_stream(),
        Ok(()) => item,
        Err(error) => {
            // An attribute further in would report its own mistake a second time.
            let mut parsed = syn::parse2::<Item>(item).expect("the item parsed before");
            Strip.visit_item_mut(&mut parsed);
            [error.into_compile_error(), parsed.into_token_stream()].into_iter().collect()
        }
    }
}

struct Strip;

impl VisitMut for Strip {
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        attributes.retain(|attribute| !is_ours(attribute.path()));
    }
}

/// The names of the arguments in an item.
type Arguments = Vec<String>;

fn annotate(item: &mut Item, options: &Options) -> Result<()> {
    match item {
        Item::Fn(function) if Options::find(&function.attrs).is_some() => Err(Error::new_spanned(
            &function.sig.ident,
            "this function has #[spectra] twice; merge the options into one",
        )),
        Item::Fn(function) => check_skips(
            options,
            &wrap(&function.attrs, &mut function.sig, &mut function.block, options),
        ),
        Item::Impl(_) | Item::Trait(_) | Item::Mod(syn::ItemMod { content: Some(_), .. }) => {
            container(item, options, &Options::default()).map(drop)
        }
        Item::Struct(syn::ItemStruct { ident, .. }) | Item::Enum(syn::ItemEnum { ident, .. }) => {
            Err(Error::new_spanned(ident, format!("{PLACES}; for a type, use #[derive(Capture)]")))
        }
        Item::Verbatim(tokens) if syn::parse2::<syn::TraitItemFn>(tokens.clone()).is_ok() => {
            Err(no_body(tokens))
        }
        _ => Err(Error::new(proc_macro2::Span::call_site(), PLACES)),
    }
}

fn no_body(syntax: &impl ToTokens) -> Error {
    Error::new_spanned(
        syntax,
        "this method has no body to record; put #[spectra] on its implementations",
    )
}

fn container(item: &mut Item, own: &Options, outer: &Options) -> Result<Arguments> {
    if let Some(name) = &own.name {
        return Err(Error::new_spanned(name, "`name` names one function; put it on that function"));
    }
    let options = own.clone().within(outer);
    let mut arguments = Arguments::new();
    match item {
        Item::Impl(block) => {
            for item in &mut block.items {
                if let ImplItem::Fn(method) = item {
                    arguments.extend(member(
                        &mut method.attrs,
                        &mut method.sig,
                        &mut method.block,
                        &options,
                    )?);
                }
            }
        }
        Item::Trait(block) => {
            for item in &mut block.items {
                if let TraitItem::Fn(syn::TraitItemFn { attrs, sig, default: Some(body), .. }) =
                    item
                {
                    arguments.extend(member(attrs, sig, body, &options)?);
                }
            }
        }
        Item::Mod(module) => {
            for item in module.content.iter_mut().flat_map(|content| &mut content.1) {
                arguments.extend(match item {
                    Item::Fn(function) if !has_attribute(&function.attrs, &["test"]) => member(
                        &mut function.attrs,
                        &mut function.sig,
                        &mut function.block,
                        &options,
                    )?,
                    Item::Impl(syn::ItemImpl { attrs, .. })
                    | Item::Trait(syn::ItemTrait { attrs, .. })
                    | Item::Mod(syn::ItemMod { attrs, .. }) => {
                        let own = take_options(attrs)?;
                        container(item, &own, &options)?
                    }
                    _ => vec![],
                });
            }
        }
        _ => {}
    }
    check_skips(own, &arguments)?;
    Ok(arguments)
}

fn take_options(attributes: &mut Vec<Attribute>) -> Result<Options> {
    let options = Options::find(attributes).transpose()?.unwrap_or_default();
    attributes.retain(|attribute| !is_ours(attribute.path()));
    Ok(options)
}

fn member(
    attributes: &mut Vec<Attribute>,
    signature: &mut Signature,
    body: &mut Block,
    outer: &Options,
) -> Result<Arguments> {
    let own = take_options(attributes)?;
    // One under `cfg_attr` expands by itself, later.
    if Options::find(attributes).is_some() {
        return Ok(vec![]);
    }
    let arguments = wrap(attributes, signature, body, &own.clone().within(outer));
    check_skips(&own, &arguments)?;
    Ok(arguments)
}

fn check_skips(options: &Options, arguments: &Arguments) -> Result<()> {
    match options.skip.iter().find(|name| !arguments.contains(&plain(name))) {
        Some(name) => {
            Err(Error::new_spanned(name, format!("there is no argument `{name}` to skip")))
        }
        None => Ok(()),
    }
}

fn wrap(
    attributes: &[Attribute],
    signature: &mut Signature,
    body: &mut Block,
    options: &Options,
) -> Arguments {
    let dialect = Dialect { braces: body.brace_token.span.join(), ..Dialect::of_attribute() };
    let mut plan = Plan::new(
        slots::of_signature(signature, &body.to_token_stream(), Stance::Certain),
        signature,
    );
    let arguments = plan.slots.iter().map(|slot| slot.name.clone()).collect();
    // Stable Rust cannot tell a call at run time from one at compile time.
    if plan.is_const {
        return arguments;
    }
    let boxed = boxed_future(body).is_some();
    let body = match boxed {
        true => boxed_future(body).expect("it was found just now"),
        false => body,
    };
    if boxed {
        plan_boxed_future(&mut plan, body);
    }
    let is_drop =
        signature.ident == "drop" && signature.inputs.len() == 1 && signature.receiver().is_some();
    let moves = SelfMoves::find(body);
    for slot in &mut plan.slots {
        if options.skips(&slot.name) {
            slot.leave_out();
        } else if slot.name == "self" && slot.mode == Mode::Mutable && (moves.uncertain || is_drop)
        {
            slot.read_at_entry_only();
        }
    }
    for path in &options.globals {
        plan.add_global(last_name(path), Mode::Mutable, dialect.global(path));
    }
    let mut hidden = HiddenExits { returning: &|_| false, found: false };
    hidden.visit_block(body);
    if hidden.found
        && plan.form == Form::Block
        && !plan.is_async
        && !has_attribute(attributes, &["track_caller"])
    {
        plan.form = Form::Closure;
    }
    let (registration, site) =
        register(signature, options, if is_drop { "d" } else { "p" }, &plan.finish(&dialect));
    plan.site = site;

    let reads_self =
        plan.slots.iter().any(|slot| slot.name == "self" && slot.mode == Mode::Mutable);
    let places = moves.places.iter().map(|place| place.0).filter(|_| reads_self).collect();
    Reborrow { places, uses: 0 }.visit_block_mut(body);
    if plan.form == Form::Block {
        Exits(&dialect).visit_block_mut(body);
    }
    for pattern in &plan.patterns {
        if let syn::FnArg::Typed(typed) = &mut signature.inputs[pattern.position] {
            *typed.pat = syn::Pat::Verbatim(pattern.name().into_token_stream());
        }
    }
    if !boxed {
        signature.inputs.iter_mut().for_each(|input| Immutable(&plan).visit_fn_arg_mut(input));
    }
    let statements = &body.stmts;
    let wrapped = dialect.function(&plan, quote!(#(#statements)*));
    body.stmts = vec![Stmt::Expr(Expr::Verbatim(quote!(#registration #wrapped)), None)];
    arguments
}

/// The block of `Box::pin(async move { .. })`, which is what async-trait makes of a body.
fn boxed_future(body: &mut Block) -> Option<&mut Block> {
    let [Stmt::Expr(Expr::Call(call), None)] = body.stmts.as_mut_slice() else { return None };
    match (&*call.func, call.args.first_mut()?) {
        (Expr::Path(function), Expr::Async(future))
            if last_name(&function.path) == "pin" && future.capture.is_some() =>
        {
            Some(&mut future.block)
        }
        _ => None,
    }
}

/// The block moves the arguments itself, and only it knows the type of its result.
fn plan_boxed_future(plan: &mut Plan, body: &Block) {
    let declared = body.stmts.iter().find_map(|statement| match statement {
        Stmt::Local(syn::Local { pat: syn::Pat::Type(typed), .. })
            if typed.pat.to_token_stream().to_string() == "__ret" =>
        {
            Some(typed.ty.to_token_stream())
        }
        _ => None,
    });
    plan.is_async = true;
    plan.form = if declared.is_some() { Form::Block } else { Form::Unwrapped };
    plan.output = declared.unwrap_or_else(|| quote!(_));
    for slot in &mut plan.slots {
        slot.read_at_entry_only();
        slot.binding = None;
    }
}

/// Lists the function with inventory. Returns the items that do so, and its site.
fn register(
    signature: &Signature,
    options: &Options,
    role: &str,
    slots: &str,
) -> (TokenStream, TokenStream) {
    let runtime = Dialect::of_attribute().runtime;
    let written = plain(&signature.ident);
    let name = options.name.as_ref().map_or(written.clone(), |name| name.value());
    let line = quote_spanned!(signature.ident.span()=> ::core::line!());
    let column = quote_spanned!(signature.ident.span()=> ::core::column!());
    let registration = quote! {
        const __SPECTRA_SITE: &str = #runtime::concat!(#role, #runtime::module_path!(), "::", #written, ":", #line, ":", #column, #slots);
        fn __spectra_path() -> &'static str { #runtime::type_name_of_val(&__spectra_path) }
        #runtime::submit! {
            #runtime::Annotated {
                site: __SPECTRA_SITE,
                path: __spectra_path,
                module: #runtime::module_path!(),
                name: #name,
                file: #runtime::file!(),
                line: #line,
            }
        }
    };
    (registration, quote!(__SPECTRA_SITE))
}

struct Exits<'a>(&'a Dialect);

impl VisitMut for Exits<'_> {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        if has_own_exits(expression) {
            return;
        }
        visit_mut::visit_expr_mut(self, expression);
        let leave = self.0.leave();
        *expression = Expr::Verbatim(match &*expression {
            Expr::Return(syn::ExprReturn { attrs, expr, .. }) => quote!(#(#attrs)* #leave #expr),
            Expr::Try(syn::ExprTry { attrs, expr, .. }) => {
                let question = self.0.question(expr.to_token_stream());
                quote!(#(#attrs)* #question)
            }
            _ => return,
        });
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}

struct Reborrow {
    places: Vec<usize>,
    uses: usize,
}

impl VisitMut for Reborrow {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        if !is_self(expression) {
            return visit_mut::visit_expr_mut(self, expression);
        }
        if self.places.contains(&self.uses) {
            *expression = Expr::Verbatim(quote!((&mut *#expression)));
        }
        self.uses += 1;
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}

/// Takes `mut` from parameters that the body gets under a new binding.
struct Immutable<'a>(&'a Plan);

impl VisitMut for Immutable<'_> {
    fn visit_pat_ident_mut(&mut self, pattern: &mut syn::PatIdent) {
        let mut bindings = self.0.slots.iter().filter_map(|slot| slot.binding.as_ref());
        if bindings.any(|binding| {
            binding.ident == pattern.ident
                && binding.mutable
                && (binding.reborrow || self.0.is_async)
        }) {
            pattern.mutability = None;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_the_record_feature_an_item_is_untouched() {
        let item = quote!(
            pub async fn login(user: &mut User, pin: u32) -> Option<u32> {
                user.check(pin)?
            }
        );
        let expand = |record| expand_attribute(quote!(skip(pin)), item.clone(), record).to_string();
        assert_eq!(expand(false), item.to_string());
        assert_ne!(expand(true), item.to_string());
        assert!(
            crate::capture::expand_derive(
                quote!(
                    struct User {
                        id: u32,
                    }
                ),
                false
            )
            .is_empty()
        );
    }
}
