use savestone_dialogue::*;

use crate::support::*;

#[test]
fn each_mistake_is_reported_with_its_line_and_path() {
    #[rustfmt::skip]
    let cases = [
        (r#""start": "halt""#, r#""start": "hat""#, r#"dialogues[0].start: there is no node "hat" in dialogue "gate""#),
        (r#""next": "pay""#, r#""next": "pai""#, "dialogues[0].nodes[0].choices[1].next: there is no node"),
        (r#""else": "no""#, r#""else": "halt""#, "dialogues[1].nodes[4].else: there is no node"),
        (r#""failure": "refuse""#, r#""failure": "x""#, "dialogues[1].nodes[2].failure: there is no node"),
        (r#""dialogue": "errand""#, r#""dialogue": "x""#, "dialogues[0].nodes[1].dialogue: there is no dialogue"),
        (r#""role": "guard""#, r#""role": "cook""#, "dialogues[0].nodes[0].role: there is no role"),
        (r#""visited": "firm""#, r#""chosen": "firm""#, "dialogues[1].nodes[1].choices[0].when.not.chosen: there is no choice"),
        (r#""id": "errand""#, r#""id": "gate""#, r#"dialogues[1].id: dialogue "gate" in these graphs is listed twice"#),
        (r#""id": "pass""#, r#""id": "pay""#, r#"dialogues[0].nodes[3].id: node "pay" in dialogue "gate" is listed twice"#),
        (r#""id": "leave""#, r#""id": "ask""#, "dialogues[0].nodes[0].choices[2].id: choice \"ask\""),
        (r#""player""#, r#""guard""#, "dialogues[0].roles[1]: role \"guard\""),
        (r#""id": "pass""#, r#""id": "pass ""#, r#"dialogues[0].nodes[3].id: "pass " cannot be an id"#),
        (r#""once": true"#, r#""onec": true"#, "dialogues[0].nodes[0].choices[0].onec: unknown name"),
        (r#""once": true"#, r#""once": "yes""#, "dialogues[0].nodes[0].choices[0].once: expected true or false"),
        (r#""once": true"#, r#""once": true, "once": false"#, "dialogues[0].nodes[0].choices[0].once: this key appears twice"),
        (r#""type": "call""#, r#""type": "sub""#, "dialogues[0].nodes[1].type: unknown name \"sub\"; expected one of: line,"),
        (r#", "next": "pass""#, "", "dialogues[0].nodes[2].next: this field is missing"),
        (r#""max_attempts": 2"#, r#""max_attempts": 0"#, "dialogues[1].nodes[2].retry.max_attempts: expected a whole number from 1"),
        (r#""when": "has_gold""#, r#""when": {}"#, "dialogues[0].nodes[0].choices[1].when: expected a string, or"),
    ];
    for (from, to, expected) in cases {
        let line = 1 + GATE.lines().position(|line| line.contains(from)).unwrap();
        let bad = edit(GATE, from, to);
        for text in [bad.replace('\n', "\r\n"), bad] {
            let message = Graphs::from_json(text).unwrap_err().to_string();
            let expected = format!("line {line}, {expected}");
            assert!(message.contains(&expected), "{expected}\n{message}");
        }
    }
}

fn paths(dialogues: impl IntoIterator<Item = Dialogue>) -> Vec<String> {
    let Err(error) = Graphs::new(dialogues) else {
        return Vec::new();
    };
    error.problems().iter().map(|p| p.place().path()).collect()
}

#[test]
fn a_graph_built_in_code_reports_all_of_its_problems_together() {
    let caller = Dialogue::new("", "a")
        .node("a", Node::check("luck", Retry::MaxAttempts(0), "b", "lost"))
        .node("b", Node::call("sub", "a"));
    let callee = Dialogue::new("sub", "a")
        .role("ghost")
        .node("a", Node::end());
    let expected = [
        "dialogues[0].id",
        "dialogues[0].nodes[0].failure",
        "dialogues[0].nodes[0].retry.max_attempts",
        "dialogues[0].nodes[1].dialogue",
    ];
    assert_eq!(paths([caller, callee]), expected);
}

#[test]
fn a_loop_with_no_way_out_is_refused_at_load() {
    let with = |node| {
        [
            Dialogue::new("d", "a").node("a", node),
            Dialogue::new("silent", "a").node("a", Node::end()),
            Dialogue::new("talks", "a").node("a", Line::new("Again.")),
        ]
    };
    for node in [
        Node::jump("a"),
        Node::action("give_gold", "a"),
        Node::check("luck", Retry::Always, "a", "a"),
        Node::call("d", "a"),
        Node::call("silent", "a"),
    ] {
        assert_eq!(paths(with(node)), ["dialogues[0].nodes[0]"]);
    }
    assert!(paths(with(Node::call("talks", "a"))).is_empty());
}

#[test]
fn deep_nesting_is_refused_without_overflowing_the_stack() {
    let deep = r#"{"not":"#.repeat(100_000) + "\"x\"" + &"}".repeat(100_000);
    let error = Graphs::from_json(edit(GATE, "\"has_gold\"", &deep)).unwrap_err();
    assert!(matches!(error.problems()[0].fault(), Fault::TooDeep));
}

#[test]
fn dialogues_from_several_files_and_from_code_can_call_each_other() {
    let file = r#"{"dialogues": [{"id": "intro", "start": "a", "nodes": [
        {"id": "a", "type": "call", "dialogue": "sign", "next": "b"}, {"id": "b", "type": "end"}
    ]}]}"#;
    let mut all = Dialogue::read_all(file).unwrap();
    all.extend(Dialogue::read_all(GATE).unwrap());
    assert_eq!(paths(all.clone()), ["dialogues[0].nodes[0].dialogue"]);
    all.push(Dialogue::new("sign", "a").node("a", Line::new("Keep out.")));
    assert_eq!(Graphs::new(all).unwrap().ids().count(), 4);
}
