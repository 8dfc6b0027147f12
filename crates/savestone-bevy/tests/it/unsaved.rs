//! A debug build names the components that a load would lose.

use bevy_app::App;
use bevy_ecs::prelude::*;
use savestone::Slots;
use savestone_bevy::prelude::*;

use crate::{
    game::{Health, Tag, app},
    warnings::warnings,
};

#[derive(Component)]
struct Hunger;

#[derive(Component, Default)]
struct Fur;

#[derive(Component, serde::Serialize, serde::Deserialize)]
#[require(Fur)]
struct Animal;

/// The short names of the types that a save and a load warn of.
fn named(game: &mut App) -> Vec<String> {
    let lines = warnings("leave_unsaved", || {
        game.world_mut().save_game("slot").unwrap();
        game.world_mut().load_game("slot").unwrap();
    });
    let quoted = lines.iter().flat_map(|line| line.split('`'));
    quoted
        .filter_map(|it| Some(it.rsplit_once("::")?.1.to_owned()))
        .collect()
}

#[test]
fn an_unregistered_component_is_named_once_unless_that_is_meant() {
    for is_meant in [false, true] {
        let mut game = app(&Slots::in_memory());
        game.save_component::<Animal>("animal");
        if is_meant {
            game.leave_unsaved::<Hunger>();
        }
        for expected in [&["Hunger"][usize::from(is_meant)..], &[]] {
            let cub = (Saved, Hunger, Tag(1));
            game.world_mut()
                .spawn((Saved, Animal, Hunger, Health(1), children![cub]));
            assert_eq!(named(&mut game), expected);
        }
    }
}

#[test]
fn what_a_spawner_brings_back_is_not_named() {
    let mut game = app(&Slots::in_memory());
    game.add_spawner("wolf", |mut wolf| _ = wolf.insert(Fur));
    game.world_mut().spawn((Class::new("wolf"), Fur, Hunger));
    assert_eq!(named(&mut game), ["Hunger"]);
}

#[test]
fn what_level_data_brings_back_is_not_named() {
    let mut game = app(&Slots::in_memory());
    let wolf = game.world_mut().spawn((Placed::new("wolf"), Fur)).id();
    assert_eq!(named(&mut game), [""; 0]);
    game.world_mut().entity_mut(wolf).insert(Hunger);
    assert_eq!(named(&mut game), ["Hunger"]);
}
