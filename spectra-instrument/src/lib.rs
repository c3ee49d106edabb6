//! Internal to spectra, with no stable interface. Syntax in, syntax out.
//!
//! One set of templates serves both the attribute, which rewrites tokens, and the command, which
//! edits source text in place.

// Some shapes of function are only wrapped in source text.
#![cfg_attr(not(feature = "source"), allow(dead_code))]

mod attribute;
mod capture;
mod exits;
#[cfg(feature = "source")]
pub mod experiment;
#[cfg(feature = "source")]
pub mod explore;
mod options;
mod reborrow;
mod slots;
#[cfg(feature = "source")]
pub mod source;
mod template;
mod tokens;

pub use attribute::expand_attribute;
pub use capture::expand_derive;
