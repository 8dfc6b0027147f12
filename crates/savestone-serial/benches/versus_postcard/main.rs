//! The value format with LZ4 against postcard, on one core.
//!
//! `cargo bench -p savestone-serial [village|tiles|nested]`. The two sides take turns, and each
//! figure is a median of the thread's processor time.
#![allow(clippy::unwrap_used, clippy::print_stdout)]

mod workloads;

use std::hint::black_box;

use cpu_time::ThreadTime;
use lz4_flex::{compress_prepend_size as compress, decompress_size_prepended as decompress};
use savestone_serial::{Encoder, ImportReport, Key, Migrations, from_bytes, to_bytes};
use serde::Serialize;
use serde::de::DeserializeOwned;
use workloads::{
    Brain, Health, Inventory, PatchedBrain, PatchedHealth, PatchedInventory, PatchedPose, Pose,
    Village,
};

const BLOCK_VALUES: usize = 4096;

type Blocks = Vec<Vec<u8>>;

fn main() {
    let only = std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with('-'));
    let wanted = |name| only.as_deref().is_none_or(|only| only == name);
    if wanted("village") {
        village(&workloads::village(100_000));
    }
    if wanted("tiles") {
        one_value("4096 x 4096 tile map", &workloads::tile_map(4096), 5);
    }
    if wanted("nested") {
        one_value("nested strings and maps", &workloads::chronicle(200), 11);
    }
}

fn village(village: &Village) {
    const ROUNDS: usize = 31;
    println!(
        "village of {} entities, against bare postcard",
        village.poses.len()
    );
    let (ours, theirs) = (
        write_village(village),
        postcard::to_stdvec(village).unwrap(),
    );
    let read = || read_village::<Pose, Health, Inventory, Brain>(&ours);
    let (poses, healths, inventories, brains) = read();
    assert!(poses.iter().flatten().eq(&village.poses));
    assert!(healths.iter().flatten().eq(&village.healths));
    assert!(inventories.iter().flatten().eq(&village.inventories));
    assert!(brains.iter().flatten().eq(&village.brains));

    sizes(ours.iter().flatten().map(Vec::len).sum(), theirs.len());
    race(
        "write",
        ROUNDS,
        || write_village(village),
        || postcard::to_stdvec(village).unwrap(),
    );
    race("read", ROUNDS, read, || {
        postcard::from_bytes::<Village>(&theirs).unwrap()
    });
    println!("village, against postcard with LZ4");
    race(
        "write",
        ROUNDS,
        || write_village(village),
        || compress(&postcard::to_stdvec(village).unwrap()),
    );
    println!("village with a field added to and one removed from each type, against unchanged");
    let read_patched =
        || read_village::<PatchedPose, PatchedHealth, PatchedInventory, PatchedBrain>(&ours);
    race("read", ROUNDS, read_patched, read);
}

fn write_village(village: &Village) -> [Blocks; 4] {
    let encoder = &mut Encoder::new();
    [
        write_blocks(encoder, &village.poses),
        write_blocks(encoder, &village.healths),
        write_blocks(encoder, &village.inventories),
        write_blocks(encoder, &village.brains),
    ]
}

fn write_blocks<T: Serialize>(encoder: &mut Encoder, values: &[T]) -> Blocks {
    let block = |values: &[T]| {
        for value in values {
            encoder.push(value).unwrap();
        }
        compress(&encoder.finish())
    };
    values.chunks(BLOCK_VALUES).map(block).collect()
}

type Column<T> = Vec<Vec<T>>;

fn read_village<
    P: DeserializeOwned,
    H: DeserializeOwned,
    I: DeserializeOwned,
    B: DeserializeOwned,
>(
    [poses, healths, inventories, brains]: &[Blocks; 4],
) -> (Column<P>, Column<H>, Column<I>, Column<B>) {
    (
        read_blocks(poses),
        read_blocks(healths),
        read_blocks(inventories),
        read_blocks(brains),
    )
}

fn read_blocks<T: DeserializeOwned>(blocks: &Blocks) -> Column<T> {
    let (migrations, key, mut report) = (
        Migrations::new(),
        Key::new("component"),
        ImportReport::new(),
    );
    let read = |block: &Vec<u8>| {
        migrations
            .read_all(&key, 1, &decompress(block).unwrap(), &mut report)
            .unwrap()
    };
    blocks.iter().map(read).collect()
}

fn one_value<T: Serialize + DeserializeOwned + PartialEq>(title: &str, value: &T, rounds: usize) {
    println!("{title}, against postcard with LZ4");
    let write = || compress(&to_bytes(value).unwrap());
    let write_postcard = || compress(&postcard::to_stdvec(value).unwrap());
    let (ours, theirs) = (write(), write_postcard());
    let read = || from_bytes::<T>(&decompress(&ours).unwrap()).unwrap();
    assert!(read() == *value);
    sizes(ours.len(), theirs.len());
    race("write", rounds, write, write_postcard);
    race("read", rounds, read, || {
        postcard::from_bytes::<T>(&decompress(&theirs).unwrap()).unwrap()
    });
}

fn sizes(ours: usize, theirs: usize) {
    row("size", ours as f64 / 1e6, theirs as f64 / 1e6, "MB");
}

fn race<A, B>(what: &str, rounds: usize, ours: impl Fn() -> A, theirs: impl Fn() -> B) {
    let (ours, theirs) = (0..rounds)
        .map(|_| (milliseconds(&ours), milliseconds(&theirs)))
        .unzip();
    row(what, median(ours), median(theirs), "ms");
}

/// Dropping the result is not timed.
fn milliseconds<T>(work: impl Fn() -> T) -> f64 {
    let start = ThreadTime::now();
    let _result = black_box(work());
    start.elapsed().as_secs_f64() * 1e3
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn row(what: &str, ours: f64, theirs: f64, unit: &str) {
    println!(
        "  {what:<5} {ours:>8.2} {unit} / {theirs:>8.2} {unit} = {:.3}",
        ours / theirs
    );
}
