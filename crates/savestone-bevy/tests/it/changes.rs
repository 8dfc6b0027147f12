//! Between saves only the actors that have changed are looked at, with the outcome of a look at all.

use bevy_app::App;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use savestone::Slots;
use savestone_bevy::prelude::*;

use crate::game::{Health, Tag, app, find, frames, tags};

const REGIONS: [&str; 3] = ["a", "b", "c"];

/// The numbers pick among the tagged entities.
#[derive(Clone, Debug)]
enum Step {
    Enter(usize),
    Leave(usize),
    Frames(usize),
    /// Bevy drops its messages of removals, with no tick of the plugin.
    MissFrames,
    Save,
    Spawn {
        is_saved: bool,
    },
    Despawn(usize),
    Mark(usize, usize),
    Unmark(usize),
    Attach(usize, usize),
    Detach(usize),
    ToggleSaved(usize),
    ToggleDisabled(usize),
    Unplace(usize),
    Rekey(usize),
}

fn step() -> impl Strategy<Value = Step> {
    let (region, one) = (|| 0..REGIONS.len(), || 0..64_usize);
    prop_oneof![
        6 => region().prop_map(Step::Enter),
        4 => region().prop_map(Step::Leave),
        2 => (1..4_usize).prop_map(Step::Frames),
        1 => Just(Step::MissFrames),
        1 => Just(Step::Save),
        3 => any::<bool>().prop_map(|is_saved| Step::Spawn { is_saved }),
        2 => one().prop_map(Step::Despawn),
        4 => (one(), region()).prop_map(|(one, region)| Step::Mark(one, region)),
        1 => one().prop_map(Step::Unmark),
        5 => (one(), one()).prop_map(|(child, parent)| Step::Attach(child, parent)),
        3 => one().prop_map(Step::Detach),
        1 => one().prop_map(Step::ToggleSaved),
        1 => one().prop_map(Step::ToggleDisabled),
        1 => one().prop_map(Step::Unplace),
        1 => one().prop_map(Step::Rekey),
    ]
}

/// A game that locates its actors is looked at whole every time.
fn game(looks_at_all: bool) -> App {
    let mut game = app(&Slots::in_memory());
    game.add_region_builder(|world, region, _| {
        if let Some(index) = REGIONS.iter().position(|name| *name == region.as_str()) {
            for tag in (0..3).map(|number| 10 * index as u32 + number) {
                world.spawn((Placed::new(tag.to_string()), Tag(tag), Health(0)));
            }
        }
        Ok(())
    });
    game.configure_saves(|saves| {
        if looks_at_all {
            saves.register().locate_with(|_, _| None);
        }
        Ok(())
    });
    game
}

fn toggle<C: Component + Default>(mut entity: EntityWorldMut<'_>) {
    match entity.contains::<C>() {
        true => entity.remove::<C>(),
        false => entity.insert(C::default()),
    };
}

/// Says whether the step succeeded. `fresh` is a tag that nothing has had.
fn play(game: &mut App, step: &Step, fresh: u32) -> bool {
    let world = game.world_mut();
    let all = tags(world);
    let pick = |number: usize| all[number % all.len()].1;
    match *step {
        Step::Enter(at) => return world.with_saves(|it| it.enter_region(REGIONS[at])).is_ok(),
        Step::Leave(at) => return world.with_saves(|it| it.leave_region(REGIONS[at])).is_ok(),
        Step::Save => return world.save_game(SaveRequest::bytes()).is_ok(),
        Step::Frames(count) => frames(game, count),
        Step::MissFrames => (0..3).for_each(|_| world.clear_trackers()),
        Step::Spawn { is_saved: true } => drop(world.spawn((Saved, Tag(fresh), Health(fresh)))),
        Step::Spawn { is_saved: false } => drop(world.spawn(Tag(fresh))),
        _ if all.is_empty() => {}
        Step::Despawn(one) => drop(world.despawn(pick(one))),
        Step::Mark(one, at) => match world.get_mut::<InRegion>(pick(one)) {
            Some(mut marker) => marker.0 = REGIONS[at].into(),
            None => drop(
                world
                    .entity_mut(pick(one))
                    .insert(InRegion::new(REGIONS[at])),
            ),
        },
        Step::Unmark(one) => drop(world.entity_mut(pick(one)).remove::<InRegion>()),
        Step::Attach(child, parent) => {
            let up = |&one: &Entity| world.get(one).map(ChildOf::parent);
            if std::iter::successors(Some(pick(parent)), up).all(|one| one != pick(child)) {
                world.entity_mut(pick(child)).insert(ChildOf(pick(parent)));
            }
        }
        Step::Detach(one) => drop(world.entity_mut(pick(one)).remove::<ChildOf>()),
        Step::ToggleDisabled(one) => toggle::<Disabled>(world.entity_mut(pick(one))),
        // Level data may place its old tag again, so each of these takes a new one.
        Step::ToggleSaved(one) | Step::Unplace(one) | Step::Rekey(one) => {
            let mut entity = world.entity_mut(pick(one));
            entity.insert(Tag(fresh));
            match (step, entity.get_mut::<Placed>()) {
                (Step::Rekey(_), Some(mut placed)) => placed.0 = fresh.to_string().into(),
                (Step::ToggleSaved(_), None) => toggle::<Saved>(entity),
                _ => drop(entity.remove::<Placed>()),
            }
        }
    }
    true
}

