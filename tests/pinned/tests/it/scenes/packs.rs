//! Two saves that share a pack, in a plain folder and in an encrypted one.
//!
//! `first` has the cave, the mill and the wood in one pack. `second` takes the cave from there, and the
//! wood under the name of the forest. Its own pack has the mill, and a goat that has joined the cave.

use std::{
    fs,
    path::{Path, PathBuf},
};

use hecs::{Entity, World};
use savestone::{
    Error, Saves, Slots, StoreError,
    format::{Encryption, PackProblem, WriteOptions},
    hecs::{Hecs, InRegion, Placed},
};
use serde::{Deserialize, Serialize};
use twox_hash::XxHash64;

use super::{encrypted, whole};
use crate::files;

const BLOCK_LEN: usize = 4104;
const PARITY_BLOCKS: usize = 4;

#[derive(Clone, Copy)]
struct Kind {
    name: &'static str,
    is_encrypted: bool,
    /// The blocks of content in the shared pack. The other pack has one, and the parity code differs
    /// for one, two and more.
    blocks: usize,
}

const KINDS: [Kind; 2] = [
    Kind {
        name: "plain",
        is_encrypted: false,
        blocks: 3,
    },
    Kind {
        name: "encrypted",
        is_encrypted: true,
        blocks: 2,
    },
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Cargo(Vec<u8>);

/// It does not compress, and reaches into the last block of the shared pack.
fn ore(kind: Kind) -> Cargo {
    let byte = |at: u64| XxHash64::oneshot(at, b"ore") as u8 & 0x7f;
    Cargo((0..(kind.blocks as u64 - 1) * 4096).map(byte).collect())
}

fn logs() -> Cargo {
    Cargo(vec![7; 500])
}

fn game(folder: &Path, kind: Kind) -> (Saves<Hecs>, World) {
    let mut options = WriteOptions::default();
    options.encryption = kind.is_encrypted.then(|| Encryption::new(encrypted::key()));
    let slots = Slots::in_dir(folder).with_write_options(options);
    let mut saves = Saves::<Hecs>::new(slots.with_packs());
    let registry = saves.register();
    registry.component::<Cargo>("cargo").unwrap();
    registry.on_build_region(|world, region, _| {
        let keys: &[_] = match region.as_str() {
            "camp" => &["tent"],
            "cave" => &["cart", "cask"],
            "mill" => &["goat", "sack"],
            "wood" | "forest" => &["sled"],
            _ => &[],
        };
        for &key in keys {
            world.spawn((Placed::new(key), Cargo(Vec::new())));
        }
        Ok(())
    });
    (saves, World::new())
}

fn find(world: &World, key: &str) -> Entity {
    let mut placed = world.query::<(Entity, &Placed)>();
    let found = placed.iter().find(|(_, own)| own.0.as_str() == key);
    found.unwrap().0
}

fn fill(world: &mut World, key: &str, cargo: Cargo) {
    world.insert_one(find(world, key), cargo).unwrap();
}

fn write_first(folder: &Path, kind: Kind) {
    let (mut saves, mut world) = game(folder, kind);
    for region in ["camp", "cave", "mill", "wood"] {
        saves.with(&mut world).enter_region(region).unwrap();
    }
    fill(&mut world, "tent", Cargo(vec![1]));
    fill(&mut world, "cart", ore(kind));
    fill(&mut world, "sack", Cargo(vec![2]));
    fill(&mut world, "sled", logs());
    world.despawn(find(&world, "cask")).unwrap();
    for region in ["cave", "mill", "wood"] {
        saves.with(&mut world).leave_region(region).unwrap();
    }
    saves.with(&mut world).save("first").unwrap();
}

fn write_second(folder: &Path, kind: Kind) {
    let (mut saves, mut world) = game(folder, kind);
    let migrations = saves.register().migrations();
    migrations.rename_region("wood", "forest");
    saves.with(&mut world).load("first").unwrap();
    saves.with(&mut world).enter_region("mill").unwrap();
    fill(&mut world, "sack", Cargo(vec![3]));
    let moved = (InRegion::new("cave"), Cargo(vec![4]));
    world.insert(find(&world, "goat"), moved).unwrap();
    saves.with(&mut world).leave_region("mill").unwrap();
    saves.with(&mut world).save("second").unwrap();
}

pub(super) fn write(folder: &Path) {
    let device = tempfile::tempdir().unwrap();
    for kind in KINDS {
        write_first(&device.path().join(kind.name), kind);
        write_second(&device.path().join(kind.name), kind);
    }
    let mut written = files::under(device.path());
    written.retain(|name, _| !is_local(name));
    files::put(folder, written);
}

/// Whether a file belongs to one device, so that a copy of the folder may lack it.
fn is_local(name: &str) -> bool {
    name.contains("packs/~$")
}

/// The shared pack, and the one that only `second` needs.
fn packs(folder: &Path) -> [PathBuf; 2] {
    let entries = fs::read_dir(folder.join("packs")).unwrap();
    let mut packs: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    packs.retain(|path| path.extension().is_some_and(|it| it == "pack"));
    packs.sort_by_key(|pack| std::cmp::Reverse(fs::metadata(pack).unwrap().len()));
    packs.try_into().unwrap()
}

fn check_slot(folder: &Path, kind: Kind, slot: &str) {
    let small = |key, cargo: &[u8]| (key, Cargo(cargo.into()));
    let (cart, sled) = (("cart", ore(kind)), ("sled", logs()));
    let regions = match slot {
        "first" => [
            ("cave", vec![cart]),
            ("mill", vec![small("goat", &[]), small("sack", &[2])]),
            ("wood", vec![sled]),
        ],
        _ => [
            ("cave", vec![cart, small("goat", &[4])]),
            ("forest", vec![sled]),
            ("mill", vec![small("sack", &[3])]),
        ],
    };
    let (mut saves, mut world) = game(folder, kind);
    whole(saves.with(&mut world).load(slot));
    let unloaded = saves.manager().unloaded_regions().map(|it| it.as_str());
    assert!(unloaded.eq(regions.iter().map(|it| it.0)), "{slot}");
    for (region, mut expected) in regions {
        saves.with(&mut world).enter_region(region).unwrap();
        let actors = world.query_mut::<(&Placed, &Cargo)>().into_iter();
        let mut actors: Vec<_> = actors.map(|it| (it.0.0.as_str(), it.1.clone())).collect();
        actors.sort_by_key(|it| it.0);
        expected.push(small("tent", &[1]));
        assert_eq!(actors, expected, "{region} in {slot}");
        saves.with(&mut world).leave_region(region).unwrap();
    }
}

/// Only the spare table can name the regions of a pack that is gone.
fn check_loss(folder: &Path, kind: Kind, pack: usize, slot: &str, regions: &[&str]) {
    let copy = files::copy_of(folder);
    fs::remove_file(&packs(copy.path())[pack]).unwrap();
    let (mut saves, mut world) = game(copy.path(), kind);
    let error = saves.with(&mut world).load(slot).unwrap_err();
    let Error::Store(StoreError::Packs { faults, .. }) = &error else {
        panic!("{error}");
    };
    let [fault] = &faults[..] else {
        panic!("{error}");
    };
    assert_eq!(fault.problem, PackProblem::Missing);
    let mut lost: Vec<_> = fault.regions.iter().map(|it| it.as_str()).collect();
    lost.sort_unstable();
    assert_eq!(lost, regions, "{slot}");
}

/// Mending writes the parity anew, so the same bytes show that the code is the same both ways.
fn check_parity(folder: &Path, kind: Kind, pack: usize, blocks: usize) {
    for block in 0..blocks {
        let copy = files::copy_of(folder);
        let path = &packs(copy.path())[pack];
        let intact = fs::read(path).unwrap();
        assert_eq!(intact.len(), (blocks + PARITY_BLOCKS) * BLOCK_LEN);
        let mut damaged = intact.clone();
        damaged[block * BLOCK_LEN..][..BLOCK_LEN].fill(0xa5);
        fs::write(path, damaged).unwrap();
        check_slot(copy.path(), kind, "second");
        assert!(fs::read(path).unwrap() == intact, "block {block}");
    }
}

pub(super) fn check(folder: &Path) {
    assert!(!files::under(folder).keys().any(|name| is_local(name)));
    for kind in KINDS {
        let folder = &folder.join(kind.name);
        for slot in ["first", "second"] {
            check_slot(files::copy_of(folder).path(), kind, slot);
        }
        // The spare of the shared pack is in the slot file of `first`, and for `second` in the other pack.
        check_loss(folder, kind, 0, "first", &["cave", "mill", "wood"]);
        check_loss(folder, kind, 0, "second", &["cave", "forest"]);
        check_loss(folder, kind, 1, "second", &["cave", "mill"]);
        check_parity(folder, kind, 0, kind.blocks);
        check_parity(folder, kind, 1, 1);
    }
}
