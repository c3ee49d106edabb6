//! Instruments whole source files, by edits that keep every token on its line.
//!
//! [`outline`] reads what other files need to know of a file. [`Knowledge`] joins the outlines of a
//! package, and [`rewrite`] then wraps one file's functions and gives its types a view.

mod edits;
mod functions;
mod globals;
mod knowledge;
mod legacy;
mod macros;
mod outline;
mod scope;
mod skeleton;
mod walker;

pub use knowledge::Knowledge;
pub use outline::{Constant, Module, Outline, outline};
pub use skeleton::{Bone, Reached, skeleton};

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::Range;

/// How much of a unit is recorded. A unit that does not compile moves down a level.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub enum Level {
    /// Entry and exit states.
    #[default]
    Full,
    /// The same, but for arguments that the body may move or lend for good.
    Certain,
    /// Arguments at entry, and the result.
    Result,
    /// The same, but for a result that a macro returns, which takes a closure to see.
    PlainResult,
    /// Arguments at entry.
    Entry,
    /// Nothing.
    Off,
}

/// What a unit is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// A function or method.
    Function,
    /// A closure in a function.
    Closure,
    /// The view of a type.
    Type,
}

/// A function, closure or type, which is instrumented and degraded as one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unit {
    /// Stays the same while the file, the path and the name do.
    pub key: String,
    /// What it is.
    pub kind: Kind,
    /// From the crate's name to its own.
    pub path: String,
    /// For a closure, the key of the function that defines it.
    pub parent: Option<String>,
    /// The line of its name.
    pub line: u32,
    /// Its last line.
    pub last_line: u32,
    /// A hash of its tokens, without comments or layout.
    pub fingerprint: u64,
    /// Whether it is test code.
    pub is_test: bool,
    /// The `#[cfg]` conditions around it in this file.
    pub conditions: Vec<String>,
    /// The constants and statics that it may name.
    pub constants: Vec<String>,
    /// How much is recorded.
    pub level: Level,
    /// Why it is below [`Level::Full`], unless the caller asked for that.
    pub reason: Option<String>,
    /// Its body was moved into a closure.
    pub is_enclosed: bool,
    /// It reads an argument at exit that the body may have moved or lent for good.
    pub is_hopeful: bool,
    /// Its bytes in the instrumented text.
    pub bytes: Range<usize>,
}

impl Unit {
    /// The next level to try after a compile error.
    pub fn lighter(&self) -> Option<Level> {
        match (self.kind, self.level) {
            (_, Level::Off) => None,
            (Kind::Function, Level::Full) if self.is_hopeful => Some(Level::Certain),
            (Kind::Function, Level::Full | Level::Certain) => Some(Level::Result),
            (Kind::Function, Level::Result) if self.is_enclosed => Some(Level::PlainResult),
            (Kind::Function, Level::Result | Level::PlainResult) => Some(Level::Entry),
            _ => Some(Level::Off),
        }
    }
}

/// Where a file stands in its crate.
#[derive(Clone, Debug, Hash, PartialEq, Eq)]
pub struct Place {
    /// The file's path in the workspace.
    pub file: String,
    /// The path of its module, from the crate's name.
    pub module: String,
    /// The crate's edition, as a year.
    pub edition: u16,
    /// All of it is test code.
    pub is_test: bool,
}

/// How to instrument a file.
pub struct Settings<'a> {
    /// What is known of the file's package.
    pub knowledge: &'a Knowledge,
    /// The recorder was built with specialization.
    pub specialized: bool,
    /// Of product code, record only what has `#[spectra]`.
    pub annotated_only: bool,
    /// The highest level of each unit, by key.
    pub levels: &'a BTreeMap<String, Level>,
    /// Whether to leave out a value, given as `path.argument`, `path.return` or `path.field`.
    pub redacts: &'a (dyn Fn(&str) -> bool + Sync),
}

/// An instrumented file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rewritten {
    /// The new text.
    pub text: String,
    /// Its units, outer ones first.
    pub units: Vec<Unit>,
    /// Its structs and variants that have a field left out, which their `Debug` would show.
    pub concealed: Vec<String>,
}

/// Instruments `source`.
///
/// # Errors
/// Where `source` does not parse as items.
pub fn rewrite(source: &str, place: &Place, settings: &Settings<'_>) -> Result<Rewritten, String> {
    with_syntax(source, place.edition, |file| walker::rewrite(source, file, place, settings))
}

fn with_syntax<T>(
    source: &str,
    edition: u16,
    action: impl FnOnce(&syn::File) -> T,
) -> Result<T, String> {
    // Blanks keep the offsets of what follows a byte order mark or a shebang.
    let mut text = source.to_owned();
    let mark = if text.starts_with('\u{feff}') { 3 } else { 0 };
    let has_shebang =
        text[mark..].strip_prefix("#!").is_some_and(|rest| !rest.trim_start().starts_with('['));
    let blank = if has_shebang { text.find('\n').unwrap_or(text.len()) } else { mark };
    text.replace_range(..blank, &" ".repeat(blank));
    let parsed = text
        .parse()
        .map_err(syn::Error::from)
        .and_then(|tokens| syn::parse2(legacy::modernize(tokens, edition)));
    let result = parsed
        .map(|file| action(&file))
        .map_err(|error| format!("line {}: {error}", error.span().start().line));
    proc_macro2::extra::invalidate_current_thread_spans();
    result
}

fn fingerprint(syntax: &impl quote::ToTokens) -> u64 {
    use proc_macro2::{TokenStream, TokenTree};
    fn feed(tokens: TokenStream, text: &mut String) {
        use std::fmt::Write;
        let mut tokens = tokens.into_iter().peekable();
        while let Some(token) = tokens.next() {
            match token {
                TokenTree::Group(group)
                    if crate::tokens::is_word(
                        group.stream().into_iter().next().as_ref(),
                        "doc",
                    ) && text.ends_with("# ") =>
                {
                    text.truncate(text.len() - 2)
                }
                TokenTree::Group(group) => {
                    _ = write!(text, "{:?} ", group.delimiter());
                    feed(group.stream(), text);
                    text.push_str("end ");
                }
                // rustfmt adds and removes trailing commas.
                TokenTree::Punct(comma) if comma.as_char() == ',' && tokens.peek().is_none() => {}
                token => _ = write!(text, "{token} "),
            }
        }
    }
    let mut text = String::new();
    feed(syntax.to_token_stream(), &mut text);
    xxhash_rust::xxh3::xxh3_64(text.replace("\r\n", "\n").as_bytes())
}
