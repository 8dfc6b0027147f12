//! Histories, a kept save, a place in the order that no clock gave, and an erased playthrough.

use std::path::Path;

use savestone::{Key, LoadRequest, Saves, Slots, Timestamp, store::Side};

use super::whole;

const NOTE: Key<String> = Key::new("note");

fn save(saves: &mut Saves, slot: &str, note: &str) -> usize {
    saves.put(NOTE, &note.into()).unwrap();
    saves.save(slot).unwrap().kept.len()
}

fn open(folder: &Path) -> [Slots; 2] {
    ["saves", "cloud"].map(|name| Slots::in_dir(folder.join(name)))
}

pub(super) fn write(folder: &Path) {
    let [slots, cloud] = open(folder);
    let game = || Saves::new(slots.clone());
    let mut doomed = game();
    save(&mut doomed, "doomed", "erased");
    save(&mut Saves::new(cloud.clone()), "hero", "loser");
    let mut fast = game();
    fast.set_wall_clock(|| Timestamp::from_unix_millis(1 << 45));
    save(&mut fast, "future", "from the year 3084");
    save(&mut game(), "hero", "displaced");
    let mut saves = game();
    save(&mut saves, "early", "first");
    save(&mut saves, "hero", "winner");

    let report = slots.sync(&cloud).wait().unwrap();
    let divergence = report.divergences().next().unwrap();
    slots
        .resolve(&cloud, divergence, Side::Local)
        .wait()
        .unwrap();
    doomed.erase(doomed.playthrough()).unwrap();
}

pub(super) fn check(folder: &Path) {
    let [slots, cloud] = open(folder);
    let mut saves = Saves::new(slots.clone());
    whole(saves.load(LoadRequest::latest()));
    assert_eq!(saves.get(NOTE).unwrap(), "winner");
    assert_eq!(save(&mut saves, "early", "over an ancestor"), 0);
    assert_eq!(save(&mut saves, "future", "over another game"), 1);

    let kept = slots.backups("hero").wait().unwrap().remove(0);
    assert!(kept.is_kept());
    slots
        .restore(&kept, "hero", Default::default())
        .wait()
        .unwrap();
    whole(saves.load(LoadRequest::latest()));
    assert_eq!(saves.get(NOTE).unwrap(), "displaced");

    assert!(cloud.exists("doomed").wait().unwrap());
    slots.sync(&cloud).wait().unwrap();
    assert!(
        [slots, cloud]
            .iter()
            .all(|it| !it.exists("doomed").wait().unwrap())
    );
}
