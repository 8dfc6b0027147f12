//! Saves of a game that is being played: a streamed world, and a background save.

use std::time::Duration;

use bevy_app::App;
use bevy_ecs::prelude::*;
use fastrand::Rng;
use savestone::Slots;
use savestone_bevy::prelude::*;

use crate::{
    Result,
    baseline::Baseline,
    measure::{Contender, Figures, Sample, race, rounds_for, timed},
    on_bevy::{OnBevy, load, populate, read_back, save},
    village::{Health, Inventory, Pose, Village},
};

const REGIONS: usize = 1000;
const LOADED_REGIONS: usize = 9;
/// What a frame leaves to other threads, while the game renders.
const REST_OF_FRAME: Duration = Duration::from_millis(8);

fn region(number: usize) -> RegionName {
    format!("cell {number}").into()
}

fn enter(app: &mut App, regions: std::ops::Range<usize>) -> Result {
    Ok(app.world_mut().with_saves(|saves| {
        regions
            .into_iter()
            .try_for_each(|number| saves.enter_region(region(number)).map(drop))
    })?)
}

pub fn streamed(village: &Village, figures: &mut Figures) -> Result {
    let names: Vec<_> = (0..REGIONS).map(region).collect();
    let mut app = OnBevy::Cloned.app(Slots::in_memory());
    enter(&mut app, 0..REGIONS)?;
    populate(app.world_mut(), village, |index| {
        (
            Saved,
            InRegion(names[index * REGIONS / village.0.len()].clone()),
        )
    });
    for name in &names[LOADED_REGIONS..] {
        app.world_mut()
            .with_saves(|saves| saves.leave_region(name))?;
    }
    let file = save(&mut app)?;

    // Each save is the first of a game that has just been loaded.
    let mut last = Vec::new();
    let mut ours = || {
        let mut app = OnBevy::Cloned.app(Slots::in_memory());
        load(&mut app, file.clone())?;
        let sample;
        (sample, last) = timed(|| save(&mut app))?;
        Ok(sample)
    };
    let [ours, baseline] = race(
        rounds_for(village.0.len()),
        [&mut ours, &mut || Ok(Baseline.save(village)?.0)],
    )?;
    figures.set("streamed_save_vs_baseline", ours.wall / baseline.wall);

    let mut app = OnBevy::Cloned.app(Slots::in_memory());
    load(&mut app, last)?;
    enter(&mut app, LOADED_REGIONS..REGIONS)?;
    village.check(read_back(app.world_mut()))
}

pub fn background(village: &Village, figures: &mut Figures) -> Result {
    let [first, later, baseline] = race(
        rounds_for(village.0.len()).min(11),
        [
            &mut || worst_frame(village, 0),
            &mut || worst_frame(village, 1),
            &mut || Ok(Baseline.save(village)?.0),
        ],
    )?;
    figures.set("worst_frame_vs_baseline", first.wall / baseline.wall);
    figures.set("worst_frame_ms", first.wall);
    figures.set(
        "worst_frame_of_later_save_vs_baseline",
        later.wall / baseline.wall,
    );
    Ok(())
}

/// The longest frame of a background save, in a game that has made `earlier` saves.
fn worst_frame(village: &Village, earlier: usize) -> Result<Sample> {
    let mut app = OnBevy::Tracked.app(Slots::in_memory());
    let entities = populate(app.world_mut(), village, |_| Saved);
    app.update();
    for _ in 0..earlier {
        save(&mut app)?;
    }

    let mut rng = Rng::with_seed(4);
    let mut worst = Sample::default();
    app.world_mut().commands().save_game(SaveRequest::bytes());
    app.world_mut().flush();
    let file = loop {
        for _ in 0..entities.len().div_ceil(100) {
            touch(
                app.world_mut()
                    .entity_mut(entities[rng.usize(..entities.len())]),
            );
        }
        let (frame, ()) = timed(|| {
            app.update();
            Ok(())
        })?;
        worst.wall = worst.wall.max(frame.wall);
        if let Some(finished) = app
            .world_mut()
            .resource_mut::<Messages<SaveFinished>>()
            .drain()
            .next()
        {
            break finished.result?.bytes;
        }
        std::thread::sleep(REST_OF_FRAME);
    };
    OnBevy::Tracked.load(file, village).map(|_| worst)
}

/// Marks every component as changed. The values stay, so that the file can be checked.
fn touch(mut villager: EntityWorldMut<'_>) {
    fn change<C: Component<Mutability = bevy_ecs::component::Mutable>>(
        villager: &mut EntityWorldMut<'_>,
    ) {
        if let Some(mut component) = villager.get_mut::<C>() {
            component.set_changed();
        }
    }
    change::<Pose>(&mut villager);
    change::<Health>(&mut villager);
    change::<Inventory>(&mut villager);
    change::<crate::on_bevy::Brain>(&mut villager);
}
