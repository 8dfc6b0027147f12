//! Stores that are slow, stop working or hold damaged files.

use std::{
    ops::Range,
    sync::{Arc, Mutex},
};

use savestone_format::{Index, Part, ReadOptions};
use savestone_store::{
    Bytes, Chunk, Durability, Interrupted, MemoryStore, Page, PageToken, Pending, Precondition,
    Reply, Store, StorePath, VersionToken,
};

use super::{
    Harness,
    game::{Game, assert_mentions},
    play::{Health, Sword},
};
use crate::{Error, Event, LoadRequest, SaveKind, SaveRequest, Slots, StoreError, ThumbnailSource};

/// A store in memory whose writes can be held up or cut off.
#[derive(Clone, Default)]
struct Flaky {
    files: MemoryStore,
    state: Arc<Mutex<State>>,
}

type Write = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct State {
    /// How many more writes succeed, if that is limited.
    writes_left: Option<usize>,
    /// The writes that are held up, while the store is slow.
    held: Option<Vec<Write>>,
}

impl Flaky {
    fn write<T: Send + 'static>(
        &self,
        write: impl FnOnce(&MemoryStore) -> Reply<T> + Send + 'static,
    ) -> Reply<T> {
        let mut state = self.state.lock().unwrap();
        match &mut state.writes_left {
            Some(0) => return Pending::ready(Err(Interrupted::default().into())),
            Some(left) => *left -= 1,
            None => {}
        }
        let Some(held) = &mut state.held else {
            return write(&self.files);
        };
        let (files, (completer, reply)) = (self.files.clone(), Pending::channel());
        held.push(Box::new(move || completer.complete(write(&files).wait())));
        reply
    }

    fn hold_writes(&self) {
        self.state.lock().unwrap().held = Some(Vec::new());
    }

    fn release_writes(&self) {
        let held = self.state.lock().unwrap().held.take();
        held.into_iter().flatten().for_each(|write| write());
    }
}

impl Store for Flaky {
    fn list(&self, folder: &StorePath, page: Option<PageToken>) -> Reply<Page> {
        self.files.list(folder, page)
    }

    fn read(&self, path: &StorePath, range: Range<u64>) -> Reply<Option<Chunk>> {
        self.files.read(path, range)
    }

    fn put(&self, path: &StorePath, bytes: Bytes, when: Precondition) -> Reply<Durability> {
        let path = path.clone();
        self.write(move |files| files.put(&path, bytes, when))
    }

    fn delete(&self, path: &StorePath, version: Option<VersionToken>) -> Reply<()> {
        let path = path.clone();
        self.write(move |files| files.delete(&path, version))
    }
}

pub(super) fn there_is_one_sword_wherever_the_save_stops<H: Harness>() {
    for writes in 0.. {
        let store = Flaky::default();
        let mut game = Game::<H>::on(Slots::new(store.clone()));
        game.spawn("hero");
        game.enter("cave");
        game.save("a");
        game.remove::<Sword>("chest");
        game.set("hero", Sword);
        game.leave("cave");
        store.state.lock().unwrap().writes_left = Some(writes);
        let saved = game.session().save("a").is_ok();

        let mut game = Game::<H>::on(Slots::new(store.files));
        game.load("a");
        game.enter("cave");
        let holder = if saved { "hero" } else { "chest" };
        assert_eq!(game.holders::<Sword>(), [holder], "after {writes} writes");
        if saved {
            assert!(writes > 0);
            break;
        }
    }
}

pub(super) fn damage_in_one_region_is_found_before_the_game_is_touched<H: Harness>() {
    let store = MemoryStore::new();
    let mut game = Game::<H>::on(Slots::new(store.clone()));
    game.enter("cave");
    game.enter("town");
    game.leave("cave");
    game.save("a");
    game.set("guard", Health(7));
    game.save("a");
    game.set("guard", Health(6));
    let guard = game.entity("guard");

    let file = game.saves.slots().export("a").wait().unwrap();
    let index = Index::read(&file, &ReadOptions::default()).unwrap();
    let path = StorePath::root().join("a.sav").unwrap();
    let flip: fn(&mut [u8]) = |bytes| bytes[0] ^= 1;
    for (region, damage) in [
        ("cave", flip),
        ("town", flip),
        ("cave", |bytes| bytes.fill(0)),
    ] {
        let mut sections = index.sections().iter();
        let section = sections.find(|section| *section.part() == Part::Region(region.into()));
        let Range { start, end } = section.unwrap().range();
        let mut damaged = file.to_vec();
        damage(&mut damaged[start.midpoint(end) as usize..end as usize]);
        store
            .put(&path, damaged.into(), Precondition::Always)
            .wait()
            .unwrap();

        let error = game.session().load("a").unwrap_err();
        assert_mentions(&error, &[region, "backup"]);
        assert!(matches!(
            error,
            Error::Store(StoreError::Damaged {
                backup: Some(_),
                ..
            })
        ));
        assert_eq!(game.entity("guard"), guard);
        assert_eq!(game.get("guard"), Some(Health(6)));
    }
    game.load(LoadRequest::slot("a").fall_back());
    assert_eq!(game.get("guard"), Some(Health(30)));
}

pub(super) fn requests_of_one_frame_end_in_order_on_a_slow_store<H: Harness>() {
    let store = Flaky::default();
    let mut game = Game::<H>::on(Slots::new(store.clone()));
    game.enter("town");
    game.save("old");
    game.set("guard", Health(7));
    store.hold_writes();
    let requests = [
        game.saves.request_save(SaveRequest::autosave()),
        game.saves.request_save("manual"),
        game.saves.request_load("old"),
    ];
    // A frame that waited for the store would never end.
    for _ in 0..20 {
        let events = game.tick();
        assert!(
            events
                .iter()
                .all(|event| !matches!(event, Event::Saved(..) | Event::Loaded(..)))
        );
    }
    assert_eq!(game.get("guard"), Some(Health(7)));

    store.release_writes();
    let ended = game.session().finish().into_iter();
    let ended = ended.filter_map(|event| match event {
        Event::Saved(id, result) => Some(result.map(|_| id).unwrap()),
        Event::Loaded(id, result) => Some(result.map(|_| id).unwrap()),
        _ => None,
    });
    assert_eq!(ended.collect::<Vec<_>>(), requests);
    assert_eq!(game.get("guard"), Some(Health(30)));

    let mut game = Game::<H>::on(Slots::new(store.files));
    assert_eq!(game.load("manual").header.kind, SaveKind::Manual);
    assert_eq!(game.get("guard"), Some(Health(7)));
}

pub(super) fn a_background_save_holds_only_the_game_before_a_new_one<H: Harness>() {
    let store = Flaky::default();
    let mut game = Game::<H>::on(Slots::new(store.clone()));
    game.enter("town");
    store.hold_writes();
    let (picture, thumbnail) = ThumbnailSource::later();
    game.saves
        .request_save(SaveRequest::slot("a").with_thumbnail(thumbnail));
    game.saves.request_load(LoadRequest::new_game());
    let has_begun = |event: &Event| matches!(event, Event::Loaded(_, Ok(_)));
    assert!((0..1000).any(|_| game.tick().iter().any(has_begun)));
    assert!(game.names().is_empty());
    game.spawn("new hero");

    drop(picture);
    store.release_writes();
    let ended = game.run_frames(|_| {});
    assert!(matches!(ended[..], [Event::Saved(_, Ok(_))]), "{ended:?}");
    game.load("a");
    assert_eq!(game.names(), ["cat", "guard"]);
}
