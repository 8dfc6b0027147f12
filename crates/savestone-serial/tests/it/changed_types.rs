//! A patch changes a type, with no migration code.

use std::collections::BTreeMap;

use savestone_serial::{Code, ImportReport, Key, Migrations, from_bytes, to_bytes};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

use crate::value_support::{block, lines, patched, saved};

saved! {
    struct Abc { a: u8, b: u8, c: u8 }
    struct Ca { c: u8, a: u8 }
    struct Ac { a: u8, c: u8 }
    struct Holder<T> { one: T, many: Vec<T> }
}

const ABC: Abc = Abc { a: 1, b: 2, c: 3 };

fn value_of<New: DeserializeOwned + PartialEq + std::fmt::Debug>(
    old: &impl Serialize,
) -> Option<New> {
    patched(old).ok().map(|(value, _)| value)
}

#[test]
fn kept_fields_keep_their_values_and_a_dropped_one_is_reported_once_with_a_count() {
    let old = Holder {
        one: ABC,
        many: vec![ABC; 2],
    };
    let (new, report) = patched::<Holder<Ca>>(&old).unwrap();
    assert_eq!(
        new,
        Holder {
            one: Ca { c: 3, a: 1 },
            many: vec![Ca { c: 3, a: 1 }; 2]
        }
    );
    assert_eq!(
        lines(&report),
        [
            "warning [DroppedField] thing: dropped the saved field `b`, which Ca no longer has; if it was renamed, call `rename_field(\"thing\", \"b\", ..)` (x9)"
        ]
    );

    let (new, report) = patched::<Holder<Ac>>(&old).unwrap();
    assert_eq!(new.many, vec![Ac { a: 1, c: 3 }; 2]);
    assert_eq!(report.messages()[0].count, 9);
}

#[test]
fn a_dropped_field_may_hold_strings_that_later_fields_repeat() {
    saved! {
        struct Old { gone: (String, Vec<u16>, Vec<f32>), kept: String, last: f32 }
        struct New { kept: String }
    }
    let old = Old {
        gone: ("sword".into(), vec![300; 40], vec![0.5; 70]),
        kept: "sword".into(),
        last: 2.0,
    };
    let (new, report) = patched::<New>(&old).unwrap();
    assert_eq!((new.kept.as_str(), report.messages().len()), ("sword", 2));
}

