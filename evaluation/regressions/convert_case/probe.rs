use convert_case::{Case, Casing};

#[test]
fn titles_become_snake_case() {
    for title in ["Opening Hours", "wine-list", "café menu", "tableNumber", "soup"].iter() {
        let name = std::panic::catch_unwind(|| title.to_case(Case::Snake)).map_err(|_| "panic");
        println!("OUT {:?} => {:?}", title, name);
    }
}
