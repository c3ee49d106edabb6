//! Writes the structured view of a struct, enum or union.

use crate::options::FieldOption;
use crate::template::Dialect;
use crate::tokens::{METAVARIABLE, conditions, last_name, mentions, metas, plain};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Error, Fields, Ident, Lifetime, Member, Result, Type};

/// The field that holds what a type's own formatting says of it.
const SHOWN: &str = "<shown>";

pub(crate) struct View<'a> {
    pub dialect: &'a Dialect,
    /// Whether the field with this name is left out.
    pub hides: &'a dyn Fn(&str) -> bool,
    /// The recorder's function that formats the type, where its fields show too little.
    pub shown_by: Option<Ident>,
    /// The one that prints it for a reader, where its formatting is written by hand.
    pub printed_by: Option<Ident>,
}

/// Expands `#[derive(Capture)]`. Without `record`, it only checks the options.
pub fn expand_derive(item: TokenStream, record: bool) -> TokenStream {
    let dialect = Dialect::of_attribute();
    let expanded = syn::parse2(item).and_then(|mut input: DeriveInput| {
        let misplaced = match &input.data {
            Data::Enum(data) => data.variants.iter().flat_map(|variant| &variant.attrs).collect(),
            _ => vec![],
        };
        if let Some(attribute) =
            misplaced.into_iter().find(|attribute| crate::options::is_ours(attribute.path()))
        {
            return Err(Error::new_spanned(attribute, "put this on a field of the variant"));
        }
        add_bounds(&mut input, &dialect.runtime);
        View { dialect: &dialect, hides: &|_| false, shown_by: None, printed_by: None }
            .implement(&input)
    });
    expanded.map_or_else(
        Error::into_compile_error,
        |view| if record { view } else { TokenStream::new() },
    )
}

