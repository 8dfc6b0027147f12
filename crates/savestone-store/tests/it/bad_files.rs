use savestone_format::{FormatError, Part};
use savestone_store::*;

use crate::support::*;

#[test]
fn bad_files_are_listed_as_such_and_each_has_its_own_error() {
    let folder = Folder::new();
    save(&folder, "good", &["1"]);
    let good = folder.read("good.sav");
    let mut damaged = good.clone();
    damaged[80] ^= 1;
    folder.write("cut.sav", &good[..good.len() - 1]);
    folder.write("damaged.sav", &damaged);
    folder.write("empty.sav", b"");
    folder.write("foreign.sav", b"level=3");

    let listed = folder.list().wait().unwrap();
    let healths: Vec<_> = listed.iter().map(|slot| slot.health.clone()).collect();
    use Health::*;
    assert_eq!(healths, [CutShort, Damaged, Empty, Foreign, Good]);
    assert_eq!(listed[0].header.as_ref().unwrap().title, "1");

    use FormatError as Why;
    fails!(
        load(&folder, "cut"),
        StoreError::Damaged {
            source: Why::CutShort { .. },
            ..
        }
    );
    fails!(
        load(&folder, "damaged"),
        StoreError::Damaged {
            source: Why::Damaged { .. },
            ..
        }
    );
    fails!(
        load(&folder, "empty"),
        StoreError::Damaged {
            source: Why::Empty,
            ..
        }
    );
    fails!(load(&folder, "foreign"), StoreError::Foreign { .. });
}

#[test]
fn a_flipped_byte_or_zeroed_block_names_its_region_and_the_newest_good_backup() {
    let harms: [fn(&mut [u8]); 2] = [
        |region| region[region.len() - 10] ^= 1,
        |region| region.fill(0),
    ];
    for harm in harms {
        let folder = Folder::new();
        save(&folder, "a", &["1", "2", "3"]);
        let mut bytes = folder.read("a.sav");
        let range = cave(&bytes);
        harm(&mut bytes[range]);
        folder.write("a.sav", &bytes);
        let before = folder.files();

        let error = load(&folder, "a").unwrap_err();
        let message = error.to_string();
        assert!(
            message.contains("cave") && message.contains("backups/a.2.bak"),
            "{message}"
        );
        let StoreError::Damaged {
            backup: Some(offered),
            ..
        } = error
        else {
            panic!()
        };

        let loaded = folder.load("a", LoadOptions::default().fall_back());
        let loaded = loaded.wait().unwrap();
        let fallback = loaded.fallback.unwrap();
        assert_eq!(
            (&*loaded.game.header.title, fallback.backup),
            ("2", *offered)
        );
        assert!(fallback.cause.to_string().contains("cave"));
        assert_eq!(folder.files(), before);
    }
}

#[test]
fn falling_back_with_no_good_backup_is_the_plain_error() {
    let folder = Folder::new();
    save(&folder, "a", &["1"]);
    folder.damage("a.sav");
    let loaded = folder.load("a", LoadOptions::default().fall_back());
    fails!(loaded.wait(), StoreError::Damaged { backup: None, .. });
}

#[test]
fn a_damaged_slot_is_never_copied_over_a_good_one() {
    let folder = Folder::new();
    save(&folder, "bad", &["1"]);
    save(&folder, "good", &["2"]);
    let damaged = folder.damage("bad.sav");
    let before = folder.files();
    fails!(
        folder.copy("bad", "good", plain()).wait(),
        StoreError::Damaged { .. }
    );
    fails!(
        folder.rename("bad", "good", plain()).wait(),
        StoreError::Damaged { .. }
    );
    assert_eq!(folder.files(), before);
    assert_eq!(folder.export("bad").wait().unwrap(), damaged);
}

#[test]
fn salvage_says_what_was_lost_and_the_original_is_kept() {
    let folder = Folder::new();
    save(&folder, "a", &["1"]);
    let damaged = folder.damage("a.sav");
    let rescued = folder.salvage("a").wait().unwrap();
    let lost: Vec<_> = rescued.lost.iter().map(|loss| &loss.part).collect();
    assert_eq!(lost, [&Part::Region("cave".into())]);
    assert_eq!(folder.read("a.sav"), damaged);

    folder.save("a", rescued.game, plain()).wait().unwrap();
    let regions = load(&folder, "a").unwrap().regions;
    assert!(regions.keys().map(|name| name.as_str()).eq(["town"]));
    assert_eq!(folder.read("backups/a.1.kept"), damaged);
}

#[test]
fn control_characters_in_a_name_do_not_reach_a_message() {
    let result = load(&Slots::in_memory(), "\u{1b}[2J\n");
    assert!(!fails!(result, StoreError::Missing { .. }).contains(char::is_control));
}
