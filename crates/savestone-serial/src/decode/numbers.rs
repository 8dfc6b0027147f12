//! Reads a stored number as another type, only where that leaves its value unchanged.
//!
//! serde's own visitors check integer ranges, but round silently on the way to a float.

use super::cursor::Item;

/// 2^127 and 2^128, where casts to 128-bit integers start to saturate.
const I128_END: f64 = i128::MAX as f64;
const U128_END: f64 = u128::MAX as f64;

/// A stored number, wide enough for any.
#[derive(Clone, Copy, Debug)]
pub(super) enum Number {
    Unsigned(u128),
    Signed(i128),
    Float(f64),
}

impl Number {
    pub(super) fn of(item: Item<'_>) -> Option<Self> {
        Some(match item {
            Item::U8(number) => Self::Unsigned(number.into()),
            Item::U16(number) => Self::Unsigned(number.into()),
            Item::U32(number) => Self::Unsigned(number.into()),
            Item::U64(number) => Self::Unsigned(number.into()),
            Item::U128(number) => Self::Unsigned(number),
            Item::I8(number) => Self::Signed(number.into()),
            Item::I16(number) => Self::Signed(number.into()),
            Item::I32(number) => Self::Signed(number.into()),
            Item::I64(number) => Self::Signed(number.into()),
            Item::I128(number) => Self::Signed(number),
            Item::F32(number) => Self::Float(number.into()),
            Item::F64(number) => Self::Float(number),
            _ => return None,
        })
    }

    pub(super) fn to_integer<T: TryFrom<u128> + TryFrom<i128>>(self) -> Option<T> {
        match self {
            Self::Unsigned(number) => number.try_into().ok(),
            Self::Signed(number) => number.try_into().ok(),
            Self::Float(number) if number.fract() != 0.0 => None,
            Self::Float(number @ 0.0..U128_END) => (number as u128).try_into().ok(),
            Self::Float(number) if number.abs() <= I128_END => (number as i128).try_into().ok(),
            Self::Float(_) => None,
        }
    }

    pub(super) fn to_f64(self) -> Option<f64> {
        let (float, magnitude) = match self {
            Self::Float(number) => return Some(number),
            Self::Unsigned(number) => (number as f64, number),
            Self::Signed(number) => (number as f64, number.unsigned_abs()),
        };
        (float < U128_END && float.abs() as u128 == magnitude).then_some(float)
    }

    pub(super) fn to_f32(self) -> Option<f32> {
        let wide = self.to_f64()?;
        let narrow = wide as f32;
        (f64::from(narrow) == wide || wide.is_nan()).then_some(narrow)
    }
}

impl std::fmt::Display for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Unsigned(number) => number.fmt(f),
            Self::Signed(number) => number.fmt(f),
            Self::Float(number) => write!(f, "{number:?}"),
        }
    }
}
