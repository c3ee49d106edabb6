use ipnetwork::IpNetwork;

#[test]
fn masks_are_computed() {
    for text in ["192.0.2.0/24", "2001:db8::/32", "2001:db8::7/128", "::/0", "198.51.100.64/26"] {
        let network: IpNetwork = text.parse().unwrap();
        let mask = std::panic::catch_unwind(|| network.mask()).map_err(|_| "panic");
        println!("OUT {} => {:?}", text, mask);
    }
}
