//! What a load menu shows of a save: its picture and its play time.

use std::time::Duration;

use savestone::{Code, Slots};
use savestone_bevy::{Thumbnail, prelude::*};

use crate::game::{Health, app, manual_clock, settle};

fn picture(byte: u8) -> Thumbnail {
    Thumbnail::new("image/png", vec![byte])
}

#[test]
fn one_hook_gives_a_picture_to_every_save_that_has_none() {
    let slots = Slots::in_memory();
    let mut game = app(&slots);
    let wait = manual_clock(&mut game);
    game.thumbnail_with(|world| {
        let health = world.query::<&Health>().single(world).ok()?;
        Some(picture(health.0 as u8).into())
    });
    game.configure_saves(|saves| {
        saves.autosave_mut().interval = Some(Duration::from_secs(60));
        Ok(())
    });
    game.world_mut().spawn((Saved, Health(7)));
    game.world_mut().save_game("plain").unwrap();
    let own = SaveRequest::slot("own").with_thumbnail(picture(9));
    game.world_mut().save_game(own).unwrap();
    wait(61);
    settle::<SaveFinished>(&mut game);

    let names = slots
        .list_latest_first()
        .wait()
        .unwrap()
        .into_iter()
        .map(|slot| slot.name);
    let pictures = names.map(|name| slots.thumbnail(&name).wait().unwrap().unwrap().bytes[0]);
    assert_eq!(pictures.collect::<Vec<_>>(), [7, 9, 7]);
}

#[test]
fn a_hook_that_panics_costs_only_the_picture() {
    let mut game = app(&Slots::in_memory());
    game.thumbnail_with(|_| panic!("no camera"));
    let report = game.world_mut().save_game("slot").unwrap();
    assert_eq!(report.process.notes.count_code(Code::NO_THUMBNAIL), 1);
}

#[cfg(feature = "time")]
#[test]
fn play_time_stands_still_while_the_virtual_clock_is_paused() {
    use bevy_time::{Time, TimePlugin, TimeUpdateStrategy, Virtual};

    use crate::game::frames;

    let mut game = app(&Slots::in_memory());
    game.add_plugins(TimePlugin)
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(
            100,
        )))
        .count_virtual_play_time();
    game.update();
    game.world_mut().load_game(LoadRequest::new_game()).unwrap();
    frames(&mut game, 10);
    game.world_mut().resource_mut::<Time<Virtual>>().pause();
    frames(&mut game, 10);
    game.world_mut().save_game("slot").unwrap();
    game.world_mut().resource_mut::<Time<Virtual>>().unpause();
    frames(&mut game, 30);
    let header = game.world_mut().load_game("slot").unwrap().header;
    assert_eq!(header.play_time, Duration::from_secs(1));

    frames(&mut game, 5);
    let mut savestone = game.world_mut().resource_mut::<Savestone>();
    assert_eq!(
        savestone.saves().unwrap().play_time(),
        Duration::from_millis(1500)
    );
}
