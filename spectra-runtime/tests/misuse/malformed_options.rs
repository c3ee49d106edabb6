use value_spectra::spectra;

#[spectra(skip(a), skip_all)]
pub fn both(a: u8) -> u8 {
    a
}

#[spectra(skip = "a")]
pub fn no_list(a: u8) -> u8 {
    a
}

#[spectra(name = plain)]
pub fn no_string() {}

#[spectra(name = "a", name = "b")]
pub fn twice() {}

fn main() {}
