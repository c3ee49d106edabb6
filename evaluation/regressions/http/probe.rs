use http::Uri;

#[test]
fn addresses_are_built() {
    for target in ["/", "/shop/cart", "/find?q=tea", "*", "/two words"] {
        let built = Uri::builder()
            .scheme("https")
            .authority("store.example")
            .path_and_query(target)
            .build();
        let parts = built.map(|uri| (uri.path().to_owned(), uri.query().map(str::to_owned)));
        println!("OUT {:?} => {:?}", target, parts);
    }
}
