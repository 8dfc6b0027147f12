//! A snapshot that decodes encodes to the same, and play goes on from wherever it restores to.
#![no_main]

use std::sync::LazyLock;

use savestone_dialogue::{Director, Graphs, OnMismatch, Snapshot};
use savestone_fuzz::{
    accepted,
    dialogue::{GATE, play},
    seed,
};

static GRAPHS: LazyLock<Graphs> = LazyLock::new(|| Graphs::from_json(GATE).unwrap());

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = play(Director::new(GRAPHS.clone()), 1..40);
    let text = String::from_utf8(seeds[3].clone()).unwrap();
    seeds.push(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
    seeds.push(Snapshot::default().encode().unwrap());
    // Counters that are about to run out.
    let ordinal = "\"next_activation_ordinal\":";
    let (start, _) = text.split_once(ordinal).unwrap();
    seeds.push(format!("{start}{ordinal}{}}}}}", (1_u64 << 53) - 2).into());
    seeds.push(text.replacen(":1,", ":4294967295,", 2).into());
    seeds
}

libfuzzer_sys::fuzz_target!(init: seed("dialogue_snapshot", seeds()), |json: &[u8]| {
    let Some(snapshot) = accepted(Snapshot::decode(json)) else {
        return;
    };
    assert_eq!(Snapshot::decode(snapshot.encode().unwrap()).unwrap(), snapshot);

    let mut director = Director::new(GRAPHS.clone());
    accepted(director.check_restore(&snapshot, OnMismatch::Refuse));
    director.restore(&snapshot, OnMismatch::EndConversation).unwrap();
    play(director, 1..6);
});
