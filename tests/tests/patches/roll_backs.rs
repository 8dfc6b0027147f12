//! A save that holds both the old and the new name of something.

use savestone::{
    Code, Key, Migrations, Slots,
    format::{ReadOptions, SaveGame, WriteOptions},
    hecs::{InRegion, Placed, Saved},
};

use crate::game::{Game, Gold, Place, level, said};

/// A build whose one region has a chest under `key`, and a rat without one.
fn build(slots: &Slots, region: &'static str, key: &'static str) -> Game {
    Game::new(slots, |registry| {
        level(registry, region, move |world| {
            world.spawn((Placed::new(key), Gold(100)));
            world.spawn((Saved, Place(0)));
        });
        registry
            .component::<Gold>("gold")?
            .component::<Place>("place")
            .map(drop)
    })
}

fn redirect(migrations: &mut Migrations) {
    migrations
        .rename_region("cave", "grotto")
        .rename_save_key("cave/chest", "grotto/chest");
}

/// Plays an evening in `region`, and ends it inside or outside.
fn visit(mut game: Game, region: &str, rat: i32, stays: bool) {
    game.load();
    game.enter(region);
    game.world
        .query_mut::<&mut Place>()
        .into_iter()
        .filter(|it| it.0 == 0)
        .for_each(|it| it.0 = rat);
    if !stays {
        game.leave(region);
    }
    game.save();
}

/// The first release, in which the player has looted the chest and chased the rat.
fn looted(key: &'static str) -> Slots {
    let slots = Slots::in_memory();
    let mut game = build(&slots, "cave", key);
    game.enter("cave");
    game.set(key, Gold(40));
    game.world
        .query_mut::<&mut Place>()
        .into_iter()
        .for_each(|it| it.0 = 1);
    game.leave("cave");
    game.save();
    slots
}

/// Checks that the original has won for good, and that the evening's rat can still be reached.
fn assert_original_wins(slots: &Slots, key: &'static str, aside: &str) {
    for round in 0..2 {
        let mut game = build(slots, "grotto", key).migrating(redirect);
        let report = said(&game.load(), Code::SET_ASIDE);
        assert_eq!(report.contains(aside), round == 0, "{report}");
        game.enter("grotto");
        assert_eq!(
            (game.all::<Gold>(), game.all::<Place>()),
            (vec![Gold(40)], vec![Place(1)])
        );
        game.save();
        game.enter(aside);
        assert!(game.all::<Place>().contains(&Place(2)));
    }
}

#[test]
fn after_a_roll_back_the_renamed_region_wins_and_the_other_is_kept() {
    for (old_key, new_key) in [("cave/chest", "grotto/chest"), ("chest", "chest")] {
        for stays in [false, true] {
            let slots = looted(old_key);
            visit(
                build(&slots, "grotto", new_key).migrating(redirect),
                "grotto",
                0,
                false,
            );
            visit(build(&slots, "cave", old_key), "cave", 2, stays);
            assert_original_wins(&slots, new_key, "cave (set aside)");
        }
    }
}

#[test]
fn with_a_redirect_that_comes_a_patch_late_the_old_region_wins() {
    for (old_key, new_key) in [("cave/chest", "grotto/chest"), ("chest", "chest")] {
        for stays in [false, true] {
            let slots = looted(old_key);
            visit(build(&slots, "grotto", new_key), "grotto", 2, stays);
            assert_original_wins(&slots, new_key, "grotto (set aside)");
        }
    }
}

#[test]
fn a_placed_actor_who_stood_in_the_copy_that_lost_is_in_the_one_that_won() {
    let slots = looted("chest");
    visit(
        build(&slots, "grotto", "chest").migrating(redirect),
        "grotto",
        0,
        false,
    );
    let mut older = build(&slots, "cave", "chest");
    older.load();
    older.world.spawn((Placed::new("hero"), Gold(7)));
    older.enter("cave");
    older.session().tick();
    older.set("hero", InRegion::new("cave"));
    older.save();

    let mut game = build(&slots, "grotto", "chest").migrating(redirect);
    game.world.spawn((Placed::new("hero"),));
    game.load();
    assert_eq!(
        (game.get("hero"), game.get("hero")),
        (Some(Gold(7)), Some(InRegion::new("grotto")))
    );
    assert_eq!(game.get("chest"), Some(Gold(40)));
}

