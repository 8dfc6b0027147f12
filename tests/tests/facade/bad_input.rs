//! Each kind of bad input has its own error, and changes neither the game nor a file.

use savestone::{
    Error, Event, Key, LoadRequest, SaveRequest, Saves, Shared, StoreError,
    contributor::{Descriptor, ErrorKind},
    format::FormatError,
    hecs::{Hecs, Saved},
    runtime::{FailureKind, RuntimeError},
    store::Health,
};
use serde::{Deserialize, Serialize, Serializer, ser::Error as _};
use tempfile::TempDir;

use crate::{storage::Disk, support::*};

/// Fails to load "quick" in mid-game, ticked and blocking, and checks that nothing has changed.
fn refusal(dir: &TempDir, build: impl FnOnce(&mut Saves)) -> Error {
    let mut saves = open(dir);
    build(&mut saves);
    let shop = plug_in(&mut saves, optional("running"), b"stock");
    saves.put(GOLD, &99).unwrap();
    let (playthrough, before) = (saves.playthrough(), files(dir));

    saves.request_load("quick");
    let ticked = results(run(&mut saves)).remove(0).1.unwrap_err();
    let dry = saves
        .load(LoadRequest::slot("quick").dry_run())
        .unwrap_err();
    let error = saves.load("quick").unwrap_err();
    assert_eq!(
        [ticked.to_string(), dry.to_string()],
        [error.to_string(), error.to_string()]
    );

    assert!(!error.touched_game() && !saves.is_partly_loaded());
    assert_eq!(
        (saves.get(GOLD).unwrap(), saves.playthrough()),
        (99, playthrough)
    );
    assert_eq!(shop.lock().payload, b"stock");
    assert_eq!(files(dir), before);
    error
}

fn saved(build: impl FnOnce(&mut Saves)) -> TempDir {
    let dir = folder();
    let mut saves = open(&dir);
    build(&mut saves);
    save_gold(&mut saves, "quick", 1);
    dir
}

fn refusal_of_edited(change: impl FnOnce(&mut Vec<u8>)) -> Error {
    let dir = saved(|_| ());
    edit(&dir, "quick.sav", change);
    refusal(&dir, |_| ())
}

#[test]
fn an_empty_file() {
    let error = refusal_of_edited(Vec::clear);
    assert!(matches!(
        error,
        Error::Store(StoreError::Damaged {
            source: FormatError::Empty,
            ..
        })
    ));
    assert_says(error, &["\"quick\"", "empty", "restore a backup"]);
}

#[test]
fn a_cut_short_file() {
    let error = refusal_of_edited(|bytes| bytes.truncate(bytes.len() / 2));
    assert!(matches!(
        error,
        Error::Store(StoreError::Damaged {
            source: FormatError::CutShort { .. },
            ..
        })
    ));
    assert_says(error, &["\"quick\"", "cut short", "restore a backup"]);
}

