//! Requests that overlap, wait, are cancelled, or meet the end of the game.

use savestone::{
    Error, Event, LoadRequest, SaveRequest, Shared,
    runtime::{Object, RegisterOptions},
};

use crate::{storage::Disk, support::*};

#[test]
fn an_autosave_a_save_and_a_load_in_one_frame_end_in_order_at_exit() {
    let dir = folder();
    let (disk, mut saves) = Disk::open(&dir);
    save_gold(&mut saves, "old", 1);
    saves.put(GOLD, &2).unwrap();

    let stall = disk.stall();
    let ids = [
        saves.request_save(SaveRequest::autosave()),
        saves.request_save("manual"),
        saves.request_load("old"),
    ];
    for _ in 0..5 {
        assert!(results(saves.tick()).is_empty());
    }
    drop(stall);
    assert_eq!(succeeded(saves.finish()), ids);
    assert!(saves.finish().is_empty());
    assert_eq!((gold_in(&dir, "manual"), saves.get(GOLD).unwrap()), (2, 1));
}

#[test]
fn a_load_sees_the_save_before_it_and_a_save_sees_the_load_before_it() {
    let dir = folder();
    let mut saves = open(&dir);
    save_gold(&mut saves, "old", 1);
    saves.put(GOLD, &2).unwrap();
    let ids = [
        saves.request_save("a"),
        saves.request_load("old"),
        saves.request_save("b"),
        saves.request_load("a"),
    ];
    assert_eq!(succeeded(run(&mut saves)), ids);
    assert_eq!((gold_in(&dir, "b"), saves.get(GOLD).unwrap()), (1, 2));
}

#[test]
fn a_failed_request_does_not_stop_the_next() {
    let dir = folder();
    let mut saves = open(&dir);
    saves.request_save("");
    saves.request_load("nothing");
    saves.request_save("quick");
    let worked: Vec<_> = results(run(&mut saves))
        .iter()
        .map(|(_, result)| result.is_ok())
        .collect();
    assert_eq!(worked, [false, false, true]);
}

#[test]
fn a_blocking_call_runs_earlier_requests_and_leaves_their_results_to_the_next_tick() {
    let dir = folder();
    let mut saves = open(&dir);
    saves.put(GOLD, &2).unwrap();
    let earlier = saves.request_save("quick");
    saves.load("quick").unwrap();
    assert_eq!(succeeded(saves.tick()), [earlier]);
}

#[test]
fn a_game_that_only_makes_blocking_calls_piles_up_no_events() {
    let dir = folder();
    let mut saves = with_heroes(open(&dir));
    for _ in 0..10 {
        let ada = join(&mut saves, "ada", 1);
        saves.save("quick").unwrap();
        drop(ada);
        saves.load("quick").unwrap();
    }
    assert!(matches!(saves.tick()[..], [Event::Arrived(_)]));
}

#[test]
fn dropping_waits_for_captured_saves_and_data_files() {
    let dir = folder();
    let (disk, mut saves) = Disk::open(&dir);
    let stall = disk.stall();
    for gold in 1..=3 {
        saves.put(GOLD, &gold).unwrap();
        saves.request_save("quick");
        saves.tick();
    }
    drop((stall, saves));
    assert_eq!(gold_in(&dir, "quick"), 3);

    let saves = open(&dir);
    drop(saves.data_file("bank", GOLD).write(&4));
    drop(saves);
    assert!(dir.path().join("data/bank.sav").exists());
}

#[test]
fn a_request_is_cancelled_while_it_waits_for_its_turn_a_model_or_storage() {
    let dir = folder();
    let (disk, saves) = Disk::open(&dir);
    let mut saves = with_heroes(saves);
    let ada = join(&mut saves, "ada", 1);
    save_gold(&mut saves, "quick", 1);
    saves.put(GOLD, &2).unwrap();
    let before = files(&dir);

    ada.lock().busy = true;
    let stall = disk.stall();
    let ids = [
        saves.request_save("quick"),
        saves.request_load("quick"),
        saves.request_save("quick"),
    ];
    let mut events = Vec::new();
    for id in [ids[2], ids[0], ids[1]] {
        events.extend((0..3).flat_map(|_| saves.tick()));
        assert!(saves.session().cancel(id));
        assert!(!saves.session().cancel(id));
    }
    drop(stall);
    events.extend(run(&mut saves));

    let ended = results(events);
    assert_eq!(
        ended.iter().map(|(id, _)| *id).collect::<Vec<_>>(),
        [ids[2], ids[0], ids[1]]
    );
    assert!(
        ended
            .iter()
            .all(|(_, result)| matches!(result, Err(Error::Cancelled))),
        "{ended:?}"
    );
    assert_eq!((saves.get(GOLD).unwrap(), files(&dir)), (2, before));
}

