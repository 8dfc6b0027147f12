//! How times grow when there are ten times the regions or the slots.

use std::time::Duration;

use bevy_ecs::prelude::*;
use savestone::{Event, Slots, format::SaveGame, store::SaveOptions};
use savestone_bevy::{LevelRoot, prelude::*};

use crate::{
    Result,
    continent::{Continent, Size},
    measure::{Figures, Sample, race, timed},
    on_bevy::{enter, new_app, spawn_level},
    village::Health,
};

/// Tiles would hide the costs that follow the number of regions.
const NO_TILES: Size = Size {
    tile_bytes: 0,
    ..Size::FULL
};

pub fn run(figures: &mut Figures) -> Result {
    growth(figures, "load_growth_live_regions", (100, 11), load_on_hecs)?;
    growth(
        figures,
        "bevy_load_growth_live_regions",
        (100, 11),
        load_on_bevy,
    )?;
    growth(
        figures,
        "autosave_tick_growth",
        (10_000, 11),
        worst_autosave_frame,
    )?;
    growth(figures, "sync_growth", (500, 7), first_sync)
}

/// Sets `key` to the time at ten times `count` against that at `count`, and `KEY_ms` to the larger.
fn growth<F: FnMut() -> Result<Sample>>(
    figures: &mut Figures,
    key: &str,
    (count, rounds): (usize, usize),
    set_up: fn(usize) -> Result<F>,
) -> Result {
    let [small, large] = race(rounds, [&mut set_up(count)?, &mut set_up(count * 10)?])?;
    figures.set(key, large.wall / small.wall);
    figures.set(format!("{key}_ms"), large.wall);
    Ok(())
}

fn require_actors(found: usize, regions: usize) -> Result {
    let is_whole = found == regions * NO_TILES.actors;
    is_whole
        .then_some(())
        .ok_or_else(|| "the load lacks actors".into())
}

fn load_on_hecs(regions: usize) -> Result<impl FnMut() -> Result<Sample>> {
    let mut game = Continent::new(Slots::in_memory(), NO_TILES)?;
    (0..regions).try_for_each(|number| game.enter(number))?;
    let file = (game
        .saves
        .with(&mut game.world)
        .save(savestone::SaveRequest::bytes())?)
    .bytes;
    Ok(move || {
        let Continent {
            mut saves,
            mut world,
        } = Continent::new(Slots::in_memory(), NO_TILES)?;
        let request = savestone::LoadRequest::bytes(file.clone());
        let (sample, _) = timed(|| Ok(saves.with(&mut world).load(request)?))?;
        require_actors(world.query_mut::<&Health>().into_iter().count(), regions).map(|()| sample)
    })
}

fn load_on_bevy(regions: usize) -> Result<impl FnMut() -> Result<Sample>> {
    let app = || {
        let mut app = new_app(Slots::in_memory());
        app.save_component::<Health>("health");
        app.add_region_builder(|world, name, visit| {
            let root = ChildOf(world.spawn(LevelRoot).id());
            spawn_level(world, name, visit, NO_TILES, root);
            Ok(())
        });
        app
    };
    let mut game = app();
    enter(&mut game, 0..regions)?;
    let file = game.world_mut().save_game(SaveRequest::bytes())?.bytes;
    Ok(move || {
        let (mut app, request) = (app(), LoadRequest::bytes(file.clone()));
        let world = app.world_mut();
        let (sample, _) = timed(|| Ok(world.load_game(request)?))?;
        require_actors(world.query::<&Health>().iter(world).count(), regions).map(|()| sample)
    })
}

/// In the first frames of the autosave, the player also goes through regions that are new.
fn worst_autosave_frame(regions: usize) -> Result<impl FnMut() -> Result<Sample>> {
    let size = Size {
        actors: 4,
        ..NO_TILES
    };
    let (mut game, mut next) = (
        Continent::explored(Slots::in_memory(), size, regions)?,
        regions,
    );
    Ok(move || {
        let mut worst = Sample::default();
        game.saves.request_save(savestone::SaveRequest::autosave());
        for frame in 0.. {
            let (sample, events) = timed(|| {
                let events = game.saves.with(&mut game.world).tick();
                if frame < 3 {
                    next += 1;
                    game.play_in(next)?;
                }
                Ok(events)
            })?;
            worst.wall = worst.wall.max(sample.wall);
            for event in events {
                if let Event::Saved(_, result) = event {
                    return Ok(result.map(|_| worst)?);
                }
            }
            std::thread::sleep(Duration::from_millis(8));
        }
        Err("the autosave never ended".into())
    })
}

fn first_sync(slots: usize) -> Result<impl FnMut() -> Result<Sample>> {
    let (local, first) = (Slots::in_memory(), "slot 0");
    local
        .save(first, SaveGame::default(), SaveOptions::default())
        .wait()?;
    for number in 1..slots {
        local
            .copy(first, &format!("slot {number}"), SaveOptions::default())
            .wait()?;
    }
    Ok(move || {
        let folder = tempfile::tempdir()?;
        let remote = Slots::in_dir(&folder);
        let (sample, _) = timed(|| Ok(local.sync(&remote).wait()?))?;
        let is_whole = remote.list().wait()?.len() == slots;
        is_whole
            .then_some(sample)
            .ok_or_else(|| "the sync left slots out".into())
    })
}
