//! Shows that encoding, decoding and restoring take time in proportion to the history.
#![allow(clippy::print_stdout)]

use std::{error::Error, hint::black_box, time::Instant};

use savestone_dialogue::{
    ActionStatus, ActionTicket, Attempt, CheckOutcome, Dialogue, Director, Graphs, Line, Node,
    OnMismatch, Provider, Retry, Scene, Snapshot,
};

type Fallible<T> = Result<T, Box<dyn Error>>;

const RUNS: usize = 9;

struct Coin;

impl Provider for Coin {
    fn condition(&self, _: &str, _: &Scene<'_>) -> bool {
        true
    }

    fn check(&mut self, _: &str, attempt: Attempt, _: &Scene<'_>) -> CheckOutcome {
        attempt.seed().is_multiple_of(2).into()
    }

    fn action(&mut self, _: &str, _: ActionTicket, _: &Scene<'_>) -> ActionStatus {
        ActionStatus::Done
    }
}

/// One short dialogue with a check, played in `entries` contexts.
fn many_contexts(entries: usize) -> Fallible<Director> {
    let dialogue = Dialogue::new("villager", "roll")
        .node("roll", Node::check("charm", Retry::Never, "hi", "hi"))
        .node("hi", Line::new("Good day."));
    let mut director = Director::new(Graphs::new([dialogue])?);
    for n in 0..entries {
        director.start("villager", &format!("npc-{n:06}"), [], &mut Coin)?;
        director.advance(&mut Coin)?;
    }
    Ok(director)
}

/// One dialogue of `entries` lines, played through in one context.
fn many_nodes(entries: usize) -> Fallible<Director> {
    let id = |n| format!("line-{n:06}");
    let mut dialogue = Dialogue::new("saga", id(0)).node(id(entries), Node::end());
    for n in 0..entries {
        dialogue = dialogue.node(id(n), Line::new("And then.").next(id(n + 1)));
    }
    let mut director = Director::new(Graphs::new([dialogue])?);
    director.start("saga", "bard", [], &mut Coin)?;
    for _ in 0..entries {
        director.advance(&mut Coin)?;
    }
    Ok(director)
}

/// The fastest run, in milliseconds: other work on the machine only ever adds time.
fn time<T, E: Error + 'static>(mut job: impl FnMut() -> Result<T, E>) -> Fallible<f64> {
    let mut fastest = f64::INFINITY;
    for _ in 0..RUNS {
        let start = Instant::now();
        let _result = black_box(job()?);
        fastest = fastest.min(start.elapsed().as_secs_f64() * 1e3);
    }
    Ok(fastest)
}

fn measure(shape: &str, play: fn(usize) -> Fallible<Director>) -> Fallible<()> {
    for entries in [1_000, 10_000, 100_000] {
        let director = play(entries)?;
        let snapshot = director.capture()?;
        let bytes = snapshot.encode()?;
        assert_eq!(Snapshot::decode(&bytes)?, snapshot);
        print!("| {shape} | {entries} | {} |", bytes.len());
        for ms in [
            time(|| snapshot.encode())?,
            time(|| Snapshot::decode(&bytes))?,
            time(|| director.check_restore(&snapshot, OnMismatch::Refuse))?,
        ] {
            print!(" {ms:.2} ({:.0}) |", ms * 1e6 / entries as f64);
        }
        println!();
    }
    Ok(())
}

fn main() -> Fallible<()> {
    // `cargo test --all-targets` runs this too, unoptimized and without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    println!("Fastest of {RUNS} runs, in ms (ns per entry)\n");
    println!("| History | Entries | Bytes | Encode | Decode | Restore |");
    println!("|---|--:|--:|--:|--:|--:|");
    measure("contexts", many_contexts)?;
    measure("nodes", many_nodes)
}