/// Each entity's tag, its parent's, its marker, and whether it has an id.
fn state(game: &mut App) -> Vec<(Tag, Option<Tag>, Option<InRegion>, bool)> {
    let world = game.world_mut();
    let all = tags(world);
    let describe = |(tag, entity)| {
        let parent = world.get(entity).map(ChildOf::parent);
        let parent = parent.and_then(|it| world.get(it).copied());
        let marker = world.get(entity).cloned();
        let id = world.with_saves(|it| Ok(it.saves().manager().persistent_id(entity)));
        (tag, parent, marker, id.unwrap().is_some())
    };
    all.into_iter().map(describe).collect()
}

proptest! {
    #![proptest_config(Config {
        cases: 150,
        rng_seed: RngSeed::Fixed(17),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn any_game_goes_as_if_all_actors_were_looked_at(steps in prop::collection::vec(step(), 60)) {
        let (mut watched, mut whole) = (game(false), game(true));
        let ending = (0..REGIONS.len()).map(Step::Leave).chain((0..REGIONS.len()).map(Step::Enter));
        for (fresh, step) in (100..).zip(steps.into_iter().chain(ending)) {
            prop_assert_eq!(play(&mut watched, &step, fresh), play(&mut whole, &step, fresh));
            prop_assert_eq!(state(&mut watched), state(&mut whole), "after {:?}", step);
        }
    }
}

/// A game that has ticked a while, and stores health 40 for the absent actor `chest`.
fn with_waiting_record() -> App {
    let slots = Slots::in_memory();
    let mut first = app(&slots);
    first
        .world_mut()
        .spawn((Placed::new("chest"), Tag(1), Health(40)));
    first.world_mut().save_game("slot").unwrap();
    let mut game = app(&slots);
    game.world_mut().load_game("slot").unwrap();
    frames(&mut game, 3);
    game
}

fn assert_gets_the_record(game: &mut App) {
    game.update();
    let chest = find(game.world_mut(), 1);
    assert_eq!(game.world().get(chest), Some(&Health(40)));
}

#[test]
fn an_actor_whose_key_is_changed_in_place_gets_that_record() {
    #[derive(Component)]
    #[component(storage = "SparseSet")]
    struct Asleep;

    for variant in 0..3 {
        let mut game = with_waiting_record();
        let pooled = game.world_mut().spawn((Placed::new("pooled"), Tag(2))).id();
        match variant {
            0 => {}
            1 => drop(game.world_mut().entity_mut(pooled).insert(Disabled)),
            // This makes every query go row by row.
            _ => game.world_mut().register_disabling_component::<Asleep>(),
        }
        frames(&mut game, 3);
        game.world_mut().get_mut::<Placed>(pooled).unwrap().0 = "chest".into();
        assert_gets_the_record(&mut game);
    }
}

#[test]
fn a_placed_entity_that_becomes_an_actor_later_gets_its_record() {
    for loads_between in [false, true] {
        let mut game = with_waiting_record();
        let mut chest = game.world_mut().spawn((Placed::new("chest"), Tag(2)));
        let chest = chest.remove::<Saved>().id();
        if loads_between {
            game.world_mut().load_game("slot").unwrap();
        }
        frames(&mut game, 3);
        assert_eq!(game.world().get::<Health>(chest), None);
        game.world_mut().entity_mut(chest).insert(Saved);
        assert_gets_the_record(&mut game);
    }
}

#[test]
fn a_save_sees_a_key_that_was_changed_without_a_change_tick() {
    let mut game = with_waiting_record();
    let pooled = game.world_mut().spawn((Placed::new("pooled"), Tag(2))).id();
    frames(&mut game, 3);
    let mut placed = game.world_mut().get_mut::<Placed>(pooled).unwrap();
    placed.bypass_change_detection().0 = "chest".into();
    game.world_mut().save_game("slot").unwrap();
    assert_eq!(game.world().get(pooled), Some(&Health(40)));
}
