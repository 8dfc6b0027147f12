use savestone_contributor::*;

const BYTES: &[u8] = &[0xAC, 0x02, 3, b'i', b'n', b'n'];

#[test]
fn the_layout_is_pinned_in_both_directions() {
    assert_eq!(encode_payload(&(300_u32, "inn")).unwrap(), BYTES);
    assert_eq!(
        decode_payload::<(u32, String)>(BYTES).unwrap(),
        (300, "inn".into())
    );
}

#[test]
fn trailing_bytes_are_refused() {
    assert!(matches!(
        decode_payload::<u32>(BYTES),
        Err(PayloadError::TrailingBytes(4))
    ));
}

#[test]
fn a_payload_cut_short_anywhere_is_refused() {
    for length in 0..BYTES.len() {
        let result = decode_payload::<(u32, String)>(&BYTES[..length]);
        assert!(
            matches!(result, Err(PayloadError::Malformed(_))),
            "{length}"
        );
    }
}

#[test]
fn a_huge_declared_length_is_refused_without_being_allocated() {
    let length = encode_payload(&(u64::MAX >> 4)).unwrap();
    assert!(decode_payload::<Vec<u64>>(&length).is_err());
}
