//! The values of a scalar type that a changed type is most likely to refuse or to alter.

use savestone_runtime::tracer::{integer, integer_like, scalars};
use savestone_serial::Value;

/// Trimming, folding the case, and a limit on the length or the alphabet would each change it.
const ODD_TEXT: &str = " Some Odd TEXT, with «punctuation» and spaces, too long to be a name. ";

/// The values at the ends of a scalar's range, which a narrower type cannot hold.
pub(super) fn edges(scalar: &Value) -> Vec<Value> {
    macro_rules! ranges {
        ($($variant:ident($type:ty))*) => {
            match scalar {
                $(Value::$variant(_) => vec![Value::$variant(<$type>::MAX), Value::$variant(<$type>::MIN)],)*
                Value::F32(_) => vec![Value::F32(0.1), Value::F32(-0.1)],
                Value::F64(_) => vec![Value::F64(0.1), Value::F64(-0.1)],
                _ => Vec::new(),
            }
        };
    }
    ranges! { U8(u8) U16(u16) U32(u32) U64(u64) U128(u128) I8(i8) I16(i16) I32(i32) I64(i64) I128(i128) }
}

/// Values between the [`edges`], which an enum that is stored as a number may lack, and the odd
/// values of the types that have no edges.
pub(super) fn probes(scalar: &Value) -> Vec<Value> {
    match scalar {
        Value::Bool(_) => vec![Value::Bool(false)],
        Value::Char(_) => vec![Value::Char('É')],
        Value::String(_) => vec![Value::String(ODD_TEXT.into()), Value::String(String::new())],
        Value::Bytes(_) => vec![Value::Bytes(vec![0xff, 0, 0xff]), Value::Bytes(Vec::new())],
        Value::F32(_) => vec![Value::F32(0.0), Value::F32(1e9), Value::F32(-1e9)],
        Value::F64(_) => vec![Value::F64(0.0), Value::F64(1e9), Value::F64(-1e9)],
        _ => {
            let small = [-1, 0, 2, 100].map(|number| integer_like(scalar, number));
            let edges = edges(scalar);
            small
                .into_iter()
                .flatten()
                .filter(|it| !edges.contains(it))
                .collect()
        }
    }
}

/// Whether this text is one of the [`probes`].
pub(super) fn is_probe(text: &str) -> bool {
    text.is_empty() || text == ODD_TEXT
}

/// Whether this text stands for any string.
pub(super) fn is_made_up(text: &str) -> bool {
    let is_ordinary = |(_, value): &(_, Value)| matches!(value, Value::String(it) if it == text);
    is_probe(text) || scalars().iter().any(is_ordinary)
}

/// Each integer from `first` to `last`.
pub(super) fn range(first: &Value, last: &Value) -> impl Iterator<Item = Value> {
    let ends = integer(first).zip(integer(last));
    let numbers = ends.into_iter().flat_map(|(first, last)| first..=last);
    numbers.filter_map(|number| integer_like(first, number))
}
