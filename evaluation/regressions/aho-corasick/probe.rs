extern crate aho_corasick;

use aho_corasick::AhoCorasick;

#[test]
fn patterns_are_found() {
    let searches: [(&[&str], &str); 5] = [
        (&["oak", "elm"], "an elm beside an oak"),
        (&["usr/", "etc/"], "/etc/hosts"),
        (&["quartz"], "plain granite"),
        (&["src/z/", "e/"], "src/z/main"),
        (&["one", "two", "three", "four"], "four or two"),
    ];
    for &(patterns, text) in searches.iter() {
        let found: Vec<_> = AhoCorasick::new(patterns)
            .find_iter(text)
            .map(|m| (m.pattern(), m.start(), m.end()))
            .collect();
        println!("OUT {:?} in {:?} => {:?}", patterns, text, found);
    }
}
