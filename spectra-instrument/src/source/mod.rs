//! Instruments whole source files, by edits that keep every token on its line.
//!
//! [`outline`] reads what other files need to know of a file. [`Knowledge`] joins the outlines of a
//! package, and [`rewrite`] then wraps one file's functions and gives its types a view.

mod declarations;
mod doctests;
mod file_edit;
mod functions;
mod futures;
mod globals;
mod knowledge;
mod layout;
mod legacy;
mod lexing;
pub(crate) mod macros;
mod observing;
mod outline;
mod privacy;
mod probes;
mod rewriter;
mod scope;
mod selection;
mod settings;
mod splice;
mod steering;
mod strictness;
mod switch;
mod syntax;
mod unit;
mod unobserved;
mod walker;

pub use declarations::Declaration;
pub use doctests::Doctest;
pub use file_edit::FileEdit;
pub use knowledge::Knowledge;
pub(crate) use layout::{OPERATORS, Row};
pub(crate) use lexing::lex;
pub use outline::{Constant, Module, Outline, outline};
pub use privacy::revealing_structs;
pub(crate) use probes::{Spot, add_probes};
pub(crate) use scope::Scope;
pub use selection::Selection;
pub use settings::{Place, Settings};
pub(crate) use splice::TokenSplices;
pub use splice::{Splice, Spliced, append, spliced};
pub use steering::{Steered, Steering, steer};
pub use strictness::may_hide_lint;
pub use syntax::is_body;
pub(crate) use syntax::{fingerprint, with_body, with_syntax};
pub use unit::{Kind, Level, Unit};
pub use unobserved::Unobserved;
pub use walker::{Rewritten, rewrite};
