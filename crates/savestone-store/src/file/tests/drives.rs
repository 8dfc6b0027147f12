//! Drives and shares that a test cannot really unplug.

use std::io::{self, ErrorKind};
use std::sync::Arc;

use super::fake_disk::FakeDisk;
use super::image::Os;
use super::scenarios::{SCENARIOS, save, summary};
use crate::file::FileStore;
use crate::file::disk::Disk;
use crate::{LoadOptions, Slots, StoreError};

fn assert_out_of_reach(slots: &Slots) {
    for result in [
        slots.list().wait().map(drop),
        slots.load("a", LoadOptions::default()).wait().map(drop),
        save(slots, "a", "2").map(drop),
    ] {
        assert!(
            matches!(result, Err(StoreError::Offline { .. })),
            "{result:?}"
        );
    }
}

#[test]
fn a_missing_drive_or_share_cannot_be_reached() {
    let answers: [(Os, fn() -> io::Error); 4] = [
        (Os::Windows, || ErrorKind::NotFound.into()),
        (Os::Windows, || io::Error::from_raw_os_error(21)),
        (Os::Unix, || ErrorKind::StaleNetworkFileHandle.into()),
        (Os::Mac, || ErrorKind::HostUnreachable.into()),
    ];
    for (os, answer) in answers {
        let disk = SCENARIOS[1].set_up(os);
        disk.fail(move |_, _, _| Some(answer()));
        assert_out_of_reach(&disk.slots());
        disk.mend();
        assert_eq!(summary(&disk.slots()), "1[] -[]");
    }
}

#[test]
fn no_folder_is_made_where_a_drive_would_be_mounted() {
    let disk = FakeDisk::new(Os::Mac);
    disk.create_folders("/Volumes".as_ref()).unwrap();
    let folder = "/Volumes/Stick/game/saves".into();
    let slots = Slots::new(FileStore::on_disk(folder, Arc::new(disk.clone())));
    assert_out_of_reach(&slots);
    assert!(disk.probe("/Volumes/Stick".as_ref()).is_err());

    disk.create_folders("/Volumes/Stick".as_ref()).unwrap();
    save(&slots, "a", "1").unwrap();
}