#[test]
fn a_stored_field_that_is_skipped_today_is_dropped() {
    saved! { struct Transient { a: u8, #[serde(skip)] b: u8, c: u8 } }
    let (new, report) = patched::<Transient>(&ABC).unwrap();
    assert_eq!(new, Transient { a: 1, b: 0, c: 3 });
    assert_eq!(report.count_code(Code::DROPPED_FIELD), 3);
    assert_eq!(
        to_bytes(&new).unwrap(),
        to_bytes(&Ac { a: 1, c: 3 }).unwrap()
    );
}

#[test]
fn defaulted_fields_can_be_added_at_the_start_middle_and_end() {
    fn nine() -> Option<u8> {
        Some(9)
    }
    saved! {
        struct Grown { #[serde(default)] start: u8, a: u8, #[serde(default = "nine")] middle: Option<u8>, c: u8, #[serde(default)] end: String }
        struct Optional { a: u8, b: Option<u8>, c: u8 }
    }
    let old = Ac { a: 1, c: 3 };
    assert_eq!(
        value_of(&old),
        Some(Grown {
            start: 0,
            a: 1,
            middle: Some(9),
            c: 3,
            end: String::new()
        })
    );
    assert_eq!(
        value_of(&old),
        Some(Optional {
            a: 1,
            b: None,
            c: 3
        })
    );
}

#[test]
fn an_added_field_with_no_default_names_its_path_and_the_mend() {
    let ac = || Ac { a: 1, c: 3 };
    let error = patched::<Holder<BTreeMap<String, Abc>>>(&Holder {
        one: BTreeMap::new(),
        many: vec![BTreeMap::from([("in\nn", ac())])],
    })
    .unwrap_err();
    assert_eq!(error.index(), Some(0));
    assert_eq!(
        error.to_string(),
        "cannot read `thing` as version 1: at `many[0][\"in\\nn\"]`: the field `b` is not in the \
         save; if it was renamed, redirect its old name with `rename_field`, and if it is new, give \
         it `#[serde(default)]`"
    );
}

#[test]
fn a_missing_field_comes_with_the_saved_fields_that_may_be_its_old_name() {
    saved! { struct Renamed { a: u8, bee: u8, c: u8 } }
    let error = patched::<Renamed>(&ABC).unwrap_err().to_string();
    assert!(
        error.ends_with("(the save has `b`, which no field takes)"),
        "{error}"
    );
}

#[test]
fn the_keys_default_fills_added_fields_by_their_place_but_not_in_collections() {
    saved! {
        struct Old { left: Ac, right: Option<Ac>, spare: Vec<Ac> }
        struct New { left: Abc, title: String, right: Option<Abc>, spare: Vec<Abc> }
    }
    impl Default for New {
        fn default() -> Self {
            let abc = |b| Abc { a: 0, b, c: 0 };
            Self {
                left: abc(10),
                title: "hero".into(),
                right: Some(abc(20)),
                spare: vec![abc(30)],
            }
        }
    }
    const KEY: Key<New> = Key::new("hands").with_default();
    let ac = Ac { a: 1, c: 3 };
    let mut old = Old {
        left: ac.clone(),
        right: Some(ac.clone()),
        spare: vec![],
    };
    let mut report = ImportReport::new();
    let new = Migrations::new()
        .read_all(&KEY, 1, &block(&[&old; 2]), &mut report)
        .unwrap();
    let expected = New {
        left: Abc { b: 10, ..ABC },
        right: Some(Abc { b: 20, ..ABC }),
        spare: vec![],
        ..New::default()
    };
    assert_eq!(new, vec![expected; 2]);
    let info = |path| {
        format!(
            "info [DefaultFilled] hands: the field `{path}` is not in the save, and took its default (x2)"
        )
    };
    assert_eq!(lines(&report), ["title", "left.b", "right.b"].map(info));

    old.spare.push(ac);
    let mut report = ImportReport::new();
    let error = Migrations::new()
        .read(&KEY, 1, &block(&[old]), &mut report)
        .unwrap_err();
    assert_eq!(error.path(), "spare[0]");
    assert_eq!(report.messages(), []);
}

#[test]
fn an_alias_never_shifts_values_into_other_fields() {
    saved! {
        struct Aliased { #[serde(alias = "a")] b: u8, c: u8 }
        struct Defaulted { #[serde(alias = "a", default)] b: u8, #[serde(default)] c: u8 }
        struct Bc { b: u8, c: u8 }
    }
    assert!(
        patched::<Aliased>(&ABC)
            .unwrap_err()
            .to_string()
            .contains("duplicate field `b`")
    );
    assert_eq!(value_of(&Ac { a: 1, c: 3 }), Some(Aliased { b: 1, c: 3 }));
    assert_eq!(value_of(&Bc { b: 2, c: 3 }), Some(Defaulted { b: 2, c: 3 }));
}

#[test]
fn a_type_that_denies_unknown_fields_refuses_them() {
    saved! { #[serde(deny_unknown_fields)] struct Strict { a: u8, c: u8 } }
    assert!(
        patched::<Strict>(&ABC)
            .unwrap_err()
            .to_string()
            .contains("unknown field `b`")
    );
}

#[test]
fn variants_match_by_name_wherever_they_move() {
    saved! {
        enum Old { Idle, Chase(u8), Flee, Gone }
        enum New { Sleep, Chase(u8), Idle, Flee { #[serde(default)] speed: u8 } }
        enum Emptied { Chase }
    }
    let new = vec![New::Idle, New::Chase(4), New::Flee { speed: 0 }];
    assert_eq!(value_of(&[Old::Idle, Old::Chase(4), Old::Flee]), Some(new));
    let error = patched::<New>(&Old::Gone).unwrap_err().to_string();
    assert!(
        error.contains("no variant `Gone`") && error.contains("rename_variant"),
        "{error}"
    );
    assert_eq!(value_of::<Emptied>(&Old::Chase(4)), None);
}

#[test]
fn numbers_widen_freely_and_narrow_only_when_the_value_fits() {
    assert_eq!(
        value_of(&(200_u8, -5_i8, 0.1_f32, 3_u8)),
        Some((200_i128, -5_i64, f64::from(0.1_f32), 3_f32))
    );
    assert_eq!(
        value_of(&(255_u128, 7_i64, 0.5_f64, -4_f32)),
        Some((255_u8, 7_u8, 0.5_f32, -4_i8))
    );
    assert_eq!(value_of(&vec![9_u64; 40]), Some(vec![9_u8; 40]));
    assert_eq!(value_of::<u8>(&256), None);
    assert_eq!(value_of::<u128>(&-1), None);
    assert_eq!(value_of::<f32>(&0.1_f64), None);
    assert_eq!(value_of::<f32>(&1e300), None);
    assert_eq!(value_of::<f32>(&16_777_217), None);
    assert_eq!(value_of::<f64>(&u64::MAX), None);
    assert_eq!(value_of::<f64>(&u128::MAX), None);
    assert_eq!(value_of::<f64>(&i128::MAX), None);
    for float in [0.5, f64::NAN, f64::INFINITY, 2_f64.powi(127), -1e300] {
        assert_eq!(value_of::<i128>(&float), None);
    }
    let error = patched::<Holder<u8>>(&Holder {
        one: 1,
        many: vec![1, 300],
    })
    .unwrap_err();
    assert!(
        error
            .to_string()
            .contains("at `many[1]`: the saved number 300 does not fit in u8; "),
        "{error}"
    );
}

#[test]
fn a_value_can_become_optional_or_a_newtype_and_an_array_a_list() {
    saved! { struct Gold(u32); }
    assert_eq!(
        value_of(&(5, 6, [7, 8])),
        Some((Some(5), Gold(6), vec![7, 8]))
    );
    assert_eq!(value_of::<[u8; 2]>(&[1, 2, 3]), None);
    assert_eq!(value_of::<[u8; 2]>(&vec![1; 40]), None);
    assert_eq!(value_of::<[u8; 2]>(&[1]), None);
    assert_eq!(value_of::<Ac>(&(1, 3)), None);
}

#[test]
fn a_struct_can_gain_and_lose_a_flattened_part() {
    saved! { struct Flat { b: u8, #[serde(flatten)] rest: Ac } }
    let flat = Flat {
        b: 2,
        rest: Ac { a: 1, c: 3 },
    };
    assert_eq!(value_of(&ABC), Some(flat.clone()));
    let (new, report) = patched::<Ca>(&flat).unwrap();
    assert_eq!((new, report.messages()[0].count), (Ca { c: 3, a: 1 }, 3));
}

#[test]
fn a_type_that_swallows_an_error_leaves_later_values_intact() {
    #[derive(Debug, PartialEq)]
    struct Lenient<T>(Option<T>);
    impl<'de, T: Deserialize<'de>> Deserialize<'de> for Lenient<T> {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            Ok(Self(T::deserialize(deserializer).ok()))
        }
    }
    saved! {
        enum Old { Gone(Vec<u8>) }
        enum New { Kept }
    }
    type Read = (
        Lenient<Holder<u8>>,
        Lenient<Vec<u8>>,
        Lenient<New>,
        Lenient<bool>,
        Lenient<u8>,
        String,
    );
    let old = (
        Holder {
            one: 300,
            many: vec![1, 2],
        },
        vec![300; 40],
        Old::Gone(vec![1]),
        Some(ABC),
        [ABC],
        "end",
    );
    let new = from_bytes::<Read>(&to_bytes(&old).unwrap()).unwrap();
    assert_eq!(
        new,
        (
            Lenient(None),
            Lenient(None),
            Lenient(None),
            Lenient(None),
            Lenient(None),
            "end".into()
        )
    );
}
