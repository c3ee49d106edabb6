use std::hint::black_box;

#[cfg_attr(feature = "attribute", value_spectra::spectra)]
#[cfg_attr(feature = "tracing", tracing::instrument(ret))]
#[inline(never)]
#[no_mangle]
pub fn add(a: u64, b: u64) -> u64 {
    a + b
}

/// Makes `CALLS` calls, and writes the nanoseconds that they took to the file `TIME`.
#[test]
fn repeat() {
    let setting = |name| std::env::var(name).unwrap_or_default();
    let calls: u64 = setting("CALLS").parse().unwrap();
    #[cfg(feature = "bare")]
    let file = std::fs::File::create(setting("OUTPUT")).unwrap();
    let repeat = || {
        let start = std::time::Instant::now();
        #[cfg(feature = "bare")]
        let mut file = std::io::BufWriter::with_capacity(16 << 10, file);
        for n in 0..calls {
            black_box(add(black_box(n), black_box(n ^ 1)));
            #[cfg(feature = "bare")]
            std::io::Write::write_all(&mut file, &[n as u8; 14]).unwrap();
        }
        std::fs::write(setting("TIME"), start.elapsed().as_nanos().to_string()).unwrap();
    };
    #[cfg(feature = "attribute")]
    if !setting("OUTPUT").is_empty() {
        return value_spectra::record_exhaustive(repeat).1.save(setting("OUTPUT")).unwrap();
    }
    #[cfg(feature = "tracing")]
    let _subscriber = std::fs::File::create(setting("OUTPUT")).ok().map(|file| {
        let file = std::sync::Mutex::new(std::io::BufWriter::new(file));
        tracing::subscriber::set_default(tracing_subscriber::fmt().with_writer(file).finish())
    });
    repeat();
}
