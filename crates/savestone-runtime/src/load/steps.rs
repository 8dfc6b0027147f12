//! The steps that the kinds of load have in common.

use crate::{Engine, FailureKind, RuntimeError, error::attempt, model::Found, state::Tick};

/// A held lock is the caller's mistake, and known before anything is touched.
pub(super) fn refuse_locked<E: Engine>(found: &mut Found<E>) -> Result<(), RuntimeError> {
    let locked = found
        .failures
        .iter()
        .position(|failure| matches!(failure.cause, RuntimeError::Locked { .. }));
    locked.map_or(Ok(()), |index| Err(found.failures.swap_remove(index).cause))
}

/// Sets the `chosen` static models from their records.
pub(super) fn refresh_statics<E: Engine>(tick: &mut Tick<'_, E>, chosen: impl Fn(&str) -> bool) {
    let (migrations, limits) = (tick.registry.table.migrations(), tick.limits());
    let statics = &mut tick.game.statics;
    statics.for_each_requested(
        chosen,
        FailureKind::Record,
        tick.report,
        |all, name, notes| all.refresh(name, migrations, &limits, notes),
    );
}

/// Tells the game and the engine that the `restored` actors which are still alive are in place.
pub(super) fn announce<E: Engine>(tick: &mut Tick<'_, E>, mut restored: Vec<E::Entity>) {
    let (world, notes) = (&mut *tick.host.world, &mut tick.report.notes);
    restored.retain(|&entity| E::contains(world, entity));
    tick.report.actors += restored.len();
    if let Some(listener) = &tick.registry.world.callbacks.restored
        && !restored.is_empty()
    {
        attempt(notes, "`on_restored`", |_| listener(world, &restored));
    }
    attempt(notes, "ending a restore", |_| {
        E::end_restore(world, &restored)
    });
}
