//! Values that belong to a world or a region, and not to an actor.

use savestone_format::{Record, RegionName};
use savestone_serial::{Encoder, ImportReport, Migrations};

use super::{
    column::{Revived, Scene, repointed, restore_one, restore_unmapped, warn_dangling},
    describe_region, is_global,
};
use crate::{
    Engine, Restoring, RuntimeError, SavedType,
    error::guarded,
    schema::{Decoded, Schema},
};

/// A registered resource or kind of region data, with its Rust type erased. A resource is always
/// asked about the global region.
pub(crate) trait Lone<E: Engine>: Send + Sync {
    fn schema(&self) -> &Schema;

    /// Whether this value can only be restored once the actors exist.
    fn needs_actors(&self, decoded: Option<&mut Decoded>) -> bool;

    fn is_restored_first(&self) -> bool;

    fn capture(
        &self,
        scene: &Scene<'_, E>,
        region: &RegionName,
        report: &mut ImportReport,
    ) -> Result<Option<Record>, RuntimeError>;

    /// Hands the game the stored value, or tells it that there is none. Returns `false` if the game
    /// refused the value.
    fn restore(
        &self,
        decoded: Option<Decoded>,
        region: &RegionName,
        context: &mut Restoring<'_, E>,
    ) -> bool;

    fn repoint(
        &self,
        world: &mut E::World,
        region: &RegionName,
        revived: &Revived<E>,
        migrations: &Migrations,
    );
}

pub(crate) struct Accessed<E: Engine, C, Read, Write> {
    pub(crate) saved: SavedType<E, C>,
    pub(crate) read: Read,
    pub(crate) write: Write,
}

impl<E, C, Read, Write> Lone<E> for Accessed<E, C, Read, Write>
where
    E: Engine,
    Read: Fn(&E::World, &RegionName, &mut dyn FnMut(&C)) + Send + Sync,
    Write: Fn(&mut E::World, &RegionName, Option<C>) + Send + Sync,
{
    fn schema(&self) -> &Schema {
        &self.saved.schema
    }

    fn needs_actors(&self, decoded: Option<&mut Decoded>) -> bool {
        self.saved.conversion.needs_actors(decoded)
    }

    fn is_restored_first(&self) -> bool {
        self.saved.restored_first
    }

    fn capture(
        &self,
        scene: &Scene<'_, E>,
        region: &RegionName,
        report: &mut ImportReport,
    ) -> Result<Option<Record>, RuntimeError> {
        let record = || describe_lone(&self.saved.schema.name, region);
        let mut written = None;
        guarded(record, || {
            (self.read)(scene.world, region, &mut |value| {
                let mut encoder = Encoder::with_limits(scene.limits);
                let outcome = scene.write(&self.saved, value, &mut encoder, &record, |_, id| {
                    if id.is_none() {
                        warn_dangling(report, record());
                    }
                });
                let schema = &self.saved.schema;
                written =
                    Some(outcome.and_then(|()| schema.finish(encoder, scene.migrations, &record)));
            });
        })?;
        written.transpose()
    }

    fn restore(
        &self,
        decoded: Option<Decoded>,
        region: &RegionName,
        context: &mut Restoring<'_, E>,
    ) -> bool {
        let stored = decoded.is_some();
        let value = decoded.and_then(|decoded| restore_one(&self.saved, decoded, context));
        let accepted = value.is_some() == stored;
        (self.write)(context.world, region, value);
        accepted
    }

    fn repoint(
        &self,
        world: &mut E::World,
        region: &RegionName,
        revived: &Revived<E>,
        migrations: &Migrations,
    ) {
        if !self.saved.conversion.maps_entities() {
            return;
        }
        let mut stored = None;
        (self.read)(world, region, &mut |value| {
            stored = repointed(&self.saved, value, world, revived)
        });
        if let Some(value) =
            stored.and_then(|stored| restore_unmapped(&self.saved, stored, world, migrations))
        {
            (self.write)(world, region, Some(value));
        }
    }
}

/// Names a lone value in a message.
pub(crate) fn describe_lone(name: &str, region: &RegionName) -> String {
    if is_global(region) {
        format!("{name:?}")
    } else {
        format!("{name:?} of {}", describe_region(region))
    }
}
