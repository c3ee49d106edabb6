extern crate hex;

#[test]
fn encodes() {
    for bytes in [&b""[..], b"\0", b"kiwi", b"\x0f\xf0\xff\x9a"] {
        println!("{:?}", hex::encode(bytes));
        println!("{:?}", hex::encode_upper(bytes));
    }
}

#[test]
fn decodes() {
    for text in ["", "00", "6b697769", "0FF0fF9a", "abc", "6g", "z0", "12 4", "aA09fF"] {
        println!("{:?}", hex::decode(text));
    }
}

#[test]
fn decodes_arrays() {
    use hex::FromHex;
    for text in ["666f6f", "666f", "666f6f62", "66-f6f"] {
        println!("{:?}", <[u8; 3]>::from_hex(text).ok());
    }
}
