extern crate heck;

use heck::*;

#[test]
fn converts() {
    for text in ["", "plain", "twoWords", "Two Words here", "XMLHttpRequest", "snake_case_", "SHOUT-IT", "abc123Def456", "ÜberMaß"] {
        println!("{:?}", [text.to_snake_case(), text.to_kebab_case(), text.to_title_case(), text.to_shouty_snake_case()]);
    }
}
