//! Code that makes a value of a type through the public API.

use super::api::{Api, Function, Receiver};
use super::constants::{Constant, Kind};
use super::holes::expression;
use super::samples::Samples;
use super::script::{Piece, Script, Slot, around, code};
use super::shown::shown;
use super::types::Type;
use std::collections::BTreeMap;

/// How many ways to make one of the crate's own types are offered, at each depth of nesting.
const WAYS: [usize; 3] = [10, 3, 1];
const MAX_ARRAY: usize = 16;
/// The most types that are tried for one value, and the most that nest in it.
const MAX_ATTEMPTS: usize = 5000;
const MAX_NESTING: usize = 32;
const OWNED_TEXTS: [&str; 4] = ["String", "PathBuf", "OsString", "Cow"];
/// Lets a test without a runtime wait for a future. One that stays pending is taken for a panic.
const BLOCK_ON: &str = "fn block_on<F: std::future::IntoFuture>(future: F) -> F::Output {
    struct Idle;
    impl std::task::Wake for Idle { fn wake(self: std::sync::Arc<Self>) {} }
    let (mut future, waker) = (Box::pin(future.into_future()), std::sync::Arc::new(Idle).into());
    let mut poll = || std::future::Future::poll(future.as_mut(), &mut std::task::Context::from_waker(&waker));
    (0..1000).find_map(|_| if let std::task::Poll::Ready(value) = poll() { Some(value) } else { None }).unwrap()
}
";
/// The same under a runtime, whose other tasks go on meanwhile.
const SOON: &str = "async fn soon<F: std::future::IntoFuture>(future: F) -> F::Output {
    let (mut future, mut turns) = (Box::pin(future.into_future()), 0..1000);
    std::future::poll_fn(move |context| {
        turns.next().unwrap();
        context.waker().wake_by_ref();
        std::future::Future::poll(future.as_mut(), context)
    }).await
}
";

fn listed(items: Vec<Vec<Piece>>) -> Vec<Piece> {
    items.join(&Piece::Code(", ".to_owned()))
}

fn named(name: &str, arguments: &[Type]) -> Type {
    Type::Named(name.to_owned(), arguments.to_vec())
}

fn text() -> Type {
    Type::Reference { is_mutable: false, to: named("str", &[]).into() }
}

/// Writes one script.
pub(super) struct ScriptWriter<'m> {
    pub api: &'m Api,
    /// The functions that both versions have, the nearest to an edit first.
    pub functions: &'m [&'m Function],
    /// A text that the tests pass to a function, by its name.
    pub examples: &'m BTreeMap<String, String>,
    pub samples: &'m Samples,
    pub script: Script,
    /// The function whose arguments are being made.
    pub callee: &'m str,
    /// The type of the script's second value, and whether that has been used.
    pub second: Option<(usize, bool)>,
    /// The types whose values are being made, the outermost first.
    pub unfinished: Vec<Type>,
    /// How many types have been tried for the outermost value.
    pub attempts: usize,
}

impl<'m> ScriptWriter<'m> {
    /// A literal of this type, or a list of them.
    fn slot(&mut self, of: &Type, list: Option<bool>) -> Option<Vec<Piece>> {
        let example = self.examples.get(self.callee).map_or("a", String::as_str);
        let (kind, mut usual, mut written, suffix) = match of {
            Type::Named(name, _) => match &**name {
                "u8" | "u16" | "u32" | "u64" | "u128" | "usize" | "i8" | "i16" | "i32" | "i64"
                | "i128" | "isize" => {
                    (Kind::Integer, Constant::Number(1), format!("1{name}"), &**name)
                }
                "f32" | "f64" => (Kind::Float, Constant::Float(1.0), format!("1.0{name}"), &**name),
                "bool" => (Kind::Bool, Constant::Number(1), "true".to_owned(), ""),
                "char" => (Kind::Char, Constant::Number(97), "'a'".to_owned(), ""),
                _ => return None,
            },
            Type::Bounded(traits) if self.types_with(traits).is_empty() => {
                (Kind::Integer, Constant::Number(1), "1".to_owned(), "")
            }
            _ if *of == text() => {
                (Kind::Text, Constant::Bytes(example.into()), format!("{example:?}"), "")
            }
            Type::Slice(_) if list.is_none() => (
                Kind::Bytes,
                Constant::Bytes(example.into()),
                format!("b\"{}\"", example.as_bytes().escape_ascii()),
                "",
            ),
            _ => return None,
        };
        if list.is_some() {
            (usual, written) = (Constant::List(vec![usual]), format!("[{written}]"));
        }
        let (suffix, is_owned) = (suffix.to_owned(), list == Some(true));
        Some(vec![Piece::Slot(Slot {
            number: self.script.number(),
            kind,
            usual,
            written,
            suffix,
            is_owned,
        })])
    }

