//! The safe functions and the types that a library makes public.

use super::exports::Exports;
use super::private::Private;
use super::types::{Definition, Type, TypeReader};
use crate::source::{Scope, fingerprint, macros, with_syntax};
use crate::tokens::{attributes, imports, is_public, last_name, mentions, plain};
use std::collections::{BTreeMap, BTreeSet};
use syn::{FnArg, ImplItem, Item, ReceiverKind, Signature};

/// The standard traits whose methods are called, by their modules.
const TRAITS: [(&str, &str); 6] = [
    (
        "ops",
        "Add Sub Mul Div Rem Neg Not BitAnd BitOr BitXor Shl Shr AddAssign SubAssign MulAssign DivAssign RemAssign BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign Index Deref",
    ),
    ("cmp", "PartialEq PartialOrd Ord"),
    ("iter", "Iterator DoubleEndedIterator ExactSizeIterator IntoIterator FromIterator Extend"),
    ("convert", "From TryFrom"),
    ("str", "FromStr"),
    ("default", "Default"),
];

/// The traits that write a value as text, with what asks for each in a format string.
const FORMATS: [(&str, &str); 6] = [
    ("Display", ""),
    ("Debug", "?"),
    ("LowerHex", "x"),
    ("UpperHex", "X"),
    ("Binary", "b"),
    ("Octal", "o"),
];

/// A file of a library.
#[allow(missing_docs)]
pub struct ApiFile<'f> {
    pub text: &'f str,
    pub edition: u16,
    /// The path of its module, starting with the crate's name.
    pub module: &'f str,
}

/// What a library makes public.
#[derive(Default)]
pub struct Api {
    pub(super) types: Vec<Data>,
    pub(super) functions: Vec<Function>,
    /// The types that have each of the crate's own traits.
    pub(super) implementers: BTreeMap<String, Vec<Type>>,
    /// The public path of each of those traits.
    traits: BTreeMap<String, String>,
    /// A hash of each type that has private parts, by its name.
    pub layouts: BTreeMap<String, u64>,
    /// By a generic type's name, how many of its parameters have no default.
    pub generic: BTreeMap<String, usize>,
    /// What it does not make public.
    pub private: Private,
}

