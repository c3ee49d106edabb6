//! Private fields are no behaviour, though a derived `Debug` shows them.

/// `text`, from a `Debug`, without the fields of the structs that `are_private` by their names.
pub(super) fn without_private(text: &[u8], are_private: &dyn Fn(&str) -> bool) -> Vec<u8> {
    let (mut public, mut depth, mut quote, mut bytes) =
        (Vec::new(), 0usize, None, text.iter().copied());
    while let Some(byte) = bytes.next() {
        let is_hidden = depth > 0;
        let escaped = (byte == b'\\' && quote.is_some()).then(|| bytes.next()).flatten();
        match (byte, quote) {
            (b'"' | b'\'', None) => quote = Some(byte),
            (_, Some(mark)) if mark == byte => quote = None,
            (b'{' | b'(', None) => {
                let name = public
                    .trim_ascii_end()
                    .rsplit(|byte: &u8| !byte.is_ascii_alphanumeric() && *byte != b'_')
                    .next();
                depth += usize::from(
                    is_hidden
                        || name.is_some_and(|name| are_private(&String::from_utf8_lossy(name))),
                );
            }
            (b'}' | b')', None) => depth = depth.saturating_sub(1),
            _ => {}
        }
        // A struct may have become a tuple, which has no blank before its fields.
        if !is_hidden && depth > 0 {
            public.pop_if(|last| *last == b' ');
        } else if !is_hidden {
            public.extend([byte].into_iter().chain(escaped));
        }
    }
    public
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_fields_of_the_named_structs_go() {
        let public = |text: &str| {
            String::from_utf8(super::without_private(text.as_bytes(), &|name| name == "Stack"))
                .unwrap()
        };
        assert_eq!(
            public(
                r#"Pair { left: Stack { top: Some("}\"") }, right: Stack(1), name: "Stack(2)" }"#
            ),
            r#"Pair { left: Stack, right: Stack, name: "Stack(2)" }"#
        );
        assert_eq!(public("OtherStack { top: 1 }"), "OtherStack { top: 1 }");
    }
}
