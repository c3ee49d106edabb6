//! Tests that come in tables: the cases of rstest and test-case, and the rows of a macro that writes tests.

use super::holes::Maker;
use super::samples::Samples;
use super::script::{Piece, Script, Statement, around, code};
use crate::slots;
use crate::tokens::{has_attribute, is_punct, is_word, last_name, mentions};
use proc_macro2::{TokenStream, TokenTree};
use std::collections::BTreeSet;
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{Attribute, Expr, FnArg, ItemFn, PatType, Token};

/// So many cases of one test are offered.
const MAX_CASES: usize = 8;

/// Whether it lists the arguments of one case, as `#[case::empty("")]` does.
pub(super) fn is_case(attribute: &Attribute) -> bool {
    let path = attribute.path();
    path.segments.first().is_some_and(|first| first.ident == "case")
        || last_name(path) == "test_case"
}

/// The expressions that an attribute starts with. test-case follows them with a result or a name.
fn arguments(attribute: &Attribute) -> Vec<Expr> {
    let leading = |input: ParseStream<'_>| {
        let mut all = vec![input.parse()?];
        while input.parse::<Token![,]>().is_ok() && !input.is_empty() {
            all.push(input.parse()?);
        }
        input.parse::<TokenStream>().map(|_| all)
    };
    attribute.parse_args_with(leading).unwrap_or_default()
}

/// Statements that give `test` its parameters, if it is known where each comes from.
pub(super) fn parameters(maker: &mut Maker<'_>, test: &ItemFn) -> Option<Vec<Statement>> {
    let all = test.sig.inputs.iter().filter_map(|each| match each {
        FnArg::Typed(own) => Some(own),
        FnArg::Receiver(_) => None,
    });
    let is_rstest = has_attribute(&test.attrs, &["rstest"]);
    let (of_cases, others): (Vec<_>, Vec<_>) =
        all.partition(|each| !is_rstest || has_attribute(&each.attrs, &["case"]));
    let mut statements = Vec::new();
    if !of_cases.is_empty() {
        let cases = test.attrs.iter().filter(|each| is_case(each)).map(arguments);
        let cases = cases.filter(|case| case.len() == of_cases.len()).take(MAX_CASES);
        let ways = cases.map(|case| tuple(case.iter().map(|each| maker.value(each)))).collect();
        let value = maker.script.one_of(ways)?;
        statements.push(binding(maker.source, &of_cases, value));
    }
    for parameter in others {
        let value = match parameter.attrs.iter().find(|each| each.path().is_ident("values")) {
            Some(values) => {
                let ways = arguments(values)
                    .iter()
                    .take(MAX_CASES)
                    .map(|each| maker.value(each))
                    .collect();
                maker.script.one_of(ways)?
            }
            // A fixture is a function with the parameter's name.
            None => code(format!("{}()", slots::of_pattern(&parameter.pat).first()?.name)),
        };
        statements.push(binding(maker.source, &[parameter], value));
    }
    Some(statements)
}

/// A tuple of `parts`, unless there is only one.
fn tuple(parts: impl Iterator<Item = Vec<Piece>>) -> Vec<Piece> {
    match Vec::from_iter(parts) {
        one if one.len() == 1 => one.concat(),
        all => around("(", all.join(&code(", ")[..]), ")"),
    }
}

fn binding(source: &str, parameters: &[&PatType], value: Vec<Piece>) -> Statement {
    let text = |span: proc_macro2::Span| code(&source[span.byte_range()]);
    let kind = |own: &&PatType| {
        if mentions(&own.ty, "impl") { code("_") } else { text(own.ty.span()) }
    };
    let pieces = [
        code("let "),
        tuple(parameters.iter().map(|own| text(own.pat.span()))),
        code(": "),
        tuple(parameters.iter().map(kind)),
        code(" = "),
        value,
        code(";"),
    ];
    let declared = parameters.iter().flat_map(|own| slots::of_pattern(&own.pat));
    Statement { pieces: pieces.concat(), declares: declared.map(|slot| slot.name).collect() }
}

/// For each of the test `names` that `call` has, a script in which the macro writes that test alone.
pub(super) fn rows(
    source: &str,
    call: &syn::Macro,
    names: &BTreeSet<&str>,
    samples: &Samples,
) -> Vec<(String, Script)> {
    let tokens = Vec::from_iter(call.tokens.clone());
    let test_name = |token: &TokenTree| {
        let first = match token {
            TokenTree::Group(group) => group.stream().into_iter().next()?,
            other => other.clone(),
        };
        Some(first.to_string()).filter(|name| names.contains(&**name))
    };
    // Such a macro holds whole functions, and is no table.
    if tokens.iter().any(|token| is_word(Some(token), "fn")) || mentions(call, "unsafe") {
        return vec![];
    }
    let is_path =
        |at: usize| at > 0 && [':', '.'].iter().any(|&mark| is_punct(tokens.get(at - 1), mark));
    let starts = (0..tokens.len()).filter(|&at| !is_path(at));
    let starts = Vec::from_iter(starts.filter_map(|at| Some((at, test_name(&tokens[at])?))));
    let (whole, closing) = (call.span().byte_range(), call.delimiter.span().close().byte_range());
    let offset =
        |at: usize| tokens.get(at).map_or(closing.start, |own| own.span().byte_range().start);
    let row = |(nth, (start, name)): (usize, &(usize, String))| {
        let end = starts.get(nth + 1).map_or(tokens.len(), |next| next.0);
        let mut maker = Maker::new(source, samples);
        let own = TokenStream::from_iter(tokens[*start..end].iter().cloned());
        let pieces = [
            code(&source[whole.start..offset(starts[0].0)]),
            maker.pieces(offset(*start)..offset(end), |maker| maker.visit_tokens(own)),
            code(format!("{};", &source[closing.clone()])),
        ];
        let statements = [pieces.concat(), code(format!("{name}();"))];
        let mut script = maker.script;
        script.statements = statements.map(|pieces| Statement { pieces, declares: vec![] }).into();
        script.nests_test = true;
        // A hole is an expression.
        let rules = samples.macro_with_literals(&last_name(&call.path));
        script.for_driver =
            rules.map(|text| text.replace(":literal", ":expr") + "\n").unwrap_or_default();
        (name.clone(), script)
    };
    starts.iter().enumerate().map(row).collect()
}
