//! Steps that edit the stored value as a tree.

use std::collections::BTreeMap;

use savestone::{
    Code, Edit, ImportReport, Key, Migrations,
    serial::{ReadError, Value, to_bytes},
};
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::game::said;

#[derive(Serialize)]
enum Thing {
    Torch,
    Rope { feet: u8 },
}

#[derive(Serialize)]
struct Hero {
    hp: u8,
    bag: Vec<Thing>,
    hand: Option<Thing>,
    skills: BTreeMap<&'static str, u8>,
}

fn try_edit(edit: fn(&mut Edit<'_>)) -> Result<(Json, ImportReport), ReadError> {
    let hero = Hero {
        hp: 7,
        bag: vec![Thing::Torch, Thing::Rope { feet: 30 }],
        hand: Some(Thing::Torch),
        skills: [("bow", 1), ("axe", 2)].into(),
    };
    let (mut migrations, mut report) = (Migrations::new(), ImportReport::new());
    migrations.edit("hero", 1, edit);
    let key = Key::new("hero").with_version(2);
    Ok((
        migrations.read(&key, 1, &to_bytes(&hero).unwrap(), &mut report)?,
        report,
    ))
}

/// Checks that `edit` gives these fields these values, where null is none, and changes no other.
#[track_caller]
fn check(edit: fn(&mut Edit<'_>), changes: &Json) {
    let mut expected = try_edit(|_| ()).unwrap().0.as_object().unwrap().clone();
    expected.extend(changes.as_object().unwrap().clone());
    let (edited, report) = try_edit(edit).unwrap();
    let mut edited = edited.as_object().unwrap().clone();
    for fields in [&mut expected, &mut edited] {
        fields.retain(|_, value| !value.is_null());
    }
    assert_eq!(edited, expected);
    assert_eq!(said(&report, Code::UNMATCHED_PATH), "");
}

#[test]
fn fields_variants_and_keys_are_renamed() {
    check(
        |it| _ = it.rename("hp", "health"),
        &json!({"hp": null, "health": 7}),
    );
    check(
        |it| _ = it.rename("skills.bow", "archery"),
        &json!({"skills": {"archery": 1, "axe": 2}}),
    );
    check(
        |it| _ = it.rename("**.Torch", "Lamp"),
        &json!({"bag": ["Lamp", {"Rope": {"feet": 30}}], "hand": "Lamp"}),
    );
    check(
        |it| {
            _ = it
                .rename("hp", "x")
                .rename("skills", "hp")
                .rename("x", "skills")
        },
        &json!({"skills": 7, "hp": {"bow": 1, "axe": 2}}),
    );
}

#[test]
fn fields_move_into_structs_and_out_of_them() {
    check(
        |it| _ = it.move_to("hp", "body.health.now"),
        &json!({"hp": null, "body": {"health": {"now": 7}}}),
    );
    check(
        |it| _ = it.move_to("hp", "hp.now").fill("hp.most", 9),
        &json!({"hp": {"now": 7, "most": 9}}),
    );
    check(
        |it| _ = it.move_to("hp", "hp.now").move_to("hp.now", "hp"),
        &json!({}),
    );
    check(
        |it| _ = it.move_to("bag.*.Rope.feet", "bag.*.Rope.size.feet"),
        &json!({"bag": ["Torch", {"Rope": {"size": {"feet": 30}}}]}),
    );
}

#[test]
fn values_are_converted_wherever_the_path_leads() {
    check(
        |it| _ = it.convert("skills.*", |level: u32| level * 100),
        &json!({"skills": {"bow": 100, "axe": 200}}),
    );
    check(
        |it| _ = it.convert("bag[1].Rope.feet", |feet: u8| format!("{feet} ft")),
        &json!({"bag": ["Torch", {"Rope": {"feet": "30 ft"}}]}),
    );
    check(
        |it| {
            _ = it.each("hp", |hp| {
                *hp = Value::from_serde(&[hp.to_serde::<u8>()?])?;
                Ok(())
            })
        },
        &json!({"hp": [7]}),
    );
}

#[test]
fn only_what_is_missing_is_filled_in() {
    check(
        |it| _ = it.fill("hp", 0).fill("lives", 3),
        &json!({"lives": 3}),
    );
    check(
        |it| _ = it.fill("bag.*.Rope.knots", [1]),
        &json!({"bag": ["Torch", {"Rope": {"feet": 30, "knots": [1]}}]}),
    );
}

#[test]
fn a_removed_variant_takes_its_holder_out_of_a_list_or_an_option() {
    check(
        |it| _ = it.remove("**.Torch"),
        &json!({"bag": [{"Rope": {"feet": 30}}], "hand": null}),
    );
    check(
        |it| _ = it.remove("hp").remove("skills.axe"),
        &json!({"hp": null, "skills": {"bow": 1}}),
    );
}

#[test]
fn a_path_that_matches_nothing_is_noted() {
    let (_, report) =
        try_edit(|it| _ = it.remove("hp").convert("bag.*.Rope.fete", |feet: u8| feet)).unwrap();
    let unmatched = said(&report, Code::UNMATCHED_PATH);
    assert!(
        unmatched.contains("fete") && unmatched.lines().count() == 1,
        "{unmatched}"
    );
}

#[test]
fn a_call_that_cannot_be_carried_out_fails_the_step_with_its_path() {
    type Case = (fn(&mut Edit<'_>), &'static str, &'static str);
    let cases: [Case; 6] = [
        (
            |it| _ = it.convert("**.feet", |text: String| text),
            "bag[1].Rope.feet",
            "a string",
        ),
        (
            |it| _ = it.try_convert("hp", |_: u8| Err::<u8, _>("too weak")),
            "hp",
            "too weak",
        ),
        (
            |it| _ = it.convert("skills.bow", |_: u8| -> u8 { panic!("snapped") }),
            "skills[bow]",
            "snapped",
        ),
        (
            |it| _ = it.rename("skills.bow", "axe"),
            "skills",
            "`axe` is there already",
        ),
        (|it| _ = it.move_to("hp", "bag.*.hp"), "", "a wildcard"),
        (|it| _ = it.remove("bag.*"), "", "must end in a name"),
    ];
    for (edit, path, cause) in cases {
        let error = try_edit(edit).unwrap_err();
        assert_eq!(error.path(), path, "{error}");
        assert!(
            error.to_string().contains(cause) && error.to_string().contains(path),
            "{error}"
        );
    }
}
