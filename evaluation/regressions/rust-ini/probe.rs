use ini::Ini;

#[test]
fn settings_are_found() {
    for text in [
        "[db]\nport=5432\n",
        "[web]\nport=80\n[db]\n  port = 5432\n",
        "[web]\nport=80\n  [db]\n  port=5432\n",
        "[web]\nport=80\n",
    ] {
        let settings = Ini::load_from_str(text).unwrap();
        println!("OUT {:?} => {:?}", text, settings.get_from(Some("db"), "port"));
    }
}
