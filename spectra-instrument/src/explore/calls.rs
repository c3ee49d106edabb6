//! Scripts that call the public API: one for each function, and one for each type, in which its
//! methods follow each other on one value, or on the two that a function gives.

use super::api::{Api, Function, Receiver};
use super::holes::expression;
use super::samples::Samples;
use super::script::{Piece, Script, Statement, around, code};
use super::shown::shown;
use super::types::Type;
use super::values::ScriptWriter;
use std::collections::BTreeMap;

const MAX_FUNCTIONS: usize = 40;
const MAX_TYPES: usize = 10;
const MAX_PAIRS: usize = 3;
/// The most methods of one type that a script calls to change its value, and to read it.
const MAX_CHANGING: usize = 16;
const MAX_LOOKING: usize = 40;
/// A type with few such methods has each called more often, up to so many times.
const MAX_TURNS: usize = 5;
/// The options of a format string that a `Display` may heed.
const OPTIONS: [&str; 7] = [">1$", "1$", ".1$", "1$.2$", "*^1$", "+01$", "#"];

/// Each script, with the path of what it calls. `distance` says how many calls lie between a function
/// and an edit, and nothing if a version lacks it. `examples` has a text for some functions, by name.
pub fn calls(
    api: &Api,
    distance: &dyn Fn(&str) -> Option<u32>,
    examples: &BTreeMap<String, String>,
    samples: &Samples,
) -> Vec<(String, Script)> {
    let mut functions = Vec::from_iter(
        api.functions.iter().filter(|function| distance(&function.defined).is_some()),
    );
    functions.sort_by_cached_key(|function| distance(&function.defined));
    let writer = || ScriptWriter {
        api,
        functions: &functions,
        examples,
        samples,
        script: Script::default(),
        callee: "",
        second: None,
        unfinished: vec![],
        attempts: 0,
    };
    let alone =
        functions.iter().filter(|function| function.receiver.is_none()).filter_map(|function| {
            let mut writer = writer();
            let pieces = writer.lending(function, None, 0, |writer, call| {
                writer.statement(call, &function.result)
            })?;
            writer.script.statements.push(Statement { pieces, declares: vec![] });
            Some((function.defined.clone(), writer.script))
        });
    let edited_formats = |index: usize| {
        let edited = api.types[index].formats.iter().filter(|each| distance(&each.0) == Some(0));
        Vec::from_iter(edited.map(|each| each.1))
    };
    // A type is as near as its nearest method, whether or not that can be called by name.
    let mut owners =
        Vec::from_iter((0..api.types.len()).filter(|&index| !edited_formats(index).is_empty()));
    owners.extend(functions.iter().filter_map(|function| {
        match (function.receiver, function.result.unwrapped().0) {
            (Some((index, _)), _) | (None, &Type::Own(index)) => Some(index),
            _ => None,
        }
    }));
    let mut seen = vec![false; api.types.len()];
    owners.retain(|&index| !std::mem::replace(&mut seen[index], true));
    let methods = owners.into_iter().filter_map(|index| {
        Some((api.types[index].path.clone()?, writer().methods(index, &edited_formats(index))?))
    });
    let ends = functions
        .iter()
        .filter_map(|function| Some((function.defined.clone(), writer().ends(function)?)));
    alone.take(MAX_FUNCTIONS).chain(methods.take(MAX_TYPES)).chain(ends.take(MAX_PAIRS)).collect()
}

fn writes(pieces: &[Piece]) -> bool {
    pieces.iter().any(|piece| matches!(piece, Piece::Code(text) if text == "&mut written"))
}

/// For a `&mut` to a list, a text or another standard type: a type that owns it, and what shows that.
fn owned_for_mut(api: &Api, argument: &Type) -> Option<(Type, String)> {
    let Type::Reference { is_mutable: true, to } = argument else { return None };
    let owned = match &**to {
        Type::Slice(item) => Type::Named("Vec".to_owned(), vec![(**item).clone()]),
        Type::Named(..) | Type::Array(..) => (**to).clone(),
        _ => return None,
    };
    shown(api, &owned, 0).map(|face| (owned, face))
}

impl<'m> ScriptWriter<'m> {
    fn observe(&mut self, value: Vec<Piece>) -> Vec<Piece> {
        vec![Piece::Observe(self.script.number(), value), Piece::Code(";".to_owned())]
    }

