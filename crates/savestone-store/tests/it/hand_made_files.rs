use savestone_store::*;

use crate::support::*;

fn file_titled(title: &str) -> Vec<u8> {
    game(title).to_bytes(&Default::default()).unwrap()
}

#[test]
fn ordinary_names_give_readable_file_names() {
    for (name, file) in [
        ("quick", "quick.sav"),
        ("My Save 2", "My Save 2.sav"),
        ("Сохранение", "Сохранение.sav"),
        ("100% done (v1.2)", "100% done (v1.2).sav"),
        ("Act 1: Home", "Act 1%3A Home.sav"),
        ("../up", "%2E.%2Fup.sav"),
        ("CON", "%43ON.sav"),
        ("e\u{301}", "e%CC%81.sav"),
    ] {
        let folder = Folder::new();
        save(&folder, name, &["1"]);
        assert_eq!(folder.file_names(), [file]);
        assert_eq!(names(&folder), [name]);
    }
}

#[test]
fn a_name_that_differs_only_in_case_gets_a_tag() {
    let folder = Folder::new();
    save(&folder, "Save", &["upper"]);
    save(&folder, "save", &["lower"]);
    assert_eq!(folder.file_names(), ["Save.sav", "save%-2.sav"]);
    folder.delete("Save").wait().unwrap();
    assert_eq!(title(&folder, "save"), "lower");
}

#[test]
fn empty_and_overlong_names_are_refused() {
    let folder = Folder::new();
    let try_name = |name: &str| folder.save(name, game(""), plain()).wait();
    fails!(try_name(""), StoreError::EmptyName);
    fails!(load(&folder, ""), StoreError::EmptyName);
    fails!(folder.copy("", "a", plain()).wait(), StoreError::EmptyName);
    fails!(folder.profile(""), StoreError::EmptyName);
    fails!(Slots::open(""), StoreError::EmptyName);
    for name in [
        "x".repeat(MAX_NAME_BYTES + 1),
        ":".repeat(77),
        "x".repeat(1 << 20),
    ] {
        assert!(fails!(try_name(&name), StoreError::NameTooLong { .. }).len() < 100);
    }
    assert!(folder.files().is_empty());
}

#[test]
fn a_file_dropped_in_is_listed_loads_and_is_replaced_in_place() {
    let long = "x".repeat(251);
    for (file, name) in [
        ("Quick - Copy (2).sav", "Quick - Copy (2)"),
        ("Сохранение.sav", "Сохранение"),
        ("BACKUP.SAV", "BACKUP"),
        ("from%20the%20web.sav", "from the web"),
        ("50%ff.sav", "50%ff"),
        ("cafe\u{301}.sav", "café"),
        ("quick.sav.sav", "quick.sav"),
        ("wait... .sav", "wait... "),
        (&format!("{long}.sav"), &long),
    ] {
        let folder = Folder::new();
        folder.write(file, &file_titled("dropped"));
        assert_eq!(names(&folder), [name]);
        assert_eq!(title(&folder, name), "dropped");

        save(&folder, name, &["new"]);
        assert_eq!(names(&folder), [name]);
        assert_eq!(folder.export(name).wait().unwrap(), folder.read(file));
        assert_eq!(title(&folder, name), "new");
        assert_eq!(backups(&folder, name), ["dropped"]);
    }
}

#[test]
fn files_that_spell_one_name_are_all_listed() {
    let folder = Folder::new();
    folder.write("a b.sav", &file_titled("plain"));
    folder.write("a%20b.sav", &file_titled("escaped"));
    assert_eq!(names(&folder), ["a b", "a%20b.sav"]);
    assert_eq!(title(&folder, "a b"), "plain");
    assert_eq!(title(&folder, "a%20b.sav"), "escaped");
}

#[test]
fn foreign_files_are_never_destroyed() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("backups")).unwrap();
    std::fs::create_dir(folder.path("b.sav")).unwrap();
    let strangers = [
        ".sav",
        "a.sav",
        "c.sav",
        "notes.tmp",
        "steam_autocloud.vdf",
        "backups/a.1.bak",
        "backups/a.18446744073709551615.bak",
    ];
    for file in strangers {
        folder.write(file, file.as_bytes());
    }
    assert_eq!(names(&folder), ["a", "c"]);

    save(&folder, "a", &["1", "2", "3", "4", "5", "6"]);
    save(&folder, "b", &["1"]);
    folder.delete("c").wait().unwrap();
    assert_eq!(names(&folder), ["a", "b"]);
    let files = folder.files();
    for file in strangers {
        assert!(
            files.values().any(|bytes| bytes == file.as_bytes()),
            "{file}"
        );
    }
}
