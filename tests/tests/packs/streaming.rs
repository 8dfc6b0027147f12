use std::{sync::atomic::Ordering::Relaxed, time::Duration};

use savestone::{Error, Event, LoadRequest, SaveRequest, Slots};

use crate::{
    land::{Land, TILE_BYTES, cell},
    watched::Watched,
};

fn saved_and_loaded(slots: Slots) -> Land {
    Land::explored(slots.clone(), 12).save("a");
    Land::loaded(slots, "a")
}

#[test]
fn a_request_to_enter_waits_for_storage_over_frames_and_keeps_its_place_in_line() {
    let (store, slots) = Watched::new();
    let mut land = saved_and_loaded(slots.clone());
    store.hold_reads();
    land.saves.request_enter_region(cell(3));
    land.saves.request_save("b");
    for _ in 0..50 {
        assert!(land.session().tick().is_empty());
    }
    store.release_reads();
    let mut events = land.run_frames();
    events.retain(|event| !matches!(event, Event::Progress(..)));
    assert!(
        matches!(&events[..], [Event::Entered(name, Ok(_)), Event::Saved(_, Ok(_))] if *name == cell(3))
    );
    land.check_cell(3, 1);
    Land::loaded(slots, "b").check_cell(3, 1);
}

#[test]
fn requested_regions_are_entered_even_if_no_budget_holds_them() {
    let mut land = saved_and_loaded(Slots::in_memory().with_packs());
    land.saves.manager_mut().settings_mut().region_memory = 0;
    (0..12).for_each(|number| land.saves.request_enter_region(cell(number)));
    assert_eq!(land.run_frames().len(), 12);
    (0..12).for_each(|number| land.check_cell(number, 1));
}

#[test]
fn leaving_a_region_that_has_not_come_yet_withdraws_the_request() {
    let (store, slots) = Watched::new();
    let mut land = saved_and_loaded(slots);
    store.hold_reads();
    land.saves.request_enter_region(cell(3));
    land.session().tick();
    land.session().leave_region(cell(3)).unwrap();
    assert!(matches!(
        land.run_frames()[..],
        [Event::Entered(_, Err(Error::Cancelled))]
    ));
    store.release_reads();
    assert_eq!(land.saves.manager().live_regions().count(), 0);
}

#[test]
fn a_prefetched_region_is_entered_without_another_read() {
    let (store, slots) = Watched::new();
    let mut land = saved_and_loaded(slots);
    land.saves.prefetch_region(cell(5));
    while land.saves.manager().region_in_pack(&cell(5)).is_some() {
        land.session().tick();
    }
    store.read_from_packs();
    land.session().enter_region(cell(5)).unwrap();
    assert_eq!(store.read_from_packs(), 0);
    land.check_cell(5, 1);
}

#[test]
fn regions_go_to_storage_past_the_budget_without_a_save() {
    let (store, slots) = Watched::new();
    let mut land = Land::explored(slots, 50);
    let in_memory = |land: &Land| {
        (0..50)
            .filter(|&it| land.saves.manager().region_in_pack(&cell(it)).is_none())
            .count()
    };
    while in_memory(&land) > 4 {
        land.session().tick();
    }
    assert!(store.written() > 45 * TILE_BYTES as u64);
    assert!(in_memory(&land) > 0, "the regions that were left last stay");
    assert_eq!(land.check(), 50);
}

#[test]
fn on_a_full_disk_regions_stay_in_memory_until_there_is_room() {
    let (store, slots) = Watched::new();
    store.is_full.store(true, Relaxed);
    let mut land = Land::explored(slots.clone(), 30);
    assert!(land.session().save("a").is_err());
    assert_eq!(land.check(), 30);
    store.is_full.store(false, Relaxed);
    land.save("a");
    assert_eq!(Land::loaded(slots, "a").check(), 30);
}

#[test]
fn actors_join_a_region_in_a_pack_without_a_read() {
    let (store, slots) = Watched::new();
    let mut land = saved_and_loaded(slots.clone());
    for from in [1, 2, 4] {
        land.session().enter_region(cell(from)).unwrap();
        store.read_from_packs();
        land.send_chest(from, 3);
        assert_eq!(store.read_from_packs(), 0);
        if from == 2 {
            land.save("a");
            land.load("a").unwrap();
        }
    }
    land.save("a");
    let mut land = Land::loaded(slots, "a");
    land.session().enter_region(cell(1)).unwrap();
    assert_eq!(land.chest("cell 1/2"), None);
    land.session().enter_region(cell(3)).unwrap();
    land.check_cell(3, 1);
    for from in [1, 2, 4] {
        assert_eq!(land.chest(&format!("cell {from}/2")).unwrap().1, 99);
    }
}

#[test]
fn the_directory_of_a_region_in_a_pack_can_change() {
    let slots = Slots::in_memory().with_packs();
    let mut land = saved_and_loaded(slots.clone());
    assert!(land.session().revive("cell 1/0").unwrap());
    land.session().reset_region(cell(2)).unwrap();
    land.send_chest(4, 5);
    land.save("a");
    land.load("a").unwrap();
    land.session().enter_region(cell(5)).unwrap();
    let (visitor, _) = land.chest("cell 4/2").unwrap();
    land.world.despawn(visitor).unwrap();
    land.save("a");

    let mut land = Land::loaded(slots, "a");
    land.enter(&[1, 2, 4]);
    assert!(land.chest("cell 1/0").is_some() && land.chest("cell 4/2").is_none());
    land.check_cell(2, 0);
    land.check_cell(4, 1);
}

#[test]
fn with_no_save_to_capture_a_teardown_does_not_wait_for_a_region() {
    let (store, slots) = Watched::new();
    let mut land = saved_and_loaded(slots);
    store.hold_reads();
    land.saves.request_enter_region(cell(3));
    assert_eq!(land.session().capture_now(), []);
    store.release_reads();
    assert!(matches!(land.run_frames()[..], [Event::Entered(_, Ok(_))]));
}

#[test]
fn the_timer_does_not_save_between_one_region_and_the_next() {
    let (store, slots) = Watched::new();
    let mut land = saved_and_loaded(slots.clone());
    store.hold_reads();
    land.saves.request_enter_region(cell(3));
    land.saves.autosave_mut().interval = Some(Duration::ZERO);
    for _ in 0..10 {
        assert!(land.session().tick().is_empty());
    }
    land.saves.autosave_mut().interval = None;
    store.release_reads();
    land.run_frames();
    Land::loaded(slots, LoadRequest::latest()).check_cell(3, 1);
}

#[test]
fn a_checkpoint_does_not_hold_the_regions_that_are_entered_after_it() {
    let mut land = saved_and_loaded(Slots::in_memory().with_packs());
    land.saves.manager_mut().settings_mut().region_memory = u64::MAX;
    land.save(SaveRequest::checkpoint("door"));
    land.dig(3);
    land.load(LoadRequest::checkpoint("door")).unwrap();
    assert!(land.saves.manager().region_in_pack(&cell(3)).is_some());
    assert_eq!(land.check(), 12);
}

#[test]
fn a_prefetch_is_no_backlog_for_storage() {
    let mut land = saved_and_loaded(Slots::in_memory().with_packs());
    land.dig(3);
    let before = land.saves.manager().region_bytes_added();
    land.saves.prefetch_region(cell(3));
    assert_eq!(land.saves.manager().region_bytes_added(), before);
}