    /// The types to offer where any with these traits will do. Without any, a number does.
    fn types_with(&self, traits: &[Type]) -> Vec<Type> {
        let shared = |to: &Type| Type::Reference { is_mutable: false, to: to.clone().into() };
        let of = |bound: &Type| match bound {
            Type::Named(name, inner) => match (&**name, &inner[..]) {
                ("Display" | "ToString", _) => Some(vec![text()]),
                ("AsRef" | "Borrow", [Type::Named(to, _)])
                    if matches!(&**to, "str" | "Path" | "OsStr") =>
                {
                    Some(vec![text()])
                }
                ("AsRef" | "Borrow", [to]) => Some(vec![shared(to)]),
                ("Into", [Type::Named(to, _)]) if OWNED_TEXTS.contains(&&**to) => {
                    Some(vec![text()])
                }
                ("Into", [to]) => Some(vec![to.clone()]),
                ("Read" | "BufRead", _) if traits.contains(&named("Seek", &[])) => {
                    Some(vec![named("Cursor", &[])])
                }
                ("Read" | "BufRead" | "AsyncRead" | "AsyncBufRead" | "Buf", _) => {
                    Some(vec![shared(&Type::Slice(named("u8", &[]).into()))])
                }
                ("Write" | "AsyncWrite" | "BufMut", _) => Some(vec![named("Write", &[])]),
                ("IntoIterator" | "Iterator", [item]) => {
                    Some(vec![named("IntoIter", std::slice::from_ref(item))])
                }
                ("IntoIterator" | "Iterator", []) => Some(vec![named("IntoIter", &[text()])]),
                ("RangeBounds", [item]) => Some(vec![named("Range", std::slice::from_ref(item))]),
                ("Fn" | "Future" | "IntoFuture", _) => Some(vec![bound.clone()]),
                (
                    "Clone" | "Copy" | "Debug" | "Default" | "Eq" | "Hash" | "Ord" | "PartialEq"
                    | "PartialOrd" | "Sized",
                    _,
                ) => None,
                (own, _) => self.api.implementers.get(own).cloned(),
            },
            _ => None,
        };
        traits.iter().find_map(of).unwrap_or_default()
    }

    fn list(&mut self, item: &Type, depth: usize) -> Option<Vec<Piece>> {
        let plain =
            if let Type::Bounded(traits) = item { self.types_with(traits).pop() } else { None };
        if let Some(literals) = self.slot(plain.as_ref().unwrap_or(item), Some(true)) {
            return Some(literals);
        }
        let lengths = [1, 0, 2, 3].into_iter().take(WAYS.get(depth + 1).map_or(1, |ways| ways + 1));
        let ways = lengths.map(|length| {
            Some(around("vec![", self.each(&vec![item.clone(); length], depth + 1)?, "]"))
        });
        let ways = ways.collect::<Option<_>>()?;
        self.script.one_of(ways)
    }

    fn each(&mut self, types: &[Type], depth: usize) -> Option<Vec<Piece>> {
        types.iter().map(|each| self.value(each, depth)).collect::<Option<_>>().map(listed)
    }

    /// A value, in parentheses if an operator beside it would split it.
    fn operand(&mut self, of: &Type, depth: usize) -> Option<Vec<Piece>> {
        let has_operator =
            matches!(of, Type::Named(name, _) if name.starts_with("Range") || name == "SystemTime");
        self.value(of, depth)
            .map(|value| if has_operator { around("(", value, ")") } else { value })
    }

