use std::collections::BTreeSet;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::fake_disk::FakeDisk;
use super::image::{EVERY_OS, Os};
use super::scenarios::{save, title};
use crate::{MAX_NAME_BYTES, Pending, SaveOptions, conformance};

const AWKWARD: &[&str] = &[
    "a:b",
    "a/b",
    "a\\b",
    "a%3Ab",
    "..",
    ".",
    "../../x",
    "/etc",
    "CON",
    "con",
    "NUL.txt",
    "COM1",
    "LPT¹",
    "AUX .x",
    "Save",
    "save",
    "SAVE",
    "save%-2",
    "save ",
    " save",
    "save.",
    "save.sav",
    "Сохранение",
    "сохранение",
    "й",
    "и\u{306}",
    "é",
    "e\u{301}",
    "É",
    ":\u{301}",
    "\u{212A}",
    "K",
    "k",
    "ß",
    "ss",
    "ẞ",
    "한",
    "\u{1112}\u{1161}\u{11AB}",
    "tab\t\n\0",
    "*?<>|\"",
    "💾",
    "%",
    "100%",
    "a\u{200D}",
    "a",
    "SAVE~1",
    "backups",
    "a.1",
    ".savestone-0.tmp",
];

/// Saves each name twice, so that its backup is named too.
fn assert_kept_apart(os: Os, names: &BTreeSet<String>) {
    let disk = FakeDisk::new(os);
    let slots = disk.slots();
    for name in names {
        save(&slots, name, &format!("old {name}")).unwrap();
        save(&slots, name, name).unwrap();
    }
    let listed = slots.list().wait().unwrap();
    assert!(listed.iter().map(|slot| &slot.name).eq(names), "{os:?}");
    for name in names {
        assert_eq!(&title(&slots, name), name, "{os:?}");
        let backups = slots.backups(name).wait().unwrap();
        let titles: Vec<_> = backups
            .into_iter()
            .map(|it| it.header.unwrap().title)
            .collect();
        assert_eq!(titles, [format!("old {name}")], "{os:?}");
    }
    // The folder can be copied to any other system.
    for other in EVERY_OS {
        let files = disk.files();
        let there: BTreeSet<_> = files.keys().map(|path| other.key(path)).collect();
        assert_eq!(there.len(), 2 * names.len(), "{os:?} to {other:?}");
    }
}

#[test]
fn awkward_names_are_listed_as_typed_and_distinct_on_every_system() {
    let longest = ["x", "X"].map(|letter| letter.repeat(MAX_NAME_BYTES));
    let names = (AWKWARD.iter().map(|name| name.to_string()).chain(longest)).collect();
    for os in EVERY_OS {
        assert_kept_apart(os, &names);
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 40,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn any_names_are_listed_as_typed_and_distinct_on_every_system(
        names in prop::collection::btree_set("[aA%2é\u{301}. :-]{1,4}|(?s).{1,12}", 1..7),
    ) {
        for os in EVERY_OS {
            assert_kept_apart(os, &names);
        }
    }
}

#[test]
fn awkward_profiles_are_distinct_on_every_system() {
    let mut names = AWKWARD.to_vec();
    names.sort_unstable();
    for os in EVERY_OS {
        let slots = FakeDisk::new(os).slots();
        for name in &names {
            save(&slots.profile(name).unwrap(), "quick", name).unwrap();
        }
        for name in &names {
            assert_eq!(&title(&slots.profile(name).unwrap(), "quick"), name);
        }
        assert_eq!(slots.profiles().wait().unwrap(), names, "{os:?}");
    }
}

#[test]
fn a_name_in_another_case_is_another_slot_on_every_system() {
    for os in EVERY_OS {
        let slots = FakeDisk::new(os).slots();
        save(&slots, "save", "1").unwrap();
        save(&slots, "save", "2").unwrap();
        assert_eq!(title(&slots, "Save"), "-");

        let options = SaveOptions::default();
        slots.rename("save", "Save", options).wait().unwrap();
        assert_eq!([title(&slots, "save"), title(&slots, "Save")], ["-", "2"]);
        assert_eq!(slots.backups("Save").wait().unwrap().len(), 1);
    }
}

#[test]
fn the_file_store_conforms_under_the_rules_of_every_system() {
    for os in EVERY_OS {
        let store = Arc::new(FakeDisk::new(os).store());
        Pending::spawn(conformance::run(store)).wait().unwrap();
    }
}
