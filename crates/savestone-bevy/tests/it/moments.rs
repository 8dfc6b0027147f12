//! A command belongs to the profile and the game of the moment when a system issued it.

use bevy_ecs::{prelude::*, system::RunSystemOnce};
use savestone::{Saves, Slots};
use savestone_bevy::{Bevy, prelude::*};

use crate::game::{Tag, app, settle};

fn names(slots: &Slots) -> Vec<String> {
    let listed = slots.list().wait().unwrap();
    listed.into_iter().map(|slot| slot.name).collect()
}

fn in_one_system(
    world: &mut World,
    mut system: impl FnMut(&mut Commands, &mut Savestone) + Send + Sync + 'static,
) {
    let system = move |mut commands: Commands, mut savestone: ResMut<Savestone>| {
        system(&mut commands, &mut savestone);
    };
    world.run_system_once(system).unwrap();
}

fn saves(savestone: &mut Savestone) -> &mut Saves<Bevy> {
    savestone.saves().unwrap()
}

#[test]
fn a_save_goes_to_the_profile_that_was_in_use_however_that_is_switched() {
    for by_command in [false, true] {
        let [ann, bob] = [(); 2].map(|()| Slots::in_memory());
        let (mut app, next) = (app(&ann), bob.clone());
        in_one_system(app.world_mut(), move |commands, savestone| {
            commands.save_game("before");
            let next = next.clone();
            if by_command {
                commands.with_saves(|session| session.saves().set_slots(next));
            } else {
                saves(savestone).set_slots(next);
            }
            commands.save_game("after");
            saves(savestone).info_mut().title = "Both".into();
        });
        assert_eq!(settle::<SaveFinished>(&mut app).len(), 2);
        assert_eq!([names(&ann), names(&bob)], [["before"], ["after"]]);
    }
}

#[test]
fn an_autosave_that_is_issued_before_a_hold_and_the_end_is_written() {
    let slots = Slots::in_memory();
    let mut app = app(&slots);
    let (holds, _held) = std::sync::mpsc::channel();
    in_one_system(app.world_mut(), move |commands, savestone| {
        commands.save_game(SaveRequest::autosave());
        holds.send(saves(savestone).hold_autosave()).unwrap();
        saves(savestone).end_game();
    });
    app.world_mut().finish_saves();
    assert_eq!(names(&slots).len(), 1);
}

#[test]
fn erasing_in_the_frame_of_a_save_leaves_nothing() {
    let slots = Slots::in_memory();
    let mut app = app(&slots);
    app.world_mut().spawn((Saved, Tag(1)));
    app.world_mut().save_game("hero").unwrap();
    in_one_system(app.world_mut(), |commands, savestone| {
        commands.save_game("hero");
        commands.erase_playthrough(saves(savestone).playthrough());
        commands.save_game(SaveRequest::autosave());
    });
    let erased = settle::<PlaythroughErased>(&mut app);
    assert!(matches!(&erased[..], [it] if it.result.is_ok()));
    assert!(names(&slots).is_empty() && slots.recoverable().wait().unwrap().is_empty());
}
