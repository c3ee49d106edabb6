extern crate urlencoding;

#[test]
fn encodes() {
    for text in ["", "plain", "a b&c=d", "~-._", "größe/€", "100%", "Zz09", "\n"] {
        println!("{}", urlencoding::encode(text));
    }
}

#[test]
fn decodes() {
    for text in ["", "plain", "a%20b%26c%3Dd", "gr%C3%B6%c3%9fe", "%41", "x%2Fy%2fz", "%FF"] {
        println!("{:?}", urlencoding::decode(text).ok().map(|text| text.to_string()));
    }
}