    /// Runs `make`, unless the value has grown too large or would need itself, as it does with
    /// `impl<T: Trait> Trait for &T`. Every recursion over types passes through here.
    fn attempt(
        &mut self,
        of: &Type,
        make: impl FnOnce(&mut Self) -> Option<Vec<Piece>>,
    ) -> Option<Vec<Piece>> {
        self.attempts = if self.unfinished.is_empty() { 0 } else { self.attempts + 1 };
        // One of the crate's own types may hold the same bound again, and `WAYS` limits those.
        let mut wrappers =
            self.unfinished.iter().rev().take_while(|each| !matches!(each, Type::Own(_)));
        if self.attempts > MAX_ATTEMPTS
            || self.unfinished.len() > MAX_NESTING
            || wrappers.any(|each| each == of)
        {
            return None;
        }
        self.unfinished.push(of.clone());
        let made = make(self);
        self.unfinished.pop();
        made
    }

    /// Code that makes a value of this type. `depth` indexes [`WAYS`].
    pub fn value(&mut self, of: &Type, depth: usize) -> Option<Vec<Piece>> {
        self.attempt(of, |writer| writer.make_value(of, depth))
    }

    fn make_value(&mut self, of: &Type, depth: usize) -> Option<Vec<Piece>> {
        let bytes = Type::Slice(named("u8", &[]).into());
        if let Some(literal) = self.slot(of, None) {
            return Some(literal);
        }
        Some(match of {
            Type::Reference { is_mutable, to } => match (&**to, is_mutable) {
                (&Type::Own(index), _) if self.second.is_some_and(|second| second.0 == index) => {
                    self.second = Some((index, true));
                    code(if *is_mutable { "&mut second" } else { "&second" })
                }
                (Type::Slice(_), false) if **to == bytes => {
                    around("&", self.slot(&bytes, None)?, "[..]")
                }
                (Type::Slice(item), _) => {
                    around(if *is_mutable { "&mut " } else { "&" }, self.list(item, depth)?, "[..]")
                }
                (Type::Named(name, _), false) if name == "Path" => {
                    around("std::path::Path::new(", self.value(&text(), depth)?, ")")
                }
                (to, _) => {
                    around(if *is_mutable { "&mut " } else { "&" }, self.operand(to, depth)?, "")
                }
            },
            Type::Tuple(all) => {
                around("(", self.each(all, depth)?, if all.len() == 1 { ",)" } else { ")" })
            }
            Type::Array(item, length) if *length <= MAX_ARRAY => {
                around("[", self.each(&vec![(**item).clone(); *length], depth)?, "]")
            }
            Type::Bounded(traits) => {
                // The ways of a choice have one type, and a range is more telling than `..`.
                let mut all = self.types_with(traits);
                all.sort_by_key(|each| !matches!(each, Type::Named(name, _) if name == "Range"));
                return all
                    .iter()
                    .filter(|each| !matches!(each, Type::Bounded(_)))
                    .find_map(|each| self.value(each, depth));
            }
            &Type::Own(index)
                if self.second.is_some_and(|second| second.0 == index)
                    && self.api.types[index].has("Clone") =>
            {
                self.second = Some((index, true));
                code("second.clone()")
            }
            &Type::Own(index) => return self.construct(index, depth + 1),
            Type::Named(name, inner) => match (&**name, &inner[..]) {
                _ if OWNED_TEXTS.contains(&&**name) => around(
                    "",
                    self.value(&text(), depth)?,
                    if name == "String" { ".to_owned()" } else { ".into()" },
                ),
                ("Vec", _) if Type::Slice(inner.first()?.clone().into()) == bytes => {
                    around("", self.slot(&bytes, None)?, ".to_vec()")
                }
                ("Vec", [item]) => self.list(item, depth)?,
                ("IntoIter", [item]) => around("", self.list(item, depth)?, ".into_iter()"),
                ("VecDeque" | "HashSet" | "BTreeSet", [item]) => {
                    around("", self.list(item, depth)?, ".into_iter().collect()")
                }
                ("HashMap" | "BTreeMap", [_, _]) => around(
                    "",
                    self.list(&Type::Tuple(inner.clone()), depth)?,
                    ".into_iter().collect()",
                ),
                ("Pin" | "BoxFuture" | "LocalBoxFuture", _) => {
                    let future = named("Future", std::slice::from_ref(of.output()?));
                    around("Box::pin(", self.value(&future, depth)?, ")")
                }
                ("Box", [item]) => around("Box::new(", self.value(item, depth)?, ")"),
                ("Rc", [item]) => around("std::rc::Rc::new(", self.value(item, depth)?, ")"),
                ("Arc", [item]) => around("std::sync::Arc::new(", self.value(item, depth)?, ")"),
                ("Future" | "IntoFuture", _) => {
                    match inner.first().filter(|own| **own != Type::Tuple(vec![])) {
                        Some(output) => around("async { ", self.value(output, depth)?, " }"),
                        None => code("async {}"),
                    }
                }
                ("Fn", [Type::Tuple(arguments), result]) => {
                    self.closure(arguments, result, depth)?
                }
                ("Result", [item, ..]) => around("Ok(", self.value(item, depth)?, ")"),
                ("Cursor", _) => {
                    around("std::io::Cursor::new(", self.slot(&bytes, None)?, ".to_vec())")
                }
                ("Ipv4Addr" | "Ipv6Addr", []) => {
                    let bits = named(if name == "Ipv4Addr" { "u32" } else { "u128" }, &[]);
                    around(&format!("std::net::{name}::from("), self.value(&bits, depth)?, ")")
                }
                (_, []) if let Some(number) = name.strip_prefix("NonZero") => {
                    let number = self.slot(&named(&number.to_lowercase(), &[]), None)?;
                    around(&format!("std::num::{name}::new("), number, ").unwrap()")
                }
                ("Range" | "RangeInclusive", [item]) => [
                    self.value(item, depth)?,
                    code(if name == "Range" { ".." } else { "..=" }),
                    self.value(item, depth)?,
                ]
                .concat(),
                ("Duration", []) => around(
                    "std::time::Duration::new(",
                    self.each(&[named("u64", &[]), named("u32", &[])], depth)?,
                    ")",
                ),
                ("SystemTime", []) => around(
                    "std::time::UNIX_EPOCH + ",
                    self.value(&named("Duration", &[]), depth)?,
                    "",
                ),
                ("Write", []) => code("&mut written"),
                ("Option", [item]) => {
                    let some = self.value(item, depth).map(|value| around("Some(", value, ")"));
                    return self.script.one_of(some.into_iter().chain([code("None")]).collect());
                }
                _ => {
                    let (samples, script) = (self.samples, &mut self.script);
                    let made = samples.expressions(name).iter();
                    let ways = made.filter_map(|text| expression(text, samples, script)).collect();
                    return self.script.one_of(ways);
                }
            },
            _ => return None,
        })
    }

