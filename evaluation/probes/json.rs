extern crate json;

const TEXTS: [&str; 10] = [
    "null",
    " [true, false, []] ",
    r#"{"a": 1, "b": {"c": [2, 3]}, "e": 4}"#,
    "[0, -12, 3.25, 1e3, 25E-2, 12345678901]",
    r#""line\n\"quoted\" \u00e9 \ud83d\ude00""#,
    r#"{"zebra": "é", "ant": "\t", "moth": {}}"#,
    "[1,",
    "[1 2]",
    r#"{"a" 1}"#,
    "01",
];

#[test]
fn parses() {
    for text in TEXTS {
        println!("{:?}", json::parse(text).map(|value| value.dump()).map_err(|error| error.to_string()));
    }
}

#[test]
fn indents() {
    for text in &TEXTS[..6] {
        println!("{}", json::parse(text).unwrap().pretty(2));
    }
}

#[test]
fn edits() {
    let mut value = json::parse(TEXTS[2]).unwrap();
    value["d"] = "new".into();
    value["b"]["c"].push(5).unwrap();
    println!("{} {} {:?}", value.remove("a"), value.len(), value["b"]["c"][1].as_u32());
    println!("{value}");
}
