//! Level patches that reach old saves.

use savestone::{
    SaveRequest, Slots,
    hecs::{InRegion, Placed},
};

use crate::game::{Game, Gold, Place, level};

/// The boats are at `x` in the region `home`.
fn build(slots: &Slots, home: &'static str, x: i32) -> Game {
    Game::new(slots, |registry| {
        level(registry, home, move |world| {
            for key in ["untouched", "pushed", "robbed", "towed"] {
                world.spawn((Placed::new(key), Place(x), Gold(x as u32)));
            }
        });
        registry
            .follow_level_data()
            .component::<Gold>("gold")?
            .component::<Place>("place")
            .map(drop)
    })
}

fn played(stays: bool) -> Slots {
    let slots = Slots::in_memory();
    let mut game = build(&slots, "shore", 1);
    game.enter("shore");
    game.enter("sea");
    game.set("pushed", Place(50));
    game.set("towed", InRegion::new("sea"));
    let robbed = game.find("robbed").unwrap();
    game.world.remove_one::<Gold>(robbed).unwrap();
    if !stays {
        game.leave("shore");
    }
    game.save();
    slots
}

fn boats(game: &mut Game) -> [(Option<i32>, Option<u32>); 3] {
    ["untouched", "pushed", "robbed"].map(|key| {
        (
            game.get::<Place>(key).map(|it| it.0),
            game.get::<Gold>(key).map(|it| it.0),
        )
    })
}

fn at(x: i32) -> [(Option<i32>, Option<u32>); 3] {
    [
        (Some(x), Some(x as u32)),
        (Some(50), Some(x as u32)),
        (Some(x), None),
    ]
}

#[test]
fn what_the_player_has_not_changed_follows_each_patch() {
    for stays in [false, true] {
        let slots = played(stays);
        for x in [2, 3] {
            let mut game = build(&slots, "shore", x);
            assert!(game.load().is_clean());
            game.enter("shore");
            assert_eq!(boats(&mut game), at(x));
            // Outside its home it needs its whole record, since no level data makes it there.
            assert_eq!(
                (game.get("towed"), game.get("towed")),
                (Some(Place(1)), Some(Gold(1)))
            );
            game.save();
        }
    }
}

#[test]
fn an_actor_follows_its_level_data_to_another_region() {
    for (stays, enters_old_home) in [(false, false), (false, true), (true, true)] {
        let slots = played(stays);
        for _ in 0..2 {
            let mut game = build(&slots, "harbour", 2);
            game.load();
            if enters_old_home {
                game.enter("shore");
            }
            game.enter("harbour");
            assert_eq!(boats(&mut game), at(2), "{stays} {enters_old_home}");
            game.leave("harbour");
            game.leave("shore");
            game.save();
        }
    }
}

#[test]
fn a_build_without_one_of_the_types_or_without_the_option_loses_nothing() {
    let slots = played(true);
    let mut plain = Game::new(&slots, |registry| {
        level(registry, "shore", |world| {
            world.spawn_batch(
                ["untouched", "pushed", "robbed"].map(|key| (Placed::new(key), Place(1))),
            );
        });
        registry
            .follow_level_data()
            .component::<Place>("place")
            .map(drop)
    });
    plain.load();
    plain.save();
    let mut game = build(&slots, "shore", 2);
    game.load();
    assert_eq!(boats(&mut game), at(2));

    let mut older = Game::new(&slots, |registry| {
        level(registry, "shore", |world| {
            world.spawn_batch(
                ["untouched", "pushed", "robbed"].map(|key| (Placed::new(key), Place(1), Gold(1))),
            );
        });
        registry
            .component::<Gold>("gold")?
            .component::<Place>("place")
            .map(drop)
    });
    older.load();
    assert_eq!(boats(&mut older), at(1));
}

#[test]
fn without_the_option_an_untouched_actor_stays_as_it_was_saved() {
    let slots = Slots::in_memory();
    let [mut released, mut patched] = [1, 2].map(|x| {
        Game::new(&slots, |registry| {
            level(registry, "shore", move |world| {
                _ = world.spawn((Placed::new("boat"), Place(x)))
            });
            registry.component::<Place>("place").map(drop)
        })
    });
    released.enter("shore");
    released.save();
    patched.load();
    assert_eq!(patched.get("boat"), Some(Place(1)));
}

#[test]
fn untouched_actors_cost_little_more_than_their_keys() {
    let size = |has_components: bool, follows: bool| {
        let mut game = Game::new(&Slots::in_memory(), |registry| {
            level(registry, "forest", move |world| {
                for tree in 0..5000_u32 {
                    let (entity, noise) = (
                        world.spawn((Placed::new(format!("tree {tree}")),)),
                        tree.wrapping_mul(2_654_435_761),
                    );
                    if has_components {
                        world
                            .insert(entity, (Place(noise as i32 >> 1), Gold(noise)))
                            .unwrap();
                    }
                }
            });
            if follows {
                registry.follow_level_data();
            }
            registry
                .component::<Gold>("gold")?
                .component::<Place>("place")
                .map(drop)
        });
        game.enter("forest");
        game.session()
            .save(SaveRequest::bytes())
            .unwrap()
            .bytes
            .len()
    };
    let (keys, following, whole) = (size(false, false), size(true, true), size(true, false));
    assert!(
        following < keys + 1000 && whole > keys + 40_000,
        "{keys} {following} {whole}"
    );
}
