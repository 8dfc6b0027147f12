use bevy_ecs::{entity::MapEntities, prelude::*};
use savestone_bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::game::{Log, Tag, find, round_trip, take_log};

#[derive(Resource, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Seed(u64);

#[derive(Resource, MapEntities, Debug, PartialEq, Serialize, Deserialize)]
struct Boss(#[entities] Entity);

#[test]
fn resources_come_back_and_a_new_game_resets_or_removes_them() {
    let mut app = round_trip(
        |app| {
            app.save_resource::<Seed>("seed")
                .save_optional_resource::<Boss>("boss");
        },
        |world| {
            let boss = world.spawn((Saved, Tag(1))).id();
            world.insert_resource(Boss(boss));
            world.insert_resource(Seed(u64::MAX));
        },
    );
    let world = app.world_mut();
    let boss = find(world, 1);
    assert_eq!(world.get_resource(), Some(&Boss(boss)));
    assert_eq!(world.get_resource(), Some(&Seed(u64::MAX)));

    world.load_game(LoadRequest::new_game()).unwrap();
    assert_eq!(world.get_resource::<Boss>(), None);
    assert_eq!(world.get_resource(), Some(&Seed(0)));
}

#[test]
fn the_level_callback_sees_the_saved_resources() {
    let mut app = round_trip(
        |app| {
            app.init_resource::<Log>()
                .save_resource::<Seed>("seed")
                .on_build_region(|world, _, _| {
                    let seen = format!("{:?}", world.resource::<Seed>());
                    world.resource_mut::<Log>().0.push(seen);
                    Ok(())
                });
        },
        |world| world.insert_resource(Seed(42)),
    );
    assert_eq!(take_log(&mut app), ["Seed(42)"]);
}

#[cfg(feature = "state")]
#[test]
fn what_on_enter_sets_up_gives_way_to_the_save() {
    use bevy_state::{app::StatesPlugin, prelude::*};

    use crate::game::{Health, of, tags};

    #[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    enum Screen {
        #[default]
        Menu,
        Dungeon,
    }

    let mut app = round_trip(
        |app| {
            app.add_plugins(StatesPlugin)
                .init_state::<Screen>()
                .save_component::<Health>("health")
                .save_resource::<Seed>("seed")
                .save_state::<Screen>("screen")
                .add_systems(OnEnter(Screen::Dungeon), |mut commands: Commands| {
                    commands.insert_resource(Seed(1));
                    commands.spawn((Saved, Tag(1), Health(100)));
                    commands.spawn(Tag(2));
                })
                .update();
        },
        |world| {
            world.insert_resource(NextState::Pending(Screen::Dungeon));
            world.run_schedule(StateTransition);
            let hero = find(world, 1);
            world.entity_mut(hero).insert(Health(5));
            world.insert_resource(Seed(9));
            // The player has chosen "save and quit".
            world.insert_resource(NextState::Pending(Screen::Menu));
        },
    );
    for _ in 0..2 {
        app.update();
        let world = app.world_mut();
        assert_eq!(*world.resource::<State<Screen>>(), Screen::Dungeon);
        assert_eq!(world.get_resource(), Some(&Seed(9)));
        assert_eq!(of(world, 1), Some(&Health(5)));
        assert_eq!(tags(world).len(), 2, "the state is entered once");
        world.load_game("slot").unwrap();
    }
}
