//! A game of numbered cells, each with tiles that do not compress and with placed chests.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use hecs::{Entity, World};
use savestone::{
    Error, Event, Key, LoadReport, LoadRequest, RegionName, SaveReport, SaveRequest, Saves,
    Session, Shared, Slots,
    format::{Encryption, WriteOptions},
    hecs::{Hecs, InRegion, Placed},
};
use serde::{Deserialize, Serialize};

pub(crate) const TILE_BYTES: usize = 10_000;
const CHESTS: u32 = 3;

/// How often each cell was dug in. The slot file holds this, so it tells what the packs must.
pub(crate) const DIGS: Key<BTreeMap<u32, u32>> = Key::new("digs");

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Gold(pub(crate) u32);

pub(crate) struct Land {
    pub(crate) saves: Saves<Hecs>,
    pub(crate) world: World,
    tiles: Shared<BTreeMap<RegionName, Vec<u8>>>,
}

pub(crate) fn cell(number: u32) -> RegionName {
    format!("cell {number}").into()
}

fn tiles(number: u32, digs: u32) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(u64::from(number) << 32 | u64::from(digs));
    (0..TILE_BYTES).map(|_| random.u8(..128)).collect()
}

impl Land {
    /// No cell that it leaves stays in memory for long.
    pub(crate) fn new(slots: Slots) -> Self {
        let mut saves = Saves::<Hecs>::new(slots);
        saves.manager_mut().settings_mut().region_memory = 4 * TILE_BYTES as u64;
        let tiles = Shared::<BTreeMap<RegionName, Vec<u8>>>::default();
        let [read, write, clear] = [(); 3].map(|()| tiles.clone());
        (saves.register().value(DIGS).unwrap())
            .component::<Gold>("gold")
            .unwrap()
            .region_data(
                "tiles",
                move |_, name, save: &mut dyn FnMut(&Vec<u8>)| {
                    read.lock().get(name).into_iter().for_each(save)
                },
                move |_, name, stored: Option<Vec<u8>>| {
                    write.lock().extend(stored.map(|it| (name.clone(), it)))
                },
            )
            .unwrap()
            .on_clear_region(move |_, name| drop(clear.lock().remove(name)))
            .on_build_region(|world, name, _| {
                for chest in (0..CHESTS).filter(|_| !name.as_str().is_empty()) {
                    world.spawn((Placed::new(format!("{name}/{chest}")), Gold(0)));
                }
                Ok(())
            });
        let world = World::new();
        Self {
            saves,
            world,
            tiles,
        }
    }

    pub(crate) fn in_dir(folder: impl AsRef<Path>) -> Self {
        Self::new(Slots::in_dir(folder).with_packs())
    }

    /// A game that has dug in so many cells.
    pub(crate) fn explored(slots: Slots, cells: u32) -> Self {
        let mut land = Self::new(slots);
        (0..cells).for_each(|number| land.dig(number));
        land
    }

    #[track_caller]
    pub(crate) fn loaded(slots: Slots, request: impl Into<LoadRequest<Hecs>>) -> Self {
        let mut land = Self::new(slots);
        land.load(request).unwrap();
        land
    }

