//! Steps, redirects, and values that carry their type.

use std::error::Error;

use savestone_serial::{
    Code, ImportReport, Key, Migrations, ReadErrorKind, TypedRegistry, TypedValue, Versioned,
    from_bytes, to_bytes,
};

use crate::value_support::{block, lines, read_with, saved};

saved! {
    struct V1 { hp: u8, unused: bool }
    struct V2 { hp: u8 }
    struct Trail { hp: u32, steps: Vec<u32> }
}

const TRAIL: Key<Trail> = Key::new("vitals").with_version(4);

fn step(number: u32) -> impl Fn(Trail) -> Trail {
    move |mut trail| {
        trail.steps.push(number);
        trail
    }
}

fn chain() -> Migrations {
    let mut migrations = Migrations::new();
    migrations
        .step("vitals", 3, step(3))
        .step("hp", 1, |old: V2| Trail {
            hp: old.hp.into(),
            steps: vec![1],
        })
        .step("health", 2, step(2))
        .rename_type("hp", "health")
        .rename_type("health", "vitals");
    migrations
}

#[test]
fn a_type_goes_from_version_1_to_4_renamed_on_the_way_and_each_step_runs_once() {
    let bytes = block(&[
        V1 {
            hp: 5,
            unused: true,
        },
        V1 {
            hp: 6,
            unused: true,
        },
    ]);
    let mut report = ImportReport::new();
    let values = chain().read_all(&TRAIL, 1, &bytes, &mut report).unwrap();
    assert_eq!(
        values,
        [5, 6].map(|hp| Trail {
            hp,
            steps: vec![1, 2, 3]
        })
    );
    assert_eq!(chain().type_name("hp"), "vitals");
    assert!(report.summary().ends_with("(migrated 1 -> 4)"));
    assert_eq!(
        lines(&report),
        [
            "warning [DroppedField] vitals: dropped the saved field `unused`, which V2 no longer has; if it was renamed, call `rename_field(\"vitals\", \"unused\", ..)` (x2)",
            "info [Migrated] vitals: migrated 1 -> 4"
        ]
    );
}

#[test]
fn only_the_steps_after_the_stored_version_run() {
    let bytes = block(&[Trail {
        hp: 1,
        steps: vec![],
    }]);
    let read = |version| {
        chain()
            .read(&TRAIL, version, &bytes, &mut ImportReport::new())
            .unwrap()
            .steps
    };
    assert_eq!([read(3), read(4)], [vec![3], vec![]]);
}

#[test]
fn a_gap_a_fork_and_a_newer_version_are_errors() {
    let mut migrations = chain();
    assert!(migrations.check("hp", 1, 4).is_ok());
    let gap = migrations.check("vitals", 1, u32::MAX).unwrap_err();
    assert!(matches!(gap.kind(), ReadErrorKind::MissingStep { from: 4, .. }) && !gap.is_too_new());
    let newer = migrations.read(
        &TRAIL,
        5,
        &block(&[Trail {
            hp: 1,
            steps: vec![],
        }]),
        &mut ImportReport::new(),
    );
    assert!(newer.unwrap_err().is_too_new());
    let fork = migrations
        .step("hp", 2, step(2))
        .check("vitals", 1, 4)
        .unwrap_err();
    assert!(matches!(
        fork.kind(),
        ReadErrorKind::DuplicateStep { from: 2, .. }
    ));
}

#[test]
fn a_step_whose_key_was_not_raised_fails_the_read() {
    let mut migrations = Migrations::new();
    migrations.step("purse", 1, |gold: u32| gold * 100);
    let read = |key: Key<u32>| migrations.read(&key, 1, &block(&[3]), &mut ImportReport::new());
    assert_eq!(
        read(Key::new("purse")).unwrap_err().to_string(),
        "cannot read `purse`: a migration leads on from version 1, but the key is at version 1; \
         raise that with `Key::with_version(2)`"
    );
    assert!(migrations.check("purse", 1, 1).is_err());
    assert_eq!(read(Key::new("purse").with_version(2)).unwrap(), 300);
    assert_eq!(read(Key::new("other")).unwrap(), 3);

    migrations.step("late", 2, |gold: u32| gold);
    let error = migrations.check("late", 1, 2).unwrap_err();
    assert!(matches!(error.kind(), ReadErrorKind::MissingStep { .. }));
}