    /// A closure whose result is a literal, or depends on its arguments. One that returns nothing is called
    /// for its effect, so what it is given is looked at.
    fn closure(&mut self, arguments: &[Type], result: &Type, depth: usize) -> Option<Vec<Piece>> {
        let names = Vec::from_iter(('a'..='z').take(arguments.len()).map(String::from));
        let mut ways = Vec::new();
        match (result, arguments) {
            (Type::Tuple(none), _) if none.is_empty() => {
                let shown = arguments
                    .iter()
                    .zip(&names)
                    .filter_map(|(own, name)| Some(format!("{name}{}", shown(self.api, own, 0)?)));
                let seen = shown.map(|value| {
                    let observation = Piece::Observe(self.script.number(), code(value));
                    self.script.optional([vec![observation], code("; ")].concat(), true)
                });
                ways.push(around("{ ", seen.collect(), "}"));
            }
            (Type::Named(name, _), [_, _]) if name == "Ordering" => {
                ways.extend(["Ord::cmp(a, b)", "Ord::cmp(b, a)"].map(code));
            }
            (Type::Named(name, _), [_, ..]) if name == "bool" => {
                ways.extend(self.value(result, depth));
                ways.push(code(
                    "format!(\"{a:?}\").bytes().fold(0, |all, byte| all ^ byte) % 2 == 0",
                ));
            }
            _ => {
                ways.extend(self.value(result, depth));
                ways.extend(
                    arguments
                        .first()
                        .filter(|own| own.referent() == result)
                        .map(|_| code("a.clone()")),
                );
            }
        }
        Some(around(&format!("|{}| ", names.join(", ")), self.script.one_of(ways)?, ""))
    }

