use roxmltree::{Document, Node};

fn name(node: Option<Node>) -> Option<String> {
    node.map(|n| n.tag_name().name().to_string())
}

#[test]
fn a_tree_is_walked() {
    let document = Document::parse("<meal guests='4'><soup/> <fish/> <cake/></meal>").unwrap();
    let meal = document.root_element();
    let soup = meal.first_element_child().unwrap();
    println!("OUT guests => {:?}", meal.attribute("guests"));
    println!("OUT children => {}", meal.children().count());
    println!("OUT last => {:?}", name(meal.last_element_child()));
    println!("OUT after soup => {:?}", name(soup.next_sibling_element()));
    println!("OUT above soup => {:?}", name(soup.parent_element()));
}
