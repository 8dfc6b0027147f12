use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::fake_disk::{FakeDisk, Op};
use super::image::Os;
use super::scenarios::{SCENARIOS, save, summary};
use crate::Slots;

fn count(disk: &FakeDisk, counted: Op) -> Arc<AtomicUsize> {
    let count = Arc::new(AtomicUsize::new(0));
    let shared = Arc::clone(&count);
    disk.fail(move |_, op, _| {
        shared.fetch_add(usize::from(op == counted), Relaxed);
        None
    });
    count
}

#[test]
fn a_first_sync_lists_as_often_for_many_slots_as_for_one() {
    let listings = |slots: usize| {
        let (local, disk) = (Slots::in_memory(), FakeDisk::new(Os::Unix));
        (0..slots).for_each(|number| _ = save(&local, &number.to_string(), "1").unwrap());
        let listings = count(&disk, Op::List);
        let report = local.sync(&disk.slots()).wait().unwrap();
        assert_eq!(report.slots.len(), slots);
        listings.load(Relaxed)
    };
    assert_eq!(listings(20), listings(1));
}

#[test]
fn an_overwrite_writes_one_file_and_two_where_there_are_no_links() {
    for (can_link, files) in [(true, 1), (false, 2)] {
        let disk = SCENARIOS[1].set_up(Os::Unix);
        disk.state().can_link = can_link;
        let written = count(&disk, Op::Write);
        save(&disk.slots(), "a", "2").unwrap();
        assert_eq!(written.load(Relaxed), files);
        assert_eq!(summary(&disk.slots()), "2[1] -[]");
    }
}
