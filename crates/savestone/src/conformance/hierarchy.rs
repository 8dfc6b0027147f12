//! Parents and children.

use savestone_runtime::Relation;

use super::{
    Harness,
    game::Game,
    play::{Health, Play, World},
};

pub(super) fn saved_children_come_back_in_order_with_no_link_to_a_filler<H: Harness>() {
    let mut game = Game::<H>::new();
    for name in ["second", "parent", "first"] {
        game.spawn(name);
    }
    game.spawn_unsaved("glow");
    for child in ["first", "glow", "second"] {
        game.attach(child, "parent");
    }
    game.save("a");
    game.destroy("parent");
    assert!(game.names().is_empty());
    let fillers: Vec<_> = (0..6).map(|_| game.spawn_unsaved("filler")).collect();

    game.load("a");
    assert_eq!(game.children("parent"), ["first", "second"]);
    H::hierarchy().for_each(&game.world, &mut |child, parent| {
        assert!(!fillers.contains(&child) && !fillers.contains(&parent));
    });
    assert!(fillers.iter().all(|&filler| game.name(filler).is_some()));
}

pub(super) fn children_are_unloaded_with_their_parent_whatever_their_marker<H: Harness>() {
    let mut game = Game::<H>::new();
    game.enter("town");
    game.enter("field");
    game.spawn_in("field", "helmet");
    game.spawn("feather");
    game.attach("helmet", "guard");
    game.attach("feather", "helmet");
    game.leave("field");
    assert_eq!(game.names(), ["cat", "feather", "guard", "helmet"]);
    game.leave("town");
    assert!(game.names().is_empty());

    let mut game = game.resume();
    game.enter("town");
    assert_eq!(game.children("guard"), ["helmet"]);
    assert_eq!(game.children("helmet"), ["feather"]);
}

pub(super) fn an_actor_below_an_unsaved_child_is_not_lost_with_its_region<H: Harness>() {
    let mut game = Game::<H>::new();
    game.enter("town");
    game.spawn_unsaved("hand");
    game.spawn("spear");
    game.set("spear", Health(4));
    game.attach("hand", "guard");
    game.attach("spear", "hand");
    game.leave("town");
    assert!(game.names().is_empty());

    game.enter("town");
    assert_eq!(game.get("spear"), Some(Health(4)));
}

fn shelf<H: Harness>(world: &mut World<H>, region: &str) {
    if region == "shop" {
        let (shelf, board) = (H::place(world, "shelf", 1), H::spawn_unsaved(world));
        let [jar, cup, pot] = ["jar", "cup", "pot"].map(|name| H::place(world, name, 1));
        for (child, parent) in [(jar, shelf), (cup, shelf), (board, shelf), (pot, board)] {
            H::hierarchy().link(world, child, parent);
        }
    }
}

pub(super) fn saved_links_replace_those_of_level_data<H: Harness>() {
    let mut game = Game::<H>::new().with_level(shelf::<H>);
    game.enter("shop");
    game.attach("jar", "shelf");
    game.leave("shop");
    game.enter("shop");
    assert_eq!(game.children("shelf"), ["", "cup", "jar"]);

    game.detach("cup");
    game.leave("shop");
    game.enter("shop");
    assert_eq!(game.children("shelf"), ["", "jar"]);
    let board = H::children(&game.world, game.entity("shelf"))[0];
    assert_eq!(H::children(&game.world, board), [game.entity("pot")]);
}

pub(super) fn placed_children_that_were_taken_off_outlive_their_parent<H: Harness>() {
    let mut game = Game::<H>::new().with_level(shelf::<H>);
    game.enter("shop");
    game.detach("cup");
    game.detach("pot");
    game.destroy("shelf");
    game.leave("shop");
    game.enter("shop");
    assert_eq!(game.names(), ["cup", "pot"]);
}
