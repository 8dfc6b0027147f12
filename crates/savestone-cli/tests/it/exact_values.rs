use proptest::{collection::vec, option, prelude::*, strategy::ValueTree, test_runner::TestRunner};
use savestone_format::{Encoding, Limits, SaveGame};
use savestone_serial::Value;
use serde_json::Value as Json;

use crate::support::{Desk, assert_same, block, sample, set_region, set_static};

/// What jq and JavaScript do: every number becomes a double, and `1.0` becomes `1`.
fn through_doubles(json: &mut Json) {
    match json {
        Json::Number(number) => {
            let double: f64 = number.to_string().parse().unwrap();
            let is_whole = double.fract() == 0.0 && double.abs() < 1e17;
            *json = if is_whole {
                (double as i64).into()
            } else {
                double.into()
            };
        }
        Json::Array(items) => items.iter_mut().for_each(through_doubles),
        Json::Object(members) => members.values_mut().for_each(through_doubles),
        _ => {}
    }
}

fn depth(json: &Json) -> usize {
    let deepest = match json {
        Json::Array(items) => items.iter().map(depth).max(),
        Json::Object(members) => members.values().map(depth).max(),
        _ => None,
    };
    deepest.map_or(0, |it| it + 1)
}

/// Each value as a type of its own, and all of them as one type.
fn assert_come_back(values: &[Value]) {
    let mut game = SaveGame::default();
    for (index, value) in values.iter().enumerate() {
        set_static(&mut game, &format!("s{index}"), value);
    }
    let rows: Vec<_> = (1..).zip(values.iter().cloned()).collect();
    let ids: Vec<_> = rows.iter().map(|row| row.0).collect();
    set_region(&mut game, "$global", &ids, vec![block("$key", 1, &rows)]);
    let desk = Desk::with(&game);
    assert_same(&desk.import(desk.export()), &game);
    let reworked = desk.edited(|json| {
        assert!(depth(json) < 100, "deeper than PowerShell goes");
        through_doubles(json);
    });
    assert_same(&desk.import(reworked), &game);
}

fn text(text: &str) -> Value {
    Value::String(text.into())
}

fn some(value: Value) -> Value {
    Value::Option(Some(value.into()))
}

#[test]
fn awkward_values_come_back_exactly() {
    let map = |keys: &[&str]| {
        Value::Map(
            keys.iter()
                .zip(0..)
                .map(|(key, n)| (text(key), Value::U8(n)))
                .collect(),
        )
    };
    let fields =
        |names: &[&str]| Value::Struct(names.iter().map(|&it| (it.into(), text("u8"))).collect());
    let markers = [
        "$value", "$type", "$some", "$packed", "$order", "$text", "$block", "$empty", "$$", "",
    ];
    let mut values = vec![
        Value::U128(u128::MAX),
        Value::I128(i128::MIN),
        Value::U64((1 << 53) + 1),
        Value::I64(i64::MIN),
        Value::Char('\0'),
        Value::Char('🐉'),
        Value::Bytes(vec![0, 255]),
        Value::Bytes(Vec::new()),
        text("NaN"),
        text("\u{1b}\u{9b}\u{202e}\\\""),
        text("/Date(0)/"),
        text("2024-01-01T00:00:00Z"),
        Value::Unit,
        some(Value::Unit),
        Value::Option(None),
        some(Value::Option(None)),
        some(some(Value::Option(None))),
        Value::Seq(Vec::new()),
        map(&[]),
        fields(&[]),
        map(&["b", "a"]),
        map(&["a", "a"]),
        map(&["a", "A"]),
        map(&markers),
        fields(&markers),
        fields(&["a", "a"]),
        fields(&["b", "a"]),
        fields(&["a", "b"]),
        Value::Map(vec![
            (map(&["k"]), Value::Unit),
            (Value::U8(1), Value::I8(1)),
        ]),
    ];
    values.extend(markers.map(|it| some(Value::Variant(it.into(), Some(Value::Unit.into())))));
    values.extend(
        [
            0,
            1,
            1 << 31,
            0x7fc0_0000,
            0xffc0_0001,
            0x7f80_0001,
            0xff80_0000,
            0x3dcc_cccd,
        ]
        .map(|it| Value::F32(f32::from_bits(it))),
    );
    values.extend(
        [
            -0.0,
            0.1,
            1.0,
            f64::NAN,
            -f64::NAN,
            f64::INFINITY,
            f64::MAX,
            5e-324,
        ]
        .map(Value::F64),
    );
    assert_come_back(&values);
}