    /// Makes `call`, and looks at what it returns and writes.
    fn statement(&mut self, call: Vec<Piece>, result: &Type) -> Vec<Piece> {
        let writes = writes(&call);
        let statement = match shown(self.api, result, 0).filter(|_| *result != Type::Tuple(vec![]))
        {
            Some(after) => self.observe(around("", call, &after)),
            None => around("", call, ";"),
        };
        if writes {
            [
                code("let mut written = Vec::new();\n"),
                statement,
                code("\n"),
                self.observe(code("written")),
            ]
            .concat()
        } else {
            statement
        }
    }

    /// The `statement` of a call of `function`. What that may change through a `&mut` argument is
    /// made before it, and looked at after it.
    fn lending(
        &mut self,
        function: &'m Function,
        on: Option<Vec<Piece>>,
        depth: usize,
        statement: impl FnOnce(&mut Self, Vec<Piece>) -> Vec<Piece>,
    ) -> Option<Vec<Piece>> {
        let (mut before, mut after) = (Vec::new(), Vec::new());
        let call = self.call_with(function, on, |writer, argument| {
            let Some((owned, face)) = owned_for_mut(writer.api, argument) else {
                return writer.value(argument, depth);
            };
            let name = format!("argument{}", after.len() + 1);
            let mut ways = vec![writer.value(&owned, depth)?];
            if matches!(argument.referent(), Type::Slice(item) if **item == Type::Named("u8".to_owned(), vec![])) {
                // It may be a buffer, of which only the size matters.
                ways.insert(0, expression("vec![0u8; 64]", writer.samples, &mut writer.script)?);
            }
            before.extend(around(&format!("let mut {name} = "), writer.script.one_of(ways)?, ";\n"));
            after.push([code("\n"), writer.observe(code(format!("{name}{face}")))].concat());
            Some(code(format!("&mut {name}")))
        })?;
        Some([before, statement(self, call), after.concat()].concat())
    }

    /// A write to the place that `method` of the local `name` hands out, if it does.
    fn assignment(&mut self, name: &str, method: &'m Function) -> Option<Statement> {
        let (Type::Reference { is_mutable: true, to }, is_fallible) = method.result.unwrapped()
        else {
            return None;
        };
        if matches!(**to, Type::Own(_)) {
            return None;
        }
        let (value, call) = (self.value(to, 1)?, self.call(method, Some(code(name)), 1)?);
        let place = around("*", call, if is_fallible { ".unwrap() = " } else { " = " });
        let pieces = [place, value, code(";")].concat();
        Some(Statement { pieces: vec![self.script.optional(pieces, false)], declares: vec![] })
    }

    /// A call of `method` on the local `name`, which keeps a value. The code `then` follows it.
    fn on(
        &mut self,
        name: &str,
        method: &'m Function,
        is_usual: bool,
        then: &str,
    ) -> Option<Statement> {
        let (index, receiver) = method.receiver?;
        let (gives_self, is_fallible) =
            (*method.result.unwrapped().0 == Type::Own(index), method.result.unwrapped().1);
        let copy = self.api.types[index].has("Clone").then(|| code(format!("{name}.clone()")));
        let on = if receiver == Receiver::Owned && !gives_self {
            copy.or_else(|| self.own(index, 1))?
        } else {
            code(name)
        };
        let pieces = self.lending(method, Some(on), 1, |writer, call| {
            let (call, end) =
                (around("", call, then), if is_fallible { ".unwrap();" } else { ";" });
            match gives_self {
                true => around(&format!("{name} = "), call, end),
                false => writer.statement(call, &method.result),
            }
        })?;
        Some(Statement { pieces: vec![self.script.optional(pieces, is_usual)], declares: vec![] })
    }

    /// The text of `first`, with one of the [`OPTIONS`].
    fn displayed(&mut self) -> Option<Vec<Piece>> {
        let ways = OPTIONS.map(|options| {
            let mut call = code(format!("format!(\"{{:{options}}}\", first"));
            for _ in options.matches('$') {
                let size = self.value(&Type::Named("u8".to_owned(), vec![]), 0)?;
                call.extend(around(", ", size, " as usize"));
            }
            Some(around("", call, ")"))
        });
        self.script.one_of(ways.into_iter().flatten().collect())
    }

