//! A tiny game, and ways to drive it.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use savestone::{
    BoxError, Error, Event, Key, LoadRequest, RequestId, Saves, Shared,
    contributor::{Context, Contributor, Descriptor, Readiness, Requirement},
    runtime::{Clock, ModelFactory, Object, RegisterOptions, SaveKey, Saveable},
    serial::ObjectDescription,
};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

pub(crate) const GOLD: Key<u64> = Key::new("gold");

pub(crate) fn folder() -> TempDir {
    tempfile::tempdir().unwrap()
}

/// A game that has just started, as a new process would.
pub(crate) fn open(folder: impl AsRef<Path>) -> Saves {
    Saves::in_dir(folder)
}

pub(crate) fn save_gold(saves: &mut Saves, slot: &str, gold: u64) {
    saves.put(GOLD, &gold).unwrap();
    saves.save(slot).unwrap();
}

pub(crate) fn gold_in(folder: impl AsRef<Path>, slot: &str) -> u64 {
    let mut saves = open(folder);
    saves.load(slot).unwrap();
    saves.get(GOLD).unwrap()
}

pub(crate) fn continued_gold(folder: impl AsRef<Path>) -> u64 {
    let mut saves = open(folder);
    saves.load(LoadRequest::latest()).unwrap();
    saves.get(GOLD).unwrap()
}

/// The gold in each kept save, the last to be kept first, as restoring it gives.
pub(crate) fn kept_gold(saves: &mut Saves) -> Vec<u64> {
    let slots = saves.slots();
    let scratch = slots.profile("scratch").unwrap().with_backups(0);
    let mut backups = slots.recoverable().wait().unwrap();
    backups.retain(|backup| backup.is_kept());
    let gold = |backup| {
        let restored = scratch.restore(backup, "kept", Default::default());
        restored.wait().unwrap();
        let mut saves = Saves::new(scratch.clone());
        saves.load("kept").unwrap();
        saves.get(GOLD).unwrap()
    };
    backups.iter().map(gold).collect()
}

pub(crate) fn slot_names(saves: &mut Saves) -> Vec<String> {
    let listed = saves.slots().list().wait().unwrap();
    listed.into_iter().map(|slot| slot.name).collect()
}

/// Every file below `folder`, but for the lock.
pub(crate) fn files(folder: impl AsRef<Path>) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(files(path));
        } else if !path.ends_with(".savestone.lock") {
            found.insert(path.clone(), fs::read(path).unwrap());
        }
    }
    found
}

pub(crate) fn edit(folder: impl AsRef<Path>, file: &str, change: impl FnOnce(&mut Vec<u8>)) {
    let path = folder.as_ref().join(file);
    let mut bytes = fs::read(&path).unwrap();
    change(&mut bytes);
    fs::write(path, bytes).unwrap();
}

/// Flips a bit in the section of one value.
pub(crate) fn damage(folder: impl AsRef<Path>, file: &str, value: &str) {
    edit(folder, file, |bytes| {
        let index = savestone::format::Index::read(bytes, &Default::default()).unwrap();
        let range = index.static_range(value).unwrap();
        bytes[range.end as usize - 1] ^= 1;
    });
}

#[track_caller]
pub(crate) fn assert_says(said: impl ToString, parts: &[&str]) {
    let said = said.to_string();
    for part in parts {
        assert!(said.contains(part), "{part:?} is not in: {said}");
    }
}