    pub(crate) fn session(&mut self) -> Session<'_, Hecs> {
        self.saves.with(&mut self.world)
    }

    #[track_caller]
    pub(crate) fn save(&mut self, request: impl Into<SaveRequest<Hecs>>) -> SaveReport {
        self.session().save(request).unwrap()
    }

    pub(crate) fn load(
        &mut self,
        request: impl Into<LoadRequest<Hecs>>,
    ) -> Result<LoadReport, Error> {
        self.session().load(request)
    }

    pub(crate) fn enter(&mut self, numbers: &[u32]) {
        for &number in numbers {
            self.session().enter_region(cell(number)).unwrap();
        }
    }

    pub(crate) fn digs(&self) -> BTreeMap<u32, u32> {
        self.saves.get_optional(DIGS).unwrap().unwrap_or_default()
    }

    pub(crate) fn chest(&mut self, key: &str) -> Option<(Entity, u32)> {
        let all = self.world.query_mut::<(Entity, &Placed, &Gold)>();
        let mut found = all
            .into_iter()
            .filter(|(_, placed, _)| placed.0.as_str() == key);
        let first = found.next().map(|(entity, _, gold)| (entity, gold.0));
        assert!(found.next().is_none(), "{key} is there twice");
        first
    }

    /// Changes the tiles of a cell and its second chest, and destroys its first.
    #[track_caller]
    pub(crate) fn dig(&mut self, number: u32) {
        let (name, mut all) = (cell(number), self.digs());
        let digs = all.entry(number).or_default();
        self.session().enter_region(&name).unwrap();
        self.check_cell(number, *digs);
        *digs += 1;
        self.tiles.lock().insert(name.clone(), tiles(number, *digs));
        if let Some((first, _)) = self.chest(&format!("{name}/0")) {
            self.world.despawn(first).unwrap();
        }
        let (second, _) = self.chest(&format!("{name}/1")).unwrap();
        self.world.insert_one(second, Gold(*digs)).unwrap();
        self.session().leave_region(name).unwrap();
        self.saves.put(DIGS, &all).unwrap();
    }

    #[track_caller]
    pub(crate) fn check_cell(&mut self, number: u32, digs: u32) {
        let name = cell(number);
        let wanted = (digs > 0).then(|| tiles(number, digs));
        assert!(
            self.tiles.lock().get(&name) == wanted.as_ref(),
            "the tiles of {name}"
        );
        assert_eq!(
            self.chest(&format!("{name}/0")).is_some(),
            digs == 0,
            "{name}"
        );
        assert_eq!(self.chest(&format!("{name}/1")).unwrap().1, digs, "{name}");
    }

    /// Walks through every cell that was dug in, and gives the number of all digs.
    #[track_caller]
    pub(crate) fn check(&mut self) -> u32 {
        for (number, digs) in self.digs() {
            self.session().enter_region(cell(number)).unwrap();
            self.check_cell(number, digs);
            self.session().leave_region(cell(number)).unwrap();
        }
        self.digs().values().sum()
    }

    /// Sends the third chest of one cell to another, which is not loaded.
    pub(crate) fn send_chest(&mut self, from: u32, to: u32) {
        self.session().enter_region(cell(from)).unwrap();
        let (chest, _) = self.chest(&format!("{}/2", cell(from))).unwrap();
        self.world
            .insert(chest, (InRegion::new(cell(to)), Gold(99)))
            .unwrap();
        self.session().leave_region(cell(from)).unwrap();
    }

    /// Ticks until no request is left.
    pub(crate) fn run_frames(&mut self) -> Vec<Event> {
        let mut events = self.session().tick();
        while self.saves.is_busy() {
            std::thread::yield_now();
            events.extend(self.session().tick());
        }
        events
    }
}

/// The files of a folder's `packs` with this extension, in the order of their names.
pub(crate) fn files(folder: impl AsRef<Path>, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder.as_ref().join("packs"))
        .into_iter()
        .flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == extension));
    paths.sort();
    paths
}

pub(crate) fn name_of(path: &Path) -> String {
    path.file_name().unwrap().to_str().unwrap().to_owned()
}

/// This device's own link to a pack.
pub(crate) fn mark_of(pack: &Path) -> PathBuf {
    pack.with_file_name(format!("~${}", name_of(pack)))
        .with_extension("held")
}

pub(crate) fn remove_pack(pack: &Path) {
    fs::remove_file(pack).unwrap();
    fs::remove_file(mark_of(pack)).unwrap();
}

pub(crate) fn encrypted(folder: &Path, encryption: Encryption) -> Slots {
    let mut options = WriteOptions::default();
    options.encryption = Some(encryption);
    Slots::in_dir(folder)
        .with_packs()
        .with_backups(0)
        .with_write_options(options)
}
