//! The asset handles inside a reflected value.
//!
//! A worker decodes the value, and cannot load assets. So each handle is first a placeholder, whose
//! UUID is an index into a list of sources.

use bevy_asset::{AssetId, ReflectHandle, UntypedHandle, uuid::Uuid};
use bevy_reflect::{
    PartialReflect, TypeRegistration, TypeRegistry, serde::ReflectSerializerProcessor,
};
use savestone::runtime::Restoring;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Bevy, asset::Source};

/// The first half of a placeholder's UUID. No valid UUID has its version.
const PLACEHOLDER: u64 = 0x5a7e_5701_e0f0_f00d;

pub(super) fn is_handle(registration: &TypeRegistration) -> bool {
    registration.contains::<ReflectHandle>()
}

/// The sources of one value's placeholders.
#[derive(Default)]
pub(super) struct Handles(Vec<Source<Uuid>>);

fn as_handle<'a>(
    value: &dyn PartialReflect,
    registry: &'a TypeRegistry,
) -> Option<(UntypedHandle, &'a ReflectHandle)> {
    let value = value.try_as_reflect()?.as_any();
    let data = registry.get_type_data::<ReflectHandle>(value.type_id())?;
    Some((data.downcast_handle_untyped(value)?, data))
}

fn with_uuid(data: &ReflectHandle, uuid: Uuid) -> UntypedHandle {
    let type_id = data.asset_type_id();
    UntypedHandle::Uuid { type_id, uuid }
}

impl Handles {
    fn source(&self, handle: &UntypedHandle) -> Source<Uuid> {
        let UntypedHandle::Uuid { uuid, .. } = handle else {
            return Source::at(handle.path());
        };
        let (mark, index) = uuid.as_u64_pair();
        let listed = self.0.get(index as usize).filter(|_| mark == PLACEHOLDER);
        listed.cloned().unwrap_or(Source::Uuid(*uuid))
    }

    pub(super) fn read<'de, D: Deserializer<'de>>(
        &mut self,
        handle: &TypeRegistration,
        deserializer: D,
    ) -> Result<Box<dyn PartialReflect>, D::Error> {
        let data =
            (handle.data::<ReflectHandle>()).ok_or_else(|| de::Error::custom("it is no handle"))?;
        let uuid = match Source::deserialize(deserializer)? {
            Source::Uuid(uuid) => uuid,
            source => {
                self.0.push(source);
                Uuid::from_u64_pair(PLACEHOLDER, self.0.len() as u64 - 1)
            }
        };
        Ok(data.typed(with_uuid(data, uuid)).into_partial_reflect())
    }

    /// Says whether `value` is a handle. A placeholder becomes the loaded handle, or else the default.
    pub(super) fn load(
        &self,
        value: &mut dyn PartialReflect,
        registry: &TypeRegistry,
        context: &mut Restoring<'_, Bevy>,
    ) -> bool {
        let Some((handle, data)) = as_handle(value, registry) else {
            return false;
        };
        let source = self.source(&handle);
        if matches!(handle, UntypedHandle::Uuid { .. }) && !matches!(source, Source::Uuid(_)) {
            let loaded = source.load(
                data.asset_type_id(),
                value.reflect_short_type_path(),
                context,
            );
            let handle = loaded.unwrap_or_else(|| with_uuid(data, AssetId::<()>::DEFAULT_UUID));
            if let Some(value) = value.try_as_reflect_mut() {
                // It has this very type.
                drop(value.set(data.typed(handle)));
            }
        }
        true
    }
}

impl ReflectSerializerProcessor for Handles {
    fn try_serialize<S: Serializer>(
        &self,
        value: &dyn PartialReflect,
        registry: &TypeRegistry,
        serializer: S,
    ) -> Result<Result<S::Ok, S>, S::Error> {
        match as_handle(value, registry) {
            Some((handle, _)) => self.source(&handle).serialize(serializer).map(Ok),
            None => Ok(Err(serializer)),
        }
    }
}
