//! A save rotates away only in favour of a save that descends from it.

use std::path::Path;

use savestone::{
    Code, Error, Key, LoadRequest, SaveRequest, Saves, Slots, StaticModel, StoreError, Timestamp,
    format::{Index, ReadOptions, SaveGame, WriteOptions},
    store::{LoadOptions, SaveOptions},
};
use serde::{Deserialize, Serialize};

use crate::support::*;

fn loaded(dir: impl AsRef<Path>, request: impl Into<LoadRequest>) -> Saves {
    let mut saves = open(dir);
    saves.load(request).unwrap();
    saves
}

/// Enough saves to push any ordinary backup out.
fn save_often(saves: &mut Saves, slot: &str) {
    (0..5).for_each(|gold| save_gold(saves, slot, gold));
}

fn rewrite(dir: impl AsRef<Path>, file: &str, change: impl FnOnce(&mut SaveGame)) {
    edit(dir, file, |bytes| {
        let mut game = SaveGame::from_bytes(bytes.clone().into(), &ReadOptions::default()).unwrap();
        change(&mut game);
        *bytes = game.to_bytes(&WriteOptions::default()).unwrap();
    });
}

#[test]
fn a_new_game_under_an_old_name_keeps_the_old_one_and_says_so_at_once() {
    let dir = folder();
    let mut saves = open(&dir);
    (38..=40).for_each(|gold| save_gold(&mut saves, "hero", gold));
    let old = saves.playthrough();

    saves.load(LoadRequest::new_game()).unwrap();
    let first = saves.save("hero").unwrap();
    assert_eq!(first.kept[0].header.as_ref().unwrap().playthrough, old);
    assert_eq!(first.notes().count_code(Code::KEPT), 1);
    assert!(saves.save("hero").unwrap().kept.is_empty());
    save_often(&mut saves, "hero");
    assert_eq!(kept_gold(&mut saves), [40]);
    assert_eq!(saves.slots().recoverable().wait().unwrap().len(), 4);

    let restoring = saves
        .slots()
        .restore(&first.kept[0], "hero", SaveOptions::default());
    assert_eq!(restoring.wait().unwrap().kept.len(), 1, "the new game");
    assert_eq!(gold_in(&dir, "hero"), 40);
}

#[test]
fn a_game_that_plays_on_keeps_nothing_across_slots_launches_and_checkpoints() {
    let dir = folder();
    save_gold(&mut open(&dir), "a", 0);
    for _ in 0..3 {
        let mut saves = loaded(&dir, LoadRequest::latest());
        saves.save(SaveRequest::checkpoint("door")).unwrap();
        saves.load(LoadRequest::checkpoint("door")).unwrap();
        let file = saves.save(SaveRequest::bytes()).unwrap().bytes;
        saves.load(LoadRequest::bytes(file)).unwrap();
        for request in [
            "a".into(),
            "b".into(),
            SaveRequest::autosave(),
            SaveRequest::autosave(),
        ] {
            assert!(saves.save(request).unwrap().kept.is_empty());
        }
    }
    assert!(kept_gold(&mut open(&dir)).is_empty());
}

#[test]
fn a_stale_tab_keeps_the_progress_of_the_other_or_is_told_of_a_conflict() {
    let requests: [fn() -> SaveRequest; 2] = [SaveRequest::quick, SaveRequest::autosave];
    for request in requests {
        let dir = folder();
        save_gold(&mut open(&dir), "quick", 1);
        let [mut first, mut stale, mut strict] = [(); 3].map(|()| loaded(&dir, "quick"));
        for gold in 98..=100 {
            first.put(GOLD, &gold).unwrap();
            first.save(request()).unwrap();
        }

        let before = files(&dir);
        let refused = strict.save(request().replace_only_known());
        assert!(
            matches!(refused, Err(Error::Store(StoreError::Conflict { .. }))),
            "{refused:?}"
        );
        assert_eq!(files(&dir), before);

        (0..12).for_each(|_| drop(stale.save(request()).unwrap()));
        assert!(kept_gold(&mut stale).contains(&100));
    }
}

