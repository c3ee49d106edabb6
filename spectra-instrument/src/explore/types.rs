//! Types, as far as their spelling tells. The compiler has the last word.

use syn::{GenericArgument, Generics, PathArguments, TypeParamBound};

/// The most parts that one type is read with. Bounds and aliases may name each other without end,
/// so each part shares its `room` among those inside it, and a part with no room is unknown.
const MAX_PARTS: usize = 4096;
/// Where the caller chooses an array's length, it has a first, a middle and a last item.
const CHOSEN_LENGTH: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Type {
    /// One of the crate's own, by its index.
    Own(usize),
    /// Any other type or trait, by its last name, with its arguments.
    Named(String, Vec<Type>),
    Reference {
        is_mutable: bool,
        to: Box<Type>,
    },
    Slice(Box<Type>),
    Array(Box<Type>, usize),
    Tuple(Vec<Type>),
    /// Any type that implements these traits.
    Bounded(Vec<Type>),
    Unknown,
}

/// Resolves the names in the types of one signature or definition.
pub(super) struct TypeReader<'r> {
    pub generics: Vec<&'r Generics>,
    /// What `Self` is, and its associated types.
    pub own: Option<&'r syn::ItemImpl>,
    pub find: &'r dyn Fn(&str) -> Option<Definition>,
}

pub(super) enum Definition {
    Own(usize),
    Alias(Box<syn::Type>),
}

impl Type {
    /// The type without the references to it.
    pub fn referent(&self) -> &Type {
        if let Type::Reference { to, .. } = self { to.referent() } else { self }
    }

    /// What it gives when it is awaited, if its spelling says that it is a future.
    pub fn output(&self) -> Option<&Type> {
        match self {
            Type::Bounded(traits) => traits.iter().find_map(Type::output),
            Type::Named(name, inner) => match &**name {
                "Future" | "IntoFuture" | "BoxFuture" | "LocalBoxFuture" => inner.first(),
                "Pin" | "Box" => inner.first()?.output(),
                _ => None,
            },
            _ => None,
        }
    }

    /// What an `Option` or a `Result` holds, and whether it is one.
    pub fn unwrapped(&self) -> (&Type, bool) {
        match self {
            Type::Named(name, inner)
                if matches!(&**name, "Option" | "Result") && !inner.is_empty() =>
            {
                (&inner[0], true)
            }
            plain => (plain, false),
        }
    }
}