    /// Waits for what `call` returns, under the tests' own runtime if they have one.
    fn awaited(&mut self, call: Vec<Piece>) -> Vec<Piece> {
        let Some(runtime) = &self.samples.runtime else {
            self.script.helpers = BLOCK_ON.to_owned();
            return around("block_on(", call, ")");
        };
        (self.script.attributes, self.script.is_async) = (runtime.clone(), true);
        self.script.helpers = SOON.to_owned();
        around("soon(", call, ").await")
    }

    /// A call of `function`, whose receiver is the code `on`.
    pub fn call(
        &mut self,
        function: &'m Function,
        on: Option<Vec<Piece>>,
        depth: usize,
    ) -> Option<Vec<Piece>> {
        self.call_with(function, on, |writer, each| writer.value(each, depth))
    }

    /// The same, where `argument` makes each argument.
    pub fn call_with(
        &mut self,
        function: &'m Function,
        on: Option<Vec<Piece>>,
        mut argument: impl FnMut(&mut Self, &Type) -> Option<Vec<Piece>>,
    ) -> Option<Vec<Piece>> {
        let outer = std::mem::replace(&mut self.callee, &function.name);
        let arguments =
            function.arguments.iter().map(|each| argument(self, each)).collect::<Option<Vec<_>>>();
        self.callee = outer;
        let borrow = match function.receiver.map(|receiver| receiver.1) {
            Some(Receiver::Shared) => "&",
            Some(Receiver::Mutable) => "&mut ",
            _ => "",
        };
        let call = match &function.path {
            Some(path) => around(
                &format!("{path}("),
                listed(on.map(|on| around(borrow, on, "")).into_iter().chain(arguments?).collect()),
                ")",
            ),
            None => {
                [on?, around(&format!(".{}(", function.name), listed(arguments?), ")")].concat()
            }
        };
        Some(if function.is_awaited { self.awaited(call) } else { call })
    }

    /// A value of one of the crate's own types: from a function, from another type's method, or spelled out.
    pub fn own(&mut self, index: usize, depth: usize) -> Option<Vec<Piece>> {
        self.attempt(&Type::Own(index), |writer| writer.construct(index, depth))
    }

    fn construct(&mut self, index: usize, depth: usize) -> Option<Vec<Piece>> {
        let (data, most, second) = (&self.api.types[index], *WAYS.get(depth)?, self.second.take());
        let mut makers = Vec::from_iter(
            self.functions
                .iter()
                .copied()
                .filter(|each| *each.result.unwrapped().0 == Type::Own(index)),
        );
        makers.retain(|each| {
            each.receiver.is_none_or(|receiver| receiver.0 != index)
                && each.arguments.iter().all(|own| *own.referent() != Type::Own(index))
        });
        makers.sort_by_key(|each| {
            (
                each.receiver.is_some(),
                !self.examples.contains_key(&each.name),
                each.arguments.is_empty(),
            )
        });
        let mut ways = Vec::new();
        for (after, fields) in data.shapes.iter().filter(|_| data.path.is_some()) {
            let field = |(name, of): &(String, Type)| {
                Some(around(
                    &if name.is_empty() { String::new() } else { format!("{name}: ") },
                    self.value(of, depth)?,
                    "",
                ))
            };
            let [open, close] = fields.first().map_or(["", ""], |first| {
                if first.0.is_empty() { ["(", ")"] } else { [" { ", " }"] }
            });
            let values = fields.iter().map(field).collect::<Option<_>>();
            ways.extend(values.zip(data.path.as_ref()).map(|(values, path)| {
                around(&format!("{path}{after}{open}"), listed(values), close)
            }));
        }
        let spelled = ways.len();
        for function in makers {
            if ways.len() - spelled < most && (spelled == 0 || depth == 0) {
                let on = function.receiver.map(|receiver| self.own(receiver.0, depth + 1));
                let call = Some(on)
                    .filter(|on| !matches!(on, Some(None)))
                    .and_then(|on| self.call(function, on.flatten(), depth));
                ways.extend(call.map(|call| {
                    around("", call, if function.result.unwrapped().1 { ".unwrap()" } else { "" })
                }));
            }
        }
        ways.extend(
            data.path
                .iter()
                .filter(|_| data.traits[1].contains("Default"))
                .map(|path| code(format!("{path}::default()"))),
        );
        self.second = second;
        self.script.one_of(ways)
    }
}