#[test]
fn a_strict_save_replaces_what_its_game_saw_or_came_from() {
    let dir = folder();
    let strict = |slot| SaveRequest::slot(slot).replace_only_known();
    let mut saves = open(&dir);
    for slot in ["early", "late", "late"] {
        saves.request_save(strict(slot));
    }
    assert_eq!(succeeded(saves.finish()).len(), 3);
    saves.load("early").unwrap();
    assert_eq!(saves.save(strict("late")).unwrap().kept.len(), 1);

    let mut saves = loaded(&dir, "late");
    saves.save(strict("early")).unwrap();
    damage_history(&dir, "early.sav");
    saves.save(strict("early")).unwrap();
    saves.load(LoadRequest::new_game()).unwrap();
    assert!(saves.save(strict("late")).is_err());
}

#[test]
fn strict_autosaves_go_on_around_a_branch_that_was_given_up() {
    let dir = folder();
    let mut saves = open(&dir);
    saves.save("manual").unwrap();
    let given_up = saves.save(SaveRequest::autosave()).unwrap().slot;
    let mut saves = loaded(&dir, "manual");
    for _ in 0..6 {
        let strict = saves.save(SaveRequest::autosave().replace_only_known());
        assert_ne!(strict.unwrap().slot, given_up);
    }
}

#[test]
fn a_save_that_is_displaced_a_second_time_is_reported_again() {
    let dir = folder();
    let mut first = open(&dir);
    (1..=2).for_each(|gold| save_gold(&mut first, "quick", gold));
    let file = std::fs::read(dir.path().join("quick.sav")).unwrap();
    for _ in 0..2 {
        std::fs::write(dir.path().join("quick.sav"), &file).unwrap();
        let kept = open(&dir).save("quick").unwrap().kept;
        assert!(kept.len() == 1 && dir.path().join(kept[0].path().as_str()).exists());
    }
}

#[test]
fn a_save_that_must_never_replace_needs_a_free_slot() {
    let dir = folder();
    let mut saves = open(&dir);
    saves.save(SaveRequest::quick().never_replace()).unwrap();
    let before = files(&dir);
    let again = saves.save(SaveRequest::quick().never_replace());
    assert!(matches!(
        again,
        Err(Error::Store(StoreError::Exists { .. }))
    ));
    assert_eq!(files(&dir), before);
}

#[test]
fn a_save_that_is_later_than_the_loaded_one_is_kept() {
    let back: [fn(&mut Saves); 2] = [
        |saves| drop(saves.load("early").unwrap()),
        |saves| drop(saves.load(LoadRequest::checkpoint("early")).unwrap()),
    ];
    for go_back in back {
        let dir = folder();
        let mut saves = open(&dir);
        save_gold(&mut saves, "early", 10);
        saves.save(SaveRequest::checkpoint("early")).unwrap();
        save_gold(&mut saves, "quick", 20);
        go_back(&mut saves);
        save_often(&mut saves, "quick");
        assert_eq!(kept_gold(&mut saves), [20]);
    }
}

#[test]
fn the_newest_good_backup_of_a_damaged_or_deleted_slot_stays() {
    let losses: [fn(&Path); 3] = [
        |dir| damage(dir, "quick.sav", "gold"),
        |dir| edit(dir, "quick.sav", Vec::clear),
        |dir| std::fs::remove_file(dir.join("quick.sav")).unwrap(),
    ];
    for lose in losses {
        let dir = folder();
        let mut saves = open(&dir);
        (10..=13).for_each(|gold| save_gold(&mut saves, "quick", gold));
        lose(dir.path());

        let mut blank = open(&dir);
        blank.load("quick").unwrap_err();
        assert_eq!(blank.save("quick").unwrap().kept.len(), 1);
        save_often(&mut blank, "quick");
        assert_eq!(kept_gold(&mut blank), [12]);
    }
}

#[test]
fn a_blank_autosave_that_is_continued_does_not_cost_the_save_that_failed_to_load() {
    let dir = folder();
    save_gold(&mut open(&dir), "quick", 250);
    let mut blank = open(&dir);
    blank.register().value(Key::<bool>::new("gold")).unwrap();
    blank.load(LoadRequest::latest()).unwrap_err();
    blank.save(SaveRequest::autosave()).unwrap();

    let mut saves = loaded(&dir, LoadRequest::latest());
    save_often(&mut saves, "quick");
    assert_eq!(kept_gold(&mut saves), [250]);
}