/// A struct or an enum.
pub(super) struct Data {
    /// Its public path, if another crate can name it.
    pub path: Option<String>,
    pub parameters: usize,
    /// What follows its path in each way to spell a value, with each field's name and type.
    pub shapes: Vec<(String, Vec<(String, Type)>)>,
    /// The traits that are implemented for it by hand, and those that it derives.
    pub traits: [BTreeSet<String>; 2],
    /// What it yields, if it is an iterator.
    pub item: Option<Type>,
    /// What it gives, if it is a future.
    pub output: Option<Type>,
    /// Each hand-written `fmt` as the catalog names it, and what asks for it in a format string.
    pub formats: Vec<(String, &'static str)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Receiver {
    Shared,
    Mutable,
    Owned,
}

pub(super) struct Function {
    /// The path of its definition, as the catalog has it.
    pub defined: String,
    pub name: String,
    /// What stands before its arguments, unless it is called as a method.
    pub path: Option<String>,
    /// The type whose method it is.
    pub receiver: Option<(usize, Receiver)>,
    pub arguments: Vec<Type>,
    /// Of an async function, what it gives in the end.
    pub result: Type,
    /// It is async, or returns a future.
    pub is_awaited: bool,
}

impl Data {
    pub fn has(&self, name: &str) -> bool {
        self.traits.iter().any(|traits| traits.contains(name))
    }
}

fn is_hidden(attributes: &[syn::Attribute]) -> bool {
    attributes.iter().any(|each| {
        each.path().is_ident("doc")
            && matches!(each.meta, syn::Meta::List(_))
            && mentions(each, "hidden")
    })
}

/// The path of a function's definition, as the catalog has it.
fn defined(scope: &Scope, signature: &Signature) -> String {
    scope.enter(&plain(&signature.ident), &[]).path
}

fn gather(items: &[Item], scope: &Scope, exports: &mut Exports, all: &mut Vec<(Scope, Item)>) {
    exports.modules.insert(scope.path.clone());
    for item in items.iter().filter(|item| !scope.enter("", &attributes(item)).is_test) {
        let declared = match item {
            Item::Fn(own) => Some((&own.vis, &own.sig.ident)),
            Item::Mod(syn::ItemMod { vis, ident, .. })
            | Item::Struct(syn::ItemStruct { vis, ident, .. })
            | Item::Trait(syn::ItemTrait { vis, ident, .. })
            | Item::Enum(syn::ItemEnum { vis, ident, .. }) => Some((vis, ident)),
            _ => None,
        };
        let shown = declared.filter(|own| is_public(own.0) && !is_hidden(&attributes(item)));
        exports
            .defined
            .entry(scope.path.clone())
            .or_default()
            .extend(shown.map(|own| own.1.to_string()));
        match item {
            Item::Use(own) if is_public(&own.vis) => {
                exports.imported.entry(scope.path.clone()).or_default().extend(imports(&own.tree))
            }
            Item::Mod(own) => own
                .content
                .iter()
                .for_each(|inner| gather(&inner.1, &scope.enter_item(item), exports, all)),
            // As in `cfg_if!`. A call of an item that is not there does not compile, and is left out.
            Item::Macro(call) => gather(&macros::items(&call.mac), scope, exports, all),
            _ => all.push((scope.clone(), item.clone())),
        }
    }
}

impl Api {
    /// Reads the files of one library.
    pub fn read(files: &[ApiFile<'_>]) -> Api {
        let (mut exports, mut items, mut api) = (Exports::default(), Vec::new(), Api::default());
        for ApiFile { text, edition, module } in files {
            let scope = Scope { path: (*module).to_owned(), ..Scope::default() };
            _ = with_syntax(text, *edition, |file| {
                gather(&file.items, &scope, &mut exports, &mut items)
            });
        }
        let paths = exports.public_paths(
            files.first().and_then(|file| file.module.split("::").next()).unwrap_or_default(),
        );
        let data = Vec::from_iter(items.iter().filter_map(|(scope, item)| match item {
            Item::Struct(own) => Some((scope, syn::DeriveInput::from(own.clone()))),
            Item::Enum(own) => Some((scope, own.clone().into())),
            _ => None,
        }));
        let find = |scope: &Scope, name: &str| {
            let named = (0..data.len()).filter(|&index| data[index].1.ident == name);
            let own = named
                .min_by_key(|&index| (data[index].0.path != scope.path, data[index].0.path.len()));
            let alias = || {
                items.iter().find_map(|item| {
                    if let Item::Type(own) = &item.1 {
                        (own.ident == name).then(|| own.ty.clone())
                    } else {
                        None
                    }
                })
            };
            own.map(Definition::Own).or_else(|| alias().map(Definition::Alias))
        };
        for (scope, item) in &items {
            let Item::Trait(own) = item else { continue };
            let path = paths.get(&format!("{}::{}", scope.path, own.ident));
            api.traits.extend(path.map(|path| (own.ident.to_string(), path.clone())));
        }
        for (scope, input) in &data {
            let reader = TypeReader {
                generics: vec![&input.generics],
                own: None,
                find: &|name| find(scope, name),
            };
            let path = paths.get(&format!("{}::{}", scope.path, input.ident)).cloned();
            let own = Api::data(input, path, &reader);
            api.layouts.extend(
                (own.path.is_none() || own.shapes.is_empty())
                    .then(|| (input.ident.to_string(), fingerprint(input))),
            );
            let open = input.generics.type_params().filter(|each| each.default.is_none()).count();
            api.generic.extend((open > 0).then(|| (input.ident.to_string(), open)));
            api.add_private_data(input, &own);
            api.types.push(own);
        }
        for (scope, item) in &items {
            let reader =
                TypeReader { generics: vec![], own: None, find: &|name| find(scope, name) };
            match item {
                Item::Fn(own)
                    if let Some(path) =
                        paths.get(&format!("{}::{}", scope.path, own.sig.ident)) =>
                {
                    api.add(scope, &own.sig, Some(path.clone()), None, &reader)
                }
                Item::Fn(own) => api.add_private_function(scope, &own.sig),
                Item::Impl(block) => api.block(
                    &scope.enter_item(item),
                    block,
                    &TypeReader { generics: vec![&block.generics], own: Some(block), ..reader },
                ),
                _ => {}
            }
        }
        for function in api.functions.iter_mut().filter(|function| !function.is_awaited) {
            let output = match &function.result {
                &Type::Own(index) => api.types[index].output.as_ref(),
                other => other.output(),
            };
            if let Some(output) = output.cloned() {
                (function.result, function.is_awaited) = (output, true);
            }
        }
        // Where a private type has the name of a public one, the name says nothing.
        for (_, (_, input)) in api.types.iter().zip(&data).filter(|each| each.0.path.is_some()) {
            api.private.types.remove(&input.ident.to_string());
        }
        api
    }

    fn add_private_function(&mut self, scope: &Scope, signature: &Signature) {
        self.private.functions.insert(defined(scope, signature));
    }

    fn add_private_data(&mut self, input: &syn::DeriveInput, data: &Data) {
        let name = input.ident.to_string();
        if data.path.is_none() {
            self.private.types.insert(name);
        } else if let (syn::Data::Struct(own), true) = (&input.data, data.shapes.is_empty()) {
            let fields = own.fields.iter().filter(|field| !is_public(&field.vis));
            self.private.fields.extend(fields.flat_map(|field| &field.ident).map(plain));
            self.private.closed.insert(name);
        }
    }

    fn data(input: &syn::DeriveInput, path: Option<String>, reader: &TypeReader<'_>) -> Data {
        let fields = |all: &syn::Fields| {
            let name = |field: &syn::Field| {
                field.ident.as_ref().map(ToString::to_string).unwrap_or_default()
            };
            Vec::from_iter(all.iter().map(|field| (name(field), reader.read(&field.ty))))
        };
        let shapes = match &input.data {
            syn::Data::Enum(own) => own
                .variants
                .iter()
                .filter(|each| !is_hidden(&each.attrs))
                .map(|each| (format!("::{}", each.ident), fields(&each.fields)))
                .collect(),
            syn::Data::Struct(own) if own.fields.iter().all(|field| is_public(&field.vis)) => {
                vec![(String::new(), fields(&own.fields))]
            }
            _ => vec![],
        };
        let derives = |name: &&str| {
            input.attrs.iter().any(|each| each.path().is_ident("derive") && mentions(each, name))
        };
        let derived = ["Clone", "Copy", "Default", "Debug"]
            .into_iter()
            .filter(derives)
            .map(str::to_owned)
            .collect();
        Data {
            path,
            parameters: input.generics.type_params().count(),
            shapes,
            traits: [BTreeSet::new(), derived],
            item: None,
            output: None,
            formats: vec![],
        }
    }

    fn block(&mut self, scope: &Scope, block: &syn::ItemImpl, reader: &TypeReader<'_>) {
        let (own, implemented) =
            (reader.read(&block.self_ty), block.trait_.as_ref().map(|each| &each.0));
        let name = implemented.map(last_name);
        name.iter()
            .for_each(|name| self.implementers.entry(name.clone()).or_default().push(own.clone()));
        let own_trait = name.as_ref().and_then(|name| self.traits.get(name)).cloned();
        let &Type::Own(index) = own.referent() else {
            return own_trait.iter().for_each(|path| self.extension(scope, block, path, reader));
        };
        for item in block.items.iter().filter(|_| name.is_none()) {
            if let ImplItem::Fn(method) = item
                && (!is_public(&method.vis) || self.types[index].path.is_none())
            {
                self.add_private_function(scope, &method.sig);
            }
        }
        let data = &mut self.types[index];
        data.traits[0].extend(name.clone());
        let format = FORMATS.iter().find(|each| Some(each.0) == name.as_deref());
        data.formats.extend(format.map(|each| (scope.enter("fmt", &[]).path, each.1)));
        match (name.as_deref(), block.items.iter().find(|item| matches!(item, ImplItem::Type(_)))) {
            (Some("Iterator"), Some(ImplItem::Type(own))) => data.item = Some(reader.read(&own.ty)),
            (Some("Future"), Some(ImplItem::Type(own))) => data.output = Some(reader.read(&own.ty)),
            _ => {}
        }
        let holes = |count: usize| {
            if count == 0 { String::new() } else { format!("<{}>", vec!["_"; count].join(", ")) }
        };
        let standard = TRAITS
            .iter()
            .find(|each| each.1.split(' ').any(|known| Some(known) == name.as_deref()));
        let standard = standard.zip(name.as_ref()).filter(|_| own_trait.is_none());
        let trait_path = standard.map(|(module, name)| format!("std::{}::{name}", module.0));
        let takes_type = trait_path.is_some();
        let trait_path = trait_path.or(own_trait);
        let Some(path) = data.path.clone().filter(|_| name.is_none() || trait_path.is_some())
        else {
            return;
        };
        let typed = format!("{path}{}", holes(data.parameters));
        for item in &block.items {
            let ImplItem::Fn(method) = item else { continue };
            let function = &method.sig.ident;
            let callee = match (&trait_path, method.sig.receiver().is_some()) {
                (None, true) => None,
                (None, false) => Some(format!("{path}::{function}")),
                (Some(implemented), true) => Some(format!("{implemented}::{function}")),
                (Some(_), false) if function == "from" || function == "default" => {
                    Some(format!("{path}::{function}"))
                }
                (Some(implemented), false) => Some(format!(
                    "<{typed} as {implemented}{}>::{function}",
                    holes(usize::from(takes_type && function != "from_str"))
                )),
            };
            if (name.is_some() || is_public(&method.vis)) && !is_hidden(&method.attrs) {
                self.add(scope, &method.sig, callee, Some(&own), reader);
            }
        }
    }

    /// The methods that a trait at `path` gives a type of another crate. Their receiver is their first argument.
    fn extension(
        &mut self,
        scope: &Scope,
        block: &syn::ItemImpl,
        path: &str,
        reader: &TypeReader<'_>,
    ) {
        for item in &block.items {
            let ImplItem::Fn(syn::ImplItemFn { sig, .. }) = item else { continue };
            let receiver: FnArg = match sig.receiver().map(|own| &own.kind) {
                Some(ReceiverKind::Value) => syn::parse_quote!(own: Self),
                Some(ReceiverKind::Reference(_, _, change)) => {
                    syn::parse_quote!(own: &#change Self)
                }
                _ => continue,
            };
            let mut signature = sig.clone();
            signature.inputs[0] = receiver;
            self.add(scope, &signature, Some(format!("{path}::{}", sig.ident)), None, reader);
        }
    }

    fn add(
        &mut self,
        scope: &Scope,
        signature: &Signature,
        path: Option<String>,
        owner: Option<&Type>,
        outer: &TypeReader<'_>,
    ) {
        if matches!(signature.safety, syn::Safety::Unsafe(_)) {
            return;
        }
        let reader = TypeReader {
            generics: [&outer.generics[..], &[&signature.generics]].concat(),
            own: outer.own,
            find: outer.find,
        };
        let receiver = match (signature.receiver().map(|own| &own.kind), owner) {
            (None, _) => None,
            (Some(ReceiverKind::Value), Some(&Type::Own(index))) => Some((index, Receiver::Owned)),
            (Some(ReceiverKind::Value), Some(other))
                if let &Type::Own(index) = other.referent() =>
            {
                Some((index, Receiver::Shared))
            }
            (Some(ReceiverKind::Reference(_, _, None)), Some(&Type::Own(index))) => {
                Some((index, Receiver::Shared))
            }
            (Some(ReceiverKind::Reference(..)), Some(&Type::Own(index))) => {
                Some((index, Receiver::Mutable))
            }
            _ => return,
        };
        let arguments = signature.inputs.iter().filter_map(|each| {
            if let FnArg::Typed(own) = each { Some(reader.read(&own.ty)) } else { None }
        });
        let result = if let syn::ReturnType::Type(_, own) = &signature.output {
            reader.read(own)
        } else {
            Type::Tuple(vec![])
        };
        self.functions.push(Function {
            defined: defined(scope, signature),
            name: signature.ident.to_string(),
            path,
            receiver,
            arguments: arguments.collect(),
            result,
            is_awaited: signature.asyncness.is_some(),
        });
    }
}
