//! A nested type with a version, a note of renames, and actors that follow level data.

use std::path::Path;

use hecs::World;
use savestone::{
    Code, Key, Saves, Slots,
    hecs::{Hecs, Placed},
};
use serde::{Deserialize, Serialize};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename = "item@v2")]
struct Item {
    durability: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Place(i32);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Cargo(i32);

const BAG: Key<Vec<Item>> = Key::new("bag");
const WALLET: Key<u32> = Key::new("wallet");
const PURSE: Key<u32> = Key::new("purse");

/// Level data gives each boat `authored` as its place and its cargo.
fn build(folder: &Path, authored: i32, renames: bool) -> (Saves<Hecs>, World) {
    let mut saves = Saves::<Hecs>::new(Slots::in_dir(folder));
    let registry = saves.register().follow_level_data();
    registry.component::<Place>("place").unwrap();
    registry.component::<Cargo>("cargo").unwrap();
    registry.add_region_builder(move |world, region, _| {
        let boat = |key| (Placed::new(key), Place(authored), Cargo(authored));
        if region.as_str() == "shore" {
            world.spawn_batch(["pushed", "untouched"].map(boat));
        }
        Ok(())
    });
    let migrations = registry.migrations().edit("item", 1, |item| {
        item.convert("durability", |old: u8| f32::from(old) / 200.0);
    });
    if renames {
        migrations.rename_type("wallet", "purse");
    }
    (saves, World::new())
}

pub(super) fn write(folder: &Path) {
    let (mut saves, mut world) = build(folder, 1, true);
    saves.put(BAG, &vec![Item { durability: 0.5 }]).unwrap();
    saves.put(PURSE, &20).unwrap();
    saves.with(&mut world).enter_region("shore").unwrap();
    for (key, place) in world.query_mut::<(&Placed, &mut Place)>() {
        if key.0.as_str() == "pushed" {
            place.0 = 50;
        }
    }
    saves.with(&mut world).save("patched").unwrap();

    let (mut older, mut world) = build(folder, 1, false);
    older.with(&mut world).load("patched").unwrap();
    older.put(WALLET, &900).unwrap();
    older.with(&mut world).save("rolled back").unwrap();
}

pub(super) fn check(folder: &Path) {
    for (slot, purse, set_aside) in [("patched", 20, 0), ("rolled back", 900, 1)] {
        let (mut saves, mut world) = build(folder, 2, true);
        let report = saves.with(&mut world).load(slot).unwrap();
        assert!(report.is_complete(), "{report}");
        assert_eq!(report.notes().count_code(Code::SET_ASIDE), set_aside);
        assert_eq!(saves.get(PURSE).unwrap(), purse);
        assert_eq!(saves.get(BAG).unwrap(), [Item { durability: 0.5 }]);
        let boats = world.query_mut::<(&Placed, &Place, &Cargo)>().into_iter();
        let mut boats: Vec<_> = boats.map(|it| (it.0.0.as_str(), it.1.0, it.2.0)).collect();
        boats.sort_unstable();
        assert_eq!(boats, [("pushed", 50, 2), ("untouched", 2, 2)]);
    }
}
