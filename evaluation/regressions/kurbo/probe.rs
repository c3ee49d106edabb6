use kurbo::BezPath;

#[test]
fn paths_are_read() {
    for text in ["M0 0 L4 3", "M1.5 2 h6 v-2 Z", "M1 1 L2e3 5", "M0 0 Q2 8 4 0", "M3 x"] {
        let path = BezPath::from_svg(text).map(|path| path.to_svg());
        println!("OUT {:?} => {:?}", text, path);
    }
}
