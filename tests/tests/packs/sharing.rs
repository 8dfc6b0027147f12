//! Several programs and devices, on one set of packs.

use std::{
    collections::{BTreeMap, BTreeSet},
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    sync::atomic::Ordering::Relaxed,
};

use savestone::{
    Error, Slots, StoreError,
    format::PackProblem,
    store::{SaveOptions, Side, SyncOutcome},
};

use crate::{
    land::{Land, TILE_BYTES, files, remove_pack},
    watched::Watched,
};

const CELLS: u32 = 12;
/// After [`rewrite_all`]: one for the slot and each backup, and one with the keys that have not changed.
const NEEDED_PACKS: usize = 2 + Slots::DEFAULT_BACKUPS;

fn rewrite_all(land: &mut Land, slot: &str) {
    for _ in 0..=Slots::DEFAULT_BACKUPS {
        (0..CELLS).for_each(|number| land.dig(number));
        land.save(slot);
    }
}

#[test]
fn a_running_game_keeps_its_packs_from_another_until_it_ends() {
    for is_plain in [false, true] {
        let (store, slots) = Watched::new();
        store.is_plain.store(is_plain, Relaxed);
        Land::explored(slots.clone(), CELLS).save("a");
        // Slots that are made apart know as little of each other as two programs do.
        let apart = || Slots::new(store.clone()).with_packs();
        let mut idle = Land::loaded(apart(), "a");
        (CELLS..2 * CELLS).for_each(|number| idle.dig(number));
        let mut busy = Land::loaded(apart(), "a");
        rewrite_all(&mut busy, "a");
        assert_eq!(idle.check(), 2 * CELLS);

        let before = store.packs().len();
        drop(idle);
        busy.saves.manager_mut().settings_mut().region_memory = u64::MAX;
        rewrite_all(&mut busy, "a");
        assert!(
            before > NEEDED_PACKS && store.packs().len() == NEEDED_PACKS,
            "{before}, {:?}",
            store.packs()
        );
    }
}

const CHILD: &str = "SAVESTONE_TEST_PACKS";

/// Each round loads the slot that both processes write, which the other may be collecting from.
fn play_beside_another(folder: &Path, own: &str, seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    for _ in 0..15 {
        let slots = Slots::in_dir(folder).with_packs().with_backups(0);
        let mut land = Land::loaded(slots.clone(), "shared");
        for slot in ["shared", own, "shared"] {
            (0..5).for_each(|_| land.dig(random.u32(..CELLS)));
            land.save(slot);
        }
        land.check();
        match slots.copy("shared", own, SaveOptions::default()).wait() {
            Ok(_) | Err(StoreError::Conflict { .. }) => {}
            Err(error) => panic!("{error}"),
        }
        Land::loaded(slots, own).check();
    }
}

#[test]
fn two_processes_save_and_collect_in_one_folder() {
    if let Some(folder) = env::var_os(CHILD) {
        return play_beside_another(folder.as_ref(), "child", 2);
    }
    let folder = tempfile::tempdir().unwrap();
    let slots = || Slots::in_dir(&folder).with_packs().with_backups(0);
    Land::explored(slots(), CELLS).save("shared");
    let mut child = Command::new(env::current_exe().unwrap());
    child.args([
        "--exact",
        "sharing::two_processes_save_and_collect_in_one_folder",
    ]);
    let child = std::thread::scope(|scope| {
        let child = scope.spawn(|| child.env(CHILD, folder.path()).output().unwrap());
        play_beside_another(folder.path(), "parent", 1);
        child.join().unwrap()
    });
    assert!(
        child.status.success(),
        "{}",
        String::from_utf8_lossy(&child.stdout)
    );
    for slot in ["shared", "parent", "child"] {
        assert!(Land::loaded(slots(), slot).check() > CELLS);
        slots().erase(slot).wait().unwrap();
    }
    assert_eq!(files(&folder, "pack"), [""; 0].map(PathBuf::from));
}

