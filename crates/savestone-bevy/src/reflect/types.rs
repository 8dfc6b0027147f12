//! What is known of a reflected type and of those inside it.

use std::{
    any::TypeId,
    collections::{BTreeMap, HashMap},
    sync::{Mutex, PoisonError},
};

use bevy_ecs::entity::Entity;
use bevy_reflect::{GetTypeRegistration, TypeInfo, TypeRegistry, serde::SerializationData};

use super::handles::is_handle;

pub(super) struct Types {
    /// Decoding runs on a worker, which cannot see the app's registry.
    pub(super) registry: TypeRegistry,
    /// For each struct, the names of the fields that are stored.
    pub(super) stored_fields: HashMap<TypeId, Vec<&'static str>>,
    pub(super) has_entities: bool,
    pub(super) has_handles: bool,
}

impl Types {
    /// It lasts for ever, since serde wants that of a list of fields.
    pub(super) fn of<C: GetTypeRegistration>() -> &'static Self {
        static KNOWN: Mutex<BTreeMap<TypeId, &Types>> = Mutex::new(BTreeMap::new());
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(TypeId::of::<C>()).or_insert_with(|| {
            let mut registry = TypeRegistry::new();
            registry.register::<C>();
            // That version does not register what a `BTreeMap` holds.
            #[cfg(bevy_0_19)]
            registry.register::<Entity>();
            Box::leak(Box::new(Self::new(registry)))
        })
    }

    fn new(registry: TypeRegistry) -> Self {
        let mut stored_fields = HashMap::new();
        for registration in registry.iter() {
            if let TypeInfo::Struct(info) = registration.type_info() {
                let skipped = registration.data::<SerializationData>();
                let stored = (info.field_names().iter().enumerate())
                    .filter(|&(index, _)| !skipped.is_some_and(|it| it.is_field_skipped(index)));
                stored_fields.insert(
                    registration.type_id(),
                    stored.map(|(_, &name)| name).collect(),
                );
            }
        }
        let has_handles = registry.iter().any(is_handle);
        Self {
            has_entities: registry.contains(TypeId::of::<Entity>()),
            has_handles,
            stored_fields,
            registry,
        }
    }
}
