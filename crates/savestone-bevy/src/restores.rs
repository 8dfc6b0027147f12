//! Telling what a load or a region's streaming does from what the game does.

use std::{
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use bevy_ecs::{change_detection::Tick, prelude::*};

/// Tells hooks and observers whether Savestone is the cause of what they see.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use savestone_bevy::prelude::*;
/// # #[derive(Component)] struct Enemy;
/// # #[derive(Component)] struct SpawnAnimation;
/// # let mut app = bevy_app::App::new();
/// app.add_observer(|add: On<Add<Enemy>>, restores: Res<Restores>, mut commands: Commands| {
///     if !restores.is_restoring(add.entity) {
///         commands.entity(add.entity).insert(SpawnAnimation);
///     }
/// });
/// ```
#[derive(Resource, Debug, Default)]
pub struct Restores(SharedTracker);

impl Restores {
    /// Whether `entity` is being given its stored state. That ends with [`Restored`](crate::Restored).
    ///
    /// An actor from the level callback is new until its first stored component arrives.
    pub fn is_restoring(&self, entity: Entity) -> bool {
        let tracker = self.0.lock();
        tracker.is_spawning || tracker.restoring.get(entity.index_u32() as usize) == Some(&entity)
    }

    /// Whether what is being despawned is only put away, by a load, with its region or level, or by a
    /// state scope. It has not died, and should drop no loot.
    pub fn is_unloading(&self) -> bool {
        self.0.lock().is_unloading
    }

    /// Whether a load or an entered region is half restored. This spans frames while models wait,
    /// or while a load waits for a [level](crate::LevelLoading).
    pub fn in_progress(&self) -> bool {
        let tracker = self.0.lock();
        tracker.depth > 0 || tracker.awaits_level
    }

    #[cfg(feature = "state")]
    pub(crate) fn shared(&self) -> SharedTracker {
        self.0.clone()
    }

    pub(crate) fn tracker(world: &mut World) -> SharedTracker {
        match world.get_resource::<Self>() {
            Some(restores) => restores.0.clone(),
            None => world.get_resource_or_init::<Self>().0.clone(),
        }
    }
}

/// The run condition of [`SavestoneSystems::Gameplay`](crate::SavestoneSystems::Gameplay), for a
/// schedule of the game's own: nothing is half restored.
pub fn world_is_whole(restores: Res<'_, Restores>) -> bool {
    !restores.in_progress()
}

/// The engine adapter writes to it while a spawning batch borrows the world, so it is shared.
#[derive(Clone, Debug, Default)]
pub(crate) struct SharedTracker(Arc<Mutex<Tracker>>);

impl SharedTracker {
    /// Runs `work`, and then `after`, even if a hook or an observer panics.
    pub(crate) fn finally(&self, work: impl FnOnce(), after: impl FnOnce(&mut Tracker)) {
        let outcome = catch_unwind(AssertUnwindSafe(work));
        after(&mut self.lock());
        outcome.unwrap_or_else(|panic| resume_unwind(panic));
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, Tracker> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Tracker {
    /// How many restores have begun and not ended. A region may be entered while another waits.
    depth: usize,
    /// The entities that are being restored, each at its index. The gaps hold `Entity::PLACEHOLDER`.
    restoring: Vec<Entity>,
    /// The indexes in use there, so that a small restore in a large world clears only its own.
    used: Vec<u32>,
    /// Set while a batch spawns, since its hooks run before its entities are known.
    pub(crate) is_spawning: bool,
    pub(crate) is_unloading: bool,
    /// A load has ended, but for a level that is still arriving.
    pub(crate) awaits_level: bool,
    /// A restore has ended since the assets were last reported.
    pub(crate) has_ended: bool,
    /// The change tick before the first restore since the saves were last idle.
    pub(crate) began: Option<Tick>,
    /// That of a load which has just ended, and how many times `StateTransition` has run since.
    pub(crate) last_load: Option<(Tick, u8)>,
}

impl Tracker {
    pub(crate) fn begin(&mut self, tick: Tick) {
        self.began.get_or_insert(tick);
        self.depth += 1;
    }

    pub(crate) fn note_load(&mut self) {
        self.last_load = self.began.map(|tick| (tick, 0));
    }

    pub(crate) fn forget_ended(&mut self) {
        self.began.take_if(|_| self.depth == 0);
    }

    /// Marks `entities` as being restored, if a restore is under way.
    pub(crate) fn note(&mut self, entities: impl IntoIterator<Item = Entity>) {
        if self.depth == 0 {
            return;
        }
        for entity in entities {
            let index = entity.index_u32() as usize;
            if index >= self.restoring.len() {
                if entity == Entity::PLACEHOLDER {
                    continue;
                }
                let grown = (index + 1).next_power_of_two();
                self.restoring.resize(grown, Entity::PLACEHOLDER);
            }
            if std::mem::replace(&mut self.restoring[index], entity) == Entity::PLACEHOLDER {
                self.used.push(entity.index_u32());
            }
        }
    }

    pub(crate) fn end(&mut self, restored: &[Entity]) {
        (self.depth, self.has_ended) = (self.depth.saturating_sub(1), true);
        if self.depth == 0 {
            for index in std::mem::take(&mut self.used) {
                self.restoring[index as usize] = Entity::PLACEHOLDER;
            }
            return;
        }
        for entity in restored {
            if let Some(noted) = self.restoring.get_mut(entity.index_u32() as usize) {
                *noted = Entity::PLACEHOLDER;
            }
        }
    }
}
