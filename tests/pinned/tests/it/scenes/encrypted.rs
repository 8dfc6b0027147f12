//! Encrypted saves, with a menu that anyone can read and with a sealed one.

use std::path::Path;

use savestone::{
    Key, SaveRequest, Saves, Slots, Thumbnail,
    format::{Encryption, EncryptionKey, WriteOptions},
};

use super::whole;

const DIARY: Key<String> = Key::new("diary");

pub(crate) fn key() -> EncryptionKey {
    EncryptionKey::new(std::array::from_fn(|at| at as u8))
}

fn diary() -> String {
    "The key is under the mat. ".repeat(20)
}

fn thumbnail() -> Thumbnail {
    Thumbnail::new("image/x-portable-bitmap", b"P1 1 1 1".to_vec())
}

fn game(folder: &Path, encryption: Encryption) -> Saves {
    let mut options = WriteOptions::default();
    options.encryption = Some(encryption);
    Saves::new(Slots::in_dir(folder).with_write_options(options))
}

pub(super) fn write(folder: &Path) {
    let open = Encryption::new(key());
    for (slot, encryption) in [("open", open.clone()), ("sealed", open.seal_header())] {
        let mut saves = game(folder, encryption);
        saves.put(DIARY, &diary()).unwrap();
        let request = SaveRequest::slot(slot).with_title("The cellar");
        saves.save(request.with_thumbnail(thumbnail())).unwrap();
    }
}

pub(super) fn check(folder: &Path) {
    let rotated = Encryption::new(EncryptionKey::new([9; 32])).with_old_key(key());
    for encryption in [Encryption::new(key()), rotated] {
        for slot in ["open", "sealed"] {
            let mut saves = game(folder, encryption.clone());
            assert_eq!(whole(saves.load(slot)).header.title, "The cellar");
            assert_eq!(saves.get(DIARY).unwrap(), diary());
            let picture = saves.slots().thumbnail(slot).wait().unwrap();
            assert_eq!(picture, Some(thumbnail()));
        }
    }

    let mut keyless = Saves::in_dir(folder);
    assert!(keyless.load("open").is_err());
    let listed = keyless.slots().list().wait().unwrap().into_iter();
    let titles = listed.map(|slot| (slot.name, slot.header.unwrap_or_default().title));
    let expected = [
        ("open".into(), "The cellar".into()),
        ("sealed".into(), String::new()),
    ];
    assert_eq!(
        titles.collect::<std::collections::BTreeMap<_, _>>(),
        expected.into()
    );
}
