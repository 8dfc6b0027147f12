//! Storing a type that may hold entities, and can neither be cloned nor say whether it does.

mod search;
mod wrapped;

use std::sync::Arc;

use savestone_serial::{Code, Encoder, Key, Message, Severity, from_bytes};
use serde::{Serialize, de::DeserializeOwned};

pub(crate) use self::search::holds_more;
use super::{
    Engine,
    context::{Restoring, Storing},
    saved_type::{Conversion, MapInPlace, SavedType, WriteFailure},
};
use crate::schema::{Decoded, Schema, unpack};

impl<E: Engine, C: Serialize + DeserializeOwned + Send + 'static> SavedType<E, C> {
    /// [`Self::with_entities`] for any type, on an engine that has a `map` for each and serializes an
    /// entity as a `u64`. `entity` gives the one that a number could stand for in this world.
    ///
    /// A value without such a number is stored as it is. Any other is mapped on a copy that serde
    /// makes, and is checked for entities that `map` missed in release builds too.
    pub fn finding_entities(
        key: impl Into<Key<C>>,
        map: impl Fn(&mut C, &mut dyn FnMut(E::Entity) -> E::Entity) + Send + Sync + 'static,
        entity: impl Fn(&E::World, u64) -> Option<E::Entity> + Send + Sync + 'static,
    ) -> Self {
        let schema = Schema::of(&key.into());
        let name = Arc::clone(&schema.name);
        Self::converting(schema, MappedOnCopy { name, map, entity })
    }
}

struct MappedOnCopy<Map, Find> {
    name: Arc<str>,
    map: Map,
    entity: Find,
}

fn copy<C: Serialize + DeserializeOwned>(value: &C) -> Result<C, WriteFailure> {
    let bytes = savestone_serial::to_bytes(value).map_err(WriteFailure::Encode)?;
    from_bytes(&bytes).map_err(|error| {
        let text = format!("it does not read back as it was written: {error}");
        WriteFailure::Encode(serde::ser::Error::custom(text))
    })
}

impl<E, C, Map, Find> Conversion<E, C> for MappedOnCopy<Map, Find>
where
    E: Engine,
    C: Serialize + DeserializeOwned + Send + 'static,
    Map: Fn(&mut C, &mut dyn FnMut(E::Entity) -> E::Entity) + Send + Sync,
    Find: Fn(&E::World, u64) -> Option<E::Entity> + Send + Sync,
{
    fn write(
        &self,
        live: &C,
        context: &mut Storing<'_, E>,
        encoder: &mut Encoder,
    ) -> Result<(), WriteFailure> {
        // For a type without a `u64`, this compiles to nothing.
        let mut suspect = false;
        search::numbers(live, |number| {
            suspect |= (self.entity)(context.world, number).is_some();
        });
        if !suspect {
            return encoder.push(live).map_err(WriteFailure::Encode);
        }
        let mut copy = copy(live)?;
        let mut visited = 0;
        (self.map)(&mut copy, &mut |entity| {
            visited += 1;
            context.entity(entity)
        });
        if holds_more::<E::Entity>(live, visited) {
            return Err(WriteFailure::UnmappedEntity);
        }
        encoder.push(&copy).map_err(WriteFailure::Encode)
    }

    fn restore(
        &self,
        decoded: Decoded,
        entities: &mut dyn Iterator<Item = Option<E::Entity>>,
        context: &mut Restoring<'_, E>,
        live: &mut Vec<(E::Entity, C)>,
    ) -> Vec<usize> {
        let mut unmapped = 0;
        let values = entities.zip(unpack(decoded));
        live.extend(values.filter_map(|(entity, mut value)| {
            let entity = entity?;
            (self.map)(&mut value, &mut |stored| {
                unmapped += u64::from(E::stored_reference(E::referenced_id(stored)) != stored);
                context.entity(stored)
            });
            Some((entity, value))
        }));
        if unmapped > 0 {
            let text = "holds an entity that was not mapped when it was saved, and now points at no \
                        entity; let it serialize as the engine does, or give the type a mapping";
            let code = Code::DANGLING_REFERENCE;
            let warning = Message::new(Severity::Warning, code, &*self.name, text);
            context.report.add(warning.times(unmapped));
        }
        Vec::new()
    }

    fn maps_entities(&self) -> bool {
        true
    }

    fn needs_actors(&self, decoded: Option<&mut Decoded>) -> bool {
        let mut found = false;
        let values = decoded.and_then(|decoded| decoded.downcast_mut::<Vec<C>>());
        for value in values.into_iter().flatten() {
            (self.map)(value, &mut |entity| {
                found = true;
                entity
            });
        }
        found
    }

    fn convert(
        &self,
        live: &C,
        context: &mut Storing<'_, E>,
        keep: &dyn Fn() -> bool,
    ) -> Option<Decoded> {
        let mut suspect = false;
        search::numbers(live, |number| {
            if let Some(entity) = (self.entity)(context.world, number) {
                context.entity(entity);
                suspect = true;
            }
        });
        if !suspect || !keep() {
            return None;
        }
        // A value that cannot be copied fails the next save, with the cause.
        let mut copy = copy(live).ok()?;
        (self.map)(&mut copy, &mut |entity| context.entity(entity));
        Some(Box::new(vec![copy]))
    }

    fn map_in_place(&self) -> Option<MapInPlace<'_, E, C>> {
        Some(&self.map)
    }
}
