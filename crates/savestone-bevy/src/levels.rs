//! Level roots: tying them to their regions, and waiting for those that arrive over frames.

use std::time::Duration;

use bevy_app::App;
use bevy_ecs::{entity::EntityHashSet, prelude::*};
use savestone::{BoxError, RegionName, Visit, runtime::Engine};

use crate::{
    AwaitingRecord, Bevy, LevelLoading, LevelRoot, Placed, Saved,
    appeared::Appeared,
    hierarchy::{descendants, upwards},
    markers::{LevelOf, reveal},
    outbox::LoadingLevels,
    resource::{PluginState, register},
    scan,
    version::OnInsert,
};

/// A level that fails to load must not hold the game for ever. Slow disks and networks need minutes.
const TIMEOUT: Duration = Duration::from_secs(300);

pub(crate) fn install(app: &mut App) {
    app.init_resource::<LoadingLevels>().add_observer(
        |root: OnInsert<'_, '_, LevelLoading>, mut loading: ResMut<'_, LoadingLevels>| {
            loading.0.insert(root.entity, None);
        },
    );
}

/// Wraps a level callback, so that the roots that it spawns belong to its region.
pub(crate) fn builder<B: Fn(&mut World, &RegionName, Visit) -> Result<(), BoxError>>(
    app: &mut App,
    build: B,
) -> impl Fn(&mut World, &RegionName, Visit) -> Result<(), BoxError> + use<B> {
    #[derive(Resource)]
    struct HasClearer;

    if !app.world().contains_resource::<HasClearer>() {
        app.insert_resource(HasClearer);
        register(app, |registry| {
            Ok(registry.add_region_clearer(despawn_roots))
        });
    }
    move |world, region, visit| {
        let earlier = roots_without_region(world);
        let built = build(world, region, visit);
        // What it spawned through commands is part of the level.
        world.flush();
        let new = roots_without_region(world)
            .into_iter()
            .filter(|root| !earlier.contains(root));
        let tags = new.map(|root| (root, LevelOf(region.clone(), visit)));
        world.try_insert_batch(tags).unwrap_or(());
        built
    }
}

fn roots_without_region(world: &World) -> EntityHashSet {
    scan::with_without::<LevelRoot, LevelOf>(world).collect()
}

/// The region's own actors are gone by now. Any other that hangs from a root outlives it, unless it
/// has only just arrived with the level.
fn despawn_roots(world: &mut World, region: &RegionName) {
    let mut roots: Vec<_> = scan::with_all::<LevelOf, _>(world, |all| {
        let here = all.filter(|(_, LevelOf(own, _))| own == region);
        here.map(|(root, _)| root).collect()
    });
    roots.retain(|&root| world.get::<LevelRoot>(root).is_some());
    for root in roots {
        let new = &world.get_resource_or_init::<Appeared>().new;
        let new: EntityHashSet = new.iter().copied().collect();
        let outlives = |entity| {
            world.get::<Saved>(entity).is_some()
                && world.get::<AwaitingRecord>(entity).is_none()
                && !new.contains(&entity)
        };
        let mut survivors = descendants(world, root);
        survivors.retain(|&one| outlives(one) && !upwards(world, one).skip(1).any(outlives));
        for survivor in survivors {
            if let Ok(mut survivor) = world.get_entity_mut(survivor) {
                survivor.remove::<ChildOf>();
            }
        }
        Bevy::despawn(world, root);
    }
}

/// Hides the actors that have arrived in loading levels, and hands over those of levels that are ready.
pub(crate) fn sync(world: &mut World) {
    let loading = world.get_resource::<LoadingLevels>();
    let loading: Vec<_> = loading.iter().flat_map(|it| it.0.clone()).collect();
    for (root, since) in loading {
        let Some(saves) = &PluginState::of(world).saves else {
            return;
        };
        let now = saves.manager().settings().clock.now();
        let since = since.unwrap_or(now);
        if now.saturating_sub(since) > TIMEOUT
            && let Ok(mut root) = world.get_entity_mut(root)
            && root.take::<LevelLoading>().is_some()
        {
            tracing::error!(
                "a level was not ready after {TIMEOUT:?}, and the game goes on without it; remove \
                 `LevelLoading` when its scene has spawned or failed, from outside the `Gameplay` set"
            );
        }
        let arrived = arrived_below(world, root);
        if world.get::<LevelLoading>(root).is_some() {
            world
                .resource_mut::<LoadingLevels>()
                .0
                .insert(root, Some(since));
            let hidden = arrived.into_iter().map(|one| {
                (
                    one,
                    AwaitingRecord {
                        is_incomplete: true,
                    },
                )
            });
            world.try_insert_batch(hidden).unwrap_or(());
        } else {
            world.resource_mut::<LoadingLevels>().0.remove(&root);
            hand_over(world, root, arrived);
        }
    }
}

/// The actors below `root` that the runtime does not know yet.
fn arrived_below(world: &mut World, root: Entity) -> Vec<Entity> {
    let mut actors = descendants(world, root);
    actors.retain(|&entity| world.get::<Saved>(entity).is_some());
    if let Some(saves) = &PluginState::of(world).saves {
        actors.retain(|&entity| saves.manager().persistent_id(entity).is_none());
    }
    actors
}

/// Treats late actors as a level callback's: those without a key come from their records on a return.
fn hand_over(world: &mut World, root: Entity, arrived: Vec<Entity>) {
    let is_return = matches!(world.get(root), Some(LevelOf(_, Visit::Return)));
    let (placed, unkeyed): (Vec<_>, Vec<_>) =
        (arrived.into_iter()).partition(|&entity| world.get::<Placed>(entity).is_some());
    for &entity in &placed {
        if let Some(mut waiting) = world.get_mut::<AwaitingRecord>(entity) {
            waiting.is_incomplete = false;
        }
    }
    world.get_resource_or_init::<Appeared>().new.extend(placed);
    if !unkeyed.is_empty() {
        tracing::warn!(
            "{} actor(s) without a key arrived in a loading level, and count as its data, which only a \
             first visit keeps; give them `Placed`, or spawn them after `RegionEntered`",
            unkeyed.len()
        );
    }
    for entity in unkeyed {
        match is_return {
            true => Bevy::despawn(world, entity),
            false => reveal(world, entity),
        }
    }
}