    /// For a function that gives two values, such as the ends of a channel. Each may be dropped at any point.
    fn ends(mut self, maker: &'m Function) -> Option<Script> {
        let (Type::Tuple(both), is_fallible) = maker.result.unwrapped() else { return None };
        let (&[Type::Own(first), Type::Own(second)], None) = (&both[..], maker.receiver) else {
            return None;
        };
        let [first_type, second_type] = [first, second].map(|index| {
            let data = &self.api.types[index];
            Some(
                format!("{}<{}>", data.path.as_ref()?, vec!["i32"; data.parameters].join(", "))
                    .replace("<>", ""),
            )
        });
        let open = format!("let ends: ({}, {}) = ", first_type?, second_type?);
        let mut lines = vec![
            around(&open, self.call(maker, None, 0)?, if is_fallible { ".unwrap();" } else { ";" }),
            code("let (mut first, mut second) = (Some(ends.0), Some(ends.1));"),
        ];
        for turn in 0..3 {
            for (name, index) in [("first", first), ("second", second)] {
                let is_own = |each: &&Function| each.receiver.is_some_and(|own| own.0 == index);
                for method in self.functions.iter().copied().filter(is_own).take(MAX_CHANGING * 2) {
                    let is_owned = method.receiver == Some((index, Receiver::Owned));
                    // The last turn only looks at what the others have left.
                    let only_looks = method.arguments.is_empty() && !method.is_awaited && !is_owned;
                    let call = (turn < 2 || only_looks).then(|| {
                        self.lending(method, Some(code(name)), 1, |writer, call| {
                            writer.statement(call, &method.result)
                        })
                    });
                    let open = format!(
                        "if let Some({name}) = {name}.{}() {{ ",
                        if is_owned { "take" } else { "as_mut" }
                    );
                    lines.extend(call.flatten().map(|call| {
                        vec![self.script.optional(around(&open, call, " }"), turn == 2)]
                    }));
                }
                lines
                    .push(vec![self.script.optional(code(format!("drop({name}.take());")), false)]);
            }
        }
        self.script.statements =
            lines.into_iter().map(|pieces| Statement { pieces, declares: vec![] }).collect();
        Some(self.script)
    }

    fn methods(mut self, index: usize, formats: &[&str]) -> Option<Script> {
        let own = self
            .functions
            .iter()
            .copied()
            .filter(|each| each.receiver.is_some_and(|receiver| receiver.0 == index));
        let changes = |each: &&Function| {
            each.receiver.is_some_and(|own| own.1 == Receiver::Mutable)
                || *each.result.unwrapped().0 == Type::Own(index)
        };
        let (changing, looking): (Vec<_>, Vec<_>) = own.partition(changes);
        let declare = |name: &str, value| Statement {
            pieces: around(&format!("let mut {name} = "), value, ";"),
            declares: vec![name.to_owned()],
        };
        let mut statements = vec![declare("first", self.own(index, 0)?)];
        let (mut calls, data) = (Vec::new(), &self.api.types[index]);
        self.second = Some((index, false));
        for _ in 0..(MAX_CHANGING / changing.len().max(1)).clamp(2, MAX_TURNS) {
            let turn = changing.iter().filter_map(|method| {
                let call = self.on("first", method, false, "")?;
                Some([call].into_iter().chain(self.assignment("first", method)))
            });
            calls.extend(turn.take(MAX_CHANGING).flatten());
        }
        let reversible = Vec::from_iter(looking.iter().filter(|method| match method.result {
            Type::Own(own) => self.api.types[own].has("DoubleEndedIterator"),
            _ => false,
        }));
        for method in reversible.into_iter().take(MAX_LOOKING) {
            calls.extend(self.on("first", method, false, ".rev()"));
        }
        // Those that need no argument are the value's public face, and are usually all called.
        calls.extend(
            looking
                .iter()
                .filter_map(|method| self.on("first", method, method.arguments.is_empty(), ""))
                .take(MAX_LOOKING),
        );
        let faces = [
            data.has("Display").then(|| self.displayed()).flatten(),
            shown(self.api, &Type::Own(index), 0).map(|after| code(format!("first{after}"))),
        ];
        // They come first, since looking at an iterator uses it up.
        let formatted = formats.iter().flat_map(|letter| {
            ["", "#"].map(|flag| code(format!("format!(\"{{:{flag}{letter}}}\", first)")))
        });
        for face in formatted.chain(faces.into_iter().flatten()) {
            let observation = self.observe(face);
            calls.push(Statement {
                pieces: vec![self.script.optional(observation, true)],
                declares: vec![],
            });
        }
        if self.second.take().is_some_and(|second| second.1) {
            statements.push(declare("second", self.own(index, 0)?));
            let alone = changing.iter().filter(|each| {
                each.arguments.iter().all(|own| *own.referent() != Type::Own(index))
            });
            statements.extend(
                alone.filter_map(|method| self.on("second", method, false, "")).take(MAX_CHANGING),
            );
        }
        self.script.statements = [statements, calls.clone()].concat();
        (!calls.is_empty()).then_some(self.script)
    }
}

