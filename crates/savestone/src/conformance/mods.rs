//! Content that comes and goes, and names that a patch changes.

use serde::{Deserialize, Serialize};

use super::{
    Harness,
    game::{Game, assert_noted, level, mapped},
    play::{Entity, Health, Play, Sword, Tiles},
};
use crate::{Code, Content, Slots};

/// The mod's component.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Curse<Entity> {
    power: u32,
    victim: Option<Entity>,
}

/// The mod curses the chest, and places an altar and an idol.
fn modded<H: Harness>(slots: Slots) -> Game<H> {
    let mut game = Game::<H>::on(slots).with_level(|world, region| {
        level::<H>(world, region);
        if region == "cave" {
            let (altar, idol) = (H::place(world, "altar", 5), H::place(world, "idol", 5));
            for (cursed, _) in H::all::<Sword>(world) {
                H::set(world, cursed, Some(curse::<H>(1, None)));
            }
            H::set(world, altar, Some(curse::<H>(1, Some(idol))));
        }
    });
    game.register(mapped::<H, Curse<_>>("hexes.curse", |curse, map| Curse {
        victim: curse.victim.map(map),
        ..curse
    }));
    game.saves.info_mut().content = vec![Content::new("hexes", "1.2")];
    game
}

fn curse<H: Harness>(power: u32, victim: Option<Entity<H>>) -> Curse<Entity<H>> {
    Curse { power, victim }
}

fn cursed_save<H: Harness>() -> Game<H> {
    let mut game = modded::<H>(Slots::in_memory());
    game.enter("cave");
    game.enter("town");
    game.spawn("witch");
    game.set("witch", curse::<H>(3, Some(game.entity("altar"))));
    game.set("guard", curse::<H>(4, Some(game.entity("cat"))));
    game.set("altar", curse::<H>(5, Some(game.entity("witch"))));
    game.remove::<Curse<Entity<H>>>("chest");
    game.destroy("idol");
    game.save("a");
    game
}

pub(super) fn a_mod_that_returns_finds_its_data_and_references_whole<H: Harness>() {
    let mut game = cursed_save::<H>();
    let mut plain = game.restart();
    plain.spawn_unsaved("filler");
    let loaded = plain.load("a");
    assert_noted(loaded.notes(), Code::MISSING_CONTENT, "hexes");
    assert_noted(loaded.notes(), Code::UNKNOWN_TYPE, "hexes.curse");
    let mut plain = plain.resume();
    plain.move_to("guard", "field");
    plain.set("guard", Health(7));
    for region in ["town", "cave"] {
        plain.leave(region);
        plain.enter(region);
    }
    plain.resume().save("b");

    assert!(!game.load("b").notes().has_warnings());
    game.enter("field");
    assert_eq!(game.get("guard"), Some(Health(7)));
    for (holder, power, victim) in [
        ("witch", 3, "altar"),
        ("guard", 4, "cat"),
        ("altar", 5, "witch"),
    ] {
        let whole = curse::<H>(power, Some(game.entity(victim)));
        assert_eq!(game.get(holder), Some(whole), "the curse of {holder}");
    }
    assert_eq!(
        game.holders::<Curse<Entity<H>>>(),
        ["altar", "guard", "witch"]
    );
    assert!(!game.names().contains(&"idol".to_owned()));
}

pub(super) fn a_mods_data_goes_with_an_actor_destroyed_in_its_absence<H: Harness>() {
    let mut game = cursed_save::<H>();
    let mut plain = game.restart();
    plain.load("a");
    plain.destroy("witch");
    plain.spawn("stranger");
    plain.save("b");

    game.load("b");
    assert_eq!(game.holders::<Curse<Entity<H>>>(), ["altar", "guard"]);
    let curse: Curse<Entity<H>> = game.get("altar").unwrap();
    assert_eq!(game.name(curse.victim.unwrap()), None);
}

pub(super) fn purging_drops_a_mods_data_from_live_and_unloaded_regions<H: Harness>() {
    let mut game = cursed_save::<H>();
    let mut plain = game.restart();
    plain.load("a");
    plain.leave("town");
    plain.saves.purge("hexes.curse").unwrap();
    plain.save("b");

    game.load("b");
    game.enter("town");
    assert_eq!(game.get::<Curse<Entity<H>>>("witch"), None);
    assert_eq!(game.get::<Curse<Entity<H>>>("guard"), None);
}

pub(super) fn unknown_links_and_region_data_are_carried<H: Harness>() {
    let mut game = Game::<H>::new();
    game.enter("cave");
    game.attach("q", "chest");
    game.attach("p", "chest");
    Game::<H>::set_tiles(&mut game.world, "cave", Some(Tiles(vec![8])));
    game.save("a");

    let mut bare = Game::<H>::bare(game.saves.slots());
    bare.load("a");
    bare.leave("cave");
    bare.enter("cave");
    let game = bare.resume();
    assert_eq!(game.children("chest"), ["q", "p"]);
    assert_eq!(game.tiles("cave"), Some(vec![8]));
}

pub(super) fn redirects_follow_a_renamed_region_key_and_component<H: Harness>() {
    let mut game = Game::<H>::new();
    game.enter("cave");
    game.set("chest", Health(4));
    game.remove::<Health>("q");
    game.destroy("p");
    game.spawn_in("cave", "bat");
    game.leave("cave");
    game.save("a");

    let mut patched = Game::<H>::bare(game.saves.slots()).with_level(|world, region| {
        if region == "mine" {
            for key in ["crate", "coin", "q"] {
                H::place(world, key, 10);
            }
        }
    });
    patched.register::<Health>("life".into());
    let migrations = patched.saves.register().migrations();
    migrations.rename_region("cave", "mine");
    migrations.rename_type("health", "life");
    migrations
        .rename_save_key("chest", "crate")
        .rename_save_key("p", "coin");
    patched.load("a");
    patched.save("b");
    patched.load("b");
    patched.enter("mine");
    // A name is a saved component, so the actors keep their names from before the patch.
    assert_eq!(patched.names(), ["bat", "chest", "q"]);
    assert_eq!(patched.get("chest"), Some(Health(4)));
    assert_eq!(patched.get::<Health>("q"), None);
    let labels = H::labels(&patched.world, patched.entity("bat"));
    assert_eq!(labels.region, Some("mine".into()));
}

pub(super) fn a_record_can_move_and_then_wait_while_a_mod_is_away<H: Harness>() {
    let mut game = cursed_save::<H>();
    let mut plain = game.restart();
    plain.load("a");
    plain.move_to("chest", "field");
    plain.leave("cave");
    plain.enter("field");
    plain.move_to("chest", "cave");
    plain.leave("field");
    plain.save("b");

    let mut chestless = game.restart().with_level(|_, _| {});
    chestless.load("b");
    chestless.enter("cave");
    chestless.save("c");

    game.load("c");
    assert_eq!(game.get("chest"), Some(Sword));
    assert_eq!(game.get::<Curse<Entity<H>>>("chest"), None);
}
