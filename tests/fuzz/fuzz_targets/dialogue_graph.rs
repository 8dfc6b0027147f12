//! Graphs that load can be played, and saved and restored at every line.
#![no_main]

use savestone_dialogue::{Director, Graphs};
use savestone_fuzz::{
    accepted,
    dialogue::{GATE, play},
    seed,
};

fn seeds() -> Vec<Vec<u8>> {
    let alone = |nodes: &str| {
        format!(r#"{{"dialogues":[{{"id":"d","roles":["r"],"start":"a","nodes":[{nodes}]}}]}}"#)
    };
    let line = r#"{"id":"b","type":"line","text":"\u00e9","next":"a"}"#;
    let small = [
        r#""type":"jump","next":"b""#,
        r#""type":"call","dialogue":"d","next":"b""#,
        r#""type":"action","action":"x","next":"b""#,
        r#""type":"branch","when":{"not":{"visited":"b"}},"then":"b","else":"a""#,
        r#""type":"check","check":"x","retry":"always","success":"b","failure":"a""#,
        r#""type":"line","role":"r","text":"","choices":[{"id":"c","text":"","next":"b"}]"#,
    ];
    let small = small.map(|node| alone(&format!(r#"{{"id":"a",{node}}},{line}"#)));
    let utf16 = small[0].encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = small.into_iter().map(String::into_bytes);
    texts.chain([GATE.into(), utf16]).collect()
}

libfuzzer_sys::fuzz_target!(init: seed("dialogue_graph", seeds()), |json: &[u8]| {
    if let Some(graphs) = accepted(Graphs::from_json(json)) {
        play(Director::new(graphs), 1..9);
    }
});
