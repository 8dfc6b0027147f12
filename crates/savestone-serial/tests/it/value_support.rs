//! What the tests of values share.

use std::fmt::Debug;

use savestone_serial::{
    Encoder, ImportReport, Key, Migrations, ReadError, Value, ValueLimits, from_bytes, read_values,
    to_bytes,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Declares types with the derives that the tests need.
macro_rules! saved {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        $item
    )*};
}
pub(crate) use saved;

pub(crate) fn block<T: Serialize>(values: &[T]) -> Vec<u8> {
    let mut encoder = Encoder::new();
    for value in values {
        encoder.push(value).unwrap();
    }
    encoder.finish()
}

pub(crate) fn tree_block(values: &[Value]) -> Vec<u8> {
    let mut encoder = Encoder::new();
    for value in values {
        encoder.push_value(value).unwrap();
    }
    encoder.finish()
}

pub(crate) fn read_with<T: DeserializeOwned>(
    migrations: &Migrations,
    bytes: &[u8],
) -> Result<(Vec<T>, ImportReport), ReadError> {
    let mut report = ImportReport::new();
    let values = migrations.read_all(&Key::new("thing"), 1, bytes, &mut report)?;
    Ok((values, report))
}

/// Reads three copies of `old` as `New`, since the first of a block takes another path than the rest.
pub(crate) fn patched<New: DeserializeOwned + PartialEq + Debug>(
    old: &impl Serialize,
) -> Result<(New, ImportReport), ReadError> {
    let (mut values, report) = read_with::<New>(&Migrations::new(), &block(&[old; 3]))?;
    assert_eq!(values.len(), 3);
    let last = values.pop().unwrap();
    assert!(
        values.iter().all(|value| *value == last),
        "{values:?} then {last:?}"
    );
    Ok((last, report))
}

/// The value comes back alone and in a block, with nothing to report, and its tree is exact.
#[track_caller]
pub(crate) fn round_trip<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: &T) {
    let bytes = to_bytes(value).unwrap();
    assert_eq!(from_bytes::<T>(&bytes).unwrap(), *value);
    assert_eq!(
        tree_block(&read_values(&bytes, &ValueLimits::default()).unwrap()),
        bytes
    );
    let (again, report) = patched::<T>(value).unwrap();
    assert_eq!(again, *value);
    assert_eq!(report.messages(), []);
}

pub(crate) fn lines(report: &ImportReport) -> Vec<String> {
    report.messages().iter().map(ToString::to_string).collect()
}
