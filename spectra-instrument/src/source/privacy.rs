//! The structs whose derived `Debug` shows what is private.

use super::syntax::with_syntax;
use crate::tokens::{is_public, mentions};
use syn::visit::Visit;

/// The names of those in `source`.
pub fn revealing_structs(source: &str, edition: u16) -> Vec<String> {
    struct Search(Vec<String>);
    impl Visit<'_> for Search {
        fn visit_item_struct(&mut self, data: &syn::ItemStruct) {
            let derives_debug =
                data.attrs.iter().any(|each| mentions(each, "derive") && mentions(each, "Debug"));
            let has_private = data.fields.iter().any(|field| !is_public(&field.vis));
            self.0.extend((derives_debug && has_private).then(|| data.ident.to_string()));
        }

        fn visit_block(&mut self, _: &syn::Block) {}
    }
    let mut search = Search(vec![]);
    if source.contains("Debug") && source.contains("struct ") {
        _ = with_syntax(source, edition, |file| search.visit_file(file));
    }
    search.0
}

#[cfg(test)]
mod tests {
    #[test]
    fn public_fields_and_a_debug_written_by_hand_reveal_nothing() {
        let source = "#[derive(Debug)] pub struct A { x: u8 } #[derive(Debug)] pub struct B(pub u8); pub struct C(u8);";
        assert_eq!(super::revealing_structs(source, 2021), ["A"]);
    }
}