#[test]
fn a_pulled_save_and_the_save_that_it_displaces_are_both_kept() {
    let (dirs, cloud) = ([folder(), folder()], Slots::in_memory());
    let [mut desk, mut laptop] = dirs.each_ref().map(open);
    save_gold(&mut desk, "quick", 10);
    for saves in [&mut desk, &mut laptop] {
        saves.slots().sync(&cloud).wait().unwrap();
    }
    save_gold(&mut laptop, "quick", 20);
    laptop.slots().sync(&cloud).wait().unwrap();

    let report = desk.slots().sync(&cloud).wait().unwrap();
    assert_eq!(report.kept[0].header.playthrough, desk.playthrough());
    save_often(&mut desk, "quick");
    assert_eq!(kept_gold(&mut desk), [20, 10]);
}

#[derive(Default, Serialize, Deserialize)]
struct Bag {
    coins: u32,
    charm: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct PlainBag {
    coins: u32,
}

impl StaticModel for PlainBag {}

const PLAIN_BAG: Key<PlainBag> = Key::new("bag");

#[test]
fn a_load_that_lost_a_field_or_a_part_is_not_descent_whenever_that_shows() {
    let loads: [fn(&mut Saves); 5] = [
        |saves| {
            saves.register().value(PLAIN_BAG).unwrap();
            saves.load("quick").unwrap();
        },
        |saves| {
            saves.load("quick").unwrap();
            (0..5).for_each(|_| drop(saves.save("quick").unwrap()));
            let bag = saves.get(PLAIN_BAG).unwrap();
            saves.put(PLAIN_BAG, &bag).unwrap();
        },
        |saves| {
            saves.load("quick").unwrap();
            saves.static_model(PLAIN_BAG).unwrap();
        },
        |saves| {
            saves.register().value(Key::<u8>::new("bag")).unwrap();
            saves.load(LoadRequest::quick().best_effort()).unwrap();
            saves.accept_partial_load();
        },
        |saves| {
            saves.register().value(PLAIN_BAG).unwrap();
            saves.session().upgrade("quick").unwrap();
            saves.load("quick").unwrap();
        },
    ];
    for (way, load) in loads.into_iter().enumerate() {
        let dir = folder();
        let mut saves = open(&dir);
        saves.put(Key::new("bag"), &Bag::default()).unwrap();
        save_gold(&mut saves, "quick", 250);

        let mut saves = open(&dir);
        load(&mut saves);
        save_often(&mut saves, "quick");
        assert_eq!(kept_gold(&mut saves), [250], "{way}");
    }
}

#[test]
fn a_save_that_best_effort_left_something_out_of_keeps_the_whole_one() {
    let dir = folder();
    let mut saves = open(&dir);
    let shop = plug_in(&mut saves, optional("shop"), b"stock");
    save_gold(&mut saves, "quick", 250);
    shop.lock().panics = true;
    let partial = saves.save(SaveRequest::quick().best_effort()).unwrap();
    assert_eq!(partial.kept.len(), 1);
    shop.lock().panics = false;
    assert!(saves.save("quick").unwrap().kept.is_empty());
}

#[test]
fn a_hundred_blank_launches_do_not_push_out_a_long_game() {
    let slots = Slots::in_memory();
    let launch = |seconds, gold| {
        let mut saves = Saves::new(slots.clone());
        stop_clock(&mut saves)(seconds);
        save_gold(&mut saves, "quick", gold);
        saves
    };
    launch(40 * 3600, 40);
    (0..99).for_each(|_| drop(launch(5, 0)));
    let kept = kept_gold(&mut launch(5, 0));
    assert_eq!(kept.len(), Slots::DEFAULT_KEPT + Slots::DEFAULT_BACKUPS);
    assert!(kept.contains(&40));
}

/// Keeps a save of 10 gold after an hour, and a minute's other game, then one more of 30 seconds.
fn over_the_bound(dir: &Path, in_between: impl FnOnce(&mut Saves)) -> Vec<u64> {
    let slots = Slots::in_dir(dir).with_backups(0).with_kept(2);
    let game = |seconds, gold| {
        let mut saves = Saves::new(slots.clone());
        stop_clock(&mut saves)(seconds);
        save_gold(&mut saves, "quick", gold);
        saves
    };
    in_between(&mut game(3600, 10));
    game(60, 60);
    game(30, 30);
    kept_gold(&mut game(0, 0))
}

#[test]
fn the_bound_drops_an_ancestor_first_and_then_the_least_play_time() {
    assert_eq!(over_the_bound(folder().path(), |_| ()), [60, 10]);
    let play_on = |saves: &mut Saves| save_gold(saves, "later", 11);
    assert_eq!(over_the_bound(folder().path(), play_on), [30, 60]);
}

#[test]
fn a_kept_save_does_not_go_in_favour_of_one_that_has_rotted() {
    let dir = folder();
    let kept = over_the_bound(dir.path(), |saves| {
        save_gold(saves, "later", 11);
        damage(&dir, "later.sav", "gold");
    });
    assert_eq!(kept, [60, 10]);
}

#[test]
fn a_game_that_wants_no_backups_gets_no_kept_saves() {
    let dir = folder();
    for _ in 0..2 {
        let mut saves = Saves::new(Slots::in_dir(&dir).with_backups(0));
        saves.save("quick").unwrap();
    }
    assert_eq!(files(&dir).len(), 1);
}

#[test]
fn a_save_with_no_history_or_a_stale_one_loads_and_is_kept_unless_it_was_loaded() {
    let older_builds: [fn(&mut SaveGame); 2] = [
        |game| game.stored_history = None,
        |game| game.header.saved_at = Timestamp::from_unix_millis(5),
    ];
    for older_build in older_builds {
        for loads_it in [true, false] {
            let dir = folder();
            let mut saves = open(&dir);
            save_gold(&mut saves, "quick", 250);
            rewrite(&dir, "quick.sav", older_build);
            if loads_it {
                assert!(saves.load("quick").unwrap().notes().is_clean());
            }
            save_often(&mut saves, "quick");
            assert_eq!(kept_gold(&mut saves).is_empty(), loads_it);
        }
    }
}

fn damage_history(dir: impl AsRef<Path>, file: &str) {
    edit(dir, file, |bytes| {
        let index = Index::read(bytes, &ReadOptions::default()).unwrap();
        bytes[index.history_range().unwrap().end as usize - 1] ^= 1;
    });
}

#[test]
fn a_damaged_history_is_damage_like_any_other() {
    let dir = folder();
    let mut saves = open(&dir);
    (1..=2).for_each(|gold| save_gold(&mut saves, "quick", gold));
    damage_history(&dir, "quick.sav");
    let error = saves.load("quick").unwrap_err();
    assert!(error.is_damaged());
    assert_says(error, &["the history", "newest good backup"]);
    saves.load(LoadRequest::latest().salvage()).unwrap();
    assert_eq!(saves.get(GOLD).unwrap(), 2);
}

#[test]
fn a_kept_save_moves_with_its_slot_and_a_deleted_slot_is_recoverable() {
    let dir = folder();
    save_gold(&mut open(&dir), "a", 250);
    let mut saves = open(&dir);
    save_often(&mut saves, "a");
    let slots = saves.slots();
    slots
        .rename("a", "b", SaveOptions::default())
        .wait()
        .unwrap();
    slots.delete("b").wait().unwrap();
    let all = slots.recoverable().wait().unwrap();
    assert!(all.iter().all(|it| it.slot == "b") && all[0].is_kept() && all.len() == 4);
    assert_eq!(kept_gold(&mut saves), [250]);
    assert!(slots.load("b", LoadOptions::default()).wait().is_err());
}

#[test]
fn a_too_new_slot_says_so_whatever_else_protects_it() {
    for request in [LoadRequest::quick(), LoadRequest::quick().best_effort()] {
        let dir = folder();
        let mut newer = open(&dir);
        newer.info_mut().data_version = 2;
        newer.save("quick").unwrap();

        let mut saves = open(&dir);
        saves.load(request).ok();
        assert!(saves.save("quick").unwrap_err().is_too_new());
    }
}