impl TypeReader<'_> {
    pub fn read(&self, written: &syn::Type) -> Type {
        self.read_in(written, MAX_PARTS)
    }

    fn read_in(&self, written: &syn::Type, room: usize) -> Type {
        let inner = |written: &syn::Type| self.read_in(written, room / 2);
        match written {
            _ if room == 0 => Type::Unknown,
            syn::Type::Paren(own) => inner(&own.elem),
            syn::Type::Reference(own) => Type::Reference {
                is_mutable: own.mutability.is_some(),
                to: inner(&own.elem).into(),
            },
            syn::Type::Slice(own) => Type::Slice(inner(&own.elem).into()),
            syn::Type::Tuple(own) => Type::Tuple(self.read_each(Vec::from_iter(&own.elems), room)),
            syn::Type::Array(own) => {
                let length = quote::ToTokens::to_token_stream(&own.len).to_string();
                let mut parameters = self.generics.iter().flat_map(|each| each.const_params());
                let chosen = parameters.any(|each| each.ident == length).then_some(CHOSEN_LENGTH);
                let length = chosen.or(length.parse().ok());
                length.map_or(Type::Unknown, |length| Type::Array(inner(&own.elem).into(), length))
            }
            syn::Type::ImplTrait(syn::TypeImplTrait { bounds, .. })
            | syn::Type::TraitObject(syn::TypeTraitObject { bounds, .. }) => {
                self.bounded(bounds.iter(), room)
            }
            syn::Type::FnPtr(own) => {
                let inputs = own.inputs.iter().map(|each| &each.ty);
                Type::Bounded(vec![self.function(inputs.collect(), &own.output, room)])
            }
            syn::Type::Path(own) if own.qself.is_none() => self.path(&own.path, room),
            _ => Type::Unknown,
        }
    }

    fn read_each(&self, all: Vec<&syn::Type>, room: usize) -> Vec<Type> {
        all.iter().map(|each| self.read_in(each, room / all.len().max(2))).collect()
    }

    fn bounded<'b>(&self, bounds: impl Iterator<Item = &'b TypeParamBound>, room: usize) -> Type {
        let traits = bounds.filter_map(|bound| {
            if let TypeParamBound::Trait(own) = bound { own.path.segments.last() } else { None }
        });
        let traits = Vec::from_iter(traits);
        Type::Bounded(traits.iter().map(|each| self.named(each, room / traits.len())).collect())
    }

    /// A closure is `Fn`, with the tuple of its arguments and its result.
    fn function(&self, inputs: Vec<&syn::Type>, output: &syn::ReturnType, room: usize) -> Type {
        let result = match output {
            syn::ReturnType::Type(_, own) => self.read_in(own, room / 2),
            syn::ReturnType::Default => Type::Tuple(vec![]),
        };
        Type::Named("Fn".to_owned(), vec![Type::Tuple(self.read_each(inputs, room / 2)), result])
    }

    fn named(&self, segment: &syn::PathSegment, room: usize) -> Type {
        if let PathArguments::Parenthesized(own) = &segment.arguments {
            return self.function(
                own.inputs.iter().map(|each| &each.ty).collect(),
                &own.output,
                room,
            );
        }
        let listed = if let PathArguments::AngleBracketed(list) = &segment.arguments {
            Some(&list.args)
        } else {
            None
        };
        let arguments = listed.into_iter().flatten().filter_map(|argument| match argument {
            GenericArgument::Type(own)
            | GenericArgument::AssocType(syn::AssocType { ty: own, .. }) => Some(own),
            _ => None,
        });
        Type::Named(segment.ident.to_string(), self.read_each(arguments.collect(), room))
    }

    fn path(&self, path: &syn::Path, room: usize) -> Type {
        let (Some(first), Some(last)) = (path.segments.first(), path.segments.last()) else {
            return Type::Unknown;
        };
        let (name, is_single) = (last.ident.to_string(), path.segments.len() == 1);
        if let Some(block) = self.own.filter(|_| first.ident == "Self") {
            let associated = block.items.iter().find_map(|item| match item {
                syn::ImplItem::Type(own) if own.ident == name => Some(&own.ty),
                _ => None,
            });
            return is_single
                .then_some(&*block.self_ty)
                .or(associated)
                .map_or(Type::Unknown, |own| self.read_in(own, room / 2));
        }
        if let Some(parameter) = self
            .generics
            .iter()
            .flat_map(|each| each.type_params())
            .find(|each| each.ident == first.ident)
        {
            let clauses = self
                .generics
                .iter()
                .flat_map(|each| &each.where_clause)
                .flat_map(|clause| &clause.predicates);
            let more = clauses.filter_map(|predicate| match predicate {
                syn::WherePredicate::Type(own) if matches!(&own.bounded_ty, syn::Type::Path(each) if each.path.is_ident(&first.ident)) => Some(&own.bounds),
                _ => None,
            });
            return if is_single {
                self.bounded(parameter.bounds.iter().chain(more.flatten()), room)
            } else {
                Type::Bounded(vec![])
            };
        }
        let is_standard =
            matches!(&*first.ident.to_string(), "std" | "core" | "alloc" | "io" | "fmt")
                || name == "Result";
        match (self.find)(&name).filter(|_| !is_standard) {
            Some(Definition::Own(index)) => Type::Own(index),
            Some(Definition::Alias(meant)) => self.read_in(&meant, room / 2),
            None => self.named(last, room),
        }
    }
}
