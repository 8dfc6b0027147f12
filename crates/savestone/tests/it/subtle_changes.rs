//! Changes that no load refuses at once, or that another change hides.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashSet};

use savestone::{Key, Saves, Slots, testing::TestGame};
use serde::{Deserialize, Serialize};

use crate::locked::{Locked, Setup, broken, game};

macro_rules! stored {
    ($($item:item)*) => {$(
        #[derive(Serialize, Deserialize)]
        $item
    )*};
}

stored! {
    struct Hero<T> { level: u8, part: T }
    struct Cached { gold: u32, seen: Vec<String> }
    struct Uncached { gold: u32, #[serde(default, skip_serializing)] #[expect(dead_code)] seen: Vec<String> }
    /// An enum of the numbers whose bits are set in `KNOWN`.
    #[serde(try_from = "u8")] struct Class<const KNOWN: u32>(u8);
    /// The same, but it reads any other number as 0.
    #[serde(from = "u8")] struct Lenient<const KNOWN: u32>(u8);
}

fn is_in(known: u32, number: u8) -> bool {
    known
        .checked_shr(number.into())
        .is_some_and(|bits| bits & 1 == 1)
}

impl<const KNOWN: u32> TryFrom<u8> for Class<KNOWN> {
    type Error = String;

    fn try_from(number: u8) -> Result<Self, String> {
        (is_in(KNOWN, number).then_some(Self(number))).ok_or(format!("no class {number}"))
    }
}

impl<const KNOWN: u32> From<u8> for Lenient<KNOWN> {
    fn from(number: u8) -> Self {
        Self(if is_in(KNOWN, number) { number } else { 0 })
    }
}

#[test]
fn an_enum_that_is_stored_as_numbers_may_gain_one_but_not_lose_one() {
    let locked = Locked::at(game::<Hero<Class<0b1111>>>);
    assert!(
        locked.text().contains("range 0u8 to 3u8"),
        "{}",
        locked.text()
    );
    assert!(
        locked
            .objects(game::<Hero<Class<0b1011>>>, &["hero.part"])
            .contains("no class 2")
    );
    locked.objects(game::<Hero<Class<0b1101>>>, &["hero.part"]);
    locked.allows(game::<Hero<Class<0b10_1111>>>);
    locked.objects(game::<Hero<Class<0b1111>>>, &["hero.part"]);
}

#[test]
fn a_number_that_a_catch_all_swallows_is_altered() {
    let locked = Locked::at(game::<Hero<Lenient<0b1111>>>);
    let failure = locked.objects(game::<Hero<Lenient<0b0111>>>, &["hero.part"]);
    assert!(failure.contains("3u8 is loaded as 0u8"), "{failure}");
    Locked::at(game::<Hero<u8>>).objects(game::<Hero<Lenient<0b1111>>>, &["hero.part"]);
}

#[test]
fn a_catch_all_may_be_renamed_but_not_merged_into_another_variant() {
    stored! {
        enum Old { Axe, #[serde(other)] Unknown }
        enum Merged { #[serde(other)] Axe }
        enum Renamed { Axe, #[serde(other)] Other }
    }
    let locked = Locked::at(game::<Hero<Old>>);
    locked.objects(
        game::<Hero<Merged>>,
        &["hero.part.Axe", "hero.part.Unknown"],
    );
    locked.allows(game::<Hero<Renamed>>);
}

#[test]
fn a_list_may_not_become_a_set_or_sort_itself() {
    let locked = Locked::at(game::<Hero<Vec<u8>>>);
    assert!(
        locked
            .objects(game::<Hero<HashSet<u8>>>, &["hero.part"])
            .contains("duplicates")
    );
    locked.objects(game::<Hero<BinaryHeap<u8>>>, &["hero.part"]);
    Locked::at(game::<Hero<[u8; 2]>>).objects(game::<Hero<BTreeSet<u8>>>, &["hero.part"]);

    let locked = Locked::at(game::<Hero<HashSet<u8>>>);
    locked.lock().check(game::<Hero<BTreeSet<u8>>>).unwrap();
    locked.allows(game::<Hero<Vec<u8>>>);
    locked.objects(game::<Hero<HashSet<u8>>>, &["hero.part"]);
}

#[test]
fn a_renamed_field_is_still_compared() {
    stored! { struct Renamed<T> { level: u8, #[serde(alias = "part")] piece: T } }
    let locked = Locked::at(game::<Hero<Vec<u8>>>);
    locked.objects(game::<Renamed<BTreeSet<u8>>>, &["hero.part"]);
    locked.allows(game::<Renamed<Vec<u16>>>);
}

#[test]
fn a_field_may_not_stop_being_saved() {
    stored! { struct Bare { gold: u32 } }
    let failure =
        Locked::at(game::<Hero<Cached>>).objects(game::<Hero<Uncached>>, &["hero.part.seen"]);
    assert!(failure.contains("skip_serializing"), "{failure}");
    // One that was never saved is in no save.
    Locked::at(game::<Hero<Uncached>>).allows(game::<Hero<Bare>>);
}

#[test]
fn a_variant_may_not_stop_being_saved() {
    stored! {
        enum Old { Axe, Bow }
        enum New { #[serde(skip_serializing)] Axe, Bow }
    }
    Locked::at(game::<Hero<Old>>).objects(game::<Hero<New>>, &["hero.part.Axe"]);
}

#[test]
fn a_field_may_be_left_out_only_when_it_has_its_default() {
    fn starter() -> Vec<String> {
        vec!["village".into()]
    }
    stored! {
        struct Sparse { gold: u32, #[serde(default, skip_serializing_if = "Vec::is_empty")] seen: Vec<String> }
        struct Refilled { gold: u32, #[serde(default = "starter", skip_serializing_if = "Vec::is_empty")] seen: Vec<String> }
    }
    let locked = Locked::at(game::<Cached>);
    locked.lock().check(game::<Sparse>).unwrap();
    locked.objects(game::<Refilled>, &["hero.seen"]);
}

#[test]
fn a_sampled_field_may_not_stop_being_saved() {
    stored! { struct Flat<T> { name: String, #[serde(flatten)] rest: T } }
    let (locked, name, seen) = (
        Locked::missing(),
        || "Ada".to_owned(),
        || vec!["cave".to_owned()],
    );
    let old = Flat {
        name: name(),
        rest: Cached {
            gold: 5,
            seen: seen(),
        },
    };
    locked
        .lock()
        .sample(&old)
        .refresh(game::<Flat<Cached>>, &[])
        .unwrap();
    let new = Flat {
        name: name(),
        rest: Uncached {
            gold: 5,
            seen: seen(),
        },
    };
    let failure = locked
        .lock()
        .sample(&new)
        .check(game::<Flat<Uncached>>)
        .unwrap_err();
    assert_eq!(broken(&failure), ["hero.seen"], "{failure}");
}

stored! {
    struct Old { armor: u8, bag: BTreeMap<u8, Item>, luck: u8, name: String, tags: Vec<u8> }
    struct Item { qty: u8, worn: bool }
    struct New { armor: String, bag: BTreeMap<String, Stack>, fame: u8, name: Vec<u8>, pet: bool, tags: BTreeSet<u8> }
    struct Stack { qty: Class<0b1100> }
}

#[test]
fn every_break_is_named_at_once() {
    let names = [
        "armor",
        "bag",
        "bag.qty",
        "bag.text.worn",
        "fame",
        "luck",
        "name",
        "pet",
        "tags",
    ];
    let names = names.map(|name| format!("hero.{name}"));
    Locked::at(game::<Old>).objects(game::<New>, &names.each_ref().map(String::as_str));
}

#[test]
fn a_refusal_hides_nothing_behind_a_redirect_or_in_a_step() {
    stored! { struct Retyped { rank: String } }
    let patched = |version| -> Setup {
        let mut saves = Saves::new(Slots::in_memory());
        saves
            .register()
            .value(Key::<Retyped>::new("hero").with_version(version))?;
        let migrations = saves
            .register()
            .migrations()
            .rename_field("hero", "level", "rank");
        if version == 2 {
            migrations.step("hero", 1, |old: Retyped| old);
        }
        Ok(TestGame::new(saves, ()))
    };
    for version in [1, 2] {
        Locked::at(game::<Hero<u8>>).objects(|| patched(version), &["hero.part", "hero.rank"]);
    }
}

#[test]
fn a_lock_of_the_first_release_passes_as_it_is_and_a_refresh_sharpens_it() {
    stored! { struct Both<C, T> { cache: Uncached, class: C, tags: BTreeSet<u8>, trail: T } }
    type Released = Both<Lenient<0b111>, Vec<u8>>;
    let locked = Locked::holding(
        "savestone schema lock 1
         value hero version 1
           self: struct
           .cache: struct
           .cache.gold: u32
           .cache.seen: list
           .cache.seen[]: string
           .class: u8
           .tags: list
           .tags[]: u8
           .trail: list
           .trail[]: u8
           accepted loss \"hero.cache.seen.text\"
         earlier value hero version 1
           .cache.gold: u16
           accepted loss \"hero.cache.seen.text\"",
    );
    locked.lock().check(game::<Released>).unwrap();
    locked.objects(game::<Both<bool, Vec<u8>>>, &["hero.class"]);

    locked.lock().refresh(game::<Released>, &[]).unwrap();
    locked.lock().check(game::<Released>).unwrap();
    assert_eq!(
        locked.text().matches("value hero").count(),
        2,
        "{}",
        locked.text()
    );
    locked.objects(
        game::<Both<Lenient<0b011>, BTreeSet<u8>>>,
        &["hero.class", "hero.trail"],
    );
}

#[test]
fn a_mistake_in_a_range_or_the_revision_is_reported_with_its_line() {
    for (lines, message) in [
        ("revision 3", "line 2: the lock is of revision 3"),
        (
            "value hero version 1\nself: samples\n/0: range 0u64 to 99999999u64",
            "line 4: a range is",
        ),
        (
            "value hero version 1\nself: samples\n/0: range 3u8 to 1u8",
            "line 4: a range is",
        ),
        ("dialogue gate\ncall work", "line 3: expected a name"),
    ] {
        let locked = Locked::holding(&format!("savestone schema lock 1\n{lines}"));
        let failure = locked.lock().check(game::<u8>).unwrap_err();
        assert!(failure.to_string().contains(message), "{failure}");
    }
}