#[cfg(test)]
mod tests {
    use crate::explore::{Api, ApiFile, Writing};

    /// The scripts of a library whose functions are all this far from an edit.
    fn written(text: &str, distance: u32) -> Vec<String> {
        let api = Api::read(&[ApiFile { text, edition: 2021, module: "app" }]);
        let writing = Writing {
            literal: &|_| None,
            way: &|_| None,
            observation: &|_, value| format!("see({value})"),
        };
        let examples = [("parse".to_owned(), "1,2".to_owned())].into();
        let scripts =
            super::calls(&api, &|_| Some(distance), &examples, &Default::default()).into_iter();
        Vec::from_iter(scripts.map(|(_, script)| {
            syn::parse_file(&script.driver("name").0).unwrap();
            script.statements.iter().map(|each| script.written(&each.pieces, &writing)).collect()
        }))
    }

    #[test]
    fn only_what_is_public_and_safe_is_called_by_its_public_path() {
        let text = r#"
            mod inner {
                pub struct Bag(Vec<u8>);
                impl Bag {
                    pub fn parse(text: impl AsRef<str>) -> Result<Self, ()> { Err(()) }
                    pub fn size(&self) -> usize { 0 }
                    pub unsafe fn peek(&self) -> u8 { 0 }
                    fn secret(&self) -> u8 { 0 }
                }
                pub fn unexported() {}
            }
            pub use inner::Bag as Sack;
            pub fn clip(text: &str, most: Option<usize>) -> &str { text }"#;
        let expected = [
            r#"see(app::Sack::parse("1,2").map(|_| ()));"#,
            r#"see(app::clip("a", Some(1usize)));"#,
            r#"let mut first = app::Sack::parse("1,2").unwrap();see(first.size());"#,
        ];
        assert_eq!(written(text, 0), expected);
    }

    #[test]
    fn an_edited_fmt_is_called_in_both_its_forms() {
        let text = "pub struct Id(pub u8); impl Id { pub fn get(&self) -> u8 { 0 } }
            impl fmt::LowerHex for Id { fn fmt(&self, f: &mut Formatter) -> fmt::Result { Ok(()) } }";
        let plain = "let mut first = app::Id(1u8);see(first.get());";
        let formatted = r#"see(format!("{:x}", first));see(format!("{:#x}", first));"#;
        assert_eq!(
            [written(text, 1), written(text, 0)],
            [[plain.to_owned()], [format!("{plain}{formatted}")]]
        );
    }

    #[test]
    fn a_borrowed_argument_has_its_own_type_and_an_iterator_is_also_reversed() {
        let text = "pub struct Id(pub u8); pub struct Ids(u8);
            impl Id { pub fn within(&self, all: impl Borrow<Range<u8>>) -> Ids { Ids(0) } }
            impl Iterator for Ids { type Item = u8; } impl DoubleEndedIterator for Ids {}";
        let api = Api::read(&[ApiFile { text, edition: 2021, module: "app" }]);
        let script =
            &super::calls(&api, &|_| Some(1), &Default::default(), &Default::default())[0].1;
        let driver = script.driver("name").0.replace('\n', "");
        let call =
            "first.within(&((__spectra::vary(2, 1u8))..(__spectra::vary(3, 1u8)))).rev().take(";
        assert!(driver.contains(call), "{driver}");
    }

    #[test]
    fn a_trait_that_is_implemented_for_its_own_implementers_gets_a_plain_one() {
        let text = "impl<S: Sink> Sink for &mut S {} impl<S: Sink> Sink for (S, S) {}
            impl Sink for u8 {} pub fn fill(sink: impl Sink) -> u8 { 0 }";
        assert_eq!(written(text, 0), ["see(app::fill(1u8));"]);
    }

