//! A [`Value`] to and from any serde type.

use serde::{Serialize, de::DeserializeOwned, de::Error as _, ser::Error as _};

use crate::decode::only;
use crate::{
    DecodeError, EncodeError, Encoder, Value, ValueLimits, from_bytes, read_values, to_bytes,
};

impl Value {
    /// The tree that `value` is stored as.
    ///
    /// ```
    /// use savestone_serial::Value;
    ///
    /// let tree = Value::from_serde(&[1_u8, 2])?;
    /// assert_eq!(tree, Value::Seq(vec![Value::U8(1), Value::U8(2)]));
    /// assert_eq!(tree.to_serde::<Vec<f32>>()?, [1.0, 2.0]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As for [`to_bytes`].
    pub fn from_serde<T: Serialize + ?Sized>(value: &T) -> Result<Self, EncodeError> {
        let values = read_values(&to_bytes(value)?, &ValueLimits::default());
        values.and_then(only).map_err(EncodeError::custom)
    }

    /// Reads this tree as a `T`, by the rules of a load.
    ///
    /// # Errors
    /// As for [`from_bytes`].
    pub fn to_serde<T: DeserializeOwned>(&self) -> Result<T, DecodeError> {
        let mut encoder = Encoder::new();
        encoder.push_value(self).map_err(DecodeError::custom)?;
        from_bytes(&encoder.finish())
    }
}
