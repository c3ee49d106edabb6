//! Source goes in. Scripts come out: small tests whose literals can be varied, and whose assertions
//! have become observations. `seed` makes them of tests and doctests, `calls` of the public `api`, and
//! `program` of a binary target.

mod api;
mod calls;
mod constants;
mod exports;
mod holes;
mod home;
mod private;
mod program;
mod samples;
mod script;
mod seed;
mod shown;
mod tables;
mod types;
mod values;

pub use api::{Api, ApiFile};
pub use calls::calls;
pub use constants::{Constant, Kind, constants};
pub use home::Home;
pub use private::Private;
pub use program::{ProgramHoles, Setting, program};
pub use samples::Samples;
pub use script::{Among, Choice, Piece, Script, Slot, Statement, Writing};
pub use seed::{Test, doctests, tests};
