//! Every kind of value, and all that a menu shows, with and without compression.

use std::{collections::BTreeMap, ffi::CString, path::Path, time::Duration};

use savestone::{
    Content, Key, SaveKind, SaveRequest, Saves, Slots, Thumbnail,
    format::{Compression, WriteOptions},
    serial::TypedValue,
};
use serde::{Deserialize, Serialize};

use super::whole;

const SCALARS: Key<Scalars> = Key::new("scalars").with_version(3);
const COMPOUNDS: Key<Compounds> = Key::new("compounds");
const RUNS: Key<Runs> = Key::new("runs");
const SHAPES: Key<Vec<Sparse>> = Key::new("shapes");
const CHRONICLE: Key<String> = Key::new("chronicle");

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Scalars {
    unit: (),
    flags: [bool; 2],
    unsigned: (u8, u16, u32, u64, u128),
    lowest: (i8, i16, i32, i64, i128),
    highest: (i8, i16, i32, i64, i128),
    every_width: Vec<u64>,
    f32s: Vec<Bits32>,
    f64s: Vec<Bits64>,
    letters: [char; 3],
    texts: Vec<String>,
    /// serde writes it as a byte string.
    bytes: CString,
    options: [Option<Option<u8>>; 3],
}

/// Floats that compare by their bits, so that the sign of zero and a NaN's payload count.
macro_rules! exact_float {
    ($name:ident, $float:ty) => {
        #[derive(Debug, Serialize, Deserialize)]
        struct $name($float);

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                self.0.to_bits() == other.0.to_bits()
            }
        }
    };
}
exact_float!(Bits32, f32);
exact_float!(Bits64, f64);

