//! Objects that the host lends by type.

use savestone_runtime::*;

use crate::rig::*;

fn rig_with_state() -> (Rig, Chest) {
    let mut rig = Rig::new();
    let mut chest = Chest {
        name: "a".into(),
        gold: 1,
        ..Chest::default()
    };
    rig.manager.register_object(
        &mut Host::default().lend(&mut chest),
        Object::state::<Chest>(),
        RegisterOptions::default(),
    );
    (rig, chest)
}

fn run(rig: &mut Rig, chest: &mut Chest, id: ProcessId) -> Finished {
    let mut host = Host::default().lend(chest);
    rig.manager.run(&mut host, id).unwrap()
}

fn frame(rig: &mut Rig, chest: &mut Chest) {
    rig.manager
        .tick(&mut Host::default().lend(chest), Pace::Frame);
}

#[test]
fn it_is_saved_and_loaded_and_keeps_its_record_while_it_is_not_lent() {
    let (mut rig, mut chest) = rig_with_state();
    let save = rig.manager.start_save(None);
    run(&mut rig, &mut chest, save);
    chest.gold = 2;
    let game = rig.save().0;
    assert_eq!(gold_in(&game, "a"), Some(1));
    assert!(rig.manager.is_registered(&Object::state::<Chest>()));
    let load = rig.start_restore(&game, Tolerance::Strict).unwrap();
    run(&mut rig, &mut chest, load);
    assert_eq!((chest.gold, chest.loads), (1, 1));
}

#[test]
fn a_load_that_it_was_not_lent_to_reaches_it_in_the_next_tick_that_it_is() {
    for is_whole in [true, false] {
        let ((mut rig, mut chest), game) = (rig_with_state(), saved(&[("a", 7)]));
        let save = rig.manager.start_save(None);
        run(&mut rig, &mut chest, save);
        frame(&mut rig, &mut chest);
        let load = if is_whole {
            rig.start_restore(&game, Tolerance::Strict)
        } else {
            rig.manager.start_load(Selection::all_models(), Some(&game))
        };
        assert_eq!(rig.run(load.unwrap()).unwrap().report.deferred, 1);
        rig.frame();
        for _ in 0..2 {
            frame(&mut rig, &mut chest);
            assert_eq!((chest.gold, chest.loads), (7, 1), "whole: {is_whole}");
        }
    }
}
