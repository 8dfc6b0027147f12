//! Literal blocks, in both directions. A change here breaks every released save.

use std::collections::BTreeMap;
use std::fmt::Debug;

use savestone_serial::{
    Key, Migrations, TypedValue, Value, ValueLimits, from_bytes, read_values, to_bytes,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::value_support::{block, read_with, saved, tree_block};

#[track_caller]
fn pinned<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: T, bytes: &[u8]) {
    assert_eq!(to_bytes(&value).unwrap(), bytes);
    assert_eq!(from_bytes::<T>(bytes).unwrap(), value);
}

#[test]
fn values_that_are_a_tag_alone() {
    pinned((), b"\0\0");
    pinned(
        (false, true, None::<u8>, Some(())),
        b"\0\x24\x01\x02\x03\x04\0",
    );
    pinned((0_f32, 1_f32, 0_f64, 1_f64), b"\0\x24\x11\x12\x14\x15");
}

#[test]
fn integers_at_each_width() {
    pinned(255_u8, b"\x04\x01\xff\x05");
    pinned(215_u16, b"\x04\x01\xd7\x06");
    pinned(216_u32, b"\x04\x02\xd8\0\x07");
    pinned(8407_u32, b"\x04\x02\xf7\xff\x07");
    pinned(8408_u32, b"\x04\x03\xf8\xd8\x20\x07");
    pinned(
        u64::MAX,
        b"\x04\x09\xfe\xff\xff\xff\xff\xff\xff\xff\xff\x08",
    );
    pinned(
        (-1_i8, -1_i16, 1_i32, -2_i64, 'a'),
        b"\x04\x05\xff\x01\x02\x03a\x25\x0a\x0b\x0c\x0d\x0f",
    );
    pinned(2_u128, &[&b"\x04\x10\x02"[..], &[0; 15], b"\x09"].concat());
    pinned(
        -2_i128,
        &[&b"\x04\x10\xfe"[..], &[0xff; 15], b"\x0e"].concat(),
    );
}

#[test]
fn floats_strings_bytes_and_maps() {
    pinned(
        (1.5_f32, -2_f64),
        b"\x28\x01\0\0\xc0\x3f\x01\0\0\0\0\0\0\0\xc0\x22\x10\x13",
    );
    pinned(
        ["ab", "c", "ab"].map(String::from),
        b"\x44\x03\x02\x01\0\x03abc\x23\x16\x16\x17",
    );
    pinned(BTreeMap::from([(7_u8, true)]), b"\x04\x01\x07\x41\x05\x02");
    let (value, bytes) = ([Value::Bytes(vec![9, 8])], b"\x04\x03\x02\x09\x08\x18");
    assert_eq!(tree_block(&value), bytes);
    assert_eq!(read_values(bytes, &ValueLimits::default()).unwrap(), value);
}

#[test]
fn only_strings_of_up_to_64_bytes_are_stored_once() {
    let (short, long) = ("s".repeat(64), "l".repeat(65));
    let text = [&*long, &short, &long].concat();
    let bytes = [
        b"\x44\x04\x41\x40\x41\0\xc2",
        text.as_bytes(),
        b"\x24\x16\x16\x16\x17",
    ]
    .concat();
    pinned([long.clone(), short.clone(), long, short], &bytes);
}

#[test]
fn the_example_block_of_the_manual() {
    saved! {
        enum Mood { Calm, Angry { hp: u32 } }
        struct Guard { hp: u32, mood: Mood }
    }
    let guards = [
        Guard {
            hp: 5,
            mood: Mood::Calm,
        },
        Guard {
            hp: 300,
            mood: Mood::Angry { hp: 2 },
        },
    ];
    let bytes = b"\x07\x02\x04\0\x08Calm\x04\x04hp\x08mood\x01\x0aAngry\x03\x03\
                  \x04\x05\xd8\x54\x02\x61\x07\x60\x61\x07\x62\x63\x07";
    assert_eq!(block(&guards), bytes);
    assert_eq!(
        read_with::<Guard>(&Migrations::new(), bytes).unwrap().0,
        guards
    );
    assert_eq!(block::<Guard>(&[]), b"\x01\0");
}

#[test]
fn long_collections_and_runs() {
    pinned(vec![true; 32], &[&b"\0\x1a\x20"[..], &[2; 32]].concat());
    pinned(
        vec![7_u16; 32],
        &[&b"\x04\x20"[..], &[7; 32], b"\x19\x20\x06"].concat(),
    );
    let keys: Vec<u8> = (0..32).collect();
    let map: BTreeMap<_, _> = keys.iter().map(|&key| (key, ())).collect();
    pinned(
        map,
        &[&b"\x04\x20"[..], &keys, b"\x1b\x20", &b"\x05\0".repeat(32)].concat(),
    );
}

#[test]
fn packed_floats() {
    // Sixteen top bytes, so that the rarest is left out of the palette.
    let tops: Vec<u8> = [0x40; 50].into_iter().chain(0x41..=0x4f).collect();
    let floats: Vec<_> = tops
        .iter()
        .map(|&top| f32::from_le_bytes([1, 2, 3, top]))
        .collect();
    let palette: Vec<u8> = (0x40..=0x4e).collect();
    let codes = [&[0; 25][..], b"\x21\x43\x65\x87\xa9\xcb\xed\x0f"].concat();
    pinned(
        floats,
        &[
            &b"\x10\x41"[..],
            &palette,
            &[1, 2, 3].repeat(65),
            &codes,
            b"\x4f\x19\x41\x10",
        ]
        .concat(),
    );
}

#[test]
fn a_typed_value() {
    let typed = TypedValue::new(&Key::new("on").with_version(3), &true).unwrap();
    pinned(
        typed,
        b"\x46\x01\x05\x08type\x0eversion\x0avalue\x05\x02\x03\x02\0\x02\x02on\x60\x16\x07\x18",
    );
}
