#[test]
fn lines_are_wrapped() {
    let texts = [
        "the ferry leaves at noon from the north pier",
        "short",
        "a well-known harbour town",
        "\u{1b}[31mred\u{1b}[0m and \u{1b}[34mblue\u{1b}[0m",
        "gulls follow every boat home",
    ];
    for text in texts.iter() {
        println!("OUT {:?} => {:?}", text, textwrap::wrap(text, 16));
    }
}
