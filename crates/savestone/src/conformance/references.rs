//! Values that hold entities.

use savestone_runtime::{Engine, RuntimeError};

use super::{
    Harness,
    game::{Game, assert_mentions, assert_noted, mapped},
    play::{Entity, Health, Party, Play, Position, Quest, Target},
};
use crate::{Code, Error, SavedType};

pub(super) fn each_link_is_mapped_once_where_new_handles_overlap_the_saved<H: Harness>() {
    let names: Vec<_> = (0..12).map(|number| format!("n{number}")).collect();
    let next = |index: usize| &names[(index + 1) % names.len()];
    let mut game = Game::<H>::new();
    for name in &names {
        game.spawn(name);
    }
    for (index, name) in names.iter().enumerate() {
        game.point(name, next(index));
    }
    game.save("ring");

    for shift in 0..4 {
        let mut game = game.restart();
        for _ in 0..shift {
            game.spawn_unsaved("filler");
        }
        game.load("ring");
        for (index, name) in names.iter().enumerate() {
            assert_eq!(game.target(name).as_ref(), Some(next(index)));
        }
    }
}

pub(super) fn a_reference_to_an_unsaved_entity_is_reported_and_points_at_nothing<H: Harness>() {
    let mut game = Game::<H>::new();
    game.enter("town");
    game.spawn_unsaved("spark");
    game.point("guard", "spark");
    let saved = game.save("a");
    assert_noted(&saved.process.notes, Code::DANGLING_REFERENCE, "guard");

    for mut game in [game.restart(), game] {
        game.load("a");
        for _ in 0..8 {
            game.spawn_unsaved("filler");
        }
        assert_eq!(game.target("guard"), None);
    }
}

pub(super) fn references_survive_in_collections_and_as_map_keys<H: Harness>() {
    let mut game = Game::<H>::new();
    game.enter("town");
    let (hero, guard, cat) = (game.spawn("hero"), game.entity("guard"), game.entity("cat"));
    let party = Party {
        members: vec![Some(cat), None, Some(hero), Some(guard)],
        debts: [(guard, 5), (cat, 7), (hero, 9)].into(),
    };
    game.set("hero", party);
    game.leave("town");

    let mut game = game.resume().resume();
    game.enter("town");
    let [hero, guard, cat] = ["hero", "guard", "cat"].map(|name| game.entity(name));
    let party: Party<Entity<H>> = game.get("hero").unwrap();
    assert_eq!(party.members, [Some(cat), None, Some(hero), Some(guard)]);
    assert_eq!(party.debts, [(guard, 5), (cat, 7), (hero, 9)].into());
}

pub(super) fn a_persistent_id_finds_its_actor_again<H: Harness>() {
    let mut game = Game::<H>::new();
    game.enter("cave");
    let id = game.saves.manager().persistent_id(game.entity("chest"));
    let id = id.unwrap();
    game.leave("cave");
    let mut game = game.resume();
    assert_eq!(game.saves.manager().actor(id), None);
    game.enter("cave");
    assert_eq!(game.saves.manager().actor(id), Some(game.entity("chest")));
}

pub(super) fn a_cycle_across_regions_closes_when_both_are_back<H: Harness>() {
    let mut game = Game::<H>::new();
    game.enter("town");
    game.enter("cave");
    game.point("cat", "chest");
    game.point("chest", "cat");
    game.leave("cave");
    assert_eq!(game.target("cat"), None);
    assert!(game.save("a").process.notes.is_clean());
    game.leave("town");

    for [first, second] in [["town", "cave"], ["cave", "town"]] {
        let mut game = game.resume();
        game.enter(first);
        let mut game = game.resume();
        game.enter(second);
        assert_eq!(game.target("cat").as_deref(), Some("chest"));
        assert_eq!(game.target("chest").as_deref(), Some("cat"));
    }
}

pub(super) fn a_reference_to_an_actor_destroyed_meanwhile_points_at_nothing<H: Harness>() {
    let mut game = Game::<H>::new();
    game.enter("town");
    game.spawn("mouse");
    game.point("cat", "mouse");
    game.leave("town");
    game.destroy("mouse");
    game.spawn("another mouse");

    for mut game in [game.resume(), game] {
        game.enter("town");
        assert_eq!(game.target("cat"), None);
    }
}

fn start_quest<H: Harness>(game: &mut Game<H>, giver: &str) {
    let quest = Quest(game.entity(giver));
    H::replace_holder(&mut game.world, |_| true, Some(quest));
}

