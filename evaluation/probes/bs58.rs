extern crate bs58;

#[test]
fn encodes() {
    for bytes in [&b""[..], b"\0", b"\0\0kiwi", b"\xff\xfe\x01", b"a longer text, to carry"] {
        println!("{:?}", bs58::encode(bytes).into_string());
    }
}

#[test]
fn decodes() {
    for text in ["", "1", "113kXGsW", "he11owor1d", "zzzz", "he0lo", "wörld"] {
        println!("{:?}", bs58::decode(text).into_vec().ok());
    }
}
