use bevy_app::App;
use bevy_ecs::prelude::*;
use savestone::{RegionName, Slots};
use savestone_bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::watched::Watched;

#[derive(Component, Serialize, Deserialize)]
struct Gold(u32);

fn app(slots: Slots) -> App {
    let mut app = App::new();
    app.add_plugins(SavestonePlugin::with_slots(slots).with_packs())
        .save_component::<Gold>("gold")
        .on_build_region(|world: &mut World, region: &RegionName, _| {
            if !region.as_str().is_empty() {
                world.spawn((Placed::new(format!("{region}/chest")), Gold(0)));
            }
            Ok(())
        });
    app.update();
    app
}

fn gold(app: &mut App) -> Vec<u32> {
    let world = app.world_mut();
    world
        .query::<&Gold>()
        .iter(world)
        .map(|gold| gold.0)
        .collect()
}

#[test]
fn entering_a_region_in_a_pack_takes_frames_and_blocks_none() {
    let (store, _) = Watched::new();
    let mut first = app(Slots::new(store.clone()));
    first.world_mut().commands().enter_region("cave");
    first.update();
    let world = first.world_mut();
    world
        .query::<&mut Gold>()
        .iter_mut(world)
        .for_each(|mut gold| gold.0 = 7);
    world.commands().leave_region("cave");
    world.save_game("a").unwrap();
    assert_eq!(store.packs().len(), 1);

    let mut app = app(Slots::new(store.clone()));
    app.world_mut().load_game("a").unwrap();
    store.hold_reads();
    let mut commands = app.world_mut().commands();
    commands.prefetch_region("cave");
    commands.enter_region("cave");
    commands.leave_region("cave");
    commands.enter_region("cave");
    for _ in 0..20 {
        app.update();
        assert_eq!(gold(&mut app), [0; 0]);
    }
    store.release_reads();
    while gold(&mut app).is_empty() {
        app.update();
    }
    assert_eq!(gold(&mut app), [7]);
    let entered = app.world().resource::<Messages<RegionEntered>>();
    assert!(
        entered
            .iter_current_update_messages()
            .map(|it| it.result.is_ok())
            .eq([true, true])
    );
}
