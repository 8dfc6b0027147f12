//! Restoring resources: those that hold no entities before the actors, and the others after them.

use savestone_serial::Code;

use super::prepared::Resources;
use crate::{
    Engine, error::attempt, global_region, schema::Decoded, state::Tick, world::restore_singleton,
};

/// A resource's index among the resources, and its stored value.
pub(super) type DueResource = (usize, Option<Decoded>);

/// Every registered resource: those that can come before the actors, and those that need them.
pub(super) fn order_resources<E: Engine>(
    mut stored: Resources,
    tick: &mut Tick<'_, E>,
) -> (Vec<DueResource>, Vec<DueResource>) {
    let mut resources: Vec<_> = tick.registry.world.resources().iter().enumerate().collect();
    resources.sort_by_key(|(_, resource)| !resource.is_restored_first());
    let (mut early, mut late) = (Vec::new(), Vec::new());
    for (index, resource) in resources {
        let mut value = stored.remove(&index);
        let step = format!("restoring {:?}", resource.schema().name);
        let needs_actors = attempt(&mut tick.report.notes, &step, |_| {
            resource.needs_actors(value.as_mut())
        });
        if needs_actors.unwrap_or(true) {
            late.push((index, value));
        } else {
            early.push((index, value));
        }
    }
    (early, late)
}

/// Each is an attempt of its own, or one panic would leave the later ones those of the game before.
pub(super) fn restore_resources<E: Engine>(resources: Vec<DueResource>, tick: &mut Tick<'_, E>) {
    for (index, value) in resources {
        let resource = &*tick.registry.world.resources()[index];
        let name = &*resource.schema().name;
        let mut restore = |value| {
            tick.world()
                .attempt(&format!("restoring {name:?}"), |tick| {
                    restore_singleton(tick, resource, value, &global_region())
                })
        };
        match restore(value) {
            Some(true) => continue,
            Some(false) => {
                let text = "was refused by its conversion; its record is kept";
                tick.report.notes.add_skipped(Code::NOT_ALLOWED, name, text);
            }
            // As after a refusal, the game is told that there is none.
            None => _ = restore(None),
        }
        tick.game.statics.mark_unapplied(name);
    }
}
