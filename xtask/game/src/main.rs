//! Saves to the current folder, or loads from it: with no engine, on hecs and on Bevy.
#![allow(clippy::print_stdout)]

use bevy_app::App;
use bevy_ecs::component::Component;
use savestone::{BoxError, Key, Saves, Slots, hecs::Hecs};
use savestone_bevy::prelude::*;

#[derive(Component, serde::Serialize, serde::Deserialize)]
struct Purse {
    gold: u64,
}

const PURSE: Key<Purse> = Key::new("purse");

fn main() -> Result<(), BoxError> {
    let mut plain = Saves::in_dir(".");

    let (mut on_hecs, mut world) = (Saves::<Hecs>::new(Slots::in_dir(".")), hecs::World::new());
    on_hecs.register().component::<Purse>("purse")?;

    let mut app = App::new();
    app.add_plugins(SavestonePlugin::in_dir("."))
        .save_component::<Purse>("purse");
    let bevy = app.world_mut();

    match std::env::args().nth(1).as_deref() {
        Some("save") => {
            plain.put(PURSE, &Purse { gold: 250 })?;
            plain.save("plain")?;
            world.spawn((savestone::hecs::Saved, Purse { gold: 70 }));
            on_hecs.with(&mut world).save("hecs")?;
            bevy.spawn((Saved, Purse { gold: 100 }));
            bevy.save_game("bevy")?;
            println!("saved");
        }
        Some("load") => {
            plain.load("plain")?;
            on_hecs.with(&mut world).load("hecs")?;
            bevy.load_game("bevy")?;
            println!(
                "plain {:?}, hecs {:?}, bevy {:?}",
                gold([&plain.get(PURSE)?]),
                gold(world.query_mut::<&Purse>()),
                gold(bevy.query::<&Purse>().iter(bevy)),
            );
        }
        _ => return Err("give `save` or `load`".into()),
    }
    Ok(())
}

fn gold<'a>(purses: impl IntoIterator<Item = &'a Purse>) -> Vec<u64> {
    purses.into_iter().map(|purse| purse.gold).collect()
}
