//! Internal to `value-spectra`, which re-exports and documents these macros.

use proc_macro::TokenStream;
use value_spectra_instrument::{expand_attribute, expand_derive};

const RECORD: bool = cfg!(feature = "record");

#[allow(missing_docs, reason = "documented where it is re-exported")]
#[proc_macro_attribute]
pub fn spectra(options: TokenStream, item: TokenStream) -> TokenStream {
    expand_attribute(options.into(), item.into(), RECORD).into()
}

#[allow(missing_docs, reason = "documented where it is re-exported")]
#[proc_macro_derive(Capture, attributes(spectra))]
pub fn capture(item: TokenStream) -> TokenStream {
    expand_derive(item.into(), RECORD).into()
}
