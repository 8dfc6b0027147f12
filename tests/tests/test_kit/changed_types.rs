use std::{collections::HashMap, num::NonZeroU32, time::Duration};

use savestone::{Key, Saves, Slots, testing::TestGame};

use crate::support::{Locked, Stored, game, patched, says, stored};

stored! {
    struct Hero<T> { name: String, bag: Vec<T> }
    struct Item { qty: u32 }
    struct Renamed { #[serde(default)] count: u32 }
    struct Aliased { #[serde(alias = "a", alias = "qty")] count: u32 }
    struct Grown { qty: u32, worn: bool }
    struct Defaulted { qty: u32, #[serde(default)] worn: bool }
    enum Kind { Axe, Bow { range: u8 }, Wand(u16, f32) }
    enum NoAxe { Bow { range: u8 }, Wand(u16, f32), Hatchet }
}

#[test]
fn a_renamed_field_breaks_until_it_is_redirected() {
    let locked = Locked::at(game::<Hero<Item>>);
    locked.refuses(game::<Hero<Renamed>>, &["hero.bag.qty"], "rename_field");
    locked.allows(|| patched::<Hero<Renamed>>(1, |m| m.rename_field("hero", "qty", "count")));
}

#[test]
fn an_alias_is_a_redirect_and_not_a_field() {
    let locked = Locked::at(game::<Hero<Item>>);
    locked.allows(game::<Hero<Aliased>>);
    assert!(
        locked
            .text()
            .contains("  .bag[].count: u32\n  .name: string\nearlier")
    );
}

#[test]
fn an_added_field_needs_a_default() {
    let locked = Locked::at(game::<Hero<Item>>);
    locked.refuses(game::<Hero<Grown>>, &["hero.bag.worn"], "#[serde(default)]");
    locked.allows(game::<Hero<Defaulted>>);
}

#[test]
fn the_default_of_a_key_counts_as_it_does_in_a_load() {
    stored! { #[derive(Default)] struct Filled { qty: u32, worn: bool } }
    Locked::at(game::<Item>).allows(|| {
        let mut saves = Saves::new(Slots::in_memory());
        saves
            .register()
            .value(Key::<Filled>::new("hero").with_default())?;
        Ok(TestGame::new(saves, ()))
    });
}

#[test]
fn a_renamed_variant_breaks_until_it_is_redirected() {
    let locked = Locked::at(game::<Hero<Option<Kind>>>);
    locked.refuses(
        game::<Hero<Option<NoAxe>>>,
        &["hero.bag.Axe"],
        "rename_variant",
    );
    locked.allows(|| {
        patched::<Hero<Option<NoAxe>>>(1, |m| m.rename_variant("hero", "Axe", "Hatchet"))
    });
}

#[test]
fn a_variant_that_a_catch_all_swallows_is_a_loss() {
    stored! {
        enum Old { Axe, Bow, #[serde(other)] Unknown }
        enum New { Bow, #[serde(other)] Unknown }
    }
    Locked::at(game::<Hero<Old>>).refuses(game::<Hero<New>>, &["hero.bag.Axe"], "catch-all");
}

#[test]
fn a_removed_variant_does_not_hide_other_changes() {
    stored! {
        struct Old { kind: Kind, luck: u8, level: u16 }
        struct New { kind: NoAxe, level: u8 }
    }
    let names = ["hero.kind.Axe", "hero.level", "hero.luck"];
    Locked::at(game::<Old>).refuses(game::<New>, &names, "rename_variant");
}

#[test]
fn narrowed_and_changed_types_break() {
    #[track_caller]
    fn change<Old: Stored, New: Stored>() {
        Locked::at(game::<Hero<Old>>).refuses(game::<Hero<New>>, &["hero.bag"], "migration step");
    }
    change::<u64, u32>();
    change::<i32, u64>();
    change::<u32, i32>();
    change::<u32, NonZeroU32>();
    change::<u32, f32>();
    change::<f64, f32>();
    change::<f32, i64>();
    change::<String, char>();
    change::<bool, u8>();
    change::<Option<u8>, u8>();
    change::<Vec<u8>, [u8; 1]>();
    change::<[u8; 3], [u8; 2]>();
    change::<(u8, u8), (u8, u8, u8)>();
    change::<HashMap<u16, bool>, HashMap<u8, bool>>();
    change::<NonZeroU32, std::num::NonZeroU8>();
}

#[test]
fn widened_types_only_ask_for_a_refresh() {
    #[track_caller]
    fn change<Old: Stored, New: Stored>() {
        Locked::at(game::<Hero<Old>>).allows(game::<Hero<New>>);
    }
    stored! { enum More { Wand(u32, f64), Bow { range: u8 }, Axe, Net } }
    change::<u32, u64>();
    change::<u16, f32>();
    change::<u8, Option<u8>>();
    change::<[u8; 3], Vec<u8>>();
    change::<NonZeroU32, u32>();
    change::<Kind, More>();
}

#[test]
fn rust_names_newtypes_and_order_are_not_locked() {
    stored! {
        struct Name(String);
        struct Player { bag: Vec<Item>, name: Box<Name> }
    }
    Locked::at(game::<Hero<Item>>)
        .lock()
        .check(game::<Player>)
        .unwrap();
}

#[test]
fn each_use_of_a_shared_type_is_checked() {
    stored! { struct Hands<L, R> { left: L, right: R } }
    stored! { enum Short { Axe, Bow { range: u8 } } }
    let locked = Locked::at(game::<Hands<Kind, Kind>>);
    assert!(locked.text().contains(".right: like .left"));
    locked.refuses(
        game::<Hands<Kind, Short>>,
        &["hero.right.Wand"],
        "rename_variant",
    );
}

#[test]
fn instances_of_a_generic_type_are_told_apart() {
    let locked = Locked::at(game::<(Hero<u8>, Hero<u32>)>);
    locked.refuses(game::<(Hero<u8>, Hero<u8>)>, &["hero.bag"], "u8");
}

#[test]
fn recursive_types_are_traced_to_their_leaves() {
    stored! {
        enum Rule<N> { Both(Box<Rule<N>>, Box<Rule<N>>), Group(Box<Group<N>>), Roll(N), Not(Box<Rule<N>>) }
        struct Group<N> { first: Rule<N>, others: Vec<Group<N>>, next: Option<Box<Group<N>>> }
    }
    let locked = Locked::at(game::<Group<u16>>);
    locked.allows(game::<Group<u32>>);
    says(
        locked.lock().check(game::<Group<u8>>),
        &["hero.first.Roll: saves are refused"],
    );
}

#[test]
fn common_library_types_need_no_sample() {
    Locked::at(
        game::<(
            Duration,
            hecs::Entity,
            std::path::PathBuf,
            std::ops::Range<i8>,
            Result<u8, ()>,
            u128,
        )>,
    );
}

#[test]
fn a_type_that_cannot_read_what_it_writes_is_reported() {
    stored! { struct Sparse { #[serde(skip_serializing_if = "Vec::is_empty")] tags: Vec<u8> } }
    let result = Locked::missing().lock().refresh(game::<Sparse>, &[]);
    says(result, &["cannot read what it writes", "`tags`"]);
}