#[test]
fn a_foreign_file() {
    let error = refusal_of_edited(|bytes| *bytes = br#"{"gold": 1}"#.to_vec());
    assert!(matches!(error, Error::Store(StoreError::Foreign { .. })) && !error.is_damaged());
    assert_says(error, &["\"quick\"", "not a Savestone save"]);
}

#[test]
fn a_damaged_file_names_the_part_and_the_newest_good_backup() {
    let dir = saved(|saves| save_gold(saves, "quick", 0));
    damage(&dir, "quick.sav", "gold");
    let error = refusal(&dir, |_| ());
    assert!(error.is_damaged());
    assert_says(error, &["damaged in", "gold", "newest good backup", ".bak"]);
}

#[test]
fn a_missing_slot() {
    let error = refusal(&folder(), |_| ());
    assert!(error.is_missing());
    assert_says(error, &["no save called \"quick\""]);
}

#[test]
fn a_save_is_too_new_by_its_data_version_a_type_or_a_contributor() {
    let newer: [fn(&mut Saves); 3] = [
        |saves| saves.info_mut().data_version = 2,
        |saves| saves.put(Key::new("bag").with_version(2), &0_u8).unwrap(),
        |saves| drop(plug_in(saves, Descriptor::new("shop", 2), b"")),
    ];
    let ours = |saves: &mut Saves| {
        saves.register().value(Key::<u8>::new("bag")).unwrap();
        plug_in(saves, optional("shop"), b"");
    };
    for build in newer {
        let dir = saved(build);
        let error = refusal(&dir, ours);
        assert!(error.is_too_new());
        assert_says(error, &["too new", "update the game"]);

        let (mut saves, before) = (open(&dir), files(&dir));
        ours(&mut saves);
        assert!(matches!(
            saves.slots().list().wait().unwrap()[0].health,
            Health::TooNew(_)
        ));
        assert!(saves.save("quick").unwrap_err().is_too_new());
        assert_eq!(files(&dir), before);
        saves.save(SaveRequest::slot("quick").force()).unwrap();
        saves.load("quick").unwrap();
    }
}

#[test]
fn a_gap_in_a_chain() {
    let dir = saved(|saves| saves.put(Key::new("bag"), &1_u8).unwrap());
    let error = refusal(&dir, |saves| {
        let registry = saves
            .register()
            .value(Key::<u8>::new("bag").with_version(3))
            .unwrap();
        registry.migrations().step("bag", 1, |old: u8| old);
    });
    assert!(matches!(error, Error::Runtime(RuntimeError::Read { .. })));
    assert_says(error, &["bag", "from version 2", "Migrations::step"]);
}

#[derive(Serialize, Deserialize)]
struct Bag<N> {
    items: Vec<Item<N>>,
}

#[derive(Serialize, Deserialize)]
struct Item<N> {
    count: N,
}

#[test]
fn a_number_narrows_only_when_it_fits() {
    let bag = |count: u32| {
        saved(|saves| {
            saves
                .put(
                    Key::new("bag"),
                    &Bag {
                        items: vec![Item { count: 1 }, Item { count }],
                    },
                )
                .unwrap()
        })
    };
    const NARROW: Key<Bag<u8>> = Key::new("bag");
    let error = refusal(&bag(300), |saves| {
        saves.register().value(NARROW).unwrap();
    });
    assert_says(error, &["bag", "items[1].count", "300", "u8"]);

    let dir = bag(200);
    let mut saves = open(&dir);
    saves.load("quick").unwrap();
    assert_eq!(saves.get(NARROW).unwrap().items[1].count, 200);
}

#[test]
fn a_contributor_that_is_missing_lacks_its_record_or_refuses() {
    let kind = |error| match error {
        Error::Contributor(error) => error.kind,
        other => panic!("{other}"),
    };
    let add = |saves: &mut Saves| plug_in(saves, Descriptor::new("shop", 1), b"");
    let (with, without) = (saved(|saves| drop(add(saves))), saved(|_| ()));
    assert!(matches!(
        kind(refusal(&with, |_| ())),
        ErrorKind::UnknownRequiredRecord
    ));
    assert!(matches!(
        kind(refusal(&without, |saves| drop(add(saves)))),
        ErrorKind::RequiredContributorMissing
    ));
    assert_says(
        refusal(&with, |saves| add(saves).lock().refuses = true),
        &["shop", "nonsense"],
    );
}

#[test]
fn a_bad_save_leaves_a_running_world_alone() {
    let dir = saved(|saves| drop(plug_in(saves, Descriptor::new("shop", 1), b"")));
    let (mut saves, mut world) = (Saves::<Hecs>::in_dir(&dir), hecs::World::new());
    saves.register().component::<u32>("health").unwrap();
    saves.on_level(|_, _| panic!("the level must stay"));
    let player = world.spawn((Saved, 10_u32));
    saves.with(&mut world).load("quick").unwrap_err();
    assert_eq!((*world.get::<&u32>(player).unwrap(), world.len()), (10, 1));
}

#[test]
fn bad_files_are_listed_beside_good_ones() {
    let dir = saved(|saves| {
        ["cut", "empty"]
            .into_iter()
            .for_each(|slot| save_gold(saves, slot, 0))
    });
    edit(&dir, "cut.sav", |bytes| {
        drop(bytes.split_off(bytes.len() - 1))
    });
    edit(&dir, "empty.sav", Vec::clear);
    let listed = open(&dir).slots().list().wait().unwrap();
    let health: Vec<_> = listed.into_iter().map(|slot| slot.health).collect();
    assert_eq!(health, [Health::CutShort, Health::Empty, Health::Good]);
}

#[test]
fn an_unwritable_folder_a_full_disk_and_an_empty_name() {
    let dir = saved(|_| ());
    let before = files(&dir);
    let error = open(dir.path().join("quick.sav"))
        .save("quick")
        .unwrap_err();
    assert!(
        matches!(error, Error::Store(StoreError::Unwritable { .. })),
        "{error:?}"
    );
    assert_says(error, &["a folder that you may write to"]);

    let (disk, mut saves) = Disk::open(&dir);
    assert!(matches!(
        saves.save(""),
        Err(Error::Store(StoreError::EmptyName))
    ));
    disk.fill_up();
    assert!(matches!(
        saves.save("quick"),
        Err(Error::Store(StoreError::Full { .. }))
    ));
    assert_eq!(files(&dir), before);
}

#[derive(Clone, Copy, Deserialize)]
enum Cursed {
    Fails,
    Panics,
}

impl Serialize for Cursed {
    fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Fails => Err(S::Error::custom("hexed")),
            Self::Panics => panic!("hexed"),
        }
    }
}

