use winnow::ascii::dec_uint;
use winnow::error::ContextError;
use winnow::Parser;

#[test]
fn counts_are_read() {
    for text in ["7", "120 boxes", "0", "65535", "none"] {
        let mut rest = text;
        let count = dec_uint::<_, u16, ContextError>.parse_next(&mut rest).ok();
        println!("OUT {:?} => {:?}", text, count.map(|count| (count, rest)));
    }
}
