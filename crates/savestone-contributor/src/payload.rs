use serde::{Deserialize, Serialize};

use crate::BoxError;

/// Why a value did not become a payload, or a payload a value. Never quotes the data.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PayloadError {
    /// postcard cannot write the value.
    #[error("the value cannot be written as a payload")]
    Encode(#[source] BoxError),
    /// The payload is cut short, or is not of this type.
    #[error("the payload is damaged, or its layout changed without a new schema version")]
    Malformed(#[source] BoxError),
    /// The payload goes on for this many bytes after the value.
    #[error("the payload has {0} byte(s) left over; did its layout change without a new schema?")]
    TrailingBytes(usize),
}

/// Writes a value with postcard. The layout is positional: when the type changes in any way, raise
/// the schema version.
///
/// ```
/// use savestone_contributor::{decode_payload, encode_payload};
///
/// let payload = encode_payload(&(3_u32, "inn"))?;
/// assert_eq!(decode_payload::<(u32, &str)>(&payload)?, (3, "inn"));
/// assert!(decode_payload::<u32>(&payload).is_err());
/// # Ok::<(), savestone_contributor::PayloadError>(())
/// ```
pub fn encode_payload<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>, PayloadError> {
    postcard::to_stdvec(value).map_err(|error| PayloadError::Encode(error.into()))
}

/// Reads what [`encode_payload`] wrote, and refuses a payload with bytes left over.
pub fn decode_payload<'a, T: Deserialize<'a>>(payload: &'a [u8]) -> Result<T, PayloadError> {
    let taken = postcard::take_from_bytes(payload);
    match taken.map_err(|error| PayloadError::Malformed(error.into()))? {
        (value, []) => Ok(value),
        (_, rest) => Err(PayloadError::TrailingBytes(rest.len())),
    }
}
