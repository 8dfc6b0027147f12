//! One life: two devices, a cloud, two profiles, and the checks that follow each step.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, atomic::AtomicU64},
};

use fastrand::Rng;
use savestone::{Bytes, LoadRequest, Saves, Slots, store::MemoryStore};

use crate::{
    folder::{File, Folder, PROFILES, Role, saves},
    game::{Build, Game},
    model::{EventId, EventKind, Fault, Model, SaveId},
};

const STEPS: usize = 30;
/// The index of the cloud, after those of the devices.
pub(crate) const CLOUD: usize = 2;
/// Two tabs on the first device, and one game on the second.
const DEVICE_OF_GAME: [usize; 3] = [0, 0, 1];
/// The year 2100, so that the real clock decides nothing.
const START: u64 = 4_102_444_800_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rule {
    On,
    /// The control: no save is kept, though the model expects it.
    Off,
}

/// A device or the cloud, and a profile.
pub(crate) type Place = (usize, usize);

/// What else may take saves away in a step, beside an erase and the bound.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Excuse {
    None,
    Damage,
    /// It rotates backups as it always did, and leaves only kept saves alone.
    OlderBuild,
}

pub(crate) struct Life {
    pub(crate) rng: Rng,
    pub(crate) rule: Rule,
    pub(crate) backups: usize,
    bound: usize,
    uses_packs: bool,
    stores: [MemoryStore; 3],
    pub(crate) wall_clocks: [Arc<AtomicU64>; 2],
    pub(crate) folders: HashMap<Place, Folder>,
    pub(crate) model: Model,
    /// The event behind each file that has been in a slot. Sync copies files unchanged.
    events: HashMap<Bytes, EventId>,
    /// The event behind the last good file of each slot.
    last_events: HashMap<(Place, String), EventId>,
    /// Whether the histories in the files say just what the model does. They may err towards
    /// keeping, and the order in which kept saves go is then not checked.
    pub(crate) is_exact: bool,
    pub(crate) log: Vec<String>,
    pub(crate) counts: BTreeMap<&'static str, u64>,
}

impl Life {
    pub(crate) fn new(seed: u64, rule: Rule) -> Self {
        let mut rng = Rng::with_seed(seed);
        let stores = [(); 3].map(|()| MemoryStore::new());
        let places = (0..stores.len()).flat_map(|store| [(store, 0), (store, 1)]);
        let folder =
            |(store, profile): Place| Folder::new(stores[store].clone(), PROFILES[profile]);
        Self {
            backups: [1, 1, 2, Slots::DEFAULT_BACKUPS][rng.usize(..4)],
            // A short life only reaches a low bound.
            bound: [1, 1, 2, Slots::DEFAULT_KEPT][rng.usize(..4)],
            uses_packs: seed % 4 == 1,
            rng,
            rule,
            folders: places.map(|place| (place, folder(place))).collect(),
            stores,
            wall_clocks: [START; 2].map(|now| Arc::new(now.into())),
            model: Model::default(),
            events: HashMap::new(),
            last_events: HashMap::new(),
            is_exact: true,
            log: Vec::new(),
            counts: BTreeMap::new(),
        }
    }

    pub(crate) fn live(&mut self) -> Result<(), Fault> {
        if self.uses_packs {
            self.count("lives with packs");
        }
        let mut games = DEVICE_OF_GAME.map(|device| self.launch((device, 0), Build::Full));
        if self.rng.bool() {
            self.share_a_save(&mut games)?;
        }
        let mut playing = 0;
        for _ in 0..STEPS {
            if self.rng.u8(..4) == 0 {
                playing = self.rng.usize(..games.len());
            }
            self.log.push(format!("game {playing}:"));
            self.count("steps");
            self.step(&mut games[playing])?;
        }
        Ok(())
    }

    pub(crate) fn launch(&self, place @ (device, profile): Place, build: Build) -> Game {
        let root = self.configured(Slots::new(self.stores[device].clone()));
        let slots = root.profile(PROFILES[profile]).unwrap();
        let wall_clock = Arc::clone(&self.wall_clocks[device]);
        Game::launch((root, slots), place, build, wall_clock)
    }

    pub(crate) fn slots(&self, place: Place) -> Slots {
        self.configured(self.folders[&place].slots())
    }

    fn configured(&self, slots: Slots) -> Slots {
        let kept = if self.rule == Rule::On { self.bound } else { 0 };
        let slots = if self.uses_packs {
            slots.with_packs()
        } else {
            slots
        };
        slots.with_backups(self.backups).with_kept(kept)
    }

    pub(crate) fn count(&mut self, what: &'static str) {
        *self.counts.entry(what).or_default() += 1;
    }

    pub(crate) fn note(&mut self, text: impl AsRef<str>) {
        if let Some(line) = self.log.last_mut() {
            *line = format!("{line} {}", text.as_ref());
        }
    }