fn scalars() -> Scalars {
    let (nan32, nan64) = (
        f32::from_bits(0x7fc0_0001),
        f64::from_bits(0x7ff8 << 48 | 1),
    );
    let (short, long) = ("s".repeat(64), "l".repeat(65));
    let edges = [0, 215, 216, 8407, 8408].into_iter();
    Scalars {
        unit: (),
        flags: [false, true],
        unsigned: (u8::MAX, u16::MAX, u32::MAX, u64::MAX, u128::MAX - 1),
        lowest: (i8::MIN, i16::MIN, i32::MIN, i64::MIN, i128::MIN),
        highest: (i8::MAX, i16::MAX, i32::MAX, i64::MAX, i128::MAX),
        every_width: edges.chain((2..8).map(|byte| 3 << (8 * byte))).collect(),
        f32s: [0.0, -0.0, 1.0, 0.1, f32::INFINITY, nan32]
            .map(Bits32)
            .into(),
        f64s: [0.0, -0.0, 1.0, 0.1, f64::MIN, nan64].map(Bits64).into(),
        letters: ['a', 'é', '🦀'],
        // Only strings of up to 64 bytes count among those that can be repeated.
        texts: ["", &long, &short, "Мельница", &long, &short, "Мельница"]
            .map(Into::into)
            .into(),
        bytes: c"\x01\xfe\xff".into(),
        options: [None, Some(None), Some(Some(7))],
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Compounds {
    marker: Marker,
    empty: Empty,
    pair: Pair,
    moods: Vec<Mood>,
    long_list: Vec<String>,
    by_pair: BTreeMap<(i8, bool), Vec<u8>>,
    long_map: BTreeMap<u16, char>,
    flat: Flat,
    tagged: Tagged,
    untagged: [Untagged; 2],
    typed: TypedValue,
    /// Its form depends on whether the format calls itself human-readable.
    address: std::net::Ipv4Addr,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Marker;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Empty {}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Pair(u8, String);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Mood {
    Calm,
    Named(String),
    Torn(u8, i8),
    Angry { level: u32, marker: Marker },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Flat {
    own: u8,
    #[serde(flatten)]
    rest: BTreeMap<String, i32>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type")]
enum Tagged {
    Gold { amount: u32 },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Untagged {
    Number(u32),
    Text(String),
}

fn compounds() -> Compounds {
    let wand = Key::new("wand").with_version(2);
    Compounds {
        marker: Marker,
        empty: Empty {},
        pair: Pair(1, "one".into()),
        moods: vec![
            Mood::Calm,
            Mood::Named("wary".into()),
            Mood::Torn(2, -2),
            Mood::Angry {
                level: 9,
                marker: Marker,
            },
        ],
        long_list: (0..32).map(|number| number.to_string()).collect(),
        by_pair: [((-1, true), vec![]), ((4, false), vec![1, 2, 3])].into(),
        long_map: (300..332).zip('A'..).collect(),
        flat: Flat {
            own: 5,
            rest: [("debt".into(), -40)].into(),
        },
        tagged: Tagged::Gold { amount: 12 },
        untagged: [Untagged::Number(3), Untagged::Text("three".into())],
        typed: TypedValue::new(&wand, &Pair(8, "oak".into())).unwrap(),
        address: [10, 0, 0, 7].into(),
    }
}

/// Long sequences of like numbers.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[expect(clippy::type_complexity, reason = "one list for each type of number")]
struct Runs {
    unsigned: (Vec<u8>, Vec<u16>, Vec<u32>, Vec<u64>, Vec<u128>),
    signed: (Vec<i8>, Vec<i16>, Vec<i32>, Vec<i64>, Vec<i128>),
    letters: Vec<char>,
    packed: Vec<f32>,
    doubles: Vec<f64>,
}

fn runs() -> Runs {
    fn up<T: From<u8>>() -> Vec<T> {
        (200..232).map(T::from).collect()
    }
    fn around<T: From<i8>>() -> Vec<T> {
        (-16..16).map(T::from).collect()
    }
    // Most share their top byte. The powers have more top bytes than a palette holds.
    let near = (0..300_u16).map(|step| 2.0 + f32::from(step) / 64.0);
    let powers = (1..20_u64).map(|power| (1_u64 << (3 * power)) as f32);
    Runs {
        unsigned: (up(), up(), up(), up(), up()),
        signed: (around(), around(), around(), around(), around()),
        letters: up(),
        packed: near.chain(powers).collect(),
        doubles: around(),
    }
}

/// Each choice of fields is a shape of its own, and there are more than fit in a tag.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Sparse {
    #[serde(skip_serializing_if = "Option::is_none")]
    a: Option<()>,
    #[serde(skip_serializing_if = "Option::is_none")]
    b: Option<()>,
    #[serde(skip_serializing_if = "Option::is_none")]
    c: Option<()>,
    #[serde(skip_serializing_if = "Option::is_none")]
    d: Option<()>,
    #[serde(skip_serializing_if = "Option::is_none")]
    e: Option<()>,
    #[serde(skip_serializing_if = "Option::is_none")]
    f: Option<()>,
    #[serde(skip_serializing_if = "Option::is_none")]
    g: Option<()>,
    #[serde(skip_serializing_if = "Option::is_none")]
    h: Option<()>,
}

fn shapes() -> Vec<Sparse> {
    let sparse = |bits: u8| {
        let [a, b, c, d, e, f, g, h] =
            std::array::from_fn(|at| (bits >> at & 1 == 1).then_some(()));
        Sparse {
            a,
            b,
            c,
            d,
            e,
            f,
            g,
            h,
        }
    };
    (0..170).map(sparse).collect()
}

/// Longer than one compressed chunk.
fn chronicle() -> String {
    "The mill turns. ".repeat(17_000) + "It stops."
}

fn thumbnail() -> Thumbnail {
    Thumbnail::new("image/x-portable-bitmap", b"P1 2 2 0 1 1 0".to_vec())
}

fn content() -> Vec<Content> {
    vec![Content::new("winter", "1.2"), Content::new("pets", "")]
}

const PLAY_TIME: Duration = Duration::from_secs(7200);

fn game(slots: Slots) -> Saves {
    let mut saves = Saves::new(slots);
    saves.info_mut().data_version = 4;
    saves.info_mut().content = content();
    saves
}

pub(super) fn write(folder: &Path) {
    for (slot, compression) in [("lz4", Compression::Lz4), ("raw", Compression::None)] {
        let mut options = WriteOptions::default();
        options.compression = compression;
        let mut saves = game(Slots::in_dir(folder).with_write_options(options));
        saves.put(SCALARS, &scalars()).unwrap();
        saves.put(COMPOUNDS, &compounds()).unwrap();
        saves.put(RUNS, &runs()).unwrap();
        saves.put(SHAPES, &shapes()).unwrap();
        if compression == Compression::Lz4 {
            saves.put(CHRONICLE, &chronicle()).unwrap();
        }
        saves.info_mut().level = "mill".into();
        saves.info_mut().game_version = "1.0.3".into();
        saves.set_play_time(PLAY_TIME);
        let request = SaveRequest::slot(slot).with_title("The old mill ⚙");
        saves.save(request.with_thumbnail(thumbnail())).unwrap();
    }
}

pub(super) fn check(folder: &Path) {
    let slots = Slots::in_dir(folder);
    for slot in ["lz4", "raw"] {
        let mut saves = game(slots.clone());
        let header = whole(saves.load(slot)).header;
        assert_eq!(saves.get(SCALARS).unwrap(), scalars());
        assert_eq!(saves.get(COMPOUNDS).unwrap(), compounds());
        assert_eq!(saves.get(RUNS).unwrap(), runs());
        assert_eq!(saves.get(SHAPES).unwrap(), shapes());
        assert!(saves.get(CHRONICLE).ok() == (slot == "lz4").then(chronicle));

        assert_eq!(header.title, "The old mill ⚙");
        assert_eq!((&*header.level, &*header.game_version), ("mill", "1.0.3"));
        assert_eq!((header.kind, header.content), (SaveKind::Manual, content()));
        assert_eq!(
            (header.versions.data, header.versions.types["scalars"]),
            (4, 3)
        );
        assert_eq!(header.lineage.generation(), 1);
        assert_eq!(header.playthrough, saves.playthrough());
        // The clock ran while it was written. Any other unit is far outside these ranges.
        assert!((PLAY_TIME..PLAY_TIME * 2).contains(&header.play_time));
        assert!((1 << 40..1 << 43).contains(&header.saved_at.unix_millis()));

        assert_eq!(slots.thumbnail(slot).wait().unwrap(), Some(thumbnail()));
        let peeked = saves.peek(slot, RUNS).wait().unwrap();
        assert_eq!(peeked.unwrap().value, runs());
    }
}
