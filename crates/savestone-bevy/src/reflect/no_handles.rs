//! What stands for `handles` without the feature `asset`: a handle is refused, with the mend.

use bevy_reflect::{
    PartialReflect, TypeRegistration, TypeRegistry, serde::ReflectSerializerProcessor,
};
use savestone::runtime::Restoring;
use serde::{Deserializer, Serializer, de, ser};

use crate::Bevy;

const REFUSAL: &str = "a `Handle` needs the feature `asset` of `savestone-bevy`";

pub(super) fn is_handle(_: &TypeRegistration) -> bool {
    false
}

#[derive(Default)]
pub(super) struct Handles(());

impl Handles {
    pub(super) fn read<'de, D: Deserializer<'de>>(
        &mut self,
        _: &TypeRegistration,
        _: D,
    ) -> Result<Box<dyn PartialReflect>, D::Error> {
        Err(de::Error::custom(REFUSAL))
    }

    pub(super) fn load(
        &self,
        _: &mut dyn PartialReflect,
        _: &TypeRegistry,
        _: &mut Restoring<'_, Bevy>,
    ) -> bool {
        false
    }
}

impl ReflectSerializerProcessor for Handles {
    fn try_serialize<S: Serializer>(
        &self,
        value: &dyn PartialReflect,
        _: &TypeRegistry,
        serializer: S,
    ) -> Result<Result<S::Ok, S>, S::Error> {
        // A handle that is a UUID needs no help.
        match value
            .reflect_type_path()
            .ends_with("<bevy_asset::handle::StrongHandle>")
        {
            true => Err(ser::Error::custom(REFUSAL)),
            false => Ok(Err(serializer)),
        }
    }
}