    /// The events behind the slots that can be loaded, as of the last check.
    pub(crate) fn events_in(&self, place: Place) -> Vec<EventId> {
        let good = self.folders[&place]
            .slot_files()
            .filter(|it| it.save.is_some());
        good.map(|file| self.events[&file.bytes]).collect()
    }

    /// Checks a folder after a step. A file that is new in a slot was put there after `seen`.
    pub(crate) fn check(
        &mut self,
        place: Place,
        excuse: Excuse,
        (kind, seen): (EventKind, &[EventId]),
    ) -> Result<(), Fault> {
        let folder = self.folders.get_mut(&place).unwrap();
        let before = folder.look(self.backups);
        for file in folder.slot_files() {
            if let (Some(save), None) = (file.save, self.events.get(&file.bytes)) {
                let event = self.model.add_event(save, kind, seen);
                self.events.insert(file.bytes.clone(), event);
            }
            if let Some(&event) = self.events.get(&file.bytes) {
                self.last_events.insert((place, file.slot.clone()), event);
            }
        }
        self.check_losses(place, &before, excuse)?;
        self.check_continue(place)
    }

    /// Every line of history that could be recovered still can be, up to the same save or a later.
    fn check_losses(&mut self, place: Place, before: &[File], excuse: Excuse) -> Result<(), Fault> {
        let folder = &self.folders[&place];
        let now = saves(&folder.files);
        if let Some(save) = now.iter().find(|save| folder.erased.contains(save)) {
            return Err(Fault::Other(format!(
                "the erased save {save} is in {place:?}"
            )));
        }
        let is_erased = |save: SaveId| {
            let mut erased = self.folders.values().flat_map(|it| &it.maybe_erased);
            erased.any(|&erased| self.model.line(erased).any(|it| it == save))
        };
        let is_lost = |file: &&File| {
            let is_excused = match excuse {
                Excuse::None => false,
                Excuse::Damage => true,
                Excuse::OlderBuild => matches!(file.role, Role::Slot | Role::Backup),
            };
            file.save.is_some_and(|save| {
                !is_excused
                    && !is_erased(save)
                    && !now.iter().any(|&it| self.model.descends(it, save))
            })
        };
        let mut lost = saves(before.iter().filter(is_lost));
        let all = lost.clone();
        lost.retain(|&save| {
            !all.iter()
                .any(|&it| it != save && self.model.descends(it, save))
        });
        let Some(&first) = lost.first() else {
            return Ok(());
        };

        let kept: Vec<_> = (folder.files.iter())
            .filter(|it| it.role == Role::Kept)
            .collect();
        if kept.len() < self.bound {
            return Err(Fault::Lost(format!("the saves {lost:?}, from {place:?}")));
        }
        // With one save gone and every file whole, the model can say which should have gone.
        let left = saves(before.iter().filter(|it| it.role != Role::Slot));
        let gone = left.iter().filter(|&save| !now.contains(save)).count();
        let is_whole = folder.files.iter().all(|file| file.save.is_some());
        if self.is_exact && is_whole && lost.len() == 1 && gone == 1 && place.0 != CLOUD {
            let mut survivors = saves(folder.files.iter().filter(|it| it.role != Role::Backup));
            survivors.push(first);
            let cost = |save: SaveId| {
                let mut others = survivors.clone();
                others.swap_remove(survivors.iter().position(|&it| it == save).unwrap());
                self.model.cost(save, &others)
            };
            if let Some(cheaper) = saves(kept).into_iter().find(|&it| cost(it) < cost(first)) {
                let text = format!("the bound dropped {first} from {place:?}, and not {cheaper}");
                return Err(Fault::Lost(text));
            }
            self.count("drops whose order was checked");
        }
        self.count("saves dropped by the bound");
        Ok(())
    }

    fn check_continue(&mut self, place: Place) -> Result<(), Fault> {
        if place.0 == CLOUD {
            return Ok(());
        }
        let folder = &self.folders[&place];
        let mut menu: Saves = Saves::new(folder.slots());
        let loaded = menu.load(LoadRequest::latest().dry_run());
        let slot = loaded.ok().and_then(|report| report.slot);
        let found = folder
            .slot_files()
            .find(|file| Some(&file.slot) == slot.as_ref());
        let mut all = self.events_in(place);
        all.retain(|&event| self.model.events[event].kind != EventKind::Idle);
        let damaged = folder.slot_files().filter(|file| file.save.is_none());
        let damaged: Vec<_> = damaged
            .filter_map(|file| self.last_events.get(&(place, file.slot.clone())).copied())
            .collect();
        let is_right = found.map_or(all.is_empty(), |file| {
            self.model
                .may_continue(self.events[&file.bytes], &all, &damaged)
        });
        if !is_right {
            let save = found.and_then(|file| file.save);
            return Err(Fault::WrongContinue(format!(
                "{slot:?}, with save {save:?}, in {place:?}"
            )));
        }
        self.count("continues checked");
        Ok(())
    }
}
