//! What differs between the engines.

use std::sync::OnceLock;

use bevy_ecs::prelude::*;
use savestone::{
    Engine,
    hecs::{Hecs, Hierarchy},
    runtime::{Mutates, Relation},
};
use savestone_bevy::{Bevy, Class, Related, Restores, Saved};

use crate::{
    fault::called,
    game::GoodSave,
    parts::{Armour, Cargo, Health, Name, Pocket, Sound, Target},
};

pub(crate) trait TestEngine:
    Mutates<Name>
    + Mutates<Health>
    + Mutates<Armour>
    + Mutates<Cargo>
    + Mutates<Pocket>
    + Mutates<Target<<Self as Engine>::Entity>>
{
    /// The callbacks that only this engine has, when it adds to an entity and when it removes one.
    const ON_INSERT: &[&str] = &[];
    const ON_DESPAWN: &[&str];

    fn good_save() -> &'static OnceLock<GoodSave>;

    fn world() -> Self::World;

    fn hierarchy() -> impl Relation<Self>;

    fn add_unsaved_parts(_: &mut Self::World, _: Self::Entity) {}

    /// Whether the engine knows that nothing is being restored or unloaded.
    fn is_at_rest(_: &Self::World) -> bool {
        true
    }
}

impl TestEngine for Hecs {
    const ON_DESPAWN: &[&str] = &["Drop in a despawn"];

    fn good_save() -> &'static OnceLock<GoodSave> {
        static SAVE: OnceLock<GoodSave> = OnceLock::new();
        &SAVE
    }

    fn world() -> hecs::World {
        hecs::World::new()
    }

    fn hierarchy() -> impl Relation<Self> {
        Hierarchy
    }

    fn add_unsaved_parts(world: &mut hecs::World, entity: hecs::Entity) {
        world.insert_one(entity, Sound).unwrap();
    }
}

impl TestEngine for Bevy {
    const ON_INSERT: &[&str] = &["insert hook", "observer", "command"];
    const ON_DESPAWN: &[&str] = &["despawn hook"];

    fn good_save() -> &'static OnceLock<GoodSave> {
        static SAVE: OnceLock<GoodSave> = OnceLock::new();
        &SAVE
    }

    fn world() -> World {
        let mut world = World::new();
        add_hooks(&mut world);
        world
    }

    fn hierarchy() -> impl Relation<Self> {
        Related::<ChildOf>::default()
    }

    fn is_at_rest(world: &World) -> bool {
        world.get_resource::<Restores>().is_none_or(|restores| {
            !restores.in_progress()
                && !restores.is_unloading()
                && !restores.is_restoring(Entity::PLACEHOLDER)
        })
    }
}

pub(crate) fn add_hooks(world: &mut World) {
    world
        .register_component_hooks::<Health>()
        .on_insert(|_, _| called("insert hook"))
        .on_despawn(|_, _| called("despawn hook"));
    world.add_observer(|_: On<Add<Saved>>| called("observer"));
    world.add_observer(|_: On<Add<Class>>, mut commands: Commands<'_, '_>| {
        commands.queue(|_: &mut World| called("command"));
    });
}
