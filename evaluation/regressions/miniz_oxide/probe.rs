use miniz_oxide::deflate::compress_to_vec;

fn records(count: usize) -> Vec<u8> {
    let mut data = Vec::new();
    let mut state = 1u32;
    for _ in 0..count {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let tag = state.to_be_bytes();
        data.extend_from_slice(&tag);
        data.extend_from_slice(&tag);
    }
    data
}

#[test]
fn records_are_compressed() {
    for count in [0, 10, 500, 100_000] {
        let data = records(count);
        let size = std::panic::catch_unwind(|| compress_to_vec(&data, 1).len()).map_err(|_| "panic");
        println!("OUT {} => {:?}", count, size);
    }
}