#[test]
fn a_value_that_fails_or_panics_is_named_and_nothing_is_written() {
    let dir = saved(|_| ());
    let before = files(&dir);
    for cursed in [Cursed::Fails, Cursed::Panics] {
        let (mut saves, mut world) = (Saves::<Hecs>::in_dir(&dir), hecs::World::new());
        saves.register().component::<Cursed>("amulet").unwrap();
        let wearer = world.spawn((Saved, cursed));
        assert_says(
            saves.with(&mut world).save("quick").unwrap_err(),
            &["amulet", "hexed"],
        );
        assert_says(
            saves.put(Key::new("ring"), &cursed).unwrap_err(),
            &["ring", "hexed"],
        );
        assert_says(
            saves
                .data_file("box", Key::new("idol"))
                .write(&cursed)
                .wait()
                .unwrap_err(),
            &["idol", "hexed"],
        );
        assert_eq!(files(&dir), before);

        world.despawn(wearer).unwrap();
        saves.with(&mut world).save(SaveRequest::bytes()).unwrap();
    }
}

#[test]
fn a_contributor_that_panics_or_is_not_ready_writes_nothing() {
    let dir = saved(|_| ());
    let (mut saves, before) = (open(&dir), files(&dir));
    let shop = plug_in(&mut saves, optional("shop"), b"");
    shop.lock().panics = true;
    assert_says(
        saves.save("quick").unwrap_err(),
        &["shop", "the ledger is torn"],
    );
    shop.lock().busy = true;
    assert_says(
        saves.save("quick").unwrap_err(),
        &["shop", "a trade is open"],
    );
    assert_eq!(files(&dir), before);
}

#[test]
fn two_objects_with_one_key_are_both_named() {
    let dir = folder();
    let mut saves = with_heroes(open(&dir));
    let _twins: [Shared<Hero>; 2] = [join(&mut saves, "ada", 1), join(&mut saves, "ada", 2)];
    let error = saves.save("quick").unwrap_err();
    assert_eq!(error.to_string().matches("Hero").count(), 2, "{error}");
    assert_says(error, &["\"ada\"", "a key of its own"]);
    assert!(files(&dir).is_empty());
}

#[test]
fn a_model_that_never_becomes_ready_fails_the_save_unless_best_effort_is_asked_for() {
    let dir = folder();
    let mut saves = with_heroes(open(&dir));
    let (pass, ada) = (stop_clock(&mut saves), join(&mut saves, "ada", 1));
    saves.save("quick").unwrap();
    let before = files(&dir);
    *ada.lock() = Hero {
        name: "ada".into(),
        level: 2,
        busy: true,
    };

    assert!(
        matches!(saves.save("quick"), Err(Error::Models(failed)) if failed[0].kind == FailureKind::NeedsFrame)
    );
    saves.request_save("quick");
    assert!(matches!(saves.tick()[..], [Event::Progress(..)]));
    pass(11);
    assert_says(
        results(run(&mut saves)).remove(0).1.unwrap_err(),
        &["\"ada\"", "not ready", "raise its timeout"],
    );
    assert_eq!(files(&dir), before);

    assert_eq!(
        saves
            .save(SaveRequest::slot("quick").best_effort())
            .unwrap()
            .process
            .failed
            .len(),
        1
    );
    ada.lock().busy = false;
    saves.load("quick").unwrap();
    assert_eq!(ada.lock().level, 1);
}
