//! Whatever serde can express comes back the same.

use std::collections::BTreeMap;
use std::net::IpAddr;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use savestone_serial::{
    Migrations, Value, ValueLimits, count_values, from_bytes, read_values, to_bytes,
};
use serde::{Serialize, Serializer};

use crate::value_support::{block, read_with, round_trip, saved, tree_block};

saved! {
    struct Marker;
    struct Meters(f32);
    struct Pair(u8, String);
    struct Nothing {}
    enum Order { Wait, Go(Meters), Swap(u8, u8), Guard { post: String, turns: Option<u32> }, Rest {}, Skip(()) }
}

fn orders() -> Vec<Order> {
    let guard = Order::Guard {
        post: "gate".into(),
        turns: Some(2),
    };
    vec![
        Order::Wait,
        Order::Go(Meters(2.5)),
        Order::Swap(1, 2),
        guard,
        Order::Rest {},
        Order::Skip(()),
    ]
}

#[test]
fn every_kind_of_struct_and_variant() {
    round_trip(&(
        Marker,
        Meters(0.5),
        Pair(1, "é\0".into()),
        Nothing {},
        orders(),
    ));
    round_trip(&[None, Some(None), Some(Some(()))]);
    round_trip(&BTreeMap::from([
        ((1, 'x'), vec![u128::MAX]),
        ((-1, '🗡'), vec![]),
    ]));
    round_trip(&(i128::MIN, i64::MIN, i64::MAX, u64::MAX));
}

#[test]
fn floats_keep_their_bits_alone_and_in_runs() {
    let singles = [
        0,
        1,
        0x8000_0000,
        0x3f80_0000,
        0x7f80_0000,
        0x7fc0_1234,
        0xffa0_0001,
        7,
        8,
        9,
    ];
    for copies in [1, 4, 20] {
        let bits = singles.repeat(copies);
        let floats: Vec<_> = bits.iter().copied().map(f32::from_bits).collect();
        let back: Vec<f32> = from_bytes(&to_bytes(&floats).unwrap()).unwrap();
        assert!(back.into_iter().map(f32::to_bits).eq(bits));
    }
    let doubles = [[-0.0, f64::NAN, 0.0, 1.0], [2.0; 4], [3.0; 4], [4.0; 4]]
        .concat()
        .repeat(3);
    let back: Vec<f64> = from_bytes(&to_bytes(&doubles).unwrap()).unwrap();
    assert!(
        back.into_iter()
            .map(f64::to_bits)
            .eq(doubles.into_iter().map(f64::to_bits))
    );
}

#[test]
fn long_runs_of_numbers_pay_almost_nothing_for_tags() {
    let tiles: Vec<u16> = (0..10_000).map(|index| index % 200).collect();
    let heights: Vec<_> = (0..10_000_u16)
        .map(|index| Meters(f32::from(index % 50)))
        .collect();
    assert!(to_bytes(&tiles).unwrap().len() < 10_020);
    assert!(to_bytes(&heights).unwrap().len() < 35_040);
    round_trip(&(tiles, heights));
}

#[test]
fn all_four_enum_representations_and_flatten() {
    saved! {
        #[serde(tag = "kind")]
        enum Internal { Off, At { address: IpAddr, orders: Vec<Order> }, Wrapped(Nothing) }
        #[serde(tag = "t", content = "c")]
        enum Adjacent { Off, One(u8), Two(u8, u8), Named { level: i8 } }
        #[serde(untagged)]
        enum Untagged { Number(u64), Point { x: f32, y: f32 }, Order(Order), List(Vec<Adjacent>) }
        struct Base { id: u32, names: BTreeMap<u8, String>, order: Option<Order> }
        struct Flat { name: String, #[serde(flatten)] base: Base, #[serde(flatten)] rest: BTreeMap<String, i32> }
    }
    let at = Internal::At {
        address: "::1".parse().unwrap(),
        orders: orders(),
    };
    round_trip(&[Internal::Off, at, Internal::Wrapped(Nothing {})]);
    let adjacent = vec![
        Adjacent::Off,
        Adjacent::One(1),
        Adjacent::Two(1, 2),
        Adjacent::Named { level: -1 },
    ];
    round_trip(&adjacent);
    round_trip(&[
        Untagged::Number(1),
        Untagged::Point { x: 1.0, y: 2.0 },
        Untagged::Order(Order::Swap(3, 4)),
        Untagged::List(adjacent),
    ]);
    let base = Base {
        id: 1,
        names: [(1, "one".into())].into(),
        order: Some(Order::Wait),
    };
    round_trip(&Flat {
        name: "n".into(),
        base,
        rest: (0..40).map(|n| (format!("k{n}"), n)).collect(),
    });
    round_trip(&serde_json::json!({"a": [1, -2, 0.5, null, "x"], "b": {"c": true}}));
}

#[test]
fn skipped_fields_vary_from_value_to_value() {
    saved! {
        struct Sparse {
            #[serde(skip_serializing_if = "Option::is_none")] a: Option<u8>,
            #[serde(skip)] transient: u8,
            #[serde(default, skip_serializing_if = "Vec::is_empty")] b: Vec<u8>,
            #[serde(alias = "old_c")] c: u8,
        }
    }
    let sparse = |n: u8| Sparse {
        a: (n & 1 == 0).then_some(n),
        transient: 0,
        b: vec![n; usize::from(n & 2)],
        c: n,
    };
    round_trip(&(0..12).map(sparse).collect::<Vec<_>>());
    let bytes = to_bytes(&Sparse {
        transient: 9,
        ..sparse(0)
    })
    .unwrap();
    assert_eq!(from_bytes::<Sparse>(&bytes).unwrap(), sparse(0));
}

#[test]
fn types_that_share_a_name_or_fields_stay_apart() {
    saved! {
        #[serde(rename = "Same")] struct First { x: u8, y: u8 }
        #[serde(rename = "Same")] struct Second { y: u8, x: u8 }
        struct Generic<T> { x: T, y: T }
    }
    let all = (
        First { x: 1, y: 2 },
        Second { y: 3, x: 4 },
        Generic { x: 'a', y: 'b' },
        Generic { x: 5, y: 6 },
    );
    round_trip(&vec![all; 3]);
}

#[test]
fn a_wrong_or_missing_length_gives_the_same_bytes_as_the_right_one() {
    struct Announced(Option<usize>, Vec<u32>);
    impl Serialize for Announced {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            use serde::ser::SerializeSeq;
            let mut seq = serializer.serialize_seq(self.0)?;
            self.1
                .iter()
                .try_for_each(|element| seq.serialize_element(element))?;
            seq.end()
        }
    }
    for len in [0, 3, 32, 300] {
        for guess in [None, Some(1), Some(40), Some(usize::MAX)] {
            let numbers: Vec<u32> = (0..len).collect();
            assert_eq!(
                to_bytes(&(&numbers, 1)).unwrap(),
                to_bytes(&(Announced(guess, numbers), 1)).unwrap()
            );
        }
    }
}

