//! The keys of the slots apply to all that the facade writes and reads.

use savestone::{
    Error, Key, LoadRequest, SaveRequest, Saves, Slots, StoreError,
    format::{Encryption, EncryptionKey, FormatError, WriteOptions},
};
use tempfile::TempDir;

use crate::support::*;

const SECRET: Key<String> = Key::new("secret");

fn key(byte: u8) -> Encryption {
    Encryption::new(EncryptionKey::new([byte; 32]))
}

fn locked(dir: &TempDir, encryption: Encryption) -> Saves {
    let mut options = WriteOptions::default();
    options.encryption = Some(encryption);
    Saves::new(Slots::in_dir(dir).with_write_options(options))
}

fn shows_secret(bytes: &[u8]) -> bool {
    bytes.windows(6).any(|window| window == b"butler")
}

#[test]
fn slots_autosaves_bytes_and_data_files_are_all_encrypted() {
    let dir = folder();
    let mut saves = locked(&dir, key(1));
    saves.put(SECRET, &"butler".into()).unwrap();
    saves.save("quick").unwrap();
    saves.save(SaveRequest::autosave()).unwrap();
    saves
        .data_file("notes", SECRET)
        .write(&"butler".into())
        .wait()
        .unwrap();
    let bytes = saves.save(SaveRequest::bytes()).unwrap().bytes;
    assert!(
        !files(&dir)
            .values()
            .chain([&bytes])
            .any(|file| shows_secret(file))
    );

    for request in [
        LoadRequest::quick(),
        LoadRequest::latest(),
        LoadRequest::bytes(bytes),
    ] {
        saves = locked(&dir, key(1));
        saves.load(request).unwrap();
        assert_eq!(saves.get(SECRET).unwrap(), "butler");
    }
    for read in [
        saves.peek("quick", SECRET),
        saves.data_file("notes", SECRET).read(),
    ] {
        assert_eq!(read.wait().unwrap().unwrap().value, "butler");
    }
}

#[test]
fn a_wrong_or_missing_key_is_not_damage() {
    let dir = folder();
    locked(&dir, key(1)).save("quick").unwrap();
    for (mut saves, cause) in [
        (locked(&dir, key(2)), FormatError::WrongKey),
        (open(&dir), FormatError::KeyNeeded),
    ] {
        let error = saves
            .load(LoadRequest::quick().fall_back().salvage())
            .unwrap_err();
        assert!(
            matches!(error, Error::Store(StoreError::Refused { source, .. }) if source == cause)
        );
    }
}

#[test]
fn data_that_is_only_carried_moves_to_the_current_key() {
    let dir = folder();
    let mut saves = open(&dir);
    saves.put(SECRET, &"butler".into()).unwrap();
    saves.save("quick").unwrap();
    let stored = || std::fs::read(dir.path().join("quick.sav")).unwrap();
    assert!(shows_secret(&stored()));

    for keys in [
        key(1).accept_plain(),
        key(2).with_old_key(EncryptionKey::new([1; 32])),
    ] {
        let mut saves = locked(&dir, keys);
        saves.load("quick").unwrap();
        saves.save("quick").unwrap();
        assert!(!shows_secret(&stored()));
    }
    assert_eq!(
        locked(&dir, key(2))
            .peek("quick", SECRET)
            .wait()
            .unwrap()
            .unwrap()
            .value,
        "butler"
    );
}

#[test]
fn saves_are_kept_ordered_and_erased_under_a_key_and_across_a_change_of_it() {
    let dir = folder();
    let mut first = locked(&dir, key(1).seal_header());
    save_gold(&mut first, "hero", 250);
    let both = key(2)
        .with_old_key(EncryptionKey::new([1; 32]))
        .seal_header();
    let mut saves = locked(&dir, both);
    (0..5).for_each(|gold| save_gold(&mut saves, "hero", gold));
    saves.save("other").unwrap();
    assert_eq!(saves.list().wait().unwrap()[0].name, "other");

    saves.erase(saves.playthrough()).unwrap();
    assert_eq!(saves.slots().recoverable().wait().unwrap().len(), 1);
    assert_eq!(kept_gold(&mut saves), [250]);
}