#[test]
fn a_step_that_refuses_a_value_names_it_and_keeps_the_cause() {
    let mut migrations = Migrations::new();
    migrations.try_step("level", 1, |text: String| text.parse::<u8>());
    let key = Key::<u8>::new("level").with_version(2);
    let error = migrations
        .read_all(&key, 1, &block(&["1", "x"]), &mut ImportReport::new())
        .unwrap_err();
    assert_eq!(error.index(), Some(1));
    assert!(error.source().unwrap().is::<std::num::ParseIntError>());
    assert_eq!(
        error.to_string(),
        "cannot read `level` (value 1 of its block): the migration from version 1 failed: invalid digit found in string"
    );
}

#[test]
fn reading_one_value_refuses_a_block_of_none_or_several() {
    assert!(
        from_bytes::<u8>(&block(&[1, 2]))
            .unwrap_err()
            .to_string()
            .contains("holds 2")
    );
    assert!(from_bytes::<u8>(&block::<u8>(&[])).is_err());
}

saved! {
    enum OldKind { Blade, Bow { qty: u8 } }
    struct OldItem { qty: u8, kind: OldKind }
    struct OldBag { qty: u8, stuff: Vec<OldItem> }
    enum Kind { Sword, Ranged { count: u8 } }
    struct Item { count: u8, kind: Kind }
    struct Bag { qty: u8, items: Vec<Item> }
}

#[test]
fn field_and_variant_redirects_reach_nested_types_and_follow_chains() {
    let stuff = vec![
        OldItem {
            qty: 2,
            kind: OldKind::Blade,
        },
        OldItem {
            qty: 3,
            kind: OldKind::Bow { qty: 4 },
        },
    ];
    let mut migrations = Migrations::new();
    migrations
        .rename_type("sack", "thing")
        .rename_field("sack", "stuff", "items")
        .rename_field("thing", "amount", "count")
        .rename_field("thing", "qty", "amount")
        .rename_variant("thing", "Blade", "Sword")
        .rename_variant("thing", "Kind::Bow", "Kind::Ranged");
    let (bags, report) =
        read_with::<Bag>(&migrations, &block(&[&OldBag { qty: 1, stuff }; 2])).unwrap();
    let items = vec![
        Item {
            count: 2,
            kind: Kind::Sword,
        },
        Item {
            count: 3,
            kind: Kind::Ranged { count: 4 },
        },
    ];
    assert_eq!(bags, vec![Bag { qty: 1, items }; 2]);
    assert_eq!(
        lines(&report),
        [
            "field `stuff` as `items`",
            "field `qty` as `count`",
            "variant `Blade` as `Sword`",
            "variant `Bow` as `Ranged`",
        ]
        .map(|rename| format!("info [Renamed] thing: read the saved {rename}"))
    );
}

#[test]
fn a_redirect_is_noted_only_if_a_read_that_succeeds_needs_it() {
    saved! { struct Life { life: u8 } }
    let mut migrations = Migrations::new();
    migrations
        .rename_field("thing", "hp", "life")
        .step("thing", 1, |old: Life| old.life);
    let notes = |version, bytes: Vec<u8>| {
        let (key, mut report) = (Key::new("thing").with_version(2), ImportReport::new());
        let read = migrations.read::<u8>(&key, version, &bytes, &mut report);
        (read.ok(), report.count_code(Code::RENAMED))
    };
    assert_eq!(notes(1, block(&[V2 { hp: 1 }])), (Some(1), 1));
    assert_eq!(notes(1, block(&[Life { life: 1 }])), (Some(1), 0));
    let too_high = Trail {
        hp: 300,
        steps: vec![],
    };
    assert_eq!(notes(1, block(&[too_high])), (None, 0));
}

#[test]
fn a_redirect_stays_within_its_stored_type_and_its_named_struct() {
    saved! { struct Life { life: u8 } }
    let reads = |type_name, old| {
        read_with::<Life>(
            Migrations::new().rename_field(type_name, old, "life"),
            &block(&[V2 { hp: 1 }]),
        )
        .is_ok()
    };
    assert!(reads("thing", "Life::hp"));
    assert!(!reads("thing", "Other::hp"));
    assert!(!reads("other", "hp"));
}