#[test]
fn a_captured_save_and_a_load_that_has_touched_the_game_cannot_be_cancelled() {
    let dir = folder();
    let mut saves = with_heroes(open(&dir));
    let ada = join(&mut saves, "ada", 1);
    let save = saves.request_save("quick");
    saves.tick();
    assert!(!saves.session().cancel(save));
    assert_eq!(succeeded(run(&mut saves)), [save]);

    ada.lock().busy = true;
    let load = saves.request_load("quick");
    let mut progress = Vec::new();
    frames(|| {
        progress.extend(saves.tick().into_iter().map(|event| match event {
            Event::Progress(id, fraction) if id == load => fraction,
            other => panic!("{other:?}"),
        }));
        saves.is_restoring()
    });
    assert!(
        progress.is_sorted() && progress.last() > Some(&0.5),
        "{progress:?}"
    );
    assert!(!saves.session().cancel(load));
    ada.lock().busy = false;
    assert_eq!(succeeded(run(&mut saves)), [load]);
    assert!(!saves.is_restoring());
}

#[test]
fn the_game_runs_on_while_a_load_waits_for_slow_storage() {
    let dir = folder();
    let (disk, saves) = Disk::open(&dir);
    let mut saves = with_heroes(saves);
    let ada = join(&mut saves, "ada", 12);
    save_gold(&mut saves, "quick", 1);
    drop(ada);
    saves.load("quick").unwrap();

    let stall = disk.stall();
    let load = saves.request_load("quick");
    saves.tick();
    saves.put(GOLD, &2).unwrap();
    let ada = Shared::new(Hero {
        name: "ada".into(),
        level: 1,
        busy: true,
    });
    saves
        .session()
        .register_object(Object::shared(&ada), RegisterOptions::default());
    ada.lock().busy = false;
    saves.tick();
    assert_eq!((ada.lock().level, saves.get(GOLD).unwrap()), (12, 2));
    assert!(saves.is_busy() && !saves.is_restoring());

    drop(stall);
    assert_eq!(succeeded(run(&mut saves)), [load]);
    assert_eq!(saves.get(GOLD).unwrap(), 1);
}

#[test]
fn the_restore_waits_for_the_level_that_the_header_names() {
    let dir = folder();
    let mut saves = open(&dir);
    saves.info_mut().level = "crypt".into();
    save_gold(&mut saves, "quick", 1);

    let mut saves = open(&dir);
    let pass = stop_clock(&mut saves);
    let (asked, open_level) = (Shared::new(0), Shared::new("menu"));
    let (count, level) = (asked.clone(), open_level.clone());
    saves.on_level(move |_, wanted| {
        *count.lock() += 1;
        wanted == *level.lock()
    });
    let ask_again = |saves: &mut savestone::Saves| {
        let before = *asked.lock();
        saves.request_load("quick");
        frames(|| results(saves.tick()).is_empty() && *asked.lock() > before + 3);
        assert!(!saves.contains(GOLD));
    };

    assert_says(saves.load("quick").unwrap_err(), &["crypt", "ticked load"]);
    ask_again(&mut saves);
    pass(301);
    assert!(matches!(
        results(saves.tick())[..],
        [(_, Err(Error::LevelNotReady { .. }))]
    ));
    ask_again(&mut saves);
    *open_level.lock() = "crypt";
    assert_eq!(succeeded(saves.tick()).len(), 1);
    assert_eq!(saves.get(GOLD).unwrap(), 1);
    saves.load(LoadRequest::new_game()).unwrap();
}
