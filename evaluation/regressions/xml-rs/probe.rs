use xml::reader::ParserConfig;

#[test]
fn comments_are_skipped() {
    for comments in [0, 1, 4, 20] {
        let text = format!("<list>{}<item/></list>", "<!-- to do -->".repeat(comments));
        let events = std::panic::catch_unwind(|| {
            let reader = ParserConfig::new()
                .coalesce_characters(false)
                .create_reader(text.as_bytes());
            reader.into_iter().filter(Result::is_ok).count()
        });
        println!("OUT {} => {:?}", comments, events.map_err(|_| "panic"));
    }
}
