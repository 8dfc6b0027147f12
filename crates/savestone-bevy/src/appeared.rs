use bevy_ecs::{entity::EntityHashSet, prelude::*};

/// The placed actors that may have yet to get their records.
#[derive(Resource, Default)]
pub(crate) struct Appeared {
    /// Those that have spawned since the last review.
    pub(crate) new: Vec<Entity>,
    /// Those whose record was not at hand then, such as for a region that is not loaded.
    pub(crate) waiting: EntityHashSet,
}