/// Runs frames until one says that it was the last.
pub(crate) fn frames(mut frame: impl FnMut() -> bool) {
    let start = Instant::now();
    while !frame() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never ended");
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Ticks until every request has ended.
pub(crate) fn run(saves: &mut Saves) -> Vec<Event> {
    let mut events = Vec::new();
    frames(|| {
        events.extend(saves.tick());
        !saves.is_busy()
    });
    events
}

pub(crate) fn results(events: Vec<Event>) -> Vec<(RequestId, Result<(), Error>)> {
    let result = |event| match event {
        Event::Saved(id, result) => Some((id, result.map(drop))),
        Event::Loaded(id, result) => Some((id, result.map(drop))),
        _ => None,
    };
    events.into_iter().filter_map(result).collect()
}

/// The requests that ended, each of which must have succeeded.
#[track_caller]
pub(crate) fn succeeded(events: Vec<Event>) -> Vec<RequestId> {
    let id = |(id, result): (_, Result<(), Error>)| result.map(|()| id).unwrap();
    results(events).into_iter().map(id).collect()
}

/// Gives the game a clock that only moves, by so many seconds, when the result is called.
pub(crate) fn stop_clock(saves: &mut Saves) -> impl Fn(u64) + use<> {
    let now = Arc::new(Mutex::new(Duration::ZERO));
    let read = Arc::clone(&now);
    saves.manager_mut().settings_mut().clock = Clock::new(move || *read.lock().unwrap());
    move |seconds| *now.lock().unwrap() += Duration::from_secs(seconds)
}

/// What a [`Plugin`] saves, and how it behaves.
#[derive(Default)]
pub(crate) struct PluginState {
    pub(crate) payload: Vec<u8>,
    pub(crate) busy: bool,
    pub(crate) panics: bool,
    pub(crate) refuses: bool,
    pub(crate) fails_to_restore: bool,
}

pub(crate) struct Plugin(pub(crate) Descriptor, pub(crate) Shared<PluginState>);

pub(crate) fn optional(id: &str) -> Descriptor {
    Descriptor::new(id, 1).with_requirement(Requirement::Optional)
}

pub(crate) fn plug_in(
    saves: &mut Saves,
    descriptor: Descriptor,
    payload: &[u8],
) -> Shared<PluginState> {
    let state = Shared::new(PluginState {
        payload: payload.to_vec(),
        ..PluginState::default()
    });
    saves
        .contributors()
        .add(Plugin(descriptor, state.clone()))
        .unwrap();
    state
}

impl Contributor for Plugin {
    fn describe(&self) -> Descriptor {
        self.0.clone()
    }

    fn readiness(&self, _: &Context<'_>) -> Readiness {
        if self.1.lock().busy {
            Readiness::NotReady("a trade is open".into())
        } else {
            Readiness::Ready
        }
    }

    fn capture(&mut self, _: &Context<'_>) -> Result<Vec<u8>, BoxError> {
        assert!(!self.1.lock().panics, "the ledger is torn");
        Ok(self.1.lock().payload.clone())
    }

    fn validate(&self, _: &[u8], _: &Context<'_>) -> Result<(), BoxError> {
        if self.1.lock().refuses {
            Err("the payload is nonsense".into())
        } else {
            Ok(())
        }
    }

    fn restore(&mut self, payload: &[u8], _: &mut Context<'_>) -> Result<(), BoxError> {
        if self.1.lock().fails_to_restore {
            return Err("the shop is shut".into());
        }
        self.1.lock().payload = payload.to_vec();
        Ok(())
    }

    fn reset(&mut self, _: &mut Context<'_>) -> Result<(), BoxError> {
        self.1.lock().payload.clear();
        Ok(())
    }
}

/// An object with a model of its own.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Hero {
    pub(crate) name: String,
    pub(crate) level: u32,
    #[serde(skip)]
    pub(crate) busy: bool,
}

impl Saveable for Hero {
    fn save_key(&self, _: &ObjectDescription) -> Option<SaveKey> {
        Some(self.name.as_str().into())
    }

    fn is_ready_to_save(&self) -> bool {
        !self.busy
    }

    fn is_ready_to_load(&self) -> bool {
        !self.busy
    }
}

pub(crate) fn with_heroes(mut saves: Saves) -> Saves {
    saves
        .register()
        .model(ModelFactory::whole_object::<Hero>("hero"))
        .unwrap();
    saves
}

pub(crate) fn join(saves: &mut Saves, name: &str, level: u32) -> Shared<Hero> {
    let hero = Shared::new(Hero {
        name: name.into(),
        level,
        busy: false,
    });
    saves
        .session()
        .register_object(Object::shared(&hero), RegisterOptions::default());
    hero
}