/// Bounds the parameters that captured fields use, so that the view can look inside them.
fn add_bounds(input: &mut DeriveInput, runtime: &TokenStream) {
    let fields: Vec<_> = match &input.data {
        Data::Struct(data) => data.fields.iter().collect(),
        Data::Enum(data) => data.variants.iter().flat_map(|variant| &variant.fields).collect(),
        Data::Union(_) => vec![],
    };
    let captured = |field: &&&syn::Field| {
        matches!(FieldOption::find(&field.attrs), Ok(FieldOption::Plain))
            && !mentions(&field.ty, "PhantomData")
    };
    for parameter in input.generics.type_params_mut() {
        if fields
            .iter()
            .filter(captured)
            .any(|field| mentions(&field.ty, &parameter.ident.to_string()))
        {
            parameter.colon_token.get_or_insert_default();
            parameter.bounds.push(syn::parse_quote!(#runtime::Capture));
        }
    }
}

impl View<'_> {
    pub fn implement(&self, input: &DeriveInput) -> Result<TokenStream> {
        let (runtime, name, encoder) = (&self.dialect.runtime, &input.ident, encoder());
        let type_name = plain(name);
        let body = match &input.data {
            Data::Struct(data) => {
                let packed = metas(&input.attrs)
                    .iter()
                    .any(|meta| meta.path().is_ident("repr") && mentions(meta, "packed"));
                self.record(
                    input,
                    &type_name,
                    &data.fields,
                    packed,
                    |_, member| quote!(self.#member),
                )?
            }
            Data::Enum(data) => {
                let arms = data.variants.iter().map(|variant| self.arm(input, variant));
                let arms = arms.collect::<Result<Vec<_>>>()?;
                quote!(match *self { #(#arms)* })
            }
            Data::Union(_) => quote!(#encoder.opaque(#type_name)),
        };
        let (generics, arguments, bounds) = input.generics.split_for_impl();
        let (conditions, values) =
            (conditions(&input.attrs), Lifetime::new("'__spectra", Span::mixed_site()));
        Ok(quote! {
            #(#[cfg(#conditions)])*
            #[automatically_derived]
            impl #generics #runtime::Capture for #name #arguments #bounds {
                fn capture<#values>(&#values self, #encoder: &mut #runtime::Encoder<#values>) { #body }
            }
        })
    }

    /// The struct, or the variants, with a field that is not captured as it is.
    pub fn concealed(&self, input: &DeriveInput) -> Vec<String> {
        let records = match &input.data {
            Data::Struct(data) => vec![(&input.ident, &data.fields)],
            Data::Enum(data) => {
                data.variants.iter().map(|variant| (&variant.ident, &variant.fields)).collect()
            }
            Data::Union(_) => vec![],
        };
        let conceals = |fields: &Fields| {
            fields
                .iter()
                .enumerate()
                .any(|(index, field)| !matches!(self.option(index, field), Ok(FieldOption::Plain)))
        };
        records
            .into_iter()
            .filter(|record| conceals(record.1))
            .map(|record| plain(record.0))
            .collect()
    }

    fn option(&self, index: usize, field: &syn::Field) -> Result<FieldOption> {
        if (self.hides)(&field_name(index, field)) {
            Ok(FieldOption::Skip)
        } else {
            FieldOption::find(&field.attrs)
        }
    }

    fn arm(&self, input: &DeriveInput, variant: &syn::Variant) -> Result<TokenStream> {
        let binding = |index: usize| format_ident!("__spectra_{index}", span = Span::mixed_site());
        let fields = variant.fields.iter().zip(variant.fields.members()).enumerate().map(
            |(index, (field, member))| {
                let (conditions, binding) = (conditions(&field.attrs), binding(index));
                quote!(#(#[cfg(#conditions)])* #member: ref #binding,)
            },
        );
        let (name, conditions) = (&variant.ident, conditions(&variant.attrs));
        let body = self.record(
            input,
            &format!("{}::{}", plain(&input.ident), plain(name)),
            &variant.fields,
            false,
            |index, _| {
                let binding = binding(index);
                quote!(*#binding)
            },
        )?;
        Ok(quote!(#(#[cfg(#conditions)])* Self::#name { #(#fields)* } => { #body }))
    }

    fn record(
        &self,
        input: &DeriveInput,
        name: &str,
        fields: &Fields,
        packed: bool,
        place: impl Fn(usize, &Member) -> TokenStream,
    ) -> Result<TokenStream> {
        let (runtime, encoder) = (&self.dialect.runtime, encoder());
        let absent = quote!(#runtime::Part::part(&#runtime::Absent, #encoder););
        let mut shape = name.to_owned();
        let mut statements = TokenStream::new();
        let mut hidden = false;
        for (index, (field, member)) in fields.iter().zip(fields.members()).enumerate() {
            let option = self.option(index, field)?;
            let place = place(index, &member);
            let temporary = |value| self.dialect.part(quote!(&#value));
            hidden |= !matches!(option, FieldOption::Plain);
            let statement = match option {
                FieldOption::Skip => absent.clone(),
                FieldOption::With(convert) => {
                    let part = temporary(if packed {
                        quote!(#convert(&{ #place }))
                    } else {
                        quote!(#convert(&#place))
                    });
                    quote!(#encoder.converted(&mut |#encoder| #encoder.temporary(#part));)
                }
                FieldOption::Plain if grows(input, &field.ty) => {
                    quote!(#encoder.opaque("recursive generic field");)
                }
                // A packed field cannot be borrowed, only copied.
                FieldOption::Plain if packed && is_plain_data(&field.ty) => {
                    let part = temporary(quote!({ #place }));
                    quote!(#encoder.temporary(#part);)
                }
                FieldOption::Plain if packed => quote!(#encoder.opaque("packed field");),
                FieldOption::Plain => {
                    let part = self.dialect.part(quote!(&#place));
                    quote!(#runtime::Part::part(#part, #encoder);)
                }
            };
            shape = format!("{shape} {}", field_name(index, field));
            statements.extend(match conditions(&field.attrs).as_slice() {
                [] => statement,
                all => quote!(#[cfg(all(#(#all),*))] { #statement } #[cfg(not(all(#(#all),*)))] { #absent }),
            });
        }
        if let Some(show) = self.shown_by.as_ref().filter(|_| !hidden) {
            shape = format!("{shape} {SHOWN}");
            statements.extend(quote!(#runtime::#show(self, #encoder);));
        }
        // A macro's rules may leave the name to its caller.
        let shape = match shape.strip_prefix(name).filter(|_| name.starts_with(METAVARIABLE)) {
            Some(fields) => {
                let name = &input.ident;
                quote!(#runtime::concat!(#runtime::stringify!(#name), #fields))
            }
            None => quote!(#shape),
        };
        let print = self
            .printed_by
            .as_ref()
            .filter(|_| !hidden && !fields.is_empty())
            .map(|print| quote!(if #encoder.prints() { #runtime::#print(self, #encoder) }));
        Ok(quote!(#print #encoder.record(#shape); #statements))
    }
}

fn field_name(index: usize, field: &syn::Field) -> String {
    field.ident.as_ref().map_or(index.to_string(), plain)
}

/// Whether `ty` holds `input` with a larger argument, as `Tree<(T, T)>` does in `Tree<T>`. A view of
/// that field would have the compiler instantiate types without end.
fn grows(input: &DeriveInput, ty: &Type) -> bool {
    struct Search<'a>(&'a DeriveInput, bool);
    impl syn::visit::Visit<'_> for Search<'_> {
        fn visit_path_segment(&mut self, segment: &syn::PathSegment) {
            if let (true, syn::PathArguments::AngleBracketed(list)) =
                (segment.ident == self.0.ident, &segment.arguments)
            {
                let wraps = |argument: &syn::GenericArgument, parameter: &Ident| {
                    mentions(argument, &parameter.to_string())
                        && *parameter != quote!(#argument).to_string()
                };
                self.1 |= list.args.iter().any(|argument| {
                    self.0.generics.type_params().any(|parameter| wraps(argument, &parameter.ident))
                });
            }
            syn::visit::visit_path_segment(self, segment);
        }
    }
    let mut search = Search(input, false);
    syn::visit::Visit::visit_type(&mut search, ty);
    search.1
}

fn encoder() -> Ident {
    Ident::new("__spectra_encoder", Span::mixed_site())
}

/// Whether `ty` is made of numbers, `bool` and `char` alone.
pub(crate) fn is_plain_data(ty: &Type) -> bool {
    const PRIMITIVES: [&str; 16] = [
        "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize",
        "f32", "f64", "bool", "char",
    ];
    match ty {
        Type::Array(array) => is_plain_data(&array.elem),
        Type::Tuple(tuple) => tuple.elems.iter().all(is_plain_data),
        Type::Group(group) => is_plain_data(&group.elem),
        Type::Path(path) => PRIMITIVES.contains(&last_name(&path.path).as_str()),
        _ => false,
    }
}
