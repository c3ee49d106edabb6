use matchit::Router;

#[test]
fn routes_are_added() {
    let tables = [
        ["/home", "/about"],
        ["/home/", "/{page}/"],
        ["home/", "{page}/"],
        ["/shop/{item}", "/shop/{other}"],
    ];
    for routes in tables {
        let added = std::panic::catch_unwind(|| {
            let mut router = Router::new();
            routes.map(|route| router.insert(route, ()).is_ok())
        });
        println!("OUT {:?} => {:?}", routes, added.map_err(|_| "panic"));
    }
}