#[test]
fn the_deepest_nesting_comes_back() {
    let wraps: [fn(Value) -> Value; 4] = [
        some,
        |it| Value::Seq(vec![it]),
        |it| Value::Map(vec![(Value::Unit, Value::Unit), (Value::U8(1), it)]),
        |it| Value::Struct(vec![("a".into(), it)]),
    ];
    assert_come_back(&wraps.map(|wrap| (0..256).fold(Value::U8(1), |it, _| wrap(it))));
}

#[test]
fn random_values_come_back_exactly() {
    let name = || "[$aAb]{0,2}";
    let leaf = prop_oneof![
        Just(Value::Unit),
        any::<bool>().prop_map(Value::Bool),
        any::<i8>().prop_map(Value::I8),
        any::<u64>().prop_map(Value::U64),
        any::<i128>().prop_map(Value::I128),
        any::<u32>().prop_map(|bits| Value::F32(f32::from_bits(bits))),
        any::<u64>().prop_map(|bits| Value::F64(f64::from_bits(bits))),
        any::<char>().prop_map(Value::Char),
        name().prop_map(Value::String),
        vec(any::<u8>(), 0..4).prop_map(Value::Bytes),
    ];
    let tree = leaf.prop_recursive(5, 40, 4, move |inner| {
        let boxed = option::of(inner.clone().prop_map(Box::new));
        prop_oneof![
            boxed.clone().prop_map(Value::Option),
            vec(inner.clone(), 0..4).prop_map(Value::Seq),
            vec((inner.clone(), inner.clone()), 0..3).prop_map(Value::Map),
            vec((name().prop_map(Value::String), inner.clone()), 0..4).prop_map(Value::Map),
            vec((name().prop_map(Into::into), inner), 0..4).prop_map(Value::Struct),
            (name(), boxed).prop_map(|(name, content)| Value::Variant(name.into(), content)),
        ]
    });
    let values = vec(tree, 600)
        .new_tree(&mut TestRunner::deterministic())
        .unwrap()
        .current();
    assert_come_back(&values);
}

#[test]
fn opaque_and_repeated_blocks_are_carried_as_they_are() {
    let mut game = sample();
    let first = block("tag", 1, &[(12, Value::U8(1))]);
    let mut opaque = first.clone();
    (opaque.type_name, opaque.encoding) = ("mesh".into(), Encoding::Opaque);
    let blocks = vec![first, opaque, block("tag", 1, &[(12, Value::U8(2))])];
    set_region(&mut game, "cave", &[12], blocks.clone());
    let desk = Desk::with(&game);
    let imported = desk.import(desk.export());
    assert_eq!(
        imported.regions["cave"]
            .open(&Limits::default())
            .unwrap()
            .blocks,
        blocks
    );
    assert_eq!(imported.header, game.header);
}

#[test]
fn entities_in_any_order_make_bounded_blocks_in_id_order() {
    let rows: Vec<_> = (1..=9000).map(|id| (id, Value::U64(id))).collect();
    let mut game = SaveGame::default();
    set_region(
        &mut game,
        "plain",
        &Vec::from_iter(1..=9000),
        vec![block("n", 1, &rows)],
    );
    let desk = Desk::with(&game);
    let imported = desk.import(desk.edited(|_| {}));
    assert_same(&imported, &game);
    let region = imported.regions["plain"].open(&Limits::default()).unwrap();
    let ends: Vec<_> = region
        .blocks
        .iter()
        .map(|it| it.ids.last().unwrap().get())
        .collect();
    assert_eq!(ends, [4096, 8192, 9000]);
}
