//! Damaged bytes, limits, and values that fail to write.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use proptest::collection::vec;
use proptest::prelude::*;
use savestone_serial::{
    Encoder, Migrations, ValueLimit, ValueLimits, count_values, from_bytes, read_values, to_bytes,
};
use serde::de::DeserializeOwned;
use serde::ser::{Error as _, SerializeSeq};
use serde::{Serialize, Serializer};

use crate::round_trips::seeded;
use crate::value_support::{block, read_with, saved, tree_block};

saved! {
    enum Act { Wait, Say(String), Go { to: [f64; 2] } }
    struct Sample { acts: Vec<Act>, tiles: Vec<i16>, heights: Vec<f32>, tags: BTreeMap<String, Option<u128>> }
    struct Link(Option<Box<Link>>);
}

fn sample() -> Vec<u8> {
    let sample = Sample {
        acts: vec![Act::Wait, Act::Say("hé".into()), Act::Go { to: [0.5, 1.0] }],
        tiles: (0..33).map(|n| n * 300).collect(),
        heights: (0..33_u8).map(f32::from).collect(),
        tags: [("hé".into(), Some(1)), ("b".into(), None)].into(),
    };
    block(&[&sample; 2])
}

/// Reads in every way. What the tree reader accepts must be written and read again unchanged.
fn is_accepted(bytes: &[u8]) -> bool {
    let limits = ValueLimits::default();
    let tree = read_values(bytes, &limits);
    assert_eq!(
        count_values(bytes, &limits).ok(),
        tree.as_ref().ok().map(Vec::len)
    );
    if let Ok(tree) = &tree {
        assert_eq!(read_values(&tree_block(tree), &limits).unwrap(), *tree);
    }
    let typed = read_with::<Sample>(&Migrations::new(), bytes).map(drop);
    let loose = read_with::<serde_json::Value>(&Migrations::new(), bytes).map(drop);
    for result in [typed, loose] {
        match result {
            Ok(()) => assert!(tree.is_ok()),
            Err(error) => assert!(!error.to_string().contains(char::is_control)),
        }
    }
    tree.is_ok()
}

#[test]
fn a_block_cut_at_any_length_or_with_bytes_added_is_refused() {
    let bytes = sample();
    assert!(is_accepted(&bytes));
    assert!((0..bytes.len()).all(|len| !is_accepted(&bytes[..len])));
    assert!(!is_accepted(&[&bytes[..], &[0]].concat()));
    assert!(from_bytes::<u8>(&[]).unwrap_err().is_damaged());
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn changed_bytes_never_panic(changes in vec(any::<(prop::sample::Index, u8, bool)>(), 1..4)) {
        let mut bytes = sample();
        for (place, byte, is_among_tags) in changes {
            let span = if is_among_tags { 50 } else { bytes.len() };
            let place = bytes.len() - 1 - place.index(span);
            bytes[place] = if is_among_tags { byte % 0x68 } else { byte };
        }
        is_accepted(&bytes);
    }

    #[test]
    fn random_bytes_never_panic(bytes in vec(prop_oneof![0..0x30_u8, any::<u8>()], 0..24)) {
        is_accepted(&bytes);
    }
}

#[test]
fn a_length_that_the_block_cannot_justify_is_damage_and_not_an_allocation() {
    let huge = b"\xfd\xff\xff\xff\xff\xff\xff\x7f";
    let starts: [&[u8]; 11] = [
        b"\x01",
        b"\x02",
        b"\x02\x01",
        b"\x04",
        b"\x08",
        b"\x10",
        b"\x20",
        b"\x40",
        b"\0\x1a",
        b"\0\x1b",
        b"\0\x19",
    ];
    for start in starts {
        let bytes = [start, huge, &[5; 40]].concat();
        assert!(
            read_values(&bytes, &ValueLimits::default())
                .unwrap_err()
                .is_damaged()
        );
        assert!(from_bytes::<Vec<u64>>(&bytes).unwrap_err().is_damaged());
    }
    // A run of values that take no bytes could claim any length.
    assert!(
        from_bytes::<Vec<()>>(b"\0\x19\xf9\xff\xff\xff\0")
            .unwrap_err()
            .is_damaged()
    );
}

#[test]
fn endless_nesting_stops_at_the_limit() {
    let deep = Some(ValueLimit::Depth(256));
    for opener in [0x04, 0x21] {
        let bytes = [&[0][..], &vec![opener; 100_000], &[0]].concat();
        assert_eq!(
            read_values(&bytes, &ValueLimits::default())
                .unwrap_err()
                .limit(),
            deep
        );
        assert_eq!(
            from_bytes::<serde_json::Value>(&bytes).unwrap_err().limit(),
            deep
        );
        assert_eq!(
            from_bytes::<serde::de::IgnoredAny>(&bytes)
                .unwrap_err()
                .limit(),
            deep
        );
    }
    // Each level takes the same number as its `Some`, and so consumes nothing.
    assert_eq!(
        from_bytes::<Link>(&to_bytes(&1).unwrap())
            .unwrap_err()
            .limit(),
        deep
    );
}

