//! Finding what has changed from Bevy's change ticks, outside a system.

use bevy_ecs::{
    change_detection::{MAX_CHANGE_AGE, Tick},
    prelude::*,
};

use crate::scan::Scan;

/// How many ticks are compared at once, with no branch between them.
const CHUNK: usize = 128;

/// Whether `changed` is after `since`, on a counter that wraps around and is at `now`.
#[inline]
pub(crate) fn is_after(changed: Tick, since: Tick, now: Tick) -> bool {
    let age = |tick: Tick| now.get().wrapping_sub(tick.get());
    // Bevy rounds ticks up to this age, so beyond it their order is unknown. This is
    // `Tick::is_newer_than` with no clamp and no branch, for the chunks below.
    (age(since) >= MAX_CHANGE_AGE) | (age(changed) < age(since))
}

/// Adds the entities whose `C` was inserted or changed after `since`.
pub(crate) fn add_changed<C: Component>(world: &World, since: Tick, changed: &mut Vec<Entity>) {
    let now = world.read_change_tick();
    let is_new = |&tick: &Tick| is_after(tick, since, now);
    let scan = Scan::<(Entity, Ref<'_, C>), ()>::new(world, &[world.component_id::<C>()]);
    let is_changed = |value: &Ref<'_, C>| is_new(&value.last_changed());
    match scan.tables() {
        Some(tables) => tables.for_each(|(entities, values)| {
            let ticks = values.changed_ticks_slice().chunks(CHUNK);
            for (entities, ticks) in entities.chunks(CHUNK).zip(ticks) {
                if ticks.iter().fold(false, |any, tick| any | is_new(tick)) {
                    let rows = entities.iter().zip(ticks).filter(|(_, tick)| is_new(tick));
                    changed.extend(rows.map(|(&entity, _)| entity));
                }
            }
        }),
        None => {
            let rows = scan.rows().filter(|(_, value)| is_changed(value));
            changed.extend(rows.map(|(entity, _)| entity));
        }
    }
    let hidden = scan
        .hidden()
        .filter(|it| it.get_ref().as_ref().is_some_and(is_changed));
    changed.extend(hidden.map(|entity| entity.id()));
}

#[cfg(test)]
mod tests {
    use super::*;

    // No public call sets a world's tick, and counting up to the wrap takes too long.
    #[test]
    fn changes_are_ordered_across_the_wrap_of_the_tick_counter() {
        let after =
            |changed, since, now| is_after(Tick::new(changed), Tick::new(since), Tick::new(now));
        for since in [5, u32::MAX - 1, u32::MAX, 0] {
            let now = since.wrapping_add(3);
            assert!(!after(since.wrapping_sub(1), since, now));
            assert!(!after(since, since, now));
            assert!(after(since.wrapping_add(1), since, now));
            assert!(after(now, since, now));
        }
        assert!(after(8, 7, 9 + MAX_CHANGE_AGE));
    }
}
