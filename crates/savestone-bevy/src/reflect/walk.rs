//! Visiting every part of a reflected value.

use bevy_reflect::{PartialReflect, ReflectMut, TypeRegistry, serde::SerializationData};

/// Calls `visit` on `value`, and then on its stored parts unless that returns `true`.
pub(super) fn walk(
    value: &mut dyn PartialReflect,
    registry: &TypeRegistry,
    visit: &mut dyn FnMut(&mut dyn PartialReflect) -> bool,
) {
    if visit(value) {
        return;
    }
    let info = value.get_represented_type_info();
    let skipped = info.and_then(|it| registry.get_type_data::<SerializationData>(it.type_id()));
    let mut part = |index, part: Option<&mut dyn PartialReflect>| {
        if let Some(part) = part.filter(|_| !skipped.is_some_and(|it| it.is_field_skipped(index))) {
            walk(part, registry, visit);
        }
    };
    match value.reflect_mut() {
        ReflectMut::Struct(it) => (0..it.field_len()).for_each(|at| part(at, it.field_at_mut(at))),
        ReflectMut::Enum(it) => (0..it.field_len()).for_each(|at| part(at, it.field_at_mut(at))),
        ReflectMut::TupleStruct(it) => {
            (0..it.field_len()).for_each(|at| part(at, it.field_mut(at)))
        }
        ReflectMut::Tuple(it) => (0..it.field_len()).for_each(|at| part(at, it.field_mut(at))),
        ReflectMut::List(it) => (0..it.len()).for_each(|at| part(at, it.get_mut(at))),
        ReflectMut::Array(it) => (0..it.len()).for_each(|at| part(at, it.get_mut(at))),
        // A key that changes has another place.
        ReflectMut::Map(map) => {
            for (mut key, mut value) in map.drain() {
                part(0, Some(&mut *key));
                part(0, Some(&mut *value));
                map.insert_boxed(key, value);
            }
        }
        ReflectMut::Set(set) => {
            for mut value in set.drain() {
                part(0, Some(&mut *value));
                set.insert_boxed(value);
            }
        }
        _ => {}
    }
}