#[test]
fn a_block_holds_more_shapes_than_fit_in_a_tag() {
    saved! { struct Known { hp: u8, order: Option<Order> } }
    let wait = Value::Option(Some(Box::new(Value::Variant("Wait".into(), None))));
    let value = |n| {
        Value::Struct(vec![
            ("hp".into(), Value::U8(7)),
            (format!("f{n}").into(), Value::Unit),
        ])
    };
    let mut values: Vec<_> = (0..400).map(value).collect();
    values.push(Value::Struct(vec![
        ("hp".into(), Value::U8(9)),
        ("order".into(), wait),
    ]));
    let bytes = tree_block(&values);
    assert_eq!(
        read_values(&bytes, &ValueLimits::default()).unwrap(),
        values
    );
    let (known, _) = read_with::<Known>(&Migrations::new(), &bytes).unwrap();
    assert_eq!(
        known[399..],
        [
            Known { hp: 7, order: None },
            Known {
                hp: 9,
                order: Some(Order::Wait)
            }
        ]
    );
}

pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn any_value() -> impl Strategy<Value = Value> {
    let float = || prop_oneof![1 => Just(0.0), 1 => Just(1.0), 9 => -9e3_f32..9e3, 1 => any::<u32>().prop_map(f32::from_bits)];
    let magnitude = || (any::<u64>(), 0..64).prop_map(|(bits, shift)| bits >> shift);
    let text =
        || (0..3_usize, 0..40_usize).prop_map(|(letter, len)| ["a", "é", "b"][letter].repeat(len));
    let leaf = prop_oneof![
        Just(Value::Unit),
        any::<bool>().prop_map(Value::Bool),
        any::<i8>().prop_map(Value::I8),
        any::<i32>().prop_map(Value::I32),
        any::<i128>().prop_map(Value::I128),
        any::<char>().prop_map(Value::Char),
        any::<u64>().prop_map(|bits| Value::F64(f64::from_bits(bits))),
        magnitude().prop_map(Value::U64),
        text().prop_map(Value::String),
        vec(any::<u8>(), 0..9).prop_map(Value::Bytes),
        vec(float().prop_map(Value::F32), 0..90).prop_map(Value::Seq),
        vec(magnitude().prop_map(Value::U64), 28..36).prop_map(Value::Seq),
    ];
    leaf.prop_recursive(4, 40, 5, move |inner| {
        let content = || proptest::option::of(inner.clone().prop_map(Box::new));
        prop_oneof![
            content().prop_map(Value::Option),
            (text(), content()).prop_map(|(name, content)| Value::Variant(name.into(), content)),
            vec(inner.clone(), 0..5).prop_map(Value::Seq),
            vec((inner.clone(), inner.clone()), 0..3).prop_map(Value::Map),
            vec((text().prop_map(Into::into), inner.clone()), 0..5).prop_map(Value::Struct),
        ]
    })
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_tree_comes_back_exactly(values in vec(any_value(), 0..5)) {
        let bytes = tree_block(&values);
        prop_assert_eq!(count_values(&bytes, &ValueLimits::default()).unwrap(), values.len());
        prop_assert_eq!(read_values(&bytes, &ValueLimits::default()).unwrap(), values);
    }

    #[test]
    fn typed_values_come_back_and_match_their_trees(
        values in vec((any::<(u16, i64, Option<bool>)>(), vec(any::<i16>(), 0..50), btree_map("[ab]{0,3}", -1e6_f64..1e6, 0..4)), 0..4)
    ) {
        let bytes = block(&values);
        prop_assert_eq!(&tree_block(&read_values(&bytes, &ValueLimits::default()).unwrap()), &bytes);
        round_trip(&values);
    }
}

#[test]
fn strings_that_differ_in_one_byte_or_in_length_stay_apart() {
    let mut strings = Vec::new();
    for len in 0..70 {
        strings.push("a".repeat(len));
        strings
            .extend((0..len).map(|at| format!("{}b{}", "a".repeat(at), "a".repeat(len - at - 1))));
    }
    round_trip(&(strings.clone(), strings));
}

#[test]
fn floats_come_back_whatever_part_of_them_chose_the_palette() {
    let float = |n: u32| {
        if n % 1000 < 900 {
            n as f32
        } else {
            f32::from_bits(n << 22 & 0xbfff_ffff)
        }
    };
    round_trip(&(0..9001).map(float).collect::<Vec<_>>());
}
