//! The game as it was at data version 1, so that the tour has a real old save to load.
//!
//! Money was counted in coppers, health had another name, and there was no ferryman to talk to. A
//! real game would keep only `PlayerV1`, for its migration step.

use hecs::World;
use savestone::{
    Error, SaveRequest, Saves, Slots,
    hecs::{Hecs, InRegion, Placed, Saved},
};
use serde::{Deserialize, Serialize};

use super::{
    components::Chest,
    level::Place,
    saving::SAVE_COUNT,
    weather::{SaveSky, Sky, Weather},
};

#[derive(Serialize, Deserialize)]
pub(super) struct PlayerV1 {
    pub(super) coppers: u64,
    pub(super) place: Place,
}

#[derive(Serialize, Deserialize)]
struct HealthV1 {
    hp: u32,
    max: u32,
}

/// Saves a wounded player who has 230 coppers and has emptied the barrel.
pub(crate) fn save(slots: Slots, slot: &str) -> Result<(), Error> {
    let mut saves = Saves::<Hecs>::new(slots);
    saves.info_mut().data_version = 1;
    saves.contributors().add(SaveSky)?;
    saves
        .register()
        .component::<PlayerV1>("player")?
        .component::<HealthV1>("health")?
        .component::<Chest>("chest")?;

    let place = Place::Village;
    let mut world = World::new();
    saves.with(&mut world).enter_region(place.name())?;
    let player = PlayerV1 {
        coppers: 230,
        place,
    };
    world.spawn((
        Saved,
        Placed::new("player"),
        player,
        HealthV1 { hp: 13, max: 20 },
    ));
    world.spawn((
        Saved,
        Placed::new("village.barrel"),
        InRegion::new(place.name()),
        Chest { coins: 0 },
    ));
    let mut sky = Sky {
        turn: 41,
        weather: Weather::Rain,
    };

    saves.put(SAVE_COUNT, &1)?;
    // Today's build may have saved over this slot. Its file is then kept among the backups.
    let request = SaveRequest::slot(slot)
        .with_title("From the first release")
        .force();
    saves.with(&mut world).lend(&mut sky).save(request)?;
    Ok(())
}
