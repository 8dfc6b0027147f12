//! Steps that split a stored type in two, or merge two.

use savestone::{
    Code, Key, Migrations, Slots,
    hecs::{InRegion, Placed},
};
use serde::{Deserialize, Serialize};

use crate::game::{Game, Gold, Place};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Pile {
    place: i32,
    gold: u32,
}

fn whole(slots: &Slots, version: u32) -> Game {
    let key = Key::<Pile>::new("pile").with_version(version);
    Game::new(slots, |registry| registry.component(key).map(drop))
}

fn apart(slots: &Slots) -> Game {
    let place = Key::<Place>::new("pile").with_version(2);
    Game::new(slots, |it| {
        it.component(place)?.component::<Gold>("gold").map(drop)
    })
    .migrating(split)
}

fn split(migrations: &mut Migrations) {
    migrations.split("pile", 1, "gold", |old: Pile| {
        (Place(old.place), (old.gold > 0).then_some(Gold(old.gold)))
    });
}

fn merge(migrations: &mut Migrations) {
    let cents = Key::new("gold").with_version(2);
    migrations.step("gold", 1, |gold: u32| gold * 100);
    migrations.merge("pile", 2, cents, |place: i32, gold: Option<u32>| Pile {
        place,
        gold: gold.unwrap_or(1),
    });
}

/// A rich and a poor pile in the global region, and a rich one in a region that is unloaded.
fn saved_piles() -> Slots {
    let slots = Slots::in_memory();
    let mut game = whole(&slots, 1);
    game.enter("cave");
    game.world
        .spawn((Placed::new("rich"), Pile { place: 1, gold: 5 }));
    game.world
        .spawn((Placed::new("poor"), Pile { place: 2, gold: 0 }));
    game.world.spawn((
        Placed::new("far"),
        InRegion::new("cave"),
        Pile { place: 3, gold: 7 },
    ));
    game.leave("cave");
    game.save();
    slots
}

fn load_piles(game: &mut Game) {
    let notes = game.load();
    assert!(notes.is_clean(), "{notes}");
    game.enter("cave");
    for key in ["rich", "poor", "far"] {
        game.world.spawn((Placed::new(key),));
    }
    game.session().tick();
}

#[test]
fn a_component_is_split_in_loaded_and_unloaded_regions_and_by_an_upgrade() {
    for is_upgraded in [false, true] {
        let mut game = apart(&saved_piles());
        if is_upgraded {
            game.session().upgrade("slot").unwrap();
        }
        load_piles(&mut game);
        let both = |key| (game.get::<Place>(key).unwrap().0, game.get::<Gold>(key));
        assert_eq!(
            ["rich", "poor", "far"].map(both),
            [(1, Some(Gold(5))), (2, None), (3, Some(Gold(7)))]
        );
    }
}

#[test]
fn components_are_merged_whether_or_not_the_player_ran_the_release_that_split_them() {
    for has_run_it in [false, true] {
        let slots = saved_piles();
        if has_run_it {
            let mut between = apart(&slots);
            load_piles(&mut between);
            between.save();
        }
        let mut game = whole(&slots, 3).migrating(merge).migrating(split);
        load_piles(&mut game);
        assert_eq!(
            ["rich", "poor", "far"].map(|key| game.get::<Pile>(key).unwrap().gold),
            [500, 1, 700]
        );
    }
}

#[test]
fn a_value_with_nothing_to_be_merged_into_is_kept() {
    let slots = Slots::in_memory();
    let mut between = apart(&slots);
    between
        .world
        .spawn((Placed::new("pile"), Place(1), Gold(1)));
    between.world.spawn((savestone::hecs::Saved, Gold(2)));
    between.save();
    let notes = whole(&slots, 3).migrating(merge).migrating(split).load();
    assert_eq!(notes.count_code(Code::UNKNOWN_TYPE), 1, "{notes}");
}

#[test]
fn values_are_split_and_merged_too() {
    let slots = Slots::in_memory();
    let mut released = Game::new(&slots, |_| Ok(()));
    released
        .saves
        .put(Key::new("pile"), &Pile { place: 1, gold: 5 })
        .unwrap();
    released.save();

    let place = Key::<Place>::new("pile").with_version(2);
    let mut between = Game::new(&slots, |_| Ok(())).migrating(split);
    assert_eq!(between.peek(place.clone()), Some(Place(1)));
    assert_eq!(between.peek(Key::new("gold")), Some(Gold(5)));
    between.load();
    assert_eq!(between.saves.get(place).unwrap(), Place(1));
    assert_eq!(
        between.saves.get(Key::<Gold>::new("gold")).unwrap(),
        Gold(5)
    );
    between.save();

    let mut last = Game::new(&slots, |_| Ok(()))
        .migrating(split)
        .migrating(merge);
    let pile = Key::<Pile>::new("pile").with_version(3);
    let peeked = last.peek(pile.clone());
    last.load();
    assert_eq!(peeked, last.saves.get(pile.clone()).ok());
    assert_eq!(
        last.saves.get(pile).unwrap(),
        Pile {
            place: 1,
            gold: 500
        }
    );
    assert!(!last.saves.contains(Key::<Gold>::new("gold")));
}

#[test]
fn a_split_that_panics_leaves_the_game_alone() {
    let mut game = whole(&saved_piles(), 2);
    game = game.migrating(|it| {
        _ = it.split("pile", 1, "gold", |_: Pile| -> (Pile, Option<Gold>) {
            panic!("torn")
        })
    });
    let error = game.try_load().unwrap_err();
    assert!(
        !error.touched_game() && error.to_string().contains("torn"),
        "{error}"
    );
}
