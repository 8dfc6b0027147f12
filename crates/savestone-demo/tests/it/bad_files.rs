use std::fs;

use savestone::{Key, Saves, Slots};
use savestone_demo::{DATA_VERSION, Game};

use crate::support::{Folder, Run, assert_has, demo, feed, last_view};

/// With what `spoil` makes of a good slot, every command gives `reason` and leaves all as it was.
#[track_caller]
fn assert_refused(reason: &str, spoil: impl FnOnce(&Folder, Vec<u8>) -> Vec<u8>) -> Folder {
    let folder = Folder::new();
    folder.run("soak --entities 50 --saves 2").ok();
    let spoiled = spoil(&folder, fs::read(folder.file("soak")).unwrap());
    fs::write(folder.file("soak"), spoiled).unwrap();
    let before = folder.saves();

    for command in ["load --slot soak", "soak --entities 50 --saves 1"] {
        let run = folder.run(command);
        assert_eq!(run.out, "");
        assert_has(&run.failure(), reason);
    }
    let played = folder.play("open\ntalk\n1\nslots\nload soak\nlook\n");
    assert_eq!(played.code, Some(0));
    assert_has(&played.err, reason);
    assert_eq!(
        last_view(&played.out),
        last_view(&folder.play("open\ntalk\n1\nlook\n").ok())
    );
    assert_eq!(folder.saves(), before);
    folder
}

#[test]
fn an_empty_file_is_refused() {
    assert_refused("is empty", |_, _| Vec::new());
}

#[test]
fn a_cut_short_file_is_refused() {
    assert_refused("cut short", |_, good| good[..good.len() - 1].to_vec());
    assert_refused("cut short", |_, good| good[..20].to_vec());
}

#[test]
fn a_foreign_file_is_refused() {
    assert_refused("not a Savestone save", |_, _| br#"{"gold": 9999}"#.to_vec());
}

#[test]
fn a_damaged_file_is_refused_and_its_backup_named() {
    let folder = assert_refused("is damaged in", |_, mut file| {
        let middle = file.len() / 2;
        file[middle] ^= 1;
        file
    });
    assert_has(
        &folder.run("load --slot soak").failure(),
        "newest good backup",
    );
}

#[test]
fn a_save_of_a_later_build_is_neither_loaded_nor_overwritten() {
    let folder = assert_refused("too new", |folder, _| {
        let mut later = Game::new(Slots::in_dir(folder.path())).unwrap();
        later.load("soak").unwrap();
        later.session().saves().info_mut().data_version = DATA_VERSION + 1;
        later.save("soak").unwrap();
        fs::read(folder.file("soak")).unwrap()
    });
    let before = fs::read(folder.file("soak")).unwrap();
    assert_has(&folder.play("save soak\nsave other\n").err, "too new");
    assert_eq!(fs::read(folder.file("soak")).unwrap(), before);
    // The refused save is not counted.
    assert_has(&folder.run("load --slot other").ok(), "loaded 1 ");
}

#[test]
fn a_save_of_another_game_is_refused() {
    assert_refused("ferry.sky", |_, _| {
        let elsewhere = Folder::new();
        let mut saves = Saves::in_dir(elsewhere.path());
        saves.put(Key::new("score"), &7_u32).unwrap();
        saves.save("other").unwrap();
        fs::read(elsewhere.file("other")).unwrap()
    });
}

#[test]
fn a_missing_slot_is_named() {
    assert_has(
        &Folder::new().run("load --slot nowhere").failure(),
        "no save called \"nowhere\"",
    );
}

#[test]
fn an_unwritable_folder_fails_saves_but_not_the_game() {
    // Not even root can make a folder inside a file.
    let folder = Folder::new();
    fs::write(folder.path().join("file"), "mine").unwrap();
    let blocked = |command| {
        let mut blocked = demo();
        blocked
            .args([command, "--dir"])
            .arg(folder.path().join("file/saves"));
        blocked
    };
    for command in ["tour", "soak"] {
        assert_has(&Run::of(&mut blocked(command)).failure(), "cannot write to");
    }
    let played = feed(&mut blocked("play"), b"save a\ngo forest\nopen\n");
    assert_eq!(played.code, Some(0));
    assert_has(&played.err, "cannot write to");
    assert_has(&played.out, "The autosave failed");
    assert_has(&played.out, "You take 12 gold");
    assert_eq!(fs::read(folder.path().join("file")).unwrap(), b"mine");
}
