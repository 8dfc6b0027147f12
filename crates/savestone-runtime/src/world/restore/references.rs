//! Turning the references in a stored value into entities.

use savestone_serial::{Code, Message, Severity};

use crate::{Engine, Restoring, world::tick::WorldTick};

/// Runs `restore` with a context that maps stored references to entities.
pub(super) fn with_references<E: Engine, R>(
    tick: &mut WorldTick<'_, E>,
    type_name: &str,
    restore: impl FnOnce(&mut Restoring<'_, E>) -> R,
) -> R {
    let (actors, mut dangling) = (&mut *tick.actors, 0);
    let mut resolve = |world: &mut E::World, reference| {
        let Some(id) = E::referenced_id(reference) else {
            return E::NOWHERE;
        };
        if let Some(handle) = actors.handle(id) {
            return handle;
        }
        if !actors.exists(id, tick.stored) {
            dangling += 1;
            return E::NOWHERE;
        }
        let handle = E::dead_handle(world);
        actors.add_dead_handle(id, handle);
        handle
    };
    let outcome = restore(&mut Restoring {
        world: tick.world,
        resolve: &mut resolve,
        migrations: tick.table.migrations(),
        report: tick.report,
    });
    if dangling > 0 {
        let text = "refers to an actor that has been destroyed, and now points at no entity";
        let warning = Message::new(Severity::Warning, Code::DANGLING_REFERENCE, type_name, text);
        tick.report.add(warning.times(dangling));
    }
    outcome
}
