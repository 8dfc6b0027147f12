//! Files whose sections are each valid, and contradict each other.

use hecs::World;
use savestone::{
    LoadRequest, SaveRequest, Saves, Slots,
    format::{ReadOptions, SaveGame, WriteOptions},
    hecs::{Hecs, InRegion, Saved},
};

fn game() -> (Saves<Hecs>, World) {
    let mut saves = Saves::<Hecs>::new(Slots::in_memory());
    saves.register().component::<u32>("gold").unwrap();
    (saves, World::new())
}

#[test]
fn one_id_in_two_regions_loses_neither_actor() {
    let (mut saves, mut world) = game();
    for region in ["cave", "town"] {
        saves.with(&mut world).enter_region(region).unwrap();
    }
    world.spawn((Saved, InRegion::new("cave"), 7_u32));
    let file = saves.with(&mut world).save(SaveRequest::bytes()).unwrap();
    let mut forged = SaveGame::from_bytes(file.bytes.into(), &ReadOptions::default()).unwrap();
    let cave = forged.regions["cave"].clone();
    forged.regions.insert("town".into(), cave);

    let mut file = forged.to_bytes(&WriteOptions::default()).unwrap();
    for _ in 0..2 {
        let (mut saves, mut world) = game();
        let mut session = saves.with(&mut world);
        session.load(LoadRequest::bytes(file)).unwrap();
        file = session.save(SaveRequest::bytes()).unwrap().bytes;
        drop(session);
        assert!(world.query_mut::<&u32>().into_iter().eq([&7, &7]));
    }
}