fn quest_giver<H: Harness>(game: &Game<H>) -> Option<String> {
    game.name(H::all::<Quest<_>>(&game.world)[0].1.0)
}

pub(super) fn a_resource_keeps_its_reference_into_an_unloaded_region<H: Harness>() {
    let mut game = Game::<H>::new();
    game.enter("town");
    start_quest(&mut game, "guard");
    let mut game = game.resume();
    assert_eq!(quest_giver(&game).as_deref(), Some("guard"));

    game.leave("town");
    let mut game = game.resume();
    assert_eq!(quest_giver(&game), None);
    game.enter("town");
    assert_eq!(quest_giver(&game).as_deref(), Some("guard"));
}

pub(super) fn references_to_an_absent_actor_work_once_it_appears<H: Harness>() {
    let mut game = Game::<H>::new();
    H::place(&mut game.world, "friend", 1);
    game.spawn("dog");
    game.point("dog", "friend");
    start_quest(&mut game, "friend");

    let mut game = game.resume().resume();
    // No capture has seen this copy of the reference.
    let copy: Target<Entity<H>> = game.get("dog").unwrap();
    game.spawn("puppy");
    game.set("puppy", copy);
    H::place(&mut game.world, "friend", 1);
    game.tick();
    assert_eq!(game.target("dog").as_deref(), Some("friend"));
    assert_eq!(quest_giver(&game).as_deref(), Some("friend"));
    assert_eq!(game.target("puppy").as_deref(), Some("friend"));
}

pub(super) fn debug_builds_catch_a_forgotten_mapping<H: Harness>() {
    type Pair<H> = (Entity<H>, Vec<Entity<H>>);
    let forgetful = mapped::<H, Pair<H>>("pair", |(first, rest), map| (map(first), rest));
    for saved in [forgetful, "pair".into()] {
        let mut game = Game::<H>::new();
        game.register(saved);
        let hero = game.spawn("hero");
        game.set::<Pair<H>>("hero", (hero, vec![hero]));
        match game.session().save("a") {
            Err(Error::Runtime(error @ RuntimeError::UnmappedEntity { .. })) => {
                assert_mentions(&error, &["pair"]);
            }
            other => assert!(!cfg!(debug_assertions) && other.is_ok(), "{other:?}"),
        }
    }
}

pub(super) fn references_hold_among_more_actors_than_one_block_takes<H: Harness>() {
    const COUNT: u32 = 9_000;
    let mut game = Game::<H>::new();
    game.enter("field");
    let ring = H::Engine::spawn(&mut game.world, COUNT as usize);
    for (number, &actor) in (0..).zip(&ring) {
        let next = ring[((number + 1) % COUNT) as usize];
        H::set(&mut game.world, actor, Some(Health(number)));
        H::set(&mut game.world, actor, Some(Target(next)));
        let position = (number % 3 > 0).then(|| Position("field".into()));
        H::set(&mut game.world, actor, position);
    }
    game.leave("field");

    let mut game = game.resume();
    game.enter("field");
    let links = H::all::<Target<Entity<H>>>(&game.world);
    assert_eq!(links.len(), COUNT as usize);
    for (actor, Target(next)) in links {
        let Health(number) = H::get(&game.world, actor).unwrap();
        assert_eq!(
            H::get(&game.world, next),
            Some(Health((number + 1) % COUNT))
        );
    }
}

pub(super) fn region_data_keeps_its_reference_into_another_region<H: Harness>() {
    /// Is held by an unsaved entity, and belongs to the region that it names.
    type Landlord<H> = (String, Entity<H>);
    let mut game = Game::<H>::new();
    let saved = SavedType::with_entities("landlord", |(_, owner): &mut Landlord<H>, map| {
        *owner = map(*owner);
    });
    let registry = game.saves.register();
    registry
        .region_data(
            saved,
            |world, region, save| {
                let mut all = H::all::<Landlord<H>>(world);
                all.retain(|(_, (own, _))| own == region.as_str());
                all.iter().for_each(|(_, landlord)| save(landlord));
            },
            |world, region, landlord| {
                H::replace_holder(world, |(own, _)| own == region.as_str(), landlord);
            },
        )
        .unwrap();
    game.enter("town");
    game.enter("field");
    let landlord = ("field".to_owned(), game.entity("guard"));
    H::replace_holder(&mut game.world, |_| true, Some(landlord));
    game.leave("town");
    game.save("a");

    game.load("a");
    game.enter("town");
    let (_, (_, owner)) = H::all::<Landlord<H>>(&game.world).remove(0);
    assert_eq!(owner, game.entity("guard"));
}
