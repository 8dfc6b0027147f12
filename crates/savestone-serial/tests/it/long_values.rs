//! Values that are longer, wider and deeper than anything the writer keeps at hand.

use std::sync::LazyLock;

use proptest::collection::vec;
use proptest::prelude::*;
use savestone_serial::{Encoder, Value, ValueLimits, read_values};
use serde::ser::{Error, SerializeSeq, SerializeStruct};
use serde::{Serialize, Serializer};

use crate::round_trips::seeded;
use crate::value_support::tree_block;

/// Names with one length and the same ends, so that they compete for a place, and prefixes of one
/// string, which share an address.
static NAMES: LazyLock<Vec<&'static str>> = LazyLock::new(|| {
    let alike = ('a'..='f').map(|middle| &*format!("x{middle}x").leak());
    alike.chain((0..4).map(|len| &"abc"[..len])).collect()
});

/// Writes a tree through serde, as a game's types would.
struct Typed<'a>(&'a Value);

impl Serialize for Typed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let lasting = |name: &str| *NAMES.iter().find(|known| **known == name).unwrap();
        match self.0 {
            Value::Struct(fields) => {
                let mut out = serializer.serialize_struct("Typed", fields.len())?;
                for (name, value) in fields {
                    out.serialize_field(lasting(name), &Typed(value))?;
                }
                out.end()
            }
            Value::Seq(elements) => serializer.collect_seq(elements.iter().map(Typed)),
            Value::Map(entries) => serializer.collect_map(
                entries
                    .iter()
                    .map(|(key, value)| (Typed(key), Typed(value))),
            ),
            Value::Option(Some(content)) => serializer.serialize_some(&Typed(content)),
            Value::Variant(name, Some(content)) => {
                serializer.serialize_newtype_variant("Typed", 0, lasting(name), &Typed(content))
            }
            Value::U64(number) => number.serialize(serializer),
            Value::U128(number) => number.serialize(serializer),
            Value::F32(number) => number.serialize(serializer),
            Value::F64(number) => number.serialize(serializer),
            Value::String(text) => text.serialize(serializer),
            Value::Bytes(bytes) => serializer.serialize_bytes(bytes),
            other => Err(S::Error::custom(format!("{other:?} is not generated"))),
        }
    }
}

#[track_caller]
fn comes_back(values: &[Value]) {
    let mut encoder = Encoder::new();
    // The second block starts with what the encoder remembers of the first.
    for values in [values, &values[values.len() / 2..]] {
        for value in values {
            encoder.push(&Typed(value)).unwrap();
        }
        let bytes = encoder.finish();
        assert_eq!(
            read_values(&bytes, &ValueLimits::default()).unwrap(),
            values
        );
        assert_eq!(bytes, tree_block(values));
    }
}

fn any_value() -> impl Strategy<Value = Value> {
    let name = || (0..NAMES.len()).prop_map(|index| NAMES[index].into());
    let scalar = prop_oneof![
        (0..64).prop_map(|shift| Value::U64(u64::MAX >> shift)),
        any::<u128>().prop_map(Value::U128),
        (0_u8..9).prop_map(|number| Value::F32(number.into())),
        (0_u8..9).prop_map(|number| Value::F64(number.into())),
        (0_usize..70).prop_map(|len| Value::String("z".repeat(len))),
        vec(any::<u8>(), 0..4).prop_map(Value::Bytes),
    ];
    scalar.prop_recursive(4, 400, 10, move |inner| {
        prop_oneof![
            3 => vec((name(), inner.clone()), 0..3).prop_map(Value::Struct),
            2 => vec((name(), inner.clone()), 3..11).prop_map(Value::Struct),
            1 => vec(inner.clone(), 0..40).prop_map(Value::Seq),
            1 => vec((inner.clone(), inner.clone()), 0..20).prop_map(Value::Map),
            1 => inner.clone().prop_map(|content| Value::Option(Some(content.into()))),
            1 => (name(), inner).prop_map(|(name, content)| Value::Variant(name, Some(content.into()))),
        ]
    })
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn structs_with_look_alike_names_stay_apart(values in vec(any_value(), 0..12)) {
        comes_back(&[&values[..], &values].concat());
    }
}

#[test]
fn the_widest_scalars_fit_at_every_width_and_depth() {
    let wide = |len: u128| (0..len).map(|n| Value::U128(u128::MAX - n));
    let around = |inner, len| wide(len).chain([inner]).chain(wide(len));
    let named = |value| (NAMES[0].into(), value);
    let wrappers: [&dyn Fn(Value, u128) -> Value; 4] = [
        &|inner, len| Value::Seq(around(inner, len).collect()),
        &|inner, len| Value::Struct(around(inner, len).map(named).collect()),
        &|inner, len| Value::Map(wide(u128::MAX).zip(around(inner, len)).collect()),
        &|inner, _| Value::Option(Some(inner.into())),
    ];
    for wrap in wrappers {
        for (depth, len) in [(1, 700), (100, 1), (100, 3), (100, 7), (20, 15)] {
            let value = (0..depth).fold(Value::F64(0.5), |inner, _| wrap(inner, len));
            comes_back(&[value.clone(), value]);
        }
    }
    comes_back(&wide(700).collect::<Vec<_>>());
}

#[test]
fn failures_that_a_type_ignores_leave_the_earlier_values_whole() {
    /// Writes a few numbers and a smaller copy of itself, then a few more whatever came of that.
    struct Stubborn(u8);
    impl Serialize for Stubborn {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let mut out = serializer.serialize_seq(None)?;
            if let Some(smaller) = self.0.checked_sub(1) {
                out.serialize_element(&Self(smaller)).unwrap_err();
            }
            (0..7).try_for_each(|_| out.serialize_element(&u128::MAX))?;
            Err(S::Error::custom("no"))
        }
    }
    let mut encoder = Encoder::new();
    encoder.push(&1_u128).unwrap();
    encoder.push(&Stubborn(100)).unwrap_err();
    encoder.push(&2_u128).unwrap();
    assert_eq!(encoder.finish(), tree_block(&[1, 2].map(Value::U128)));
}
