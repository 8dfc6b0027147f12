use savestone::{
    Code, Key, LoadRequest, Saves, Slots,
    hecs::{Hecs, Placed},
    testing::{OldSaves, TestGame},
};

use crate::{
    land::{DIGS, Gold, Land, TILE_BYTES, cell},
    watched::Watched,
};

/// A later build, in which gold is at version 2, and tiles are unknown.
fn later_build(slots: Slots, has_step: bool) -> Saves<Hecs> {
    let mut saves = Saves::<Hecs>::new(slots);
    saves.manager_mut().settings_mut().region_memory = 0;
    let registry = saves.register().value(DIGS).unwrap();
    registry
        .component::<Gold>(Key::new("gold").with_version(2))
        .unwrap();
    if has_step {
        registry
            .migrations()
            .step("gold", 1, |old: Gold| Gold(old.0 * 100));
    }
    saves
}

fn gold_of(saves: &mut Saves<Hecs>, number: u32) -> u32 {
    let world = &mut hecs::World::new();
    saves.register().on_build_region(move |world, name, _| {
        world.spawn((Placed::new(format!("{name}/1")),));
        Ok(())
    });
    saves.with(world).load("a").unwrap();
    saves.with(world).enter_region(cell(number)).unwrap();
    world
        .query_mut::<&Gold>()
        .into_iter()
        .map(|gold| gold.0)
        .sum()
}

#[test]
fn a_load_checks_the_types_in_packs_without_reading_their_regions() {
    let (store, slots) = Watched::new();
    Land::explored(slots.clone(), 3).save("a");
    store.read_from_packs();
    let world = &mut hecs::World::new();
    let error = later_build(slots.clone(), false)
        .with(world)
        .load("a")
        .unwrap_err();
    assert!(error.to_string().contains("gold"), "{error}");
    let report = later_build(slots, true).with(world).load("a").unwrap();
    assert_eq!(report.notes().count_code(Code::UNKNOWN_TYPE), 3);
    assert!(store.read_from_packs() < 2 * TILE_BYTES as u64);
}

#[test]
fn an_upgrade_reaches_every_region_and_leaves_the_save_packed() {
    let slots = Slots::in_memory().with_packs();
    let mut land = Land::explored(slots.clone(), 12);
    land.session().enter_region(cell(0)).unwrap();
    land.save("a");
    later_build(slots.clone(), true)
        .with(&mut hecs::World::new())
        .upgrade("a")
        .unwrap();
    assert!(slots.list().wait().unwrap()[0].size < 2 * TILE_BYTES as u64);
    assert_eq!(gold_of(&mut later_build(slots, false), 7), 200);
}

#[test]
fn a_purge_reads_nothing_and_the_next_save_drops_the_type_for_good() {
    let (store, slots) = Watched::new();
    Land::explored(slots.clone(), 12).save("a");
    let (mut saves, world) = (
        later_build(slots.clone().with_backups(0), true),
        &mut hecs::World::new(),
    );
    saves.with(world).load("a").unwrap();
    store.read_from_packs();
    saves.purge("tiles").unwrap();
    assert_eq!(store.read_from_packs(), 0);
    let entered = saves.with(world).enter_region(cell(1)).unwrap();
    assert_eq!(entered.notes.count_code(Code::UNKNOWN_TYPE), 0);
    saves.with(world).save("a").unwrap();
    assert!(store.packs().iter().sum::<u64>() < 5 * TILE_BYTES as u64);
    let report = saves
        .with(world)
        .load(LoadRequest::slot("a").dry_run())
        .unwrap();
    assert_eq!(report.notes().count_code(Code::UNKNOWN_TYPE), 0);
}

fn renaming(slots: Slots, from: u32, to: u32) -> Land {
    let mut land = Land::new(slots);
    let migrations = land.saves.register().migrations();
    migrations.rename_region(cell(from).as_str(), cell(to).as_str());
    for chest in 0..3 {
        migrations.rename_save_key(format!("cell {from}/{chest}"), format!("cell {to}/{chest}"));
    }
    land
}

#[test]
fn a_renamed_region_is_not_read_and_keeps_its_new_name() {
    let (store, slots) = Watched::new();
    Land::explored(slots.clone(), 3).save("a");
    let mut land = renaming(slots.clone(), 1, 50);
    store.read_from_packs();
    land.load("a").unwrap();
    land.save("a");
    assert!(store.read_from_packs() < TILE_BYTES as u64);

    let mut land = Land::loaded(slots, "a");
    assert!(
        land.saves
            .manager()
            .unloaded_regions()
            .eq(&[0, 2, 50].map(cell))
    );
    land.session().enter_region(cell(50)).unwrap();
    assert!(land.chest("cell 50/0").is_none() && land.chest("cell 50/1").unwrap().1 == 1);
}

#[test]
fn two_copies_of_a_region_in_packs_are_reconciled_as_in_one_file() {
    let outcomes = [Slots::in_memory(), Slots::in_memory().with_packs()].map(|slots| {
        let mut land = Land::explored(slots.clone(), 10);
        land.dig(1);
        land.send_chest(5, 2);
        land.save("a");
        let mut land = renaming(slots, 1, 2);
        let notes = land.load("a").unwrap().process.notes.to_string();
        land.save("a");
        land.load("a").unwrap();
        land.session().enter_region(cell(2)).unwrap();
        let gold = ["cell 2/1", "cell 5/2"].map(|key| land.chest(key).unwrap().1);
        (notes, land.saves.manager().regions(), gold)
    });
    assert_eq!(outcomes[0].2, [2, 99]);
    assert_eq!(outcomes[0], outcomes[1]);
}

#[test]
fn the_check_of_old_saves_reads_the_packs_beside_them() {
    let folder = tempfile::tempdir().unwrap();
    let mut land = Land::explored(Slots::in_dir(&folder).with_packs(), 3);
    land.save("a");
    land.save("a");
    drop(land);
    let check = |saves: fn() -> Saves<Hecs>| {
        OldSaves::new(folder.path()).check(|| Ok(TestGame::new(saves(), hecs::World::new())))
    };
    assert_eq!(check(|| Land::new(Slots::in_memory()).saves).unwrap(), 2);
    let failure = check(|| later_build(Slots::in_memory(), false)).unwrap_err();
    assert!(failure.to_string().contains("gold"), "{failure}");
}
