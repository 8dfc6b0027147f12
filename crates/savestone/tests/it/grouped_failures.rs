use savestone::{Key, Saves, testing::OldSaves};
use serde::{Deserialize, Serialize};

use crate::locked::game;

#[derive(Serialize, Deserialize)]
struct Hero {
    gold: u32,
    luck1: u8,
    luck2: u8,
}

#[derive(Serialize, Deserialize)]
struct Poorer {
    gold: u16,
}

#[test]
fn old_saves_lists_each_cause_once_with_its_saves() {
    let folder = tempfile::tempdir().unwrap();
    for (slot, gold) in [
        ("a", 1),
        ("b", 70_000),
        ("c", 2),
        ("d", 3),
        ("e", 800_000),
        ("f", 4),
    ] {
        let (mut saves, hero) = (
            Saves::in_dir(&folder),
            Hero {
                gold,
                luck1: 0,
                luck2: 0,
            },
        );
        saves.put(Key::new("hero"), &hero).unwrap();
        saves.save(slot).unwrap();
    }
    let failure = OldSaves::new(&folder).check(game::<Poorer>).unwrap_err();
    let [first, second, refused] = failure.problems() else {
        panic!("{failure}");
    };
    assert!(
        first.starts_with("a.sav, c.sav, d.sav and 1 more: loses data"),
        "{failure}"
    );
    assert!(
        first.contains("hero.luck1") && second.contains("hero.luck2"),
        "{failure}"
    );
    assert!(
        refused.starts_with("b.sav, e.sav: does not load"),
        "{failure}"
    );
}
