//! Source goes in. Scripts come out: small tests whose literals can be varied, and whose assertions
//! have become observations. `seed` makes them of tests and doctests, and `calls` of the public `api`.

mod api;
mod calls;
mod constants;
mod exports;
mod home;
mod private;
mod script;
mod seed;
mod types;
mod values;

pub use api::{Api, ApiFile};
pub use calls::calls;
pub use constants::{Constant, Kind, constants};
pub use home::Home;
pub use private::Private;
pub use script::{Choice, Piece, Script, Slot, Statement, Writing};
pub use seed::{doctests, tests};
