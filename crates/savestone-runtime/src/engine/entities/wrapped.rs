//! Finds the entities whose type a serializer cannot see.
//!
//! A `Box` or a `#[serde(transparent)]` newtype serializes its content directly, so an entity in one
//! looks like a number in one. Reading tells them apart: with the number set to 0, a value that
//! holds an entity there is refused by the very line of the engine's source that refuses such an
//! entity alone.

use std::{any::type_name, cell::RefCell, num::NonZeroU64};

use foldhash::HashMap;
use savestone_serial::{
    DecodeError, Encoder, Value, ValueLimits, from_bytes, read_values, to_bytes,
};
use serde::{
    Serialize,
    de::{DeserializeOwned, Error},
};

/// A `u64` that was serialized on behalf of another type, such as a `Box`.
pub(super) struct Wrapped {
    pub(super) wrapper: &'static str,
    /// Its index among all `u64`s of the value.
    pub(super) place: usize,
}

thread_local! {
    /// Whether a wrapper held an entity when it was first seen, since reading a value back is slow.
    /// The key is the type names of the entity, the stored type and the wrapper.
    static SEEN: RefCell<HashMap<[&'static str; 3], bool>> = RefCell::default();
}

/// Whether more than `spare` of the `wrapped` numbers in `value` are entities.
pub(super) fn hides_more<Entity: DeserializeOwned, S: Serialize + DeserializeOwned>(
    value: &S,
    mut wrapped: Vec<Wrapped>,
    spare: usize,
) -> bool {
    if wrapped.len() <= spare {
        return false;
    }
    let is_entity = |number: &Wrapped| is_entity::<Entity, S>(value, number.place) == Some(true);
    wrapped.retain(|number| {
        let names = [type_name::<Entity>(), type_name::<S>(), number.wrapper];
        let seen = SEEN.with_borrow(|seen| seen.get(&names).copied());
        seen.unwrap_or_else(|| {
            let holds_entity = is_entity(number);
            SEEN.with_borrow_mut(|seen| seen.insert(names, holds_entity));
            holds_entity
        })
    });
    // Different wrappers can share a name, as those of `serde(with)` do. So before a save fails, each
    // number is checked by itself.
    wrapped.len() > spare && wrapped.into_iter().filter(is_entity).nth(spare).is_some()
}

/// Whether the `u64` with the index `place` is an entity, or `None` if there is no telling.
fn is_entity<Entity: DeserializeOwned, S: Serialize + DeserializeOwned>(
    value: &S,
    mut place: usize,
) -> Option<bool> {
    let zero = to_bytes(&0_u64).ok()?;
    let refusal = from_bytes::<Entity>(&zero).err()?.location()?;
    // A line in serde or the standard library refuses other types too, so it proves nothing.
    #[expect(
        clippy::unnecessary_map_on_constructor,
        reason = "this is how `serde(try_from)` refuses, and the line that counts is the caller's"
    )]
    let passed_on = Err::<(), _>("").map_err(DecodeError::custom);
    let shared = [from_bytes::<NonZeroU64>(&zero).err()?, passed_on.err()?];
    if shared.iter().any(|error| error.location() == Some(refusal)) {
        return None;
    }
    let bytes = to_bytes(value).ok()?;
    let mut tree = read_values(&bytes, &ValueLimits::default()).ok()?.pop()?;
    *number_at(&mut tree, &mut place)? = 0;
    let mut encoder = Encoder::new();
    encoder.push_value(&tree).ok()?;
    let error = from_bytes::<S>(&encoder.finish()).err()?;
    Some(error.location() == Some(refusal))
}

/// The `u64` that comes after `before` others.
fn number_at<'a>(value: &'a mut Value, before: &mut usize) -> Option<&'a mut u64> {
    match value {
        Value::U64(number) if *before == 0 => Some(number),
        Value::U64(_) => {
            *before -= 1;
            None
        }
        Value::Option(Some(part)) | Value::Variant(_, Some(part)) => number_at(part, before),
        Value::Seq(parts) => parts.iter_mut().find_map(|part| number_at(part, before)),
        Value::Struct(fields) => fields
            .iter_mut()
            .find_map(|(_, part)| number_at(part, before)),
        Value::Map(entries) => entries
            .iter_mut()
            .flat_map(|(key, value)| [key, value])
            .find_map(|part| number_at(part, before)),
        _ => None,
    }
}
