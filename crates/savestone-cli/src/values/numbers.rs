//! Numbers, however a tool has respelled them.

use std::any::type_name;

use savestone_format::PersistentId;

use crate::json::{Json, Kind, Node, Parsed};

impl Node {
    /// A whole number, bare or in quotes. `1.0` and `1e3` are whole too.
    pub(crate) fn integer<T: TryFrom<u128> + TryFrom<i128>>(&self) -> Parsed<T> {
        let expected = || self.expected(&format!("a whole number that fits {}", type_name::<T>()));
        let (Kind::Number(text) | Kind::Text(text)) = &self.kind else {
            return Err(expected());
        };
        let number = match text.strip_prefix('-') {
            Some(digits) => magnitude(digits)
                .and_then(|it| 0_i128.checked_sub_unsigned(it))
                .and_then(|it| T::try_from(it).ok()),
            None => magnitude(text).and_then(|it| T::try_from(it).ok()),
        };
        number.ok_or_else(expected)
    }

    pub(crate) fn id(&self) -> Parsed<PersistentId> {
        PersistentId::new(self.integer()?).ok_or_else(|| self.expected("an id, which starts at 1"))
    }
}

/// Exact, where going through a float would round.
fn magnitude(text: &str) -> Option<u128> {
    if let Ok(plain) = text.parse() {
        return Some(plain);
    }
    let (mantissa, power) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    let significant = digits.trim_end_matches('0');
    let power = i64::from(power.parse::<i32>().ok()?) - fraction.len() as i64
        + (digits.len() - significant.len()) as i64;
    if significant.is_empty() {
        return (!digits.is_empty()).then_some(0);
    }
    let scale = 10_u128.checked_pow(power.try_into().ok()?)?;
    significant.parse::<u128>().ok()?.checked_mul(scale)
}

/// JSON has no NaN or infinity, and tools drop the sign of zero, so those are text.
macro_rules! floats {
    ($($float:ident $bits:ident $variant:ident $quiet_nan:literal $write:ident $read:ident;)*) => {$(
        pub(super) fn $write(number: $float) -> Json<'static> {
            match number.to_bits() {
                $quiet_nan => "NaN".into(),
                bits if number.is_nan() => format!("NaN:{bits:x}").into(),
                bits if number.is_infinite() || (number == 0.0 && bits != 0) => {
                    format!("{number:?}").into()
                }
                _ => Json::$variant(number),
            }
        }

        pub(super) fn $read(node: &Node) -> Parsed<$float> {
            let number = match &node.kind {
                Kind::Number(digits) => digits.parse().ok().filter(|it: &$float| it.is_finite()),
                Kind::Text(text) if text == "NaN" => Some($float::from_bits($quiet_nan)),
                Kind::Text(text) => match text.strip_prefix("NaN:") {
                    Some(bits) => ($bits::from_str_radix(bits, 16).ok())
                        .map($float::from_bits)
                        .filter(|it| it.is_nan()),
                    None => (text.parse().ok())
                        .filter(|it: &$float| it.is_finite() || text.ends_with("inf")),
                },
                _ => None,
            };
            number.ok_or_else(|| node.expected(concat!("a number that fits ", stringify!($float))))
        }
    )*};
}
floats! {
    f32 u32 F32 0x7fc0_0000 write_f32 read_f32;
    f64 u64 F64 0x7ff8_0000_0000_0000 write_f64 read_f64;
}
