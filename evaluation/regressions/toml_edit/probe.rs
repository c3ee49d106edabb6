use toml_edit::{value, DocumentMut};

#[test]
fn a_setting_is_written() {
    let edits = [
        ("port = 80\n", "workers"),
        ("port = 80\nworkers = 2\n", "workers"),
        ("", "retries"),
        ("port = 80\n  'workers'   = 2\n", "workers"),
        ("port = 80\n[log]\nlevel = 1\n", "retries"),
    ];
    for (text, key) in edits {
        let mut document: DocumentMut = text.parse().unwrap();
        document.insert(key, value(8));
        println!("OUT {:?} {} => {:?}", text, key, document.to_string());
    }
}
