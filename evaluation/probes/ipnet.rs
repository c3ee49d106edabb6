extern crate ipnet;

use ipnet::{IpNet, Ipv4Net, Ipv6Net};

#[test]
fn parses() {
    for text in ["10.1.2.3/20", "0.0.0.0/0", "192.168.0.9/32", "fd00::12:1/64", "::/0", "1.2.3.4/33", "1.2.3/8", "::1/129"] {
        let net = text.parse::<IpNet>().ok();
        println!("{:?}", net.map(|net| format!("{} {} {} {} {}", net, net.netmask(), net.hostmask(), net.network(), net.broadcast())));
    }
}

#[test]
fn divides() {
    let net: Ipv4Net = "10.0.4.0/29".parse().unwrap();
    println!("{:?}", net.hosts().collect::<Vec<_>>());
    println!("{:?}", net.subnets(31).unwrap().collect::<Vec<_>>());
    println!("{:?} {}", net.supernet(), net.subnets(20).is_err());
    let net: Ipv6Net = "fd00::/126".parse().unwrap();
    println!("{:?} {:?}", net.hosts().collect::<Vec<_>>(), net.subnets(127).unwrap().collect::<Vec<_>>());
}

#[test]
fn joins() {
    let texts = ["10.0.0.0/24", "10.0.1.0/24", "10.0.1.7/25", "10.0.3.0/24", "fd00::/18", "fd00:4000::/18"];
    let nets: Vec<IpNet> = texts.iter().map(|text| text.parse().unwrap()).collect();
    println!("{:?}", IpNet::aggregate(&nets));
    println!("{:?}", nets.iter().map(|net| (nets[1].contains(net), nets[0].is_sibling(net))).collect::<Vec<_>>());
}