fn put(slots: &Slots, name: &'static str, gold: u32, migrate: fn(&mut Migrations)) {
    let mut game = Game::new(slots, |_| Ok(())).migrating(migrate);
    game.try_load()
        .map(drop)
        .or_else(|it| it.is_missing().then_some(()).ok_or(it))
        .unwrap();
    game.saves.put(Key::new(name), &gold).unwrap();
    game.save();
}

fn rename_purse(migrations: &mut Migrations) {
    migrations.rename_type("wallet", "purse");
}

/// The purse, the value that was set aside under `aside`, and the report.
fn purse(slots: &Slots, aside: &'static str, migrate: fn(&mut Migrations)) -> (u32, u32, String) {
    let mut game = Game::new(slots, |_| Ok(()))
        .migrating(rename_purse)
        .migrating(migrate);
    let report = said(&game.load(), Code::SET_ASIDE);
    let get = |name| game.saves.get(Key::new(name)).unwrap();
    assert_eq!(game.peek(Key::new("purse")), Some(get("purse")));
    (get("purse"), get(aside), report)
}

#[test]
fn of_a_value_under_two_names_the_one_that_was_written_last_wins() {
    let rolled_back = Slots::in_memory();
    put(&rolled_back, "purse", 20, rename_purse);
    put(&rolled_back, "wallet", 900, |_| ());
    let (won, lost, report) = purse(&rolled_back, "purse (set aside)", |_| ());
    assert!(
        (won, lost) == (900, 20) && report.contains("an older build"),
        "{won} {report}"
    );

    let late = Slots::in_memory();
    put(&late, "wallet", 20, |_| ());
    put(&late, "purse", 900, |_| ());
    let (won, lost, report) = purse(&late, "wallet (set aside)", |_| ());
    assert!(
        (won, lost) == (900, 20) && report.contains("before the redirect"),
        "{won} {report}"
    );
}

#[test]
fn where_the_save_cannot_tell_the_game_chooses() {
    let folder = tempfile::tempdir().unwrap();
    let slots = Slots::in_dir(&folder);
    put(&slots, "purse", 20, |_| ());
    put(&slots, "wallet", 900, |_| ());
    // Release 0.1.0 wrote no history, and no note of its redirects.
    let file = folder.path().join("slot.sav");
    let mut save = SaveGame::from_bytes(
        std::fs::read(&file).unwrap().into(),
        &ReadOptions::default(),
    )
    .unwrap();
    save.stored_history = None;
    std::fs::write(&file, save.to_bytes(&WriteOptions::default()).unwrap()).unwrap();

    let (won, _, report) = purse(&slots, "wallet (set aside)", |_| ());
    assert!(won == 20 && report.contains("`prefer_name`"), "{report}");
    assert_eq!(
        purse(&slots, "purse (set aside)", |it| _ =
            it.prefer_name("wallet"))
        .0,
        900
    );
}

#[test]
fn of_a_component_under_two_names_the_one_that_was_written_last_wins() {
    for (first, last) in [("coins", "gold"), ("gold", "coins")] {
        let slots = Slots::in_memory();
        let named =
            |name: &'static str| Game::new(&slots, |it| it.component::<Gold>(name).map(drop));
        let mut game = named(first);
        game.world.spawn((Placed::new("hero"), Gold(20)));
        game.world.spawn((Saved, Gold(3)));
        game.save();
        game = named(last);
        game.world.spawn((Placed::new("hero"), Gold(900)));
        game.load();
        game.save();

        game = named("coins").migrating(|it| _ = it.rename_type("gold", "coins"));
        game.world.spawn((Placed::new("hero"),));
        let report = said(&game.load(), Code::SET_ASIDE);
        assert!(report.contains(&format!("{first} (set aside)")), "{report}");
        assert_eq!(
            (game.get("hero"), game.all::<Gold>().len()),
            (Some(Gold(900)), 2)
        );
    }
}