#[test]
fn circular_redirects_end_at_the_name_that_was_given_last() {
    let mut migrations = Migrations::new();
    migrations
        .rename_region("a", "b")
        .rename_region("b", "c")
        .rename_region("c", "a")
        .rename_region("d", "d");
    assert_eq!(
        ["a", "b", "c", "d"].map(|name| migrations.region(name)),
        ["a", "a", "a", "d"]
    );
    migrations
        .rename_field("thing", "hp", "x")
        .rename_field("thing", "x", "hp");
    assert!(read_with::<Item>(&migrations, &block(&[V2 { hp: 1 }])).is_err());
}

#[test]
fn each_kind_of_name_has_its_own_redirects() {
    let mut m = Migrations::new();
    m.rename_save_key("x", "key")
        .rename_content("x", "mod")
        .rename_asset("x", "old.png")
        .rename_asset("old.png", "new.png");
    assert_eq!(
        [
            m.key("x"),
            m.content("x"),
            m.asset("x"),
            m.region("x"),
            m.type_name("x")
        ],
        ["key", "mod", "new.png", "x", "x"]
    );
}

#[test]
fn a_versioned_read_has_four_outcomes() {
    let read = |bytes: &[u8]| chain().read_versioned(&TRAIL, bytes, &mut ImportReport::new());
    let write = |name, version| {
        TypedValue::new(&Key::new(name).with_version(version), &V2 { hp: 5 })
            .unwrap()
            .to_bytes()
            .unwrap()
    };
    assert!(matches!(
        read(&write("hp", 1)),
        Versioned::Success(Trail { hp: 5, .. })
    ));
    assert!(matches!(
        read(&write("vitals", 9)),
        Versioned::TooNew {
            stored: 9,
            current: 4
        }
    ));
    assert!(matches!(read(&[]), Versioned::Empty));
    assert!(matches!(read(b"not a save"), Versioned::Corrupt(_)));
    assert!(
        matches!(read(&write("mana", 9)), Versioned::Corrupt(error) if error.to_string().contains("`mana`"))
    );
}

#[test]
fn a_registry_reads_trait_objects_and_leaves_unknown_types_to_be_kept() {
    let mut registry = TypedRegistry::<Box<dyn std::fmt::Debug>>::new();
    registry
        .register(TRAIL, |trail| Box::new(trail.steps))
        .unwrap();
    registry
        .register(Key::<bool>::new("flag"), |flag| Box::new(flag))
        .unwrap();
    assert!(
        registry
            .register(Key::<u8>::new("flag"), |number| Box::new(number))
            .is_err()
    );

    let saved = [
        TypedValue::new(&Key::new("hp"), &V2 { hp: 5 }).unwrap(),
        TypedValue::new(&Key::new("flag"), &true).unwrap(),
        TypedValue::new(&Key::new("mod.pet"), &"cat").unwrap(),
    ];
    let loaded: Vec<TypedValue> = from_bytes(&to_bytes(&saved).unwrap()).unwrap();
    assert_eq!(loaded, saved);
    assert_eq!(
        serde_json::from_str::<Vec<TypedValue>>(&serde_json::to_string(&saved).unwrap()).unwrap(),
        saved
    );

    let mut report = ImportReport::new();
    let mut read = |index: usize| registry.read(&loaded[index], &chain(), &mut report);
    assert_eq!(
        format!("{:?}", [read(0).unwrap(), read(1).unwrap()]),
        "[[1, 2, 3], true]"
    );
    let unknown = read(2).unwrap_err();
    assert!(
        matches!(unknown.kind(), ReadErrorKind::UnknownType) && unknown.type_name() == "mod.pet"
    );
    assert_eq!(report.count_code(Code::MIGRATED), 1);
}

#[test]
fn a_redirect_leaves_a_struct_alone_that_was_saved_with_both_names() {
    saved! {
        struct Both { qty: u8, count: u8 }
        struct Count { count: u8 }
    }
    let mut migrations = Migrations::new();
    migrations.rename_field("thing", "qty", "count");
    let (values, report) =
        read_with::<Count>(&migrations, &block(&[Both { qty: 1, count: 2 }])).unwrap();
    assert_eq!(values, [Count { count: 2 }]);
    assert_eq!(report.count_code(Code::DROPPED_FIELD), 1);
    assert_eq!(report.count_code(Code::RENAMED), 0);
}
