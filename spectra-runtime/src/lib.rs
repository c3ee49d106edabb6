//! Records the entry and exit values of calls, for regression testing inside the black box.
//!
//! Mark functions with [`#[spectra]`](macro@spectra), and turn on the `record` feature in your
//! dev-dependencies. Without that feature, the attribute leaves its item as written.
//!
//! ```
//! # #[cfg(feature = "record")] {
//! use value_spectra::{record, spectra};
//!
//! #[spectra]
//! fn max(a: i32, b: i32) -> i32 {
//!     if a > b { a } else { b }
//! }
//!
//! let (sum, recording) = record(|| max(0, 1) + max(0, 1));
//! assert_eq!(sum, 2);
//! let count = recording.count();
//! let (execution, times) = count.first_key_value().unwrap();
//! assert_eq!(execution.to_string(), "max(entry(0, 1), exit(0, 1, 1))");
//! assert_eq!(*times, 2);
//! # }
//! ```

#[cfg(feature = "record")]
mod linked;
#[cfg(feature = "store")]
#[cfg_attr(not(feature = "record"), allow(dead_code))]
#[allow(missing_docs, reason = "only generated code uses what is public here")]
mod recorder;
#[cfg(feature = "store")]
mod source;
#[cfg(feature = "store")]
mod store;

#[cfg(feature = "record")]
pub use linked::{propagate, record, record_exhaustive};
#[cfg(feature = "store")]
pub use store::{error::Error, recording::Recording, spectrum::Execution};

/// Records the calls of a function, or of each function in an impl block, trait or inline module.
///
/// At entry it records the arguments and the listed globals. At exit it records the `&mut`
/// arguments, the globals, and the result or that the call panicked. It adds no bounds: a value is
/// seen through its [`Capture`] view, else through `Debug`, else as the name of its type.
///
/// | Option | Effect |
/// |---|---|
/// | `skip(a, b)` | leaves out these arguments |
/// | `skip_all` | leaves out every argument |
/// | `name = "parse"` | records the function under this name |
/// | `globals(X, Y)` | also records these statics or thread-locals |
///
/// A `const fn` is left as it is. A result that borrows from a `&mut` argument must say so with
/// `&` or `'_`, as in `Iter<'_>`.
pub use value_spectra_macros::spectra;

/// Gives a type a structured view, so that differences are found field by field.
///
/// `#[spectra(skip)]` leaves a field out. `#[spectra(with = function)]` records what `function`
/// returns for a reference to the field. The view of a generic type applies where its parameters
/// have views too.
pub use value_spectra_macros::Capture;

/// For generated code. No stable interface.
#[cfg(feature = "store")]
#[doc(hidden)]
pub mod __private {
    #[cfg(feature = "record")]
    pub use {crate::linked::Annotated, inventory::submit};
    pub use {crate::recorder::api::*, std::any::type_name_of_val};
}

/// For the other spectra crates. No stable interface.
#[cfg(feature = "store")]
#[doc(hidden)]
pub mod internal {
    pub use crate::recorder::batch;
    pub use crate::recorder::hash::{digest, mix};
    pub use crate::recorder::site::Mode;
    pub use crate::recorder::site::OBSERVATION;
    pub use crate::recorder::wire::{REACHED, RESULTS, SWITCHED, variable};
    pub use crate::source::RECORDER_SOURCE;
    pub use crate::store::case::{Case, CaseId, Outcome, Run};
    pub use crate::store::catalog::{
        Catalog, Constant, Function, Item, Origin, without_metavariables,
    };
    pub use crate::store::error::Malformed;
    pub use crate::store::file::{Archive, ArchiveWriter};
    pub use crate::store::journal::call::{Call, CallId, Ending, Site, State};
    pub use crate::store::journal::node::{Node, Shape};
    pub use crate::store::journal::observations::Observation;
    pub use crate::store::journal::streams::{Capture, Journal};
    pub use crate::store::journal::sums::{Bucket, Sums};
    pub use crate::store::journal::tree::Tree;
    pub use crate::store::journal::value::{Value, ValueRef};
    pub use crate::store::journal::watch::Watch;
    pub use crate::store::journal::windows::{Span, Window};
}
