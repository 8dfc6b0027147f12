use std::sync::{Arc, Mutex};

use savestone_store::*;

use crate::support::*;

#[test]
fn requests_of_one_frame_on_a_slow_store_take_effect_in_order() {
    let (folder, gate) = (Folder::new(), Arc::new(Mutex::new(())));
    let (closed, passing) = (gate.lock().unwrap(), gate.clone());
    let slots = Hooked::slots(FileStore::new(folder.dir.path()), move |_, _| {
        drop(passing.lock());
        Ok(())
    });

    let mut auto = slots.save("a", game("auto"), plain());
    let mut between = slots.clone().load("a", LoadOptions::default());
    let mut manual = slots.save("a", game("manual"), plain());
    let mut settings = slots.data().save("settings", game("loud"), plain());
    let mut quit = slots.flush();
    assert!(auto.poll().is_none() && between.poll().is_none() && quit.poll().is_none());

    drop((closed, slots));
    quit.wait();
    assert!(
        [&mut auto, &mut manual, &mut settings].map(|it| it.poll().unwrap().is_ok()) == [true; 3]
    );
    assert_eq!(between.poll().unwrap().unwrap().game.header.title, "auto");
    assert!(manual.poll().is_none());
    assert_eq!(title(&folder, "a"), "manual");
}

#[test]
fn work_finishes_when_nobody_polls_and_every_handle_is_dropped() {
    let (written, seen) = std::sync::mpsc::channel();
    let slots = Hooked::slots(MemoryStore::new(), move |call, path| {
        if call == Call::PutDone {
            written.send(path.to_owned()).unwrap();
        }
        Ok(())
    });
    drop((
        slots.save("a", game("1"), plain()),
        slots.save("a", game("2"), plain()),
    ));
    drop(slots);
    assert_eq!(
        seen.iter().collect::<Vec<_>>(),
        ["a.sav", "backups/a.1.bak", "a.sav"]
    );
}

#[test]
fn threads_that_share_slots_each_keep_their_own_order() {
    let slots = Slots::in_memory();
    std::thread::scope(|scope| {
        for name in ["a", "b", "c", "d"] {
            let slots = slots.clone();
            scope.spawn(move || {
                for n in 0..25 {
                    drop(slots.save(name, game(&n.to_string()), plain()));
                    if n % 3 == 0 {
                        assert_eq!(title(&slots, name), n.to_string());
                    }
                }
                assert_eq!(backups(&slots, name), ["23", "22", "21"]);
            });
        }
    });
}

#[test]
fn a_panic_on_the_worker_is_an_error_and_later_work_goes_on() {
    let slots = Hooked::slots(MemoryStore::new(), |_, path| match path {
        "cursed.sav" => panic!("the back end has a bug"),
        _ => Ok(()),
    });
    let cursed = slots.save("cursed", game(""), plain());
    save(&slots, "a", &["1"]);
    assert!(fails!(cursed.wait(), StoreError::Interrupted(_)).contains("has a bug"));
}

#[test]
fn a_dropped_completer_is_an_error_and_not_a_hang() {
    let (completer, pending) = Reply::<()>::channel();
    std::thread::spawn(|| drop(completer));
    fails!(pending.wait(), StoreError::Interrupted(_));
    let (_, pending) = Pending::channel_or(|| "dropped");
    assert_eq!(pending.wait(), "dropped");
}

#[test]
fn handles_can_go_to_other_threads() {
    fn shareable<T: Send + Sync>() {}
    shareable::<(
        Slots,
        Reply<Loaded>,
        Completer<std::cell::Cell<u8>>,
        StoreError,
    )>();
}

#[test]
fn a_save_that_is_to_be_the_latest_lists_its_folder_once() {
    let (listed, seen) = std::sync::mpsc::channel();
    let slots = Hooked::slots(MemoryStore::new(), move |call, path| {
        if call == Call::List {
            listed.send(path.to_owned()).unwrap();
        }
        Ok(())
    });
    let mut game = game("1");
    game.header.playthrough = format::PlaythroughId::random();
    slots.save("a", game, plain().latest()).wait().unwrap();
    assert_eq!(seen.try_iter().collect::<Vec<_>>(), ["", "backups"]);
}
