use yaml_rust2::YamlLoader;

#[test]
fn literal_blocks_are_loaded() {
    for &depth in [2, 4, 10, 20].iter() {
        let indent = " ".repeat(depth);
        let text = format!("steps: |\n{0}wash\n{0}rinse\n", indent);
        let steps = YamlLoader::load_from_str(&text)
            .map(|docs| docs[0]["steps"].as_str().map(str::to_owned))
            .map_err(|error| error.to_string());
        println!("OUT {} => {:?}", depth, steps);
    }
}
