//! Resetting, forgetting and listing regions, and entering one that does not fit.

use savestone::{
    Code, Slots, Visit,
    hecs::{InRegion, Placed, Saved},
};
use serde::{Deserialize, Serialize};

use crate::game::{Game, Gold, Place, level, said};

/// The dungeon is looted. Its sword is in town, and the town's dog is in it.
fn looted() -> Game {
    let mut game = Game::new(&Slots::in_memory(), |registry| {
        level(registry, "town", |world| {
            _ = world.spawn((Placed::new("dog"), Gold(0)))
        });
        level(registry, "dungeon", |world| {
            world.spawn_batch(["chest", "boss", "sword"].map(|key| (Placed::new(key), Gold(100))));
        });
        registry.add_region_builder(|world, region, visit| {
            world.spawn_batch(
                (region.as_str() == "dungeon" && visit == Visit::First)
                    .then_some((Saved, Place(0))),
            );
            Ok(())
        });
        registry
            .component::<Gold>("gold")?
            .component::<Place>("place")
            .map(drop)
    });
    game.enter("town");
    game.enter("dungeon");
    for key in ["chest", "sword", "dog"] {
        game.set(key, Gold(5));
    }
    game.world
        .query_mut::<&mut Place>()
        .into_iter()
        .for_each(|rat| rat.0 = 9);
    game.destroy("boss");
    game.set("sword", InRegion::new("town"));
    game.set("dog", InRegion::new("dungeon"));
    game
}

fn gold(game: &mut Game) -> [Option<u32>; 4] {
    ["chest", "boss", "sword", "dog"].map(|key| game.get::<Gold>(key).map(|it| it.0))
}

fn listed(game: &Game) -> Vec<(String, Option<usize>)> {
    let regions = game.saves.manager().regions().into_iter();
    regions
        .map(|it| (it.name.to_string(), it.stored_actors))
        .collect()
}

#[test]
fn a_reset_region_is_as_authored_and_its_wanderers_are_accounted_for() {
    for unloaded in [&[][..], &["dungeon"], &["dungeon", "town"]] {
        let mut game = looted();
        unloaded.iter().for_each(|region| game.leave(region));
        let notes = game.session().reset_region("dungeon").unwrap().notes;
        let report = said(&notes, Code::REGION_RESET);
        for part in [
            "\"dog\": has wandered in",
            "\"sword\": has wandered out",
            "without a key",
        ] {
            assert!(report.contains(part), "{report}");
        }
        for _ in 0..2 {
            game.enter("town");
            game.enter("dungeon");
            assert_eq!(
                gold(&mut game),
                [Some(100), Some(100), Some(5), Some(5)],
                "{unloaded:?}"
            );
            assert_eq!(
                (game.all::<Gold>().len(), game.all::<Place>()),
                (4, vec![Place(0)])
            );
            game.save();
            game.load();
        }
    }
}

#[test]
fn a_forgotten_region_is_gone_from_the_list_and_its_visitors_go_home() {
    let mut game = looted();
    game.leave("dungeon");
    assert_eq!(
        listed(&game),
        [("dungeon".into(), Some(3)), ("town".into(), None)]
    );
    let notes = game.session().forget_region("dungeon").unwrap().notes;
    assert!(said(&notes, Code::REGION_RESET).contains("\"dog\": had wandered in"));
    game.save();
    game.load();
    assert_eq!(listed(&game), [("town".into(), None)]);
    assert_eq!(gold(&mut game), [None, None, Some(5), Some(0)]);
}

#[test]
fn the_global_region_is_neither_reset_nor_forgotten() {
    let mut game = looted();
    assert!(game.session().reset_region("").is_err() && game.session().forget_region("").is_err());
}

#[test]
fn best_effort_opens_a_region_less_the_shelf_that_holds_a_removed_variant() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    enum Released {
        Jam,
        Ham,
    }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    enum Patched {
        Jam,
    }
    let slots = Slots::in_memory();
    let mut released = Game::new(&slots, |it| it.component::<Released>("shelf").map(drop));
    released.enter("larder");
    let shelves = [Released::Jam, Released::Ham, Released::Jam];
    released
        .world
        .spawn_batch(shelves.map(|shelf| (Saved, InRegion::new("larder"), shelf)));
    released.leave("larder");
    released.save();

    let mut patched = Game::new(&slots, |it| it.component::<Patched>("shelf").map(drop));
    patched.load();
    assert!(patched.session().enter_region("larder").is_err());
    let report = patched
        .session()
        .enter_region_best_effort("larder")
        .unwrap();
    assert!(!report.is_complete() && report.notes.to_string().contains("Ham"));
    assert_eq!(patched.all::<Patched>(), [Patched::Jam, Patched::Jam]);

    // The shelf is carried, for a build that can read it.
    patched.session().save("later").unwrap();
    released.session().load("later").unwrap();
    assert!(released.all::<Released>().contains(&Released::Ham));
}

#[test]
fn a_loaded_region_is_not_reset_under_an_actor_that_nothing_would_place_again() {
    let mut game = looted();
    let player = (Placed::new("player"), InRegion::new("dungeon"), Gold(77));
    game.world.spawn(player);
    let error = game.session().reset_region("dungeon").unwrap_err();
    assert!(error.to_string().contains("\"player\""), "{error}");
    assert_eq!(game.get("chest"), Some(Gold(5)));

    game.set("player", InRegion::new("town"));
    game.session().reset_region("dungeon").unwrap();
    assert_eq!(
        ["player", "chest"].map(|key| game.get(key)),
        [Some(Gold(77)), Some(Gold(100))]
    );
}