    #[test]
    fn cyclic_and_ever_growing_definitions_leave_the_rest_callable() {
        let many =
            |each: &str| (0..40).map(|n| each.replace('#', &n.to_string())).collect::<String>();
        let cases = [
            "type A = Vec<B>; type B = (A, A); pub fn f(a: A) -> B {}".to_owned(),
            "pub struct S; impl Deref for S { type Target = Self::Target; fn deref(&self) -> &Self::Target {} }".to_owned(),
            "pub struct S<T = S>(pub Box<S<(T, T)>>); pub fn f(s: S) {}".to_owned(),
            "pub fn f(a: [[[[[[[u8; 16]; 16]; 16]; 16]; 16]; 16]; 16]) {}".to_owned(),
            format!("pub fn f<T: {}>(t: T) {{}}", many("Op#<T, Output = T> +")),
            format!("pub enum E {{ {} }} pub fn f(e: E) {{}}", many("V#(Vec<E>, Vec<E>, Vec<E>),")),
            many("pub struct A#(u8); pub struct B#(u8); pub fn a#(b: B#) -> A# {} pub fn b#(a: A#) -> B# {}"),
            many("impl<T: Any#> Deep for Box<T> {} impl<T: Deep> Any# for Vec<T> {} pub fn f#(d: impl Deep) {}"),
            many("pub mod m# { pub use crate::*; } pub use m#::*;"),
        ];
        for case in cases {
            let scripts = written(&format!("pub fn plain() -> u8 {{ 0 }} {case}"), 0);
            assert_eq!(scripts[0], "see(app::plain());", "{case}");
        }
    }

    #[test]
    fn closures_futures_and_buffers_are_made_and_a_future_is_awaited() {
        let text = "pub async fn get(job: impl Future<Output = u8>) -> u8 {} pub fn each(f: impl FnMut(u8)) {}
            pub fn keep(f: Box<dyn Fn(&str) -> bool>) -> BoxFuture<'static, u8> {} pub fn fill(out: &mut [u8]) {}
            pub trait Shout { fn shout(&self) -> String; } impl Shout for str { fn shout(&self) -> String {} }";
        let expected = [
            "see(block_on(app::get(async { 1u8 })));",
            "app::each(|a| { see(a); });",
            "see(block_on(app::keep(Box::new(|a| true))));",
            "let mut argument1 = vec![0u8; 64];\napp::fill(&mut argument1);\nsee(argument1);",
            r#"see(app::Shout::shout("a"));"#,
        ];
        assert_eq!(written(text, 0), expected);
    }

    #[test]
    fn both_ends_of_a_channel_are_used_and_may_be_dropped() {
        let text = "pub struct Tx<T>(T); pub struct Rx; pub fn channel<T>() -> (Tx<T>, Rx) {}
            impl<T> Tx<T> { pub fn is_closed(&self) -> bool {} } impl Rx { pub fn close(self) {} }";
        let expected = "let ends: (app::Tx<i32>, app::Rx) = app::channel();\
            let (mut first, mut second) = (Some(ends.0), Some(ends.1));\
            if let Some(first) = first.as_mut() { see(first.is_closed()); }";
        assert_eq!(written(text, 0).last().unwrap(), expected);
    }

    #[test]
    fn what_a_macro_wraps_is_public_too() {
        let text =
            "cfg_rt! { pub mod rt { cfg_if! { if #[cfg(unix)] { pub fn id() -> u8 {} } } } }";
        assert_eq!(written(text, 0), ["see(app::rt::id());"]);
    }

    #[test]
    fn what_is_lent_is_looked_at_after_the_call() {
        let text = "pub fn sort(all: &mut [u32]) {}";
        let expected =
            "let mut argument1 = vec![1u32];\napp::sort(&mut argument1);\nsee(argument1);";
        assert_eq!(written(text, 0), [expected]);
    }

    #[test]
    fn a_place_that_is_handed_out_is_written_to() {
        let text = "#[derive(Default)] pub struct Cell(u8);
            impl Cell { pub fn get_mut(&mut self) -> Option<&mut u8> { None } }";
        let api = Api::read(&[ApiFile { text, edition: 2021, module: "app" }]);
        let driver = super::calls(&api, &|_| Some(1), &Default::default(), &Default::default())[0]
            .1
            .driver("name")
            .0;
        assert!(driver.contains("*first.get_mut().unwrap() = "), "{driver}");
    }

    #[test]
    fn an_array_whose_length_the_caller_chooses_is_given_one() {
        let text = "pub fn sum<const N: usize>(all: [u8; N]) -> u8 { 0 }";
        assert_eq!(written(text, 0), ["see(app::sum([1u8, 1u8, 1u8]));"]);
    }
}