/// A device whose `*.sav` and `*.pack` files a cloud service carries to another, one at a time.
struct Device {
    folder: tempfile::TempDir,
    /// Its synced files, as the service last saw them.
    seen: BTreeMap<PathBuf, Vec<u8>>,
    /// The changes that the service has yet to carry over.
    changed: BTreeSet<PathBuf>,
    /// The slot files that it has written or loaded.
    played: BTreeSet<Vec<u8>>,
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
}

impl Device {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("packs")).unwrap();
        Self {
            folder,
            seen: BTreeMap::new(),
            changed: BTreeSet::new(),
            played: BTreeSet::new(),
        }
    }

    fn notice_changes(&mut self) {
        let root = self.folder.path();
        let saves = files_in(root).filter(|it| it.extension().is_some_and(|it| it == "sav"));
        let now = saves.chain(files(root, "pack"));
        let now: BTreeMap<_, _> = now
            .map(|path| {
                (
                    path.strip_prefix(root).unwrap().to_owned(),
                    fs::read(path).unwrap(),
                )
            })
            .collect();
        let names = now.keys().chain(self.seen.keys());
        self.changed.extend(
            names
                .filter(|name| now.get(*name) != self.seen.get(*name))
                .cloned(),
        );
        self.seen = now;
    }

    fn send(&mut self, other: &mut Self, random: &mut fastrand::Rng) {
        let Some(name) = random.choice(&self.changed).cloned() else {
            return;
        };
        self.changed.remove(&name);
        let path = other.folder.path().join(&name);
        fs::remove_file(&path).ok();
        other.seen.remove(&name);
        if let Some(bytes) = self.seen.get(&name) {
            fs::write(path, bytes).unwrap();
            other.seen.insert(name, bytes.clone());
        }
    }

    /// `None` if the slot or one of its packs has yet to come.
    fn load(&mut self, slot: &str) -> Option<Land> {
        let mut land = Land::new(Slots::in_dir(&self.folder).with_packs().with_backups(2));
        match land.load(slot) {
            Ok(_) => self.note_played(slot),
            Err(error) if error.is_missing() => return None,
            Err(Error::Store(StoreError::Packs { faults, .. })) => {
                assert!(
                    faults
                        .iter()
                        .all(|fault| fault.problem == PackProblem::Missing)
                );
                return None;
            }
            Err(error) => panic!("{error}"),
        }
        Some(land)
    }

    fn note_played(&mut self, slot: &str) {
        self.played
            .insert(fs::read(self.folder.path().join(slot).with_extension("sav")).unwrap());
    }

    /// Whatever it has played and still has a file of is whole, whatever the other has deleted.
    fn check(&self, seed: u64) -> usize {
        let root = self.folder.path();
        let all = files_in(root).chain(files_in(&root.join("backups")));
        let own = all
            .filter_map(|path| fs::read(path).ok())
            .filter(|it| self.played.contains(it));
        own.map(|file| {
            let opened = Slots::in_dir(root).open_file("a", file.into()).wait();
            opened.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        })
        .count()
    }
}

#[test]
fn two_folders_exchange_files_and_deletions_in_any_order() {
    const SLOTS: [&str; 3] = ["a", "b", "c"];
    let (mut late, mut checked) = (0, 0);
    for seed in 0..4 {
        let (random, mut devices) = (
            &mut fastrand::Rng::with_seed(seed),
            [Device::new(), Device::new()],
        );
        Land::explored(Slots::in_dir(&devices[0].folder).with_packs(), 6).save("a");
        for _ in 0..50 {
            random.shuffle(&mut devices);
            let [device, other] = &mut devices;
            match device.load(SLOTS[random.usize(..3)]) {
                Some(mut land) => {
                    (0..3).for_each(|_| land.dig(random.u32(..6)));
                    let slot = SLOTS[random.usize(..3)];
                    land.save(slot);
                    device.note_played(slot);
                }
                None => late += 1,
            }
            device.notice_changes();
            (0..random.u8(..9)).for_each(|_| device.send(other, random));
            checked += device.check(seed) + other.check(seed);
        }
        // Once each has run again and all has arrived, every slot loads on both.
        for _ in 0..6 {
            devices.reverse();
            let [device, other] = &mut devices;
            SLOTS.iter().for_each(|slot| drop(device.load(slot)));
            device.notice_changes();
            while !device.changed.is_empty() {
                device.send(other, random);
            }
        }
        for (device, slot) in (0..2).flat_map(|device| SLOTS.map(|slot| (device, slot))) {
            devices[device]
                .load(slot)
                .unwrap_or_else(|| panic!("seed {seed}: {slot}"))
                .check();
        }
    }
    assert!(late > 10 && checked > 500, "{late} late, {checked} checked");
}

