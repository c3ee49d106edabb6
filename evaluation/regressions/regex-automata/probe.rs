use regex_automata::meta::Regex;

#[test]
fn the_first_match_is_found() {
    let searches = [
        (r"[0-9]+", "room 214"),
        (r"[a-z]+ing", "a ringing bell"),
        (r"cat|dog", "no pets"),
        (r"(\$V<[^>]+>)|([<>])", "say $V<name> twice"),
        (r"[<>]", "a < b"),
    ];
    for (pattern, text) in searches {
        let found = Regex::new(pattern).unwrap().find(text).map(|m| m.range());
        println!("OUT {:?} in {:?} => {:?}", pattern, text, found);
    }
}
