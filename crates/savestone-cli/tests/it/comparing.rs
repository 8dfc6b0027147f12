use savestone_serial::Value;
use serde_json::json;

use crate::support::{Desk, sample, set_static};

#[test]
fn changes_are_named_by_entity_key_and_field() {
    let desk = Desk::with(&sample());
    desk.import(desk.edited(|json| {
        json["statics"]["game"]["value"]["bag"]["rope"] = json!(3);
        json["objects"]["door"]["persistent"] = json!(false);
        let forest = json["regions"]["forest"]["entities"]
            .as_object_mut()
            .unwrap();
        let mut wolf = forest.remove("3").unwrap();
        forest.remove("10");
        forest["2"]["health"]["now"] = json!(9);
        forest.insert("12".into(), json!({"savestone.class": "bat"}));
        wolf["health"]["max"] = json!(60);
        json["regions"]["$global"]["entities"]["3"] = wolf;
    }));
    let run = desk.run("diff a.sav b.sav", 1);
    assert!(run.out.starts_with("~ header .lineage"));
    let expected = [
        r#"~ static "game" .value.bag.rope: 2 -> 3"#,
        r#"~ object "door" .persistent: true -> false"#,
        r#"~ entity 2 "forest/chest" in "forest" .health.now: 10 -> 9"#,
        r#"~ entity 3 in "" $region: "forest" -> """#,
        r#"~ entity 3 in "" .health.max: 50 -> 60"#,
        r#"- entity 10 in "forest": {"health": {"max": 50, "now": 30}}"#,
        r#"+ entity 12 in "forest": {"savestone.class": "bat"}"#,
        "8 differences",
    ];
    assert_eq!(run.out.lines().skip(1).collect::<Vec<_>>(), expected);
    let chest = json!({
        "part": "entity", "id": 2, "key": "forest/chest", "region": "forest",
        "path": ".health.now", "change": "changed", "before": 9, "after": 10,
    });
    let json = desk.run("diff b.sav a.sav --json", 1).json();
    assert_eq!(
        (&json["changes"][3], &json["changes"][4]["after"]),
        (&chest, &json!("forest"))
    );
}

fn diff(a: &Value, b: &Value, status: i32) -> String {
    let (mut game, desk) = (sample(), Desk::with(&sample()));
    for (name, value) in [("a.sav", a), ("b.sav", b)] {
        set_static(&mut game, "s", value);
        desk.save(name, &game);
    }
    desk.run("diff a.sav b.sav", status).out
}

#[test]
fn the_order_of_maps_and_the_cut_of_blocks_are_no_difference() {
    let map = |keys: [u8; 2]| {
        Value::Seq(vec![Value::Map(
            keys.map(|it| (Value::U8(it), Value::Unit)).into(),
        )])
    };
    assert_eq!(diff(&map([1, 2]), &map([2, 1]), 0), "No differences\n");
    let desk = Desk::with(&sample());
    desk.import(desk.export());
    assert_ne!(desk.read("a.sav"), desk.read("b.sav"));
    desk.run("diff a.sav b.sav", 0);
}

#[test]
fn subtle_changes_are_told_plainly() {
    let list = |items: &[u8]| Value::Seq(items.iter().copied().map(Value::U8).collect());
    assert_eq!(
        diff(&list(&[1, 2, 3]), &list(&[1, 9, 2, 3]), 1),
        "+ static \"s\" .value[1]: 9\n1 difference\n"
    );
    assert!(diff(&list(&[1, 2, 3]), &list(&[3, 1, 2]), 1).contains("another order"));
    assert!(diff(&Value::U8(1), &Value::U16(1), 1).contains(r#"1 as "u8" -> as "u16""#));
    assert!(diff(&Value::F32(0.0), &Value::F32(-0.0), 1).contains("-0.0"));
}
