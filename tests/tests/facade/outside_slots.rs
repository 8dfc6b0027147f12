//! Data files, and parts of a game in files of their own.

use savestone::{Code, Key, LoadRequest, SaveRequest, contributor::Descriptor, runtime::Selection};

use crate::support::*;

#[test]
fn a_data_file_is_no_slot_and_outlives_loads_and_new_games() {
    let dir = folder();
    let mut saves = open(&dir);
    save_gold(&mut saves, "bank", 1);
    let bank = saves.data_file("bank", GOLD);
    assert!(bank.read().wait().unwrap().is_none());
    bank.write(&500).wait().unwrap();

    assert_eq!(
        saves.load(LoadRequest::latest()).unwrap().slot.as_deref(),
        Some("bank")
    );
    saves.load(LoadRequest::new_game()).unwrap();
    assert_eq!(bank.read().wait().unwrap().unwrap().value, 500);
    assert_eq!(
        (slot_names(&mut saves).len(), gold_in(&dir, "bank")),
        (1, 1)
    );
}

#[test]
fn a_data_file_is_migrated_and_guarded_like_a_save() {
    let dir = folder();
    let old = open(&dir).data_file("bank", GOLD);
    old.write(&5).wait().unwrap();

    let mut saves = open(&dir);
    saves
        .register()
        .migrations()
        .rename_type("gold", "copper")
        .step("copper", 1, |gold: u64| gold * 100);
    let stored = saves
        .data_file("bank", Key::<u64>::new("copper").with_version(2))
        .read()
        .wait()
        .unwrap()
        .unwrap();
    assert_eq!(
        (stored.value, stored.notes.migrated_to_version()),
        (500, Some(2))
    );

    saves
        .data_file("bank", GOLD.with_version(2))
        .write(&6)
        .wait()
        .unwrap();
    assert!(old.read().wait().unwrap_err().is_too_new());
    assert!(old.write(&0).wait().unwrap_err().is_too_new());
}

#[test]
fn a_damaged_data_file_is_an_error_or_falls_back() {
    let dir = folder();
    let bank = open(&dir).data_file("bank", GOLD);
    for gold in [1, 2] {
        bank.write(&gold).wait().unwrap();
    }
    damage(&dir, "data/bank.sav", "gold");
    assert!(bank.read().wait().unwrap_err().is_damaged());
    let stored = bank.fall_back().read().wait().unwrap().unwrap();
    assert_eq!(
        (stored.value, stored.notes.count_code(Code::CORRUPT)),
        (1, 1)
    );
}

#[test]
fn one_character_is_saved_and_loaded_without_the_rest() {
    let dir = folder();
    let mut saves = with_heroes(open(&dir));
    plug_in(&mut saves, Descriptor::new("shop", 1), b"");
    let only_ada = || Selection::keys(|key| key.as_str() == "ada");
    let heroes = [join(&mut saves, "ada", 1), join(&mut saves, "bob", 1)];
    let levels = || heroes.each_ref().map(|hero| hero.lock().level);
    saves.save(SaveRequest::part("ada", only_ada())).unwrap();
    assert!(slot_names(&mut saves).is_empty());

    heroes.iter().for_each(|hero| hero.lock().level = 2);
    saves.put(GOLD, &3).unwrap();
    saves
        .load(
            LoadRequest::part("ada", only_ada())
                .dry_run()
                .only(only_ada()),
        )
        .unwrap();
    assert_eq!(levels(), [2, 2]);
    saves.load(LoadRequest::part("ada", only_ada())).unwrap();
    assert_eq!((levels(), saves.get(GOLD).unwrap()), ([1, 2], 3));
}
