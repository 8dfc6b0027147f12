//! The village's types as the peers need them: with reflection.

use bevy_app::{App, TaskPoolPlugin};
use bevy_asset::AssetPlugin;
use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use savestone_bench::{
    Result,
    measure::{Sample, timed},
    on_bevy::shift_ids,
    village::{self as plain, Mind, Village, Villager},
};

#[derive(Component, Reflect)]
#[reflect(Component)]
struct Pose {
    translation: [f32; 3],
    rotation: [f32; 4],
    scale: [f32; 3],
}

#[derive(Component, Reflect)]
#[reflect(Component)]
struct Health {
    current: u32,
    max: u32,
}

#[derive(Reflect)]
struct Item {
    id: String,
    count: u16,
    durability: Option<f32>,
}

#[derive(Component, Reflect)]
#[reflect(Component)]
struct Inventory {
    items: Vec<Item>,
    gold: u32,
}

#[derive(Reflect)]
enum State {
    Idle,
    Patrol { waypoint: u32 },
    Chase { since: f32 },
}

#[derive(Component, Reflect)]
#[reflect(Component)]
struct Brain {
    state: State,
    #[entities]
    target: Option<Entity>,
}

/// Copies a villager's values from the types of one module into those of another.
macro_rules! convert {
    ($from:ident => $to:ident: $pose:expr, $health:expr, $inventory:expr, $state:expr) => {{
        let item = |item: &$from::Item| $to::Item {
            id: item.id.clone(),
            count: item.count,
            durability: item.durability,
        };
        (
            $to::Pose {
                translation: $pose.translation,
                rotation: $pose.rotation,
                scale: $pose.scale,
            },
            $to::Health {
                current: $health.current,
                max: $health.max,
            },
            $inventory.map(|inventory| $to::Inventory {
                items: inventory.items.iter().map(item).collect(),
                gold: inventory.gold,
            }),
            $state.map(|state| match *state {
                $from::State::Idle => $to::State::Idle,
                $from::State::Patrol { waypoint } => $to::State::Patrol { waypoint },
                $from::State::Chase { since } => $to::State::Chase { since },
            }),
        )
    }};
}

pub fn app() -> App {
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), AssetPlugin::default()))
        .register_type::<Pose>()
        .register_type::<Health>()
        .register_type::<Inventory>()
        .register_type::<Brain>();
    app
}

pub fn populate<B: Bundle>(world: &mut World, village: &Village, marker: fn() -> B) -> Vec<Entity> {
    let entities: Vec<_> = village
        .0
        .iter()
        .map(|_| world.spawn(marker()).id())
        .collect();
    for (villager, &entity) in village.0.iter().zip(&entities) {
        let mind = villager.mind.as_ref();
        let (pose, health, inventory, state) = convert!(plain => self: villager.pose, villager.health, villager.inventory.as_ref(), mind.map(|mind| &mind.state));
        let mut entity = world.entity_mut(entity);
        entity.insert((pose, health));
        if let Some(inventory) = inventory {
            entity.insert(inventory);
        }
        if let Some(state) = state {
            let target = mind
                .and_then(|mind| mind.target)
                .map(|target| entities[target]);
            entity.insert(Brain { state, target });
        }
    }
    entities
}

/// Times `load` on a world whose entity ids are shifted, then checks that world.
pub fn time_load(village: &Village, load: impl FnOnce(&mut World) -> Result) -> Result<Sample> {
    let mut app = app();
    let world = app.world_mut();
    shift_ids(world);
    let (sample, ()) = timed(|| load(world))?;
    let mut query = world.query::<(Entity, &Pose, &Health, Option<&Inventory>, Option<&Brain>)>();
    let found = query
        .iter(world)
        .map(|(entity, pose, health, inventory, brain)| {
            let (pose, health, inventory, state) =
                convert!(self => plain: pose, health, inventory, brain.map(|brain| &brain.state));
            let mind = state.map(|state| Mind {
                state,
                target: brain.and_then(|brain| brain.target),
            });
            (
                entity,
                Villager {
                    pose,
                    health,
                    inventory,
                    mind,
                },
            )
        });
    village.check(found.collect()).map(|()| sample)
}
