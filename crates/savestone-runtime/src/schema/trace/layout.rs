use std::collections::BTreeMap;

use savestone_serial::Value;

/// Every place in a stored type, by the path that leads to it. The empty path is the type itself.
pub type Layout = BTreeMap<Vec<Part>, Node>;

/// One step from a value to a part of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    /// A struct's field.
    Field(String),
    /// An enum's variant.
    Variant(String),
    /// A tuple's element.
    Index(usize),
    /// One of the values that stand for a type.
    Sample(usize),
    /// A map's keys.
    Key,
    /// The elements of a list or an array, or a map's values.
    Item,
    /// An option's content.
    Some,
}

/// What is stored at one place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    /// Any value of the same type as this one, which is one of [`scalars`].
    Scalar(Value),
    /// A struct.
    Struct,
    /// A tuple.
    Tuple,
    /// An array of this length.
    Array(usize),
    /// An enum.
    Enum,
    /// A variant without content.
    Bare,
    /// An option.
    Option,
    /// A list. The tracer takes a set for one too.
    List,
    /// A list that does not keep duplicates, or their order.
    Set,
    /// A map.
    Map,
    /// A list that the type does not allow to be empty.
    FilledList,
    /// A set that the type does not allow to be empty.
    FilledSet,
    /// A map that the type does not allow to be empty.
    FilledMap,
    /// The same type as at another path.
    Like(Vec<Part>),
    /// A type that is known only by some of its values.
    Samples,
    /// One such value.
    Sample(Value),
    /// One such value, with extreme numbers.
    Edge(Value),
    /// Each integer from the first to the last, as such values.
    Range(Value, Value),
}

/// The name of each scalar type, and an ordinary value of it.
pub fn scalars() -> [(&'static str, Value); 17] {
    [
        ("unit", Value::Unit),
        ("bool", Value::Bool(true)),
        ("u8", Value::U8(1)),
        ("u16", Value::U16(1)),
        ("u32", Value::U32(1)),
        ("u64", Value::U64(1)),
        ("u128", Value::U128(1)),
        ("i8", Value::I8(1)),
        ("i16", Value::I16(1)),
        ("i32", Value::I32(1)),
        ("i64", Value::I64(1)),
        ("i128", Value::I128(1)),
        ("f32", Value::F32(1.0)),
        ("f64", Value::F64(1.0)),
        ("char", Value::Char('a')),
        ("string", Value::String("text".to_owned())),
        ("bytes", Value::Bytes(vec![1])),
    ]
}

/// `number` as the integer type of `like`, if that is one and can hold it.
pub fn integer_like(like: &Value, number: i128) -> Option<Value> {
    match like {
        Value::U8(_) => number.try_into().ok().map(Value::U8),
        Value::U16(_) => number.try_into().ok().map(Value::U16),
        Value::U32(_) => number.try_into().ok().map(Value::U32),
        Value::U64(_) => number.try_into().ok().map(Value::U64),
        Value::U128(_) => number.try_into().ok().map(Value::U128),
        Value::I8(_) => number.try_into().ok().map(Value::I8),
        Value::I16(_) => number.try_into().ok().map(Value::I16),
        Value::I32(_) => number.try_into().ok().map(Value::I32),
        Value::I64(_) => number.try_into().ok().map(Value::I64),
        Value::I128(_) => Some(Value::I128(number)),
        _ => None,
    }
}

/// The number in `value`, if it is an integer that an `i128` can hold.
pub fn integer(value: &Value) -> Option<i128> {
    match *value {
        Value::U8(number) => Some(number.into()),
        Value::U16(number) => Some(number.into()),
        Value::U32(number) => Some(number.into()),
        Value::U64(number) => Some(number.into()),
        Value::I8(number) => Some(number.into()),
        Value::I16(number) => Some(number.into()),
        Value::I32(number) => Some(number.into()),
        Value::I64(number) => Some(number.into()),
        Value::U128(number) => number.try_into().ok(),
        Value::I128(number) => Some(number),
        _ => None,
    }
}