#[test]
fn a_sync_sends_only_the_packs_that_are_missing_and_collects_on_both_sides() {
    let ((cloud_store, cloud), laptop) = (Watched::new(), Slots::in_memory().with_packs());
    cloud_store.is_plain.store(true, Relaxed);
    let mut land = Land::new(laptop.clone());
    land.saves.manager_mut().settings_mut().region_memory = u64::MAX;
    (0..CELLS).for_each(|number| land.dig(number));
    land.save("a");
    laptop.sync(&cloud).wait().unwrap();
    land.dig(0);
    land.save("a");
    land.save("b");
    cloud_store.written();
    laptop.sync(&cloud).wait().unwrap();
    assert!(cloud_store.written() < 4 * TILE_BYTES as u64);

    // The desktop has the setting off.
    let desktop = Slots::in_memory();
    desktop.sync(&cloud).wait().unwrap();
    assert_eq!(Land::loaded(desktop, "b").check(), CELLS + 1);

    laptop.erase("b").wait().unwrap();
    for _ in 0..6 {
        rewrite_all(&mut land, "a");
        laptop.sync(&cloud).wait().unwrap();
    }
    assert_eq!(cloud_store.packs().len(), NEEDED_PACKS);
    land.check();
}

#[test]
fn a_sync_never_sends_a_slot_without_its_packs_and_brings_back_those_that_are_lost() {
    let (folder, cloud) = (tempfile::tempdir().unwrap(), Slots::in_memory());
    let laptop = Slots::in_dir(&folder).with_packs();
    Land::explored(laptop.clone(), 3).save("a");
    laptop.sync(&cloud).wait().unwrap();
    remove_pack(&files(&folder, "pack")[0]);

    let empty = Slots::in_memory();
    let report = laptop.sync(&empty).wait().unwrap();
    assert!(matches!(
        report.slots["a"],
        SyncOutcome::Skipped(StoreError::Packs { .. })
    ));
    assert!(!empty.exists("a").wait().unwrap());

    let report = laptop.sync(&cloud).wait().unwrap();
    assert!(matches!(
        report.slots["a"],
        SyncOutcome::Repaired(Side::Local)
    ));
    assert_eq!(Land::loaded(laptop, "a").check(), 3);
}

#[test]
fn a_resolved_conflict_is_whole_on_both_sides_and_so_is_the_loser() {
    let [laptop, cloud] = [(); 2].map(|()| Slots::in_memory().with_packs());
    Land::explored(laptop.clone(), CELLS).save("a");
    laptop.sync(&cloud).wait().unwrap();
    for (slots, digs) in [(&laptop, 1), (&cloud, 2)] {
        let mut land = Land::loaded(slots.clone(), "a");
        (0..digs).for_each(|number| land.dig(number));
        land.save("a");
    }
    let report = laptop.sync(&cloud).wait().unwrap();
    let divergence = report.divergences().next().unwrap();
    laptop
        .resolve(&cloud, divergence, Side::Remote)
        .wait()
        .unwrap();
    for slots in [&laptop, &cloud] {
        assert_eq!(Land::loaded(slots.clone(), "a").check(), CELLS + 2);
    }
    let loser = &laptop.recoverable().wait().unwrap()[0];
    laptop
        .restore(loser, "b", SaveOptions::default())
        .wait()
        .unwrap();
    assert_eq!(Land::loaded(laptop, "b").check(), CELLS + 1);
}