/// `value` is written and read with a limit of `needed`, and refused by both sides with one less.
#[track_caller]
fn needs<T: Serialize + DeserializeOwned>(
    value: &T,
    needed: usize,
    set: fn(&mut ValueLimits, usize),
    limit: fn(usize) -> ValueLimit,
) {
    let bytes = to_bytes(value).unwrap();
    for (max, expected) in [(needed, None), (needed - 1, Some(limit(needed - 1)))] {
        let mut limits = ValueLimits::default();
        set(&mut limits, max);
        let mut migrations = Migrations::new();
        migrations.set_limits(limits);
        assert_eq!(
            Encoder::with_limits(limits)
                .push(value)
                .err()
                .map(|error| error.limit().unwrap()),
            expected
        );
        assert_eq!(
            read_values(&bytes, &limits)
                .err()
                .map(|error| error.limit().unwrap()),
            expected
        );
        assert_eq!(
            count_values(&bytes, &limits)
                .err()
                .map(|error| error.limit().unwrap()),
            expected
        );
        assert_eq!(
            read_with::<T>(&migrations, &bytes).is_ok(),
            expected.is_none()
        );
    }
}

#[test]
fn writer_and_readers_draw_each_limit_at_the_same_place() {
    let go = || Act::Go { to: [0.0; 2] };
    needs(
        &vec![Some(go())],
        5,
        |limits, max| limits.max_depth = max,
        ValueLimit::Depth,
    );
    needs(
        &[vec![1_u8; 40]],
        2,
        |limits, max| limits.max_depth = max,
        ValueLimit::Depth,
    );
    needs(
        &vec![1_u8; 100],
        103,
        |limits, max| limits.max_values = max,
        ValueLimit::Values,
    );
    needs(
        &vec![(); 9],
        10,
        |limits, max| limits.max_values = max,
        ValueLimit::Values,
    );
    needs(
        &Act::Wait,
        4,
        |limits, max| limits.max_name_bytes = max,
        ValueLimit::NameBytes,
    );
}

#[test]
fn strings_and_names_count_each_time_they_are_used() {
    let set = |limits: &mut ValueLimits, max| limits.max_text_bytes = max;
    needs(&vec!["x".repeat(50); 100], 5000, set, ValueLimit::TextBytes);
    needs(
        &vec![BTreeMap::from([("abc".to_owned(), ())]); 10],
        30,
        set,
        ValueLimit::TextBytes,
    );

    let mut limits = ValueLimits::default();
    limits.max_text_bytes = 399;
    let acts = vec![Act::Go { to: [0.0; 2] }; 100];
    assert!(Encoder::with_limits(limits).push(&acts).is_err());
    let mut migrations = Migrations::new();
    migrations.set_limits(limits);
    assert!(read_with::<serde_json::Value>(&migrations, &to_bytes(&acts).unwrap()).is_err());
}

enum Faulty {
    Fails,
    Panics,
    HidesFailure,
}

impl Serialize for Faulty {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Fails => Err(S::Error::custom("the lock is poisoned")),
            Self::Panics => panic!("in Serialize"),
            Self::HidesFailure => {
                let mut seq = serializer.serialize_seq(None)?;
                assert!(seq.serialize_element(&(1, Self::Fails)).is_err());
                seq.end()
            }
        }
    }
}

#[test]
fn a_push_that_fails_or_panics_leaves_no_trace() {
    let acts = [
        Act::Say("first".into()),
        Act::Say("second".into()),
        Act::Go { to: [2.0; 2] },
    ];
    let mut encoder = Encoder::new();
    for fault in [Faulty::Fails, Faulty::Panics, Faulty::HidesFailure] {
        let bad = (Act::Wait, "second", vec![0.5_f32; 40], &acts, fault);
        for act in &acts {
            encoder.push(act).unwrap();
            let size = encoder.byte_len();
            assert!(!matches!(
                catch_unwind(AssertUnwindSafe(|| encoder.push(&bad))),
                Ok(Ok(()))
            ));
            assert_eq!(encoder.byte_len(), size);
        }
        assert_eq!(encoder.len(), 3);
        assert_eq!(encoder.finish(), block(&acts));
    }
}

#[test]
fn a_failed_write_names_the_field() {
    #[derive(Serialize)]
    struct Chest {
        items: (u8, Faulty),
    }
    let error = to_bytes(&Chest {
        items: (1, Faulty::Fails),
    })
    .unwrap_err();
    assert_eq!(error.to_string(), "at `items[1]`: the lock is poisoned");
}
