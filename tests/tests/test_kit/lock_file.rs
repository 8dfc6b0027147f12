use std::{collections::BTreeMap, env, fs, process::Command};

use savestone::{
    Saves, Slots,
    testing::{SchemaLock, TestGame},
};

use crate::support::{Locked, game, says, stored};

stored! {
    struct Old { gold: u16, bag: Vec<Item>, #[serde(rename = "naïve name")] flags: BTreeMap<String, bool> }
    struct New { gold: u32, bag: Vec<Item>, hand: Option<Item> }
    enum Item { Key, Potion { heal: [u8; 2] }, Coins(u8, f32) }
}

const LOCK: &str = r#"savestone schema lock 1
# What this game's saves can hold. Commit it. A refresh rewrites it, comments too.
# An `earlier` block lists how an older build differed from the block above it.

value hero version 1
  self: struct
  .bag: list
  .bag[]: enum
  .bag[]::Coins: tuple
  .bag[]::Coins[0]: u8
  .bag[]::Coins[1]: f32
  .bag[]::Key: variant
  .bag[]::Potion: struct
  .bag[]::Potion.heal: array 2
  .bag[]::Potion.heal[]: u8
  .gold: u32
  .hand: option
  .hand?: like .bag[]
earlier value hero version 1
  without .hand
  .gold: u16
  ."naïve name": map
  ."naïve name"[key]: string
  ."naïve name"[]: bool
  accepted loss "hero.naïve name"
"#;

fn holding(file: impl AsRef<[u8]>) -> Locked {
    let locked = Locked::at(game::<New>);
    fs::write(&locked.path, file).unwrap();
    locked
}

#[test]
fn the_text_is_pinned() {
    let locked = Locked::at(game::<Old>);
    locked
        .lock()
        .refresh(game::<New>, &["hero.naïve name"])
        .unwrap();
    assert_eq!(locked.text(), LOCK);
}

#[test]
fn a_missing_lock_fails_and_is_not_made() {
    let locked = Locked::missing();
    says(
        locked.lock().check(game::<New>),
        &["does not exist", "SAVESTONE_REFRESH=1"],
    );
    assert!(!locked.path.exists());
}

#[test]
fn a_game_that_registers_nothing_fails() {
    let empty = || Ok(TestGame::new(<Saves>::new(Slots::in_memory()), ()));
    says(
        Locked::missing().lock().refresh(empty, &[]),
        &["nothing to lock"],
    );
}

#[test]
fn it_reads_the_same_however_it_was_saved() {
    let wide = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{LOCK}")
            .encode_utf16()
            .flat_map(unit)
            .collect()
    };
    let files: [Vec<u8>; 9] = [
        LOCK.replace('\n', "\r\n").into(),
        LOCK.replace('\n', "\r").into(),
        format!("\u{feff}{LOCK}").into(),
        LOCK.replace('\n', " \t\n\n").into(),
        LOCK.replace("\n  ", "\n\t").into(),
        LOCK.replace("\nearlier", "\n# From 1.0\nearlier").into(),
        LOCK.trim_end().into(),
        wide(u16::to_le_bytes),
        wide(u16::to_be_bytes),
    ];
    for file in files {
        let locked = holding(&file);
        locked.lock().check(game::<New>).unwrap();
        locked.lock().refresh(game::<New>, &[]).unwrap();
        assert_eq!(fs::read(&locked.path).unwrap(), file);
    }
}

#[test]
fn a_mistake_is_reported_with_its_line_and_never_overwritten() {
    for (from, to, message) in [
        (
            "  .gold: u32",
            "<<<<<<< HEAD\n  .gold: u32\n=======\n  .gold: u64\n>>>>>>> b",
            "line 16: there is a merge conflict",
        ),
        (".gold: u32", ".gold: u31", "line 16: expected a type"),
        (".gold: u32", ".gold u32", "line 16: expected `:`"),
        (
            ".gold: u32",
            ".gold: u32 \u{1b}[2J",
            "line 16: expected the end of the line, but found `\\u{1b}[2J`",
        ),
        (
            ".gold: u32",
            ".gold: u32\n.gold: u8",
            "line 17: `.gold` is already on line 16",
        ),
        (
            ".gold: u32",
            ".gold: sample [1u8 2u8]",
            "line 16: expected `,` or `]`",
        ),
        (
            "  .bag: list\n",
            "",
            "line 7: `.bag[]` needs a line for `.bag`",
        ),
        (
            ".bag: list",
            ".bag: struct",
            "line 8: `.bag[]` cannot be inside `struct`",
        ),
        (
            "like .bag[]",
            "like .box",
            "line 18: `.hand?` is like `.box`",
        ),
        (
            "array 2",
            "array 99999999999",
            "line 14: an array has at most",
        ),
        (
            "without .hand",
            "without .foot",
            "line 20: the block above has no `.foot`",
        ),
        (
            "earlier value",
            "value",
            "line 19: \"hero\" is already locked on line 5",
        ),
        (
            "\nvalue hero version 1",
            "\nvalue hero version one",
            "line 5: expected a whole number",
        ),
        ("lock 1", "lock 2", "line 1: the lock is of format 2"),
        (LOCK, "", "line 1: expected `savestone schema lock 1`"),
    ] {
        let locked = holding(LOCK.replace(from, to));
        says(locked.lock().check(game::<New>), &["saves.lock", message]);
        says(locked.lock().refresh(game::<New>, &[]), &[message]);
        assert_eq!(locked.text(), LOCK.replace(from, to));
    }
    let latin: Vec<_> = LOCK.chars().map(|character| character as u8).collect();
    says(
        holding(latin).lock().check(game::<New>),
        &["line 22: it is not UTF-8"],
    );
}

#[test]
fn damaged_utf16_is_refused_and_not_read_as_another_name() {
    let text = format!("\u{feff}{LOCK}");
    let units = text
        .encode_utf16()
        .map(|unit| if unit == 0xef { 0xd800 } else { unit });
    let file: Vec<_> = units.flat_map(u16::to_le_bytes).collect();
    says(
        holding(file).lock().check(game::<New>),
        &["line 22: it is not UTF-16LE"],
    );
}

#[test]
fn a_layout_without_end_is_refused() {
    let locked = holding(LOCK.replace(".gold: u32", ".gold: like self"));
    says(locked.lock().check(game::<New>), &["no value fits"]);
}

/// Runs itself again as a game's test would be run, since the environment belongs to a process.
#[test]
fn the_environment_turns_a_check_into_a_refresh() {
    if let Some(path) = env::var_os("LOCK_UNDER_TEST") {
        return SchemaLock::new(path).check(game::<New>).unwrap();
    }
    let locked = Locked::at(game::<Old>);
    let passes = |refresh, accept| {
        let mut test = Command::new(env::current_exe().unwrap());
        test.arg("the_environment_turns")
            .env("LOCK_UNDER_TEST", &locked.path);
        test.env("SAVESTONE_REFRESH", refresh)
            .env("SAVESTONE_ACCEPT", accept);
        test.output().unwrap().status.success()
    };
    assert!(!passes("1", ""));
    assert!(!passes("0", "hero.naïve name"));
    assert!(passes("1", " hero.naïve name,"));
    assert_eq!(locked.text(), LOCK);
    assert!(passes("", ""));
}
