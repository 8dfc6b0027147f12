//! The one panic that a Bevy world does not survive: in a component's `Drop`, while it is removed.
//!
//! Bevy 0.20 then leaves dropped values in its table. A load goes on after a panic, and the next save
//! would read freed memory and store it.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bevy_ecs::prelude::*;

/// Runs `remove`, and ends the process if a panic in it has corrupted the world.
pub(super) fn abort_if_corrupted(world: &mut World, remove: impl FnOnce(&mut World)) {
    let Err(panic) = catch_unwind(AssertUnwindSafe(|| remove(world))) else {
        return;
    };
    // An entity leaves its archetype before its components are dropped, and its table after.
    let in_archetypes: u32 = world.archetypes().iter().map(|one| one.len()).sum();
    let tables = world.storages().tables.iter();
    if in_archetypes != tables.map(|table| table.entity_count()).sum::<u32>() {
        tracing::error!(
            "a component's `Drop` panicked and corrupted the world; no save was changed"
        );
        std::process::abort();
    }
    resume_unwind(panic);
}
