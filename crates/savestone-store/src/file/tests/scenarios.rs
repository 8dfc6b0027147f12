//! Each operation that changes a folder, with what must be true before, during and after it.

use savestone_format::{Record, SaveGame, Section};

use super::fake_disk::FakeDisk;
use super::image::Os;
use crate::{Durability, Health, LoadOptions, SaveOptions, Slots, StoreError};

/// The title is in the body too, so that a mix of two saves would show.
pub(super) fn game(title: &str) -> SaveGame {
    let mut game = SaveGame::default();
    game.header.title = title.into();
    let record = Record::opaque("title", 1, title.as_bytes().to_vec());
    game.statics.insert("title".into(), Section::new(record));
    game
}

pub(super) fn save(slots: &Slots, slot: &str, title: &str) -> Result<Durability, StoreError> {
    let saved = slots.save(slot, game(title), SaveOptions::default()).wait();
    saved.map(|saved| saved.durability)
}

/// The slot's title, `-` if there is no slot, or `!` if it does not load whole.
pub(super) fn title(slots: &Slots, slot: &str) -> String {
    match slots.load(slot, LoadOptions::default()).wait() {
        Ok(it) if it.game.statics == game(&it.game.header.title).statics => it.game.header.title,
        Err(StoreError::Missing { .. }) => "-".into(),
        _ => "!".into(),
    }
}

/// The slots `a` and `b`, each as its title and then its backups' titles, newest first.
pub(super) fn summary(slots: &Slots) -> String {
    let of = |slot| {
        let backups = slots.backups(slot).wait().unwrap().into_iter();
        let titles = backups.map(|backup| match backup.health {
            Health::Good => backup.header.unwrap().title,
            Health::Foreign => "?".into(),
            _ => "!".into(),
        });
        format!("{}[{}]", title(slots, slot), titles.collect::<String>())
    };
    format!("{} {}", of("a"), of("b"))
}

pub(super) struct Scenario {
    pub(super) name: &'static str,
    /// One save per character: digits to the slot `a`, letters to `b`. `?` is a foreign `a.sav`.
    saves: &'static str,
    /// Says whether the change was confirmed as durable.
    pub(super) act: fn(&Slots) -> Result<Durability, StoreError>,
    /// Every summary that may be seen, from the one before to the one after.
    pub(super) summaries: &'static [&'static str],
}

impl Scenario {
    pub(super) fn set_up(&self, os: Os) -> FakeDisk {
        let disk = FakeDisk::new(os);
        for title in self.saves.chars() {
            let slot = if title.is_alphabetic() { "b" } else { "a" };
            save(&disk.slots(), slot, &title.to_string()).unwrap();
            if title == '?' {
                disk.state()
                    .image
                    .files
                    .last_mut()
                    .unwrap()
                    .written
                    .fill(b'x');
            }
        }
        assert_eq!(summary(&disk.slots()), self.summaries[0]);
        disk
    }

    pub(super) fn after(&self) -> &'static str {
        self.summaries.last().unwrap()
    }
}

/// The slots alone, without their backups.
pub(super) fn titles(summary: &str) -> String {
    summary.split(' ').map(|slot| &slot[..1]).collect()
}

pub(super) const SCENARIOS: &[Scenario] = &[
    Scenario {
        name: "first save",
        saves: "",
        act: |slots| save(slots, "a", "1"),
        summaries: &["-[] -[]", "1[] -[]"],
    },
    Scenario {
        name: "overwrite",
        saves: "1",
        act: |slots| save(slots, "a", "2"),
        summaries: &["1[] -[]", "1[1] -[]", "2[1] -[]"],
    },
    Scenario {
        name: "overwrite a foreign file",
        saves: "?",
        act: |slots| save(slots, "a", "2"),
        summaries: &["![] -[]", "![?] -[]", "2[?] -[]"],
    },
    Scenario {
        name: "rotation",
        saves: "123",
        act: |slots| save(slots, "a", "4"),
        summaries: &["3[21] -[]", "3[321] -[]", "4[321] -[]", "4[32] -[]"],
    },
    Scenario {
        name: "rename",
        saves: "12x",
        act: |slots| Ok((slots.rename("a", "b", SaveOptions::default()).wait()?).durability),
        summaries: &[
            "2[1] x[]",
            "2[1] x[x]",
            "2[1] 2[x]",
            "-[1] 2[x]",
            "-[1] 2[x1]",
            "-[] 2[x1]",
        ],
    },
    Scenario {
        name: "delete",
        saves: "123",
        act: |slots| slots.delete("a").wait().map(|()| Durability::Durable),
        summaries: &["3[21] -[]", "3[321] -[]", "-[321] -[]", "-[32] -[]"],
    },
    Scenario {
        name: "restore",
        saves: "12",
        act: |slots| {
            let backups = slots.backups("a").wait()?;
            let restored = slots.restore(&backups[0], "a", SaveOptions::default());
            Ok(restored.wait()?.durability)
        },
        summaries: &["2[1] -[]", "2[21] -[]", "1[21] -[]"],
    },
    Scenario {
        name: "erase",
        saves: "123x",
        act: |slots| slots.erase("a").wait().map(|()| Durability::Durable),
        summaries: &["3[21] x[]", "3[1] x[]", "3[] x[]", "-[] x[]"],
    },
];
