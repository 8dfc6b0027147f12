//! Worlds with many regions, live and unloaded.

use hecs::{Entity, World};
use savestone::{
    LoadRequest, SaveRequest, Saves, Slots,
    format::WriteOptions,
    hecs::{Hecs, Placed, Saved},
    runtime::Host,
    serial::ImportReport,
};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct Gold(u32);

fn game() -> (Saves<Hecs>, World) {
    let mut saves = Saves::<Hecs>::new(Slots::in_memory());
    let registry = saves.register().component::<Gold>("gold").unwrap();
    registry.on_build_region(|world, region, _| {
        if let Ok(number) = region.as_str().parse() {
            world.spawn((Placed::new(format!("chest {number}")), Gold(number)));
            world.spawn((Saved, Gold(1000 + number)));
        }
        Ok(())
    });
    (saves, World::new())
}

fn gold(world: &mut World) -> Vec<u32> {
    let mut all: Vec<_> = (world.query_mut::<&Gold>().into_iter().map(|it| it.0)).collect();
    all.sort_unstable();
    all
}

fn destroy(world: &mut World, amount: u32) {
    let all = world.query_mut::<(Entity, &Gold)>();
    let (entity, _) = all.into_iter().find(|(_, gold)| gold.0 == amount).unwrap();
    world.despawn(entity).unwrap();
}

#[test]
fn a_load_of_many_live_regions_gives_each_its_own_actors_and_nothing_else() {
    const REGIONS: u32 = 70;
    let (mut saves, mut world) = game();
    for number in 0..REGIONS {
        saves
            .with(&mut world)
            .enter_region(number.to_string())
            .unwrap();
    }
    destroy(&mut world, 40);
    let (saved, expected) = (
        saves.with(&mut world).save(SaveRequest::bytes()),
        gold(&mut world),
    );
    let request = LoadRequest::bytes(saved.unwrap().bytes);
    saves.with(&mut world).load(request).unwrap();
    assert_eq!(gold(&mut world), expected);
    // `Saved`, `Gold`, and `Placed` for some.
    let extra = |it: hecs::EntityRef<'_>| it.len() - usize::from(it.has::<Placed>());
    assert!(world.iter().all(|entity| extra(entity) == 2));

    for number in 0..REGIONS {
        saves
            .with(&mut world)
            .leave_region(number.to_string())
            .unwrap();
        let stays = |gold: &u32| gold % 1000 > number;
        assert_eq!(
            gold(&mut world),
            Vec::from_iter(expected.iter().copied().filter(stays))
        );
    }
}

#[test]
fn what_happens_while_a_save_is_written_goes_into_the_next_one_alone() {
    let (mut saves, mut world) = game();
    let visit = |saves: &mut Saves<Hecs>, world: &mut World, name: &str, destroyed| {
        saves.with(world).enter_region(name).unwrap();
        Option::into_iter(destroyed).for_each(|amount| destroy(world, amount));
        saves.with(world).leave_region(name).unwrap();
    };
    let capture = |saves: &mut Saves<Hecs>, world: &mut World| {
        let manager = saves.manager_mut();
        let save = manager.start_save(None);
        manager
            .run(&mut Host::new(world), save)
            .unwrap()
            .snapshot
            .unwrap()
    };
    visit(&mut saves, &mut world, "1", Some(1));
    visit(&mut saves, &mut world, "2", None);
    visit(&mut saves, &mut world, "4", Some(1004));
    let first = capture(&mut saves, &mut world);

    assert!(saves.with(&mut world).revive("chest 1").unwrap());
    visit(&mut saves, &mut world, "2", Some(2));
    visit(&mut saves, &mut world, "3", Some(1003));
    saves.with(&mut world).forget_region("4").unwrap();
    let stored: Vec<_> = saves
        .manager()
        .unloaded_regions()
        .map(|it| it.as_str())
        .collect();
    assert_eq!(stored, ["1", "2", "3"]);
    let second = capture(&mut saves, &mut world);

    let gold_in = |snapshot: savestone::runtime::Snapshot| {
        let file = snapshot.finish(&mut ImportReport::new()).unwrap();
        let file = file.to_bytes(&WriteOptions::default()).unwrap();
        let (mut saves, mut world) = game();
        saves
            .with(&mut world)
            .load(LoadRequest::bytes(file))
            .unwrap();
        for name in ["1", "2", "3", "4"] {
            saves.with(&mut world).enter_region(name).unwrap();
        }
        gold(&mut world)
    };
    assert_eq!(gold_in(first), [2, 3, 4, 1001, 1002, 1003]);
    assert_eq!(gold_in(second), [1, 3, 4, 1001, 1002, 1004]);
    visit(&mut saves, &mut world, "3", Some(3));
    assert_eq!(
        gold_in(capture(&mut saves, &mut world)),
        [1, 4, 1001, 1002, 1004]
    );
}

#[test]
fn a_checkpoint_keeps_its_instant_however_much_is_placed_after_it() {
    let (mut saves, mut world) = game();
    saves.with(&mut world).enter_region("1").unwrap();
    saves
        .with(&mut world)
        .save(SaveRequest::checkpoint("start"))
        .unwrap();
    let coins = (0..20_000).map(|number| (Placed::new(format!("coin {number}")), Gold(7)));
    let coins: Vec<_> = world.spawn_batch(coins).collect();
    saves.with(&mut world).tick();
    coins
        .into_iter()
        .for_each(|coin| world.despawn(coin).unwrap());
    let later = saves.with(&mut world).save(SaveRequest::bytes()).unwrap();

    let outcomes = [
        (LoadRequest::checkpoint("start"), &[1, 7, 7, 1001][..]),
        (LoadRequest::bytes(later.bytes), &[1, 1001]),
    ];
    for (request, expected) in outcomes {
        saves.with(&mut world).load(request).unwrap();
        world
            .spawn_batch(["coin 0", "coin 19999"].map(|key| (Placed::new(key), Gold(7))))
            .for_each(drop);
        saves.with(&mut world).tick();
        assert_eq!(gold(&mut world), expected);
    }
}
