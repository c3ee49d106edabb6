extern crate rustc_demangle;

const NAMES: [&str; 10] = [
    "_ZN4testE",
    "_ZN4test1a2bcE",
    "__ZN3foo3barE",
    "ZN4$RP$E",
    "_ZN8$RF$test4foobE",
    "_ZN35Bar$LT$$u5b$u32$u3b$$u20$4$u5d$$GT$E",
    "_ZN3foo17h05af221e174051e9E",
    "_ZN13_$LT$a..b$GT$3fmtE.llvm.9D1C9369",
    "_ZN9too_shortfE",
    "main",
];

#[test]
fn demangles() {
    for name in NAMES {
        println!("{}", rustc_demangle::demangle(name));
    }
}

#[test]
fn leaves_out_hashes() {
    for name in NAMES {
        println!("{:#}", rustc_demangle::demangle(name));
    }
}

#[test]
fn refuses() {
    for name in NAMES {
        println!("{}", rustc_demangle::try_demangle(name).is_ok());
    }
}
